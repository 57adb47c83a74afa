package mapi_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"net/mail"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jhillyerd/enmime/v2"

	"custody/shared/evidence"
	"custody/shared/extract/mail/mapi"
	"custody/shared/extract/mail/mapi/mapitest"
	"custody/shared/testkit/extracttest"
)

const original = `From: Ada Ash <ada@example.com>
To: Ben Ode <ben@example.org>
Cc: "Young, Cy" <cy@example.org>
Bcc: Di Zed <di@example.org>
Subject: =?utf-8?Q?Pr=C3=BCfung?=
Date: Mon, 4 Mar 2019 06:06:07 +0100
Message-ID: <1@example.com>
Content-Type: multipart/mixed; boundary=a

--a
Content-Type: multipart/alternative; boundary=b

--b
Content-Type: text/plain; charset=utf-8

Grüße from the audit
--b
Content-Type: text/html; charset=utf-8

<p>Grüße from the <b>audit</b><img src="cid:logo"></p>
--b--
--a
Content-Type: application/octet-stream; name="Übersicht.bin"
Content-Transfer-Encoding: base64

AP8NCgo=
--a
Content-Type: image/gif; name=logo.gif

GIF89a
--a
Content-Type: message/rfc822

From: Ada Ash <ada@example.com>
To: Ben Ode <ben@example.org>
Cc: "Young, Cy" <cy@example.org>
Bcc: Di Zed <di@example.org>
Subject: Earlier
Date: Mon, 4 Mar 2019 05:06:07 +0000

See above.
--a--
`

func originalAsProperties() *mapi.Message {
	m := mapitest.Mail("\x01\x01Prüfung", mapitest.Text(mapi.InternetMessageID, "<1@example.com>"),
		mapi.IntProperty(mapi.InternetCodepage, 28591),
		mapitest.Text(mapi.Body, "Grüße from the audit [cid:logo]"),
		mapitest.Binary(mapi.HTML, "<p>Gr\xFC\xDFe from the <b>audit</b><img src=\"cid:logo\"></p>"))
	m.Attachments = []mapi.Attachment{
		mapitest.File("Übersicht.bin", "\x00\xFF\r\n\n"),
		mapitest.File("logo.gif", "GIF89a", mapitest.Text(mapi.AttachContentID, "logo"), mapitest.Text(mapi.AttachMIMETag, "image/gif")),
		mapitest.Attached(mapitest.Mail("Earlier", mapitest.Text(mapi.Body, "See above."))),
	}
	return m
}

func TestOneMailIsTheSameInEveryFormat(t *testing.T) {
	want := essenceOf(t, readChild(t, extracttest.Child{Data: []byte(original)}))
	if len(want.Files) != 2 || len(want.Attachments) != 1 || want.Metadata.EmailSubject != "Prüfung" {
		t.Fatalf("the original reads as %+v", want)
	}
	inEachFormat(t, originalAsProperties(), func(t *testing.T, got extracttest.Result) {
		if got := essenceOf(t, got); !reflect.DeepEqual(got, want) {
			t.Errorf("got  %+v\nwant %+v", got, want)
		}
	})
}

func TestAnotherParserReadsTheRendition(t *testing.T) {
	m := originalAsProperties()
	long := strings.Repeat("長い", 50) + ".txt"
	m.Attachments = append(m.Attachments, mapitest.File(long, "x"))
	m.Recipients = append(m.Recipients, mapitest.Recipient(mapi.To, "Ève (Legal)", "/O=ACME/CN=EVE"))
	m.Properties = append(m.Properties, mapitest.Text(mapi.TransportMessageHeaders,
		"Microsoft Mail Internet Headers Version 2.0\r\nReceived: from a\r\n\tby b\r\nContent-Type: text/x-gone\r\n"+
			"X-Custody-Kind: contact\r\n\r\nX-Part: no\r\n"))
	data := rendition(t, m).Data
	if !bytes.Equal(data, rendition(t, m).Data) {
		t.Error("two renditions differ")
	}
	got, err := enmime.ReadEnvelope(bytes.NewReader(data))
	if err != nil || len(got.Errors) > 0 {
		t.Fatal(err, got.Errors)
	}
	for name, want := range map[string]string{
		"Subject": "Prüfung", "Bcc": `"Di Zed" <di@example.org>`, "X-Custody-Folder": "Top of Personal Folders/Inbox",
		"Received": "from a by b", "X-Custody-Original-Content-Type": "text/x-gone", "X-Custody-Kind": "", "X-Part": "",
	} {
		if value := got.GetHeader(name); value != want {
			t.Errorf("%s is %q, want %q", name, value, want)
		}
	}
	if _, err := mail.ParseAddressList(got.Root.Header.Get("To")); err != nil {
		t.Error(err)
	}
	if !strings.Contains(got.HTML, "Grüße") || len(got.Inlines) != 1 || len(got.Attachments) != 3 || got.Attachments[2].FileName != long {
		t.Errorf("read back wrongly:\n%s", data)
	}
}

