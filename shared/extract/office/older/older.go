// Package older recognises the formats that only LibreOffice can read for us:
// WordPerfect, Publisher, Visio, Works, Write, Lotus and Quattro Pro. It parses
// none of them. Their files go to the OCR lane, where package olderformat has
// LibreOffice convert them.
package older

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"path"
	"strings"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/office/ole"
)

// Name is the reader's name.
const Name = "older"

// Format returns the reader. In readers.All it goes just before ole.Format,
// which would claim those of its files that are compound files.
func Format() extract.Format {
	return extract.Format{Name: Name, Version: 1, Sniff: sniff, Read: read}
}

// An Import says how LibreOffice opens one type of file.
type Import struct {
	MediaType string
	// What names the type in a sentence.
	What      string
	Extension string
	// Filter is LibreOffice's import filter, and Module the part of LibreOffice
	// that has it: "writer", "calc" or "draw".
	Filter string
	Module string
}

const (
	wordPerfect         = "application/vnd.wordperfect"
	wordPerfectGraphics = "image/x-wpg"
	works               = "application/vnd.ms-works"
	worksSheet          = "application/x-msworks-spreadsheet"
	write               = "application/x-mswrite"
	wordForDOS          = "application/x-msword-dos"
	wordPro             = "application/vnd.lotus-wordpro"
	lotus123            = "application/vnd.lotus-1-2-3"
	quattroPro          = "application/x-quattro-pro"
	publisher           = "application/vnd.ms-publisher"
	visio               = "application/vnd.visio"
)

// ImportOf returns the Import for a media type that the reader gives.
func ImportOf(mediaType string) (Import, bool) {
	for _, i := range [...]Import{
		{wordPerfect, "a WordPerfect document", "wpd", "WordPerfect", "writer"},
		{wordPerfectGraphics, "a WordPerfect drawing", "wpg", "WordPerfect Graphics", "draw"},
		{works, "a Works document", "wps", "MS_Works", "writer"},
		{worksSheet, "a Works spreadsheet or database", "wks", "MS_Works_Calc", "calc"},
		{write, "a Write document", "wri", "MS_Write", "writer"},
		{wordForDOS, "a Word for DOS document", "doc", "DosWord", "writer"},
		{wordPro, "a Lotus Word Pro document", "lwp", "LotusWordPro", "writer"},
		{lotus123, "a Lotus 1-2-3 workbook", "wk1", "WPS_Lotus_Calc", "calc"},
		{quattroPro, "a Quattro Pro workbook", "wb2", "WPS_QPro_Calc", "calc"},
		{publisher, "a Publisher document", "pub", "Publisher Document", "draw"},
		{visio, "a Visio drawing", "vsd", "Visio Document", "draw"},
	} {
		if i.MediaType == mediaType {
			return i, true
		}
	}
	return Import{}, false
}

func sniff(in *extract.Input) (evidence.Type, bool) {
	suffix := strings.ToLower(path.Ext(in.Name))
	mediaType := typeOfHead(in.Head, suffix)
	if ole.Is(in.Head) {
		mediaType = typeOfStorage(ole.Root(in), suffix)
	}
	i, ok := ImportOf(mediaType)
	if i.Module == "calc" {
		return evidence.Type{MediaType: mediaType, Kind: evidence.Spreadsheet}, ok
	}
	return evidence.Type{MediaType: mediaType, Kind: evidence.Document}, ok
}

// The prefix of a WordPerfect file, and the offsets in it of the file's type and its password's checksum.
const (
	wordPerfectMagic      = "\xFFWPC"
	wordPerfectFileType   = 9
	wordPerfectEncryption = 12
	wordPerfectPrefixSize = 16
)

