package picture

import (
	"bufio"
	"bytes"
	"hash/crc32"
	"io"
	"strings"

	"github.com/klauspost/compress/zlib"
)

const (
	pngSignature = "\x89PNG\r\n\x1a\n"
	exifPrefix   = "Exif\x00\x00"
)

// jpeg reads the marker segments before the first scan (ITU T.81 B.1.1).
func (p *picture) jpeg() {
	// The markers of table B.1.
	const (
		sof0  = 0xc0
		dht   = 0xc4
		jpg   = 0xc8
		dac   = 0xcc
		sof15 = 0xcf
		rst0  = 0xd0
		eoi   = 0xd9
		sos   = 0xda
		app1  = 0xe1
		app13 = 0xed
		com   = 0xfe
	)
	var header [4]byte
	for at, stray := int64(2), 0; stray < 1<<16 && p.header(header[:], at); {
		marker, size := header[1], big(header[2:])-2
		if header[0] != 0xff || marker == 0xff || marker < sof0 || marker >= rst0 && marker < eoi {
			at++ // Viewers pass over fill and stray bytes.
			stray++
			continue
		}
		switch at += 4; {
		case marker == sos || marker == eoi:
			return
		case marker <= sof15 && marker != dht && marker != jpg && marker != dac:
			if frame := p.load(p.in, at, 5); frame != nil && p.meta.Pages == 0 {
				p.page(big(frame[3:5]), big(frame[1:3]))
			}
		case marker == app1:
			data := p.loadMetadata("EXIF or XMP", p.in, at, size)
			if exif, ok := bytes.CutPrefix(data, []byte(exifPrefix)); ok {
				p.exif(exif)
			} else if packet, ok := bytes.CutPrefix(data, []byte("http://ns.adobe.com/xap/1.0/\x00")); ok {
				p.xmp(packet)
			}
		case marker == app13:
			// Photoshop's resource 0x0404, with an empty name, and then its length.
			_, after, _ := bytes.Cut(p.loadMetadata("IPTC", p.in, at, size), []byte("8BIM\x04\x04\x00\x00"))
			resource := cursor(after)
			p.iptc(resource.take(resource.uint(4)))
		case marker == com:
			p.sayBytes(comment, p.loadMetadata("comment", p.in, at, size))
		}
		at += max(size, 0)
	}
}

// png reads the chunks of the PNG specification, 11.2 and 11.3.
func (p *picture) png() {
	var header [8]byte
	for at := int64(len(pngSignature)); p.header(header[:], at); {
		size := big(header[:4])
		switch at += 8; string(header[4:]) {
		case "IHDR":
			if data := p.load(p.in, at, 8); data != nil && p.meta.Pages == 0 {
				p.page(big(data[:4]), big(data[4:]))
			}
		case "tEXt", "zTXt", "iTXt":
			p.pngText(header[4], at, size)
		case "eXIf":
			p.exif(bytes.TrimPrefix(p.pngChunk("EXIF", at, size), []byte(exifPrefix)))
		case "IEND":
			return
		}
		at += size + 4 // The CRC.
	}
}

// pngChunk returns the data of a chunk of metadata, and checks it against its CRC (5.3).
func (p *picture) pngChunk(block string, at, size int64) []byte {
	const typeSize, crcSize = 4, 4
	chunk := p.loadMetadata(block, p.in, at-typeSize, typeSize+size+crcSize)
	if chunk == nil {
		return nil
	}
	if int64(crc32.ChecksumIEEE(chunk[:typeSize+size])) != big(chunk[typeSize+size:]) {
		p.damaged(block)
	}
	return chunk[typeSize:][:size]
}

