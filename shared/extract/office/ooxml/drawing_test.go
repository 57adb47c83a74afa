package ooxml_test

import (
	"slices"
	"testing"

	"custody/shared/evidence"
	"custody/shared/extract/office/ooxml"
)

// agenda is a slide whose numbers come from its layout.
func agenda() parts {
	return pkg("ppt/presentation.xml", "openxmlformats-officedocument.presentationml.presentation.main+xml", parts{
		"ppt/presentation.xml":            `<p><sldId r:id="r0"/></p>`,
		"ppt/_rels/presentation.xml.rels": rels(link("slide", "slide.xml")),
		"ppt/_rels/slide.xml.rels":        rels(link("slideLayout", "layout.xml")),
		"ppt/layout.xml": `<sldLayout><sp><ph idx="4"/><txBody><lstStyle>
			<lvl1pPr><buAutoNum type="romanUcPeriod" startAt="2"/></lvl1pPr></lstStyle></txBody></sp></sldLayout>`,
		"ppt/slide.xml": `<sld>
			<sp><ph type="title"/><txBody><p><r><t>Agenda</t></r></p></txBody></sp>
			<sp><ph idx="4"/><txBody>
				<p><r><t>Losses</t></r></p>
				<p/>
				<p><r><t>Dose in </t></r><r><rPr><sym typeface="Symbol"/></rPr><t>&#xf06d;g</t></r></p>
				<p><pPr><buNone/></pPr><r><t>Close</t></r></p>
			</txBody></sp></sld>`,
	})
}

func TestSlideInheritsNumbersFromItsLayout(t *testing.T) {
	readParts(t, ooxml.PPTX(), agenda()).WantText(t, "Agenda\nII. Losses\nIII. Dose in μg\nClose\n")
}

func TestCheckBoxesOnASheet(t *testing.T) {
	p := pkg("xl/workbook.xml", "ms-excel.sheet.macroEnabled.main+xml", parts{
		"xl/workbook.xml":            `<workbook><sheet name="Form" r:id="r0"/></workbook>`,
		"xl/_rels/workbook.xml.rels": rels(link("worksheet", "sheet1.xml")),
		"xl/sheet1.xml":              "<worksheet/>",
		"xl/_rels/sheet1.xml.rels":   rels(link("vmlDrawing", "controls.vml")),
		"xl/controls.vml": `<xml>
			<v:shape><v:textbox>Signed</v:textbox><x:ClientData ObjectType="Checkbox"><x:Checked>1</x:Checked></x:ClientData></v:shape>
			<v:shape><v:textbox>Sealed</v:textbox><x:ClientData ObjectType="Checkbox"/></v:shape></xml>`,
	})
	readParts(t, ooxml.XLSX(), p).WantText(t, "Form\nSigned ☒\nSealed ☐\n")
}

func visioDrawing() parts {
	return pkg("visio/document.xml", "ms-visio.drawing.main+xml", parts{
		"visio/document.xml": `<VisioDocument><FooterLeft>Draft</FooterLeft></VisioDocument>`,
		"visio/_rels/document.xml.rels": rels(
			link("masters", "masters.xml"), link("pages", "pages.xml"), link("comments", "comments.xml")),
		"visio/pages.xml":            `<Pages><Page Name="Site"><Rel r:id="r1"/></Page><Page Name="Flow"><Rel r:id="r0"/></Page></Pages>`,
		"visio/_rels/pages.xml.rels": rels(link("page", "page1.xml"), link("page", "page2.xml")),
		"visio/page1.xml":            `<PageContents><Shape><Text><cp IX="0"/>Appro<cp IX="1"/>ve</Text></Shape></PageContents>`,
		"visio/page2.xml": `<PageContents><Shape>
			<Cell N="Width" V="3"/><Section N="Property"><Row><Cell N="Value" V="Tank 7"/></Row></Section>
			<Text>Outfall</Text></Shape></PageContents>`,
		"visio/_rels/page2.xml.rels":   rels(link("image", "photo.png")),
		"visio/photo.png":              "picture",
		"visio/masters.xml":            `<Masters/>`,
		"visio/_rels/masters.xml.rels": rels(link("master", "master1.xml")),
		"visio/master1.xml":            `<MasterContents><Shape><Text>Valve</Text></Shape></MasterContents>`,
		"visio/comments.xml":           `<Comments><AuthorEntry Name="Bo"/><CommentEntry>It leaks</CommentEntry></Comments>`,
	})
}

func TestVisioDrawingIsOneDocument(t *testing.T) {
	got := readParts(t, ooxml.VSDX(), visioDrawing())
	got.WantText(t, "Draft\nSite\nFlow\nTank 7\nOutfall\nApprove\nBo\nIt leaks\nValve\n")
	m := got.Metadata
	if m.MediaType != "application/vnd.ms-visio.drawing" || m.Kind != evidence.Document || m.Pages != 2 || !m.HiddenContent {
		t.Errorf("the metadata is %+v", m)
	}
	if !slices.Equal(got.ChildPaths(), []string{"visio/photo.png"}) || !got.Children[0].Inline {
		t.Errorf("the children are %+v", got.Children)
	}
}

func TestVisioDrawingThatLostAPage(t *testing.T) {
	p := visioDrawing()
	delete(p, "visio/page1.xml")
	if got := readParts(t, ooxml.VSDX(), p); got.Exception != evidence.Corrupt {
		t.Errorf("the exception is %q", got.Exception)
	}
}
