// Package plain reads text files of any size in any common character set:
// prose, logs, source code, CSV and JSON.
package plain

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"path"
	"strings"
	"sync"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/internal/charset"
)

const jsonType = "application/json"

// Format returns the reader. It claims all text, so it is asked last.
func Format() extract.Format {
	pool := &sync.Pool{New: func() any { return new(charset.Reader) }}
	return extract.Format{Name: "plain", Version: 2, Sniff: sniff, Read: func(in *extract.Input, out extract.Output) error {
		text := pool.Get().(*charset.Reader)
		defer pool.Put(text)
		text.Reset(in.Stream(), charset.OfMediaType(in.Declared))
		err := read(text, out)
		out.Meta().Charset = text.Choice().Name
		out.Meta().CharsetGuessed = text.Choice().Guessed
		return err
	}}
}

func sniff(in *extract.Input) (evidence.Type, bool) {
	// These are written in ASCII, but their words are not there to be read.
	for _, magic := range [...]string{"%!PS", "%PDF-", `{\rtf`, "/* XPM */"} {
		if bytes.HasPrefix(in.Head, []byte(magic)) {
			return evidence.Type{}, false
		}
	}
	if !charset.IsText(in.Head) {
		return evidence.Type{}, false
	}
	head := charset.Narrow(in.Head)
	suffix := strings.ToLower(path.Ext(in.Name))
	unnamed := suffix != ".txt" && suffix != ".log"
	switch {
	case suffix == ".tsv", suffix == ".tab", unnamed && isTable(head, '\t'):
		return evidence.Type{MediaType: "text/tab-separated-values", Kind: evidence.Spreadsheet}, true
	case isJSON(head):
		return evidence.Type{MediaType: jsonType, Kind: evidence.Document}, true
	case suffix == ".csv", strings.HasPrefix(in.Declared, "text/csv"), unnamed && isTable(head, ','):
		return evidence.Type{MediaType: "text/csv", Kind: evidence.Spreadsheet}, true
	}
	return evidence.Type{MediaType: "text/plain", Kind: evidence.Document}, true
}

// isTable reports whether the first five rows have the same three or more columns.
func isTable(head []byte, separator byte) bool {
	var rows, separators, want int
	quoted := false
	for _, c := range head {
		switch {
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == separator:
			separators++
		case c == '\n':
			if rows == 0 {
				want = separators
			}
			if separators != want || want < 2 {
				return false
			}
			rows++
			separators = 0
			if rows == 5 {
				return true
			}
		}
	}
	return false
}

// isJSON reports whether head is, or starts, a series of objects or arrays.
func isJSON(head []byte) bool {
	head = bytes.TrimSpace(head)
	if len(head) == 0 || head[0] != '{' && head[0] != '[' {
		return false
	}
	for values := json.NewDecoder(bytes.NewReader(head)); ; {
		if err := values.Decode(new(json.RawMessage)); err != nil {
			return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
		}
	}
}

func read(text *charset.Reader, out extract.Output) (fault error) {
	var escapes unescaper
	for first := true; ; first = false {
		run, err := text.Next()
		if errors.Is(err, io.EOF) {
			out.Write(escapes.held)
			return fault
		} else if err != nil {
			return err
		}
		if first && bytes.HasPrefix(bytes.TrimSpace(run), []byte("-----BEGIN PGP MESSAGE-----")) {
			fault = evidence.Encrypted.Faultf("The file is encrypted with PGP.")
		}
		if bytes.IndexByte(run, 0) >= 0 {
			var dropped bool
			run, dropped = withoutBinary(run)
			if dropped && fault == nil {
				fault = evidence.Partial.Faultf("The file starts as text, but also holds binary data that was not read.")
			}
		}
		if out.Meta().MediaType == jsonType {
			run = escapes.convert(run)
		}
		if _, err := out.Write(run); err != nil {
			return err
		}
	}
}

// withoutBinary drops zero bytes, and the lines that are not text even then.
func withoutBinary(run []byte) (text []byte, dropped bool) {
	run = bytes.ReplaceAll(run, []byte{0}, nil)
	if len(run) == 0 || charset.IsText(run) {
		return run, false
	}
	for line := range bytes.Lines(run) {
		if charset.IsText(line) {
			text = append(text, line...)
		}
	}
	return text, len(text) < len(run)
}
