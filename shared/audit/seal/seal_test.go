package seal

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/mod/sumdb/tlog"
	"golang.org/x/text/encoding/unicode"

	"custody/shared/backend/ledger"
	"custody/shared/backend/store"
	"custody/shared/matter"
	"custody/shared/matter/mattertest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func entries(lines ...string) (all []ledger.Entry) {
	for _, line := range lines {
		all = append(all, ledger.Entry{JSON: []byte(line)})
	}
	return all
}

func readAll(t testing.TB, m *matter.Matter) (lines []string, checkpoint Checkpoint, err error) {
	checkpoint, err = NewReader(m, must(PublicKey(t.Context(), m))).Read(t.Context(), func(entry []byte) error {
		lines = append(lines, string(entry))
		return nil
	})
	return lines, checkpoint, err
}

func add(t testing.TB, m *matter.Matter, lines ...string) {
	t.Helper()
	if err := must(Open(t.Context(), m)).Append(t.Context(), entries(lines...)); err != nil {
		t.Fatal(err)
	}
}

func TestTreeAgreesWithTlog(t *testing.T) {
	var tree Tree
	var stored []tlog.Hash
	reader := tlog.HashReaderFunc(func(indexes []int64) (hashes []tlog.Hash, _ error) {
		for _, i := range indexes {
			hashes = append(hashes, stored[i])
		}
		return hashes, nil
	})
	for n := range int64(300) {
		if want := must(tlog.TreeHash(n, reader)); tree.Root() != want {
			t.Fatalf("the root of %d leaves is %v, want %v", n, tree.Root(), want)
		}
		leaf := fmt.Append(nil, n)
		stored = append(stored, must(tlog.StoredHashes(n, leaf, reader))...)
		tree.Add(leaf)
	}
}

