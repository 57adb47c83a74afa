package mapi_test

import (
	"cmp"
	"slices"
	"testing"

	"custody/shared/evidence"
	"custody/shared/extract/mail/eml"
	"custody/shared/extract/mail/mapi"
	"custody/shared/extract/mail/mapi/mapitest"
	"custody/shared/extract/mail/msg"
	"custody/shared/extract/mail/pst"
	"custody/shared/extract/mail/pst/pstgen"
	"custody/shared/extract/mail/tnef"
	"custody/shared/testkit/extracttest"
)

// readChild reads a child that is a message. It keeps the exception that its parent gave it.
func readChild(t *testing.T, child extracttest.Child) extracttest.Result {
	t.Helper()
	in := extracttest.Input(t, child.Path, child.Data)
	in.Declared = child.Declared
	got := extracttest.Read(t, eml.Format(), in)
	got.Exception = cmp.Or(child.Exception, got.Exception)
	return got
}

func rendition(t *testing.T, m *mapi.Message) extracttest.Child {
	t.Helper()
	file, err := pstgen.Bytes(pstgen.Options{Names: m.Names}, pstgen.Folder{Name: "Inbox", Messages: slices.Values([]*mapi.Message{m})})
	if err != nil {
		t.Fatal(err)
	}
	return extracttest.Read(t, pst.Format(), extracttest.Input(t, "a.pst", file)).Children[0]
}

// inEachFormat stores m in each format and checks what is read back.
func inEachFormat(t *testing.T, m *mapi.Message, check func(t *testing.T, got extracttest.Result)) {
	t.Helper()
	t.Run("pst", func(t *testing.T) { check(t, readChild(t, rendition(t, m))) })
	t.Run("msg", func(t *testing.T) {
		check(t, extracttest.Read(t, msg.Format(), extracttest.Input(t, "a.msg", mapitest.MSG(m))))
	})
	t.Run("tnef", func(t *testing.T) {
		check(t, extracttest.Read(t, tnef.Format(), extracttest.Input(t, "winmail.dat", mapitest.TNEF(m))))
	})
}

// essence is what must be the same in every copy of a mail.
type essence struct {
	Metadata    evidence.Metadata
	Exception   evidence.Exception
	Files       map[string]string
	Attachments []essence
}

func essenceOf(t *testing.T, got extracttest.Result) essence {
	t.Helper()
	m := got.Metadata
	e := essence{Exception: got.Exception, Files: map[string]string{}, Metadata: evidence.Metadata{
		EmailFrom: m.EmailFrom, EmailTo: m.EmailTo, EmailCc: m.EmailCc, EmailBcc: m.EmailBcc, EmailSubject: m.EmailSubject,
		EmailSent: m.EmailSent, EmailMessageID: m.EmailMessageID, EmailBodySHA256: m.EmailBodySHA256,
	}}
	for _, child := range got.Children {
		if child.Declared == eml.RenditionType || child.Declared == "message/rfc822" {
			e.Attachments = append(e.Attachments, essenceOf(t, readChild(t, child)))
		} else {
			e.Files[child.Path] = string(child.Data)
		}
	}
	return e
}
