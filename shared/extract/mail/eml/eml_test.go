package eml

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"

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
	report = top + "Content-Type: multipart/report; boundary=b\n\n--b\n\nNot delivered.\n--b\nContent-Type: " +
		"message/delivery-status\n\nStatus: 5.1.1" +
		"\n--b\nContent-Type: message/rfc822\n\n" + attached + "\n--b--\n"
	hqx         = "(This file must be converted with BinHex 4.0)\n\n:abc\ndef:"
	alternative = top + "Content-Type: multipart/alternative; boundary=b\n\n--b\n\n%s\n--b\nContent-Type: text/html\n\n" +
		"<p>pay <b>now\n--b--\n"
)

func signedData(content string) string {
	return "\x30\x80\x06\x09" + oidSigned + "\xA0\x80\x30\x80\x02\x01\x01\x31\x00\x30\x80\x06\x09" + oidData +
		"\xA0\x80\x24\x80\x04" + string(rune(len(content))) + content + strings.Repeat("\x00", 12)
}

func smime(data string) string {
	return top + "Content-Type: application/pkcs7-mime\nContent-Transfer-Encoding: base64\n\n" +
		base64.StdEncoding.EncodeToString([]byte(data))
}

func read(t testing.TB, data string) extracttest.Result {
	return extracttest.Read(t, Format(), extracttest.Input(t, "mail", []byte(data)))
}

func TestMessages(t *testing.T) {
	type child struct{ locator, path, data string }
	both := []child{{locator: "2", path: "Inner.eml", data: attached}, {locator: "3", path: "é.pdf", data: "abc"}}
	for name, c := range map[string]struct {
		data, body string
		children   []child
		exception  evidence.Exception
	}{
		"attachments": {
			data:     mixed,
			body:     "hello\n",
			children: both,
		},
		"wrong boundary": {
			data:     strings.Replace(mixed, "boundary=b", "boundary=c", 1),
			body:     "hello\n",
			children: both,
		},
		"Macintosh lines": {
			data:     strings.ReplaceAll(mixed, "\n", "\r"),
			body:     "hello\n",
			children: both,
		},
		"UTF-16": {
			data:     "\xFF\xFE" + strings.Join(strings.Split(mixed, ""), "\x00") + "\x00",
			body:     "hello\n",
			children: both,
		},
		"cut short": {
			data:      strings.TrimSuffix(mixed, "\n--b--\n"),
			body:      "hello\n",
			children:  both,
			exception: evidence.Partial,
		},
		"same alternative": {
			data: fmt.Sprintf(alternative, "Pay now"),
			body: "pay now\n",
		},
		"fuller alternative": {
			data: fmt.Sprintf(alternative, "pay never"),
			body: "pay now\n\n\npay never\n",
		},
		"malformed header": {
			data: top + "stray words\nX-A: b\n\nhello\n",
			body: "hello\n\n\nstray words\n",
		},
		"windows-874": {
			data: top + "Content-Type: text/plain; charset=windows-874\nContent-Transfer-Encoding: quoted-printable\n\n=E4=B7=\n=C2\n",
			body: "ไทย\n",
		},
		"list footer": {
			data: top + "Content-Transfer-Encoding: base64\n\naGk=\n-- the list\n",
			body: "hi\n-- the list\n",
		},
		"uuencoded": {
			data:     top + "\nsee\nbegin 644 a.txt\n#86)C\n`\nend\nbye\n",
			body:     "see\nbye\n",
			children: []child{{locator: "2", path: "a.txt", data: "abc"}},
		},
		"BinHex": {
			data:     top + "\nsee\n" + hqx + "\nbye\n",
			body:     "see\n\nbye\n",
			children: []child{{locator: "2", path: "attachment.hqx", data: hqx}},
		},
		"link": {
			data: top + "Content-Type: text/html\n\n<a href=https://a.example>pay</a>",
			body: "pay\n\nhttps://a.example\n",
		},
		"delivery report": {
			data:     report,
			body:     "Not delivered.\nStatus: 5.1.1\n",
			children: []child{{locator: "3", path: "Inner.eml", data: attached}},
		},
		"emlx": {
			data: fmt.Sprintf("%d\n%s\nhi\n<plist/>", len(top)+4, top),
			body: "hi\n",
		},
		"signed": {
			data: smime(signedData("Content-Type: text/plain\n\nsealed\n")),
			body: "sealed\n",
		},
		"encrypted": {
			data:      smime("\x30\x80\x06\x09" + oidEnveloped),
			children:  []child{{locator: "1", path: "part-1", data: "\x30\x80\x06\x09" + oidEnveloped}},
			exception: evidence.Encrypted,
		},
	} {
		t.Run(name, func(t *testing.T) {
			got := read(t, c.data)
			var children []child
			for _, each := range got.Children {
				children = append(children, child{locator: each.Locator, path: each.Path, data: string(each.Data)})
			}
			if got.Text != shown+c.body || !slices.Equal(children, c.children) || got.Exception != c.exception {
				t.Errorf("got %q, children %q, exception %q", got.Text, children, got.Exception)
			}
		})
	}
}

func TestDigestCoversOnlyTheBody(t *testing.T) {
	for _, data := range []string{fmt.Sprintf(alternative, "other words"), top + "\n pay\u00A0\nnow",
		top + "Content-Type: text/html\n\n<a href=https://a.example>pay</a> now"} {
		if got := read(t, data).Metadata.EmailBodySHA256; got != evidence.SumSHA256([]byte("paynow")) {
			t.Errorf("%q has the digest %s", data, got)
		}
	}
}

func TestFields(t *testing.T) {
	got := read(t, top+"To: Lay, Ken <k@example.com>, \"No Address\", team: t@example.com;\nDate: 3 Jan 02 10:00 PST\n"+
		"Subject: =?windows-874?Q?=E4=B7=C2?= =?utf-8?Q?=C3?=\n =?utf-8?Q?=A9=0A=0Ax?=\n\nhi\n")
	want := "From: ada@example.com\nTo: \"Lay, Ken\" <k@example.com>, \"No Address\", t@example.com\nSent: " +
		"2002-01-03T18:00:00Z\nSubject: ไทยé x\n\nhi\n"
	if got.Text != want {
		t.Errorf("got %q", got.Text)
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
	if m := got.Metadata; m.Kind != evidence.Document || m.Title != "Prices" || m.EmailFrom != "" ||
		!strings.Contains(got.Text, "Ten each") ||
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
	extracttest.Fuzz(f, Format(), []byte(mixed), []byte(report), []byte(top+"\n"+hqx), []byte(alternative),
		[]byte(smime(signedData("Content-Type: text/html\n\n<a b='c'>"))),
		[]byte(top+"To: \"a\\b\" (c) <d@e>, =?utf-8?b?YQ==?=: f;\nDate: 3-Jan-02 1:00PM +01:00\n\nbegin 644 a\n#86)C\nend\n"))
}

func FuzzSMIME(f *testing.F) { extracttest.Fuzz(f, SMIMEFormat(), []byte(signedData(mixed[:120]))) }

func BenchmarkSmallMail(b *testing.B) {
	format := Format()
	in := extracttest.Input(b, "mail", []byte(top+"Subject: Terms\n\n"+strings.Repeat("The terms stand as agreed.\n", 80)))
	for b.Loop() {
		extracttest.Read(b, format, in)
	}
}
