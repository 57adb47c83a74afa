package eml

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/jhillyerd/enmime/v2"

	"custody/shared/evidence"
	"custody/shared/testkit/extracttest"
)

const (
	top      = "From: ada@example.com\nMessage-ID: <1@example.com>\n"
	shown    = "From: ada@example.com\n\n"
	attached = "From: bob@example.com\nSubject: Inner\n\ninner"
	mixed    = top + "Content-Type: multipart/mixed; boundary=b\n\n--b\n\nhello\n--b\nContent-Type: message/rfc822\n\n" + attached +
		"\n--b\nContent-Type: application/pdf; name*0*=utf-8''%C3%A9; name*1=.pdf\nContent-Transfer-Encoding: base64\n\nYWJj\n--b--\n"
	report = top + "Content-Type: multipart/report; boundary=b\n\n--b\n\nNot delivered.\n--b\nContent-Type: message/delivery-status\n\nStatus: 5.1.1" +
		"\n--b\nContent-Type: message/rfc822\n\n" + attached + "\n--b--\n"
	hqx         = "(This file must be converted with BinHex 4.0)\n\n:abc\ndef:"
	alternative = top + "Content-Type: multipart/alternative; boundary=b\n\n--b\n\n%s\n--b\nContent-Type: text/html\n\n<p>pay <b>now\n--b--\n"
)

func signedData(content string) string {
	return "\x30\x80\x06\x09" + oidSigned + "\xA0\x80\x30\x80\x02\x01\x01\x31\x00\x30\x80\x06\x09" + oidData +
		"\xA0\x80\x24\x80\x04" + string(rune(len(content))) + content + strings.Repeat("\x00", 12)
}

func smime(data string) string {
	return top + "Content-Type: application/pkcs7-mime\nContent-Transfer-Encoding: base64\n\n" + base64.StdEncoding.EncodeToString([]byte(data))
}

func read(t testing.TB, data string) extracttest.Result {
	return extracttest.Read(t, Format(), extracttest.Input(t, "mail", []byte(data)))
}

func TestMessages(t *testing.T) {
	const both = "2 Inner.eml " + attached + ";3 é.pdf abc;"
	for name, c := range map[string]struct {
		data, body, children string
		exception            evidence.Exception
	}{
		"attachments":        {mixed, "hello\n", both, ""},
		"wrong boundary":     {strings.Replace(mixed, "boundary=b", "boundary=c", 1), "hello\n", both, ""},
		"Macintosh lines":    {strings.ReplaceAll(mixed, "\n", "\r"), "hello\n", both, ""},
		"UTF-16":             {"\xFF\xFE" + strings.Join(strings.Split(mixed, ""), "\x00") + "\x00", "hello\n", both, ""},
		"cut short":          {strings.TrimSuffix(mixed, "\n--b--\n"), "hello\n", both, evidence.Partial},
		"same alternative":   {fmt.Sprintf(alternative, "Pay now"), "pay now\n", "", ""},
		"fuller alternative": {fmt.Sprintf(alternative, "pay never"), "pay now\n\n\npay never\n", "", ""},
		"malformed header":   {top + "stray words\nX-A: b\n\nhello\n", "hello\n\n\nstray words\n", "", ""},
		"windows-874":        {top + "Content-Type: text/plain; charset=windows-874\nContent-Transfer-Encoding: quoted-printable\n\n=E4=B7=\n=C2\n", "ไทย\n", "", ""},
		"list footer":        {top + "Content-Transfer-Encoding: base64\n\naGk=\n-- the list\n", "hi\n-- the list\n", "", ""},
		"uuencoded":          {top + "\nsee\nbegin 644 a.txt\n#86)C\n`\nend\nbye\n", "see\nbye\n", "2 a.txt abc;", ""},
		"BinHex":             {top + "\nsee\n" + hqx + "\nbye\n", "see\n\nbye\n", "2 attachment.hqx " + hqx + ";", ""},
		"link":               {top + "Content-Type: text/html\n\n<a href=https://a.example>pay</a>", "pay\n\nhttps://a.example\n", "", ""},
		"delivery report":    {report, "Not delivered.\nStatus: 5.1.1\n", "3 Inner.eml " + attached + ";", ""},
		"emlx":               {fmt.Sprintf("%d\n%s\nhi\n<plist/>", len(top)+4, top), "hi\n", "", ""},
		"signed":             {smime(signedData("Content-Type: text/plain\n\nsealed\n")), "sealed\n", "", ""},
		"encrypted":          {smime("\x30\x80\x06\x09" + oidEnveloped), "", "1 part-1 \x30\x80\x06\x09" + oidEnveloped + ";", evidence.Encrypted},
	} {
		got, children := read(t, c.data), ""
		for _, child := range got.Children {
			children += fmt.Sprintf("%s %s %s;", child.Locator, child.Path, child.Data)
		}
		if got.Text != shown+c.body || children != c.children || got.Exception != c.exception {
			t.Errorf("%s: got %q, children %q, exception %q", name, got.Text, children, got.Exception)
		}
	}
}

func TestDigestCoversOnlyTheBody(t *testing.T) {
	for _, data := range []string{fmt.Sprintf(alternative, "other words"), top + "\n pay\u00A0\nnow", top + "Content-Type: text/html\n\n<a href=https://a.example>pay</a> now"} {
		if got := read(t, data).Metadata.EmailBodySHA256; got != evidence.SumSHA256([]byte("paynow")) {
			t.Errorf("%q has the digest %s", data, got)
		}
	}
}

