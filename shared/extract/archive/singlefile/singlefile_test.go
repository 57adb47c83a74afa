package singlefile_test

import (
	"bytes"
	"compress/gzip"
	"io"
	"slices"
	"testing"

	"custody/shared/extract/archive/internal/member/membertest"
	"custody/shared/extract/archive/singlefile"
	"custody/shared/testkit/extracttest"
)

func gzipped(t testing.TB, name, content string) []byte {
	var data bytes.Buffer
	w := gzip.NewWriter(&data)
	w.Name = name
	if _, err := io.WriteString(w, content); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	return data.Bytes()
}

func flip(data []byte, fromEnd int) []byte {
	data = slices.Clone(data)
	data[len(data)-fromEnd] ^= 1
	return data
}

func TestRead(t *testing.T) {
	gz, xz := gzipped(t, "", "alpha"), membertest.Fixture(t, "a.txt.xz")
	for name, c := range map[string]struct {
		data []byte
		want string
	}{
		"plain.tgz":     {gz, "plain.tar=alpha"},
		"renamed.gz":    {gzipped(t, "Ã©tÃ©.txt", "alpha"), "été.txt=alpha"},
		"members.gz":    {slices.Concat(gz, gzipped(t, "b", "bravo")), "members=alphabravo"},
		"padded.gz":     {slices.Concat(gz, make([]byte, 700)), "padded=alpha"},
		"appended.gz":   {slices.Concat(gz, []byte("hidden")), "appended=alpha!corrupt"},
		"checksum.gz":   {flip(gz, 6), "checksum=alpha!corrupt"},
		"cut.gz":        {gz[:len(gz)-4], "cut=alpha!corrupt"},
		"header.gz":     {gz[:5], "!corrupt"},
		"prose.bz2":     {membertest.Fixture(t, "prose.txt.bz2"), "prose=<prose>"},
		"blocks.xz":     {membertest.Fixture(t, "prose.txt.xz"), "blocks=<prose>"},
		"streams.xz":    {slices.Concat(xz, make([]byte, 4), xz), "streams=alphaalpha"},
		"checksum.xz":   {flip(xz, 25), "checksum=alpha!corrupt"},
		"cut.xz":        {xz[:len(xz)-20], "cut=alpha!corrupt"},
		"filter.xz":     {membertest.Fixture(t, "b.txt.xz"), "filter=!unsupported"},
		"prose.zst":     {membertest.Fixture(t, "prose.txt.zst"), "prose=<prose>"},
		"skippable.zst": {slices.Concat([]byte("P*M\x18\x01\x00\x00\x00x"), membertest.Fixture(t, "prose.txt.zst")), "skippable=<prose>"},
	} {
		t.Run(name, func(t *testing.T) {
			membertest.Expect(t, extracttest.Read(t, singlefile.Format(), extracttest.Input(t, name, c.data)), c.want)
		})
	}
}

func TestEveryTruncationIsReported(t *testing.T) {
	for _, data := range [][]byte{gzipped(t, "a", membertest.Prose()), membertest.Fixture(t, "prose.txt.bz2"), membertest.Fixture(t, "prose.txt.xz"), membertest.Fixture(t, "prose.txt.zst")} {
		for size := 10; size < len(data); size++ {
			got := extracttest.Read(t, singlefile.Format(), extracttest.Input(t, "cut", data[:size]))
			if got.Exception == "" && got.Children[0].Exception == "" {
				t.Errorf("%s cut to %d bytes has no exception", got.Metadata.MediaType, size)
			}
		}
	}
}

func FuzzRead(f *testing.F) {
	extracttest.Fuzz(f, singlefile.Format(), gzipped(f, "a", "alpha"),
		membertest.Fixture(f, "prose.txt.bz2"), membertest.Fixture(f, "prose.txt.xz"), membertest.Fixture(f, "prose.txt.zst"))
}
