package numbering

// Notes says how a document numbers its footnotes, or its endnotes.
type Notes struct {
	Style Style
	Start int
	// Restarts is set if the count begins again on each page or in each section.
	// Pages are not laid out here, and no number is better than a wrong one.
	Restarts bool
}

// Label returns the number of the note at an index from 0, or nothing if it cannot be known.
func (n Notes) Label(index int) string {
	if n.Restarts {
		return ""
	}
	return n.Style.Format(max(n.Start, 1) + index)
}
