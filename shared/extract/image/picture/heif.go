package picture

import (
	"bytes"
	"iter"
)

// A cursor reads big-endian fields in order. Past the end they are 0.
type cursor []byte

func (c *cursor) take(n int64) []byte {
	taken := (*c)[:min(n, int64(len(*c)))]
	*c = (*c)[len(taken):]
	return taken
}

func (c *cursor) uint(size int64) int64 { return big(c.take(size)) }

// version reads the start of a FullBox (ISO 14496-12 4.2).
func (c *cursor) version() int64 { return c.uint(4) >> 24 }

// id reads an item's id or a count, which is wider in a box's later versions.
func (c *cursor) id(wide bool) int64 {
	if wide {
		return c.uint(4)
	}
	return c.uint(2)
}

func (c cursor) boxes(kind string) iter.Seq[cursor] {
	return func(yield func(cursor) bool) {
		for size := c.uint(4); size >= 8; size = c.uint(4) {
			if name, body := c.take(4), c.take(size-8); string(name) == kind && !yield(body) {
				return
			}
		}
	}
}

func (c cursor) box(kind string) cursor {
	for body := range c.boxes(kind) {
		return body
	}
	return nil
}

// heif finds the meta box (ISO 14496-12 8.11.1).
func (p *picture) heif() {
	var header [16]byte
	for at := int64(0); p.header(header[:], at); {
		size := big(header[:4])
		if size == 1 {
			size = big(header[8:])
		}
		if size < 8 || size > p.in.Size-at {
			return
		}
		if string(header[4:8]) == "meta" {
			meta := cursor(p.load(p.in, at+8, size-8))
			meta.version()
			p.heifSize(meta)
			p.heifItems(meta)
			return
		}
		at += size
	}
}

// heifSize takes the largest extent (ISO 23008-12 6.5.3): the others are tiles and thumbnails.
func (p *picture) heifSize(meta cursor) {
	var width, height int64
	for extent := range meta.box("iprp").box("ipco").boxes("ispe") {
		extent.version()
		if w, h := extent.uint(4), extent.uint(4); w+h > width+height {
			width, height = w, h
		}
	}
	p.page(width, height)
}

// heifItems reads the EXIF and XMP items that iinf (8.11.6) names and iloc (8.11.3) places.
func (p *picture) heifItems(meta cursor) {
	parsers := map[int64]func([]byte){}
	info := meta.box("iinf")
	info.id(info.version() > 0)
	for entry := range info.boxes("infe") {
		id := entry.id(entry.version() > 2)
		entry.take(2) // item_protection_index
		switch kind := string(entry.take(4)); {
		case kind == "Exif":
			parsers[id] = func(data []byte) {
				block := cursor(data)
				block.take(block.uint(4)) // exif_tiff_header_offset
				p.exif(block)
			}
		case kind == "mime" && bytes.Contains(entry, []byte("application/rdf+xml")):
			parsers[id] = p.xmp
		}
	}

	places := meta.box("iloc")
	version, sizes := places.version(), places.uint(2)
	offsetSize, lengthSize, baseSize, indexSize := sizes>>12, sizes>>8&15, sizes>>4&15, sizes&15
	places.id(version > 1)
	for len(places) > 0 {
		id, inFile := places.id(version > 1), true
		if version > 0 {
			inFile = places.uint(2)&15 == 0
		} else {
			indexSize = 0
		}
		places.take(2) // data_reference_index
		base, count := places.uint(baseSize), places.uint(2)
		first := cursor(places.take(count * (indexSize + offsetSize + lengthSize)))
		if parse := parsers[id]; parse != nil && inFile {
			first.take(indexSize)
			parse(p.loadMetadata("EXIF or XMP", p.in, base+first.uint(offsetSize), first.uint(lengthSize)))
		}
	}
}
