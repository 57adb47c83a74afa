package office_test

import (
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"custody/shared/extract"
	"custody/shared/extract/office/doc"
	"custody/shared/extract/office/odf"
	"custody/shared/extract/office/ooxml"
	"custody/shared/extract/office/ppt"
	"custody/shared/extract/office/rtf"
	"custody/shared/extract/office/xls"
	"custody/shared/testkit/extracttest"
)

func fixture(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	if filepath.Ext(name) != ".gz" {
		return data
	}
	stream, err := gzip.NewReader(bytes.NewReader(data))
	if err == nil {
		data, err = io.ReadAll(stream)
	}
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// The phrases come from the sources, and must be found in every format. The text files also pin each format's layout.
func TestFilesFromLibreOffice(t *testing.T) {
	lease := []string{
		"Article I Rent", "Clause 14: The tenant", "14.2 Late rent", "(b) until it is paid", "Article II Repairs",
		"Clause 15: The landlord", "15.1 Gutters", "50 μg a litre", "1 At the kitchen tap", "☑ Furnished", "Deposit is held by the agent",
	}
	// LibreOffice leaves the state of a check box out of RTF.
	leaseWithBox := append([]string{"Pets allowed: ☒"}, lease...)
	ledger := []string{"Owed 7311 [7310.62]", "Paid 1,250.50 Since", "Mar 2021 [2021-03-17]", "Chased ✓", "Lead 50 μg"}
	briefing := []string{"1. Serve notice a) by hand b) by post 2. Change the locks", "Lead was 50 μg"}

	for _, c := range []struct {
		file     string
		format   extract.Format
		phrases  []string
		pictures int
	}{
		{file: "lease.docx", format: ooxml.DOCX(), phrases: leaseWithBox, pictures: 1},
		{file: "lease.doc", format: doc.Format(), phrases: leaseWithBox, pictures: 1},
		{file: "lease.odt", format: odf.Format(), phrases: leaseWithBox, pictures: 1},
		{file: "lease.fodt", format: odf.Format(), phrases: leaseWithBox, pictures: 1},
		{file: "lease.rtf", format: rtf.Format(), phrases: lease, pictures: 1},
		{file: "ledger.xlsx", format: ooxml.XLSX(), phrases: ledger},
		{file: "ledger.xls", format: xls.Format(), phrases: ledger},
		{file: "ledger.ods", format: odf.Format(), phrases: ledger},
		{file: "briefing.pptx", format: ooxml.PPTX(), phrases: briefing, pictures: 1},
		{file: "briefing.ppt.gz", format: ppt.Format(), phrases: briefing, pictures: 1},
		{file: "briefing.odp", format: odf.Format(), phrases: briefing, pictures: 1},
	} {
		t.Run(c.file, func(t *testing.T) {
			got := extracttest.Read(t, c.format, extracttest.Input(t, "file", fixture(t, c.file)))
			words := strings.Join(strings.Fields(got.Text), " ")
			for _, phrase := range c.phrases {
				if !strings.Contains(words, phrase) {
					t.Errorf("%q is not in %q", phrase, words)
				}
			}
			expected := string(fixture(t, strings.TrimSuffix(c.file, ".gz")+".txt"))
			got.WantText(t, strings.ReplaceAll(expected, "\r\n", "\n"))
			if m := got.Metadata; m.Author != "Ada Quill" || m.LastSavedBy != "Bo Reed" || m.PasswordProtected {
				t.Errorf("the metadata is %+v", m)
			}
			if len(got.Children) != c.pictures {
				t.Errorf("the children are %q", got.ChildPaths())
			}
			for _, child := range got.Children {
				if !child.Inline {
					t.Errorf("%s is not inline", child.Path)
				}
			}
		})
	}
}
