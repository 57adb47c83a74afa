package msg_test

import (
	"bytes"
	"maps"
	"strings"
	"testing"

	"custody/shared/evidence"
	"custody/shared/extract/mail/mapi"
	"custody/shared/extract/mail/mapi/mapitest"
	"custody/shared/extract/mail/msg"
	"custody/shared/extract/office/ole"
	"custody/shared/testkit/extracttest"
)

const firstAttachment = "__attach_version1.0_#00000000/"

func sample() *mapi.Message {
	m := mapitest.Mail("Subject", mapitest.Text(mapi.Body, "Body words"))
	m.Attachments = []mapi.Attachment{mapitest.File("a.txt", strings.Repeat("a", 5000)), mapitest.File("b.txt", "b")}
	return m
}

func read(t *testing.T, file []byte) extracttest.Result {
	t.Helper()
	return extracttest.Read(t, msg.Format(), extracttest.Input(t, "no extension", file))
}

func TestOtherCompoundFilesAreLeftAlone(t *testing.T) {
	if _, ok := msg.Format().Sniff(extracttest.Input(t, "a.msg", ole.Build(map[string][]byte{"WordDocument": {1}}))); ok {
		t.Error("a document was taken for a message")
	}
}

func TestOLEAttachmentIsACompoundFile(t *testing.T) {
	streams := mapitest.MSGStreams(sample())
	delete(streams, firstAttachment+"__substg1.0_37010102")
	streams[firstAttachment+"__substg1.0_3701000D/Workbook"] = []byte("cells")
	child := read(t, ole.Build(streams)).Children[0]
	file, err := ole.New(bytes.NewReader(child.Data), int64(len(child.Data)))
	if err != nil || string(file.Root.Child("Workbook").Bytes(100)) != "cells" || !child.Rendition {
		t.Errorf("got %+v, %v", child.Child, err)
	}
}

func TestLossIsReported(t *testing.T) {
	for prefix, detail := range map[string]string{
		firstAttachment:                "counts 2 and holds 1",
		"__recip_version1.0_#00000001": "counts 3 and holds 2",
		"__substg1.0_1000":             "The body",
		"__properties_version1.0":      "list of properties",
	} {
		streams := mapitest.MSGStreams(sample())
		maps.DeleteFunc(streams, func(name string, _ []byte) bool { return strings.HasPrefix(name, prefix) })
		got := read(t, ole.Build(streams))
		if got.Exception != evidence.Corrupt || !strings.Contains(got.Detail, detail) || got.Metadata.EmailSubject != "Subject" ||
			len(got.Children) == 0 {
			t.Errorf("without %s: %q, %d children", prefix, got.Detail, len(got.Children))
		}
	}
}

func FuzzRead(f *testing.F) {
	m := mapitest.Mail("Meeting", mapitest.Text(mapi.MessageClass, "IPM.Appointment"), mapitest.RTF(`{\rtf1 words}`),
		mapi.Property{ID: mapi.FirstNamed, Type: mapi.Multiple | mapi.String8, Data: mapi.PackValues([][]byte{{'a'}, {'b'}})})
	m.Names = mapi.Names{{Set: mapi.SetPublicStrings, Text: "Keywords"}: mapi.FirstNamed}
	m.Recipients = nil
	m.Attachments = []mapi.Attachment{mapitest.Attached(&mapi.Message{})}
	extracttest.Fuzz(f, msg.Format(), mapitest.MSG(sample()), mapitest.MSG(m))
}