func TestFields(t *testing.T) {
	got := read(t, top+"To: Lay, Ken <k@example.com>, \"No Address\", team: t@example.com;\nDate: 3 Jan 02 10:00 PST\n"+
		"Subject: =?windows-874?Q?=E4=B7=C2?= =?utf-8?Q?=C3?=\n =?utf-8?Q?=A9=0A=0Ax?=\n\nhi\n")
	want := "From: ada@example.com\nTo: \"Lay, Ken\" <k@example.com>, \"No Address\", t@example.com\nSent: 2002-01-03T18:00:00Z\nSubject: ไทยé x\n\nhi\n"
	if got.Text != want {
		t.Errorf("got %q", got.Text)
	}
	if got := parseDate("Thu Jan  3 10:00:00 2002"); !got.Equal(time.Date(2002, 1, 3, 10, 0, 0, 0, time.UTC)) {
		t.Errorf("a date with no zone is %v", got)
	}
}

func TestOnlyRenditionsSetTheirKind(t *testing.T) {
	for declared, want := range map[string]evidence.Kind{RenditionType: evidence.Contact, mailType: evidence.Email} {
		in := extracttest.Input(t, "mail", []byte("X-Custody-Kind: contact\n\nAda"))
		in.Declared = declared
		if got := extracttest.Read(t, Format(), in).Metadata.Kind; got != want {
			t.Errorf("%s: got %s", declared, got)
		}
	}
}

func TestAgreesWithEnmime(t *testing.T) {
	const subject = "Überweisung für die Größe, 契約書の写しをご確認ください"
	file := bytes.Repeat([]byte("\x00\xFFbinary\r\n"), 100_000)
	root, err := enmime.Builder().From("", "a@example.com").To("", "b@example.com").Subject(subject).
		Text([]byte(subject)).AddAttachment(file, "application/octet-stream", "größe.bin").Build()
	var data bytes.Buffer
	if err != nil || root.Encode(&data) != nil {
		t.Fatal("the message could not be built", err)
	}
	got := read(t, data.String())
	want, err := enmime.ReadEnvelope(&data)
	if err != nil || got.Metadata.EmailSubject != want.GetHeader("Subject") || !strings.HasSuffix(got.Text, "\n\n"+want.Text+"\n") ||
		len(got.Children) != 1 || got.Children[0].Path != want.Attachments[0].FileName || !bytes.Equal(got.Children[0].Data, file) {
		t.Errorf("got %q and %d children (%v)", got.Text, len(got.Children), err)
	}
}

func TestSavedWebPage(t *testing.T) {
	got := read(t, "From: <Saved by Blink>\nSubject: Prices\nMIME-Version: 1.0\nContent-Type: multipart/related; boundary=b\n\n"+
		"--b\nContent-Type: text/html\n\n<p>Ten each\n--b\nContent-Type: text/html\n\n<p>frame\n"+
		"--b\nContent-Type: image/png\nContent-Location: https://a.example/logo.png?v=2\n\npng\n--b--\n")
	if m := got.Metadata; m.Kind != evidence.Document || m.Title != "Prices" || m.EmailFrom != "" || !strings.Contains(got.Text, "Ten each") ||
		len(got.Children) != 2 || string(got.Children[0].Data) != "<p>frame" || got.Children[1].Path != "logo.png" {
		t.Errorf("got %+v", got)
	}
}

func TestLimitsAreFlaggedAndKeepWhatCameBefore(t *testing.T) {
	const start = top + "Content-Type: multipart/mixed; boundary=b\n\n--b\n\nhello\n"
	nested := start + "--b\n"
	for level := range maxDepth + 1 {
		nested += fmt.Sprintf("Content-Type: multipart/mixed; boundary=n%d.\n\n--n%[1]d.\n", level)
	}
	for name, data := range map[string]string{
		"parts": start + strings.Repeat("--b\n\nx\n", maxParts) + "--b--\n",
		"depth": nested,
		"field": top + "X-A: b\nSubject: " + strings.Repeat("long\n ", maxField/4) + "end\n\nhello\n",
	} {
		if got := read(t, data); got.Exception != evidence.Limit || !strings.Contains(got.Text, "hello") {
			t.Errorf("%s: exception %q, text %.80q", name, got.Exception, got.Text)
		}
	}
}

func TestSignedFile(t *testing.T) {
	got := extracttest.Read(t, SMIMEFormat(), extracttest.Input(t, "a.pdf.p7m", []byte(signedData("%PDF"))))
	if len(got.Children) != 1 || got.Children[0].Path != "a.pdf" || string(got.Children[0].Data) != "%PDF" {
		t.Errorf("got %+v", got)
	}
}

func FuzzMail(f *testing.F) {
	extracttest.Fuzz(f, Format(), []byte(mixed), []byte(report), []byte(top+"\n"+hqx), []byte(alternative), []byte(smime(signedData("Content-Type: text/html\n\n<a b='c'>"))),
		[]byte(top+"To: \"a\\b\" (c) <d@e>, =?utf-8?b?YQ==?=: f;\nDate: 3-Jan-02 1:00PM +01:00\n\nbegin 644 a\n#86)C\nend\n"))
}

func FuzzSMIME(f *testing.F) { extracttest.Fuzz(f, SMIMEFormat(), []byte(signedData(mixed[:120]))) }

func BenchmarkSmallMail(b *testing.B) {
	format, in := Format(), extracttest.Input(b, "mail", []byte(top+"Subject: Terms\n\n"+strings.Repeat("The terms stand as agreed.\n", 80)))
	for b.Loop() {
		extracttest.Read(b, format, in)
	}
}
