package tarfile_test

import (
	"archive/tar"
	"bytes"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"custody/shared/evidence"
	"custody/shared/extract/archive/internal/member/membertest"
	"custody/shared/extract/archive/tarfile"
	"custody/shared/testkit/extracttest"
)

// build gives each plain file the content "data".
func build(t testing.TB, headers ...tar.Header) []byte {
	var data bytes.Buffer
	w := tar.NewWriter(&data)
	for _, h := range headers {
		content := ""
		if h.Typeflag == 0 {
			content = "data"
			h.Size = 4
		}
		if err := w.WriteHeader(&h); err != nil {
			t.Fatal(err)
		}
		if _, err := io.WriteString(w, content); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return data.Bytes()
}

func TestTimes(t *testing.T) {
	header := tar.Header{
		Name: "a", Format: tar.FormatPAX, AccessTime: time.Unix(2000, 0), ChangeTime: time.Unix(3000, 0),
		PAXRecords: map[string]string{"LIBARCHIVE.creationtime": "1000.5"},
	}
	got := extracttest.Read(t, tarfile.Format(), extracttest.Input(t, "test", build(t, header))).Children[0]
	if got.Created.Unix() != 1000 || got.Accessed.Unix() != 2000 {
		t.Errorf("created %v, accessed %v", got.Created, got.Accessed)
	}
}

func TestRead(t *testing.T) {
	long := strings.Repeat("long", 80)
	three := build(t, tar.Header{Name: "a"}, tar.Header{Name: "b"}, tar.Header{Name: "c"})
	damaged := slices.Clone(three)
	damaged[1024]++
	for name, c := range map[string]struct {
		data []byte
		want membertest.Want
	}{
		"v7": {
			data: membertest.Fixture(t, "v7.tar"),
			want: membertest.Want{Files: []membertest.File{
				{Path: "a.txt", Data: "alpha"},
			}},
		},
		"sparse": {
			data: membertest.Fixture(t, "sparse.tar"),
			want: membertest.Want{Files: []membertest.File{
				{Path: "sparse", Data: strings.Repeat("\x00", 65536) + "end"},
				{Path: "a.txt", Data: "alpha"},
			}},
		},
		"PAX": {
			data: build(t, tar.Header{Name: long, Format: tar.FormatPAX}),
			want: membertest.Want{Files: []membertest.File{{Path: long, Data: "data"}}},
		},
		"GNU": {
			data: build(t, tar.Header{Name: long, Format: tar.FormatGNU}),
			want: membertest.Want{Files: []membertest.File{{Path: long, Data: "data"}}},
		},
		"legacy name": {
			data: build(t, tar.Header{Name: "./r\xe9sum\xe9", Format: tar.FormatGNU}),
			want: membertest.Want{Files: []membertest.File{
				{Path: "résumé", Data: "data"},
			}},
		},
		"not files": {
			data: build(t, tar.Header{Name: "d/", Typeflag: tar.TypeDir}, tar.Header{Name: "s", Typeflag: tar.TypeSymlink, Linkname: "a"},
				tar.Header{Name: "h", Typeflag: tar.TypeLink, Linkname: "a"}, tar.Header{Name: "c", Typeflag: tar.TypeChar},
				tar.Header{Name: "p", Typeflag: tar.TypeFifo}),
			want: membertest.Want{Files: []membertest.File{
				{Path: "s", Exception: evidence.NotAFile},
				{Path: "h", Exception: evidence.NotAFile},
				{Path: "c", Exception: evidence.NotAFile},
				{Path: "p", Exception: evidence.NotAFile},
			}},
		},
		"no members": {
			data: build(t),
			want: membertest.Want{Exception: evidence.Empty},
		},
		"concatenated": {
			data: slices.Concat(three, build(t, tar.Header{Name: "d"})),
			want: membertest.Want{Files: []membertest.File{
				{Path: "a", Data: "data"},
				{Path: "b", Data: "data"},
				{Path: "c", Data: "data"},
				{Path: "d", Data: "data"},
			}},
		},
		"damaged header": {
			data: damaged,
			want: membertest.Want{Exception: evidence.Corrupt, Files: []membertest.File{
				{Path: "a", Data: "data"},
				{Path: "c", Data: "data"},
			}},
		},
		"cut in a member": {
			data: three[:1024+514],
			want: membertest.Want{Exception: evidence.Corrupt, Files: []membertest.File{
				{Path: "a", Data: "data"},
				{Path: "b", Data: "da", Exception: evidence.Corrupt},
			}},
		},
		"cut at a boundary": {
			data: three[:1024],
			want: membertest.Want{Exception: evidence.Corrupt, Files: []membertest.File{
				{Path: "a", Data: "data"},
			}},
		},
		"appended data": {
			data: slices.Concat(three, bytes.Repeat([]byte("x"), 20_000)),
			want: membertest.Want{Exception: evidence.Corrupt, Files: []membertest.File{
				{Path: "a", Data: "data"},
				{Path: "b", Data: "data"},
				{Path: "c", Data: "data"},
			}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			membertest.Expect(t, extracttest.Read(t, tarfile.Format(), extracttest.Input(t, "test.tar", c.data)), c.want)
		})
	}
	t.Run("resumed past the cut", func(t *testing.T) {
		membertest.Expect(t, extracttest.Read(t, membertest.Resumed(tarfile.Format(), 2),
			extracttest.Input(t, "test", three[:1024+514])), membertest.Want{Exception: evidence.Corrupt})
	})
}

func FuzzRead(f *testing.F) {
	extracttest.Fuzz(f, tarfile.Format(), membertest.Fixture(f, "sparse.tar"), build(f, tar.Header{Name: "a"}, tar.Header{Name: "é"}))
}
