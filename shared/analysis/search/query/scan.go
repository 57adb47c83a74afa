package query

import (
	"encoding/binary"
	"io"
	"math"
	"slices"
)

const (
	// maxKnownWords bounds a Scanner's memory of the words that it has met.
	maxKnownWords = 1 << 16
	recentBits    = 16
	// minWindow is how many words a Scanner reads before it lets go of their positions.
	minWindow = 1 << 14
	// MaxExpansions is how many of the words that one pattern matches in a text are named.
	MaxExpansions = 1000
)

// A Result is what a scan found in one text.
type Result struct {
	// Terms has the index of each term that the text matches, in order.
	Terms      []int
	Expansions []Expansion
}

// An Expansion is a word of a text that a wildcard, a stem or a fuzzy word matched.
type Expansion struct{ Pattern, Word string }

// A Scanner finds a Set's terms in one text after another. Its memory does not depend
// on their length. It is not safe for concurrent use.
type Scanner struct {
	set      *Set
	splitter *splitter
	window   int64
	// known says of each word that has been met what it matches. It is nil for most.
	known  map[string]*match
	recent [1 << recentBits]recentWord

	// text counts the texts, and position the words of the present one, both from 1.
	text, position int64
	// settled is the first position at which a hit has not yet been looked for.
	settled int64
	// leaves has the state of each of the set's leaves, and touched those that this text has matched.
	leaves  []leafState
	touched []int32
	// found says of each positional step whether it has matched.
	found      []bool
	matched    []int
	expansions []Expansion
	// These are used again for each positional step, which saves allocating them.
	phrases      []span
	starts, ends []int64
	// onHit, unless it is nil, is told of every span that a positional step matches.
	onHit func(*step, span)
}

type match struct {
	word   string
	leaves []int32
	// text is the last one in which the word was met.
	text int64
}

type leafState struct {
	seen       bool
	positions  []int64
	expansions int
}

// NewScanner returns a Scanner for the set.
func (s *Set) NewScanner() *Scanner {
	scanner := &Scanner{
		set:    s,
		window: max(minWindow, 4*s.reach),
		known:  map[string]*match{},
		leaves: make([]leafState, len(s.leaves)),
		found:  make([]bool, len(s.positional)),
	}
	scanner.splitter = newSplitter("", scanner.addWord)
	return scanner
}

// Scan reads a text to its end. The result is valid until the next scan.
func (s *Scanner) Scan(text io.Reader) (Result, error) {
	s.reset()
	s.addEnd(s.set.first, 0)
	if err := s.splitter.split(text); err != nil {
		return Result{}, err
	}
	s.addEnd(s.set.last, s.position+1)
	s.settle(math.MaxInt64)
	s.matched = s.matched[:0]
	for i, term := range s.set.terms {
		if s.holds(term) {
			s.matched = append(s.matched, i)
		}
	}
	return Result{Terms: s.matched, Expansions: s.expansions}, nil
}

func (s *Scanner) reset() {
	for _, id := range s.touched {
		s.leaves[id] = leafState{positions: s.leaves[id].positions[:0]}
	}
	s.touched = s.touched[:0]
	clear(s.found)
	s.text++
	s.position = 0
	s.settled = 0
	s.expansions = s.expansions[:0]
}

func (s *Scanner) addEnd(id int32, position int64) {
	if id >= 0 {
		s.addLeaf(id, position)
	}
}

func (s *Scanner) addWord(word []byte, _, _ int64) {
	s.position++
	if m := s.lookUp(word); m != nil {
		s.addMatch(m)
	}
	if s.position-s.settled >= s.window {
		s.slide()
	}
}

// A recentWord is a word of up to 16 bytes, padded with zeros, and what it matches.
type recentWord struct {
	low, high uint64
	match     *match
}

