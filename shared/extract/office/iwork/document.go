package iwork

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"path"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/office/internal/numfmt"
	"custody/shared/extract/office/internal/textwriter"
	"custody/shared/extract/office/internal/zippackage"
)

// The types of object that hold text or lead to it. The low numbers mean one thing in Keynote and another in Numbers.
const (
	typeDocument          = 1
	typeShowOrSheet       = 2
	typeSlideNode         = 4
	typeSlide             = 5
	typeOldSlide          = 6
	typeStylesheet        = 401
	typeStorage           = 2001
	typeOldStorage        = 2005
	typeHyperlink         = 2032
	typeComment           = 3056
	typeCalculationEngine = 4000
	typeChart             = 5021
	typeChartTitle        = 5023
	typeChartAxis         = 5027
	typeTable             = 6001
	typeTile              = 6002
	typeDataList          = 6005
	typeOldDataList       = 6201
	typePagesDocument     = 10000
)

const (
	documentID = 1
	// maxExpanded bounds the memory of a document's objects, each of which counts objectCost beside its bytes.
	maxExpanded = 256 << 20
	objectCost  = 128
	maxDepth    = 64
)

// A document is the objects of a file from 2013 or later.
type document struct {
	text    *textwriter.Writer
	meta    *evidence.Metadata
	byID    map[uint64]*object
	inOrder []*object
	room    int
	fault   error
	// prompts holds the texts of masters that have been written, since every master repeats the same few.
	prompts map[string]bool
	// dataLists holds each list that has been opened.
	dataLists map[*object]*dataList
}

func newDocument(text *textwriter.Writer, meta *evidence.Metadata) *document {
	return &document{text: text, meta: meta, byID: map[uint64]*object{}, room: maxExpanded, dataLists: map[*object]*dataList{}}
}

func (d *document) damaged(sentence string) {
	d.fault = cmp.Or(d.fault, evidence.Corrupt.Faultf("%s", sentence))
}

func (d *document) load(r io.Reader) error {
	size, err := readArchive(r, d.room, func(o *object) {
		d.room -= objectCost
		if d.byID[o.id] == nil && d.room > 0 {
			d.byID[o.id] = o
			d.inOrder = append(d.inOrder, o)
		}
	})
	d.room -= size
	if errors.Is(err, errTooLarge) || d.room <= 0 {
		d.fault = evidence.Limit.Faultf("Its content comes to more than %d MiB, and the rest was left out.", maxExpanded>>20)
		return nil
	}
	return err
}

func (d *document) loadInnerZip(r *zippackage.Reading, part *zippackage.Part) {
	if part.Size > maxIndexZip {
		d.fault = evidence.Limit.Faultf("Its Index.zip is larger than %d MiB.", maxIndexZip>>20)
		return
	}
	r.Stream(part, func(stream io.Reader) error {
		data, err := io.ReadAll(io.LimitReader(stream, maxIndexZip))
		if err != nil {
			return err
		}
		in, err := extract.NewInput(bytes.NewReader(data), int64(len(data)), part.Name)
		if err != nil {
			return err
		}
		index, err := zippackage.Open(in)
		if err != nil {
			return err
		}
		d.meta.Type = typeOfIndex(index, "")
		return d.loadMembers(index)
	})
}

func (d *document) loadMembers(index *zippackage.Package) (damage error) {
	for _, member := range index.Parts {
		stream, err := member.Open()
		if err == nil {
			err = d.load(stream)
			stream.Close()
		}
		if path.Ext(member.Name) == ".iwa" {
			damage = cmp.Or(damage, err)
		}
	}
	if index.Broken() {
		return errDamaged
	}
	return damage
}

// follow returns the object that a Reference names, or an empty one.
func (d *document) follow(reference message) *object {
	const identifier = 1
	if o := d.byID[reference.number(identifier)]; o != nil {
		return o
	}
	return &object{}
}

// require is follow for an object without which something is lost.
func (d *document) require(reference message) *object {
	o := d.follow(reference)
	if o.kind == 0 {
		d.damaged("A slide, sheet or table that it lists is missing.")
	}
	return o
}

