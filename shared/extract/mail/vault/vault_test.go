package vault_test

import (
	"crypto/md5"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/mail/vault"
	"custody/shared/testkit/extracttest"
	"custody/shared/testkit/sample"
)

const (
	metadataName = "case-metadata.xml"
	countName    = "case-results-count.csv"
	mailboxName  = "case_ann_0.mbox"

	one = "Subject: one\r\n\r\nfirst\r\n"
	two = "Subject: two\r\n\r\nFrom here on\r\nno line end"
)

func entry(number int, message string) string {
	return fmt.Sprintf("From %d-ab-cd.mbox@xxx Tue Apr 16 12:00:40 2019\r\n%s\r\n", number, strings.ReplaceAll(message, "\nFrom ", "\n>From "))
}

func metadata(messages ...string) string {
	xml := "<?xml version='1.0' encoding='UTF-8'?>\n<Root DataInterchangeType='Update'><Batch><Documents>"
	for i, message := range messages {
		xml += fmt.Sprintf("<Document><Tags><Tag TagName='Labels' TagValue='^INBOX,deal %d'/></Tags><Files><File>"+
			"<ExternalFile FileName='%d-ab-cd.mbox' Hash='%x'/></File></Files></Document>", i+1, i+1, md5.Sum([]byte(message)))
	}
	return xml + "</Documents></Batch></Root>"
}

func zipOf(files map[string][]byte, names ...string) []byte {
	var members []sample.File
	for _, name := range names {
		members = append(members, sample.File{Name: name, Data: files[name]})
	}
	return sample.ZIP(members...)
}

// layouts read an export in each way that it may be uploaded, and return the results that hold the messages and the totals.
var layouts = map[string]func(t *testing.T, files map[string][]byte) (mailbox, totals extracttest.Result){
	"side by side": func(t *testing.T, files map[string][]byte) (mailbox, totals extracttest.Result) {
		return readAmong(t, mailboxName, files), readAmong(t, metadataName, files)
	},
	"the mailbox zipped, as Vault gives it": func(t *testing.T, files map[string][]byte) (mailbox, totals extracttest.Result) {
		files["case-1.zip"] = zipOf(files, mailboxName)
		delete(files, mailboxName)
		return readAmong(t, "case-1.zip", files), readAmong(t, metadataName, files)
	},
	"all in one ZIP": func(t *testing.T, files map[string][]byte) (mailbox, totals extracttest.Result) {
		all := extracttest.Read(t, vault.Format(), extracttest.Input(t, "all.zip", zipOf(files, metadataName, countName, mailboxName)))
		if paths := all.ChildPaths(); !slices.Equal(paths[len(paths)-2:], []string{metadataName, countName}) {
			t.Fatalf("the children are %q", paths)
		}
		all.Children = all.Children[:len(all.Children)-2]
		return all, all
	},
}

func readAmong(t *testing.T, name string, files map[string][]byte) extracttest.Result {
	in, _ := extracttest.InputAmong(t, name, files)
	return extracttest.Read(t, vault.Format(), in)
}

func export(mailbox, listed, count string) map[string][]byte {
	return map[string][]byte{mailboxName: []byte(mailbox), metadataName: []byte(listed), countName: []byte(count)}
}

func TestASoundExportIsProved(t *testing.T) {
	long := "Subject: long\r\n\r\n" + strings.Repeat("x", 64<<10-1)
	for name, read := range layouts {
		t.Run(name, func(t *testing.T) {
			messages := []string{one, two, long}
			mailbox, totals := read(t, export(entry(1, one)+entry(2, two)+entry(3, long), metadata(messages...),
				"ann@example.com,2\nbob@example.com,1"))
			if mailbox.Exception != "" || totals.Exception != "" || len(mailbox.Children) != 3 ||
				!strings.HasPrefix(totals.Text, "Vault's metadata lists 3 messages: 3 match their MD5, 0 differ and 0 are absent. Vault counted 3.") {
				t.Fatalf("got %q, %q and %.200q", mailbox.Detail, totals.Detail, totals.Text)
			}
			for i, child := range mailbox.Children {
				if string(child.Data) != messages[i] || child.Exception != "" || child.Folder != fmt.Sprintf("^INBOX,deal %d", i+1) {
					t.Errorf("message %d is %.50q in %q (%s)", i+1, child.Data, child.Folder, child.Exception)
				}
			}
		})
	}
}

