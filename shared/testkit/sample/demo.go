package sample

import (
	"fmt"

	"custody/shared/evidence"
	"custody/shared/extract/mail/pst/pstgen"
	"custody/shared/extract/pdf/pdftest"
)

// Demo writes a small dispute over pumps to dir: the folder "collection", its
// collector's SHA256SUMS, passwords.txt, and production-list.csv, which is what a
// review of the first delivery might give. Everyone in it is made up.
func Demo(dir string) error {
	const (
		ada      = "Ada Marsh <ada@example.com>"
		bo       = "Bo Lindqvist <bo@example.net>"
		cy       = "Cy Okafor <cy@example.com>"
		password = "correct horse"
	)
	agreement := File{"supply-agreement.pdf", pdftest.Text(
		"Supply agreement\nThe supplier delivers forty pumps within thirty days.",
		"Signed for the buyer by Ada Marsh, SSN 078-05-1120.")}
	order := mail("order", ada, bo, "Pump order", start(), "Bo, the signed agreement is attached.", agreement)

	var inbox []byte
	for i := range 40 {
		// Nothing was kept from April, which the report's chart shows.
		if sent := start().AddDate(0, 0, 4*i); sent.Month() != 4 {
			inbox = append(inbox, MboxEntry(mail(fmt.Sprint("inbox", i), cy, bo, fmt.Sprint("Site report ", i+1), sent, string(Prose(i, 300))))...)
		}
	}
	archive, err := pstgen.Bytes(pstgen.Options{}, pstgen.Mailbox(12)...)
	if err != nil {
		return err
	}
	tests := ZIP(File{"tests/run-1.txt", Prose(1, 900)}, File{"tests/run-2.txt", Prose(2, 9000)})

	var sums []byte
	for _, file := range []File{
		{"marsh/sent/order.eml", order},
		{"marsh/contracts/" + agreement.Name, agreement.Data},
		{"marsh/notes.html", []byte("<!doctype html><title>Notes</title><p>The second delivery was <b>nine days</b> late.")},
		{"marsh/locked.zip", lockedZIP(File{"salaries.csv", []byte("name,salary\nAda Marsh,71000\n")}, password)},
		{"lindqvist/inbox.mbox", append(MboxEntry(order), inbox...)},
		{"lindqvist/prices.csv", []byte("part,price\npump,1200\nvalve,85\n")},
		{"lindqvist/empty.txt", nil},
		{"okafor/archive.pst", archive},
		{"okafor/tests.zip", tests},
		{"okafor/torn.zip", tests[:len(tests)/2]},
	} {
		sums = fmt.Appendf(sums, "%s  %s\n", evidence.SumSHA256(file.Data), file.Name)
		if err := Write(dir, File{"collection/" + file.Name, file.Data}); err != nil {
			return err
		}
	}
	return Write(dir,
		File{"SHA256SUMS", sums},
		File{"passwords.txt", []byte(password + "\n")},
		File{"production-list.csv", []byte(productionList)},
	)
}

// productionList names the order, its attachment and the prices, and withholds Marsh's notes.
const productionList = `ControlNumber,Treatment,Legend,Reason
DOC00000002,produce,,
DOC00000003,produce,CONFIDENTIAL,
DOC00000036,native,,
DOC00000039,withhold,,Work product
`
