// Package listfile reads a list as people save it from Word, Excel or a review
// platform: one entry a line, or one column of a table with headings.
package listfile

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"custody/shared/internal/charset"
)

const (
	maxLine = 1 << 20
	// headingLines is how far down the headings are looked for.
	headingLines = 20
)

// A Format describes one kind of list.
type Format struct {
	// Headings may head the column, in order of preference. They are in lower case, with only letters.
	Headings []string
	// Ambiguous are the Headings that could also be an entry. Alone on a line, such a word is a
	// heading only if it is the first entry, or follows a title and a blank line.
	Ambiguous []string
	// QuotesMatter is set if quotes round a whole line are part of the entry.
	QuotesMatter bool
	// Above, unless it is nil, is given each line above the headings. Such a line is usually
	// a title, but is an entry where two lists were pasted together.
	Above func(Entry) error
}

// An Entry is one line's value. It is never blank.
type Entry struct {
	Line int
	Text string
}

// Read calls visit for each entry. It returns the number of the line that it took for the
// headings, or 0. That line and those above it hold no entries.
func (f Format) Read(file io.Reader, visit func(Entry) error) (headingLine int, err error) {
	text := bufio.NewReader(charset.NewReader(file))
	start, _ := text.Peek(512)
	if isDocument(start) {
		return 0, errors.New("it is not a text file; save it as plain text or CSV")
	}
	lines := &lineReader{scanner: bufio.NewScanner(text)}
	lines.scanner.Buffer(nil, maxLine)
	lines.scanner.Split(splitLines)
	for len(lines.ahead) < headingLines && lines.scanner.Scan() {
		lines.ahead = append(lines.ahead, lines.scanner.Text())
	}
	t := f.findHeadings(lines.ahead)
	for range t.line {
		line, _ := lines.next()
		text := table{}.unquote(trim(strings.TrimRight(line, ",;\t ")))
		if f.Above == nil || lines.number == t.line || text == "" {
			continue
		}
		if err := f.Above(Entry{Line: lines.number, Text: text}); err != nil {
			return t.line, err
		}
	}
	if t.delimiter == "," || t.delimiter == ";" {
		err = t.readCSV(lines, visit)
	} else {
		err = t.readLines(lines, visit)
	}
	if errors.Is(lines.scanner.Err(), bufio.ErrTooLong) {
		return t.line, fmt.Errorf("line %d is longer than %d bytes", lines.number+1, maxLine)
	}
	return t.line, errors.Join(lines.scanner.Err(), err)
}

func isDocument(start []byte) bool {
	// The last is how the start of a Word or Excel 97 file reads as Windows-1252.
	for _, signature := range []string{"PK\x03\x04", `{\rtf`, "%PDF-", "ÐÏ\x11à"} {
		if bytes.HasPrefix(start, []byte(signature)) {
			return true
		}
	}
	return bytes.IndexByte(start, 0) >= 0
}

// lineEnd includes the line breaks that Word leaves in pasted text.
var lineEnd = regexp.MustCompile("\r\r?\n|[\r\n\v\f\u0085\u2028\u2029]")

func splitLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	end := lineEnd.FindIndex(data)
	switch {
	case end != nil && (atEOF || end[1]+1 < len(data)):
		return end[1], data[:end[0]], nil
	case atEOF && len(data) > 0:
		return len(data), data, nil
	}
	return 0, nil, nil
}

type lineReader struct {
	scanner *bufio.Scanner
	ahead   []string
	number  int
	// unread is what Read has yet to give of the present line.
	unread string
}

func (r *lineReader) next() (line string, ok bool) {
	switch {
	case len(r.ahead) > 0:
		line = r.ahead[0]
		r.ahead = r.ahead[1:]
	case r.scanner.Scan():
		line = r.scanner.Text()
	default:
		return "", false
	}
	r.number++
	return line, true
}

