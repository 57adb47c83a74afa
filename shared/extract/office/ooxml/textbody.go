package ooxml

import (
	"bytes"

	"custody/shared/extract/internal/numbering"
	"custody/shared/extract/office/internal/xmlscan"
	"custody/shared/extract/office/internal/zippackage"
)

// A listStyle says how each level of a shape's text is numbered (ECMA-376 Part 1, 21.1.2.4.12).
// A nil entry leaves that to what the shape inherits from.
type listStyle [numbering.Levels]*numbering.Scheme

// A textBody is the state of the DrawingML text that is being read.
type textBody struct {
	open  bool
	style listStyle
	box   numbering.TextBox
	// level and scheme are the current paragraph's, and counted is set once it has text.
	level   int
	scheme  *numbering.Scheme
	counted bool
}

// readBullet returns what the paragraph properties that s is at say of numbers, or nil.
func readBullet(s *xmlscan.Scanner) (scheme *numbering.Scheme) {
	for depth := s.Depth; s.Inside(depth); {
		if s.Is("buAutoNum") {
			scheme = &numbering.Scheme{Name: string(s.Attr("type")), Start: s.Int("startAt", 1)}
		} else if s.Is("buNone") || s.Is("buChar") || s.Is("buBlip") {
			scheme = &numbering.Scheme{}
		}
	}
	return scheme
}

// read lays the elements lvl1pPr to lvl9pPr inside the current one over the style.
func (style *listStyle) read(s *xmlscan.Scanner) {
	for depth := s.Depth; s.Inside(depth); {
		if s.Kind != xmlscan.Start || len(s.Name) != len("lvl1pPr") || !bytes.HasPrefix(s.Name, []byte("lvl")) {
			continue
		}
		level := int(s.Name[3]) - '1'
		if scheme := readBullet(s); scheme != nil && isLevel(level) {
			style[level] = scheme
		}
	}
}

// label counts the current paragraph when its first text comes, since an empty one takes no number.
func (b *textBody) label() string {
	if !b.open || b.counted {
		return ""
	}
	b.counted = true
	scheme := b.scheme
	if scheme == nil && isLevel(b.level) {
		scheme = b.style[b.level]
	}
	if scheme == nil {
		return b.box.Next(b.level, numbering.Scheme{})
	}
	return b.box.Next(b.level, *scheme)
}

// A layout holds the list styles that a slide's placeholders inherit.
type layout struct {
	// body is the master's style for body text, and byIndex that of each placeholder of the layout.
	body    listStyle
	byIndex map[int]listStyle
}

// isBodyPlaceholder reports whether a ph element (19.3.1.36) takes the master's body style.
func isBodyPlaceholder(s *xmlscan.Scanner) bool {
	kind := string(s.Attr("type"))
	return kind == "" || kind == "body" || kind == "obj" || kind == "subTitle"
}

func (l *layout) styleOf(s *xmlscan.Scanner) listStyle {
	if l == nil || !isBodyPlaceholder(s) {
		return listStyle{}
	}
	if style, ok := l.byIndex[s.Int("idx", 0)]; ok {
		return style
	}
	return l.body
}

// inheritedLayout returns what a slide inherits from its layout, or a layout from its master.
// It only looks ahead: each of those parts is read for its text, and any damage, in its turn.
func (r *reader) inheritedLayout(from *zippackage.Part, role string) *layout {
	var part *zippackage.Part
	r.Peek(r.Find(relationshipsPart(from.Name)), func(s *xmlscan.Scanner) {
		rels, _ := parseRelationships(s, from.Name)
		for _, rel := range rels {
			if rel.role == role {
				part = rel.find(r.Package)
			}
		}
	})
	if part == nil || r.layouts[part] != nil {
		return r.layouts[part]
	}
	found := &layout{byIndex: map[int]listStyle{}}
	if role == "slideLayout" {
		if master := r.inheritedLayout(part, "slideMaster"); master != nil {
			found.body = master.body
		}
	}
	r.Peek(part, found.read)
	r.layouts[part] = found
	return found
}

func (l *layout) read(s *xmlscan.Scanner) {
	index := unset
	for s.NextStart() {
		switch {
		case s.Is("sp"):
			index = unset
		case s.Is("ph") && isBodyPlaceholder(s):
			index = s.Int("idx", 0)
		case s.Is("bodyStyle"):
			l.body.read(s)
		case s.Is("lstStyle") && index != unset && len(l.byIndex) < maxList:
			style := l.body
			style.read(s)
			l.byIndex[index] = style
		}
	}
}
