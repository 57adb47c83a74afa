package query

import (
	"io"
	"slices"
)

// A Place is where a hit is in a text, in bytes.
type Place struct{ Start, End int64 }

// A Locator finds where one term hits. It is not safe for concurrent use.
type Locator struct{ scanner *Scanner }

// NewLocator returns a Locator for the term.
func NewLocator(t *Term) *Locator { return &Locator{newSet([]*Term{t}, true).NewScanner()} }

// Locate reads a text to its end. It returns up to limit of the first hits, in order, and how
// many there are in all. A text that matches only by what it lacks has none.
func (l *Locator) Locate(text io.Reader, limit int) (places []Place, total int64, err error) {
	s := l.scanner
	// recent holds the place of each word in the scanner's window, at its position modulo that size.
	var recent []Place
	size := s.window + 2
	s.splitter.emit = func(word []byte, start, end int64) {
		if int64(len(recent)) < size {
			recent = append(recent, Place{start, end})
		} else {
			recent[s.position%size] = Place{start, end}
		}
		s.addWord(word, start, end)
	}
	s.onHit = func(st *step, hit span) {
		// xfirstword and xlastword are not in the text.
		first := max(hit.start, 1)
		last := min(hit.end, s.position)
		if !st.wanted || first > last {
			return
		}
		total++
		place := Place{recent[(first-1)%size].Start, recent[(last-1)%size].End}
		at, _ := slices.BinarySearchFunc(places, place, func(a, b Place) int { return compareSpans(span{a.Start, a.End}, span{b.Start, b.End}) })
		if at < limit {
			places = slices.Insert(places[:min(len(places), limit-1)], at, place)
		}
	}
	_, err = s.Scan(text)
	return places, total, err
}