func (r *lineReader) Read(p []byte) (int, error) {
	if r.unread == "" {
		line, ok := r.next()
		if !ok {
			return 0, io.EOF
		}
		r.unread = line + "\n"
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

// A table is where in a file the entries are.
type table struct {
	line int
	// delimiter is empty if there is only one column.
	delimiter       string
	column, columns int
	quotesMatter    bool
}

func (f Format) findHeadings(lines []string) table {
	atStart := true
	for i, line := range lines {
		for _, delimiter := range []string{"\x14", "\t", ";", ",", "|"} {
			cells := strings.Split(line, delimiter)
			for j, cell := range cells {
				cells[j] = headingKey(cell)
			}
			for _, heading := range f.Headings {
				column := slices.Index(cells, heading)
				if len(cells) > 1 && column >= 0 {
					return table{line: i + 1, delimiter: delimiter, column: column, columns: len(cells), quotesMatter: f.QuotesMatter}
				}
			}
		}
		key := headingKey(line)
		afterTitle := i > 0 && headingKey(lines[i-1]) == "" && i+1 < len(lines) && headingKey(lines[i+1]) != ""
		quoted := strings.ContainsAny(line, `"“”`)
		if slices.Contains(f.Headings, key) && (!slices.Contains(f.Ambiguous, key) || (atStart || afterTitle) && (!quoted || !f.QuotesMatter)) {
			return table{line: i + 1, quotesMatter: f.QuotesMatter && !quoted}
		}
		atStart = atStart && (key == "" || strings.HasPrefix(line, "sep="))
	}
	return table{quotesMatter: f.QuotesMatter}
}

// headingKey drops what may decorate a heading, and keeps signs that a heading would not have.
func headingKey(cell string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) || strings.ContainsRune("\"“”þ_-:.,;", r) {
			return -1
		}
		return unicode.ToLower(r)
	}, cell)
}

func (t table) readCSV(lines *lineReader, visit func(Entry) error) error {
	rows := csv.NewReader(lines)
	rows.Comma = rune(t.delimiter[0])
	rows.FieldsPerRecord = -1
	rows.TrimLeadingSpace = true
	for {
		cells, err := rows.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if bad, ok := errors.AsType[*csv.ParseError](err); ok {
			return fmt.Errorf("line %d is not valid CSV: %w", t.line+bad.StartLine, bad.Err)
		} else if err != nil {
			return err
		}
		line, _ := rows.FieldPos(0)
		if err := t.visitRow(t.line+line, cells, visit); err != nil {
			return err
		}
	}
}

func (t table) readLines(lines *lineReader, visit func(Entry) error) error {
	for line, ok := lines.next(); ok; line, ok = lines.next() {
		if lines.number == 1 && len(line) == len("sep=,") && strings.HasPrefix(line, "sep=") {
			continue
		}
		// A spreadsheet ends each row with a delimiter for every empty column that it once had.
		cells := []string{strings.TrimRight(line, ",;\t ")}
		if t.delimiter != "" {
			cells = strings.Split(line, t.delimiter)
		}
		for i, cell := range cells {
			cells[i] = t.unquote(trim(cell))
		}
		if err := t.visitRow(lines.number, cells, visit); err != nil {
			return err
		}
	}
	return nil
}

func (t table) visitRow(line int, cells []string, visit func(Entry) error) error {
	for len(cells) > 0 && trim(cells[len(cells)-1]) == "" {
		cells = cells[:len(cells)-1]
	}
	switch {
	case len(cells) == 0:
		return nil
	case len(cells) > max(1, t.columns):
		return fmt.Errorf("line %d has more columns than the headings on line %d", line, t.line)
	case len(cells) <= t.column || trim(cells[t.column]) == "":
		return fmt.Errorf("line %d has nothing in column %d, which holds the list", line, t.column+1)
	}
	return visit(Entry{Line: line, Text: trim(cells[t.column])})
}

func trim(cell string) string {
	return strings.TrimFunc(cell, func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) || r == '\x1A' })
}

// unquote takes off the quotes that a spreadsheet or a load file puts round a cell.
func (t table) unquote(cell string) string {
	if inside, found := strings.CutPrefix(cell, "þ"); found && strings.HasSuffix(inside, "þ") {
		return strings.TrimSuffix(inside, "þ")
	}
	if len(cell) < 2 || cell[0] != '"' || cell[len(cell)-1] != '"' {
		return cell
	}
	inside := cell[1 : len(cell)-1]
	// Only a spreadsheet doubles the quotes inside.
	doubled := strings.Contains(inside, `""`)
	if strings.Contains(strings.ReplaceAll(inside, `""`, ""), `"`) || t.quotesMatter && !doubled {
		return cell
	}
	return strings.ReplaceAll(inside, `""`, `"`)
}