func TestAttachedMessagesAtDepth(t *testing.T) {
	const depth = 12
	var m *mapi.Message
	for level := depth; level >= 0; level-- {
		outer := mapitest.Mail(fmt.Sprint("Level ", level))
		outer.Attachments = []mapi.Attachment{mapitest.File("same.txt", "the same on each")}
		if m != nil {
			outer.Attachments = append(outer.Attachments, mapitest.Attached(m))
		}
		m = outer
	}
	inEachFormat(t, m, func(t *testing.T, got extracttest.Result) {
		for level := range depth + 1 {
			if got.Metadata.EmailSubject != fmt.Sprint("Level ", level) || got.Exception != "" ||
				string(got.Children[0].Data) != "the same on each" {
				t.Fatalf("level %d is %+v", level, got)
			}
			if level < depth {
				if !got.Children[1].Rendition {
					t.Errorf("level %d is not marked as a rendition", level+1)
				}
				got = readChild(t, got.Children[1])
			}
		}
	})
}

func TestMessageAttachedToItself(t *testing.T) {
	m := mapitest.Mail("Loop")
	m.Reading = mapi.NewReading()
	m.Attachments = []mapi.Attachment{{Message: func() (*mapi.Message, error) {
		inner := *m
		inner.Reading = m.Reading.Nested()
		m = &inner
		return m, nil
	}}}
	if fault := evidence.FaultOf(new(mapi.Renderer).Render(new(bytes.Buffer), m, "")); fault == nil || fault.Code != evidence.Limit {
		t.Errorf("got %v, want a limit", fault)
	}
}

func TestBodies(t *testing.T) {
	for name, c := range map[string]struct {
		properties mapi.Properties
		want       string
	}{
		"only RTF": {mapi.Properties{mapitest.RTF(`{\rtf1\ansi\ansicpg1252 Caf\'e9 {\b terms}}`)}, "Café terms"},
		"HTML wrapped in RTF": {mapi.Properties{mapitest.RTF(`{\rtf1\ansi\fromhtml1 {\*\htmltag <p>}` +
			`\htmlrtf junk\htmlrtf0 Real words{\*\htmltag </p>}}`)}, "Real words"},
		"text wrapped in RTF": {mapi.Properties{mapitest.RTF(`{\rtf1\ansi\fromtext Plain words}`)}, "Plain words"},
		"RTF that says more": {mapi.Properties{mapitest.Text(mapi.Body, "Short"), mapitest.RTF(`{\rtf1\ansi Short addendum}`)},
			"Short Short addendum"},
		"windows-874": {mapi.Properties{mapitest.Narrow(mapi.Body, "\xca\xc7\xd1\xca\xb4\xd5"),
			mapi.IntProperty(mapi.MessageCodepage, 874)}, "สวัสดี"},
		"known by its locale": {mapi.Properties{mapitest.Narrow(mapi.Body, "\xc4\xe0"), mapi.IntProperty(mapi.MessageLocaleID, 1049)}, "Да"},
		"sent as ISO-2022-JP": {mapi.Properties{mapitest.Narrow(mapi.Body, "\x93\xfa\x96\x7b"),
			mapi.IntProperty(mapi.InternetCodepage, 50220)}, "日本"},
		"HTML names its set":   {mapi.Properties{mapitest.Binary(mapi.HTML, "<meta charset=koi8-r>\xe4\xc1")}, "Да"},
		"outside the BMP":      {mapi.Properties{mapitest.Text(mapi.Body, "signed 𠮷 here")}, "signed 𠮷 here"},
		"a line like a border": {mapi.Properties{mapitest.Text(mapi.Body, "a\r\n--=_custody_0\r\nb")}, "a --=_custody_0 b"},
	} {
		t.Run(name, func(t *testing.T) {
			inEachFormat(t, mapitest.Mail("S", c.properties...), func(t *testing.T, got extracttest.Result) {
				_, body, _ := strings.Cut(got.Text, "\n\n")
				body = strings.Join(strings.Fields(body), " ")
				if body != c.want || len(got.Children) > 0 || got.Exception != "" {
					t.Errorf("got %q with %d children and exception %q, want %q", body, len(got.Children), got.Exception, c.want)
				}
			})
		})
	}
}

