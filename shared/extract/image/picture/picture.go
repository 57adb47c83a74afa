// Package picture reads the size and the written metadata of raster images,
// without decoding a pixel.
package picture

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"io"
	"strings"
	"time"
	"unicode"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/internal/charset"
)

// maxBlock bounds one block of metadata, and maxBlocks all of a file's together.
const maxBlock, maxBlocks = 4 << 20, 32 << 20

// Format returns the picture reader.
func Format() extract.Format {
	return extract.Format{Name: "picture", Version: 2, Sniff: Sniff, Read: read}
}

// MayHoldText reports whether a picture of this many pixels is worth OCR. Icons,
// logos and rules are not; a strip as wide as a line of text is.
func MayHoldText(width, height int64) bool {
	short, long := min(width, height), max(width, height)
	return short >= 12 && (long >= 300 || short*long >= 20_000)
}

func identify(head []byte) (mediaType string, parseFormat func(*picture)) {
	at := func(offset int, magics ...string) bool {
		for _, magic := range magics {
			if len(head) >= offset && bytes.HasPrefix(head[offset:], []byte(magic)) {
				return true
			}
		}
		return false
	}
	switch {
	case at(0, "\xff\xd8\xff"):
		return "image/jpeg", (*picture).jpeg
	case at(0, pngSignature):
		return "image/png", (*picture).png
	case at(0, "GIF87a", "GIF89a"):
		return "image/gif", (*picture).gif
	case at(0, "II*\x00", "MM\x00*", "II+\x00", "MM\x00+"):
		return "image/tiff", (*picture).tiff
	case at(0, "BM") && at(15, "\x00\x00\x00") && head[14] >= 12 && head[14] <= 124:
		return "image/bmp", (*picture).bmp
	case at(0, "RIFF") && at(8, "WEBP"):
		return "image/webp", (*picture).webp
	case at(4, "ftyp") && at(8, "heic", "heix", "heim", "heis", "hevc", "hevx"):
		return "image/heic", (*picture).heif
	case at(4, "ftyp") && at(8, "mif1", "msf1"):
		return "image/heif", (*picture).heif
	case at(4, "ftyp") && at(8, "avif", "avis"):
		return "image/avif", (*picture).heif
	}
	return "", nil
}

// Sniff is the Sniff of Format.
func Sniff(in *extract.Input) (evidence.Type, bool) {
	mediaType, parseFormat := identify(in.Head)
	return evidence.Type{MediaType: mediaType, Kind: evidence.Image}, parseFormat != nil
}

// A picture is one file as it is being read.
type picture struct {
	in   *extract.Input
	out  io.Writer
	meta *evidence.Metadata
	// said holds the values given so far: EXIF, IPTC and XMP mostly repeat each other.
	said     map[string]bool
	loaded   int64
	needsOCR bool
	fault    error
	// damagedBlock names the first kind of metadata that could not be read in full.
	damagedBlock string
}

func parse(in *extract.Input, text io.Writer, meta *evidence.Metadata) *picture {
	p := &picture{in: in, out: text, meta: meta, said: map[string]bool{}}
	if _, parseFormat := identify(in.Head); parseFormat != nil {
		parseFormat(p)
	}
	return p
}

func read(in *extract.Input, out extract.Output) error {
	p := parse(in, out, out.Meta())
	switch {
	case p.meta.ImageWidth == 0:
		return evidence.Corrupt.Faultf("The picture is damaged or cut short before its size is given.")
	case p.fault != nil:
		return p.fault
	case p.needsOCR && p.damagedBlock != "":
		// Any other exception would keep a sound picture from OCR, which asks MetadataFault again.
		return evidence.NeedsOCR.Faultf("The picture may hold text, which only OCR can read, and its %s metadata is damaged.",
			p.damagedBlock)
	case p.needsOCR:
		return evidence.NeedsOCR.Faultf("The picture may hold text, which only OCR can read.")
	}
	return p.metadataFault()
}

// MetadataFault returns the Fault for damage to a picture's metadata, or nil.
func MetadataFault(in *extract.Input) error {
	return parse(in, io.Discard, new(evidence.Metadata)).metadataFault()
}

