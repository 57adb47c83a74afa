package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"custody/shared/evidence"
	"custody/shared/extract/mail/mapi"
	"custody/shared/extract/mail/mapi/mapitest"
	"custody/shared/extract/mail/pst/pstgen"
	"custody/shared/handover/loadfile/loadfiletest"
	"custody/shared/testkit/sample"
)

func TestAnEmptyFileIsNoSystemFile(t *testing.T) {
	dir := t.TempDir()
	collection, matter, list := filepath.Join(dir, "c"), filepath.Join(dir, "m"), filepath.Join(dir, "known.txt")
	must(t, sample.Write(collection, sample.File{Name: "ann/contract.docx"}, sample.File{Name: "ann/a.dll", Data: []byte("known")}))
	must(t, os.WriteFile(list, []byte(evidence.SumSHA256(nil)+"\n"+evidence.SumSHA256([]byte("known"))), 0o600))
	custody(t, "run", collection, "--matter", matter)
	out := custody(t, "deliver", "--matter", matter, "--out", filepath.Join(dir, "v"), "--nsrl", list)
	if !strings.Contains(out, "VOL001: 1 document,") || !strings.Contains(out, " 1 system file,") {
		t.Errorf("got %q, want one document and one system file", out)
	}
}

func TestLinksAndPlainTextTellMailsApart(t *testing.T) {
	page := func(link string) string { return `<p>Please <a href="` + link + `">pay</a> today.</p>` }
	eml := func(link, plain string) []byte {
		return []byte("From: ada@example.com\nTo: ben@example.org\nCc: cy@example.org\nBcc: di@example.org\n" +
			"Date: Mon, 4 Mar 2019 05:06:07 +0000\n" +
			"Subject: Invoice\nContent-Type: multipart/alternative; boundary=b\n\n--b\nContent-Type: text/plain\n\n" + plain +
			"\n--b\nContent-Type: text/html\n\n" + page(link) + "\n--b--\n")
	}
	const link, plain = "https://bank.example/aB", "Please pay today."
	outlook := mapitest.Mail("Invoice", mapitest.Binary(mapi.HTML, page(link)),
		mapitest.Text(mapi.Body, "[cid:logo.png@01D4]\r\nPLEASE pay<"+link+"/> today.\r\n"))
	pst, err := pstgen.Bytes(pstgen.Options{}, pstgen.Folder{Name: "Inbox", Messages: slices.Values([]*mapi.Message{outlook})})
	must(t, err)
	got := deliverFields(t, "AllCustodians",
		sample.File{Name: "eml/m", Data: eml(link, plain)},
		sample.File{Name: "msg/m", Data: mapitest.MSG(outlook)},
		sample.File{Name: "pst/m", Data: pst},
		sample.File{Name: "other-link/m", Data: eml("https://thief.example/aB", plain)},
		sample.File{Name: "other-link-case/m", Data: eml("https://bank.example/Ab", plain)},
		sample.File{Name: "other-plain/m", Data: eml(link, plain+" Pay Bob, not Carl.")},
		sample.File{Name: "other-plain-order/m", Data: eml(link, plain+" Pay Carl, not Bob.")})
	slices.Sort(got)
	if want := []string{"eml;msg;pst", "other-link", "other-link-case", "other-plain", "other-plain-order"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// deliverFields processes and delivers files, and returns these fields of each row.
func deliverFields(t *testing.T, fields string, files ...sample.File) (got []string) {
	t.Helper()
	dir := t.TempDir()
	collection, matter, out := filepath.Join(dir, "c"), filepath.Join(dir, "m"), filepath.Join(dir, "v")
	must(t, sample.Write(collection, files...))
	custody(t, "run", collection, "--matter", matter)
	custody(t, "deliver", "--matter", matter, "--out", out, "--fields", "ControlNumber,"+fields)
	data, err := os.ReadFile(filepath.Join(out, "VOL001.dat"))
	must(t, err)
	rows, err := loadfiletest.ParseDAT(string(data))
	must(t, err)
	for _, row := range rows[1:] {
		got = append(got, strings.Join(row[1:], " "))
	}
	return got
}

func TestOneMailIsKnownInEMLMSGAndPST(t *testing.T) {
	const eml = `From: "Ash, Ada" <ADA@example.com>
To: ben@example.org
Cc: cy@example.org
Bcc: di@example.org
Date: Mon, 4 Mar 2019 06:06:07 +0100
Subject: Pump
 prices
MIME-Version: 1.0
Content-Type: multipart/mixed; boundary=b

--b
Content-Type: text/plain

They have gone
up again.
--b
Content-Type: text/plain
Content-Disposition: attachment; filename=prices.txt

forty
--b--
`
	message := func(prices string) *mapi.Message {
		m := mapitest.Mail("Pump prices", mapitest.Text(mapi.Body, "They have gone up again.\r\n"))
		m.Attachments = []mapi.Attachment{mapitest.File("prices.txt", prices)}
		return m
	}
	inbox := pstgen.Folder{Name: "Inbox", Messages: slices.Values([]*mapi.Message{message("forty"), message("fifty")})}
	pst, err := pstgen.Bytes(pstgen.Options{}, inbox)
	must(t, err)
	got := deliverFields(t, "AllCustodians,FileExtension",
		sample.File{Name: "ann/a.eml", Data: []byte(eml)},
		sample.File{Name: "bob/b.msg", Data: mapitest.MSG(message("forty"))},
		sample.File{Name: "cy/c.pst", Data: pst})
	if want := []string{"ann;bob;cy eml", "ann;bob;cy txt", "cy eml", "cy txt"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