func TestWhatAnHTMLBodyHolds(t *testing.T) {
	const page = `<title>Offer</title><a href="https://a.example">pay</a><img src="data:image/png;base64,YWJj">`
	inEachFormat(t, mapitest.Mail("S", mapitest.Binary(mapi.HTML, page)), func(t *testing.T, got extracttest.Result) {
		if !strings.HasSuffix(got.Text, "pay\n\nhttps://a.example\n\nOffer\n") ||
			got.Metadata.EmailBodySHA256 != evidence.SumSHA256([]byte("pay")) ||
			len(got.Children) != 1 || string(got.Children[0].Data) != "abc" {
			t.Errorf("got %+v", got)
		}
	})
}

func TestSubjects(t *testing.T) {
	for want, subject := range map[string]mapi.Property{
		"สวัสดี":                  mapitest.Narrow(mapi.Subject, "\xca\xc7\xd1\xca\xb4\xd5"),
		"=?utf-8?Q?as_typed?=":    mapitest.Text(mapi.Subject, "=?utf-8?Q?as_typed?="),
		"a Bcc: x@example.com":    mapitest.Text(mapi.Subject, "a\nBcc: x@example.com"),
		strings.Repeat("é€", 400): mapitest.Text(mapi.Subject, strings.Repeat("é€", 400)),
	} {
		inEachFormat(t, mapitest.Mail("", subject, mapi.IntProperty(mapi.MessageCodepage, 874)), func(t *testing.T, got extracttest.Result) {
			if got.Metadata.EmailSubject != want {
				t.Errorf("got %q, want %q", got.Metadata.EmailSubject, want)
			}
		})
	}
}

func TestExchangeSender(t *testing.T) {
	const x500, resolved = "/O=ACME/OU=EXCHANGE ADMINISTRATIVE GROUP (X)/CN=RECIPIENTS/CN=ADA", "Ada Ash <ada@example.com>"
	for name, c := range map[string]struct {
		properties mapi.Properties
		recipient  mapi.Properties
		want       string
	}{
		"with an SMTP property": {properties: mapi.Properties{mapitest.Text(mapi.SentRepresentingSMTPAddress, "ada@example.com")},
			want: resolved},
		"with a transport header": {properties: mapi.Properties{mapitest.Text(mapi.TransportMessageHeaders,
			"From: A <ada@example.com>\r\n")}, want: resolved},
		"copied to herself": {recipient: append(mapitest.Recipient(mapi.Cc, "Ada", x500),
			mapitest.Text(mapi.SMTPAddress, "ada@example.com")), want: resolved},
		"with none": {want: `"Ada Ash"`},
		"with only a delegate's": {properties: mapi.Properties{
			mapitest.Text(mapi.SenderName, "Pat"), mapitest.Text(mapi.SenderEmailAddress, "/O=ACME/CN=PAT"),
			mapitest.Text(mapi.SenderSMTPAddress, "pat@example.com"),
		}, want: `"Ada Ash"`},
	} {
		t.Run(name, func(t *testing.T) {
			m := mapitest.Mail("S", append(c.properties, mapitest.Text(mapi.SentRepresentingEmailAddress, x500))...)
			if c.recipient != nil {
				m.Recipients = append(m.Recipients, c.recipient)
			}
			inEachFormat(t, m, func(t *testing.T, got extracttest.Result) {
				if got.Metadata.EmailFrom != c.want {
					t.Errorf("got %q, want %q", got.Metadata.EmailFrom, c.want)
				}
			})
		})
	}
}

func TestRecipientsWithoutAddresses(t *testing.T) {
	m := mapitest.Mail("S")
	m.Recipients = []mapi.Properties{
		mapitest.Recipient(mapi.To, "Ode, Ben", "/O=ACME/CN=BEN"), mapitest.Recipient(mapi.To, "Ève", "not an address@"),
		mapitest.Recipient(mapi.To, "Ünal, Cy", "cy@example.org"),
	}
	inEachFormat(t, m, func(t *testing.T, got extracttest.Result) {
		if want := `"Ode, Ben", "Ève", "Ünal, Cy" <cy@example.org>`; got.Metadata.EmailTo != want {
			t.Errorf("got %q, want %q", got.Metadata.EmailTo, want)
		}
	})
}

