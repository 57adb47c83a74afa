package ooxml

import (
	"net/url"
	"path"
	"slices"
	"strings"

	"custody/shared/extract/office/internal/xmlscan"
	"custody/shared/extract/office/internal/zippackage"
)

// A relationship leads from one part to another (ECMA-376 Part 2, 9.3).
type relationship struct {
	id string
	// role is the last segment of the relationship's type, which is the same in
	// the Strict and Transitional namespaces.
	role     string
	target   string
	external bool
}

// relationshipsPart names the part that holds the relationships of source. The
// package itself is the source "".
func relationshipsPart(source string) string {
	folder, name := path.Split(source)
	return folder + "_rels/" + name + ".rels"
}

// maxRelationships is far above the 65,530 links that Excel allows in a sheet.
const maxRelationships = 1 << 19

func parseRelationships(s *xmlscan.Scanner, source string) (all []relationship, whole bool) {
	for s.NextStart() {
		if !s.Is("Relationship") {
			continue
		}
		if len(all) == maxRelationships {
			return all, false
		}
		all = append(all, relationship{
			id:       string(s.Attr("Id")),
			role:     roleOf(string(s.Attr("Type"))),
			external: string(s.Attr("TargetMode")) == "External",
			target:   string(s.Attr("Target")),
		})
		rel := &all[len(all)-1]
		rel.external = rel.external || rel.role == "hyperlink"
		if !rel.external {
			rel.target = resolve(source, rel.target)
		}
	}
	return all, true
}

// roleOf takes a part of another vendor's type for an embedded file, since we
// cannot know where its text is.
func roleOf(relationshipType string) string {
	for _, host := range [...]string{"schemas.openxmlformats.org", "schemas.microsoft.com", "purl.oclc.org"} {
		if strings.Contains(relationshipType, host) {
			return path.Base(relationshipType)
		}
	}
	return "package"
}

func resolve(source, target string) string {
	target = strings.ReplaceAll(target, `\`, "/")
	if !strings.HasPrefix(target, "/") {
		target = path.Join("/", path.Dir(source), target)
	}
	return path.Clean(target)[1:]
}

// find also tries the target unescaped, since writers differ on whether the ZIP
// name keeps the escapes of the URI.
func (rel relationship) find(pkg *zippackage.Package) *zippackage.Part {
	if rel.external {
		return nil
	}
	if part := pkg.Find(rel.target); part != nil {
		return part
	}
	name, _ := url.PathUnescape(rel.target)
	return pkg.Find(name)
}

// relationshipsOf returns those of a part, in the order in which to follow them.
func (r *reader) relationshipsOf(source string) (all []relationship) {
	r.Scan(r.Find(relationshipsPart(source)), func(s *xmlscan.Scanner) {
		var whole bool
		all, whole = parseRelationships(s, source)
		if !whole {
			r.Damage("A part has more than %d relationships, and the rest were not followed.", maxRelationships)
		}
	})
	slices.SortStableFunc(all, func(a, b relationship) int { return rank(a.role) - rank(b.role) })
	return all
}

// Ranks put a part after those that it cannot be read without.
const (
	rankPrerequisite = iota
	rankFirst
	rankUsual
	rankLast
)

func rank(role string) int {
	switch role {
	case "styles", "numbering", "sharedStrings", "commentAuthors", "authors", "person":
		return rankPrerequisite
	case "officeDocument", "header", "threadedComment", "notesSlide":
		return rankFirst
	case "slideMaster", "slideLayout", "notesMaster", "handoutMaster", "glossaryDocument", "customXml", "masters":
		return rankLast
	}
	return rankUsual
}

// isPlumbing reports whether a role's parts hold only formatting, or only repeat
// what another part holds.
func isPlumbing(role string) bool {
	switch role {
	case "theme", "themeOverride", "settings", "webSettings", "fontTable", "font", "windows",
		"stylesWithEffects", "presProps", "viewProps", "tableStyles", "printerSettings", "thumbnail",
		"calcChain", "diagramLayout", "diagramColors", "diagramQuickStyle", "diagramDrawing",
		"chartStyle", "chartColorStyle", "customXmlProps", "xlBinaryIndex", "keyMapCustomizations",
		"attachedToolbars", "customProperty":
		return true
	}
	return false
}

// isFile reports whether a role's parts are files in their own right even if they are XML.
func isFile(role string) bool {
	switch role {
	case "image", "package", "oleObject", "aFChunk", "afChunk", "audio", "video", "media":
		return true
	}
	return false
}
