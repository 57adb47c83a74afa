package query

import (
	"cmp"
	"slices"
)

// A span is the positions of the first and the last word of one hit.
type span struct{ start, end int64 }

// Sides say where the other word of a proximity may be.
type sides struct{ before, after bool }

func (s sides) reversed() sides { return sides{before: s.after, after: s.before} }

// spans returns the hits of a step within the window, in order. The hits of a
// proximity are those of its two sides that are near enough to each other.
func (s *Scanner) spans(st *step) []span {
	switch st.op {
	case phrase:
		return s.phraseSpans(st.leaves)
	case and, or:
		var all []span
		for _, operand := range st.operands {
			all = append(all, s.spans(operand)...)
		}
		return ordered(all)
	}
	// The anchor is a side without AND. Each member of the other must be near one hit of it.
	anchor, other := st.operands[0], st.operands[1]
	where := sides{before: st.op != precedes, after: true}
	if anchor.hasAnd() {
		anchor, other = other, anchor
		where = where.reversed()
	}
	candidates := s.spans(anchor)
	if len(candidates) == 0 {
		return nil
	}
	satisfied, others := s.satisfy(candidates, other, st.distance, where)
	if st.op == notWithin {
		return slices.DeleteFunc(candidates, func(c span) bool {
			_, found := slices.BinarySearchFunc(satisfied, c, compareSpans)
			return found
		})
	}
	if len(satisfied) == 0 {
		return nil
	}
	return ordered(append(satisfied, s.near(ordered(others), satisfied, st.distance, where.reversed())...))
}

// satisfy returns the candidates that have what st asks for within distance, and every hit of st's members.
func (s *Scanner) satisfy(candidates []span, st *step, distance int64, where sides) (satisfied, hits []span) {
	if !st.hasAnd() {
		hits = s.spans(st)
		return s.near(candidates, hits, distance, where), hits
	}
	for _, operand := range st.operands {
		some, more := s.satisfy(candidates, operand, distance, where)
		hits = append(hits, more...)
		if st.op == and {
			candidates = some
			satisfied = some
		} else {
			satisfied = ordered(append(satisfied, some...))
		}
	}
	return satisfied, hits
}

// near returns the candidates that have one of others within distance, measured between
// their nearer ends. Spans that overlap are not near, so no word serves as both sides.
func (s *Scanner) near(candidates, others []span, distance int64, where sides) []span {
	s.starts = s.starts[:0]
	s.ends = s.ends[:0]
	for _, other := range others {
		s.starts = append(s.starts, other.start)
		s.ends = append(s.ends, other.end)
	}
	slices.Sort(s.ends)
	var kept []span
	for _, c := range candidates {
		if where.after && anyBetween(s.starts, c.end+1, c.end+distance) || where.before && anyBetween(s.ends, c.start-distance, c.start-1) {
			kept = append(kept, c)
		}
	}
	return kept
}

func anyBetween(sorted []int64, low, high int64) bool {
	i, _ := slices.BinarySearch(sorted, low)
	return i < len(sorted) && sorted[i] <= high
}

func (s *Scanner) phraseSpans(leaves []int32) []span {
	first := len(s.phrases)
starts:
	for _, start := range s.leaves[leaves[0]].positions {
		for i, id := range leaves[1:] {
			if _, found := slices.BinarySearch(s.leaves[id].positions, start+int64(i)+1); !found {
				continue starts
			}
		}
		s.phrases = append(s.phrases, span{start, start + int64(len(leaves)) - 1})
	}
	return slices.Clip(s.phrases[first:])
}

func compareSpans(a, b span) int {
	return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.end, b.end))
}

func ordered(spans []span) []span {
	slices.SortFunc(spans, compareSpans)
	return slices.Compact(spans)
}
