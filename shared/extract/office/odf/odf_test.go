package odf_test

import (
	"slices"
	"testing"

	"os"

	"custody/shared/evidence"
	"custody/shared/extract/office/internal/zippackage/ziptest"
	"custody/shared/extract/office/odf"
	"custody/shared/testkit/extracttest"
)

const typePrefix = "application/vnd.oasis.opendocument."

func flat(variant, body string) []byte {
	return []byte(`<office:document office:mimetype="` + typePrefix + variant + `">` + body + `</office:document>`)
}

type sample struct {
	name, variant, xml, want string
	hidden                   bool
}

func samples() []sample {
	return []sample{
		{
			name:    "form controls",
			variant: "text",
			xml:     `<checkbox label="Signed" current-state="checked"/><radio label="Cash"/>`,
			want:    "☒ Signed\n☐ Cash\n",
		},
		{
			name:    "white space",
			variant: "text",
			xml:     "<p>one<s/>t<span>wo</span>\n   three</p><h>four</h>",
			want:    "one two three\nfour\n",
		},
		{
			name:    "comment",
			variant: "text",
			xml:     `<p>wo<annotation><creator>Bo</creator><p>why</p></annotation>rd</p>`,
			want:    "word\nBo\nwhy\n",
			hidden:  true,
		},
		{
			name:    "footnote",
			variant: "text",
			xml:     `<p>word<note><note-citation>1</note-citation><p>foot</p></note></p>`,
			want:    "word\n1 foot\n",
		},
		{
			name:    "tracked change",
			variant: "text-template",
			xml:     `<changed-region><deletion><p>gone</p></deletion></changed-region><p>kept</p>`,
			want:    "gone\nkept\n",
			hidden:  true,
		},
		{
			name:    "repeated and hidden cells",
			variant: "spreadsheet",
			xml: `<table name="Fees"><table-row visibility="collapse" number-rows-repeated="1000000">
			<table-cell value="1" number-columns-repeated="16000"><p>$1.00</p></table-cell><table-cell value="2"/></table-row></table>`,
			want:   "Fees\n$1.00\t2\n",
			hidden: true,
		},
		{
			name:    "empty notes",
			variant: "presentation",
			xml:     `<page><p>slide</p><notes><p><page-number>1</page-number></p></notes></page>`,
			want:    "slide\n",
		},
		{
			name:    "footer",
			variant: "presentation",
			xml:     `<footer-decl>Draft</footer-decl><page><p>slide</p></page>`,
			want:    "Draft\nslide\n",
		},
		{
			name:    "custom property",
			variant: "text",
			xml:     `<meta><user-defined name="Client">Acme</user-defined></meta><p>body</p>`,
			want:    "body\nClient: Acme\n",
		},
		{
			name:    "speaker notes",
			variant: "presentation",
			xml:     `<page><frame><p>slide</p></frame><notes><p>spoken</p></notes></page>`,
			want:    "slide\nspoken\n",
			hidden:  true,
		},
	}
}

func TestText(t *testing.T) {
	for _, c := range samples() {
		t.Run(c.name, func(t *testing.T) {
			packed := ziptest.Build(t, map[string]string{"mimetype": typePrefix + c.variant, "content.xml": "<c>" + c.xml + "</c>"})
			for _, data := range [][]byte{flat(c.variant, c.xml), packed} {
				got := extracttest.Read(t, odf.Format(), extracttest.Input(t, "file", data))
				got.WantText(t, c.want)
				if got.Metadata.HiddenContent != c.hidden {
					t.Errorf("HiddenContent is %v", got.Metadata.HiddenContent)
				}
			}
		})
	}
}

func fullPackage() map[string]string {
	return map[string]string{
		"mimetype": typePrefix + "text",
		"meta.xml": `<d><meta><creator>Bo</creator><initial-creator>Ada</initial-creator>
			<document-statistic page-count="3"/></meta></d>`,
		"content.xml":          "<c><p>body</p><binary-data>aG\n k=</binary-data></c>",
		"styles.xml":           "<s><header><p>head</p></header></s>",
		"Object 1/content.xml": "<c><p>chart</p></c>",
		"stowaway.txt":         "stowaway",
	}
}

func TestPackage(t *testing.T) {
	read := func(name, content string) extracttest.Result {
		parts := fullPackage()
		parts[name] = content
		return extracttest.Read(t, odf.Format(), extracttest.Input(t, "file", ziptest.Build(t, parts)))
	}
	got := read("settings.xml", "<s/>")
	if got.Text != "body\nhead\nchart\nLast saved by: Bo\n" || got.Metadata.Author != "Ada" || got.Metadata.Pages != 3 ||
		len(got.Children) != 2 || string(got.Children[0].Data) != "hi" || got.Children[1].Path != "stowaway.txt" {
		t.Errorf("got %+v", got)
	}
	if got := read("content.xml", "<c><p>bo"); got.Exception != evidence.Corrupt || got.Text != "bo\nhead\nchart\nLast saved by: Bo\n" {
		t.Errorf("cut short: %+v", got)
	}
	got = read("META-INF/manifest.xml", "<m><encryption-data/></m>")
	if got.Exception != evidence.Encrypted || !got.Metadata.PasswordProtected {
		t.Errorf("encrypted: %+v", got)
	}
}

// The flat seeds put the XML itself within the fuzzer's reach.
func TestPreviewOfATableIsNoChild(t *testing.T) {
	parts := map[string]string{
		"mimetype":                   typePrefix + "presentation",
		"content.xml":                "<p>a</p>",
		"Pictures/TablePreview1.svm": "preview",
		"Pictures/plan.svm":          "drawing",
	}
	got := extracttest.Read(t, odf.Format(), extracttest.Input(t, "file", ziptest.Build(t, parts)))
	if want := []string{"Pictures/plan.svm"}; !slices.Equal(got.ChildPaths(), want) {
		t.Errorf("the children are %q, want %q", got.ChildPaths(), want)
	}
}

func FuzzDocument(f *testing.F) {
	seeds := [][]byte{ziptest.Build(f, fullPackage())}
	lease, err := os.ReadFile("../testdata/lease.fodt")
	if err != nil {
		f.Fatal(err)
	}
	seeds = append(seeds, lease, flat("text", listStyles+`<list style-name="L"><list-item start-value="5"><h>x</h></list-item></list>`))
	for _, c := range samples() {
		seeds = append(seeds, flat(c.variant, c.xml))
	}
	extracttest.Fuzz(f, odf.Format(), seeds...)
}