func (p *picture) metadataFault() error {
	if p.damagedBlock == "" {
		return nil
	}
	return evidence.Partial.Faultf("The picture's %s metadata is damaged, so some of it may be missing.", p.damagedBlock)
}

func (p *picture) damaged(block string) { p.damagedBlock = cmp.Or(p.damagedBlock, block) }

// loadMetadata is load for bytes whose absence is damage to this kind of metadata.
func (p *picture) loadMetadata(block string, r io.ReaderAt, offset, size int64) []byte {
	data := p.load(r, offset, size)
	if data == nil && size != 0 {
		p.damaged(block)
	}
	return data
}

// page records one page's size. The first is the picture's.
func (p *picture) page(width, height int64) {
	if width <= 0 || height <= 0 {
		return
	}
	p.meta.Pages++
	if p.meta.Pages == 1 {
		p.meta.ImageWidth = width
		p.meta.ImageHeight = height
	}
	p.needsOCR = p.needsOCR || MayHoldText(width, height)
}

// load returns size bytes of r, or nil if they are not all there.
func (p *picture) load(r io.ReaderAt, offset, size int64) []byte {
	if offset < 0 || size <= 0 || size > p.in.Size-offset {
		return nil
	}
	if !p.afford(size) {
		return nil
	}
	data := make([]byte, size)
	if n, _ := r.ReadAt(data, offset); n < len(data) {
		return nil
	}
	return data
}

func (p *picture) afford(size int64) bool {
	if size > maxBlock || p.loaded+size > maxBlocks {
		p.fault = evidence.Limit.Faultf("The picture's metadata passes the limit of %d MiB a block or %d MiB in all.", maxBlock>>20,
			maxBlocks>>20)
		return false
	}
	p.loaded += size
	return true
}

// header fills buffer from the file, and reports whether it could.
func (p *picture) header(buffer []byte, offset int64) bool {
	if offset+int64(len(buffer)) <= int64(len(p.in.Head)) {
		copy(buffer, p.in.Head[offset:])
		return true
	}
	n, _ := p.in.ReadAt(buffer, offset)
	return n == len(buffer)
}

// The labels of the text's lines. The first four fill a column instead or as well.
const (
	created     = "Created"
	modified    = "Modified"
	author      = "Author"
	title       = "Title"
	description = "Description"
	comment     = "Comment"
	keywords    = "Keywords"
	copyright   = "Copyright"
)

// say records a value, unless it is blank, a repeat or a program's binary data.
func (p *picture) say(label, value string) {
	value = strings.TrimSpace(strings.TrimRight(value, "\x00"))
	if value == "" || strings.ContainsFunc(value, func(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) }) {
		return
	}
	switch {
	case label == created:
		setTime(&p.meta.Created, value)
		return
	case label == modified:
		setTime(&p.meta.Modified, value)
		return
	case label == author && p.meta.Author == "":
		p.meta.Author = value
	case label == title && p.meta.Title == "":
		p.meta.Title = value
	}
	if !p.said[value] {
		p.said[value] = true
		_, _ = io.WriteString(p.out, label+": "+value+"\n") // An Output keeps its own errors.
	}
}

func (p *picture) sayBytes(label string, value []byte) {
	value = bytes.TrimRight(value, "\x00")
	if bytes.IndexByte(value, 0) < 0 {
		p.say(label, charset.Decode(value, nil))
	}
}

func setTime(field *time.Time, value string) {
	for _, layout := range []string{
		"2006:01:02 15:04:05Z07:00", "2006:01:02 15:04:05", time.RFC3339, "2006-01-02T15:04:05",
		"2006-01-02T15:04Z07:00", "2006-01-02T15:04", time.DateTime, time.DateOnly, time.RFC1123Z,
	} {
		if t, err := time.Parse(layout, value); err == nil && field.IsZero() {
			*field = t.UTC()
		}
	}
}

// number reads an unsigned integer of up to eight bytes.
func number(order binary.ByteOrder, p []byte) (value int64) {
	for i, b := range p {
		if order == binary.BigEndian {
			i = len(p) - 1 - i
		}
		value |= int64(b) << (8 * i)
	}
	return value
}

func big(p []byte) int64    { return number(binary.BigEndian, p) }
func little(p []byte) int64 { return number(binary.LittleEndian, p) }