func typeOfHead(head []byte, suffix string) string {
	begins := func(prefixes ...string) bool {
		for _, prefix := range prefixes {
			if bytes.HasPrefix(head, []byte(prefix)) {
				return true
			}
		}
		return false
	}
	// Write took over the header of Word for DOS, and added a count of pages to it.
	const writeHeaderSize, writePageCount = 128, 96
	switch {
	case begins(wordPerfectMagic) && len(head) >= wordPerfectPrefixSize:
		// The same prefix opens macros, dictionaries and printer files.
		const document, graphics, macintoshDocument = 0x0A, 0x16, 0x2C
		switch head[wordPerfectFileType] {
		case document, macintoshDocument:
			return wordPerfect
		case graphics:
			return wordPerfectGraphics
		}
	case begins("\x31\xBE\x00\x00\x00\xAB", "\x32\xBE\x00\x00\x00\xAB") && len(head) >= writeHeaderSize:
		if binary.LittleEndian.Uint16(head[writePageCount:]) == 0 {
			return wordForDOS
		}
		return write
	case begins("WordPro\x00"):
		return wordPro
	// A worksheet opens with a record of type 0: its length, and then the format's version.
	case begins("\x00\x00\x02\x00\x04\x04", "\x00\x00\x02\x00\x05\x04", "\x00\x00\x02\x00\x06\x04"),
		begins("\x00\x00\x1A\x00\x00\x10", "\x00\x00\x1A\x00\x02\x10", "\x00\x00\x1A\x00\x03\x10", "\x00\x00\x1A\x00\x05\x10"):
		// Works for DOS wrote Lotus's first format, with a record of its own after that one.
		if begins("\x00\x00\x02\x00\x04\x04\x05\x54") {
			return worksSheet
		}
		return lotus123
	case begins("\x00\x00\x02\x00\x20\x51", "\x00\x00\x02\x00\x21\x51", "\x00\x00\x02\x00\x01\x10", "\x00\x00\x02\x00\x02\x10"):
		return quattroPro
	case begins("\xFF\x00\x02\x00\x04\x04"):
		return worksSheet
	case suffix == ".wps" && len(head) > 2 && head[0] < 6 && head[1] == 0xFE:
		// Two bytes are all the signature that Works for DOS has.
		return works
	}
	return ""
}

func typeOfStorage(root *ole.Entry, suffix string) string {
	streamBegins := func(name, prefix string) bool { return string(root.Child(name).Bytes(int64(len(prefix)))) == prefix }
	switch {
	case root.Child("VisioDocument") != nil:
		return visio
	case root.Child("Quill") != nil, streamBegins("Contents", "\xE8\xAC\x22\x00"):
		return publisher
	case streamBegins("PerfectOffice_MAIN", wordPerfectMagic):
		return wordPerfect
	case root.Child("NativeContent_MAIN") != nil, streamBegins("PerfectOffice_MAIN", "\x00\x00\x02\x00"):
		return quattroPro
	case root.Child("MN0") != nil && suffix == ".wdb":
		return worksSheet
	case root.Child("MN0") != nil, root.Child("MatOST") != nil, streamBegins("CONTENTS", "CHNKWKS"), streamBegins("CONTENTS", "CHNKINK"):
		return works
	}
	return ""
}

func read(in *extract.Input, out extract.Output) error {
	meta := out.Meta()
	head := in.Head
	var damage error
	if ole.Is(head) {
		file, err := ole.Open(in)
		if err != nil {
			return err
		}
		ole.Summarise(file.Root, meta)
		head = file.Root.Child("PerfectOffice_MAIN").Bytes(wordPerfectPrefixSize)
		damage = file.Damage()
	}
	if meta.MediaType == wordPerfect && len(head) >= wordPerfectPrefixSize && binary.LittleEndian.Uint16(head[wordPerfectEncryption:]) != 0 {
		meta.PasswordProtected = true
		return evidence.Encrypted.Faultf("It is encrypted, and passwords are not tried on WordPerfect files.")
	}
	// LibreOffice would read what is left of a damaged file, and not say so.
	i, _ := ImportOf(meta.MediaType)
	return cmp.Or(damage, evidence.NeedsOCR.Faultf("It is %s, which LibreOffice reads in the OCR lane.", i.What))
}
