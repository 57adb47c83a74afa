// Package xmltext reads the text of any XML file, well formed or not: character
// data, comments and attribute values. It expands no entity and fetches nothing.
package xmltext

import (
	"bytes"
	"cmp"
	"io"
	"path"
	"strconv"
	"strings"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/internal/mimecodec"
	"custody/shared/extract/internal/tagscan"
	"custody/shared/internal/charset"
)

// Format returns the reader. It must be asked after that of HTML.
func Format() extract.Format {
	return extract.Format{Name: "xml", Version: 2, Sniff: sniff, Read: read}
}

func sniff(in *extract.Input) (evidence.Type, bool) {
	typ := evidence.Type{MediaType: "application/xml", Kind: evidence.Document}
	head := bytes.TrimSpace(charset.Narrow(in.Head))
	if !bytes.HasPrefix(head, []byte("<")) || !charset.IsText(in.Head) {
		return typ, false
	}
	s := tagscan.Of(head)
	token := s.Next()
	for token != tagscan.StartTag && token != tagscan.End {
		token = s.Next()
	}
	if string(s.Name) == "svg" {
		typ.MediaType = "image/svg+xml"
	}
	// Chat logs and quoted addresses also start with "<", but never close it.
	return typ, bytes.HasPrefix(head, []byte("<?xml")) || token == tagscan.StartTag && (strings.EqualFold(path.Ext(in.Name), ".xml") ||
		bytes.Contains(head, []byte(" xmlns")) || bytes.Contains(bytes.ToLower(head), []byte("</"+string(s.Name)+">")))
}

type reader struct {
	tagscan.Scanner
	text  tagscan.Layout
	out   extract.Output
	files int
	// drawing is set for SVG, whose attributes are geometry.
	drawing bool
	fault   error
}

func read(in *extract.Input, out extract.Output) error {
	r := reader{out: out, drawing: out.Meta().MediaType == "image/svg+xml"}
	declared := tagscan.DeclaredEncoding(in.Head)
	if declared == nil {
		declared = charset.OfMediaType(in.Declared)
	}
	decoded := charset.NewEvidenceReader(in.Stream(), declared)
	r.Reset(decoded)
	r.text.Reset(out)
	// Only the root is watched for its end, since SGML leaves other elements open.
	var root string
	var open int
	var err error
	for token := r.Next(); token != tagscan.End && err == nil; token = r.Next() {
		switch token {
		case tagscan.StartTag:
			if root == "" {
				root = string(r.Name)
			}
			if string(r.Name) == root && !r.SelfClosing {
				open++
			}
			r.text.Break(gap(r.Name))
			err = r.attributes()
		case tagscan.EndTag:
			if string(r.Name) == root {
				open--
			}
			r.text.Break(gap(r.Name))
		case tagscan.Comment:
			r.text.Break(tagscan.Line)
			r.text.Add(r.Text, false)
			r.text.Break(tagscan.Line)
		default:
			err = r.characters()
		}
		err = cmp.Or(err, r.text.Err())
	}
	out.Meta().Charset = decoded.Choice().Name
	out.Meta().CharsetGuessed = decoded.Choice().Guessed
	if open > 0 || r.Unfinished {
		r.fault = cmp.Or(r.fault, evidence.Corrupt.Faultf("The XML ends before its root element does."))
	}
	return cmp.Or(err, r.text.Close(), r.Err(), r.fault)
}

// gap returns what an element puts between words. Those that only style a run
// of text put nothing, as they may start in the middle of one.
func gap(name []byte) tagscan.Gap {
	switch string(name) {
	case "b", "i", "u", "em", "strong", "span", "font", "text:span", "html:b", "html:i", "html:font":
		return 0
	case "w:p", "w:br", "w:cr", "w:tab", "w:tc", "w:instrtext", "w:deltext", "w:bindata":
		return tagscan.Line
	}
	if bytes.HasPrefix(name, []byte("w:")) || bytes.HasPrefix(name, []byte("wx:")) {
		return 0
	}
	return tagscan.Line
}

func (r *reader) attributes() error {
	r.fault = cmp.Or(r.fault, r.CutTag())
	styling := r.drawing || gap(r.Name) == 0 || bytes.HasPrefix(r.Name, []byte("w:"))
	for name, value := range r.Attributes() {
		if _, data, ok := tagscan.DataURL(value); ok || tagscan.Opaque(value) {
			if !ok {
				data = value
			}
			if err := r.child(func(w io.Writer) error { return cmp.Or(r.CutTag(), tagscan.WriteBase64(w, data)) }); err != nil {
				return err
			}
		} else if len(value) > 0 && meaningful(name, styling && len(r.Name) > 1 || r.drawing) {
			r.text.Break(tagscan.Space)
			r.text.Add(value, false)
			r.text.Break(tagscan.Space)
		}
	}
	return nil
}

func meaningful(name []byte, styling bool) bool {
	prefix, local, found := bytes.Cut(name, []byte(":"))
	if !found {
		local = prefix
	}
	switch string(prefix) {
	case "xmlns", "xsi", "xml", "style", "fo":
		return false
	}
	switch string(local) {
	case "author", "title", "alt", "label", "aria-label", "href":
		return true
	}
	return !styling
}

// characters writes text, or reports it as a child if it is a file in base64.
func (r *reader) characters() error {
	if !tagscan.Opaque(r.Text) {
		r.text.Add(r.Text, false)
		return nil
	}
	more := true
	decode := func(w io.Writer) (err error) {
		decoder := mimecodec.Decoder{Encoding: mimecodec.Base64}
		for more && err == nil {
			_, err = w.Write(decoder.Append(nil, bytes.Join(bytes.Fields(r.Text), nil)))
			more = r.Continues() && r.Next() != tagscan.End
		}
		if err == nil && decoder.Damaged() {
			return tagscan.DamagedBase64()
		}
		return err
	}
	// The second call passes over whatever the first did not get to.
	err := r.child(decode)
	_ = decode(io.Discard)
	return err
}

func (r *reader) child(write func(io.Writer) error) error {
	r.files++
	name := "embedded-" + strconv.Itoa(r.files)
	return r.out.Child(extract.Child{Locator: name, Path: name}, write)
}
