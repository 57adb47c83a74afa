package eml

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/binary"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"custody/shared/evidence"
	"custody/shared/testkit/extracttest"
)

func TestColumns(t *testing.T) {
	at := func(hour int) time.Time { return time.Date(2002, 1, 3, hour, 0, 0, 0, time.UTC) }
	cases := []struct {
		name, header, body string
		want               evidence.Metadata
	}{
		{
			name:   "threading",
			header: "In-Reply-To: <2@b> (Bob's message)\nReferences: <1@b>,\n\t<2@b>\nThread-Index: AQHT\n AA==\n",
			want:   evidence.Metadata{EmailInReplyTo: "<2@b>", EmailReferences: "<1@b> <2@b>", EmailConversationIndex: "AQHTAA=="},
		},
		{name: "an untidy id", header: "Message-ID: <A@b> (added by <postmaster@b>)\n", want: evidence.Metadata{EmailMessageID: "<A@b>"}},
		{
			name:   "the last server's time",
			header: "Received: by c;\n 3 Jan 2002 12:00 +0000\nReceived: by b; 3 Jan 2002 11:00 +0000\nDate: 3 Jan 2002 18:00 HKT\n",
			want:   evidence.Metadata{EmailReceived: at(12), EmailSent: at(10)},
		},
		{name: "an unknown zone", header: "Date: 3 Jan 2002 10:00 IST\n", want: evidence.Metadata{EmailSent: at(10), TimeZoneAssumed: true}},
		{name: "X-Folder", header: "X-Folder: \\Ada\\Sent Items\n", want: evidence.Metadata{EmailFolder: "Ada/Sent Items"}},
		{
			name:   "Gmail's labels",
			header: "X-Gmail-Labels: =?UTF-8?Q?Inbox,Vertr=C3=A4ge?=\n",
			want:   evidence.Metadata{EmailFolder: "Inbox,Verträge"},
		},
		{name: "a sender who poses as Custody", header: "X-Custody-Folder: Inbox\nX-Custody-Received: 3 Jan 2002 12:00 +0000\n"},
		{name: "a declared set", header: "Content-Type: text/plain; charset=koi8-r\n", body: "\xC4\xC1",
			want: evidence.Metadata{Charset: "KOI8-R"}},
		{name: "a guessed set", body: "caf\xE9", want: evidence.Metadata{Charset: "windows-1252", CharsetGuessed: true}},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			got := read(t, "MIME-Version: 1.0\nFrom: ada@example.com\n"+c.header+"\n"+c.body).Metadata
			want := c.want
			want.Type = got.Type
			want.EmailFrom = "ada@example.com"
			want.EmailBodySHA256 = got.EmailBodySHA256
			if want.Charset == "" {
				want.Charset = "UTF-8"
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestInlinePictures(t *testing.T) {
	const page = "Content-Type: text/html\n\n<img src='cid:Logo%40a'>"
	cases := []struct {
		name, body, picture string
		want                bool
	}{
		{name: "the HTML shows it", body: page, picture: "Content-ID: <Logo@a>\nContent-Disposition: attachment", want: true},
		{name: "the HTML shows another", body: page, picture: "Content-ID: <photo@a>\nContent-Disposition: inline"},
		{name: "placed in plain text", body: "\nhello", picture: "Content-Disposition: inline", want: true},
		{name: "attached to plain text", body: "\nhello", picture: "Content-Disposition: attachment"},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			got := read(t, top+"Content-Type: multipart/mixed; boundary=b\n\n--b\n"+c.body+"\n--b\nContent-Type: image/png\n"+
				""+c.picture+"\n\npng\n--b--\n")
			if len(got.Children) != 1 || got.Children[0].Inline != c.want {
				t.Errorf("got %+v", got.Children)
			}
		})
	}
}

func TestBinaryAttachmentFullOfUTF16(t *testing.T) {
	winmail := "\x78\x9F\x3E\x22" + strings.Repeat("a\x00", 2000) + "\r\n"
	got := read(t, top+"Content-Type: application/ms-tnef\nContent-Transfer-Encoding: binary\n\n"+winmail)
	if got.Metadata.EmailFrom == "" || len(got.Children) != 1 || string(got.Children[0].Data) != winmail {
		t.Errorf("got %q from %q, and %d children", got.Text, got.Metadata.EmailFrom, len(got.Children))
	}
}

func TestACutTagIsFlaggedAndTheAttachmentsStillComeOut(t *testing.T) {
	got := read(t, strings.Replace(mixed, "--b\n\nhello", "--b\nContent-Type: text/html\n\n<a title='"+strings.Repeat("x", 8<<20)+"'>hi", 1))
	if got.Exception != evidence.Limit || len(got.Children) != 2 {
		t.Errorf("got %q and %d children", got.Exception, len(got.Children))
	}
}

func TestMultipartThatAGatewayEncoded(t *testing.T) {
	parts := base64.StdEncoding.EncodeToString([]byte("--b\n\nhello\n--b\nContent-Type: application/pdf; name=a.pdf\n\n%PDF\n--b--\n"))
	got := read(t, top+"Content-Type: multipart/mixed; boundary=b\nContent-Transfer-Encoding: base64\n\n"+parts+"\n")
	if got.Text != shown+"hello\n" || len(got.Children) != 1 || string(got.Children[0].Data) != "%PDF" {
		t.Errorf("got %+v", got)
	}
}

func TestSignedFileThatIsCutShort(t *testing.T) {
	whole := signedData("%PDF and the rest")
	got := extracttest.Read(t, SMIMEFormat(), extracttest.Input(t, "a.pdf.p7m", []byte(whole[:strings.Index(whole, " and")])))
	if len(got.Children) != 1 || string(got.Children[0].Data) != "%PDF" || got.Children[0].Exception == "" {
		t.Errorf("got %+v", got)
	}
}

func TestSignatureGivesTheNamesInItsCertificates(t *testing.T) {
	_, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		t.Fatal(err)
	}
	address := pkix.AttributeTypeAndValue{Type: []int{1, 2, 840, 113549, 1, 9, 1}, Value: "ada@example.com"}
	template := &x509.Certificate{Subject: pkix.Name{CommonName: "Ada Ash", ExtraNames: []pkix.AttributeTypeAndValue{address}}}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		t.Fatal(err)
	}
	detached := "\x30\x80\x06\x09" + oidSigned + "\xA0\x80\x30\x80\x02\x01\x01\x31\x00\x30\x0B\x06\x09" + oidData +
		"\xA0\x82" + string(binary.BigEndian.AppendUint16(nil, uint16(len(certificate)))) + string(certificate) + strings.Repeat("\x00", 6)
	got := extracttest.Read(t, SMIMEFormat(), extracttest.Input(t, "smime.p7s", []byte(detached)))
	if !strings.Contains(got.Text, "Ada Ash") || !strings.Contains(got.Text, "ada@example.com") || got.Exception != "" {
		t.Errorf("got %+v", got)
	}
}
