package check

import (
	"context"
	"slices"

	"custody/shared/proof/census"
)

// A Comparison sets a proof against an earlier one of the same matter.
type Comparison struct {
	Earlier census.Header
	// New counts the items that have come since.
	New int64
	// Moved has the lines whose disposition changed.
	Moved map[Move]*Sample
	// Replaced has the lines that were received then, and now commit to another record.
	Replaced Sample
	// Rejudged has the uploaded files whose result against the collector's list changed.
	Rejudged Sample
}

// A Move is a change of disposition.
type Move struct{ From, To census.Disposition }

// A Sample counts lines, and keeps the first few tokens.
type Sample struct {
	Count int64
	First []census.Token
}

const tokensKept = 3

func (s *Sample) add(token census.Token) {
	s.Count++
	if len(s.First) < tokensKept {
		s.First = append(s.First, token)
	}
}

// readEarlier checks that the current proof names the earlier one, and takes its census.
func (c *checker) readEarlier(ctx context.Context, current *proofFolder) error {
	earlier, err := c.openProof(c.Since, "the earlier proof's ")
	if err != nil || earlier.header == nil {
		return err
	}
	before := earlier.header
	after := current.header
	chain := append(slices.Clone(after.Earlier), current.digest)
	switch {
	case before.Number() > after.Number():
		c.problem("the earlier proof is number %d, and this one is only number %d: history was removed, or this proof is the older one",
			before.Number(), after.Number())
		return nil
	case !slices.Equal(chain[:before.Number()], append(slices.Clone(before.Earlier), earlier.digest)):
		c.problem("history was rewritten: this proof does not follow from the earlier one, which is number %d", before.Number())
	}
	c.result.Since = &Comparison{Earlier: *before, Moved: map[Move]*Sample{}}
	return c.readCensus(ctx, earlier, earlierFact)
}

// compare sets a token's line against its line in the earlier proof.
func (c *checker) compare(t *tally) error {
	since := c.result.Since
	before := t.earlier
	after := t.line
	switch {
	case since == nil || before == after:
		return nil
	case after.Token == "":
		c.problem("line %s was dropped: the earlier proof has it (%s, %s), and this one does not account for it",
			t.token, kindOf(before), before.Disposition)
		return nil
	case before.Token == "":
		since.New++
	default:
		c.compareLines(before, after)
	}
	if c.Change == nil {
		return nil
	}
	return c.Change(Change{Before: before, After: after})
}

func (c *checker) compareLines(before, after census.Line) {
	since := c.result.Since
	if before.Parent != after.Parent {
		c.problem("line %s was moved: its parent was %q, and is now %q", after.Token, before.Parent, after.Parent)
	}
	if before.Disposition.Received() && !after.Disposition.Received() {
		c.problem("line %s was received by the earlier proof's account, and this one says that it never came", after.Token)
	}
	if before.Disposition != after.Disposition {
		move := Move{From: before.Disposition, To: after.Disposition}
		if since.Moved[move] == nil {
			since.Moved[move] = new(Sample)
		}
		since.Moved[move].add(after.Token)
	}
	if before.Commitment != after.Commitment && before.Disposition.Received() {
		since.Replaced.add(after.Token)
	}
	if before.Integrity != after.Integrity && after.Parent == "" {
		since.Rejudged.add(after.Token)
	}
}

func kindOf(line census.Line) string {
	if line.Kind == "" {
		return "of no known kind"
	}
	return string(line.Kind)
}