// lookUp returns what a word matches. Most words of a text are short and have just been
// met, and comparing two numbers finds those in a fraction of the time that a map takes.
func (s *Scanner) lookUp(word []byte) *match {
	const size = 16
	if len(word) > size || cap(word) < size {
		return s.recall(word)
	}
	padded := word[:size]
	// A shift of 64 or more gives 0, and so a mask of all ones.
	low := binary.LittleEndian.Uint64(padded) & (1<<(8*uint(len(word))) - 1)
	high := binary.LittleEndian.Uint64(padded[8:]) & (1<<(8*uint(max(0, len(word)-8))) - 1)
	const goldenRatio = 0x9E3779B97F4A7C15
	slot := &s.recent[(low^high*31)*goldenRatio>>(64-recentBits)]
	if slot.low != low || slot.high != high {
		*slot = recentWord{low: low, high: high, match: s.recall(word)}
	}
	return slot.match
}

func (s *Scanner) recall(word []byte) *match {
	if m, known := s.known[string(word)]; known {
		return m
	}
	return s.learn(string(word))
}

func (s *Scanner) learn(word string) *match {
	if len(s.known) >= maxKnownWords {
		clear(s.known)
		clear(s.recent[:])
	}
	var m *match
	if leaves := s.set.leavesOf(word); len(leaves) > 0 {
		m = &match{word: word, leaves: leaves}
	}
	s.known[word] = m
	return m
}

func (s *Scanner) addMatch(m *match) {
	for _, id := range m.leaves {
		s.addLeaf(id, s.position)
		if pattern := s.set.leaves[id].pattern; m.text != s.text && pattern != "" && s.leaves[id].expansions < MaxExpansions {
			s.leaves[id].expansions++
			s.expansions = append(s.expansions, Expansion{Pattern: pattern, Word: m.word})
		}
	}
	m.text = s.text
}

func (s *Scanner) addLeaf(id int32, position int64) {
	state := &s.leaves[id]
	if !state.seen {
		state.seen = true
		s.touched = append(s.touched, id)
	}
	if s.set.leaves[id].positional {
		state.positions = append(state.positions, position)
	}
}

// slide settles every position that no later word can affect, and forgets those that
// can no longer affect any other.
func (s *Scanner) slide() {
	s.settle(s.position - s.set.reach)
	for _, id := range s.touched {
		state := &s.leaves[id]
		keep, _ := slices.BinarySearch(state.positions, s.settled-s.set.reach)
		state.positions = slices.Delete(state.positions, 0, keep)
	}
}

// settle looks for the hits that start before end.
func (s *Scanner) settle(end int64) {
	for i, step := range s.set.positional {
		if s.found[i] && s.onHit == nil || !s.possible(step) {
			continue
		}
		s.phrases = s.phrases[:0]
		for _, hit := range s.spans(step) {
			if hit.start < s.settled || hit.start >= end {
				continue
			}
			s.found[i] = true
			if s.onHit != nil {
				s.onHit(step, hit)
			}
		}
	}
	s.settled = end
}

// possible reports whether the words that a positional step needs are all in the window.
func (s *Scanner) possible(st *step) bool {
	switch st.op {
	case or:
		return slices.ContainsFunc(st.operands, s.possible)
	case notWithin:
		return s.possible(st.operands[0])
	}
	for _, id := range st.leaves {
		if len(s.leaves[id].positions) == 0 {
			return false
		}
	}
	for _, operand := range st.operands {
		if !s.possible(operand) {
			return false
		}
	}
	return true
}

// holds reports whether the text that has been read matches a term, or a part of one.
func (s *Scanner) holds(st *step) bool {
	switch {
	case st.slot >= 0:
		return s.found[st.slot]
	case st.op == phrase:
		return s.leaves[st.leaves[0]].seen
	case st.op == not:
		return !s.holds(st.operands[0])
	case st.op == or:
		return slices.ContainsFunc(st.operands, s.holds)
	}
	for _, operand := range st.operands {
		if !s.holds(operand) {
			return false
		}
	}
	return true
}
