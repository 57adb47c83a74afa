package rtf

import (
	"time"
	"unicode/utf8"

	"bytes"

	"custody/shared/extract/internal/symbolfont"
	"custody/shared/extract/office/internal/textwriter"
	"custody/shared/internal/charset"
)

// enter acts on a control word that starts a destination, and reports whether it was one.
func (p *parser) enter() bool {
	switch string(p.text) {
	case "colortbl", "stylesheet", "listpicture", "filetbl", "xe", "txe", "rxe",
		"objclass", "objname", "template", "private", "mmathPr", "bkmkstart", "bkmkend", "pntxta", "pntxtb",
		"ftnsep", "ftnsepc", "aftnsep", "aftnsepc",
		// These repeat, for older readers, what is also given in a newer form.
		"nonshppict", "nonesttables", "shprslt", "mmathPict":
		p.destination = skipped
	case "fonttbl":
		p.destination = fontTable
	case "listtable", "listoverridetable":
		p.destination = listTable
	case "listtext", "pntext":
		p.lists.stored = true
		p.lists.counters.SkipList()
	case "formfield":
		p.destination = formField
		p.form = form{result: noResult}
	case "info", "sp", "userprops":
		p.destination = silent
	case "title":
		p.collect(title)
	case "author":
		p.collect(author)
	case "subject", "keywords", "doccomm", "operator", "category", "manager", "company":
		p.property = propertyNamed(string(p.text))
		p.collect(propertyValue)
	case "staticval":
		p.collect(propertyValue)
	case "revtbl":
		p.collect(revisers)
	case "creatim":
		p.collect(created)
	case "revtim":
		p.collect(revised)
	case "sn", "propname":
		p.collect(propertyName)
	case "fldinst":
		p.collect(instruction)
	case "sv":
		if p.property == "gtextUNICODE" {
			p.aside()
		}
	case "annotation", "atnauthor":
		p.out.Meta().HiddenContent = true
		p.aside()
	case "header", "headerl", "headerr", "headerf", "footer", "footerl", "footerr", "footerf",
		"shptxt", "dptxbxtext":
		p.aside()
	case "footnote":
		p.noteDeleted = p.deleted
		p.aside()
		p.inNote = true
	case "shpinst", "shppict", "do", "moMath", "moMathPara":
	case "upr":
		p.outer = p.destination
		p.destination = silent
	case "ud":
		p.destination = p.outer
	case "object":
		p.previewed = false
	case "result":
		p.preview = p.previewed
	case "objdata":
		p.beginPayload("")
	case "pict":
		p.beginPayload(".pict")
	case "htmltag":
		p.destination = htmlTag
	default:
		return false
	}
	return true
}

func propertyNamed(word string) string {
	switch word {
	case "subject":
		return textwriter.Subject
	case "keywords":
		return textwriter.Keywords
	case "doccomm":
		return textwriter.Comments
	case "operator":
		return textwriter.LastSavedBy
	case "category":
		return textwriter.Category
	case "manager":
		return textwriter.Manager
	}
	return textwriter.Company
}

func (p *parser) collect(into destination) {
	if p.destination != into {
		p.destination = into
		p.collected = p.collected[:0]
		p.date = [6]int{}
	}
}

func (p *parser) aside() {
	p.stories++
	p.destination = body
	p.story = p.stories
	p.deleted = false
	p.hidden = false
}

func (p *parser) beginPayload(extension string) {
	if p.payload != nil || len(p.stack) == 0 || p.preview && extension != "" || p.html && p.rtfOnly {
		p.destination = skipped
		return
	}
	p.destination = data
	p.payloadDepth = len(p.stack)
	p.payload = &payload{source: p.source, extension: extension}
}

// word acts on any other control word, and reports whether it matters to us.
func (p *parser) word() bool {
	switch p.destination {
	case data:
		return p.pictureWord()
	case fontTable:
		return p.fontWord()
	case listTable:
		p.listWord()
		return true
	case formField:
		return p.formWord()
	case created, revised:
		return p.dateWord()
	default:
		return p.characterWord() || p.stateWord() || p.noteWord()
	}
}

