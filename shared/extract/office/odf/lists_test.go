package odf_test

import (
	"testing"

	"custody/shared/evidence"
	"custody/shared/extract/office/internal/zippackage/ziptest"
	"custody/shared/extract/office/odf"
	"custody/shared/testkit/extracttest"
)

const listStyles = `<list-style name="L">
		<list-level-style-number level="1" num-format="A" num-suffix="."/>
		<list-level-style-number level="2" num-format="i" num-list-format="%1%(%2%)"/>
	</list-style>
	<outline-style><outline-level-style level="1" num-format="1" num-prefix="§ "/></outline-style>
	<style name="Unnumbered" family="paragraph" list-style-name=""/>`

func TestLists(t *testing.T) {
	const first = `<list style-name="L"><list-item><p>one</p></list-item></list>`
	for _, c := range []struct{ name, xml, want string }{
		{name: "a new list restarts", xml: first, want: "A. one\n"},
		{name: "a continued list", xml: `<list style-name="L" continue-numbering="true"><list-item><p>x</p></list-item></list>`, want: "B. x\n"},
		{name: "a start value", xml: `<list style-name="L"><list-item start-value="5"><p>x</p><p>y</p></list-item></list>`, want: "E. x\ny\n"},
		{name: "a header has no number", xml: `<list style-name="L"><list-header><p>x</p></list-header></list>`, want: "x\n"},
		{
			name: "a pattern with two levels",
			xml:  `<list style-name="L"><list-item><list><list-item><p>x</p></list-item></list></list-item></list>`,
			want: "A(i) x\n",
		},
		{name: "headings", xml: `<h><number>§ 1</number>x</h><h style-name="Unnumbered">y</h><h>z</h>`, want: "§ 1 x\ny\n§ 2 z\n"},
		{name: "a deleted heading is not counted", xml: `<changed-region><h>x</h></changed-region><h>y</h>`, want: "x\n§ 1 y\n"},
	} {
		t.Run(c.name, func(t *testing.T) {
			got := extracttest.Read(t, odf.Format(), extracttest.Input(t, "file", flat("text", listStyles+first+c.xml)))
			got.WantText(t, "A. one\n"+c.want)
		})
	}
}

// The first releases wrote no mimetype member, so only the manifest gives the type.
func TestOpenOfficeOrg1IsOneDocument(t *testing.T) {
	data := ziptest.Build(t, map[string]string{
		"META-INF/manifest.xml": `<?xml version="1.0" encoding="UTF-8"?>
			<!DOCTYPE manifest:manifest PUBLIC "-//OpenOffice.org//DTD Manifest 1.0//EN" "Manifest.dtd">
			<manifest:manifest>
				<manifest:file-entry manifest:media-type="application/vnd.sun.xml.calc" manifest:full-path="Object 1/"/>
				<manifest:file-entry manifest:media-type="application/vnd.sun.xml.writer" manifest:full-path="/"/>
			</manifest:manifest>`,
		"styles.xml": "<office:document-styles>" + listStyles + "</office:document-styles>",
		"content.xml": `<office:document-content><text:ordered-list text:style-name="L"><text:list-item>
			<text:p>Terms<text:footnote><text:footnote-citation>1</text:footnote-citation><text:p>See over.</text:p></text:footnote></text:p>
			</text:list-item></text:ordered-list></office:document-content>`,
	})
	got := extracttest.Read(t, odf.Format(), extracttest.Input(t, "file", data))
	got.WantText(t, "A. Terms\n1 See over.\n")
	if want := (evidence.Type{MediaType: "application/vnd.sun.xml.writer", Kind: evidence.Document}); got.Metadata.Type != want {
		t.Errorf("the type is %v", got.Metadata.Type)
	}
}
