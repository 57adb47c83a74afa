package doc

import (
	"bytes"

	"golang.org/x/text/encoding"

	"custody/shared/extract/internal/symbolfont"
	"custody/shared/extract/office/ole"
	"custody/shared/internal/charset"
)

// A style is an STD, [MS-DOC] 2.9.258.
type style struct {
	base int64
	// grpprl changes the paragraph if this is a paragraph style, and the characters if it is a character style.
	grpprl ole.Data
}

// readStyles reads the STSH, [MS-DOC] 2.9.271.
func (d *document) readStyles() {
	const atCstd, atCbSTDBaseInFile, maxStyles = 2, 4, 0xffe
	const atKind, paragraphStyle, istdSize = 2, 1, 2
	table := d.readTable(stshf)
	rest := table.From(2 + table.U16(0))
	for range min(table.U16(atCstd), maxStyles) {
		std := rest.Part(2, rest.U16(0))
		rest = rest.From(2 + rest.U16(0))
		name := table.U16(atCbSTDBaseInFile)
		afterName := name + 2 + 2*std.U16(name) + 2
		if d.fib.version == word6 {
			afterName = name + 1 + std.U8(name) + 1
		}
		upx := std.From(afterName + afterName&1)
		grpprl := upx.Part(2, upx.U16(0))
		if std.U16(atKind)&0xf == paragraphStyle {
			grpprl = grpprl.From(istdSize)
		}
		d.styles = append(d.styles, style{base: std.U16(atKind) >> 4, grpprl: grpprl})
	}
}

// styled returns the properties that a style sets, with those that it inherits.
func (d *document) styled(istd int64) properties {
	if resolved, ok := d.resolvedStyles[istd]; ok {
		return resolved
	}
	resolved := noProperties()
	if istd < 0 || istd >= int64(len(d.styles)) {
		return resolved
	}
	// Storing this first ends a chain that runs in a circle.
	d.resolvedStyles[istd] = resolved
	resolved = d.styled(d.styles[istd].base)
	resolved.apply(d.styles[istd].grpprl, d.fib.version)
	d.resolvedStyles[istd] = resolved
	return resolved
}

// A font is what an FFN ([MS-DOC] 2.9.82) says of the meaning of its characters.
type font struct {
	symbols *symbolfont.Font
	// encoding is nil if the document's own applies.
	encoding encoding.Encoding
}

// readFonts reads the SttbfFfn, [MS-DOC] 2.9.286.
func (d *document) readFonts() {
	// The offsets count the byte of length before each FFN.
	const atChs, atOldName, atName, lastWestern, maxFonts = 4, 6, 40, 2, 1 << 16
	table := d.readTable(sttbfFfn).From(2)
	if d.fib.version == word97 {
		table = table.From(2)
	}
	for ; table.Len() > atChs && len(d.fonts) < maxFonts; table = table.From(1 + table.U8(0)) {
		ffn := table.Part(0, 1+table.U8(0))
		if d.fib.version == word97 {
			d.fonts = append(d.fonts, font{symbols: symbolfont.Named(ffn.From(atName).WideString())})
			continue
		}
		name, _, _ := bytes.Cut(ffn.From(atOldName), []byte{0})
		entry := font{symbols: symbolfont.Named(string(name))}
		// Fonts for other alphabets often claimed to be Western, so the document decides for those.
		if chs := int(ffn.U8(atChs)); chs > lastWestern {
			entry.encoding = charset.CodePage(charset.FontPage(chs))
		}
		d.fonts = append(d.fonts, entry)
	}
}

func (d *document) fontAt(index int64) font {
	if index < 0 || index >= int64(len(d.fonts)) {
		return font{}
	}
	return d.fonts[index]
}
