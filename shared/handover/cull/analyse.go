package cull

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"iter"

	"custody/shared/analysis"
	"custody/shared/analysis/search"
	"custody/shared/analysis/threads"
	"custody/shared/handover/deliveries"
	"custody/shared/internal/recordfile"
	"custody/shared/internal/scratch"
	"custody/shared/meter"
)

// A candidate is a family on its way through the analyses.
type candidate struct {
	Family *Family
	Plan   *summary
	// Numbers is set once it is certain that the family is for review.
	Numbers deliveries.Range
}

type candidates = iter.Seq2[*candidate, error]

// finish runs the analyses over what the filters have left, and numbers what they leave.
func (p *plan) finish(ctx context.Context, visit func(*Family) error) error {
	all := p.listDecided(ctx)
	if len(p.Options.Terms) > 0 {
		terms, err := search.Parse(p.Options.Terms)
		if err != nil {
			return err
		}
		all = each(apply(ctx, search.New(p.matter, terms), all), p.cullByHits)
	}
	next := p.History.Next(p.Options.Prefix)
	number := func(c *candidate) error { return c.number(&next) }
	if p.Options.NeedsThreads() {
		all = p.thread(ctx, all, number)
	} else {
		all = each(all, number)
	}
	return p.assemble(all, visit)
}

func (p *plan) listDecided(ctx context.Context) candidates {
	return analysis.Sequence(func(emit func(*candidate) error) error {
		doing := "Culling"
		if len(p.Options.Terms) > 0 {
			doing = "Searching"
		}
		for pair, err := range meter.Count(ctx, doing, "families", p.decidedCount, p.decided.Drain(ctx)) {
			c := &candidate{Family: new(Family)}
			if err == nil {
				err = json.Unmarshal(pair.Value, &c.Plan)
			}
			if err == nil && c.Plan.At.Length > 0 {
				c.Family, err = p.families.Get(c.Plan.At)
			}
			if err != nil {
				return err
			}
			c.Family.begin(c.Plan, p.Options.SkipInline)
			if err := emit(c); err != nil {
				return err
			}
		}
		return nil
	})
}

// apply gives an analysis the documents that are for review. The others only pass through.
func apply(ctx context.Context, a analysis.Analysis, all candidates) candidates {
	families := func(yield func(*analysis.Family, error) bool) {
		for c, err := range all {
			f := &analysis.Family{Tag: c}
			if err == nil && c.Family.Fate.ForReview() {
				f.Documents = c.Family.forAnalysis()
			}
			if !yield(f, err) {
				return
			}
		}
	}
	return func(yield func(*candidate, error) bool) {
		for f, err := range a.Apply(ctx, families) {
			if err != nil {
				yield(nil, err)
				return
			}
			if !yield(f.Tag.(*candidate), nil) {
				return
			}
		}
	}
}

// each passes the candidates on, after change has seen them.
func each(all candidates, change func(*candidate) error) candidates {
	return func(yield func(*candidate, error) bool) {
		for c, err := range all {
			if err == nil {
				err = change(c)
			}
			if !yield(c, err) || err != nil {
				return
			}
		}
	}
}

func (p *plan) cullByHits(c *candidate) error {
	f := c.Family
	if !f.Fate.ForReview() {
		return nil
	}
	f.Searched = f.Excluded == ""
	if !f.HasHit() && (!f.HasUnsearchable() || p.Options.SkipUnsearchable) {
		f.exclude(NoHit, c.Plan)
	}
	return nil
}

func (c *candidate) number(next *deliveries.Range) error {
	switch c.Family.Fate {
	case Earlier:
		c.Numbers = c.Plan.Earlier.Range
	case New:
		c.Numbers = *next
		for range c.Family.Rows() {
			c.Numbers.Count++
		}
		next.First += c.Numbers.Count
	}
	if next.First-1 > deliveries.LastNumber {
		return fmt.Errorf("the prefix %q has run out of control numbers; choose another", next.Prefix)
	}
	return nil
}

// thread threads the mail and numbers the families. It stores them twice: the analysis reads
// them more than once, and the mail that covers another may get its number after it.
func (p *plan) thread(ctx context.Context, all candidates, number func(*candidate) error) candidates {
	return analysis.Sequence(func(emit func(*candidate) error) error {
		file, err := scratch.New(p.matter.Scratch)
		if err != nil {
			return err
		}
		defer file.Close()
		numbers := &numberTable{file: file}
		before, err := store(all, p.matter.Scratch)
		if err != nil {
			return err
		}
		defer before.Close()
		threaded := apply(ctx, threads.Analysis{Source: p.matter, Scratch: p.matter.Scratch}, before.All())
		after, err := store(each(each(each(threaded, p.cullCovered), number), numbers.add), p.matter.Scratch)
		if err != nil {
			return err
		}
		defer after.Close()
		for c, err := range each(after.All(), numbers.nameCover) {
			if err == nil {
				err = emit(c)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func store(all candidates, dir string) (*recordfile.File[candidate], error) {
	file, err := recordfile.New[candidate](dir)
	if err != nil {
		return nil, err
	}
	for c, err := range all {
		if err == nil {
			_, err = file.Put(c)
		}
		if err != nil {
			_ = file.Close()
			return nil, err
		}
	}
	return file, nil
}

func (p *plan) cullCovered(c *candidate) error {
	if p.Options.InclusiveOnly && c.Family.Fate.ForReview() && c.Family.Members[0].CoveredBy != 0 {
		c.Family.exclude(Covered, c.Plan)
	}
	return nil
}

// A numberTable holds the first control number of each family, by its place from 1.
type numberTable struct {
	file  *scratch.File
	count int64
}

// numberSize holds the longest prefix and its digits.
const numberSize = 48

func (t *numberTable) add(c *candidate) error {
	t.count++
	if c.Numbers.Count == 0 || c.Family.Members[0].InclusiveReason == "" {
		return nil
	}
	var slot [numberSize]byte
	copy(slot[:], c.Numbers.At(0))
	_, err := t.file.WriteAt(slot[:], t.count*numberSize)
	return err
}

func (t *numberTable) nameCover(c *candidate) error {
	if len(c.Family.Members) == 0 || c.Family.Members[0].CoveredBy == 0 {
		return nil
	}
	var slot [numberSize]byte
	_, err := t.file.ReadAt(slot[:], c.Family.Members[0].CoveredBy*numberSize)
	c.Family.Cover = string(bytes.TrimRight(slot[:], "\x00"))
	return err
}
