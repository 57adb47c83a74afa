package rsmf_test

import (
	"archive/zip"
	"bytes"
	"encoding/base64"
	"io"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jhillyerd/enmime/v2"

	"custody/shared/evidence"
	"custody/shared/extract/chat/rsmf"
	"custody/shared/testkit/extracttest"
	"custody/shared/testkit/sample"
)

const manifest = `{"version":"1.0.0",
"participants":[{"id":"a","display":"Ann","email":"ann@example.com","avatar":"ann.png"},
 {"id":"b","display":"Bob","account_id":"+1 555 0100","avatar":"gone.png"}],
"conversations":[{"id":"1","display":"Deal","platform":"teams","custodian":"a","participants":["a","b"]},
{"id":"2","platform":"sms","participants":[]}],
"events":[
{"id":"m","type":"message","conversation":"1","participant":"b","timestamp":"2020-05-02T10:00:00","body":"yes","deleted":true,
 "edits":[{"participant":"b","timestamp":"2020-05-02T10:01:00Z","previous":"no","new":"yes"}],
 "attachments":[{"id":"f1","display":"terms.txt"},{"id":"f2","display":"gone.txt"}]},
{"type":"history","conversation":"2","participant":"a","parent":"m","timestamp":"2020-01-01T09:00:00+01:00","reactions":[{"value":"ok"}]}]}`

const transcript = `Conversation: Deal (teams)
Custodian: Ann
Conversation: 2 (sms)
Participants: Ann <ann@example.com>, "Bob"
    Bob, account: +1 555 0100

[2020-05-02 10:00:00] [Deal] Bob (deleted): yes
    [Edited by: Bob at 2020-05-02 10:01:00 +00:00]
    [Before the edit: no]
    [Attachment: terms.txt]
    [Attachment: gone.txt]
[2020-01-01 09:00:00 +01:00] [2] Ann (history event):
    [In reply to: Bob at 2020-05-02 10:00:00]
    [Reaction: ok]
`

func archive(manifest string) []byte {
	return sample.ZIP(sample.File{Name: "rsmf_manifest.json", Data: []byte(manifest)}, sample.File{Name: "f1", Data: []byte("terms")},
		sample.File{Name: "ann.png", Data: []byte("face")}, sample.File{Name: "stray.txt", Data: []byte("stray")})
}

func mail(body, name string, attachment []byte) []byte {
	return []byte("X-RSMF-Version: 1.0.0\r\nDate: Mon, 1 Jan 2024 00:00:00 +0000\r\nContent-Type: multipart/mixed; boundary=b\r\n\r\n" +
		"--b\r\n\r\n" + body + "\r\n--b\r\nContent-Disposition: attachment; filename=" + name + "\r\nContent-Transfer-Encoding: base64\r\n\r\n" +
		base64.StdEncoding.EncodeToString(attachment) + "\r\n--b--\r\n")
}

func read(t *testing.T, data []byte) extracttest.Result {
	t.Helper()
	return extracttest.Read(t, rsmf.Format(), extracttest.Input(t, "chat.rsmf", data))
}

func TestAnotherProgramsFile(t *testing.T) {
	for _, test := range []struct {
		name string
		data []byte
		more string
	}{
		{name: "a body that repeats the events", data: mail("Bob 5/2/20\r\nyes", "rsmf.zip", archive(manifest))},
		{name: "the ZIP by itself", data: archive("\uFEFF" + manifest)},
		{
			name: "a body that says more", data: mail("yes\r\nyes, secretly", "RSMF.zip", archive(manifest)),
			more: "\nOnly in the mail around the chat:\n    yes, secretly\n",
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			got := read(t, test.data)
			got.WantText(t, transcript+test.more)
			if !slices.Equal(got.ChildPaths(), []string{"terms.txt", "gone.txt", "ann.png", "stray.txt"}) ||
				string(got.Children[0].Data) != "terms" || got.Children[1].Exception != evidence.Partial || !got.Children[2].Inline {
				t.Errorf("the children are %+v", got.Children)
			}
			meta := got.Metadata
			if meta.Kind != evidence.Chat || meta.ChatEvents != 2 || meta.EmailFrom != `"Bob"` || meta.EmailSubject != "Deal" ||
				!meta.TimeZoneAssumed ||
				!meta.EmailSent.Equal(time.Date(2020, 1, 1, 8, 0, 0, 0, time.UTC)) ||
				!meta.Modified.Equal(time.Date(2020, 5, 2, 10, 0, 0, 0, time.UTC)) {
				t.Errorf("the columns are %+v", meta)
			}
		})
	}
}

