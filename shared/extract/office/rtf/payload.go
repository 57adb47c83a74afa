package rtf

import (
	"fmt"
	"io"
	"sort"
	"strings"

	"custody/shared/evidence"
	"custody/shared/extract/office/ole"
)

// maxRuns bounds the index of one payload. A run is normally 32 KiB.
const maxRuns = 1 << 19

// A payload is the data of a picture or an object. It remembers only where the
// digits lie and decodes them when asked, so its size costs no memory.
type payload struct {
	source *io.SectionReader
	// extension is a picture's type, and empty for an object.
	extension string
	runs      []run
	digits    int64
	cut       bool

	cached int
	cache  []byte
}

// A run is a stretch of hexadecimal text, or of \bin data, that ends at a digit count.
type run struct {
	offset, end int64
	length      int32
	binary      bool
}

func (p *payload) add(offset, length, digits int64, binary bool) {
	p.cut = p.cut || len(p.runs) == maxRuns
	if digits > 0 && !p.cut {
		p.digits += digits
		p.runs = append(p.runs, run{offset, p.digits, int32(length), binary})
	}
}

func (p *payload) addHex(offset int64, text []byte) {
	digits := int64(0)
	for _, c := range text {
		if nibble(c) < 16 {
			digits++
		}
	}
	p.add(offset, int64(len(text)), digits, false)
}

func (p *payload) addBinary(offset, length int64) {
	const runSize = 32 << 10
	for end := min(offset+length, p.source.Size()); offset < end; offset += runSize {
		n := min(end-offset, runSize)
		p.add(offset, n, 2*n, true)
	}
}

// load returns the digit values from a position to the end of its run.
func (p *payload) load(digit int64) []byte {
	i := sort.Search(len(p.runs), func(i int) bool { return p.runs[i].end > digit })
	if i == len(p.runs) {
		return nil
	}
	r := p.runs[i]
	if p.cache == nil || p.cached != i {
		raw := ole.Slice(p.source, r.offset, int64(r.length))
		digits := p.cache[:0]
		for _, c := range raw {
			if r.binary {
				digits = append(digits, c>>4, c&15)
			} else if value := nibble(c); value < 16 {
				digits = append(digits, value)
			}
		}
		p.cached = i
		p.cache = digits
	}
	return ole.Data(p.cache).From(int64(len(p.cache)) - (r.end - digit))
}

func (p *payload) ReadAt(to []byte, offset int64) (n int, err error) {
	for n < len(to) {
		digits := p.load(2 * (offset + int64(n)))
		if len(digits) == 1 {
			digits = []byte{digits[0]}
			digits = append(digits, ole.Data(p.load(2*(offset+int64(n))+1)).Part(0, 1)...)
		}
		if len(digits) < 2 {
			return n, io.EOF
		}
		for ; len(digits) >= 2 && n < len(to); digits, n = digits[2:], n+1 {
			to[n] = digits[0]<<4 | digits[1]
		}
	}
	return n, nil
}

func (p *parser) emit(data *payload) error {
	file := ole.Embedded{Data: io.NewSectionReader(data, 0, data.digits/2)}
	if data.cut {
		file.Damage = evidence.Corrupt.Faultf("The embedded file is cut short.")
	}
	switch {
	case file.Data.Size() == 0:
		return nil
	case data.extension != "":
		return p.art.Picture(data.extension, file)
	}
	if !unwrapObject(&file) {
		return nil
	}
	p.objects++
	p.previewed = true
	return ole.EmitFile(p.out, fmt.Sprintf("object/%d", p.objects), fmt.Sprintf("object%d", p.objects), file)
}

// unwrapObject narrows file to the native data of its EmbeddedObject, [MS-OLEDS]
// 2.2.5. It returns false for a link, which holds no file.
func unwrapObject(file *ole.Embedded) bool {
	const atFormatID, atClassName, linked, embedded = 4, 8, 1, 2
	head := ole.Slice(file.Data, 0, 4<<10)
	if head.U32(atFormatID) != embedded {
		return head.U32(atFormatID) != linked
	}
	class := head.Part(atClassName+4, head.U32(atClassName))
	at := int64(atClassName)
	for range len([...]string{"ClassName", "TopicName", "ItemName"}) {
		at += 4 + head.U32(at)
	}
	size := head.U32(at)
	start := at + 4
	if start > head.Len() {
		return true
	}
	if size > file.Data.Size()-start {
		size = file.Data.Size() - start
		file.Damage = evidence.Corrupt.Faultf("The embedded file is cut short.")
	}
	file.Data = io.NewSectionReader(file.Data, start, size)
	if strings.EqualFold(string(class), "Package\x00") {
		inner := ole.UnwrapNative(file.Data)
		file.Name = inner.Name
		file.Data = inner.Data
		if inner.Damage != nil {
			file.Damage = inner.Damage
		}
	}
	return size > 0
}
