package odf

import (
	"custody/shared/extract/internal/numbering"
	"custody/shared/extract/internal/symbolfont"
	"custody/shared/extract/office/internal/xmlscan"
)

// maxEntries bounds each table and stack that a document can fill.
const maxEntries = 1 << 16

// A style is what a style:style (OpenDocument 1.3 Part 3, 16.2) does to the text.
type style struct {
	parent             string
	list               string
	font               *symbolfont.Font
	setsList, setsFont bool
}

// Styles of different families may have the same name.
type styleKey struct{ family, name string }

// styles holds the styles that have been read so far.
type styles struct {
	byName map[styleKey]*style
	// current is the style whose properties are being read.
	current *style
	// fonts holds the declared fonts that are symbol fonts.
	fonts       map[string]*symbolfont.Font
	lists       map[string]*numbering.List
	outline     *numbering.List
	outlineName string
}

func newStyles() *styles {
	return &styles{byName: map[styleKey]*style{}, fonts: map[string]*symbolfont.Font{}, lists: map[string]*numbering.List{}}
}

// readAll takes the styles of a part without its text.
func (all *styles) readAll(s *xmlscan.Scanner) {
	for s.NextStart() {
		all.read(s)
	}
}

// read takes the element that s is at, if it is part of a style.
func (all *styles) read(s *xmlscan.Scanner) {
	if len(all.byName)+len(all.fonts)+len(all.lists) >= maxEntries {
		return
	}
	switch string(s.Name) {
	case "font-face", "font-decl":
		if font := symbolfont.Named(string(s.Attr("font-family"))); font != nil {
			all.fonts[string(s.Attr("name"))] = font
		}
	case "default-style":
		all.current = nil
	case "style":
		all.current = &style{
			parent:   string(s.Attr("parent-style-name")),
			list:     string(s.Attr("list-style-name")),
			setsList: s.Attr("list-style-name") != nil,
		}
		all.byName[styleKey{family: string(s.Attr("family")), name: string(s.Attr("name"))}] = all.current
	case "text-properties", "properties":
		all.readFont(s)
	case "list-style":
		name := string(s.Attr("name"))
		all.lists[name] = readListStyle(s)
	case "outline-style":
		all.outlineName = string(s.Attr("name"))
		all.outline = readListStyle(s)
		if all.outlineName != "" {
			all.lists[all.outlineName] = all.outline
		}
	}
}

func (all *styles) readFont(s *xmlscan.Scanner) {
	if all.current == nil {
		return
	}
	if name := s.Attr("font-name"); name != nil {
		all.current.font = all.fonts[string(name)]
		all.current.setsFont = true
	} else if family := s.Attr("font-family"); family != nil {
		all.current.font = symbolfont.Named(string(family))
		all.current.setsFont = true
	}
}

// resolve returns a style with what it inherits.
func (all *styles) resolve(family string, name []byte) (resolved style) {
	// The bound also ends a chain that runs in a circle.
	const maxChain = 32
	next := all.byName[styleKey{family: family, name: string(name)}]
	for i := 0; next != nil && i < maxChain; i++ {
		if !resolved.setsList {
			resolved.list = next.list
			resolved.setsList = next.setsList
		}
		if !resolved.setsFont {
			resolved.font = next.font
			resolved.setsFont = next.setsFont
		}
		if next.parent == "" {
			break
		}
		next = all.byName[styleKey{family: family, name: next.parent}]
	}
	return resolved
}
