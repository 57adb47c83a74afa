// Package query reads search terms in dtSearch's syntax, and finds them in a stream of text.
package query

import (
	"fmt"
	"slices"
	"strings"
)

// A Term is one search request.
type Term struct {
	// Text is the term as it was written.
	Text string
	root *node
}

// String returns the term as it was understood, fully bracketed. Parsing that gives the same term.
func (t *Term) String() string { return t.root.String() }

// Patterns returns the words of the term that can match more than one word of a text.
func (t *Term) Patterns() []string {
	var patterns []string
	t.root.walk(func(n *node) {
		for _, w := range n.words {
			if w.expands() && !slices.Contains(patterns, w.String()) {
				patterns = append(patterns, w.String())
			}
		}
	})
	return patterns
}

type operator uint8

const (
	phrase operator = iota
	and
	or
	not
	within
	precedes
	notWithin
)

// A node is a phrase of one or more words, or an operator with its operands.
type node struct {
	op       operator
	words    []word
	operands []*node
	// distance is the n of W/n.
	distance int64
}

func (n *node) isProximity() bool { return n.op == within || n.op == precedes || n.op == notWithin }

func (n *node) walk(visit func(*node)) {
	visit(n)
	for _, operand := range n.operands {
		operand.walk(visit)
	}
}

// hasAnd reports whether n is an AND group, or an OR group that holds one.
func (n *node) hasAnd() bool {
	return n.op == and || n.op == or && slices.ContainsFunc(n.operands, (*node).hasAnd)
}

// reach bounds how far from a word the others can be that decide whether it is a hit.
func (n *node) reach() int64 {
	var widest int64
	for _, operand := range n.operands {
		widest = max(widest, operand.reach())
	}
	if n.isProximity() {
		// A member of an AND group depends on a word of the other side, which depends on the other members.
		return 2*n.distance + 2*n.longestPhrase() + widest
	}
	return widest + int64(len(n.words))
}

func (n *node) longestPhrase() (words int64) {
	n.walk(func(n *node) { words = max(words, int64(len(n.words))) })
	return words
}

func (n *node) String() string {
	var parts []string
	if n.op == phrase {
		for _, w := range n.words {
			parts = append(parts, w.String())
		}
		text := strings.Join(parts, " ")
		if len(parts) > 1 || isReserved(text) {
			return `"` + text + `"`
		}
		return text
	}
	for _, operand := range n.operands {
		text := operand.String()
		if operand.op != phrase {
			text = "(" + text + ")"
		}
		parts = append(parts, text)
	}
	if n.op == not {
		return "NOT " + parts[0]
	}
	return strings.Join(parts, " "+n.name()+" ")
}

func (n *node) name() string {
	switch n.op {
	case and:
		return "AND"
	case or:
		return "OR"
	case within:
		return fmt.Sprint("W/", n.distance)
	case precedes:
		return fmt.Sprint("PRE/", n.distance)
	}
	return fmt.Sprint("NOT W/", n.distance)
}
