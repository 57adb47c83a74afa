package picture

import (
	"bytes"
	"encoding/xml"
)

// iptc reads the datasets of the application record (IPTC IIM 4.2, chapter 6).
func (p *picture) iptc(data cursor) {
	const tagMarker, applicationRecord = 0x1c, 2
	for data.uint(1) == tagMarker {
		record, dataset, value := data.uint(1), data.uint(1), data.take(data.uint(2))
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
	const dc, basic, photoshop, exif = "http://purl.org/dc/elements/1.1/", "http://ns.adobe.com/xap/1.0/", "http://ns.adobe.com/photoshop/1.0/", "http://ns.adobe.com/exif/1.0/"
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
	for label := ""; ; {
		token, err := decoder.Token()
		if err != nil {
			return
		}
		switch token := token.(type) {
		case xml.StartElement:
			if own := xmpLabel(token.Name); own != "" {
				label = own
			}
			for _, attribute := range token.Attr {
				if own := xmpLabel(attribute.Name); own != "" {
					p.say(own, attribute.Value)
				}
			}
		case xml.EndElement:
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