func TestAFaultyFileLosesNothing(t *testing.T) {
	for _, test := range []struct {
		name        string
		data        []byte
		exception   evidence.Exception
		text, child string
	}{
		{name: "no ZIP", data: mail("words", "a.txt", []byte("a")), exception: evidence.Corrupt, text: "words", child: "a.txt"},
		{name: "a ZIP that is none", data: mail("words", "rsmf.zip", []byte("a")), exception: evidence.Corrupt, text: "words"},
		{
			name: "a manifest that is cut short", data: mail("words", "rsmf.zip", archive(manifest[:200])),
			exception: evidence.Corrupt, text: "words", child: "rsmf_manifest.json",
		},
		{
			name: "a number for an id", data: mail("", "rsmf.zip", archive(strings.Replace(manifest, `"id":"a"`, `"id":1`, 1))),
			exception: evidence.Partial, text: "Bob (deleted): yes", child: "rsmf_manifest.json",
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			got := read(t, test.data)
			if got.Exception != test.exception || !strings.Contains(got.Text, test.text) ||
				test.child != "" && !slices.Contains(got.ChildPaths(), test.child) {
				t.Errorf("got %s (%s), %q and\n%s", got.Exception, got.Detail, got.ChildPaths(), got.Text)
			}
		})
	}
}

func written(t *testing.T, attachment []byte) []byte {
	document := rsmf.Document{
		Subject: "Zoë\r\nBcc: x@example.com",
		Manifest: rsmf.Manifest{
			Participants:  []rsmf.Participant{{ID: "a", Display: `Lee, "Ann"`, Email: "ann@example.com"}, {ID: "z", Display: "Zoë"}},
			Conversations: []rsmf.Conversation{{ID: "1", Platform: "slack", Participants: []string{"a", "z"}}},
			Events: []rsmf.Event{
				{Type: rsmf.Message, Participant: "a", Timestamp: "2020-05-02T10:00:00Z", Body: "hi", Attachments: []rsmf.Attachment{{ID: "é.bin"}}},
			},
		},
		Files: []rsmf.File{{ID: "é.bin", Copy: func(w io.Writer) error {
			_, err := w.Write(attachment)
			return err
		}}},
	}
	var data bytes.Buffer
	if err := document.Write(&data); err != nil {
		t.Fatal(err)
	}
	return data.Bytes()
}

func TestOtherLibrariesReadWhatIsWritten(t *testing.T) {
	data := written(t, []byte("content"))
	envelope, err := enmime.ReadEnvelope(bytes.NewReader(data))
	if err != nil || len(envelope.Errors) > 0 || len(envelope.Attachments) != 1 || envelope.Attachments[0].FileName != "rsmf.zip" {
		t.Fatalf("got %+v (%v)", envelope, err)
	}
	from, err := envelope.AddressList("From")
	if err != nil || from[0].Name != `Lee, "Ann"` || envelope.GetHeader("Bcc") != "" || envelope.GetHeader("X-RSMF-EventCount") != "1" {
		t.Errorf("the header is %v (%v)", envelope.Root.Header, err)
	}
	read(t, data).WantText(t, envelope.Text)
	zipped := envelope.Attachments[0].Content
	members, err := zip.NewReader(bytes.NewReader(zipped), int64(len(zipped)))
	if err != nil {
		t.Fatal(err)
	}
	if content, err := fs.ReadFile(members, "é.bin"); err != nil || string(content) != "content" {
		t.Errorf("the attachment is %q (%v)", content, err)
	}
}

func TestAFileTooLargeToHold(t *testing.T) {
	attachment := bytes.Repeat([]byte("0123456789"), 1_300_000)
	if got := read(t, written(t, attachment)); got.Exception != "" || !bytes.Equal(got.Children[0].Data, attachment) {
		t.Errorf("the attachment differs (%s)", got.Detail)
	}
}

func TestMailAboutRSMFIsDeclined(t *testing.T) {
	extracttest.Declines(t, rsmf.Format(), "From: a@example.com\r\n\r\nX-RSMF-Version: 2.0.0\r\n", manifest, string(sample.ZIP()))
}

func FuzzFile(f *testing.F) {
	extracttest.Fuzz(f, rsmf.Format(), mail("words", "rsmf.zip", archive(manifest)), archive(manifest))
}

// FuzzManifest mutates the JSON, which in a ZIP would only break its checksum.
func FuzzManifest(f *testing.F) {
	f.Add(manifest)
	f.Fuzz(func(t *testing.T, manifest string) {
		var data bytes.Buffer
		w := zip.NewWriter(&data)
		member, _ := w.CreateHeader(&zip.FileHeader{Name: rsmf.ManifestName})
		_, _ = io.WriteString(member, manifest)
		w.Close()
		read(t, data.Bytes())
	})
}