// writeAll writes the body, sheets or slides in their order, and then every text that those did not lead to.
func (d *document) writeAll() {
	const sheets, sheetName = 1, 1
	const show, slideTree, slideNodes = 2, 3, 2
	const bodyStorage = 4
	root := cmp.Or(d.byID[documentID], &object{})
	switch {
	case root.kind == typePagesDocument:
		d.visit(d.follow(root.get(bodyStorage)), 0)
	case root.kind == typeDocument && d.meta.Type == keynote:
		for node := range d.require(root.get(show)).get(slideTree).all(slideNodes) {
			d.writeSlide(d.require(node), 0)
		}
	case root.kind == typeDocument:
		for reference := range root.all(sheets) {
			sheet := d.require(reference)
			if sheet.kind == typeShowOrSheet {
				d.text.Line(sheet.get(sheetName))
			}
			d.visit(sheet, 0)
		}
	default:
		d.damaged("The document has lost its main object.")
	}
	if d.meta.Type == keynote {
		d.prompts = map[string]bool{}
	}
	// Tables go first, since the texts of their cells are objects too.
	for _, o := range d.inOrder {
		if o.kind == typeTable {
			d.write(o)
		}
	}
	for _, o := range d.inOrder {
		d.write(o)
	}
	d.writeUnusedStrings()
}

func (d *document) writeSlide(node *object, depth int) {
	const children, slideField, isSkipped = 1, 2, 4
	if node.written || depth > maxDepth {
		return
	}
	node.written = true
	d.meta.Pages++
	if node.number(isSkipped) != 0 {
		d.meta.HiddenContent = true
	}
	const title, body, note, noteStorage, storageText = 5, 6, 27, 1, 3
	slide := d.require(node.get(slideField))
	d.visit(d.follow(slide.get(title)), 0)
	d.visit(d.follow(slide.get(body)), 0)
	if len(bytes.TrimSpace(d.follow(d.follow(slide.get(note)).get(noteStorage)).get(storageText))) > 0 {
		d.meta.HiddenContent = true
	}
	d.visit(slide, 0)
	for child := range node.all(children) {
		d.writeSlide(d.require(child), depth+1)
	}
}

// visit writes an object and what it owns, but does not stray into another slide or sheet.
func (d *document) visit(o *object, depth int) {
	if o.visited || depth > maxDepth {
		return
	}
	o.visited = true
	d.write(o)
	for id := range o.references.numbers() {
		owned := d.byID[id]
		if owned == nil {
			continue
		}
		switch owned.kind {
		case typeDocument, typeShowOrSheet, typeSlideNode, typeSlide, typeOldSlide, typeStylesheet, typeCalculationEngine:
		default:
			d.visit(owned, depth+1)
		}
	}
}

// write writes the text of one object, once.
func (d *document) write(o *object) {
	const commentText, commentAuthor, authorName = 1, 3, 1
	const address = 2
	const extension, chartTitle, categoryTitle, valueTitle = 10000, 23, 15, 16
	if o.written {
		return
	}
	switch o.kind {
	case typeStorage, typeOldStorage:
		d.writeStorage(o)
	case typeTable:
		d.writeTable(o)
	case typeComment:
		d.meta.HiddenContent = true
		d.text.Line(d.follow(o.get(commentAuthor)).get(authorName))
		d.text.Line(o.get(commentText))
	case typeHyperlink:
		d.text.Line(o.get(address))
	case typeChart:
		d.writeChart(o.get(extension))
	case typeChartTitle:
		d.text.Line(o.get(extension, chartTitle))
	case typeChartAxis:
		d.text.Line(o.get(extension, categoryTitle))
		d.text.Line(o.get(extension, valueTitle))
	default:
		return
	}
	o.written = true
}

func (d *document) writeChart(chart message) {
	const grid, rowName, columnName, gridRow, gridValue, numericValue = 7, 1, 2, 3, 1, 1
	for name := range chart.get(grid).all(columnName) {
		d.writeCell(name)
	}
	for name := range chart.get(grid).all(rowName) {
		d.writeCell(name)
	}
	for row := range chart.get(grid).all(gridRow) {
		d.text.Gap(textwriter.Line)
		for value := range row.all(gridValue) {
			if number, ok := value.float(numericValue); ok {
				d.writeCell(general(number))
			}
		}
	}
	d.text.Gap(textwriter.Line)
}

func (d *document) writeCell(text []byte) {
	d.text.Gap(textwriter.Cell)
	d.text.Text(text)
}

func general(number float64) []byte { return numfmt.Compile("General").Append(nil, number, false) }
