package ppt

import (
	"custody/shared/extract/internal/numbering"
	"custody/shared/extract/office/ole"
)

// A field is an optional part of a structure, present if the structure's masks have any of its bits.
type field struct{ bits, size int64 }

func skipFields(data ole.Data, masks int64, fields ...field) ole.Data {
	for _, f := range fields {
		if masks&f.bits != 0 {
			data = data.From(f.size)
		}
	}
	return data
}

// A paragraphRun is a TextPFRun, [MS-PPT] 2.9.45.
type paragraphRun struct {
	// end is the index of the UTF-16 unit after it.
	end, level int64
	bulletOff  bool
}

// A characterRun is a TextCFRun, [MS-PPT] 2.9.46.
type characterRun struct {
	end int64
	// These index the font collection, or are -1.
	font, symbolFont int64
	// entry indexes the properties that PowerPoint 2000 added, where the numbers are. pp9rt is how it is stored.
	entry, pp9rt int64
}

// readRuns reads a StyleTextPropAtom ([MS-PPT] 2.9.44) for a text of length units.
func readRuns(data ole.Data, length int64) (paragraphs []paragraphRun, characters []characterRun) {
	// The runs also cover a paragraph mark after the text.
	for end := int64(0); end <= length && len(data) > 0; {
		end += data.U32(0)
		run := paragraphRun{end: end, level: data.U16(4)}
		data = run.readException(data.From(6))
		paragraphs = append(paragraphs, run)
	}
	entry := int64(0)
	for end := int64(0); end <= length && len(data) > 0; {
		end += data.U32(0)
		run := characterRun{end: end, font: -1, symbolFont: -1}
		data = run.readException(data.From(4))
		// Only the low four bits are stored, so the entry is the next one that has them.
		entry += (run.pp9rt - entry) & 0xf
		run.entry = entry
		characters = append(characters, run)
	}
	return paragraphs, characters
}

// readException reads a TextPFException, [MS-PPT] 2.9.20, and returns what follows it.
func (run *paragraphRun) readException(data ole.Data) ole.Data {
	const (
		hasBullet, bulletFlags                          = 1 << 0, 0xf
		bulletFont, bulletColor, bulletSize, bulletChar = 1 << 4, 1 << 5, 1 << 6, 1 << 7
		leftMargin, indent, align, lineSpacing          = 1 << 8, 1 << 10, 1 << 11, 1 << 12
		spaceBefore, spaceAfter, defaultTabSize         = 1 << 13, 1 << 14, 1 << 15
		fontAlign, wrapFlags, tabStops, textDirection   = 1 << 16, 7 << 17, 1 << 20, 1 << 21
		tabStopSize                                     = 4
	)
	masks := data.U32(0)
	data = data.From(4)
	run.bulletOff = masks&hasBullet != 0 && data.U16(0)&hasBullet == 0
	data = skipFields(data, masks,
		field{bulletFlags, 2}, field{bulletChar, 2}, field{bulletFont, 2}, field{bulletSize, 2}, field{bulletColor, 4},
		field{align, 2}, field{lineSpacing, 2}, field{spaceBefore, 2}, field{spaceAfter, 2},
		field{leftMargin, 2}, field{indent, 2}, field{defaultTabSize, 2})
	return skipFields(data, masks,
		field{tabStops, 2 + tabStopSize*data.U16(0)}, field{fontAlign, 2}, field{wrapFlags, 2}, field{textDirection, 2})
}

// readException reads a TextCFException, [MS-PPT] 2.9.14, and returns what follows it.
func (run *characterRun) readException(data ole.Data) ole.Data {
	const (
		fontStyle, typeface, size, color, position  = 0xffff, 1 << 16, 1 << 17, 1 << 18, 1 << 19
		oldEATypeface, ansiTypeface, symbolTypeface = 1 << 21, 1 << 22, 1 << 23
	)
	masks := data.U32(0)
	data = data.From(4)
	if masks&fontStyle != 0 {
		run.pp9rt = data.U16(0) >> 10 & 0xf
	}
	data = skipFields(data, masks, field{fontStyle, 2})
	if masks&typeface != 0 {
		run.font = data.U16(0)
	}
	data = skipFields(data, masks, field{typeface, 2}, field{oldEATypeface, 2}, field{ansiTypeface, 2})
	if masks&symbolTypeface != 0 {
		run.symbolFont = data.U16(0)
	}
	return skipFields(data, masks, field{symbolTypeface, 2}, field{size, 2}, field{color, 4}, field{position, 2})
}

// readSchemes returns the automatic numbering in each entry of a StyleTextProp9Atom, [MS-PPT] 2.9.67.
func readSchemes(data ole.Data) (schemes []numbering.Scheme) {
	const (
		bulletBlip, bulletScheme, bulletHasScheme   = 1 << 23, 1 << 24, 1 << 25
		pp10ext                                     = 1 << 20
		spell, lang, altLang, siExt, bidi, smartTag = 1 << 0, 1 << 1, 1 << 2, 1 << 5, 1 << 6, 1 << 9
	)
	for len(data) > 0 {
		masks := data.U32(0)
		data = skipFields(data.From(4), masks, field{bulletBlip, 2})
		var scheme numbering.Scheme
		if masks&bulletHasScheme != 0 && data.U16(0) != 0 {
			scheme = numbering.Scheme{Name: "arabicPeriod", Start: 1}
			if masks&bulletScheme != 0 {
				scheme = numbering.Scheme{Name: schemeName(data.U16(2)), Start: int(data.U16(4))}
			}
		}
		schemes = append(schemes, scheme)
		data = skipFields(data, masks, field{bulletHasScheme, 2}, field{bulletScheme, 4})
		data = skipFields(data.From(4), data.U32(0), field{pp10ext, 4})
		masks = data.U32(0)
		data = skipFields(data.From(4), masks, field{spell, 2}, field{lang, 2}, field{altLang, 2}, field{bidi, 2}, field{siExt, 4})
		data = skipFields(data, masks, field{smartTag, 4 + 4*data.U32(0)})
	}
	return schemes
}

// schemeName translates a TextAutoNumberSchemeEnum, [MS-PPT] 2.13.28. Other alphabets get Arabic digits.
func schemeName(code int64) string {
	names := [...]string{
		"alphaLcPeriod", "alphaUcPeriod", "arabicParenR", "arabicPeriod", "romanLcParenBoth", "romanLcParenR",
		"romanLcPeriod", "romanUcPeriod", "alphaLcParenBoth", "alphaLcParenR", "alphaUcParenBoth", "alphaUcParenR",
		"arabicParenBoth", "arabicPlain", "romanUcParenBoth", "romanUcParenR", "ea1ChsPlain", "ea1ChsPeriod", "circleNumDbPlain",
	}
	if code < int64(len(names)) {
		return names[code]
	}
	return "arabicPeriod"
}
