package doc_test

import (
	"bytes"
	"encoding/binary"
	"os"
	"strings"
	"testing"

	"custody/shared/evidence"
	"custody/shared/extract/office/doc"
	"custody/shared/extract/office/ole"
	"custody/shared/testkit/extracttest"
)

// memo is testdata/memo.rtf as LibreOffice converts it.
func memo(t testing.TB) []byte {
	t.Helper()
	data, err := os.ReadFile("testdata/memo.doc")
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func read(t *testing.T, file []byte) extracttest.Result {
	t.Helper()
	return extracttest.Read(t, doc.Format(), extracttest.Input(t, "x", file))
}

func TestEveryStoryIsRead(t *testing.T) {
	got := read(t, memo(t))
	for _, want := range []string{
		"Price is forty crowns.\nninety\n", "See the site.\nhttp", "unseen\n", "Жук", "left\t\tright\t\n",
		"Privileged", "Pagefoot", "Footnoted", "Commented", "Cy Reed", "Boxed",
	} {
		if !strings.Contains(got.Text, want) {
			t.Errorf("%q is not in %q", want, got.Text)
		}
	}
	if strings.Contains(got.Text, "HYPERLINK") || got.Exception != "" {
		t.Errorf("got %+v", got)
	}
	if m := got.Metadata; !m.HiddenContent || m.Title != "Merger memo" || m.Author != "Ada Quill" {
		t.Errorf("the metadata is %+v", m)
	}
	if len(got.Children) != 1 || !bytes.HasPrefix(got.Children[0].Data, []byte("\x89PNG")) {
		t.Errorf("got %+v", got.Children)
	}
}

func TestLostDirectoryStillGivesText(t *testing.T) {
	root := ole.Root(extracttest.Input(t, "x", memo(t)))
	header := ole.Build(nil)[:512]
	binary.LittleEndian.PutUint32(header[48:], 1<<20)
	got := read(t, append(header, root.Child("WordDocument").Bytes(1<<20)...))
	if got.Exception != evidence.Corrupt || !strings.Contains(got.Text, "crowns") {
		t.Errorf("got %+v", got)
	}
}

// old returns a stream from before Word 97, in Russian.
func old(ident, nFib, flags uint16, text string) []byte {
	data, _ := binary.Append(nil, binary.LittleEndian, [256]uint16{0: ident, 1: nFib, 3: 0x419, 5: flags, 12: 512, 26: uint16(len(text))})
	return append(data, text...)
}

func wrap(stream []byte) []byte { return ole.Build(map[string][]byte{"WordDocument": stream}) }

func TestOlderVersions(t *testing.T) {
	for _, c := range []struct {
		name string
		file []byte
		want string
	}{
		{name: "Word 6 with a field", file: wrap(old(0xa5dc, 101, 0, "\xc6\xf3\xea \x13PAGE\x147\x15\r")), want: "Жук 7\n"},
		{name: "Word 2", file: old(0xa5db, 45, 0, "\xc6\xf3\xea\r\n"), want: "Жук\n"},
		{name: "a field that never ends", file: wrap(old(0xa5dc, 101, 0, "open\r\x13ending\r")), want: "open\nending\n"},
	} {
		t.Run(c.name, func(t *testing.T) { read(t, c.file).WantText(t, c.want) })
	}
}

func TestEncryptedIsNotCorrupt(t *testing.T) {
	for _, stream := range [][]byte{old(0xa5dc, 101, 0x100, "x"), old(0xa5ec, 193, 0x100, "x")} {
		if got := read(t, wrap(stream)); got.Exception != evidence.Encrypted || got.Text != "" {
			t.Errorf("got %+v", got)
		}
	}
}

// locked.doc is the memo as LibreOffice encrypts it, with RC4.
func TestPasswordOpens(t *testing.T) {
	file, err := os.ReadFile("testdata/locked.doc")
	if err != nil {
		t.Fatal(err)
	}
	got := extracttest.Read(t, doc.Format(), extracttest.Input(t, "x", file, "pear", "plum"))
	if got.Text != read(t, memo(t)).Text || len(got.Children) != 1 || got.Exception != "" || !got.Metadata.PasswordProtected {
		t.Errorf("got %+v", got)
	}
	if got := read(t, file); got.Exception != evidence.Encrypted {
		t.Errorf("without the password: got %+v", got)
	}
}

func FuzzStreams(f *testing.F) {
	root := ole.Root(extracttest.Input(f, "x", memo(f)))
	f.Add(root.Child("WordDocument").Bytes(1<<20), root.Child("1Table").Bytes(1<<20), root.Child("Data").Bytes(1<<20))
	f.Add(old(0xa5dc, 101, 0, "a\x13b\x14c\x15\r"), []byte{}, []byte{})
	f.Add(word6List(), []byte{}, []byte{})
	lease, err := os.ReadFile("../testdata/lease.doc")
	if err != nil {
		f.Fatal(err)
	}
	root = ole.Root(extracttest.Input(f, "x", lease))
	f.Add(root.Child("WordDocument").Bytes(1<<20), root.Child("1Table").Bytes(1<<20), root.Child("Data").Bytes(1<<20))
	f.Add(old(0xa5db, 45, 0, "a\r\n"), []byte{}, []byte{})
	f.Fuzz(func(t *testing.T, text, table, data []byte) {
		read(t, ole.Build(map[string][]byte{"WordDocument": text, "1Table": table, "Data": data}))
	})
}
