package query

// A Set is terms that are looked for together, in one pass over a text. It is safe
// for concurrent use.
type Set struct {
	terms []*step
	// leaves has each distinct word of the terms.
	leaves []leaf
	// These find the leaves that a word of a text matches.
	literals, stems map[string][]int32
	patterns        []*pattern
	// first and last are the leaves of xfirstword and xlastword, or -1.
	first, last int32
	// positional has the phrases and proximities that are not inside another.
	positional []*step
	// reach is the widest of theirs.
	reach int64
}

type leaf struct {
	// pattern is the word as it is printed, if it can match several.
	pattern string
	// positional is set if it matters where the word is, and not only whether it is there.
	positional bool
}

// A step is a node of a term, with its words turned into leaves.
type step struct {
	*node
	leaves   []int32
	operands []*step
	// slot is the step's index in Set.positional, or -1.
	slot int
	// wanted is false under a NOT, where a match is no hit.
	wanted bool
}

// NewSet prepares terms for scanning.
func NewSet(terms []*Term) *Set { return newSet(terms, false) }

// newSet keeps the positions of all words if locating is set.
func newSet(terms []*Term, locating bool) *Set {
	c := &compiler{
		Set:      &Set{literals: map[string][]int32{}, stems: map[string][]int32{}, first: -1, last: -1},
		locating: locating,
		known:    map[word]int32{},
	}
	for _, t := range terms {
		c.terms = append(c.terms, c.compile(t.root, false, true))
	}
	return c.Set
}

type compiler struct {
	*Set
	locating bool
	known    map[word]int32
}

func (c *compiler) compile(n *node, inPositional, wanted bool) *step {
	s := &step{node: n, slot: -1, wanted: wanted}
	if !inPositional && (n.isProximity() || len(n.words) > 1 || n.op == phrase && c.locating) {
		inPositional = true
		s.slot = len(c.positional)
		c.positional = append(c.positional, s)
		c.reach = max(c.reach, n.reach())
	}
	for _, w := range n.words {
		id := c.leaf(w)
		if inPositional {
			c.leaves[id].positional = true
		}
		s.leaves = append(s.leaves, id)
	}
	for _, operand := range n.operands {
		s.operands = append(s.operands, c.compile(operand, inPositional, wanted != (n.op == not)))
	}
	return s
}

func (c *compiler) leaf(w word) int32 {
	if id, found := c.known[w]; found {
		return id
	}
	id := int32(len(c.leaves))
	c.known[w] = id
	c.leaves = append(c.leaves, leaf{})
	if w.expands() {
		c.leaves[id].pattern = w.String()
	}
	switch w.kind {
	case literal:
		c.literals[w.text] = append(c.literals[w.text], id)
	case stemmed:
		c.stems[stem(w.text)] = append(c.stems[stem(w.text)], id)
	case firstWord:
		c.first = id
	case lastWord:
		c.last = id
	default:
		c.patterns = append(c.patterns, newPattern(w, id))
	}
	return id
}

// leavesOf returns the leaves that a word of a text matches.
func (s *Set) leavesOf(word string) []int32 {
	var ids []int32
	ids = append(ids, s.literals[word]...)
	if len(s.stems) > 0 {
		ids = append(ids, s.stems[stem(word)]...)
	}
	for _, p := range s.patterns {
		if p.matches(word) {
			ids = append(ids, p.leaf)
		}
	}
	return ids
}
