// Package cull decides what becomes of every family of a matter: left out as a system
// file, as a duplicate or by a filter, or numbered for review. It changes nothing. Its
// memory depends on the largest family, and not on their number.
package cull

import (
	"context"
	"encoding/json"
	"iter"

	"custody/shared/analysis"
	"custody/shared/analysis/duplicates"
	"custody/shared/audit/manifest"
	"custody/shared/evidence"
	"custody/shared/handover/deliveries"
	"custody/shared/handover/nsrl"
	"custody/shared/handover/options"
	"custody/shared/internal/disksort"
	"custody/shared/internal/recordfile"
	"custody/shared/matter"
)

// A Request says how a matter is to be culled.
type Request struct {
	Options options.Options
	History deliveries.History
	// Only yields the entries of Options.Only, if that is set.
	Only iter.Seq2[*Listed, error]
	// OnlyIsNew is set if the operator has just given that list, and so can correct it.
	OnlyIsNew bool
}

// A summary is what the sorts need of a family.
type summary struct {
	// At is zero for a delivered family that the matter no longer has.
	At recordfile.Place
	// Key is empty for a family with no row.
	Key, State                  evidence.Digest `json:",omitempty"`
	Custodian, Path, Collection string          `json:",omitempty"`
	Generation                  int64           `json:",omitempty"`
	Root                        bool            `json:",omitempty"`

	// These say which filters the family passes, in any of its copies.
	InDates, Dated, OfCustodian, OfKind, Listed, System bool `json:",omitempty"`
	// Custodians held any of its copies.
	Custodians []string `json:",omitempty"`

	// Earlier is the family as it last went out. Displaced is another that went out under its id.
	Earlier, Displaced *deliveries.Master `json:",omitempty"`
	// Excluded is why the options leave the family out, whether or not it has been delivered.
	Excluded Fate `json:",omitempty"`
}

// What is known of a family is sorted under its id and one of these.
const (
	factDelivered byte = iota
	factSystem
	factListed
	factSummary
)

// A plan is one run. Each step fills the sorter that the next one drains.
type plan struct {
	Request
	matter   *matter.Matter
	period   options.Period
	families *recordfile.File[Family]
	known    *nsrl.Search
	// names is sorted by the names that a list may use, facts by family, copies by what
	// duplicates share, and decided in the order of control numbers.
	names, facts, copies, decided *disksort.Sorter
	decidedCount                  int64
	key                           []byte
}

// Run calls visit once with every family. Masters come in the manifest's order,
// which is that of their numbers, each just after its duplicates. It returns the
// list of system files that it used, if any.
//
// Every key is taken afresh from the ledger, and history only says which families
// are masters for good. So a later release's recipe still finds their duplicates.
func Run(ctx context.Context, m *matter.Matter, request Request, visit func(*Family) error) (list *nsrl.Info, err error) {
	p := &plan{Request: request, matter: m}
	for _, sorter := range []**disksort.Sorter{&p.names, &p.facts, &p.copies, &p.decided} {
		*sorter = disksort.New(m.Scratch)
		defer (*sorter).Close()
	}
	if p.period, err = p.Options.Period(); err != nil {
		return nil, err
	}
	if p.families, err = recordfile.New[Family](m.Scratch); err != nil {
		return nil, err
	}
	defer p.families.Close()
	if p.Options.SystemFiles != "" {
		if p.known, err = nsrl.Open(p.Options.SystemFiles, m.Scratch); err != nil {
			return nil, err
		}
		defer p.known.Close()
	}
	findSystemFiles := func(ctx context.Context) (err error) {
		if p.known != nil {
			list, err = p.known.Run(ctx, func(id evidence.ItemID) error { return p.addFact(id, factSystem, nil) })
		}
		return err
	}
	for _, step := range []func(context.Context) error{
		p.readHistory, p.readFamilies, findSystemFiles, p.findListed, p.joinFacts, p.chooseMasters,
	} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	return list, p.finish(ctx, visit)
}

func (p *plan) addFact(family evidence.ItemID, fact byte, value any) error {
	p.key = append(append(p.key[:0], family...), fact)
	return add(p.facts, p.key, value)
}

func add(sorter *disksort.Sorter, key []byte, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return sorter.Add(key, data)
}

// A delivered is a master with its place among all that went out, from 1.
type delivered struct {
	Order  uint64
	Master *deliveries.Master
}

func (p *plan) readHistory(ctx context.Context) error {
	var order uint64
	for _, d := range p.History {
		for master, err := range d.ListMasters(ctx, p.matter.Derived) {
			order++
			if err == nil {
				err = p.History.CheckTaken(master.Range)
			}
			if err == nil {
				err = p.addFact(master.Family, factDelivered, delivered{order, master})
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// readFamilies stores each family with the key that its duplicates share.
func (p *plan) readFamilies(ctx context.Context) error {
	for analysed, err := range (duplicates.Analysis{Source: p.matter}).Apply(ctx, p.listFamilies(ctx)) {
		if err == nil {
			err = p.addFamily(analysed.Tag.(*Family))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *plan) listFamilies(ctx context.Context) analysis.Families {
	return analysis.Sequence(func(emit func(*analysis.Family) error) error {
		var records []*evidence.Record
		flush := func() error {
			f := newFamily(records)
			records = records[:0]
			return emit(&analysis.Family{Documents: f.tree, Tag: f})
		}
		for r, err := range manifest.List(ctx, p.matter) {
			if err == nil && len(records) > 0 && r.FamilyID != records[0].FamilyID {
				err = flush()
			}
			if err != nil {
				return err
			}
			records = append(records, r)
		}
		if len(records) == 0 {
			return nil
		}
		return flush()
	})
}

func (p *plan) addFamily(f *Family) (err error) {
	head := f.Members[0]
	r := head.Record
	s := summary{Generation: r.Generation, Root: r.IsRoot()}
	if head.hasRow() {
		s.Key = head.DuplicateKey
		s.State = f.state()
		s.Custodian = r.Custodian
		s.Path = r.Path
		s.Collection = r.Collection
		s.InDates = f.within(p.period)
		s.Dated = !f.Undated
		s.OfCustodian = p.Options.KeepsCustodian(r.Custodian)
		s.OfKind = f.hasKind(p.Options.Kinds)
		// Only a head is asked about, since an attachment never leaves its mail. Lists
		// hold the digest of no bytes, which does not make an emptied document software.
		if p.known != nil && r.Bytes() > 0 {
			if err := p.known.Ask(r.FamilyID, r.Digests); err != nil {
				return err
			}
		}
	}
	if err := p.addNames(f); err != nil {
		return err
	}
	if s.At, err = p.families.Put(f); err != nil {
		return err
	}
	return p.addFact(r.FamilyID, factSummary, s)
}
