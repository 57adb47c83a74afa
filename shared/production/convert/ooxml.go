package convert

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"

	"custody/shared/backend/store"
	"custody/shared/evidence"
)

// Bounds on one XML part, on all of them, and on how deep their elements nest.
const maxPart, maxParts, maxDepth = 128 << 20, 512 << 20, 1000

// ooxml converts a DOCX, PPTX or XLSX. A Word document shows its tracked changes.
func (s *Source) ooxml(ctx context.Context, format officeFormat) (*Result, error) {
	var text readings
	path, err := s.libreOffice(ctx, format, func(w io.Writer) error { return isolate(w, s.Content, &text) })
	return &Result{Path: path, Shown: string(text.shown), Versions: []string{string(text.accepted), string(text.rejected)}}, err
}

// isolate copies a package without its links to the outside, and gathers its text.
func isolate(w io.Writer, content store.Content, text *readings) error {
	archive, err := zip.NewReader(content, content.Size())
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return evidence.Corrupt.Faultf("The document is encrypted or damaged, and cannot be laid out.")
	}
	out, room := zip.NewWriter(w), uint64(maxParts)
	for _, part := range archive.File {
		if extension := strings.ToLower(path.Ext(part.Name)); extension != ".xml" && extension != ".rels" {
			if err := out.Copy(part); err != nil {
				return err
			}
			continue
		}
		if part.UncompressedSize64 > min(maxPart, room) {
			return evidence.Limit.Faultf("The document's XML is too large to be laid out.")
		}
		room -= part.UncompressedSize64
		data, err := readPart(part)
		if err == nil {
			data, err = text.scan(data)
		}
		if evidence.FaultOf(err) != nil {
			return err
		} else if err != nil {
			// The decoder's own message may quote the document.
			return evidence.Corrupt.Faultf("A part of the document is damaged.")
		}
		to, err := out.CreateHeader(&zip.FileHeader{Name: part.Name})
		if err == nil {
			_, err = to.Write(data)
		}
		if err != nil {
			return err
		}
	}
	return out.Close()
}

// readPart returns a part in UTF-8. The only other encoding allowed is UTF-16 (ECMA-376-2, 6.2.5).
func readPart(part *zip.File) ([]byte, error) {
	r, err := part.Open()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	data, err := io.ReadAll(r)
	if err != nil || !bytes.HasPrefix(data, []byte("\xff\xfe")) && !bytes.HasPrefix(data, []byte("\xfe\xff")) {
		return data, err
	}
	data, err = unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM).NewDecoder().Bytes(data)
	if bytes.HasPrefix(data, []byte("<?xml")) {
		_, data, _ = bytes.Cut(data, []byte("?>"))
	}
	return data, err
}

// readings holds a document's text three times: with its tracked changes shown, accepted and rejected.
type readings struct{ shown, accepted, rejected []byte }

// fetching matches the instruction of a field that brings in something from outside.
var fetching = regexp.MustCompile(`(?i)^\s*(INCLUDE(PICTURE|TEXT)?|IMPORT|LINK|DDE(AUTO)?|DATABASE)\b`)

// scan adds a part's text, and returns the part without the external
// relationships and the instructions of fetching fields. A field keeps its last result.
func (s *readings) scan(data []byte) ([]byte, error) {
	decoder := xml.NewDecoder(bytes.NewReader(data))
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	var open []string
	var cuts [][2]int64
	// A field's instruction may be spread over several runs.
	var instruction []byte
	var instructionAt [][2]int64
	for {
		start := decoder.InputOffset()
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return without(data, cuts), nil
		} else if err != nil {
			return nil, err
		}
		switch token := token.(type) {
		case xml.StartElement:
			name := token.Name.Local
			if name == "Relationship" && strings.EqualFold(attribute(token, "TargetMode"), "External") {
				err = decoder.Skip()
				cuts = append(cuts, [2]int64{start, decoder.InputOffset()})
				break
			}
			open = append(open, name)
			if len(open) > maxDepth {
				return nil, evidence.Limit.Faultf("The document's XML is nested too deeply.")
			}
			if at := instrAttribute.FindIndex(data[start:decoder.InputOffset()]); at != nil && fetching.MatchString(attribute(token, "instr")) {
				cuts = append(cuts, [2]int64{start + int64(at[0]), start + int64(at[1])})
			}
			if name == "fldChar" {
				if fetching.Match(instruction) {
					cuts = append(cuts, instructionAt...)
				}
				instruction, instructionAt = nil, nil
			}
			s.add(sign(name), open)
		case xml.EndElement:
			if token.Name.Local == "p" || token.Name.Local == "si" {
				s.add("\n", open)
			}
			open = open[:len(open)-1]
		case xml.CharData:
			switch inside := open[max(0, len(open)-1):]; {
			case slices.Contains(inside, "t"), slices.Contains(inside, "delText"):
				s.add(string(token), open)
			case slices.Contains(inside, "instrText"), slices.Contains(inside, "delInstrText"):
				instruction, instructionAt = append(instruction, token...), append(instructionAt, [2]int64{start, decoder.InputOffset()})
			}
		}
		if err == nil && len(s.shown) > maxText {
			err = errTooLong()
		}
		if err != nil {
			return nil, err
		}
	}
}

var instrAttribute = regexp.MustCompile(`\s(\w+:)?instr\s*=\s*("[^"]*"|'[^']*')`)

// sign returns the character that an empty element stands for.
func sign(element string) string {
	switch element {
	case "tab":
		return "\t"
	case "br", "cr":
		return "\n"
	case "noBreakHyphen":
		return "-"
	}
	return ""
}

func (s *readings) add(text string, open []string) {
	// A Fallback repeats the Choice before it.
	if text == "" || slices.Contains(open, "Fallback") {
		return
	}
	s.shown = append(s.shown, text...)
	if !slices.Contains(open, "del") && !slices.Contains(open, "moveFrom") {
		s.accepted = append(s.accepted, text...)
	}
	if !slices.Contains(open, "ins") && !slices.Contains(open, "moveTo") {
		s.rejected = append(s.rejected, text...)
	}
}

func attribute(element xml.StartElement, name string) string {
	for _, a := range element.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

func without(data []byte, cuts [][2]int64) (kept []byte) {
	if len(cuts) == 0 {
		return data
	}
	slices.SortFunc(cuts, func(a, b [2]int64) int { return slices.Compare(a[:], b[:]) })
	var done int64
	for _, cut := range cuts {
		kept, done = append(kept, data[done:cut[0]]...), cut[1]
	}
	return append(kept, data[done:]...)
}
