package conformance

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/iotest"
	"time"

	"custody/localstack/emulator"
	"custody/shared/backend/store"
	"custody/shared/evidence"
)

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func only(operation string) func(emulator.Call) bool {
	return func(call emulator.Call) bool { return call.Operation == operation }
}

func put(t testing.TB, to store.Evidence, content store.Content, notes store.Notes) store.Object {
	t.Helper()
	version, err := to.Put(t.Context(), "c/a", content, notes)
	must(t, err)
	object, err := to.Stat(t.Context(), "c/a", version)
	must(t, err)
	return object
}

func read(r io.ReadCloser, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(r)
}

// shrunk is content whose last byte has gone since its size was taken.
type shrunk struct{ *bytes.Reader }

func (s shrunk) Size() int64 { return s.Reader.Size() + 1 }

func TestAnUploadResumes(t *testing.T) {
	data := noise(40<<20 + 1)
	notes := store.Notes{SHA256: evidence.SumSHA256(data), Custodian: "first"}
	for name, test := range map[string]struct {
		notes  store.Notes
		reused bool
	}{
		"with the same notes": {notes, true},
		"but not with others": {store.Notes{SHA256: notes.SHA256, Custodian: "second"}, false},
	} {
		t.Run(name, func(t *testing.T) {
			s := account.Start(t, nil)
			bucket := s.Open(t, emulator.Uploader).Evidence
			if _, err := bucket.Put(t.Context(), "c/a", shrunk{bytes.NewReader(data[:40<<20])}, notes); !errors.Is(err, io.ErrUnexpectedEOF) {
				t.Fatalf("a file that shrank gave %v", err)
			}
			s.ResetUsage()
			object := put(t, bucket, store.Bytes(data), test.notes)
			// The sixth part started only after two others had been stored.
			if sent := s.Usage().Total("s3:UploadPart"); (sent <= 4) != test.reused {
				t.Errorf("sent %d parts for an object of six", sent)
			}
			if got, err := read(bucket.Open(t.Context(), object)); err != nil || !bytes.Equal(got, data) || object.Notes != test.notes {
				t.Errorf("read %d bytes (%v) with %+v", len(got), err, object.Notes)
			}
		})
	}
}

func TestACutDownloadCarriesOn(t *testing.T) {
	s := account.Start(t, nil)
	m := s.Open(t, emulator.Operator)
	s.SetFaults(emulator.Faults{Only: only("GetObject"), CutDownload: 0.4})
	for _, size := range append(slices.Repeat([]int{200_000}, 20), 20<<20) {
		data := noise(size)
		must(t, m.Derived.Put(t.Context(), "a", store.Bytes(data)))
		blob, err := m.Derived.Open(t.Context(), "a")
		must(t, err)
		// Replacing the blob must not change what an open reader gets.
		must(t, m.Derived.Put(t.Context(), "a", store.Bytes(make([]byte, size))))
		if got, err := read(blob, nil); err != nil || !bytes.Equal(got, data) {
			t.Errorf("read %d of a blob's %d bytes (%v)", len(got), size, err)
		}
		if got, err := read(m.Evidence.Open(t.Context(), put(t, m.Evidence, store.Bytes(data), store.Notes{}))); err != nil ||
			!bytes.Equal(got, data) {
			t.Errorf("read %d of an object's %d bytes (%v)", len(got), size, err)
		}
	}
	if s.Usage().Faults["CutDownload"] == 0 {
		t.Error("nothing was cut")
	}
}

func TestADownloadNeverEndsEarly(t *testing.T) {
	s := account.Start(t, nil)
	bucket := s.Open(t, emulator.Auditor).Evidence
	object := put(t, s.Open(t, emulator.Uploader).Evidence, store.Bytes([]byte("ab")), store.Notes{})
	r, err := bucket.Open(t.Context(), object)
	must(t, err)
	must(t, errors.Join(iotest.TestReader(r, []byte("ab")), r.Close()))
	for _, size := range []int64{1, 3} {
		wrong := object
		wrong.Size = size
		if got, err := read(bucket.Open(t.Context(), wrong)); err == nil {
			t.Errorf("an object of 2 bytes, taken for one of %d, gave %q", size, got)
		}
	}
	s.SetFaults(emulator.Faults{Only: only("GetObject"), CutDownload: 1})
	if got, err := read(bucket.Open(t.Context(), object)); err == nil || errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("a download that is always cut gave %q and %v", got, err)
	}
}

func TestALargeBlobThatExistsIsNotSentAgain(t *testing.T) {
	s := account.Start(t, nil)
	blobs := s.Open(t, "IngestRole").Derived
	content := store.Bytes(noise(1 << 20))
	must(t, blobs.Create(t.Context(), "a", content))
	if err := blobs.Create(t.Context(), "a", content); !errors.Is(err, store.ErrExists) || s.Usage().Total("s3:PutObject") != 1 {
		t.Errorf("got %v after the calls %v", err, s.Usage().Calls)
	}
	s.SetFaults(emulator.Faults{Only: only("HeadObject"), Fail: 1})
	if err := blobs.Create(t.Context(), "a", content); !errors.Is(err, store.ErrExists) {
		t.Errorf("without the answer to its question, Create gave %v", err)
	}
}

func TestVersionsSpanPages(t *testing.T) {
	bucket := account.Start(t, nil).Open(t, emulator.Uploader).Evidence
	var want []string
	for i := range 25 {
		want = append(want, put(t, bucket, store.Bytes(fmt.Append(nil, i)), store.Notes{}).Version)
	}
	if got, err := bucket.Versions(t.Context(), "c/a"); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q (%v), want %q", got, err, want)
	}
}

// zeros is content that takes no memory.
type zeros int64

func (z zeros) Size() int64 { return int64(z) }

func (zeros) ReadAt(p []byte, _ int64) (int, error) {
	clear(p)
	return len(p), nil
}

// BenchmarkRangedRead reports the speed with 30 ms on each request as a share of
// the speed without.
func BenchmarkRangedRead(b *testing.B) {
	const size = 1 << 30
	s := account.Start(b, nil)
	bucket := s.Open(b, emulator.Uploader).Evidence
	object := put(b, bucket, zeros(size), store.Notes{})
	var spent [2]time.Duration
	for b.Loop() {
		for i, latency := range []time.Duration{0, 30 * time.Millisecond} {
			s.SetFaults(emulator.Faults{Only: only("GetObject"), Latency: latency})
			start := time.Now()
			r, err := bucket.Open(b.Context(), object)
			must(b, err)
			_, err = io.Copy(io.Discard, r)
			must(b, errors.Join(err, r.Close()))
			spent[i] += time.Since(start)
		}
	}
	b.ReportMetric(float64(b.N)*size/1e6/spent[0].Seconds(), "MB/s")
	b.ReportMetric(float64(b.N)*size/1e6/spent[1].Seconds(), "MB/s-delayed")
	b.ReportMetric(spent[0].Seconds()/spent[1].Seconds(), "ratio")
}