func TestNoDifferenceIsSilent(t *testing.T) {
	sound, listed := entry(1, one)+entry(2, two), metadata(one, two)
	for _, test := range []struct {
		name, mailbox, listed, count string
		// flagged is the message that has an exception, if one has. totals is what the metadata's exception says, if it has one.
		flagged int
		totals  string
	}{
		{name: "a changed message", mailbox: entry(1, one+"!") + entry(2, two), listed: listed, count: "2", flagged: 1, totals: "1 differ"},
		{name: "a mailbox cut short", mailbox: sound[:len(sound)-9], listed: listed, count: "2", flagged: 2, totals: "1 differ"},
		{name: "an absent message", mailbox: entry(1, one), listed: listed, count: "2", totals: `absent is "2-ab-cd.mbox"`},
		{name: "a message that is not listed", mailbox: sound, listed: metadata(one), count: "1", flagged: 2},
		{name: "fewer than Vault counted", mailbox: sound, listed: listed, count: "3", totals: "Vault counted 3"},
		{name: "damaged metadata", mailbox: sound, listed: listed[:len(listed)-60], count: "2", flagged: 2, totals: "damaged"},
	} {
		for layout, read := range layouts {
			t.Run(test.name+"/"+layout, func(t *testing.T) {
				mailbox, totals := read(t, export(test.mailbox, test.listed, "ann@example.com,"+test.count))
				for i, child := range mailbox.Children {
					if (child.Exception == evidence.Partial) != (i+1 == test.flagged) {
						t.Errorf("message %d is %q", i+1, child.Exception)
					}
				}
				if test.flagged > 0 && mailbox.Exception == "" || !strings.Contains(totals.Detail, test.totals) {
					t.Errorf("the mailbox says %q, and the metadata %q", mailbox.Detail, totals.Detail)
				}
			})
		}
	}
}

func TestMetadataWithNoMailboxSaysSo(t *testing.T) {
	for name, test := range map[string]struct {
		got  extracttest.Result
		says string
	}{
		"uploaded alone": {readAmong(t, metadataName, map[string][]byte{metadataName: []byte(metadata(one))}), "1 are absent"},
		"inside another file": {
			extracttest.Read(t, vault.Format(), extracttest.Input(t, metadataName, []byte(metadata(one)))), "no message was checked",
		},
	} {
		if !strings.Contains(test.got.Detail, test.says) || !strings.Contains(test.got.Text, "deal 1") {
			t.Errorf("%s: got %q and %q", name, test.got.Detail, test.got.Text)
		}
	}
}

// resumed is the Output of a job whose children are all stored already.
type resumed struct {
	strings.Builder
	meta     evidence.Metadata
	children int
}

func (r *resumed) Meta() *evidence.Metadata { return &r.meta }

func (r *resumed) Child(extract.Child, func(io.Writer) error) error {
	r.children++
	return nil
}

func TestAResumedMailboxHasTheSameOutcome(t *testing.T) {
	in, _ := extracttest.InputAmong(t, mailboxName, export(entry(1, one+"!")+entry(2, two), metadata(one, two), ""))
	out := new(resumed)
	out.meta.Kind = evidence.Container
	if err := vault.Format().Read(in, out); err == nil || !strings.HasPrefix(err.Error(), "1 of its 2 messages") || out.children != 2 {
		t.Errorf("got %v after %d children", err, out.children)
	}
}

func TestOtherMailboxesAreDeclined(t *testing.T) {
	extracttest.Declines(t, vault.Format(), entry(1, one), "From 123@xxx Tue Apr 16 12:00:40 +0000 2019\r\n"+one, "<Root/>")
}

func FuzzExport(f *testing.F) {
	f.Add(entry(1, one)+entry(2, two), metadata(one, two), "ann@example.com,2")
	f.Fuzz(func(t *testing.T, mailbox, listed, count string) {
		for _, name := range []string{mailboxName, metadataName} {
			in, _ := extracttest.InputAmong(t, name, export(mailbox, listed, count))
			if _, ok := vault.Format().Sniff(in); ok {
				extracttest.Read(t, vault.Format(), in)
			}
		}
	})
}
