// Package prodlist reads a production list: a CSV or DAT from a review platform, or
// bare control numbers. A row that is misread could send a privileged document to the
// other side, so whatever is doubtful is a Mistake.
package prodlist

import (
	"fmt"
	"io"
	"iter"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"custody/shared/production/imagepdf"
)

// A Treatment is how the list asks for a document to go out.
type Treatment string

// The treatments.
const (
	Produce  Treatment = "produce"
	Native   Treatment = "native"
	Redact   Treatment = "redact"
	Withhold Treatment = "withhold"
)

func treatmentOf(cell string) (Treatment, bool) {
	switch strings.ToLower(cell) {
	case "", "produce", "produced":
		return Produce, true
	case "native":
		return Native, true
	case "redact", "redacted":
		return Redact, true
	case "withhold", "withheld":
		return Withhold, true
	}
	return "", false
}

// An Entry is one row of the list.
type Entry struct {
	Line           int
	ControlNumber  string
	Treatment      Treatment
	Legend, Reason string
	// Defaulted is set if the row gave no treatment.
	Defaulted bool
}

// A Mistake is something wrong in the list.
type Mistake struct {
	Line int
	What string
}

func (m *Mistake) Error() string { return fmt.Sprintf("line %d: %s", m.Line, m.What) }

func mistakef(line int, format string, args ...any) error {
	return &Mistake{line, fmt.Sprintf(format, args...)}
}

// maxLegend keeps a legend within a page's margin.
const maxLegend = 120

// controlNumber matches the form of a control number, which ends in eight digits.
var controlNumber = regexp.MustCompile(`^[A-Za-z0-9][\w-]*\d{8}$`)

// Read yields the list's entries. Heading is what the matter's deliveries call the
// control number, if that is not a usual name. An error ends the sequence.
func Read(r io.Reader, heading string) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		p := &parser{heading: simplify(heading)}
		for row, err := range rows(r) {
			var entries []Entry
			if err == nil {
				entries, err = p.take(row)
			}
			if err != nil {
				yield(Entry{}, err)
				return
			}
			for _, entry := range entries {
				if !yield(entry, nil) {
					return
				}
			}
		}
		if p.entries == 0 {
			yield(Entry{}, mistakef(1, "the list names no document; give a column headed ControlNumber, or one control number on each line"))
		}
	}
}

type parser struct {
	heading string
	// header has the simplified name of each column. It is nil until one is found.
	header []string
	// above is the first row that was neither a header nor a control number.
	above   *row
	entries int
}

// simplify makes "Control Number" and "CONTROL_NUMBER" the same.
func simplify(heading string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, heading)
}

// headerOf returns the names of a row's columns, or nil if none is the control number.
func (p *parser) headerOf(r row) []string {
	names := make([]string, len(r.cells))
	for i, cell := range r.cells {
		names[i] = simplify(cell)
	}
	for _, name := range []string{"controlnumber", p.heading, "controlnumbers", "controlno", "begcontrol", "docid", "begdoc"} {
		if i := slices.Index(names, name); name != "" && i >= 0 {
			names[i] = "controlnumber"
			return names
		}
	}
	return nil
}

func (p *parser) take(r row) ([]Entry, error) {
	filled := slices.DeleteFunc(slices.Clone(r.cells), func(cell string) bool { return cell == "" })
	if len(filled) == 0 || len(filled) == 1 && strings.HasPrefix(filled[0], "#") {
		return nil, nil
	}
	numbered := slices.ContainsFunc(filled, controlNumber.MatchString)
	if !numbered {
		if header := p.headerOf(r); header != nil {
			return nil, p.setHeader(r.line, header)
		}
	}
	if p.header != nil {
		entry, err := p.entry(r)
		p.entries++
		return []Entry{entry}, err
	}
	if !numbered && p.entries == 0 {
		// It may be a title above the header.
		if p.above == nil {
			p.above = &r
		}
		return nil, nil
	}
	if p.above != nil {
		return nil, mistakef(p.above.line, "%q is neither a control number nor a header with a column ControlNumber",
			strings.Join(p.above.cells, ","))
	}
	var entries []Entry
	for _, cell := range filled {
		if !controlNumber.MatchString(cell) {
			return nil, mistakef(r.line,
				"%q is not a control number; a list with more columns needs a header, such as ControlNumber,Treatment", cell)
		}
		entries = append(entries, Entry{Line: r.line, ControlNumber: cell, Treatment: Produce, Defaulted: true})
	}
	p.entries += len(entries)
	return entries, nil
}

func (p *parser) setHeader(line int, header []string) error {
	if p.header == nil && p.entries > 0 {
		return mistakef(line, "this header comes after control numbers; move it to the top")
	}
	for _, name := range []string{"controlnumber", "treatment", "legend", "reason"} {
		if first := slices.Index(header, name); first >= 0 && slices.Contains(header[first+1:], name) {
			return mistakef(line, "two columns are headed %q", name)
		}
	}
	p.header = header
	return nil
}

func (p *parser) entry(r row) (Entry, error) {
	cell := func(name string) string {
		if i := slices.Index(p.header, name); i >= 0 && i < len(r.cells) {
			return r.cells[i]
		}
		return ""
	}
	entry := Entry{Line: r.line, ControlNumber: cell("controlnumber"), Legend: cell("legend"), Reason: cell("reason")}
	entry.Defaulted = cell("treatment") == ""
	var known bool
	entry.Treatment, known = treatmentOf(cell("treatment"))
	switch {
	case len(r.cells) > len(p.header) && strings.Join(r.cells[len(p.header):], "") != "":
		return entry, mistakef(r.line, "the row has more values than the header has columns; put a value with a comma in double quotes")
	case entry.ControlNumber == "":
		return entry, mistakef(r.line, "the row has no control number")
	case !known:
		return entry, mistakef(r.line, "%q is not a treatment; write produce, native, redact or withhold", cell("treatment"))
	case utf8.RuneCountInString(entry.Legend) > maxLegend:
		return entry, mistakef(r.line, "a legend can be at most %d characters", maxLegend)
	case !imagepdf.Printable(entry.Legend):
		return entry, mistakef(r.line, "the legend %q has a character that cannot be stamped; use those of Western European languages",
			entry.Legend)
	}
	if !entry.Defaulted {
		return entry, nil
	}
	// A misspelt heading or a shifted row must not turn "withhold" into the default.
	for _, other := range r.cells {
		treatment, known := treatmentOf(other)
		if known && treatment != Produce || strings.EqualFold(other, "privileged") && !slices.Contains(p.header, "treatment") {
			return entry, mistakef(r.line,
				"%q is not in a column headed Treatment, so the document would be produced; move it or rename the column", other)
		}
	}
	return entry, nil
}
