// Package iwork reads the documents of Apple's Pages, Numbers and Keynote: the
// XML that they wrote up to iWork '09, and the IWA archives that they have written since 2013.
//
// Apple publishes neither. The names of structures here are those that its programs use.
package iwork

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"path"
	"regexp"
	"strings"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/office/internal/zippackage"
)

// Format returns the reader.
func Format() extract.Format {
	return extract.Format{Name: "iwork", Version: 1, Sniff: sniff, Read: read}
}

var (
	pages   = evidence.Type{MediaType: "application/vnd.apple.pages", Kind: evidence.Document}
	numbers = evidence.Type{MediaType: "application/vnd.apple.numbers", Kind: evidence.Spreadsheet}
	keynote = evidence.Type{MediaType: "application/vnd.apple.keynote", Kind: evidence.Presentation}
)

const (
	documentPart = "Index/Document.iwa"
	// maxIndexZip bounds the inner ZIP of a document that was saved as a folder, which is held in memory.
	maxIndexZip = 128 << 20
)

// A bundle is the files of one document.
type bundle struct {
	evidence.Type
	pkg *zippackage.Package
	// folder is what the name of each file begins with. A document that is a folder is zipped, folder and all, to be sent.
	folder string
	// xml is the main part of a document from before 2013.
	xml       *zippackage.Part
	encrypted bool
}

func sniff(in *extract.Input) (evidence.Type, bool) {
	if !zippackage.Is(in.Head) {
		return evidence.Type{}, false
	}
	b, err := extract.Once(in, identify)
	return b.Type, err == nil && b.Kind != ""
}

func (b bundle) find(name string) *zippackage.Part { return b.pkg.Find(b.folder + name) }

func identify(in *extract.Input) (bundle, error) {
	pkg, err := zippackage.Open(in)
	if err != nil {
		return bundle{}, err
	}
	b := bundle{pkg: pkg, folder: bundleFolder(pkg)}
	// Only the name tells the three programs apart when the content cannot be read.
	named := cmp.Or(typeOfName(b.folder), typeOfName(in.Name), pages)
	b.xml = cmp.Or(b.find("index.xml"), b.find("index.apxl"), b.find("index.xml.gz"), b.find("index.apxl.gz"))
	switch {
	case b.find(".iwpv2") != nil, b.xml != nil && hasAppleCipher(in.Head):
		b.Type = named
		b.encrypted = true
	case b.find(documentPart) != nil:
		b.xml = nil
		b.Type = typeOfIndex(pkg, b.folder)
	case b.find("Index.zip") != nil && b.find("Metadata/Properties.plist") != nil:
		b.xml = nil
		b.Type = named
	case b.xml != nil:
		b.Type = typeOfXML(pkg, b.xml)
	}
	return b, nil
}

func typeOfName(name string) evidence.Type {
	switch strings.ToLower(path.Ext(strings.TrimSuffix(strings.TrimSuffix(name, "/"), ".zip"))) {
	case ".pages":
		return pages
	case ".numbers":
		return numbers
	case ".key", ".keynote":
		return keynote
	}
	return evidence.Type{}
}

// bundleFolder returns the folder of a ZIP that holds one document and nothing else.
func bundleFolder(pkg *zippackage.Package) (folder string) {
	for _, part := range pkg.Parts {
		top, _, inFolder := strings.Cut(part.Name, "/")
		if top == "__MACOSX" {
			continue
		}
		if !inFolder || typeOfName(top).Kind == "" || folder != "" && folder != top+"/" {
			return ""
		}
		folder = top + "/"
	}
	return folder
}

// hasAppleCipher looks at the first member's compression method, where iWork '09 marks its encryption with values of its own.
func hasAppleCipher(head []byte) bool {
	const atMethod, stored, deflated = 8, 0x636b, 0x636c
	if len(head) < atMethod+2 {
		return false
	}
	method := binary.LittleEndian.Uint16(head[atMethod:])
	return method == stored || method == deflated
}

func typeOfIndex(pkg *zippackage.Package, folder string) evidence.Type {
	for _, part := range pkg.Parts {
		if name := strings.TrimPrefix(part.Name, folder); strings.HasPrefix(name, "Index/") && strings.Contains(name, "Slide") {
			return keynote
		}
	}
	typ := pages
	// The document's own object comes first, and damage is reported when the file is read.
	_, _ = readArchive(bytes.NewReader(pkg.Head(pkg.Find(folder+documentPart), 256<<10)), 1<<20, func(o *object) {
		if o.id == documentID && o.kind == typeDocument {
			typ = numbers
		}
	})
	return typ
}

func read(in *extract.Input, out extract.Output) error {
	b, err := extract.Once(in, identify)
	if err != nil {
		return err
	}
	if b.encrypted {
		out.Meta().PasswordProtected = true
		return evidence.Encrypted.Faultf("It is encrypted, and passwords are not tried on iWork files.")
	}
	r := zippackage.NewReading(b.pkg, out)
	var fault error
	if b.xml != nil {
		fault = readXML(r, b.xml, out.Meta())
	} else {
		fault = b.readIndex(r, out.Meta())
	}
	for _, part := range r.Parts {
		name := strings.TrimPrefix(part.Name, b.folder)
		// The previews may be all that is left of a damaged document.
		if isBookkeeping(name) || previewName.MatchString(name) && !r.Damaged() {
			r.Take(part)
		} else if isPicture(name) {
			r.MarkInline(part)
		}
	}
	return cmp.Or(r.Finish(), fault)
}

// readIndex loads the objects of every archive, and then writes their text.
func (b bundle) readIndex(r *zippackage.Reading, meta *evidence.Metadata) error {
	d := newDocument(r.Text, meta)
	if inner := b.find("Index.zip"); inner != nil && b.find(documentPart) == nil {
		d.loadInnerZip(r, inner)
	}
	for _, part := range r.Parts {
		if path.Ext(part.Name) == ".iwa" {
			r.Stream(part, d.load)
		}
	}
	d.writeAll()
	return d.fault
}

func isBookkeeping(name string) bool {
	switch name {
	case "Metadata/Properties.plist", "Metadata/BuildVersionHistory.plist", "Metadata/DocumentIdentifier",
		"buildVersionHistory.plist", "Contents/PkgInfo":
		return true
	}
	return strings.HasPrefix(name, "__MACOSX/") || path.Ext(name) == ".chrtshr"
}

// previewName matches the pictures of the document itself, of its slides and of its master slides.
// A picture that the author added keeps its own name in the same folders, so a prefix is not enough.
var previewName = regexp.MustCompile(`^(preview(-micro|-web)?\.jpg|QuickLook/.*|thumbs/.*|Data/(st\d+|[sm]t-[0-9A-F-]{36})-\d+\.jpg)$`)

func isPicture(name string) bool {
	switch strings.ToLower(path.Ext(name)) {
	case ".jpg", ".jpeg", ".png", ".gif", ".tif", ".tiff", ".heic":
		return true
	}
	return false
}
