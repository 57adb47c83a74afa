package tnef_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"time"

	"custody/shared/evidence"
	"custody/shared/extract/mail/mapi"
	"custody/shared/extract/mail/mapi/mapitest"
	"custody/shared/extract/mail/tnef"
	"custody/shared/testkit/extracttest"
)

func read(t *testing.T, file []byte) extracttest.Result {
	t.Helper()
	return extracttest.Read(t, tnef.Format(), extracttest.Input(t, "ATT00001.dat", file))
}

// oldInvitation has attributes only, as Microsoft Mail wrote it.
func oldInvitation() []byte {
	date := []byte("\xCD\x07\x03\x00\x04\x00\x05\x00\x06\x00\x07\x00\x02\x00")
	return slices.Concat([]byte(mapitest.TNEFHeader),
		mapitest.Attribute(1, 0x69007, []byte("\xE3\x04\x00\x00\x00\x00\x00\x00")),
		mapitest.Attribute(1, 0x78008, []byte("IPM.Microsoft Schedule.MtgReq\x00")),
		mapitest.Attribute(1, 0x08000, []byte("\x04\x00\x29\x00\x04\x00\x15\x00Ada\x00SMTP:ada@example.com\x00")),
		mapitest.Attribute(1, 0x18004, []byte("\xC4\xE0\x00")),
		mapitest.Attribute(1, 0x38005, date), mapitest.Attribute(1, 0x30006, date),
		mapitest.Attribute(1, 0x2800C, []byte("Body words\x00")),
		mapitest.Attribute(2, 0x69002, make([]byte, 14)), mapitest.Attribute(2, 0x18010, []byte("A.TXT\x00")),
		mapitest.Attribute(2, 0x6800F, []byte("first file")),
		mapitest.Attribute(2, 0x69002, make([]byte, 14)), mapitest.Attribute(2, 0x6800F, []byte("second file")))
}

func TestAttributes(t *testing.T) {
	got := read(t, append(oldInvitation(), "\r\n"...))
	meta := got.Metadata
	if meta.EmailFrom != "Ada <ada@example.com>" || meta.EmailSubject != "Да" ||
		meta.EmailSent != time.Date(1997, 3, 4, 5, 6, 7, 0, time.UTC) {
		t.Errorf("got %+v", meta)
	}
	if !strings.Contains(got.Text, "Start: 1997-03-04T05:06:07Z") || !strings.Contains(got.Text, "Body words") || got.Exception != "" {
		t.Errorf("got %q, %q", got.Text, got.Detail)
	}
	if len(got.Children) != 2 || got.Children[0].Path != "A.TXT" || got.Children[1].Path != "attachment-2" ||
		string(got.Children[1].Data) != "second file" {
		t.Errorf("got %+v", got.Children)
	}
}

func TestDamage(t *testing.T) {
	whole := oldInvitation()
	for name, c := range map[string]struct {
		file           []byte
		message, child evidence.Exception
		data           string
	}{
		"a changed file": {bytes.Replace(whole, []byte("second"), []byte("secund"), 1), "", evidence.Corrupt, "secund file"},
		"a changed body": {bytes.Replace(whole, []byte("Body"), []byte("Bady"), 1), evidence.Corrupt, "", "second file"},
		"cut in a file":  {whole[:len(whole)-5], evidence.Corrupt, evidence.Corrupt, "second f"},
		"a length of 4GB": {bytes.Replace(whole, []byte("\x0B\x00\x00\x00second"), []byte("\xFF\xFF\xFF\xFFsecond"), 1)[:len(whole)-2],
			evidence.Corrupt, evidence.Corrupt, "second file"},
		"something after": {append(bytes.Clone(whole), "words that are no attribute"...), evidence.Corrupt, "", "second file"},
	} {
		got := read(t, c.file)
		if last := got.Children[1]; got.Exception != c.message || last.Exception != c.child || string(last.Data) != c.data ||
			got.Children[0].Exception != "" {
			t.Errorf("%s: the message is %q and its file %q, holding %q", name, got.Exception, last.Exception, last.Data)
		}
	}
}

func FuzzRead(f *testing.F) {
	inner := mapitest.Mail("Inner", mapitest.Text(mapi.MessageClass, "IPM.DistList"), mapitest.Binary(mapi.HTML, "<body>a"),
		mapitest.Narrow(mapi.TransportMessageHeaders, "From: a@b\r\nTo: c\r\n <d@e>\r\nDate: 1 Jan 2001 01:01 +0000\r\n"),
		mapi.Property{ID: mapi.FirstNamed, Type: mapi.Multiple | mapi.Binary, Data: mapi.PackValues([][]byte{make([]byte, 50)})})
	inner.Names = mapi.Names{{Set: mapi.SetAddress, LID: 0x8054}: mapi.FirstNamed}
	m := mapitest.Mail("Outer", mapitest.RTF(`{\rtf1 words}`))
	m.Attachments = []mapi.Attachment{mapitest.File("a.txt", "a"), mapitest.Attached(inner)}
	extracttest.Fuzz(f, tnef.Format(), oldInvitation(), mapitest.TNEF(m))
}
