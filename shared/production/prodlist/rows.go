package prodlist

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"iter"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"custody/shared/internal/charset"
)

type row struct {
	line  int
	cells []string
}

const (
	// maxLine refuses what is not a list at all, before it fills the memory.
	maxLine = 16 << 20
	// A DAT's separator is a control character, which becomes a pilcrow when it is copied from a screen.
	datSeparator, pilcrow = "\x14", "¶"
	datQuote              = "þ"
)

// rows yields each row with its cells trimmed. An error ends the sequence.
func rows(r io.Reader) iter.Seq2[row, error] {
	return func(yield func(row, error) bool) {
		const headSize = 64 << 10
		raw := bufio.NewReader(r)
		if magic, _ := raw.Peek(4); string(magic) == "PK\x03\x04" || string(magic) == "\xd0\xcf\x11\xe0" {
			yield(row{}, mistakef(1, "this is a workbook; save it as CSV"))
			return
		}
		in := bufio.NewReaderSize(&lineFeeds{in: charset.NewReader(raw)}, headSize)
		head, _ := in.Peek(headSize)
		if bytes.HasPrefix(bytes.TrimSpace(head), []byte(datQuote)) || bytes.Contains(head, []byte(datSeparator)) {
			datRows(in, yield)
		} else {
			csvRows(in, separatorOf(string(head)), yield)
		}
	}
}

// separatorOf returns the commonest separator in the first line that has a control number,
// or in the line before it, which is the header if there is one.
func separatorOf(head string) rune {
	var sample string
	for line := range strings.Lines(head) {
		words := strings.FieldsFunc(line, func(r rune) bool { return r != '-' && r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
		numbered := false
		for _, word := range words {
			numbered = numbered || controlNumber.MatchString(word)
		}
		if len(words) > 0 && (!numbered || sample == "") {
			sample = line
		}
		if numbered {
			break
		}
	}
	best := ','
	for _, separator := range ";\t|" {
		if strings.Count(sample, string(separator)) > strings.Count(sample, string(best)) {
			best = separator
		}
	}
	return best
}

func csvRows(in io.Reader, separator rune, yield func(row, error) bool) {
	reader := csv.NewReader(in)
	reader.Comma = separator
	reader.FieldsPerRecord = -1
	reader.TrimLeadingSpace = separator != '\t'
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return
		}
		if parse, ok := errors.AsType[*csv.ParseError](err); ok {
			err = mistakef(parse.StartLine, "a double quote is out of place or not closed; within a quoted value, write it twice")
		}
		if err != nil {
			yield(row{}, err)
			return
		}
		line, _ := reader.FieldPos(0)
		for _, cell := range cells {
			// Two stray quotes would make one value of all the rows between them.
			_, rest, _ := strings.Cut(cell, "\n")
			if next, _, found := strings.Cut(rest, string(separator)); found && controlNumber.MatchString(next) {
				yield(row{}, mistakef(line, "a double quote here is not closed, and takes in the next row"))
				return
			}
		}
		if !yield(tidy(line, cells), nil) {
			return
		}
	}
}

func datRows(in io.Reader, yield func(row, error) bool) {
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, maxLine)
	for line := 1; lines.Scan(); line++ {
		text := strings.ReplaceAll(lines.Text(), datQuote+pilcrow+datQuote, datQuote+datSeparator+datQuote)
		cells := strings.Split(text, datSeparator)
		for i, cell := range cells {
			cell, opened := strings.CutPrefix(strings.TrimSpace(cell), datQuote)
			cell, closed := strings.CutSuffix(cell, datQuote)
			if opened != closed {
				yield(row{}, mistakef(line, "a value lacks one of its two þ; the file may be cut short"))
				return
			}
			cells[i] = strings.ReplaceAll(cell, "®", " ")
		}
		if !yield(tidy(line, cells), nil) {
			return
		}
	}
	if err := lines.Err(); err != nil {
		yield(row{}, err)
	}
}

// tidy leaves single spaces between a cell's words, and nothing that cannot be seen.
func tidy(line int, cells []string) row {
	for i, cell := range cells {
		visible := strings.Map(func(r rune) rune {
			if unicode.Is(unicode.Cf, r) || unicode.IsControl(r) && !unicode.IsSpace(r) {
				return -1
			}
			return r
		}, norm.NFC.String(cell))
		cells[i] = strings.Join(strings.Fields(visible), " ")
	}
	return row{line, cells}
}

// lineFeeds turns CR and CRLF into LF, and refuses a line past maxLine.
type lineFeeds struct {
	in          io.Reader
	afterReturn bool
	length      int
}

func (l *lineFeeds) Read(p []byte) (int, error) {
	n, err := l.in.Read(p)
	kept := p[:0]
	for _, b := range p[:n] {
		second := b == '\n' && l.afterReturn
		l.afterReturn = b == '\r'
		l.length++
		if b == '\r' || b == '\n' {
			b = '\n'
			l.length = 0
		}
		if !second {
			kept = append(kept, b)
		}
	}
	if l.length > maxLine {
		return 0, mistakef(1, "a line is longer than %d MiB, so this is not a list", maxLine>>20)
	}
	return len(kept), err
}
