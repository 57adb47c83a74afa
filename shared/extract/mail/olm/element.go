package olm

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"iter"
	"regexp"
	"strconv"
	"unicode/utf16"

	"custody/shared/evidence"
	"custody/shared/extract/internal/bundle"
	"custody/shared/internal/charset"
)

// maxXML bounds one XML file, which is held in memory. Attachments lie outside it.
const maxXML = 256 << 20

// An element is an item or one of its fields.
type element struct {
	XMLName    xml.Name
	Attributes []xml.Attr `xml:",any,attr"`
	Text       string     `xml:",chardata"`
	Children   []element  `xml:",any"`
}

// child returns the first child with this name, or else an empty element.
func (e *element) child(name string) *element {
	for i := range e.Children {
		if e.Children[i].XMLName.Local == name {
			return &e.Children[i]
		}
	}
	return new(element)
}

func (e *element) attribute(name string) string {
	for _, a := range e.Attributes {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

// walk visits e's descendants in order.
func (e *element) walk(visit func(*element)) {
	for i := range e.Children {
		visit(&e.Children[i])
		e.Children[i].walk(visit)
	}
}

// items yields the children of a file's root, if that is a list of Outlook's items. An error ends the sequence.
func items(f *bundle.File) iter.Seq2[*element, error] {
	return func(yield func(*element, error) bool) {
		data, damage := load(f)
		decoder := xml.NewDecoder(bytes.NewReader(data))
		decoder.Strict = false
		decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
		declared, err := eachItem(decoder, func(item *element) bool { return yield(item, nil) })
		switch {
		case errors.Is(err, errStopped):
		case damage != nil:
			yield(nil, damage)
		case err != nil:
			// The decoder's own message may quote the mail.
			yield(nil, evidence.Corrupt.Faultf("its XML is damaged"))
		case declared > 0:
			yield(nil, evidence.Corrupt.Faultf("it lacks %d of the items that it counts", declared))
		}
	}
}

var errStopped = errors.New("the caller wants no more items")

// eachItem returns how many more items the root counts than it holds.
func eachItem(decoder *xml.Decoder, visit func(*element) bool) (lacking int, err error) {
	for inRoot := false; ; {
		token, err := decoder.Token()
		if inRoot && errors.Is(err, io.EOF) {
			return lacking, nil
		}
		if err != nil {
			return 0, err
		}
		start, ok := token.(xml.StartElement)
		switch {
		case !ok:
		case !inRoot:
			inRoot = true
			lacking, _ = strconv.Atoi((&element{Attributes: start.Attr}).attribute("elementCount"))
			if root := start.Name.Local; classOf(root[:len(root)-1]) == "" {
				return 0, nil
			}
		default:
			item := new(element)
			if err := decoder.DecodeElement(item, &start); err != nil {
				return 0, err
			}
			lacking--
			if !visit(item) {
				return 0, errStopped
			}
		}
	}
}

// load returns as much of a file as can be read, in the characters that XML allows.
func load(f *bundle.File) ([]byte, error) {
	r, err := f.Open()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	data, err := io.ReadAll(io.LimitReader(charset.NewReader(r), maxXML+1))
	if len(data) > maxXML {
		err = evidence.Limit.Faultf("the limit is %d MB for one XML file", maxXML>>20)
	}
	if bytes.Contains(data, []byte("&#")) {
		data = references.ReplaceAllFunc(data, mendReferences)
	}
	return bytes.Map(allowed, data), err
}

// allowed turns into a space each character that a mail may hold and XML may not.
func allowed(r rune) rune {
	if r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xFFFE || r == 0xFFFF {
		return ' '
	}
	return r
}

var references = regexp.MustCompile(`(&#(x[0-9A-Fa-f]{1,4}|\d{1,5});)+`)

// mendReferences writes a run of numeric references again, with surrogates paired and controls as spaces.
func mendReferences(run []byte) []byte {
	var units []uint16
	for reference := range bytes.SplitSeq(run[:len(run)-1], []byte(";")) {
		digits, isHex := bytes.CutPrefix(reference[len("&#"):], []byte("x"))
		base := 10
		if isHex {
			base = 16
		}
		code, _ := strconv.ParseUint(string(digits), base, 32)
		units = utf16.AppendRune(units, rune(code))
		if utf16.IsSurrogate(rune(code)) {
			units[len(units)-1] = uint16(code)
		}
	}
	var mended []byte
	for _, r := range utf16.Decode(units) {
		mended = append(strconv.AppendInt(append(mended, "&#"...), int64(allowed(r)), 10), ';')
	}
	return mended
}
