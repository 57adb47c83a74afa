package textwriter

import (
	"strings"

	"custody/shared/evidence"
)

// The names under which every format gives the properties that have no column.
const (
	Subject     = "Subject"
	Keywords    = "Keywords"
	Comments    = "Comments"
	Category    = "Category"
	Manager     = "Manager"
	Company     = "Company"
	LastSavedBy = "Last saved by"
	RevisedBy   = "Revised by"
)

// Properties gathers a document's properties, which follow its text.
type Properties struct {
	lines []byte
	seen  map[string]bool
	err   error
}

// MaxProperties bounds the bytes of one document's properties.
const MaxProperties = 1 << 20

// Add takes a property, unless it is blank, a repeat, or an add-in's encoded blob.
func (p *Properties) Add(name, value string) {
	line := name + ": " + strings.TrimSpace(value)
	if len(line) == len(name)+len(": ") || IsBlob(value) || p.seen[line] {
		return
	}
	if len(p.lines) > MaxProperties {
		p.Overflow()
		return
	}
	if p.seen == nil {
		p.seen = map[string]bool{}
	}
	p.seen[line] = true
	p.lines = append(p.lines, line+"\n"...)
}

// Overflow records that a property, or part of one, was left out for lack of room.
func (p *Properties) Overflow() {
	p.err = evidence.Limit.Faultf("The document's properties come to more than 1 MiB, and the rest were left out.")
}

// Lines returns a line for each property, without the last one's end.
func (p *Properties) Lines() []byte { return p.lines[:max(len(p.lines)-1, 0)] }

// Err returns a Fault if a property was left out for lack of room.
func (p *Properties) Err() error { return p.err }

// IsBlob reports whether a value is unbroken ASCII, longer than any word or link.
func IsBlob(value string) bool {
	return len(value) >= 512 && !strings.ContainsFunc(value, func(c rune) bool { return c == ' ' || c > '~' })
}
