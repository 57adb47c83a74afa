package olm_test

import (
	"archive/zip"
	"bytes"
	"html"
	"slices"
	"strings"
	"testing"

	"custody/shared/evidence"
	"custody/shared/extract/mail/eml"
	"custody/shared/extract/mail/olm"
	"custody/shared/testkit/extracttest"
)

const (
	inbox      = "Accounts/ann/com.microsoft.__Messages/Inbox/"
	first      = inbox + "message_00000.xml"
	attachment = inbox + "com.microsoft.__Attachments/id_0000"
)

// archive takes names and contents in turn.
func archive(members ...string) []byte {
	var data bytes.Buffer
	w := zip.NewWriter(&data)
	for pair := range slices.Chunk(members, 2) {
		member, _ := w.CreateHeader(&zip.FileHeader{Name: pair[0]})
		_, _ = member.Write([]byte(pair[1]))
	}
	w.Close()
	return data.Bytes()
}

func field(name, value string) string {
	return "<OPFMessageCopy" + name + ">" + value + "</OPFMessageCopy" + name + ">"
}

func address(name, email string) string {
	return `<emailAddress OPFContactEmailAddressName="` + name + `" OPFContactEmailAddressAddress="` + email + `"/>`
}

func message(fields ...string) string {
	return `<emails elementCount="1"><email>` + strings.Join(fields, "") + "</email></emails>"
}

var whole = message(
	field("Subject", "Plan"), field("SentTime", "2020-05-02T10:00:00"), field("MessageID", "1@example.com"),
	field("InReplyTo", "0@example.com"),
	field("FromAddresses", address("Ann", "ann@example.com")),
	field("ToAddresses", address("Zoë", "zoe@example.com")+address("", "b@example.com")),
	field("CCAddresses", address("", "c@example.com")), field("BCCAddresses", address("", "d@example.com")), field("Body", "See this."),
	field("AttachmentList", `<messageAttachment OPFAttachmentName="plan.txt" OPFAttachmentURL="`+attachment+`"/>`))

// read returns the mailbox's result, and that of its first item.
func read(t *testing.T, members ...string) (mailbox, item extracttest.Result) {
	t.Helper()
	mailbox = extracttest.Read(t, olm.Format(), extracttest.Input(t, "a.olm", archive(members...)))
	in := extracttest.Input(t, "item.eml", mailbox.Children[0].Data)
	in.Declared = mailbox.Children[0].Declared
	return mailbox, extracttest.Read(t, eml.Format(), in)
}

func TestAMessage(t *testing.T) {
	mailbox, item := read(t, attachment, "the plan", first, whole, "Categories.xml", "<categories/>", "Local/other.xml", "<other/>")
	mailbox.WantText(t, "")
	if !slices.Equal(mailbox.ChildPaths(), []string{"Accounts/ann/Inbox/Plan.eml", "Categories.xml", "Local/other.xml"}) {
		t.Errorf("the children are %q", mailbox.ChildPaths())
	}
	item.WantText(t, "From: Ann <ann@example.com>\nTo: Zoë <zoe@example.com>, b@example.com\nCc: c@example.com\nBcc: d@example.com\n"+
		"Sent: 2020-05-02T10:00:00Z\nSubject: Plan\n\nSee this.\n")
	meta := item.Metadata
	if meta.EmailFolder != "Accounts/ann/Inbox" || meta.EmailMessageID != "<1@example.com>" || meta.EmailInReplyTo != "<0@example.com>" ||
		!meta.TimeZoneAssumed {
		t.Errorf("the columns are %+v", meta)
	}
	if len(item.Children) != 1 || item.Children[0].Path != "plan.txt" || string(item.Children[0].Data) != "the plan" {
		t.Errorf("the attachments are %+v", item.Children)
	}
}

var items = []struct {
	name, xml, text string
	kind            evidence.Kind
}{
	{name: "HTML in the plain body", xml: message(field("Body", html.EscapeString("<p>a &amp; b</p>"))), text: "\na & b\n"},
	{name: "plain text in the HTML body", xml: message(field("HTMLBody", "to &lt;b@example.com&gt;")), text: "\nto <b@example.com>\n"},
	{name: "characters that XML forbids", xml: message(field("Body", "a\x0Bb&#12;c &#55357;&#56842;")), text: "\na b c 😊\n"},
	{
		name: "the time of import in place of a date", text: "Sent: 2011-06-21T10:00:00Z\n\n",
		xml: message(field("SentTime", "2019-01-01T00:00:00"), field("ModDate", "2019-01-01T00:00:00"),
			field("ReceivedTime", "2011-06-21T10:00:00")),
	},
	{
		name: "a contact", kind: evidence.Contact, text: "Subject: Ann\n\nDisplayName: Ann\nNovelField: 555 0100\n",
		xml: "<contacts><contact><OPFContactCanEdit>1</OPFContactCanEdit><OPFContactCopyDisplayName>Ann</OPFContactCopyDisplayName>" +
			"<OPFContactCopyNovelField>555 0100</OPFContactCopyNovelField></contact></contacts>",
	},
	{
		name: "an appointment", kind: evidence.Calendar, text: "Subject: Lunch\n\nSummary: Lunch\n",
		xml: "<appointments><appointment><OPFCalendarEventCopySummary>Lunch</OPFCalendarEventCopySummary></appointment></appointments>",
	},
}

func TestItems(t *testing.T) {
	for _, test := range items {
		t.Run(test.name, func(t *testing.T) {
			mailbox, item := read(t, "Local/Folder/Items.xml", test.xml)
			mailbox.WantText(t, "")
			item.WantText(t, test.text)
			if test.kind != "" && item.Metadata.Kind != test.kind {
				t.Errorf("its kind is %s", item.Metadata.Kind)
			}
		})
	}
}

func TestAnAbsentAttachmentGivesItsMessageAnException(t *testing.T) {
	if mailbox, _ := read(t, first, whole); mailbox.Children[0].Exception == "" {
		t.Error("the message has no exception")
	}
}

func TestADamagedFileIsKeptAndNamed(t *testing.T) {
	const second = inbox + "message_00001.xml"
	for name, xml := range map[string]string{
		"cut short":             whole[:len(whole)/2],
		"empty":                 "",
		"fewer than it counted": `<emails elementCount="2"></emails>`,
	} {
		t.Run(name, func(t *testing.T) {
			mailbox, _ := read(t, first, message(), second, xml)
			if mailbox.Exception == "" || !strings.Contains(mailbox.Detail, second) ||
				len(mailbox.Children) != 2 || string(mailbox.Children[1].Data) != xml {
				t.Errorf("got %s (%s) and %q", mailbox.Exception, mailbox.Detail, mailbox.ChildPaths())
			}
		})
	}
}

func TestOtherZIPsAreDeclined(t *testing.T) {
	extracttest.Declines(t, olm.Format(), string(archive("Local/settings.xml", "<a/>")), whole)
}

// FuzzItems mutates the XML, which in a ZIP would only break its checksum.
func FuzzItems(f *testing.F) {
	f.Add(whole)
	for _, test := range items {
		f.Add(test.xml)
	}
	f.Fuzz(func(t *testing.T, xml string) {
		got := extracttest.Read(t, olm.Format(), extracttest.Input(t, "a.olm", archive(first, xml)))
		if len(got.Children) == 0 {
			t.Error("the file has no row")
		}
	})
}
