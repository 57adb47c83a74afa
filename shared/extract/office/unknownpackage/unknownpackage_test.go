package unknownpackage_test

import (
	"testing"

	"custody/shared/evidence"
	"custody/shared/extract/office/internal/zippackage/ziptest"
	"custody/shared/extract/office/unknownpackage"
	"custody/shared/testkit/extracttest"
)

type parts = map[string]string

const contentTypes = `<Types><Default Extension="model" ContentType="application/x-model+xml"/></Types>`

func model() parts {
	return parts{
		"[Content_Types].xml": contentTypes,
		"_rels/.rels": `<Relationships>
			<Relationship Type="http://schemas.openxmlformats.org/package/2006/relationships/metadata/thumbnail" Target="t.png"/>
			<Relationship Type="urn:example:model" Target="3D/valve.model"/></Relationships>`,
		"3D/valve.model": "<model/>",
	}
}

func TestDeclaredPackageStaysWhole(t *testing.T) {
	for _, c := range []struct {
		name      string
		parts     parts
		mediaType string
	}{
		{name: "a mimetype member", parts: parts{"mimetype": "application/x-sketch\n", "a.xml": "<a/>"}, mediaType: "application/x-sketch"},
		{name: "Open Packaging Conventions", parts: model(), mediaType: "application/x-model+xml"},
	} {
		t.Run(c.name, func(t *testing.T) {
			got := extracttest.Read(t, unknownpackage.Format(), extracttest.Input(t, "file", ziptest.Build(t, c.parts)))
			if got.Exception != evidence.Unsupported || len(got.Children) > 0 {
				t.Errorf("got %q with the children %q", got.Exception, got.ChildPaths())
			}
			if got.Metadata.MediaType != c.mediaType || got.Metadata.Kind == evidence.Container {
				t.Errorf("the type is %v", got.Metadata.Type)
			}
		})
	}
}

func TestSignedContainerGivesItsDocuments(t *testing.T) {
	signed := parts{"mimetype": "application/vnd.etsi.asic-e+zip", "META-INF/signatures0.xml": "<signatures/>", "deed.txt": "sold"}
	got := extracttest.Read(t, unknownpackage.Format(), extracttest.Input(t, "file", ziptest.Build(t, signed)))
	if got.Exception != evidence.Unsupported || got.Metadata.Kind == evidence.Container {
		t.Errorf("got %q for the type %v", got.Exception, got.Metadata.Type)
	}
	if len(got.Children) != 1 || string(got.Children[0].Data) != "sold" {
		t.Errorf("the children are %q", got.ChildPaths())
	}
}

func TestArchiveIsLeftToTheZipReader(t *testing.T) {
	for name, p := range map[string]parts{
		"ordinary files":                 {"a.txt": "a"},
		"a file that is called mimetype": {"mimetype": "notes on the mime type"},
		"an unpacked book in a folder":   {"book/mimetype": "application/epub+zip"},
		"only a list of content types":   {"[Content_Types].xml": contentTypes, "valve.model": "<model/>"},
	} {
		t.Run(name, func(t *testing.T) { extracttest.Declines(t, unknownpackage.Format(), string(ziptest.Build(t, p))) })
	}
}

func FuzzPart(f *testing.F) { ziptest.FuzzParts(f, unknownpackage.Format(), model()) }
