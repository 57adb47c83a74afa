package pdf

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"custody/shared/extract/pdf/pdftest"
	"custody/shared/testkit/testprog"
)

// hungEverywhere has a file in each place where PDFium does not look, and one where it does.
func hungEverywhere() []byte {
	return build(func(b *pdftest.Builder) {
		embed := func(content string) string { return b.Stream("/Type/EmbeddedFile", content) }
		listed := b.Object(pdftest.FileSpec("listed.txt", embed("in the name tree")))
		b.Attach(listed)
		b.Attach("<</Type/Filespec/UF<FEFF00E9002E007400780074>/EF<</F " + embed("named in Unicode alone") + ">>>>")
		b.Catalog = "/AF[" + listed + pdftest.FileSpec("invoice (1).xml", embed("of the document")) + "]"
		streams := b.Object("<</F " + embed("of the page") + ">>")
		b.Page(pdftest.Lines("cover"), "/AF[<</Type/Filespec/F(page.csv)/EF "+streams+">>]")
	})
}

func TestAttachmentsThatPDFiumDoesNotList(t *testing.T) {
	rewritten := func(t *testing.T, options ...string) []byte {
		path := filepath.Join(t.TempDir(), "a.pdf")
		if err := os.WriteFile(path, hungEverywhere(), 0o600); err != nil {
			t.Fatal(err)
		}
		file, err := exec.Command(testprog.Path(t, "qpdf"), append(options, "--warning-exit-0", path, "-")...).Output()
		if err != nil {
			t.Fatal(err)
		}
		return file
	}
	want := map[string]string{
		"listed.txt":      "in the name tree",
		"é.txt":           "named in Unicode alone",
		"invoice (1).xml": "of the document",
		"page.csv":        "of the page",
	}
	for _, c := range []struct {
		name string
		qpdf []string
	}{
		{name: "as built"},
		{name: "in object streams", qpdf: []string{"--object-streams=generate"}},
		{name: "encrypted", qpdf: []string{"--object-streams=generate", "--encrypt", "sesame", "owner", "256", "--"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			file := hungEverywhere()
			if c.qpdf != nil {
				file = rewritten(t, c.qpdf...)
			}
			result := readFile(t, file, "sesame")
			got := map[string]string{}
			for _, child := range result.Children {
				got[child.Path] += string(child.Data) + string(child.Exception)
			}
			if diff := cmp.Diff(want, got); diff != "" || result.Exception != "" {
				t.Errorf("%s %s", result.Detail, diff)
			}
		})
	}
}