func TestRacingAppendersLoseNothing(t *testing.T) {
	m := mattertest.New(t)
	var group sync.WaitGroup
	for writer := range 4 {
		log := must(Open(t.Context(), m))
		group.Go(func() {
			for n := range 10 {
				if err := log.Append(t.Context(), entries(fmt.Sprint(writer, n))); err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	lines, checkpoint, err := readAll(t, m)
	slices.Sort(lines)
	if err != nil || checkpoint.Size != 40 || len(slices.Compact(lines)) != 40 {
		t.Fatalf("the log has %v under a checkpoint of %d: %v", lines, checkpoint.Size, err)
	}
}

func TestAppendAtNeedsTheExactSize(t *testing.T) {
	m := mattertest.New(t)
	stale := must(Open(t.Context(), m))
	add(t, m, "a", "b")
	for _, size := range []int64{0, 1, 3} {
		if err := stale.AppendAt(t.Context(), size, entries("x")); !errors.Is(err, ErrMoved) {
			t.Errorf("at %d: %v", size, err)
		}
	}
	if err := stale.AppendAt(t.Context(), 2, entries("c")); err != nil {
		t.Fatal(err)
	}
	if stale.Append(t.Context(), entries("two\nlines")) == nil {
		t.Error("an entry of two lines was sealed")
	}
	if lines, _, err := readAll(t, m); err != nil || !slices.Equal(lines, []string{"a", "b", "c"}) {
		t.Fatal(lines, err)
	}
}

// faulty has no Put or Delete, and fails the call numbered failAt.
type faulty struct {
	store.Blobs
	real          store.Blobs
	calls, failAt int
	applied, dies bool
}

func (f *faulty) call(apply func() error) error {
	f.calls++
	if f.calls == f.failAt && f.applied {
		_ = apply()
	}
	if f.calls == f.failAt || f.dies && f.calls > f.failAt {
		return errors.New("connection reset")
	}
	return apply()
}

func (f *faulty) Create(ctx context.Context, key string, content store.Content) error {
	return f.call(func() error { return f.real.Create(ctx, key, content) })
}

func (f *faulty) Open(ctx context.Context, key string) (r io.ReadCloser, err error) {
	err = f.call(func() (err error) { r, err = f.real.Open(ctx, key); return err })
	return r, err
}

func (f *faulty) Keys(ctx context.Context, prefix, after string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		for key, err := range f.real.Keys(ctx, prefix, after) {
			if !yield(key, errors.Join(err, f.call(func() error { return nil }))) {
				return
			}
		}
	}
}

func TestAFaultAtEachCall(t *testing.T) {
	want := []string{"a", "b", "c"}
	catchUp := func(m *matter.Matter) error {
		for {
			log, err := Open(t.Context(), m)
			if err != nil {
				return err
			}
			size, err := log.Size(t.Context())
			if err != nil || size == 3 {
				return err
			}
			if err := log.AppendAt(t.Context(), size, entries(want[size])); err != nil {
				return err
			}
		}
	}
	for _, mode := range []faulty{{}, {applied: true}, {applied: true, dies: true}} {
		for mode.failAt = 1; ; mode.failAt++ {
			m := mattertest.New(t)
			f := mode
			f.real = m.Log
			m.Log = &f
			_ = catchUp(m)
			m.Log = &faulty{real: f.real}
			err := catchUp(m)
			// Reading opens several segments at once, and a faulty counts one call at a time.
			m.Log = f.real
			if lines, _, readErr := readAll(t, m); err != nil || readErr != nil || !slices.Equal(lines, want) {
				t.Fatalf("%+v: %v, %v, %v", mode, lines, err, readErr)
			}
			if f.calls < mode.failAt {
				break
			}
		}
	}
}

func TestCostDoesNotGrowWithTheLog(t *testing.T) {
	m := mattertest.New(t)
	counter := &faulty{real: m.Log}
	m.Log = counter
	var costs []int
	for n := range 40 {
		counter.calls = 0
		add(t, m, fmt.Sprint(n))
		costs = append(costs, counter.calls)
	}
	if costs[39] != costs[1] {
		t.Errorf("calls for each open and append: %v", costs)
	}
}

func TestDamageIsNeitherReadNorSigned(t *testing.T) {
	rewrite := func(m *matter.Matter, key, from, to string) error {
		stored := string(must(store.ReadAll(t.Context(), m.Log, key)))
		return m.Log.Put(t.Context(), key, strings.NewReader(strings.Replace(stored, from, to, 1)))
	}
	for name, test := range map[string]struct {
		damage               func(*matter.Matter) error
		readFails, openFails bool
	}{
		"an early entry": {
			damage:    func(m *matter.Matter) error { return rewrite(m, keyOf(segments, 1), "one", "won") },
			readFails: true,
		},
		"the last entry": {
			damage:    func(m *matter.Matter) error { return rewrite(m, keyOf(segments, 2), "two", "too") },
			readFails: true, openFails: true,
		},
		"a segment has gone": {
			damage:    func(m *matter.Matter) error { return m.Log.Delete(t.Context(), keyOf(segments, 1)) },
			readFails: true,
		},
		"another key": {
			damage: func(m *matter.Matter) error {
				m.Key = matter.LocalKey(ed25519.NewKeyFromSeed([]byte(strings.Repeat("k", 32))))
				return nil
			},
			readFails: true, openFails: true,
		},
		"a segment with another past": {
			damage: func(m *matter.Matter) error {
				return m.Log.Create(t.Context(), keyOf(segments, 3), store.Bytes(must(encodeSegment(new(Tree), entries("x")))))
			},
			openFails: true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := mattertest.New(t)
			add(t, m, "one")
			add(t, m, "two")
			if err := test.damage(m); err != nil {
				t.Fatal(err)
			}
			_, _, readErr := readAll(t, m)
			_, openErr := Open(t.Context(), m)
			if errors.Is(readErr, ErrDamaged) != test.readFails || errors.Is(openErr, ErrDamaged) != test.openFails {
				t.Errorf("reading gave %v, and opening %v", readErr, openErr)
			}
		})
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	m := mattertest.New(t)
	add(t, m, "one")
	key := must(PublicKey(t.Context(), m))
	_, checkpoint, _ := readAll(t, m)
	path := filepath.Join(t.TempDir(), "saved")
	for name, save := range map[string]func(string) (string, error){
		"CRLF":          unicode.UTF8.NewEncoder().String,
		"BOM":           unicode.UTF8BOM.NewEncoder().String,
		"UTF-16LE":      unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String,
		"UTF-16BE":      unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String,
		"UTF-16LE bare": unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String,
	} {
		write := func(text string) string {
			if err := os.WriteFile(path, []byte(must(save(strings.ReplaceAll("\n"+text+"\n\n", "\n", " \r\n")))), 0o600); err != nil {
				t.Fatal(err)
			}
			return path
		}
		if got, err := ReadKeyFile(write(key.String())); err != nil || got.String() != key.String() {
			t.Errorf("%s: key %v, %v", name, got, err)
		}
		if got, err := ReadCheckpointFile(write(string(checkpoint.Signed))); err != nil || key.Check(got.Signed) != nil || got.Size != 1 {
			t.Errorf("%s: checkpoint %v, %v", name, got, err)
		}
	}
	for _, bad := range []string{"", "hello", key.String() + "\n" + key.String(), key.String()[:30]} {
		if _, err := ParseKey([]byte(bad)); err == nil || !strings.Contains(err.Error(), "custody key") {
			t.Errorf("%q: %v", bad, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	m := mattertest.New(f)
	add(f, m, "one")
	add(f, m, "two", "three")
	key := must(PublicKey(f.Context(), m))
	genuine := must(ParseCheckpoint(must(store.ReadAll(f.Context(), m.Log, keyOf(checkpoints, 2)))))
	f.Add([]byte(key.String()))
	f.Add(genuine.Signed)
	f.Add(must(store.ReadAll(f.Context(), m.Log, keyOf(segments, 2))))
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = ParseKey(data)
		if c, err := ParseCheckpoint(data); err == nil && key.Check(data) == nil && (c.Root != genuine.Root || c.Size != genuine.Size) {
			t.Fatal("a checkpoint was forged")
		}
		_ = m.Log.Delete(t.Context(), keyOf(segments, 2))
		_ = m.Log.Put(t.Context(), keyOf(segments, 2), store.Bytes(data))
		if lines, _, err := readAll(t, m); err == nil && !slices.Equal(lines, []string{"one", "two", "three"}) {
			t.Fatalf("read %q", lines)
		}
	})
}