func (p *picture) pngText(kind byte, at, size int64) {
	const maxKeyword, xmpKeyword = 80, "XML:com.adobe.xmp"
	keyword, _, _ := bytes.Cut(p.load(p.in, at, min(size, maxKeyword)), []byte{0})
	label := strings.Title(string(keyword)) //nolint:staticcheck // Keywords are Latin-1 words.
	switch label {
	case author, title, description, comment, copyright, keywords, "Disclaimer", "Warning", "Source":
	case "Creation Time":
		label = created
	default:
		if string(keyword) != xmpKeyword {
			return // Programs keep their own state under other keywords.
		}
	}
	_, text, _ := bytes.Cut(p.pngChunk("text", at, size), []byte{0})
	compressed := false
	switch {
	case kind == 'z' && len(text) > 0:
		compressed = true
		text = text[1:]
	case kind == 'i' && len(text) > 1:
		// A flag, a method, a language and a translated keyword come first.
		parts := bytes.SplitN(text[2:], []byte{0}, 3)
		compressed = text[0] != 0
		text = parts[len(parts)-1]
	}
	if compressed {
		r, err := zlib.NewReader(bytes.NewReader(text))
		if err != nil || p.fault != nil {
			p.damaged("text")
			return
		}
		text, err = io.ReadAll(io.LimitReader(r, maxBlock+1))
		if err != nil {
			p.damaged("text")
		}
		if !p.afford(int64(len(text))) {
			return
		}
	}
	if string(keyword) == xmpKeyword {
		p.xmp(text)
	} else {
		p.sayBytes(label, text)
	}
}

// gif reads the Logical Screen Descriptor and Comment Extensions (GIF89a, 18 and 24).
func (p *picture) gif() {
	const extension, image, commentLabel = 0x21, 0x2c, 0xfe
	r := bufio.NewReader(p.in.Stream())
	take := func(n int) []byte {
		data, _ := r.Peek(n)
		_, _ = r.Discard(len(data))
		return data
	}
	skipColours := func(flags byte) {
		if flags&0x80 != 0 {
			take(6 << (flags & 7))
		}
	}
	screen := take(13)
	if len(screen) < 13 {
		return
	}
	p.page(little(screen[6:8]), little(screen[8:10]))
	skipColours(screen[10])
	for {
		isComment := false
		switch little(take(1)) {
		case extension:
			isComment = little(take(1)) == commentLabel
		case image:
			take(8) // Its place and size.
			skipColours(byte(little(take(1))))
			take(1) // The LZW code size.
		default:
			return
		}
		var text []byte
		for size := little(take(1)); size > 0; size = little(take(1)) {
			data := take(int(size))
			if isComment && int64(len(data)) < size {
				p.damaged("comment")
			}
			if isComment && p.afford(size) {
				text = append(text, data...)
			}
		}
		p.sayBytes(comment, text)
	}
}

// bmp reads a BITMAPCOREHEADER or BITMAPINFOHEADER ([MS-WMF] 2.2.2.2, 2.2.2.3).
func (p *picture) bmp() {
	const fileHeaderSize, coreHeaderSize = 14, 12
	switch info := p.load(p.in, fileHeaderSize, coreHeaderSize); {
	case info == nil:
	case info[0] == coreHeaderSize:
		p.page(little(info[4:6]), little(info[6:8]))
	default:
		height := int64(int32(little(info[8:12]))) // Negative when the top row comes first.
		p.page(little(info[4:8]), max(height, -height))
	}
}

// webp reads the chunks of RFC 9649 2.5 to 2.7.
func (p *picture) webp() {
	var header [8]byte
	for at := int64(12); p.header(header[:], at) && header[0] != 0; {
		kind, size := string(header[:4]), little(header[4:])
		at += 8
		var start [10]byte
		copy(start[:], p.load(p.in, at, min(size, int64(len(start)))))
		switch {
		case kind == "EXIF":
			p.exif(bytes.TrimPrefix(p.loadMetadata("EXIF", p.in, at, size), []byte(exifPrefix)))
		case kind == "XMP ":
			p.xmp(p.loadMetadata("XMP", p.in, at, size))
		case p.meta.Pages > 0 || size > p.in.Size-at && at+int64(len(start)) > p.in.Size:
		case kind == "VP8X":
			p.page(little(start[4:7])+1, little(start[7:10])+1)
		case kind == "VP8 ":
			p.page(little(start[6:8])&0x3fff, little(start[8:10])&0x3fff)
		case kind == "VP8L":
			bits := little(start[1:5])
			p.page(bits&0x3fff+1, bits>>14&0x3fff+1)
		}
		at += size + size&1
	}
}
