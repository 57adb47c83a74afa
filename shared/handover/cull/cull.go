// Package cull decides what becomes of every family of a matter: suppressed as a
// system file, a duplicate or out of range, or numbered for review. It changes
// nothing. Its memory depends on the largest family, and not on their number.
package cull

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"iter"
	"slices"

	"custody/shared/audit/manifest"
	"custody/shared/evidence"
	"custody/shared/handover/deliveries"
	"custody/shared/handover/nsrl"
	"custody/shared/handover/options"
	"custody/shared/internal/disksort"
	"custody/shared/matter"
)

// A summary is what the sorts need of a family.
type summary struct {
	At place
	// Key is empty for a family with no row.
	Key, State                  evidence.Digest `json:",omitempty"`
	Custodian, Path, Collection string          `json:",omitempty"`
	Within                      bool            `json:",omitempty"`
	Generation                  int64           `json:",omitempty"`
	Root                        bool            `json:",omitempty"`
	// Earlier is the family as it last went out. Displaced is another that went out under its id.
	Earlier, Displaced *deliveries.Master `json:",omitempty"`
	Fate               Fate               `json:",omitempty"`
}

// What is known of a family is sorted under its id and one of these.
const (
	factDelivered byte = iota
	factSystem
	factSummary
)

type plan struct {
	matter   *matter.Matter
	options  options.Options
	period   options.Period
	families *familyFile
	known    *nsrl.Search
	facts    *disksort.Sorter
	groups   *disksort.Sorter
	ordered  *disksort.Sorter
	key      []byte
}