func TestItemsThatAreNotMail(t *testing.T) {
	const start, place, attendees, due, email, keywords = 0x8000, 0x8001, 0x8002, 0x8003, 0x8004, 0x8005
	names := mapi.Names{
		{Set: mapi.SetAppointment, LID: 0x820D}: start, {Set: mapi.SetAppointment, LID: 0x8208}: place,
		{Set: mapi.SetAppointment, LID: 0x823B}: attendees, {Set: mapi.SetTask, LID: 0x8105}: due,
		{Set: mapi.SetAddress, LID: 0x8083}: email, {Set: mapi.SetPublicStrings, Text: "Keywords"}: keywords,
	}
	when := time.Date(2020, 1, 2, 9, 30, 0, 0, time.UTC)
	properties := mapi.Properties{
		mapi.TimeProperty(start, when), mapitest.Text(place, "Room <Zürich>"), mapitest.Text(attendees, "Ben Ode"),
		mapi.TimeProperty(due, when),
		mapitest.Text(email, "eve@example.com"), mapitest.Text(0x3A1C, "555 0100"), mapitest.Text(0x3A59, "Leeds"),
		mapitest.Binary(mapi.HTML, "<body>Agenda</body>"),
		{ID: keywords, Type: mapi.Multiple | mapi.String8, Data: mapi.PackValues([][]byte{[]byte("Red"), []byte("Legal")})},
	}
	meeting := []string{"Start: 2020-01-02T09:30:00Z", "Location: Room <Zürich>", "Required attendees: Ben Ode"}
	for class, c := range map[string]struct {
		kind  evidence.Kind
		lines []string
	}{
		"IPM.Appointment":              {evidence.Calendar, meeting},
		"IPM.Schedule.Meeting.Request": {evidence.Email, meeting},
		"ipm.task.custom":              {evidence.Calendar, []string{"Due: 2020-01-02T09:30:00Z"}},
		"IPM.TaskRequest":              {evidence.Email, nil},
		"IPM.Contact":                  {evidence.Contact, []string{"Email: eve@example.com", "Mobile phone: 555 0100", "Home city: Leeds"}},
		"IPM.StickyNote":               {evidence.Document, nil},
	} {
		t.Run(class, func(t *testing.T) {
			m := mapitest.Mail("S", append(slices.Clip(properties), mapitest.Text(mapi.MessageClass, class))...)
			m.Names = names
			inEachFormat(t, m, func(t *testing.T, got extracttest.Result) {
				if got.Metadata.Kind != c.kind {
					t.Errorf("the kind is %q, want %q", got.Metadata.Kind, c.kind)
				}
				for _, line := range append(slices.Clip(c.lines), "Agenda", "Categories: Red, Legal") {
					if strings.Count(got.Text, line) != 1 {
						t.Errorf("want %q once in %q", line, got.Text)
					}
				}
			})
		})
	}
}

func TestAbsentAttachmentsAreVisible(t *testing.T) {
	link := mapitest.File("plan.docx", "", mapi.IntProperty(mapi.AttachMethod, mapi.ByReference),
		mapitest.Text(mapi.AttachLongPathname, `\\server\plan.docx`))
	lost := mapitest.File("lost.pdf", "")
	link.Data = nil
	lost.Data = nil
	for path, c := range map[string]struct {
		attachment mapi.Attachment
		content    string
	}{"plan.docx.link.txt": {link, `\\server\plan.docx` + "\r\n"}, "lost.pdf": {lost, ""}} {
		m := mapitest.Mail("S")
		m.Attachments = []mapi.Attachment{c.attachment, mapitest.File("kept.txt", "kept")}
		inEachFormat(t, m, func(t *testing.T, got extracttest.Result) {
			if len(got.Children) != 2 || got.Children[0].Path != path || string(got.Children[0].Data) != c.content ||
				string(got.Children[1].Data) != "kept" {
				t.Fatalf("the children are %+v", got.Children)
			}
			if got.Exception == "" && got.Children[0].Exception == "" {
				t.Errorf("%s has no exception, and nor has its message", path)
			}
		})
	}
}

