// Package rtf reads the Rich Text Format (specification 1.9.1), as a file and
// as the body of a mail.
package rtf

import (
	"bytes"
	"io"
	"strings"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/office/ole"
)

// Format returns the reader.
func Format() extract.Format {
	return extract.Format{
		Name: "rtf", Version: 2,
		Sniff: func(in *extract.Input) (evidence.Type, bool) {
			return evidence.Type{MediaType: "application/rtf", Kind: evidence.Document}, start(in.Head) >= 0
		},
		Read: func(in *extract.Input, out extract.Output) error {
			at := int64(start(in.Head))
			return parse(io.NewSectionReader(in, at, in.Size-at), out, false)
		},
	}
}

// start returns the offset of the opening brace, or -1. Word asks for no more than `{\rt`.
func start(head []byte) int {
	rest := bytes.TrimLeft(bytes.TrimPrefix(head, []byte("\xef\xbb\xbf")), " \t\r\n")
	if !bytes.HasPrefix(rest, []byte(`{\rt`)) && !bytes.HasPrefix(rest, []byte(`{\urtf`)) && !bytes.HasPrefix(rest, []byte(`{\pwd`)) {
		return -1
	}
	return len(head) - len(rest)
}

// A Body is what the RTF body of a mail holds.
type Body struct {
	// Content is in UTF-8, whatever a meta element inside it says.
	Content string
	// IsHTML is set if Content is the HTML that the RTF encapsulated
	// ([MS-OXRTFEX]). Otherwise it is plain text, encapsulated or converted.
	IsHTML        bool
	HiddenContent bool
	// Files are the pictures and objects stored in the RTF itself.
	Files []File
}

// A File is a picture or object inside a Body. Its fields suit Output.Child.
type File struct {
	Child extract.Child
	Write func(io.Writer) error
}

// MailBody reads a decompressed RTF body. With a Fault it still returns what could be read.
func MailBody(rtf []byte) (Body, error) {
	source := ole.InMemory(rtf)
	var c collector
	html := fromHTML(source)
	err := parse(source, &c, html)
	return Body{Content: c.String(), IsHTML: html, HiddenContent: c.meta.HiddenContent, Files: c.files}, err
}

// fromHTML looks for \fromhtml among the header's first tokens, [MS-OXRTFEX] 2.2.3.1.
func fromHTML(source *io.SectionReader) bool {
	s := newScanner(io.NewSectionReader(source, 0, min(source.Size(), 512)))
	for range 20 {
		if s.next() == controlWord && string(s.text) == "fromhtml" {
			return true
		}
	}
	return false
}

type collector struct {
	strings.Builder
	meta  evidence.Metadata
	files []File
}

func (c *collector) Meta() *evidence.Metadata { return &c.meta }

func (c *collector) Child(child extract.Child, write func(io.Writer) error) error {
	c.files = append(c.files, File{child, write})
	return nil
}
