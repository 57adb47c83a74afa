package doc

import (
	"io"

	"custody/shared/extract/office/ole"
	"custody/shared/internal/charset"
)

// The layout of FibBase, [MS-DOC] 2.5.2, which every version shares.
const (
	atNFib      = 2
	atLid       = 6
	atFlags     = 10
	atLKey      = 14
	atChse      = 20
	atFcMin     = 24
	fibBaseSize = 68

	fComplex     = 0x0004
	fEncrypted   = 0x0100
	fWhichTblStm = 0x0200
	fExtChar     = 0x1000
	fObfuscated  = 0x8000
)

// Positions in FibRgFcLcb97, [MS-DOC] 2.5.6.
const (
	stshf           = 1
	plcffndRef      = 2
	plcfSed         = 6
	plcfBteChpx     = 12
	plcfBtePapx     = 13
	sttbfFfn        = 15
	dop             = 31
	clx             = 33
	grpXstAtnOwners = 36
	plcfendRef      = 46
	dggInfo         = 50
	sttbfRMark      = 51
	plfLst          = 73
	plfLfo          = 74
)

// The stories, in the order in which their text is stored, [MS-DOC] 2.3.
const (
	mainStory = iota
	footnotes
	headers
	macros
	comments
	endnotes
	textBoxes
	headerTextBoxes
	storyCount
)

type version int

const (
	unknown version = iota
	word2
	word6
	word97
)

// A fib is the File Information Block.
type fib struct {
	ole.Data
	version version
}

func readFIB(r *io.SectionReader) fib {
	data := ole.Slice(r, 0, 1024)
	return fib{data, versionOf(data)}
}

func versionOf(head ole.Data) version {
	const lastWord2, firstWord6, lastWord95 = 100, 101, 105
	switch ident, nFib := head.U16(0), head.U16(atNFib); {
	case (ident == 0xa59b || ident == 0xa59c || ident == 0xa5db) && nFib <= lastWord2:
		return word2
	case nFib >= firstWord6 && nFib <= lastWord95:
		return word6
	case ident == 0xa5ec || ident>>8 == 0xa5 && nFib > lastWord95:
		return word97
	}
	return unknown
}

func (f fib) has(flag int64) bool { return f.U16(atFlags)&flag != 0 }

// storyLength returns a story's count of characters.
func (f fib) storyLength(story int64) int64 {
	const atCcpText97, atCcpText = 0x4c, 0x34
	switch {
	case f.version == word97:
		return f.U32(atCcpText97 + 4*story)
	case f.version == word2 && story > comments:
		return 0
	}
	return f.U32(atCcpText + 4*story)
}

// locate returns where one of the tables lies.
func (f fib) locate(index int64) (fc, lcb int64) {
	const atPairs97, atPairs = 0x9a, 0x58
	switch f.version {
	case word97:
		return f.U32(atPairs97 + 8*index), f.U32(atPairs97 + 8*index + 4)
	case word6:
		// Five other values of two bytes stand between the pairs 37 and 38.
		const firstAfterGap, gap = 38, 10
		at := atPairs + 8*index
		if index >= firstAfterGap {
			at += gap
		}
		return f.U32(at), f.U32(at + 4)
	default:
		return f.U32(atPairs + 6*index), f.U16(atPairs + 6*index + 4)
	}
}

// codePage returns the code page of a document from before Word 97, or 0 if
// it is not evident.
func (f fib) codePage() int {
	const macintosh = 256
	if f.U16(atChse) == macintosh {
		return 10000
	}
	// Many writers put a Western language on any text.
	if page := charset.LocalePage(int(f.U16(atLid))); page != 1252 {
		return page
	}
	return 0
}
