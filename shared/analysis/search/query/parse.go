package query

import (
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"
)

const (
	// MaxTerm is the length of the longest term, in bytes.
	MaxTerm  = 32 << 10
	maxDepth = 50
	// maxReach keeps the window of positions that a scan holds small.
	maxReach = 100_000
)

// Parse reads one term. W/n and PRE/n bind tightest, then OR, and then AND, as in dtSearch.
func Parse(text string) (*Term, error) {
	if len(text) > MaxTerm {
		return nil, fmt.Errorf("it is longer than %d bytes", MaxTerm)
	}
	if !utf8.ValidString(text) || slices.Contains([]rune(text), utf8.RuneError) {
		return nil, errors.New("it has a character that was damaged when it was saved or typed")
	}
	if colourCode.MatchString(text) {
		return nil, errors.New("it has a terminal's colour code, which would be searched for; save the terms as plain text")
	}
	text = Tidy(text)
	tokens, err := lex(text)
	if err != nil {
		return nil, err
	}
	if len(tokens) == 0 {
		return nil, errors.New("it has no letter or digit to search for")
	}
	p := &parser{tokens: tokens}
	root, err := p.group(endToken)
	if err != nil {
		return nil, err
	}
	if root.reach() > maxReach || root.depth() > maxDepth {
		return nil, errors.New("its connectors are nested too deeply, or their distances add up to too much")
	}
	return &Term{Text: text, root: root}, nil
}

func (n *node) depth() int {
	deepest := 0
	for _, operand := range n.operands {
		deepest = max(deepest, operand.depth())
	}
	return deepest + 1
}

type parser struct {
	tokens []token
	// previous is the token that was taken last.
	previous token
	depth    int
}

func (p *parser) peek(ahead int) token {
	if ahead >= len(p.tokens) {
		return token{kind: endToken}
	}
	return p.tokens[ahead]
}

func (p *parser) take() token {
	t := p.peek(0)
	if t.kind != endToken {
		p.previous = t
		p.tokens = p.tokens[1:]
	}
	return t
}

func (t token) is(op operator) bool { return t.kind == operatorToken && t.op == op }

// group reads up to the end of the term or a closing bracket, and takes that too.
func (p *parser) group(end tokenKind) (*node, error) {
	n, err := p.series(and, func() (*node, error) { return p.series(or, p.negation) })
	if err != nil {
		return nil, err
	}
	before := p.previous
	switch t := p.take(); {
	case t.kind == end:
		return n, nil
	case t.kind == endToken:
		return nil, errors.New("a bracket is not closed")
	case t.kind == closeToken:
		return nil, errors.New("a bracket is closed that was not opened")
	case t.is(not):
		return nil, errors.New("NOT needs AND or OR before it; to find the word itself, put its phrase in quotes")
	default:
		return nil, fmt.Errorf("nothing connects %s and %s; put AND, OR or W/n between them", before.text, t.text)
	}
}

// series reads operands that op joins.
func (p *parser) series(op operator, operand func() (*node, error)) (*node, error) {
	joined := &node{op: op}
	for {
		n, err := operand()
		if err != nil {
			return nil, err
		}
		joined.operands = append(joined.operands, n)
		if !p.peek(0).is(op) {
			break
		}
		p.take()
	}
	if len(joined.operands) == 1 {
		return joined.operands[0], nil
	}
	return joined, nil
}

func (p *parser) negation() (*node, error) {
	if !p.peek(0).is(not) {
		return p.proximity()
	}
	p.take()
	n, err := p.proximity()
	return &node{op: not, operands: []*node{n}}, err
}

func (p *parser) proximity() (*node, error) {
	left, err := p.operand()
	for err == nil {
		negated := p.peek(0).is(not) && (p.peek(1).is(within) || p.peek(1).is(precedes))
		if negated {
			p.take()
		} else if !p.peek(0).is(within) && !p.peek(0).is(precedes) {
			break
		}
		t := p.take()
		n := &node{op: t.op, distance: t.distance}
		if negated && t.op == precedes {
			return nil, errors.New("NOT PRE/n is not supported")
		} else if negated {
			n.op = notWithin
		}
		var right *node
		if right, err = p.operand(); err == nil {
			n.operands = []*node{left, right}
			err = n.checkSides()
			left = n
		}
	}
	return left, err
}

// checkSides refuses the proximities that have no one meaning.
func (n *node) checkSides() (err error) {
	left, right := n.operands[0], n.operands[1]
	switch {
	case left.hasAnd() && right.hasAnd():
		return fmt.Errorf("%s is ambiguous with AND on both of its sides", n.name())
	case left.hasAnd() && n.op == notWithin:
		return fmt.Errorf("%s is ambiguous with AND on its left", n.name())
	case left.hasNot() || right.hasNot():
		return fmt.Errorf("NOT cannot stand inside a side of %s, since a word that is absent has no place; see NOT W/n", n.name())
	}
	return nil
}

// hasNot need not look inside a proximity, which has been checked already.
func (n *node) hasNot() bool {
	return n.op == not || !n.isProximity() && slices.ContainsFunc(n.operands, (*node).hasNot)
}

func (p *parser) operand() (*node, error) {
	before := p.previous
	switch t := p.take(); t.kind {
	case wordsToken:
		n := &node{op: phrase, words: t.words}
		for p.peek(0).kind == wordsToken {
			// dtSearch would run them into one phrase, which is seldom what the writer meant.
			if next := p.peek(0); p.previous.quoted && next.quoted {
				return nil, fmt.Errorf("nothing connects %s and %s; put AND, OR or W/n between them", p.previous.text, next.text)
			}
			n.words = append(n.words, p.take().words...)
		}
		return n, nil
	case openToken:
		p.depth++
		if p.depth > maxDepth {
			return nil, fmt.Errorf("its brackets are more than %d deep", maxDepth)
		}
		n, err := p.group(closeToken)
		p.depth--
		return n, err
	case endToken:
		return nil, fmt.Errorf("a word must follow %s", before.text)
	default:
		return nil, fmt.Errorf("a word must come before %s", t.text)
	}
}
