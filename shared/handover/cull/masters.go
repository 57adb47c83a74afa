package cull

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"slices"

	"custody/shared/handover/options"
	"custody/shared/internal/recordfile"
)

// facts are what the steps so far have said about one family.
type facts struct {
	family         string
	earlier        delivered
	system, listed bool
	summary        *summary
}

// joinFacts puts together the facts of each family, and sorts it among its copies.
func (p *plan) joinFacts(ctx context.Context) error {
	var known facts
	for pair, err := range p.facts.Drain(ctx) {
		if err != nil {
			return err
		}
		last := len(pair.Key) - 1
		if string(pair.Key[:last]) != known.family {
			if err := p.addCopy(known); err != nil {
				return err
			}
			known = facts{family: string(pair.Key[:last])}
		}
		switch pair.Key[last] {
		case factDelivered:
			// The latest entry describes the family, and the first gives its place.
			var latest delivered
			err = json.Unmarshal(pair.Value, &latest)
			if known.earlier.Order > 0 {
				latest.Order = known.earlier.Order
			}
			known.earlier = latest
		case factSystem:
			known.system = true
		case factListed:
			known.listed = true
		case factSummary:
			err = json.Unmarshal(pair.Value, &known.summary)
		}
		if err != nil {
			return err
		}
	}
	return p.addCopy(known)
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

func (p *plan) addCopy(known facts) error {
	s := known.summary
	if s == nil {
		if known.earlier.Master == nil {
			return nil
		}
		// A newer reader has made its head part of another family.
		return p.decide(&summary{Displaced: known.earlier.Master}, recordfile.Place{}, 0)
	}
	s.System = known.system
	s.Listed = known.listed
	order := s.follow(known.earlier)
	switch {
	case s.Key == "":
		return p.decide(s, s.At, 0)
	case p.Options.Dedupe == options.None:
		return p.decideMaster(s)
	}
	p.key = append(p.key[:0], p.groupOf(s)...)
	// An order of 0 wraps round, so whatever was delivered comes first.
	p.key = binary.BigEndian.AppendUint64(p.key, order-1)
	p.key = binary.BigEndian.AppendUint32(p.key, uint32(p.preference(s)))
	for _, field := range [...]string{s.Custodian, s.Path, s.Collection} {
		p.key = append(append(p.key, field...), 0)
	}
	return add(p.copies, binary.BigEndian.AppendUint64(p.key, uint64(s.At.Offset)), s)
}

// preference is lowest for the copy that makes the best master: one that is no system file,
// then one that was asked for by a list or by its custodian, then the custodian order's, and
// then one that belongs to somebody.
func (p *plan) preference(s *summary) int {
	order := p.Options.Custodians
	rank := slices.Index(order, s.Custodian)
	if rank < 0 {
		rank = len(order)
		if s.Custodian == "" {
			rank++
		}
	}
	if !s.OfCustodian || p.Options.Only != nil && !s.Listed {
		rank += len(order) + 2
	}
	if s.System {
		rank += 2 * (len(order) + 2)
	}
	return rank
}

func (p *plan) groupOf(s *summary) string {
	if p.Options.Dedupe == options.ByCustodian {
		return string(s.Key) + s.Custodian + "\x00"
	}
	return string(s.Key)
}

// chooseMasters makes the first of each group of copies its master.
func (p *plan) chooseMasters(ctx context.Context) error {
	var master *summary
	var copies uint64
	for pair, err := range p.copies.Drain(ctx) {
		s := new(summary)
		if err == nil {
			err = json.Unmarshal(pair.Value, s)
		}
		switch {
		case err != nil:
		case master == nil || p.groupOf(s) != p.groupOf(master):
			err = p.decideMaster(master)
			master = s
			copies = 0
		case s.System && master.Earlier == nil:
			// Only if its master has gone out does a system file count as a copy, so that it keeps its custodian there.
			err = p.decideMaster(s)
		case s.Earlier != nil:
			// Both went out, under other options, and each keeps its numbers.
			master.absorbFilters(s)
			s.Excluded = Duplicate
			err = p.decideMaster(s)
		default:
			master.absorbFilters(s)
			if s.Custodian != "" && !slices.Contains(master.Custodians, s.Custodian) {
				master.Custodians = append(master.Custodians, s.Custodian)
			}
			copies++
			s.Excluded = Duplicate
			s.Listed = false
			err = p.decide(s, master.At, copies)
		}
		if err != nil {
			return err
		}
	}
	return p.decideMaster(master)
}

// absorbFilters lets a master pass each filter that a copy of it does. Copies can differ
// in their file dates and their custodians, and a list may name any of them.
func (s *summary) absorbFilters(other *summary) {
	s.InDates = s.InDates || other.InDates
	s.OfCustodian = s.OfCustodian || other.OfCustodian
	s.Listed = s.Listed || other.Listed
}

// decideMaster applies the filters that need no text. S may be nil.
func (p *plan) decideMaster(s *summary) error {
	if s == nil {
		return nil
	}
	switch {
	case s.Excluded != "":
	case s.System:
		s.Excluded = System
	case !s.InDates:
		s.Excluded = Outside
	case !s.Dated && p.Options.SkipUndated:
		s.Excluded = Undated
	case !s.OfCustodian || !s.OfKind:
		s.Excluded = Filtered
	case !s.Listed && p.Options.Only != nil:
		s.Excluded = NotListed
	}
	s.Custodians = slices.DeleteFunc(s.Custodians, func(name string) bool { return name == s.Custodian })
	if s.Custodian != "" {
		s.Custodians = slices.Insert(s.Custodians, 0, s.Custodian)
	}
	return p.decide(s, s.At, 0)
}

// decide files a family as copy number n of a master, which is its own copy 0.
func (p *plan) decide(s *summary, master recordfile.Place, n uint64) error {
	p.key = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(p.key[:0], uint64(master.Offset)), n)
	p.decidedCount++
	return add(p.decided, p.key, s)
}
