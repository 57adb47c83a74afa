// Package ppt reads the binary presentations of PowerPoint 97 to 2003 ([MS-PPT]).
package ppt

import (
	"cmp"
	"io"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/internal/numbering"
	"custody/shared/extract/internal/symbolfont"
	"custody/shared/extract/office/internal/legacycrypt"
	"custody/shared/extract/office/internal/officeart"
	"custody/shared/extract/office/ole"
)

// Record types, [MS-PPT] 2.13.24.
const (
	rtDocument                    = 0x03e8
	rtSlide                       = 0x03ee
	rtSlideAtom                   = 0x03ef
	rtNotes                       = 0x03f0
	rtEnvironment                 = 0x03f2
	rtSlidePersistAtom            = 0x03f3
	rtMainMaster                  = 0x03f8
	rtSlideShowSlideInfoAtom      = 0x03f9
	rtVbaInfoAtom                 = 0x0400
	rtRoundTripCustomTableStyles  = 0x0428
	rtList                        = 0x07d0
	rtFontCollection              = 0x07d5
	rtSoundDataBlob               = 0x07e7
	rtPlaceholderAtom             = 0x0bc3
	rtTextHeaderAtom              = 0x0f9f
	rtTextCharsAtom               = 0x0fa0
	rtStyleTextPropAtom           = 0x0fa1
	rtTextBytesAtom               = 0x0fa8
	rtStyleTextProp9Atom          = 0x0fac
	rtOutlineTextProps9           = 0x0fae
	rtOutlineTextPropsHeader9Atom = 0x0faf
	rtFontEntityAtom              = 0x0fb7
	rtCString                     = 0x0fba
	rtHandout                     = 0x0fc9
	rtExternalHyperlink           = 0x0fd7
	rtHeadersFooters              = 0x0fd9
	rtSlideListWithText           = 0x0ff0
	rtUserEditAtom                = 0x0ff5
	rtExternalOleObjectStg        = 0x1011
	rtProgTags                    = 0x1388
	rtProgBinaryTag               = 0x138a
	rtBinaryTagDataBlob           = 0x138b
	rtPersistDirectoryAtom        = 0x1772
	rtComment10                   = 0x2ee0
	rtOfficeArtSpContainer        = 0xf004
	rtOfficeArtFirstRecordType    = 0xf000
)

const documentStream = "PowerPoint Document"

// Format returns the reader.
func Format() extract.Format {
	return extract.Format{Name: "ppt", Version: 2, Sniff: sniff, Read: read}
}

func sniff(in *extract.Input) (evidence.Type, bool) {
	typ := evidence.Type{MediaType: "application/vnd.ms-powerpoint", Kind: evidence.Presentation}
	if !ole.Is(in.Head) {
		return typ, false
	}
	file := ole.Readable(in)
	if file == nil {
		return typ, false
	}
	return typ, file.Root.Child(documentStream).IsStream() || file.Lost() && ole.IsPresentation(ole.Slice(file.Sectors(), 0, 12))
}

type presentation struct {
	out    extract.Output
	art    officeart.Reader
	stream *io.SectionReader
	key    *legacycrypt.RC4

	// offsets is the persist object directory, less the objects that have been read.
	offsets map[int64]int64
	// budget is how many more records the stream can honestly hold.
	budget   int64
	children int
	text     []byte
	fault    error

	// fonts holds nil for an ordinary font.
	fonts          map[int64]*symbolfont.Font
	outlineSchemes map[outlineKey][]numbering.Scheme
}

func read(in *extract.Input, out extract.Output) error {
	file, err := ole.Open(in)
	if err != nil {
		return err
	}
	ole.Summarise(file.Root, out.Meta())
	// A file saved for both PowerPoint 95 and 97 keeps the newer form in a storage.
	root := cmp.Or(file.Root.Child("PP97_DUALSTORAGE"), file.Root)
	if root == file.Root && root.Child("Header") != nil && root.Child("PersistentStorage Directory") != nil {
		return evidence.Unsupported.Faultf("It is a PowerPoint 95 presentation, for which there is no reader.")
	}
	p := &presentation{
		out:            out,
		stream:         ole.Buffered(root.Child(documentStream).Open()),
		offsets:        map[int64]int64{},
		fonts:          map[int64]*symbolfont.Font{},
		outlineSchemes: map[outlineKey][]numbering.Scheme{},
	}
	if file.Lost() {
		p.stream = ole.Buffered(file.Sectors())
	}
	p.art = officeart.Reader{Out: out, Delay: cmp.Or(root.Child("Pictures"), file.Root.Child("Pictures")).Open()}
	p.budget = p.stream.Size()

	const atHeaderToken, atOffsetToCurrentEdit, encryptedToken = 12, 16, 0xf3d1c4df // [MS-PPT] 2.3.2
	user := ole.Data(root.Child("Current User").Bytes(atOffsetToCurrentEdit + 4))
	edit := p.readDirectory(user.U32(atOffsetToCurrentEdit))
	if user.U32(atHeaderToken) == encryptedToken || edit.U32(atEncryptSession) != 0 {
		out.Meta().PasswordProtected = true
		if err := p.unlock(edit.U32(atEncryptSession), in.Passwords()); err != nil {
			return err
		}
	}
	if document, ok := p.take(edit.U32(atDocPersistIDRef)); ok && document.Type == rtDocument {
		err = p.document(document)
	} else {
		err = p.salvage()
	}
	return cmp.Or(err, ole.WriteProperties(out, file.Root), p.fault, file.Damage(), p.art.Damage())
}

func (p *presentation) damaged(sentence string) {
	if p.fault == nil {
		p.fault = evidence.Corrupt.Faultf("%s", sentence)
	}
}