func TestHeaderOnlyMessageIsPartial(t *testing.T) {
	m := mapitest.Mail("S", mapi.IntProperty(mapi.FirstNamed, 1))
	m.Names = mapi.Names{{Set: mapi.SetCommon, LID: 0x8578}: mapi.FirstNamed}
	inEachFormat(t, m, func(t *testing.T, got extracttest.Result) {
		if got.Exception != evidence.Partial {
			t.Errorf("the exception is %q", got.Exception)
		}
	})
}

func TestSMIME(t *testing.T) {
	const entity = "Content-Type: multipart/mixed; boundary=m\r\n\r\n--m\r\n\r\nSigned words\r\n" +
		"--m\r\nContent-Type: text/csv; name=a.csv\r\n\r\n1,2\r\n--m--\r\n"
	der := func(tag byte, parts ...string) string {
		body := strings.Join(parts, "")
		return string([]byte{tag, 0x82, byte(len(body) >> 8), byte(len(body))}) + body
	}
	oid := func(last string) string { return "\x06\x09\x2A\x86\x48\x86\xF7\x0D\x01\x07" + last }
	opaque := der(0x30, oid("\x02"), der(0xA0, der(0x30, "\x02\x01\x01\x31\x00",
		der(0x30, oid("\x01"), der(0xA0, der(0x04, entity))), "\x31\x00")))
	clearSigned := "Content-Type: multipart/signed; boundary=s\r\n\r\n--s\r\n" + entity +
		"\r\n--s\r\nContent-Type: application/pkcs7-signature; name=smime.p7s\r\nContent-Transfer-Encoding: base64\r\n\r\n" +
		base64.StdEncoding.EncodeToString([]byte("signature")) + "\r\n--s--\r\n"
	secured := func(class, tag, content string) *mapi.Message {
		m := mapitest.Mail("S", mapitest.Text(mapi.MessageClass, class))
		m.Attachments = []mapi.Attachment{mapitest.File("smime.p7m", content, mapitest.Text(mapi.AttachMIMETag, tag))}
		return m
	}
	for _, m := range []*mapi.Message{
		secured("IPM.Note.SMIME.MultipartSigned", "multipart/signed", clearSigned), secured("IPM.Note.SMIME", "application/pkcs7-mime", opaque),
	} {
		inEachFormat(t, m, func(t *testing.T, got extracttest.Result) {
			if !strings.Contains(got.Text, "Signed words") || got.Exception != "" || got.Metadata.EmailBcc == "" ||
				string(got.Children[0].Data) != "1,2" {
				t.Errorf("got %+v", got)
			}
		})
	}
	forward := secured("IPM.Note", "multipart/signed", clearSigned)
	forward.Properties = append(forward.Properties, mapitest.Text(mapi.Body, "Covering words"))
	inEachFormat(t, forward, func(t *testing.T, got extracttest.Result) {
		if !strings.Contains(got.Text, "Covering words") || string(got.Children[0].Data) != clearSigned {
			t.Errorf("got %+v", got)
		}
	})
	enveloped := der(0x30, oid("\x03"), der(0xA0, der(0x30, "\x02\x01\x00")))
	inEachFormat(t, secured("IPM.Note.SMIME", "application/pkcs7-mime", enveloped), func(t *testing.T, got extracttest.Result) {
		if got.Exception != evidence.Encrypted || got.Metadata.EmailSubject != "S" {
			t.Errorf("got %+v", got)
		}
	})
}

func TestBodyPastTheLimitIsCutAndFlagged(t *testing.T) {
	m := mapitest.Mail("Huge", mapi.Property{ID: mapi.Body, Type: mapi.String8, Source: func(w io.Writer) error {
		for chunk := bytes.Repeat([]byte("a long line of words\r\n"), 1<<16); ; {
			if _, err := w.Write(chunk); err != nil {
				return err
			}
		}
	}})
	m.Reading = mapi.NewReading()
	m.Attachments = []mapi.Attachment{mapitest.File("kept.txt", "kept")}
	// Most of the allowance is spent first, to keep the test small.
	if err := m.Reading.Take(62 << 20); err != nil {
		t.Fatal(err)
	}
	var out bytes.Buffer
	fault := evidence.FaultOf(new(mapi.Renderer).Render(&out, m, ""))
	if fault == nil || fault.Code != evidence.Limit || out.Len() < 1<<20 || !bytes.Contains(out.Bytes(), []byte("kept.txt")) {
		t.Errorf("got %d bytes and %v", out.Len(), fault)
	}
}
