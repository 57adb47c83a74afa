package pst_test

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/mail/eml"
	"custody/shared/extract/mail/mapi"
	"custody/shared/extract/mail/mapi/mapitest"
	"custody/shared/extract/mail/pst"
	"custody/shared/extract/mail/pst/pstgen"
	"custody/shared/testkit/extracttest"
)

func build(t testing.TB, options pstgen.Options, folders ...pstgen.Folder) []byte {
	t.Helper()
	file, err := pstgen.Bytes(options, folders...)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func read(t *testing.T, file []byte) extracttest.Result {
	t.Helper()
	return extracttest.Read(t, pst.Format(), extracttest.Input(t, "a.pst", file))
}

func open(t *testing.T, child extracttest.Child) extracttest.Result {
	t.Helper()
	in := extracttest.Input(t, child.Path, child.Data)
	in.Declared = child.Declared
	return extracttest.Read(t, eml.Format(), in)
}

func inbox(messages ...*mapi.Message) pstgen.Folder {
	return pstgen.Folder{Name: "Inbox", Messages: slices.Values(messages)}
}

func numbered(count int) []*mapi.Message {
	all := make([]*mapi.Message, count)
	for i := range all {
		all[i] = mapitest.Mail("", mapitest.Narrow(mapi.Subject, fmt.Sprintf("Mail %d.", i)))
	}
	return all
}

func withFile(content string, properties ...mapi.Property) *mapi.Message {
	m := mapitest.Mail("With a file", mapitest.Text(mapi.Body, "Body words"))
	m.Attachments = []mapi.Attachment{mapitest.File("a.bin", content, properties...)}
	return m
}

func TestEveryLayoutAndObfuscation(t *testing.T) {
	content := strings.Repeat("0123456789abc", 12_000)
	for _, layout := range []pstgen.Layout{pstgen.ANSI, pstgen.Unicode, pstgen.LargePages} {
		for _, obfuscation := range []pstgen.Obfuscation{pstgen.Plain, pstgen.Permute, pstgen.Cyclic} {
			options := pstgen.Options{Layout: layout, Obfuscation: obfuscation, Password: true}
			folder := inbox(withFile(content, mapi.IntProperty(mapi.AttachMethod, mapi.Storage)))
			folder.Folders = []pstgen.Folder{{Name: "Q1/Q2", Messages: slices.Values(numbered(150))}}
			got := read(t, build(t, options, folder))
			if got.Exception != "" || len(got.Children) != 151 || got.Metadata.Kind != evidence.Container {
				t.Fatalf("%+v: %d children, %s", options, len(got.Children), got.Detail)
			}
			want := extract.Child{Locator: "33554436", Path: pstgen.TopFolder + "/Inbox/Q1\u2215Q2/Mail 0..eml",
				Folder: pstgen.TopFolder + "/Inbox/Q1\u2215Q2", Declared: eml.RenditionType, Rendition: true}
			if got.Children[0].Child != want {
				t.Errorf("%+v: the first child is %+v", options, got.Children[0].Child)
			}
			if last := open(t, got.Children[150]); !strings.Contains(last.Text, "Body words") || string(last.Children[0].Data) != content {
				t.Errorf("%+v: the last message is read wrongly", options)
			}
		}
	}
}

// The message needs an XXBLOCK, an SIBLOCK, and heaps and a row matrix of many blocks.
func TestLargeStructures(t *testing.T) {
	content := strings.Repeat("0123456789abc", 700_000)
	m := withFile(content)
	for i := range 700 {
		m.Attachments = append(m.Attachments, mapitest.File(fmt.Sprint(i), fmt.Sprint(i)))
		m.Recipients = append(m.Recipients, mapitest.Recipient(mapi.To, fmt.Sprint("Reader number ", i),
			fmt.Sprintf("reader.number.%d@example.org", i)))
		m.Properties = append(m.Properties, mapitest.Text(mapi.ID(0x100+i), "filler"))
	}
	child := read(t, build(t, pstgen.Options{}, inbox(m))).Children[0]
	got := open(t, child)
	if child.Exception != "" || len(got.Children) != 701 || strings.Count(got.Metadata.EmailTo, "@") != 701 {
		t.Fatalf("%q, %d children, %d recipients", child.Exception, len(got.Children), strings.Count(got.Metadata.EmailTo, "@"))
	}
	if string(got.Children[0].Data) != content || string(got.Children[700].Data) != "699" {
		t.Error("an attachment differs")
	}
}

func TestFolderNamesTakeTheCodePageOfTheirMail(t *testing.T) {
	folder := inbox(mapitest.Mail("S", mapi.IntProperty(mapi.MessageCodepage, 932)))
	folder.Name = "\u0098\u0041\u0097\u008D\u0090\u00E6" // the generator keeps the low bytes
	if got := read(t, build(t, pstgen.Options{Layout: pstgen.ANSI}, folder)).Children[0].Path; got != pstgen.TopFolder+"/連絡先/S.eml" {
		t.Errorf("got %q", got)
	}
}

func faulty(got extracttest.Result) (paths []string) {
	for _, child := range got.Children {
		if child.Exception != "" {
			paths = append(paths, strings.TrimPrefix(child.Path, pstgen.TopFolder+"/"))
		}
	}
	return paths
}

func TestFoldersAreReconciled(t *testing.T) {
	for name, c := range map[string]struct {
		folder   pstgen.Folder
		children int
		faulty   []string
		detail   string
	}{
		"a message that no folder lists": {pstgen.Folder{Unlisted: 1}, 3, nil, ""},
		"a listed message that is gone":  {pstgen.Folder{Phantoms: 1}, 4, []string{"Inbox/[message 33554532].eml"}, "Message 33554532"},
		"a count that is higher":         {pstgen.Folder{Overcount: 2}, 3, nil, "it counts 5 and holds 3"},
	} {
		t.Run(name, func(t *testing.T) {
			c.folder.Name = "Inbox"
			c.folder.Messages = slices.Values(numbered(3))
			got := read(t, build(t, pstgen.Options{}, c.folder))
			if len(got.Children) != c.children || !slices.Equal(faulty(got), c.faulty) ||
				!strings.Contains(got.Detail, c.detail) || (got.Exception == "") != (c.detail == "") {
				t.Errorf("%d children, faults in %q, detail %q", len(got.Children), faulty(got), got.Detail)
			}
		})
	}
}

func TestDamage(t *testing.T) {
	messages := append(numbered(40), withFile(strings.Repeat("x", 20_000)+"MARK"+strings.Repeat("y", 20_000)))
	whole := build(t, pstgen.Options{}, inbox(messages...))
	at := func(s string) int { return bytes.Index(whole, []byte(s)) }
	// A page's trailer starts 496 bytes in, with its type twice.
	firstNodePage := 0
	for string(whole[firstNodePage+496:][:2]) != "\x81\x81" {
		firstNodePage += 512
	}
	for name, c := range map[string]struct {
		from, size, faulty int
		exception          evidence.Exception
	}{
		"one letter of a subject":  {at("Mail 7."), 1, 1, ""},
		"a message's whole block":  {at("Mail 7.") &^ 63, 256, 1, ""},
		"one byte of a file":       {at("MARK"), 1, 1, ""},
		"a leaf of the node index": {firstNodePage, 512, 15, evidence.Corrupt},
	} {
		t.Run(name, func(t *testing.T) {
			file := bytes.Clone(whole)
			clear(file[c.from:][:c.size])
			got := read(t, file)
			if len(got.Children) != len(messages) || len(faulty(got)) < c.faulty || len(faulty(got)) > c.faulty+c.size/256 ||
				got.Exception != c.exception {
				t.Errorf("%d children, faults in %q, exception %q", len(got.Children), faulty(got), got.Exception)
			}
		})
	}
	for _, size := range []int{12, 600, len(whole) / 2, len(whole) - 1} {
		if got := read(t, whole[:size]); got.Exception != evidence.Corrupt {
			t.Errorf("cut to %d bytes, the exception is %q", size, got.Exception)
		}
	}
}

func TestAttachmentOutlivesItsMessage(t *testing.T) {
	m := withFile("the only copy")
	m.Properties = append(m.Properties, mapitest.Binary(0x0100, "MARK"))
	file := build(t, pstgen.Options{}, inbox(m))
	const heapSignature = "\xEC\xBC"
	file[bytes.LastIndex(file[:bytes.Index(file, []byte("MARK"))], []byte(heapSignature))] = 0
	child := read(t, file).Children[0]
	if got := open(t, child); child.Exception == "" || got.Metadata.EmailSubject != "" || string(got.Children[0].Data) != "the only copy" {
		t.Errorf("%q, %+v", child.Exception, got)
	}
}

func TestCompressedBlockOfTheWrongSize(t *testing.T) {
	const size = 30_001
	file := build(t, pstgen.Options{Layout: pstgen.LargePages}, inbox(withFile(strings.Repeat("z", size)), mapitest.Mail("Fine")))
	for _, change := range []int{-1, 1} {
		// The end of the block's trailer, which no checksum covers.
		trailer := func(size int) []byte { return []byte{2, 0, byte(size), byte(size >> 8), 0, 0, 0, 0} }
		got := read(t, bytes.Replace(file, trailer(size), trailer(size+change), 1))
		if !slices.Equal(faulty(got), []string{"Inbox/With a file.eml"}) {
			t.Errorf("off by %d, the faults are in %q", change, faulty(got))
		}
	}
}

func TestMailboxThatYieldsNothing(t *testing.T) {
	file := build(t, pstgen.Options{}, inbox())
	protected := bytes.Clone(file)
	protected[513] = 0x10
	if got := read(t, file).Exception; got != evidence.Empty {
		t.Errorf("an empty mailbox is %q", got)
	}
	if got := read(t, protected).Exception; got != evidence.Encrypted {
		t.Errorf("a protected mailbox is %q", got)
	}
}

func FuzzRead(f *testing.F) {
	m := withFile(strings.Repeat("ab", 4200))
	m.Attachments = append(m.Attachments, mapitest.Attached(mapitest.Mail("Inner", mapitest.Text(mapi.MessageClass, "IPM.Contact"))))
	extracttest.Fuzz(f, pst.Format(),
		build(f, pstgen.Options{}, inbox(m)),
		build(f, pstgen.Options{Layout: pstgen.ANSI}, inbox(m)),
		build(f, pstgen.Options{Layout: pstgen.LargePages}, inbox(m)))
}

// discard is an Output that keeps nothing.
type discard struct {
	extract.Output
	children int
}

func (d *discard) Child(_ extract.Child, write func(io.Writer) error) error {
	d.children++
	return write(io.Discard)
}

func BenchmarkRead(b *testing.B) {
	const mails = 2000
	file, err := os.Create(filepath.Join(b.TempDir(), "large.pst"))
	if err != nil {
		b.Fatal(err)
	}
	defer file.Close()
	if err := pstgen.Write(file, pstgen.Options{Obfuscation: pstgen.Permute}, pstgen.Mailbox(mails)...); err != nil {
		b.Fatal(err)
	}
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		b.Fatal(err)
	}
	in, err := extract.NewInput(file, size, "large.pst")
	if err != nil {
		b.Fatal(err)
	}
	b.SetBytes(size)
	b.ReportAllocs()
	for b.Loop() {
		var out discard
		if err := pst.Format().Read(in, &out); err != nil || out.children != mails {
			b.Fatal(out.children, err)
		}
	}
}
