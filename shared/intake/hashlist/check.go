package hashlist

import (
	"fmt"
	"io"
)

// A Refusal says why a list must not be stored.
type Refusal struct {
	// Line is the line at fault, or 0 if the list has none.
	Line   int64
	Reason string
}

func (r *Refusal) Error() string {
	if r.Line == 0 {
		return r.Reason
	}
	return fmt.Sprintf("line %d: %s", r.Line, r.Reason)
}

// Check reads the whole of the list called name, before it is stored. It returns
// a *Refusal if the list has no usable entry, or if PowerShell cut any of its
// lines short. Any other error is r's.
//
// A few unusable lines among good ones are no reason to refuse a list: they are
// reported once it is loaded, and the other lines apply.
func Check(name string, r io.Reader) error {
	refusal := &Refusal{Reason: "it has no entries"}
	usable := false
	for entry, err := range Read(name, r) {
		switch {
		case err != nil:
			return err
		case entry.Problem == "":
			usable = true
		case entry.Problem == cutByPowerShell:
			return &Refusal{Line: entry.Line, Reason: entry.Problem}
		case refusal.Line == 0:
			refusal = &Refusal{Line: entry.Line, Reason: entry.Problem}
		}
	}
	if usable {
		return nil
	}
	return refusal
}
