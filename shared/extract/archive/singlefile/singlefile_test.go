package singlefile_test

import (
	"bytes"
	"compress/gzip"
	"io"
	"slices"
	"testing"

	"custody/shared/evidence"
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
	gz := gzipped(t, "", "alpha")
	xz := membertest.Fixture(t, "a.txt.xz")
	for name, c := range map[string]struct {
		data []byte
		want membertest.Want
	}{
		"plain.tgz": {
			data: gz,
			want: membertest.Want{Files: []membertest.File{
				{Path: "plain.tar", Data: "alpha"},
			}},
		},
		"renamed.gz": {
			data: gzipped(t, "Ã©tÃ©.txt", "alpha"),
			want: membertest.Want{Files: []membertest.File{
				{Path: "été.txt", Data: "alpha"},
			}},
		},
		"members.gz": {
			data: slices.Concat(gz, gzipped(t, "b", "bravo")),
			want: membertest.Want{Files: []membertest.File{
				{Path: "members", Data: "alphabravo"},
			}},
		},
		"padded.gz": {
			data: slices.Concat(gz, make([]byte, 700)),
			want: membertest.Want{Files: []membertest.File{
				{Path: "padded", Data: "alpha"},
			}},
		},
		"appended.gz": {
			data: slices.Concat(gz, []byte("hidden")),
			want: membertest.Want{Files: []membertest.File{
				{Path: "appended", Data: "alpha", Exception: evidence.Corrupt},
			}},
		},
		"checksum.gz": {
			data: flip(gz, 6),
			want: membertest.Want{Files: []membertest.File{
				{Path: "checksum", Data: "alpha", Exception: evidence.Corrupt},
			}},
		},
		"cut.gz": {
			data: gz[:len(gz)-4],
			want: membertest.Want{Files: []membertest.File{
				{Path: "cut", Data: "alpha", Exception: evidence.Corrupt},
			}},
		},
		"header.gz": {
			data: gz[:5],
			want: membertest.Want{Exception: evidence.Corrupt},
		},
		"prose.bz2": {
			data: membertest.Fixture(t, "prose.txt.bz2"),
			want: membertest.Want{Files: []membertest.File{
				{Path: "prose", Data: membertest.Prose()},
			}},
		},
		"blocks.xz": {
			data: membertest.Fixture(t, "prose.txt.xz"),
			want: membertest.Want{Files: []membertest.File{
				{Path: "blocks", Data: membertest.Prose()},
			}},
		},
		"streams.xz": {
			data: slices.Concat(xz, make([]byte, 4), xz),
			want: membertest.Want{Files: []membertest.File{
				{Path: "streams", Data: "alphaalpha"},
			}},
		},
		"checksum.xz": {
			data: flip(xz, 25),
			want: membertest.Want{Files: []membertest.File{
				{Path: "checksum", Data: "alpha", Exception: evidence.Corrupt},
			}},
		},
		"cut.xz": {
			data: xz[:len(xz)-20],
			want: membertest.Want{Files: []membertest.File{
				{Path: "cut", Data: "alpha", Exception: evidence.Corrupt},
			}},
		},
		"filter.xz": {
			data: membertest.Fixture(t, "b.txt.xz"),
			want: membertest.Want{Files: []membertest.File{
				{Path: "filter", Exception: evidence.Unsupported},
			}},
		},
		"prose.zst": {
			data: membertest.Fixture(t, "prose.txt.zst"),
			want: membertest.Want{Files: []membertest.File{
				{Path: "prose", Data: membertest.Prose()},
			}},
		},
		"skippable.zst": {
			data: slices.Concat([]byte("P*M\x18\x01\x00\x00\x00x"), membertest.Fixture(t, "prose.txt.zst")),
			want: membertest.Want{Files: []membertest.File{
				{Path: "skippable", Data: membertest.Prose()},
			}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			membertest.Expect(t, extracttest.Read(t, singlefile.Format(), extracttest.Input(t, name, c.data)), c.want)
		})
	}
}

func TestEveryTruncationIsReported(t *testing.T) {
	for _, data := range [][]byte{gzipped(t, "a", membertest.Prose()), membertest.Fixture(t, "prose.txt.bz2"),
		membertest.Fixture(t, "prose.txt.xz"), membertest.Fixture(t, "prose.txt.zst")} {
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
