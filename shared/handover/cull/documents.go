package cull

import (
	"cmp"
	"slices"

	"custody/shared/analysis"
	"custody/shared/evidence"
	"custody/shared/handover/deliveries"
	"custody/shared/handover/options"
)

// MaxPaths is how many paths a document lists. An empty file can have a million
// copies, and the table of duplicates names them all.
const MaxPaths = 1000

// assemble makes each master's rows from it and its duplicates, and visits them all.
func (p *plan) assemble(all candidates, visit func(*Family) error) error {
	fields := loadedFields{analysed: p.Options.AnalysedFields(), sources: p.Options.HasField("AllSources")}
	fields.global = p.Options.Dedupe == options.Global
	var held *master
	release := func() error {
		if held == nil {
			return nil
		}
		return visit(held.finish())
	}
	for c, err := range all {
		switch {
		case err != nil:
		case c.Family.Fate == Duplicate:
			held.absorb(c.Family)
			err = visit(c.Family)
		default:
			err = release()
			held = newMaster(c, fields)
		}
		if err != nil {
			return err
		}
	}
	return release()
}

// loadedFields says which of the fields that depend on other families are in the load file.
type loadedFields struct {
	analysed []string
	sources  bool
	// global is set if AllCustodians is worked out from every custodian's copies.
	global bool
}

// A master is a family that is gathering its duplicates' paths.
type master struct {
	*candidate
	fields loadedFields
	// members and documents are indexed by Rank. Only a member with a number has a document.
	members   []*Member
	documents []*deliveries.Document
}

func newMaster(c *candidate, fields loadedFields) *master {
	f := c.Family
	m := &master{candidate: c, fields: fields, members: make([]*Member, len(f.Members))}
	m.documents = make([]*deliveries.Document, len(f.Members))
	for _, member := range f.Members {
		if member.hasRow() || member.Fate == InlinePicture {
			m.members[member.Rank] = member
		}
	}
	if c.Numbers.Count > 0 {
		m.makeDocuments()
	}
	return m
}

func (m *master) makeDocuments() {
	f := m.Family
	var offset int64
	for member := range f.Rows() {
		member.Number = m.Numbers.At(offset)
		offset++
		d := &deliveries.Document{
			Number: member.Number, Overlay: f.Fate == Earlier, Begin: m.Numbers.At(0), End: m.Numbers.At(m.Numbers.Count - 1),
			Undated: f.Undated, FamilyDate: f.date(), Record: member.Record,
			Analysed: deliveries.Analysed{
				TermHits: member.TermHits, ThreadGroup: member.ThreadGroup, ThreadID: member.ThreadID, InclusiveReason: member.InclusiveReason,
			},
		}
		m.addPath(d, member.Record)
		if f.Superseded.Count > 0 {
			d.Replaces = f.Superseded.At(0)
		}
		if member.Parent < 0 {
			d.CoveredBy = f.Cover
		} else {
			parent := m.documents[f.Members[member.Parent].Rank]
			d.Parent = parent.Number
			parent.Attachments = append(parent.Attachments, d.Number)
			parent.AttachmentNames = append(parent.AttachmentNames, member.Record.Name)
		}
		m.documents[member.Rank] = d
	}
}

func (m *master) addPath(d *deliveries.Document, r *evidence.Record) {
	if len(d.Paths) == MaxPaths {
		d.MorePaths++
	} else if !slices.Contains(d.Paths, r.Path) {
		d.Paths = append(d.Paths, r.Path)
	}
	if m.fields.sources && len(d.Sources) == MaxPaths {
		d.MoreSources++
	} else if m.fields.sources {
		d.Sources = append(d.Sources, cmp.Or(r.Custodian, "(no custodian)")+": "+r.Collection+"/"+r.Path)
	}
}

func (m *master) absorb(duplicate *Family) {
	for member := range duplicate.Rows() {
		member.Master = m.members[member.Rank]
		member.Number = member.Master.Number
		if d := m.documents[member.Rank]; d != nil {
			m.addPath(d, member.Record)
		}
	}
}

// finish gives the family its rows if it is new, or if what was said of it has changed.
func (m *master) finish() *Family {
	f := m.Family
	if m.Numbers.Count == 0 {
		return f
	}
	head := f.Members[0].Record
	entry := &deliveries.Master{
		Family: head.FamilyID, Range: m.Numbers, Path: head.Path, Generation: head.Generation, Key: m.Plan.Key, State: m.Plan.State,
		Custodians: f.Custodians, NoCustodian: head.Custodian == "", Analysed: m.analysedDigest(),
	}
	for _, member := range f.Members {
		if member.Fate == InlinePicture {
			entry.Omitted = append(entry.Omitted, member.Record.ItemID)
		}
	}
	if f.Fate == Earlier && !f.noteChanges(m.Plan.Earlier, entry, m.fields) {
		return f
	}
	for member := range f.Rows() {
		d := m.documents[member.Rank]
		d.Custodians = entry.Custodians
		f.Documents = append(f.Documents, d)
	}
	f.Master = entry
	return f
}

// noteChanges compares a delivered family with what it is now, and reports whether it needs an overlay.
func (f *Family) noteChanges(before, now *deliveries.Master, fields loadedFields) bool {
	f.Reassigned = now.Custodian() != before.Custodian()
	if !fields.global {
		// The others may have been named under a wider scope, and narrowing it takes nobody away.
		for _, name := range before.Custodians {
			if name != before.Custodian() && !slices.Contains(now.Custodians, name) {
				now.Custodians = append(now.Custodians, name)
			}
		}
	}
	// The master's own custodian comes first, then those that a platform has loaded, in its order.
	place := func(name string) int {
		if name == now.Custodian() {
			return -1
		}
		if i := slices.Index(before.Custodians, name); i >= 0 {
			return i
		}
		return len(before.Custodians)
	}
	slices.SortStableFunc(now.Custodians, func(a, b string) int { return place(a) - place(b) })
	if len(fields.analysed) == 0 {
		now.Analysed = before.Analysed
	}
	lostCustodian := slices.ContainsFunc(before.Custodians, func(name string) bool { return !slices.Contains(now.Custodians, name) })
	f.Corrected = f.Reassigned || lostCustodian || now.Analysed != before.Analysed
	return f.Corrected || len(now.Custodians) > len(before.Custodians)
}

// analysedDigest changes with the value of any analysed field of the load file. It is empty if they all are.
func (m *master) analysedDigest() evidence.Digest {
	var values []string
	for member := range m.Family.Rows() {
		d := m.documents[member.Rank]
		for _, name := range m.fields.analysed {
			for _, value := range d.Values(name) {
				values = append(values, d.Number, name, value)
			}
		}
	}
	if len(values) == 0 {
		return ""
	}
	return analysis.Sum(values...)
}
