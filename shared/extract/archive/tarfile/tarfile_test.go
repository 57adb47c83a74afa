package tarfile_test

import (
	"archive/tar"
	"bytes"
	"io"
	"slices"
	"strings"
	"testing"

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
			content, h.Size = "data", 4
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

func TestRead(t *testing.T) {
	long := strings.Repeat("long", 80)
	three := build(t, tar.Header{Name: "a"}, tar.Header{Name: "b"}, tar.Header{Name: "c"})
	damaged := slices.Clone(three)
	damaged[1024]++
	for name, c := range map[string]struct {
		data []byte
		want string
	}{
		"v7":          {membertest.Fixture(t, "v7.tar"), "a.txt=alpha"},
		"sparse":      {membertest.Fixture(t, "sparse.tar"), "sparse=" + strings.Repeat("\x00", 65536) + "end a.txt=alpha"},
		"PAX":         {build(t, tar.Header{Name: long, Format: tar.FormatPAX}), long + "=data"},
		"GNU":         {build(t, tar.Header{Name: long, Format: tar.FormatGNU}), long + "=data"},
		"legacy name": {build(t, tar.Header{Name: "./r\xe9sum\xe9", Format: tar.FormatGNU}), "résumé=data"},
		"not files": {build(t, tar.Header{Name: "d/", Typeflag: tar.TypeDir}, tar.Header{Name: "s", Typeflag: tar.TypeSymlink, Linkname: "a"},
			tar.Header{Name: "h", Typeflag: tar.TypeLink, Linkname: "a"}, tar.Header{Name: "c", Typeflag: tar.TypeChar}, tar.Header{Name: "p", Typeflag: tar.TypeFifo}),
			"s=!not_a_file h=!not_a_file c=!not_a_file p=!not_a_file"},
		"no members":        {build(t), "!empty"},
		"concatenated":      {slices.Concat(three, build(t, tar.Header{Name: "d"})), "a=data b=data c=data d=data"},
		"damaged header":    {damaged, "a=data c=data !corrupt"},
		"cut in a member":   {three[:1024+514], "a=data b=da!corrupt !corrupt"},
		"cut at a boundary": {three[:1024], "a=data !corrupt"},
		"appended data":     {slices.Concat(three, bytes.Repeat([]byte("x"), 20_000)), "a=data b=data c=data !corrupt"},
	} {
		t.Run(name, func(t *testing.T) {
			membertest.Expect(t, extracttest.Read(t, tarfile.Format(), extracttest.Input(t, "test.tar", c.data)), c.want)
		})
	}
	t.Run("resumed past the cut", func(t *testing.T) {
		membertest.Expect(t, extracttest.Read(t, membertest.Resumed(tarfile.Format(), 2), extracttest.Input(t, "test", three[:1024+514])), "!corrupt")
	})
}

func FuzzRead(f *testing.F) {
	extracttest.Fuzz(f, tarfile.Format(), membertest.Fixture(f, "sparse.tar"), build(f, tar.Header{Name: "a"}, tar.Header{Name: "é"}))
}