func (p *parser) characterWord() bool {
	var r rune
	switch string(p.text) {
	case "sect":
		p.footnotes.counter.EndSection()
		p.endnotes.counter.EndSection()
		fallthrough
	case "par", "row", "nestrow":
		p.endParagraph()
		p.endLine()
		return true
	case "page":
		p.extent.Breaks++
		p.endLine()
		return true
	case "line", "column":
		p.endLine()
		return true
	case "cell", "nestcell":
		p.writeRune('\t')
		p.endParagraph()
		return true
	case "u":
		p.unicode(rune(p.number))
		return true
	case "tab", "pmartabql", "pmartabqc", "pmartabqr", "pindtabql", "pindtabqc", "pindtabqr":
		r = '\t'
	case "emspace", "enspace", "qmspace", "objattph":
		r = ' '
	case "emdash":
		r = '—'
	case "endash":
		r = '–'
	case "bullet":
		r = '•'
	case "lquote":
		r = '‘'
	case "rquote":
		r = '’'
	case "ldblquote":
		r = '“'
	case "rdblquote":
		r = '”'
	case "zwnj":
		r = '\u200c'
	case "zwj":
		r = '\u200d'
	default:
		return false
	}
	p.writeRune(r)
	return true
}

func (p *parser) writeRune(r rune) {
	p.scratch = utf8.AppendRune(p.scratch[:0], r)
	p.write(p.scratch)
}

func (p *parser) stateWord() bool {
	on := !p.hasNumber || p.number != 0
	switch string(p.text) {
	case "f":
		p.font = p.number
	case "plain":
		p.font = noFont
		p.deleted = false
		p.hidden = false
	case "cs":
		// A character style changes nothing here, but some writers put \* before it, ahead of real text.
	case "pard":
		p.list = noList
		p.level = 0
		p.heading = 0
	case "outlinelevel":
		p.heading = p.number + 1
	case "ls":
		p.list = p.number
	case "ilvl":
		p.level = p.number
	case "uc":
		p.fallback = max(p.number, 0)
	case "v":
		p.hidden = on
	case "deleted", "mvf":
		p.deleted = on
	case "revised":
		p.out.Meta().HiddenContent = p.out.Meta().HiddenContent || on
	case "htmlrtf":
		p.rtfOnly = on
	case "deff":
		p.defaultFont = p.number
	case "ansicpg":
		p.codePage = p.number
	case "mac":
		p.codePage = 10000
	case "pc":
		p.codePage = 437
	case "pca":
		p.codePage = 850
	case "nofpages":
		p.out.Meta().Pages = int64(max(p.number, 0))
	default:
		return false
	}
	return true
}

func (p *parser) controlSymbol() {
	switch p.symbol {
	case '\r', '\n':
		p.endParagraph()
		p.endLine()
	case '\t':
		p.writeRune('\t')
	case '~':
		p.writeRune('\u00a0')
	case '_':
		p.writeRune('-')
	}
}

func (p *parser) pictureWord() bool {
	if p.payload.extension == "" {
		return false
	}
	switch string(p.text) {
	case "pngblip":
		p.payload.extension = ".png"
	case "jpegblip":
		p.payload.extension = ".jpg"
	case "emfblip":
		p.payload.extension = ".emf"
	case "wmetafile":
		p.payload.extension = ".wmf"
	case "dibitmap":
		p.payload.extension = ".bmp"
	case "wbitmap", "pmmetafile":
		p.payload.extension = ".bin"
	default:
		return false
	}
	return true
}

func (p *parser) fontWord() bool {
	page := p.number
	switch string(p.text) {
	case "f":
		p.font = p.number
		p.fontName = p.fontName[:0]
		return true
	case "fcharset":
		page = charset.FontPage(p.number)
	case "cpg":
	default:
		return false
	}
	if len(p.fonts) < maxFonts && charset.CodePage(page) != nil {
		p.fonts[p.font] = page
	}
	return true
}

// addToFontName takes text of the font table, where each name ends in a semicolon.
func (p *parser) addToFontName(text []byte) {
	const longestName = 64
	p.fontName = append(p.fontName, text[:min(len(text), longestName-len(p.fontName))]...)
	name, _, _ := bytes.Cut(p.fontName, []byte(";"))
	delete(p.symbolFonts, p.font)
	if font := symbolfont.Named(string(name)); font != nil && len(p.symbolFonts) < maxFonts {
		p.symbolFonts[p.font] = font
	}
}

func (p *parser) dateWord() bool {
	for i, name := range [...]string{"yr", "mo", "dy", "hr", "min", "sec"} {
		if string(p.text) == name {
			p.date[i] = p.number
			return true
		}
	}
	return false
}

func dateOf(d [6]int) time.Time {
	if d[0] <= 1900 || d[0] > 9999 || d[1] == 0 || d[2] == 0 {
		return time.Time{}
	}
	return time.Date(d[0], time.Month(d[1]), d[2], d[3], d[4], d[5], 0, time.UTC)
}
