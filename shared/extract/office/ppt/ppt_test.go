package ppt_test

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"slices"
	"strings"
	"testing"

	"custody/shared/evidence"
	"custody/shared/extract/office/ole"
	"custody/shared/extract/office/ppt"
	"custody/shared/testkit/extracttest"
)

func numbers(values ...int) (data []byte) {
	for _, value := range values {
		data = binary.LittleEndian.AppendUint32(data, uint32(value))
	}
	return data
}

func rec(options, typ int, parts ...[]byte) []byte {
	body := slices.Concat(parts...)
	return append(numbers(options|typ<<16, len(body)), body...)
}

func text(s string) []byte { return rec(0, 0xfa8, []byte(s)) }

func wide(s string) []byte { return []byte(strings.Join(strings.Split(s, ""), "\x00") + "\x00") }

// stream is saved twice: the second save replaces the slide. Like PowerPoint's
// own, it lists notes that are gone and marks its table styles as a container.
func stream() []byte {
	var object bytes.Buffer
	file := ole.Build(map[string][]byte{"CONTENTS": []byte("%PDF-1.4")})
	z := zlib.NewWriter(&object)
	_, _ = z.Write(file)
	_ = z.Close()

	var data []byte
	add := func(record []byte) int {
		data = append(data, record...)
		return len(data) - len(record)
	}
	document := add(rec(15, 0x3e8,
		rec(15, 0xff0, rec(0, 0x3f3, numbers(2, 0, 0, 256)), text("Title\rline")),
		rec(0x2f, 0xff0, rec(0, 0x3f3, numbers(3, 0, 0, 257)), rec(0, 0x3f3, numbers(9, 0, 0, 258))),
		rec(15, 0x428, []byte("PK\x03\x04not records")),
		rec(15, 0xfd9, rec(0, 0xfba, wide("Footer"))), rec(0x6e00, 0xf01e, make([]byte, 17), []byte("png"))))
	old := add(rec(15, 0x3ee, text("replaced")))
	notes := add(rec(15, 0x3f0, text("Notes")))
	master := add(rec(15, 0x3f8, rec(15, 0xf004, rec(0, 0xbc3, numbers(0, 1)), text("Click to edit")), rec(15, 0xf004, text("Logo"))))
	embedded := add(rec(0x10, 0x1011, numbers(len(file)), object.Bytes()))
	directory := add(rec(0, 0x1772, numbers(1|5<<20, document, old, notes, master, embedded)))
	first := add(rec(0, 0xff5, numbers(0, 0, 0, directory, 1, 0, 0)))
	slide := add(rec(15, 0x3ee, rec(0, 0x3ef, numbers(0, 0, 0, 0, 257)), rec(0, 0xfa0, wide("Box")),
		rec(0, 0x138b, rec(15, 0x2ee0, rec(0x10, 0xfba, wide("Comment"))))))
	directory = add(rec(0, 0x1772, numbers(2|1<<20, slide)))
	add(rec(0, 0xff5, numbers(0, 0, first, directory, 1, 0, 0)))
	return data
}

func read(t *testing.T, stream, user []byte) extracttest.Result {
	t.Helper()
	file := ole.Build(map[string][]byte{"PowerPoint Document": stream, "Current User": user})
	return extracttest.Read(t, ppt.Format(), extracttest.Input(t, "x", file))
}

func TestLastSaveIsRead(t *testing.T) {
	got := read(t, stream(), numbers(0, 0, 0, 0, len(stream())-36))
	got.WantText(t, "Title\nline\nBox\nComment\nNotes\nFooter\nLogo\n")
	if got.Metadata.Pages != 1 || !got.Metadata.HiddenContent {
		t.Errorf("got %+v", got)
	}
	if len(got.Children) != 2 || string(got.Children[0].Data) != "png" || string(got.Children[1].Data) != "%PDF-1.4" {
		t.Errorf("got %+v", got.Children)
	}
}

func TestLostDirectoryIsSalvaged(t *testing.T) {
	data := stream()
	got := read(t, data[:bytes.Index(data, []byte("Notes"))+5], nil)
	if got.Exception != evidence.Corrupt || got.Text != "Title\nline\nFooter\nreplaced\nNotes\n" {
		t.Errorf("got %+v", got)
	}
}

func TestCutFileWithNoStreamsLeft(t *testing.T) {
	header := ole.Build(nil)[:512]
	binary.LittleEndian.PutUint32(header[48:], 1<<20)
	file := slices.Concat(header, make([]byte, 1024), rec(15, 0x3e8, rec(1, 0x3e9)), rec(15, 0x3ee, text("kept"), text("gone")))
	got := extracttest.Read(t, ppt.Format(), extracttest.Input(t, "x", file[:len(file)-12]))
	if got.Exception != evidence.Corrupt || got.Text != "kept\n" {
		t.Errorf("got %+v", got)
	}
}

func TestEncryptedIsNotCorrupt(t *testing.T) {
	got := read(t, []byte("scrambled"), []byte("123456789012\xdf\xc4\xd1\xf3"))
	if got.Exception != evidence.Encrypted || !got.Metadata.PasswordProtected {
		t.Errorf("got %+v", got)
	}
}

func FuzzStream(f *testing.F) {
	f.Add(stream())
	f.Add(outline())
	f.Fuzz(func(t *testing.T, data []byte) { read(t, data, nil) })
}

func TestCutTextIsReported(t *testing.T) {
	document := rec(15, 0x3e8, text(strings.Repeat("a", 16<<20+1)))
	directory := rec(0, 0x1772, numbers(1|1<<20, 0))
	edit := rec(0, 0xff5, numbers(0, 0, 0, len(document), 1, 0, 0))
	if got := read(t, slices.Concat(document, directory, edit), nil); got.Exception != evidence.Limit {
		t.Errorf("got %d bytes and %q", len(got.Text), got.Exception)
	}
}
