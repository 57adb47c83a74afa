package check

import (
	"cmp"
	"context"
	"fmt"

	"custody/shared/meter"
	"custody/shared/proof/census"
)

// A factType says what a value in checker.byToken is. One token's facts sort in this order,
// so its own line is known before anything that refers to it.
type factType byte

const (
	// lineFact, earlierFact and childFact are lines of a census.
	lineFact factType = iota
	earlierFact
	childFact
	// fileFact is a line of census.FilesFile, and openedFact one of census.OpenedFile.
	fileFact
	openedFact
)

func (c *checker) addFact(token census.Token, kind factType, line []byte) error {
	return c.byToken.Add(append([]byte(token), byte(kind)), line)
}

func splitKey(key []byte) (census.Token, factType) {
	last := len(key) - 1
	return census.Token(key[:last]), factType(key[last])
}

func (c *checker) readCensus(ctx context.Context, p *proofFolder, kind factType) error {
	var count int64
	var previous census.Token
	err := c.eachLine(ctx, p, census.CensusFile, p.header.Census, func(number int64, text []byte) error {
		if number == 1 {
			if string(text) != census.Columns {
				c.problem("%s%s: its first line is not the names of the columns", p.label, census.CensusFile)
			}
			return nil
		}
		count++
		line, err := census.ParseLine(string(text))
		if err != nil {
			c.problem("%s%s, line %d: %v", p.label, census.CensusFile, number, err)
			return nil
		}
		if line.Token <= previous {
			c.problem("%s%s, line %d: %s is repeated or out of order", p.label, census.CensusFile, number, line.Token)
		}
		previous = line.Token
		if kind == lineFact && line.Parent != "" {
			if err := c.addFact(line.Parent, childFact, text); err != nil {
				return err
			}
		}
		return c.addFact(line.Token, kind, text)
	})
	if err == nil && count != p.header.Lines {
		c.problem("%s%s: it has %d lines, and the signed header says %d", p.label, census.CensusFile, count, p.header.Lines)
	}
	return err
}

func (c *checker) readOpened(ctx context.Context, p *proofFolder) error {
	return c.eachLine(ctx, p, census.OpenedFile, p.header.Opened, func(number int64, text []byte) error {
		var opened census.Opened
		if census.Decode(text, &opened) != nil || !opened.Token.Valid() {
			c.problem("%s%s, line %d: it is not an opening", p.label, census.OpenedFile, number)
			return nil
		}
		return c.addFact(opened.Token, openedFact, text)
	})
}

// A tally gathers the facts about one token.
type tally struct {
	token census.Token
	// line and earlier have no Token if that census lacks this one.
	line, earlier census.Line
	children      int64
	// served is set if the production holds the item, whole or redacted.
	served   bool
	revealed Revealed
}

// checkTokens sets each line against its children, its earlier self, its files and its opening.
func (c *checker) checkTokens(ctx context.Context) error {
	var t tally
	for pair, err := range meter.Count(ctx, "Checking the census", "entries", 0, c.byToken.Sorted()) {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		token, kind := splitKey(pair.Key)
		if token != t.token {
			if err := c.finish(&t); err != nil {
				return err
			}
			t = tally{token: token}
		}
		if err := c.take(&t, kind, pair.Value); err != nil {
			return fmt.Errorf("a temporary file is damaged: %w", err)
		}
	}
	return c.finish(&t)
}

// take reads a fact again. Each was readable when it was added.
func (c *checker) take(t *tally, kind factType, text []byte) (err error) {
	switch kind {
	case lineFact:
		t.line, err = census.ParseLine(string(text))
	case earlierFact:
		t.earlier, err = census.ParseLine(string(text))
	case childFact:
		var child census.Line
		child, err = census.ParseLine(string(text))
		c.checkChild(t, child)
	case fileFact:
		var file census.File
		err = census.Decode(text, &file)
		c.checkFileClaim(t, &file)
	case openedFact:
		var opened census.Opened
		err = census.Decode(text, &opened)
		c.checkOpened(t, &opened)
	}
	return err
}

// checkChild makes sure that every line leads up to an uploaded file, and has that file's
// integrity. Depths that fall by one at each step rule out a loop.
func (c *checker) checkChild(parent *tally, child census.Line) {
	parent.children++
	switch {
	case parent.line.Token == "":
		c.problem("line %s came out of %s, which has no line", child.Token, child.Parent)
	case child.Depth != parent.line.Depth+1:
		c.problem("line %s has depth %d, and its parent %s has depth %d", child.Token, child.Depth, child.Parent, parent.line.Depth)
	case child.Integrity != parent.line.Integrity && !isSetAside(child):
		c.problem("line %s has the integrity %q, and its parent %s has %q", child.Token, child.Integrity, child.Parent, parent.line.Integrity)
	}
}

// isSetAside reports whether a line may have come out of bytes that were since replaced.
func isSetAside(line census.Line) bool {
	return line.Disposition == census.Superseded || line.Disposition == census.Withdrawn
}

func (c *checker) checkOpened(t *tally, opened *census.Opened) {
	switch {
	case t.line.Token == "":
		c.problem("%s is opened, but has no line", t.token)
		return
	case t.revealed.Record != nil:
		c.problem("line %s is opened twice", t.token)
		return
	case opened.Commitment(t.token) != t.line.Commitment:
		c.problem("line %s is opened falsely: the record shown, %.200q, is not the one that the line commits to", t.token, opened.Record.Path)
		return
	}
	t.revealed.Record = &opened.Record
	shown := OpenedLine{Line: t.line, Record: opened.Record}
	// Only an earlier record that the earlier proof commits to is shown. The rest cannot be checked here.
	if t.earlier.Token != "" && t.earlier.Commitment != t.line.Commitment {
		for _, earlier := range opened.Earlier {
			if earlier.Commitment(t.token) == t.earlier.Commitment && samePlace(earlier.Record, opened.Record) {
				shown.Earlier = []census.Record{earlier.Record}
			}
		}
		if shown.Earlier == nil {
			c.problem("line %s is opened falsely: the item shown, %.200q, is not the one that the earlier proof commits to",
				t.token, opened.Record.Path)
		}
	}
	if c.Asked != nil {
		for _, record := range append([]census.Record{opened.Record}, shown.Earlier...) {
			c.Asked.Match(t.token, record)
		}
	}
	c.result.Opened++
	if len(c.result.FirstOpened) < kept {
		c.result.FirstOpened = append(c.result.FirstOpened, shown)
	}
}

// samePlace reports whether two records are versions of one item. A child's name may
// change when its parent is extracted again, but its id does not.
func samePlace(a, b census.Record) bool { return a.ItemID == b.ItemID && a.Collection == b.Collection }

// finish follows the last fact about a token.
func (c *checker) finish(t *tally) error {
	if t.token == "" {
		return nil
	}
	if err := c.compare(t); err != nil || t.line.Token == "" {
		return err
	}
	line := t.line
	if t.children != line.Children {
		c.problem("line %s does not balance: it holds %d items, and %d lines came out of it", line.Token, line.Children, t.children)
	}
	r := &c.result
	r.Dispositions[line.Disposition]++
	switch {
	case !line.Disposition.Received():
	case line.Parent == "":
		r.Received[line.Integrity]++
	default:
		r.Found++
	}
	if line.Children > 0 {
		r.Parents++
	}
	if r.Production != nil && !t.served && (line.Disposition == census.Produced || line.Disposition == census.Redacted) {
		r.Production.Elsewhere++
	}
	if c.Line == nil {
		return nil
	}
	return c.Line(line, t.revealed)
}
