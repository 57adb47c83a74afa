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
		want string
	}{
		"folders":             {build(t, stored("d/", ""), stored(`d\a`, "alpha")), "d/a=alpha"},
		"duplicate names":     {build(t, stored("a", "1"), stored("a", "2")), "a=1 a=2"},
		"unsafe name":         {build(t, stored("../../a", "1")), "../../a=1"},
		"link":                {build(t, link), "link=!not_a_file"},
		"no members":          {build(t), "!empty"},
		"CP437":               {build(t, stored("M\x81ller", "x")), "Müller=x"},
		"Shift-JIS backslash": {build(t, stored("\x95\x5c\\\x83\x5c\x83\x74\x83\x67", "x")), "表/ソフト=x"},
		"Unicode path":        {build(t, unicodePath), "Ω.txt=x"},
		"zstd":                {build(t, file{zip.FileHeader{Name: "a", Method: zstd.ZipMethodWinZip}, "alpha"}), "a=alpha"},
		"ZIP64":               {membertest.Fixture(t, "zip64.zip"), "a.txt=alpha b.txt=bravo"},
		"self-extracting":     {slices.Concat([]byte("MZ stub"), two), "a=alpha b=bravo"},
		"prefixed ZIP64":      {slices.Concat([]byte("MZ stub"), membertest.Fixture(t, "zip64.zip")), "a.txt=alpha b.txt=bravo"},
		"trailing bytes":      {slices.Concat(two, make([]byte, 5000)), "a=alpha b=bravo"},
		"bad checksum":        {replace(two, "alpha", "alpho"), "a=alpho!corrupt b=bravo"},
		"bad local header":    {replace(two, "\x00PK\x03\x04", "\x00PK??"), "a=alpha b=!corrupt"},
		"no directory":        {two[:bytes.Index(two, []byte("PK\x01\x02"))], "a=alpha b=bravo !corrupt"},
		"cut in a member":     {before(two, "vo"), "a=alpha b=bra!corrupt !corrupt"},
		"cut, sizes in front": {before(membertest.Fixture(t, "zip64.zip"), "vo"), "a.txt=alpha b.txt=bra!corrupt !corrupt"},
		"cut in a header":     {two[:20], "!corrupt"},
		"wrong count":         {patchEnd(10, 3), "a=alpha b=bravo !corrupt"},
		"broken directory":    {replace(two, "aPK\x01\x02", "aPK??"), "a=alpha b=bravo !corrupt"},
		"last volume":         {patchEnd(4, 1), "a=!corrupt b=!corrupt !corrupt"},
		"concatenated":        {slices.Concat(two, build(t, stored("c", "charlie"))), "c=charlie a=alpha b=bravo !corrupt"},
		"cut after inner ZIP": {before(build(t, stored("in", string(two)), stored("c", "charlie")), "lie"), "in=" + string(two) + " c=char!corrupt !corrupt"},
		"unknown method":      {membertest.Fixture(t, "PPMd.zip"), "prose.txt=!unsupported"},
	} {
		t.Run(name, func(t *testing.T) { membertest.Expect(t, read(t, c.data), c.want) })
	}
}

func TestMethods(t *testing.T) {
	for _, method := range []string{"Deflate64", "BZip2", "LZMA", "XZ"} {
		got := read(t, membertest.Fixture(t, method+".zip"))
		membertest.Expect(t, got, "prose.txt=<prose>")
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
	start, end := bytes.Index(one, []byte("PK\x01\x02")), len(one)-22
	data := slices.Concat(one[:start], bytes.Repeat(one[start:end], 5), one[end:])
	data[len(data)-22+10], data[len(data)-22+12] = 5, byte(5*(end-start))
	got := read(t, data)
	if !strings.Contains(got.Detail, "overlap") || got.Children[0].Exception != "" || got.Children[4].Exception != evidence.Limit {
		t.Errorf("%s; the last member: %q", got.Detail, got.Children[4].Exception)
	}
}

func TestPasswords(t *testing.T) {
	const locked = "a.txt=!encrypted prose.txt=!encrypted !encrypted"
	for _, cipher := range []string{"ZipCrypto", "AES128", "AES256"} {
		data := membertest.Fixture(t, cipher+".zip")
		membertest.Expect(t, read(t, data, "wrong", "sesame"), "a.txt=alpha prose.txt=<prose>")
		membertest.Expect(t, read(t, data, "wrong"), locked)
		membertest.Expect(t, read(t, data), locked)
		membertest.Expect(t, extracttest.Read(t, membertest.Resumed(zipfile.Format(), 2), extracttest.Input(t, "test", data)), "!encrypted")
	}
	membertest.Expect(t, read(t, membertest.Fixture(t, "streamed.zip"), "sesame"), "a.txt=alpha")
}

func TestWrongPasswordsThatPassTheCheckByte(t *testing.T) {
	var wrong []string
	for i := range 5000 {
		wrong = append(wrong, strconv.Itoa(i))
	}
	data := membertest.Fixture(t, "ZipCrypto.zip")
	membertest.Expect(t, read(t, data, wrong...), "a.txt=!encrypted prose.txt=!encrypted !encrypted")
	membertest.Expect(t, read(t, data, append(wrong, "sesame")...), "a.txt=alpha prose.txt=<prose>")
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
