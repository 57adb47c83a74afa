package doc

import (
	"bytes"
	"sort"

	"custody/shared/extract/office/ole"
)

// A plc is an array of positions with an element between each two, [MS-DOC] 2.2.2.
type plc struct {
	ole.Data
	count, elementSize int64
}

func newPLC(data ole.Data, elementSize int64) plc {
	return plc{data, max(data.Len()-4, 0) / (4 + elementSize), elementSize}
}

func (p plc) position(i int64) int64 { return p.U32(4 * i) }

func (p plc) element(i int64) ole.Data {
	return p.Part(4*(p.count+1)+i*p.elementSize, p.elementSize)
}

// find returns the first element that ends after a position, or count.
func (p plc) find(position int64) int64 {
	return int64(sort.Search(int(p.count), func(i int) bool { return p.position(int64(i)+1) > position }))
}

// A piece is a run of characters that lie together in the stream, [MS-DOC] 2.9.177.
type piece struct {
	start, end int64
	fc, width  int64
	prm        int64
}

// readPieces parses the Clx, [MS-DOC] 2.9.38.
func (d *document) readPieces() {
	const clxtPrc, clxtPcdt = 1, 2
	const pcdSize, atFc, atPrm, fCompressed = 8, 2, 6, 1 << 30
	data := d.readTable(clx)
	for data.U8(0) == clxtPrc {
		d.prcs = append(d.prcs, data.Part(3, data.U16(1)))
		data = data.From(3 + data.U16(1))
	}
	var table plc
	switch {
	case data.U8(0) != clxtPcdt:
	case d.fib.version == word2:
		table = newPLC(data.Part(3, data.U16(1)), pcdSize)
	case data.U32(1) <= data.From(5).Len():
		table = newPLC(data.Part(5, data.U32(1)), pcdSize)
	}
	for i := range table.count {
		pcd := table.element(i)
		p := piece{start: table.position(i), end: table.position(i + 1), fc: pcd.U32(atFc), width: d.oldWidth(), prm: pcd.U16(atPrm)}
		switch {
		case d.fib.version != word97:
		case p.fc&fCompressed != 0:
			p.fc = p.fc &^ fCompressed / 2
		default:
			p.width = 2
		}
		if p.end < p.start {
			d.damaged("Its piece table is out of order.")
			break
		}
		d.pieces = append(d.pieces, p)
	}
	if len(d.pieces) == 0 {
		d.assumeOnePiece()
	}
}

// oldWidth returns the bytes of a character before Word 97, when the whole file had one width.
// Some editions of Word 6 and 95 store two.
func (d *document) oldWidth() int64 {
	if d.fib.version == word6 && d.fib.has(fExtChar) {
		return 2
	}
	return 1
}

// assumeOnePiece takes the text to lie in order, as it does unless it was fast-saved.
func (d *document) assumeOnePiece() {
	p := piece{fc: d.fib.U32(atFcMin), width: d.oldWidth()}
	for story := range int64(storyCount) {
		p.end += d.fib.storyLength(story)
	}
	if _, lcb := d.fib.locate(clx); d.fib.has(fComplex) || d.fib.version == word97 && lcb > 0 {
		d.damaged("Its piece table is lost, so its text may be incomplete or out of order.")
	}
	// Text of one byte a character has no NUL, and any other soon has one in a paragraph mark.
	if d.fib.version == word97 && bytes.IndexByte(ole.Slice(d.text, p.fc, min(p.end, 4096)), 0) >= 0 {
		p.width = 2
	}
	d.pieces = []piece{p}
}
