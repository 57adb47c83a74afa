package cull

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"custody/shared/handover/deliveries"
)

// MaxPaths is how many paths a document lists. An empty file can have a million
// copies, and the table of duplicates names them all.
const MaxPaths = 1000

// number visits every family with its fate, numbering the new ones from next.
func (p *plan) number(ctx context.Context, next deliveries.Range, visit func(*Family) error) error {
	var held *master
	release := func() error {
		if held == nil {
			return nil
		}
		return visit(held.finish())
	}
	for pair, err := range drain(ctx, p.ordered) {
		if err != nil {
			return err
		}
		s := new(summary)
		if err := json.Unmarshal(pair.Value, s); err != nil {
			return err
		}
		f, err := p.families.take(s.At)
		if err != nil {
			return err
		}
		f.settle(s)
		if s.Fate == Duplicate {
			held.absorb(f)
			err = visit(f)
		} else {
			err = release()
			held = newMaster(f, s, &next)
		}
		if err != nil {
			return err
		}
		if next.First-1 > deliveries.LastNumber {
			return fmt.Errorf("the prefix %q has run out of control numbers; choose another", next.Prefix)
		}
	}
	return release()
}

// settle gives a family what was decided for it.
func (f *Family) settle(s *summary) {
	f.Fate = s.Fate
	for m := range f.rows() {
		m.Fate = s.Fate
	}
	// One that is being processed again may yet come out as it was.
	if slices.ContainsFunc(f.Members, func(m *Member) bool { return m.Fate == Unfinished }) {
		return
	}
	f.Displaced = s.Displaced
	if s.Earlier != nil && s.Fate != Earlier {
		f.Superseded = s.Earlier.Range
	}
}

// A master is a family that is gathering its duplicates' custodians and paths.
type master struct {
	family  *Family
	earlier *deliveries.Master
	entry   deliveries.Master
	// documents is in the order of numbers. It is empty unless the family has any.
	documents, byRank []*deliveries.Document
}

func newMaster(f *Family, s *summary, next *deliveries.Range) *master {
	head := f.Members[0].Record
	m := &master{family: f, earlier: s.Earlier, entry: deliveries.Master{
		Family: head.FamilyID, Path: head.Path, Generation: head.Generation, Key: s.Key, State: s.State,
	}}
	switch s.Fate {
	case Earlier:
		m.entry.Range, m.entry.Custodians = s.Earlier.Range, slices.Clone(s.Earlier.Custodians)
	case New:
		m.entry.Range = *next
		for range f.rows() {
			m.entry.Range.Count++
		}
		next.First += m.entry.Range.Count
	default:
		return m
	}
	m.addCustodian(head.Custodian)
	m.makeDocuments()
	return m
}

func (m *master) makeDocuments() {
	f, numbers := m.family, m.entry.Range
	begin, end := numbers.At(0), numbers.At(numbers.Count-1)
	m.byRank = make([]*deliveries.Document, numbers.Count)
	for member := range f.rows() {
		member.Number = numbers.At(int64(len(m.documents)))
		d := &deliveries.Document{
			Number: member.Number, Overlay: f.Fate == Earlier, Begin: begin, End: end,
			Paths: []string{member.Record.Path}, Undated: f.Undated, Record: member.Record,
		}
		if f.Superseded.Count > 0 {
			d.Replaces = f.Superseded.At(0)
		}
		if member.Parent >= 0 {
			parent := m.byRank[f.Members[member.Parent].Rank]
			d.Parent, parent.Attachments = parent.Number, append(parent.Attachments, d.Number)
		}
		m.documents, m.byRank[member.Rank] = append(m.documents, d), d
	}
}

// addCustodian keeps the master's own first, and the others as they come.
func (m *master) addCustodian(name string) {
	if name != "" && !slices.Contains(m.entry.Custodians, name) {
		m.entry.Custodians = append(m.entry.Custodians, name)
	}
}

func (m *master) absorb(duplicate *Family) {
	if len(m.documents) == 0 {
		return
	}
	m.addCustodian(duplicate.Members[0].Record.Custodian)
	for member := range duplicate.rows() {
		d := m.byRank[member.Rank]
		member.Number = d.Number
		if len(d.Paths) == MaxPaths {
			d.MorePaths++
		} else if !slices.Contains(d.Paths, member.Record.Path) {
			d.Paths = append(d.Paths, member.Record.Path)
		}
	}
}

func (m *master) finish() *Family {
	f := m.family
	if f.Fate == New || f.Fate == Earlier && len(m.entry.Custodians) > len(m.earlier.Custodians) {
		for _, d := range m.documents {
			d.Custodians = m.entry.Custodians
		}
		f.Documents, f.Master = m.documents, &m.entry
	}
	return f
}
