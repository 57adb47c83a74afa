package picture

import (
	"bytes"
	"encoding/xml"

	"golang.org/x/net/html/charset"
)

// iptc reads the datasets of the application record (IPTC IIM 4.2, chapter 6).
func (p *picture) iptc(data cursor) {
	const tagMarker, applicationRecord = 0x1c, 2
	// With this bit, a size only says how long the real size is.
	const extended = 0x8000
	if len(data) > 0 && data[0] != tagMarker && data[0] != 0 {
		p.damaged("IPTC")
	}
	for data.uint(1) == tagMarker {
		record := data.uint(1)
		dataset := data.uint(1)
		size := data.uint(2)
		if size&extended != 0 {
			size = data.uint(min(size&^extended, 4))
		}
		value := data.take(size)
		if int64(len(value)) < size {
			p.damaged("IPTC")
		}
		if record != applicationRecord {
			continue
		}
		switch dataset {
		case 5, 105: // Object Name, Headline
			p.sayBytes(title, value)
		case 25:
			p.sayBytes(keywords, value)
		case 80: // By-line
			p.sayBytes(author, value)
		case 116:
			p.sayBytes(copyright, value)
		case 120: // Caption
			p.sayBytes(description, value)
		}
	}
}

func xmpLabel(name xml.Name) string {
	const (
		dc        = "http://purl.org/dc/elements/1.1/"
		basic     = "http://ns.adobe.com/xap/1.0/"
		photoshop = "http://ns.adobe.com/photoshop/1.0/"
		exif      = "http://ns.adobe.com/exif/1.0/"
	)
	switch name.Space + name.Local {
	case dc + "creator":
		return author
	case dc + "title", photoshop + "Headline":
		return title
	case dc + "description":
		return description
	case dc + "subject":
		return keywords
	case dc + "rights":
		return copyright
	case exif + "UserComment":
		return comment
	case basic + "CreateDate", photoshop + "DateCreated", exif + "DateTimeOriginal":
		return created
	case basic + "ModifyDate":
		return modified
	}
	return ""
}

// xmp reads the properties that people write, as elements or as attributes.
func (p *picture) xmp(packet []byte) {
	decoder := xml.NewDecoder(bytes.NewReader(packet))
	decoder.Strict = false
	decoder.CharsetReader = charset.NewReaderLabel
	label := ""
	depth := 0
	closed := false
	for {
		token, err := decoder.Token()
		if err != nil {
			// Writers pad a packet with all sorts of bytes after its last element.
			if padding := closed && depth == 0; !padding && len(bytes.Trim(packet, "\x00 \t\r\n")) > 0 {
				p.damaged("XMP")
			}
			return
		}
		switch token := token.(type) {
		case xml.StartElement:
			depth++
			if own := xmpLabel(token.Name); own != "" {
				label = own
			}
			for _, attribute := range token.Attr {
				if own := xmpLabel(attribute.Name); own != "" {
					p.say(own, attribute.Value)
				}
			}
		case xml.EndElement:
			depth--
			closed = true
			if xmpLabel(token.Name) != "" {
				label = ""
			}
		case xml.CharData:
			if label != "" {
				p.say(label, string(token))
			}
		}
	}
}
