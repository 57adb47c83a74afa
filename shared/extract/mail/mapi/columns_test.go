package mapi_test

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"custody/shared/evidence"
	"custody/shared/extract/mail/mapi"
	"custody/shared/extract/mail/mapi/mapitest"
	"custody/shared/testkit/extracttest"
)

func at(hour int) time.Time { return time.Date(2002, 1, 3, hour, 0, 0, 0, time.UTC) }

func TestColumnsAreTheSameInEveryFormat(t *testing.T) {
	cases := []struct {
		name       string
		properties mapi.Properties
		want       evidence.Metadata
	}{
		{
			name: "from properties",
			properties: mapi.Properties{
				mapitest.Text(mapi.InternetMessageID, "3@b"),
				mapitest.Text(mapi.InReplyToID, "2@b"),
				mapitest.Text(mapi.InternetReferences, "<1@b>,<2@b>"),
				mapitest.Binary(mapi.ConversationIndex, "\x01\x01\xD3\x00"),
				mapi.TimeProperty(mapi.MessageDeliveryTime, at(12)),
				mapitest.Text(mapi.Body, "hello"),
			},
			want: evidence.Metadata{
				EmailMessageID: "<3@b>", EmailInReplyTo: "<2@b>", EmailReferences: "<1@b> <2@b>", EmailConversationIndex: "AQHTAA==",
				EmailSent: at(12), EmailReceived: at(12), Charset: "UTF-16LE",
			},
		},
		{
			name: "from the transport header",
			properties: mapi.Properties{
				mapitest.Text(mapi.TransportMessageHeaders, "Received: by c; 3 Jan 2002 12:00 +0000\r\nDate: 3 Jan 2002 18:00 HKT\r\n"+
					"Message-ID: <3@b> (added by <c@b>)\r\nIn-Reply-To: <2@b>\r\nThread-Index: AQHTAA==\r\n"),
				mapi.IntProperty(mapi.InternetCodepage, 20866),
				mapitest.Binary(mapi.HTML, "<p>\xC4\xC1"),
			},
			want: evidence.Metadata{
				EmailMessageID: "<3@b>", EmailInReplyTo: "<2@b>", EmailConversationIndex: "AQHTAA==",
				EmailSent: at(10), EmailReceived: at(12), Charset: "KOI8-R",
			},
		},
		{
			name: "assumed and guessed",
			properties: mapi.Properties{
				mapitest.Text(mapi.TransportMessageHeaders, "Date: 3 Jan 2002 10:00\r\n"),
				mapi.IntProperty(mapi.InternetCodepage, 65001),
				mapitest.Binary(mapi.HTML, "<p>caf\xE9"),
			},
			want: evidence.Metadata{EmailSent: at(10), TimeZoneAssumed: true, Charset: "windows-1252", CharsetGuessed: true},
		},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			inEachFormat(t, &mapi.Message{Properties: c.properties, Reading: mapi.NewReading()}, func(t *testing.T, result extracttest.Result) {
				got := result.Metadata
				got.Type = evidence.Type{}
				got.EmailBodySHA256 = ""
				got.EmailFolder = ""
				if diff := cmp.Diff(c.want, got); diff != "" {
					t.Error(diff)
				}
			})
		})
	}
}

func TestFolderOfAMessageInAMailbox(t *testing.T) {
	const want = "Top of Personal Folders/Inbox"
	child := rendition(t, mapitest.Mail("Terms", mapitest.Text(mapi.TransportMessageHeaders, "X-Folder: Elsewhere\r\n")))
	if got := readChild(t, child).Metadata.EmailFolder; child.Folder != want || got != want {
		t.Errorf("the mailbox says %q, and the rendition %q", child.Folder, got)
	}
}

func TestAttachmentsKeepTheirPlaceAndTimes(t *testing.T) {
	m := mapitest.Mail("Terms", mapitest.Binary(mapi.HTML, `<img src="cid:logo">`))
	m.Attachments = []mapi.Attachment{
		mapitest.File("logo.gif", "GIF89a", mapitest.Text(mapi.AttachContentID, "logo")),
		mapitest.File("terms.txt", "x", mapi.TimeProperty(mapi.CreationTime, at(1)), mapi.TimeProperty(mapi.LastModificationTime, at(2))),
	}
	inEachFormat(t, m, func(t *testing.T, got extracttest.Result) {
		logo := got.Children[0]
		terms := got.Children[1]
		if !logo.Inline || terms.Inline || !terms.Created.Equal(at(1)) || !terms.Modified.Equal(at(2)) {
			t.Errorf("got %+v and %+v", logo.Child, terms.Child)
		}
	})
}