// Run calls visit once with every family. Masters come in the manifest's order,
// which is that of their numbers, each just after its duplicates. It returns the
// list of system files that it used, if any.
//
// Every key is taken afresh from the ledger, and history only says which families
// are masters for good. So a later release's recipe still finds their duplicates.
func Run(ctx context.Context, m *matter.Matter, t options.Options, history deliveries.History, visit func(*Family) error) (list *nsrl.Info, err error) {
	p := &plan{matter: m, options: t, facts: disksort.New(m.Scratch), groups: disksort.New(m.Scratch), ordered: disksort.New(m.Scratch)}
	defer p.facts.Close()
	defer p.groups.Close()
	defer p.ordered.Close()
	if p.period, err = t.Period(); err != nil {
		return nil, err
	}
	if p.families, err = newFamilyFile(m.Scratch); err != nil {
		return nil, err
	}
	defer p.families.close()
	if t.SystemFiles != "" {
		if p.known, err = nsrl.Open(t.SystemFiles, m.Scratch); err != nil {
			return nil, err
		}
		defer p.known.Close()
	}

	if err := p.readHistory(ctx, history); err != nil {
		return nil, err
	}
	if err := p.readFamilies(ctx); err != nil {
		return nil, err
	}
	if p.known != nil {
		list, err = p.known.Run(ctx, func(id evidence.ItemID) error { return p.addFact(id, factSystem, nil) })
		if err != nil {
			return nil, err
		}
	}
	if err := p.group(ctx); err != nil {
		return nil, err
	}
	if err := p.chooseMasters(ctx); err != nil {
		return nil, err
	}
	return list, p.number(ctx, history.Next(t.Prefix), visit)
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

// drain yields a sorter's pairs, and then frees it for the next step.
func drain(ctx context.Context, sorter *disksort.Sorter) iter.Seq2[disksort.Pair, error] {
	return func(yield func(disksort.Pair, error) bool) {
		defer sorter.Close()
		for pair, err := range sorter.Sorted() {
			if err == nil {
				err = ctx.Err()
			}
			if !yield(pair, err) {
				return
			}
		}
	}
}

// A delivered is a master with its place among all that went out, from 1.
type delivered struct {
	Order  uint64
	Master *deliveries.Master
}

func (p *plan) readHistory(ctx context.Context, history deliveries.History) error {
	var order uint64
	for _, d := range history {
		for master, err := range d.ListMasters(ctx, p.matter.Derived) {
			order++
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

func (p *plan) readFamilies(ctx context.Context) error {
	// A batch is whole families, and enough of them to read their texts side by side.
	const batchSize = 256
	var batch []*evidence.Record
	for r, err := range manifest.List(ctx, p.matter) {
		if err == nil && len(batch) >= batchSize && r.FamilyID != batch[len(batch)-1].FamilyID {
			err, batch = p.addFamilies(ctx, batch), nil
		}
		if err != nil {
			return err
		}
		batch = append(batch, r)
	}
	return p.addFamilies(ctx, batch)
}

func (p *plan) addFamilies(ctx context.Context, records []*evidence.Record) error {
	remainders, err := readRemainders(ctx, p.matter, records)
	for err == nil && len(records) > 0 {
		size := 1
		for size < len(records) && records[size].FamilyID == records[0].FamilyID {
			size++
		}
		err, records = p.addFamily(records[:size], remainders), records[size:]
	}
	return err
}

func (p *plan) addFamily(records []*evidence.Record, remainders map[evidence.ItemID]evidence.Digest) (err error) {
	f, head := newFamily(records)
	id := records[0].FamilyID
	s := summary{Generation: records[0].Generation, Root: records[0].IsRoot()}
	if head != nil {
		r := head.Record
		s.Key, s.State, s.Within = f.fingerprint(head, remainders), f.state(), f.within(p.period)
		s.Custodian, s.Path, s.Collection = r.Custodian, r.Path, r.Collection
		// Only a head is asked about, since an attachment never leaves its mail. Lists
		// hold the digest of no bytes, which does not make an emptied document software.
		if p.known != nil && r.Bytes() > 0 {
			if err := p.known.Ask(id, r.Digests); err != nil {
				return err
			}
		}
	}
	if s.At, err = p.families.put(f); err != nil {
		return err
	}
	return p.addFact(id, factSummary, s)
}

// group joins the facts of each family, and sorts it among its duplicates.
func (p *plan) group(ctx context.Context) error {
	var family string
	var earlier delivered
	var system bool
	for pair, err := range drain(ctx, p.facts) {
		if err != nil {
			return err
		}
		id, fact := pair.Key[:len(pair.Key)-1], pair.Key[len(pair.Key)-1]
		if string(id) != family {
			family, earlier, system = string(id), delivered{}, false
		}
		switch fact {
		case factDelivered:
			var latest delivered
			err = json.Unmarshal(pair.Value, &latest)
			if earlier.Order > 0 {
				latest.Order = earlier.Order
			}
			earlier = latest
		case factSystem:
			system = true
		case factSummary:
			var s summary
			if err = json.Unmarshal(pair.Value, &s); err == nil {
				err = p.addToGroup(&s, s.follow(earlier), system)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// follow ties the family to what went out under its id, and returns its place in
// the order of deliveries, or 0. A member's id comes from its place in a container,
// and a corrected upload may have anything at that place.
func (s *summary) follow(earlier delivered) (order uint64) {
	if m := earlier.Master; m != nil && !s.Root && m.Generation != s.Generation && m.State != s.State {
		s.Displaced = m
		return 0
	}
	s.Earlier = earlier.Master
	return earlier.Order
}

func (p *plan) addToGroup(s *summary, order uint64, system bool) error {
	switch {
	case s.Key == "":
		return p.decide(s, "", s.At, 0)
	case system && s.Earlier == nil:
		return p.decide(s, System, s.At, 0)
	case p.options.Dedupe == options.None:
		return p.decide(s, masterFate(s), s.At, 0)
	}
	rank := slices.Index(p.options.Custodians, s.Custodian)
	if rank < 0 {
		rank = len(p.options.Custodians)
		// A copy that belongs to somebody makes the better master.
		if s.Custodian == "" {
			rank++
		}
	}
	p.key = append(p.key[:0], p.groupOf(s)...)
	// An order of 0 wraps round, so whatever was delivered comes first.
	p.key = binary.BigEndian.AppendUint64(p.key, order-1)
	p.key = binary.BigEndian.AppendUint32(p.key, uint32(rank))
	for _, field := range [...]string{s.Custodian, s.Path, s.Collection} {
		p.key = append(append(p.key, field...), 0)
	}
	return add(p.groups, binary.BigEndian.AppendUint64(p.key, uint64(s.At.Offset)), s)
}

func (p *plan) groupOf(s *summary) string {
	if p.options.Dedupe == options.ByCustodian {
		return string(s.Key) + s.Custodian + "\x00"
	}
	return string(s.Key)
}

// chooseMasters makes the first of each group its master.
func (p *plan) chooseMasters(ctx context.Context) error {
	var master *summary
	var copies uint64
	finish := func() error {
		if master == nil {
			return nil
		}
		return p.decide(master, masterFate(master), master.At, 0)
	}
	for pair, err := range drain(ctx, p.groups) {
		s := new(summary)
		if err == nil {
			err = json.Unmarshal(pair.Value, s)
		}
		switch {
		case err != nil:
		case master == nil || p.groupOf(s) != p.groupOf(master):
			err = finish()
			master, copies = s, 0
		case s.Earlier != nil:
			// Both went out, under other options, and each keeps its numbers.
			err = p.decide(s, masterFate(s), s.At, 0)
		default:
			// Copies can differ in their file dates, and one in range is enough.
			master.Within, copies = master.Within || s.Within, copies+1
			err = p.decide(s, Duplicate, master.At, copies)
		}
		if err != nil {
			return err
		}
	}
	return finish()
}

func masterFate(s *summary) Fate {
	switch {
	case s.Earlier != nil && s.Earlier.State == s.State:
		return Earlier
	case s.Earlier != nil || s.Within:
		return New
	}
	return Outside
}

// decide files a family as copy number n of a master, which is its own copy 0.
func (p *plan) decide(s *summary, fate Fate, master place, n uint64) error {
	p.key = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(p.key[:0], uint64(master.Offset)), n)
	return add(p.ordered, p.key, summary{At: s.At, Key: s.Key, State: s.State, Earlier: s.Earlier, Displaced: s.Displaced, Fate: fate})
}
