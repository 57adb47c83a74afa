package zipfile_test

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"

	"custody/shared/evidence"
	"custody/shared/extract/archive/internal/member/membertest"
	"custody/shared/extract/archive/zipdir"
	"custody/shared/extract/archive/zipfile"
	"custody/shared/testkit/extracttest"
)

type file struct {
	zip.FileHeader
	content string
}

func stored(name, content string) file { return file{zip.FileHeader{Name: name}, content} }

func build(t testing.TB, files ...file) []byte {
	var data bytes.Buffer
	w := zip.NewWriter(&data)
	w.RegisterCompressor(zstd.ZipMethodWinZip, zstd.ZipCompressor())
	for _, f := range files {
		member, err := w.CreateHeader(&f.FileHeader)
		if err == nil {
			_, err = io.WriteString(member, f.content)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return data.Bytes()
}

func read(t *testing.T, data []byte, passwords ...string) extracttest.Result {
	t.Helper()
	return extracttest.Read(t, zipfile.Format(), extracttest.Input(t, "test", data, passwords...))
}

func replace(data []byte, old, with string) []byte {
	return bytes.Replace(data, []byte(old), []byte(with), 1)
}

func before(data []byte, mark string) []byte { return data[:bytes.LastIndex(data, []byte(mark))] }

func TestStructure(t *testing.T) {
	two := build(t, stored("a", "alpha"), stored("b", "bravo"))
	patchEnd := func(offset int, value byte) []byte {
		data := slices.Clone(two)
		data[len(data)-22+offset] = value
		return data
	}
	link := stored("link", "a")
	link.SetMode(fs.ModeSymlink)
	unicodePath := stored("?.txt", "x")
	unicodePath.Extra = append(binary.LittleEndian.AppendUint32([]byte("up\x0b\x00\x01"), crc32.ChecksumIEEE([]byte("?.txt"))), "Ω.txt"...)

	for name, c := range map[string]struct {
		data []byte
		want membertest.Want
	}{
		"folders": {
			data: build(t, stored("d/", ""), stored(`d\a`, "alpha")),
			want: membertest.Want{Files: []membertest.File{
				{Path: "d/a", Data: "alpha"},
			}},
		},
		"duplicate names": {
			data: build(t, stored("a", "1"), stored("a", "2")),
			want: membertest.Want{Files: []membertest.File{
				{Path: "a", Data: "1"},
				{Path: "a", Data: "2"},
			}},
		},
		"unsafe name": {
			data: build(t, stored("../../a", "1")),
			want: membertest.Want{Files: []membertest.File{
				{Path: "../../a", Data: "1"},
			}},
		},
		"link": {
			data: build(t, link),
			want: membertest.Want{Files: []membertest.File{
				{Path: "link", Exception: evidence.NotAFile},
			}},
		},
		"no members": {
			data: build(t),
			want: membertest.Want{Exception: evidence.Empty},
		},
		"CP437": {
			data: build(t, stored("M\x81ller", "x")),
			want: membertest.Want{Files: []membertest.File{
				{Path: "Müller", Data: "x"},
			}},
		},
		"Shift-JIS backslash": {
			data: build(t, stored("\x95\x5c\\\x83\x5c\x83\x74\x83\x67", "x")),
			want: membertest.Want{Files: []membertest.File{
				{Path: "表/ソフト", Data: "x"},
			}},
		},
		"Unicode path": {
			data: build(t, unicodePath),
			want: membertest.Want{Files: []membertest.File{
				{Path: "Ω.txt", Data: "x"},
			}},
		},
		"zstd": {
			data: build(t, file{zip.FileHeader{Name: "a", Method: zstd.ZipMethodWinZip}, "alpha"}),
			want: membertest.Want{Files: []membertest.File{
				{Path: "a", Data: "alpha"},
			}},
		},
		"ZIP64": {
			data: membertest.Fixture(t, "zip64.zip"),
			want: membertest.Want{Files: []membertest.File{
				{Path: "a.txt", Data: "alpha"},
				{Path: "b.txt", Data: "bravo"},
			}},
		},
		"self-extracting": {
			data: slices.Concat([]byte("MZ stub"), two),
			want: membertest.Want{Files: []membertest.File{
				{Path: "a", Data: "alpha"},
				{Path: "b", Data: "bravo"},
			}},
		},
		"prefixed ZIP64": {
			data: slices.Concat([]byte("MZ stub"), membertest.Fixture(t, "zip64.zip")),
			want: membertest.Want{Files: []membertest.File{
				{Path: "a.txt", Data: "alpha"},
				{Path: "b.txt", Data: "bravo"},
			}},
		},
		"trailing bytes": {
			data: slices.Concat(two, make([]byte, 5000)),
			want: membertest.Want{Files: []membertest.File{
				{Path: "a", Data: "alpha"},
				{Path: "b", Data: "bravo"},
			}},
		},
		"bad checksum": {
			data: replace(two, "alpha", "alpho"),
			want: membertest.Want{Files: []membertest.File{
				{Path: "a", Data: "alpho", Exception: evidence.Corrupt},
				{Path: "b", Data: "bravo"},
			}},
		},
		"bad local header": {
			data: replace(two, "\x00PK\x03\x04", "\x00PK??"),
			want: membertest.Want{Files: []membertest.File{
				{Path: "a", Data: "alpha"},
				{Path: "b", Exception: evidence.Corrupt},
			}},
		},
		"no directory": {
			data: two[:bytes.Index(two, []byte("PK\x01\x02"))],
			want: membertest.Want{Exception: evidence.Corrupt, Files: []membertest.File{
				{Path: "a", Data: "alpha"},
				{Path: "b", Data: "bravo"},
			}},
		},
		"cut in a member": {
			data: before(two, "vo"),
			want: membertest.Want{Exception: evidence.Corrupt, Files: []membertest.File{
				{Path: "a", Data: "alpha"},
				{Path: "b", Data: "bra", Exception: evidence.Corrupt},
			}},
		},
		"cut, sizes in front": {
			data: before(membertest.Fixture(t, "zip64.zip"), "vo"),
			want: membertest.Want{Exception: evidence.Corrupt, Files: []membertest.File{
				{Path: "a.txt", Data: "alpha"},
				{Path: "b.txt", Data: "bra", Exception: evidence.Corrupt},
			}},
		},
		"cut in a header": {
			data: two[:20],
			want: membertest.Want{Exception: evidence.Corrupt},
		},
		"wrong count": {
			data: patchEnd(10, 3),
			want: membertest.Want{Exception: evidence.Corrupt, Files: []membertest.File{
				{Path: "a", Data: "alpha"},
				{Path: "b", Data: "bravo"},
			}},
		},
		"broken directory": {
			data: replace(two, "aPK\x01\x02", "aPK??"),
			want: membertest.Want{Exception: evidence.Corrupt, Files: []membertest.File{
				{Path: "a", Data: "alpha"},
				{Path: "b", Data: "bravo"},
			}},
		},
		"last volume": {
			data: patchEnd(4, 1),
			want: membertest.Want{Exception: evidence.Corrupt, Files: []membertest.File{
				{Path: "a", Exception: evidence.Corrupt},
				{Path: "b", Exception: evidence.Corrupt},
			}},
		},
		"concatenated": {
			data: slices.Concat(two, build(t, stored("c", "charlie"))),
			want: membertest.Want{Exception: evidence.Corrupt, Files: []membertest.File{
				{Path: "c", Data: "charlie"},
				{Path: "a", Data: "alpha"},
				{Path: "b", Data: "bravo"},
			}},
		},
		"cut after inner ZIP": {
			data: before(build(t, stored("in", string(two)), stored("c", "charlie")), "lie"),
			want: membertest.Want{Exception: evidence.Corrupt, Files: []membertest.File{
				{Path: "in", Data: string(two)},
				{Path: "c", Data: "char", Exception: evidence.Corrupt},
			}},
		},
		"unknown method": {
			data: membertest.Fixture(t, "PPMd.zip"),
			want: membertest.Want{Files: []membertest.File{
				{Path: "prose.txt", Exception: evidence.Unsupported},
			}},
		},
	} {
		t.Run(name, func(t *testing.T) { membertest.Expect(t, read(t, c.data), c.want) })
	}
}

func TestMethods(t *testing.T) {
	for _, method := range []string{"Deflate64", "BZip2", "LZMA", "XZ"} {
		got := read(t, membertest.Fixture(t, method+".zip"))
		membertest.Expect(t, got, membertest.Want{Files: []membertest.File{
			{Path: "prose.txt", Data: membertest.Prose()},
		}})
		if c := got.Children[0]; c.Size != int64(len(c.Data)) || c.Modified != time.Date(2020, 3, 4, 5, 6, 8, 0, time.UTC) {
			t.Errorf("%s: size %d, modified %v", method, c.Size, c.Modified)
		}
	}
}

func TestComments(t *testing.T) {
	data := build(t, file{zip.FileHeader{Name: "a", Comment: "draft"}, "alpha"})
	data = append(data[:len(data)-2], "\x0b\x00for counsel"...)
	if got := read(t, data).Text; got != "for counsel\na: draft\n" {
		t.Errorf("text %q", got)
	}
}

func TestOverlappingMembers(t *testing.T) {
	one := build(t, stored("a", strings.Repeat("x", 2000)))
	start := bytes.Index(one, []byte("PK\x01\x02"))
	end := len(one) - 22
	data := slices.Concat(one[:start], bytes.Repeat(one[start:end], 5), one[end:])
	data[len(data)-22+10], data[len(data)-22+12] = 5, byte(5*(end-start))
	got := read(t, data)
	if !strings.Contains(got.Detail, "overlap") || got.Children[0].Exception != "" || got.Children[4].Exception != evidence.Limit {
		t.Errorf("%s; the last member: %q", got.Detail, got.Children[4].Exception)
	}
}

func TestPasswords(t *testing.T) {
	locked := membertest.Want{Exception: evidence.Encrypted, Files: []membertest.File{
		{Path: "a.txt", Exception: evidence.Encrypted},
		{Path: "prose.txt", Exception: evidence.Encrypted},
	}}
	for _, cipher := range []string{"ZipCrypto", "AES128", "AES256"} {
		data := membertest.Fixture(t, cipher+".zip")
		membertest.Expect(t, read(t, data, "wrong", "sesame"), membertest.Want{Files: []membertest.File{
			{Path: "a.txt", Data: "alpha"},
			{Path: "prose.txt", Data: membertest.Prose()},
		}})
		membertest.Expect(t, read(t, data, "wrong"), locked)
		membertest.Expect(t, read(t, data), locked)
		if !read(t, data, "sesame").Metadata.PasswordProtected {
			t.Errorf("%s is not marked as protected by a password", cipher)
		}
		membertest.Expect(t, extracttest.Read(t, membertest.Resumed(zipfile.Format(), 2), extracttest.Input(t, "test", data)),
			membertest.Want{Exception: evidence.Encrypted})
	}
	membertest.Expect(t, read(t, membertest.Fixture(t, "streamed.zip"), "sesame"), membertest.Want{Files: []membertest.File{
		{Path: "a.txt", Data: "alpha"},
	}})
}

func TestWrongPasswordsThatPassTheCheckByte(t *testing.T) {
	var wrong []string
	for i := range 5000 {
		wrong = append(wrong, strconv.Itoa(i))
	}
	data := membertest.Fixture(t, "ZipCrypto.zip")
	membertest.Expect(t, read(t, data, wrong...), membertest.Want{Exception: evidence.Encrypted, Files: []membertest.File{
		{Path: "a.txt", Exception: evidence.Encrypted},
		{Path: "prose.txt", Exception: evidence.Encrypted},
	}})
	membertest.Expect(t, read(t, data, append(wrong, "sesame")...), membertest.Want{Files: []membertest.File{
		{Path: "a.txt", Data: "alpha"},
		{Path: "prose.txt", Data: membertest.Prose()},
	}})
}

func TestEmbeddedZIPIsNotClaimed(t *testing.T) {
	if _, ok := zipfile.Format().Sniff(extracttest.Input(t, "a.pdf", append([]byte("%PDF-1.4"), build(t, stored("a", "1"))...))); ok {
		t.Error("a PDF that ends in a ZIP was taken for one")
	}
}

func BenchmarkManyMembers(b *testing.B) {
	files := make([]file, 100_000)
	for i := range files {
		files[i] = stored(fmt.Sprintf("mail/%d.eml", i), "From: a")
	}
	data := build(b, files...)
	b.ReportAllocs()
	for b.Loop() {
		archive, _ := zipdir.Open(extracttest.Input(b, "test", data))
		for m := range archive.Members() {
			if _, err := m.WriteTo(io.Discard); err != nil {
				b.Fatal(err)
			}
		}
		if err := archive.Damage(); err != nil {
			b.Fatal(err)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, name := range []string{"Deflate64", "BZip2", "LZMA", "XZ", "ZipCrypto", "AES128", "zip64", "streamed"} {
		f.Add(membertest.Fixture(f, name+".zip"))
	}
	extracttest.Fuzz(f, membertest.WithPassword(zipfile.Format(), "sesame"), build(f, stored("\x95\x5c", "alpha"), stored("d/", "")))
}
