// Package ooxml reads Word, Excel and PowerPoint files in Office Open XML
// (ECMA-376), with their macro, template, Strict, binary and encrypted variants,
// and Visio's drawings, which are packaged in the same way.
package ooxml

import (
	"bytes"
	"path"
	"strings"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/office/internal/xmlscan"
	"custody/shared/extract/office/internal/zippackage"
)

const (
	contentTypesPart = "[Content_Types].xml"
	typePrefix       = "application/vnd.openxmlformats-officedocument."
)

// DOCX returns the reader of Word documents.
func DOCX() extract.Format { return format("docx", 2) }

// XLSX returns the reader of Excel workbooks.
func XLSX() extract.Format { return format("xlsx", 2) }

// PPTX returns the reader of PowerPoint presentations.
func PPTX() extract.Format { return format("pptx", 2) }

// VSDX returns the reader of Visio drawings, stencils and templates.
func VSDX() extract.Format { return format("vsdx", 1) }

func format(name string, version int) extract.Format {
	sniff := func(in *extract.Input) (evidence.Type, bool) {
		if !zippackage.Is(in.Head) {
			return evidence.Type{}, false
		}
		id, err := extract.Once(in, identify)
		return id.Type, err == nil && id.readerName() == name
	}
	return extract.Format{Name: name, Version: version, Sniff: sniff, Read: read}
}

// An identity has no Kind if the package is not one of ours.
type identity struct {
	evidence.Type
	pkg  *zippackage.Package
	main *zippackage.Part
}

func (id identity) readerName() string {
	switch {
	case isVisio(id.MediaType):
		return "vsdx"
	case id.Kind == evidence.Document:
		return "docx"
	case id.Kind == evidence.Spreadsheet:
		return "xlsx"
	case id.Kind == evidence.Presentation:
		return "pptx"
	}
	return ""
}

func identify(in *extract.Input) (identity, error) {
	pkg, err := zippackage.Open(in)
	if err != nil {
		return identity{}, err
	}
	id := identity{pkg: pkg}
	// Where the list is damaged, the names of the parts decide.
	_ = xmlscan.Scan(bytes.NewReader(pkg.Head(pkg.Find(contentTypesPart), 4<<20)), id.declare)
	if id.main == nil {
		id.guess()
	}
	return id, nil
}

// declare takes the type from the content type of the main part.
func (id *identity) declare(s *xmlscan.Scanner) {
	for id.main == nil && s.NextStart() {
		declared := string(s.Attr("ContentType"))
		mediaType, ok := strings.CutSuffix(strings.TrimSuffix(declared, "+xml"), ".main")
		if kind := kindOf(mediaType); ok && kind != "" {
			if !strings.HasPrefix(mediaType, typePrefix) && !isVisio(mediaType) {
				mediaType = strings.TrimSuffix(mediaType, "Template") + ".12"
			}
			id.Type = evidence.Type{MediaType: mediaType, Kind: kind}
			id.main = id.pkg.Find(string(s.Attr("PartName")))
		}
	}
}

func kindOf(mediaType string) evidence.Kind {
	switch {
	case strings.Contains(mediaType, "word"), isVisio(mediaType):
		return evidence.Document
	case strings.Contains(mediaType, "spreadsheetml"), strings.Contains(mediaType, "ms-excel"):
		return evidence.Spreadsheet
	case strings.Contains(mediaType, "presentationml"), strings.Contains(mediaType, "ms-powerpoint"):
		return evidence.Presentation
	}
	return ""
}

// guess goes by the names that Office gives its parts.
func (id *identity) guess() {
	if id.pkg.Find(contentTypesPart) == nil && id.pkg.Find(relationshipsPart("")) == nil && !id.pkg.Broken() {
		return
	}
	for _, usual := range [...]struct{ main, mediaType string }{
		{"word/document.xml", typePrefix + "wordprocessingml.document"},
		{"xl/workbook.xml", typePrefix + "spreadsheetml.sheet"},
		{"xl/workbook.bin", "application/vnd.ms-excel.sheet.binary.macroEnabled.12"},
		{"ppt/presentation.xml", typePrefix + "presentationml.presentation"},
		{"visio/document.xml", visioTypePrefix + "drawing"},
	} {
		typ := evidence.Type{MediaType: usual.mediaType, Kind: kindOf(usual.mediaType)}
		main := id.pkg.Find(usual.main)
		if main != nil || id.pkg.Broken() && id.holds(path.Dir(usual.main)+"/") {
			if id.Kind == "" {
				id.Type = typ
			}
			id.main = main
			if main != nil {
				return
			}
		}
	}
}

func (id *identity) holds(folder string) bool {
	for _, part := range id.pkg.Parts {
		if strings.HasPrefix(part.Name, folder) && path.Ext(part.Name) == ".xml" {
			return true
		}
	}
	return false
}
