package epub_test

import (
	"slices"
	"strings"
	"testing"

	"custody/shared/evidence"
	"custody/shared/extract/office/epub"
	"custody/shared/extract/office/internal/zippackage/ziptest"
	"custody/shared/testkit/extracttest"
)

func book() map[string]string {
	return map[string]string{
		"mimetype": "application/epub+zip",
		"META-INF/container.xml": `<container>
			<rootfile full-path="book/content.opf" media-type="application/oebps-package+xml"/></container>`,
		"META-INF/encryption.xml": `<encryption><CipherReference URI="book/type.otf"/></encryption>`,
		"book/content.opf": `<package><metadata><dc:title>Safety manual</dc:title><dc:creator>Ada</dc:creator></metadata>
			<item id="two" href="a.xhtml" media-type="application/xhtml+xml"/>
			<item id="one" href="chapter%20one.xhtml" media-type="application/xhtml+xml"/>
			<item id="plan" href="plan.png" media-type="image/png"/>
			<item id="style" href="style.css" media-type="text/css"/>
			<item id="type" href="type.otf" media-type="font/otf"/>
			<spine><itemref idref="one"/><itemref idref="two"/></spine></package>`,
		"book/chapter one.xhtml": `<html><head><title/><script src="a.js"/></head><body><h1>Valves</h1><p>Shut them.</p></body></html>`,
		"book/a.xhtml":           `<?xml version="1.0" encoding="UTF-8"?><html><body><p>Then évacuez.</p></body></html>`,
		"book/unlisted.html":     `<p>A draft.</p>`,
		"book/plan.png":          "picture",
		"book/style.css":         "p {}",
		"book/type.otf":          "font",
	}
}

func read(t *testing.T, parts map[string]string) extracttest.Result {
	t.Helper()
	return extracttest.Read(t, epub.Format(), extracttest.Input(t, "file", ziptest.Build(t, parts)))
}

func TestChaptersAreReadInOrder(t *testing.T) {
	got := read(t, book())
	got.WantText(t, "Valves\n\nShut them.\nThen évacuez.\nA draft.\n")
	if m := got.Metadata; m.Title != "Safety manual" || m.Author != "Ada" || m.Kind != evidence.Document {
		t.Errorf("the metadata is %+v", m)
	}
	if !slices.Equal(got.ChildPaths(), []string{"book/plan.png"}) || !got.Children[0].Inline {
		t.Errorf("the children are %+v", got.Children)
	}
}

func TestLossIsReportedAndTheRestIsRead(t *testing.T) {
	for _, lost := range []string{"book/a.xhtml", "book/content.opf", "META-INF/container.xml"} {
		t.Run(lost, func(t *testing.T) {
			parts := book()
			delete(parts, lost)
			if got := read(t, parts); got.Exception != evidence.Corrupt || !strings.Contains(got.Text, "Shut them.") {
				t.Errorf("got %q and %q", got.Exception, got.Text)
			}
		})
	}
}

func TestLossInsideAChapterIsReported(t *testing.T) {
	parts := book()
	parts["book/a.xhtml"] = `<img alt="` + strings.Repeat("a", 9<<20) + `">`
	if got := read(t, parts); got.Exception != evidence.Limit {
		t.Errorf("got %q", got.Exception)
	}
}

func TestRightsManagement(t *testing.T) {
	parts := book()
	parts["META-INF/encryption.xml"] = `<encryption><CipherReference URI="book/a.xhtml"/></encryption>`
	if got := read(t, parts); got.Exception != evidence.Encrypted || strings.Contains(got.Text, "Then") {
		t.Errorf("got %q and %q", got.Exception, got.Text)
	}
}

func FuzzPart(f *testing.F) { ziptest.FuzzParts(f, epub.Format(), book()) }
