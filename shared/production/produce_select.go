package production

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"custody/shared/evidence"
	"custody/shared/handover/deliveries"
	"custody/shared/production/prodlist"
	"custody/shared/production/record"
)

// numberKey sorts control numbers so that a family's are together, whatever their case.
// Without the length, A000000010 of the prefix A0 would fall among those of A.
func numberKey(number string) string {
	return fmt.Sprintf("%03d %s", len(number), strings.ToUpper(number))
}

// A fact is one thing that is known of a control number. Just one of its pointers is set.
type fact struct {
	Key       string
	Entry     *prodlist.Entry      `json:",omitempty"`
	Delivered *deliveries.Document `json:",omitempty"`
	Issue     *issue               `json:",omitempty"`
	// Asked is a row of an earlier production, under any prefix, whose list named the document.
	Asked *record.Document `json:",omitempty"`
}

// An issue is one time that a document was given Bates numbers.
type issue struct {
	record.Document
	// Productions are the one that gave the numbers, and each that replaced its images.
	Productions []int
}

// A member is a delivered document, with what the list and the earlier productions say of it.
type member struct {
	entry     *prodlist.Entry
	delivered *deliveries.Document
	issues    []*issue
	// keptBack is the document's latest production, if that was to withhold or redact it.
	keptBack *record.Document
}

func keepsBack(treatment string) bool {
	return treatment == string(prodlist.Withhold) || treatment == string(prodlist.Redact)
}

// problems gathers what is wrong with a list, so that all of it is named at once.
type problems struct {
	lines []string
	count int
}

func (p *problems) addf(format string, args ...any) {
	const shown = 50
	p.count++
	if p.count <= shown {
		p.lines = append(p.lines, fmt.Sprintf(format, args...))
	}
}

func (p *problems) err() error {
	if p.count == 0 {
		return nil
	}
	if more := p.count - len(p.lines); more > 0 {
		p.lines = append(p.lines, fmt.Sprintf("and %d more", more))
	}
	return refusef("the list cannot be used, and nothing was started:\n  %s", strings.Join(p.lines, "\n  "))
}

// selectDocuments finds the family of each control number on the list, in the order of those numbers.
func (p *producer) selectDocuments(ctx context.Context) error {
	facts := newSorter[fact](p.Matter.Scratch)
	defer facts.Close()
	containers := containerWatch{}
	err := p.gatherFacts(ctx, func(f fact) error {
		containers.note(f)
		return facts.add(f.Key, &f)
	})
	if err != nil {
		return err
	}
	p.keptContainers = containers.keptBack()
	var wrong problems
	members := func(yield func(*member, error) bool) {
		for same, err := range groups(facts.all(), func(f *fact) string { return f.Key }) {
			if err != nil {
				yield(nil, err)
				return
			}
			m := memberOf(same)
			switch {
			case m.entry != nil && m.delivered == nil && p.Replace:
				wrong.addf("line %d: this matter has not delivered the control number %q; if that is a Bates number, "+
					"the production's cross-reference.csv gives its control number", m.entry.Line, m.entry.ControlNumber)
			case m.entry != nil && m.delivered == nil:
				wrong.addf("line %d: this matter has not delivered the control number %q", m.entry.Line, m.entry.ControlNumber)
			case m.entry != nil && p.Replace && len(m.issues) == 0:
				wrong.addf("line %d: %s has no Bates numbers with the prefix %s to replace", m.entry.Line, m.entry.ControlNumber, p.Start.Prefix)
			case m.entry != nil && p.Replace && m.entry.Defaulted && m.keptBack != nil:
				wrong.addf("line %d: %s last had the treatment %s, and with none it would go out whole; give its treatment",
					m.entry.Line, m.entry.ControlNumber, m.keptBack.Treatment)
			case m.delivered != nil && !yield(m, nil):
				return
			}
		}
	}
	err = p.documents.rewrite(func(add func(*document) error) error {
		for family, err := range groups(members, func(m *member) string { return m.delivered.Begin }) {
			if err != nil {
				return err
			}
			if wrong.count > 0 || !slices.ContainsFunc(family, func(m *member) bool { return m.entry != nil }) {
				continue
			}
			documents, err := p.planFamily(ctx, family)
			if err != nil {
				return err
			}
			for _, d := range documents {
				p.count++
				if err := add(d); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if err == nil {
		err = p.compareCopies(&wrong)
	}
	if err != nil {
		return err
	}
	return wrong.err()
}

// gatherFacts gives the deliveries, then the earlier productions, and then the list.
func (p *producer) gatherFacts(ctx context.Context, add func(fact) error) error {
	for _, delivery := range p.deliveries {
		for d, err := range delivery.ListDocuments(ctx, p.Matter.Derived) {
			if err == nil {
				err = add(fact{Key: numberKey(d.Number), Delivered: d})
			}
			if err != nil {
				return err
			}
		}
	}
	for _, production := range p.earlier {
		for d, err := range production.ListDocuments(ctx, p.Matter.Derived) {
			if err == nil && d.Treatment != "" {
				err = add(fact{Key: numberKey(d.ControlNumber), Asked: d})
			}
			if err == nil && production.Prefix == p.Start.Prefix {
				err = add(fact{Key: numberKey(d.ControlNumber), Issue: &issue{*d, []int{production.Number}}})
			}
			if err != nil {
				return err
			}
		}
	}
	for entry, err := range p.entries.all() {
		if err == nil {
			err = add(fact{Key: numberKey(entry.ControlNumber), Entry: entry})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// memberOf combines the facts about one control number, which are oldest first.
func memberOf(facts []*fact) *member {
	m := new(member)
	for _, f := range facts {
		switch {
		case f.Entry != nil:
			m.entry = f.Entry
		case f.Asked != nil && keepsBack(f.Asked.Treatment):
			m.keptBack = f.Asked
		case f.Asked != nil:
			m.keptBack = nil
		case f.Delivered != nil && m.delivered == nil:
			m.delivered = f.Delivered
		case f.Delivered != nil:
			// An overlay brings only custodians and paths up to date.
			m.delivered.Custodians = f.Delivered.Custodians
			m.delivered.Paths, m.delivered.MorePaths = f.Delivered.Paths, f.Delivered.MorePaths
		default:
			if i := slices.IndexFunc(m.issues, func(old *issue) bool { return old.First == f.Issue.First }); i >= 0 {
				f.Issue.Productions = append(f.Issue.Productions, m.issues[i].Productions...)
				m.issues[i] = f.Issue
			} else {
				m.issues = append(m.issues, f.Issue)
			}
		}
	}
	// A placeholder that only kept a family whole gives way to the document itself.
	standsIn := func(i *issue) bool { return i.Outcome.StandsIn() }
	if real := slices.DeleteFunc(slices.Clone(m.issues), standsIn); len(real) > 0 {
		m.issues = real
	} else if len(m.issues) > 0 {
		m.issues = m.issues[len(m.issues)-1:]
	}
	return m
}

// A sameBytes is a document, among those with its digest.
type sameBytes struct {
	SHA256  evidence.Digest
	Item    evidence.ItemID
	Number  string
	Outcome record.Outcome
}

// compareCopies refuses an item that would go out under two control numbers, and notes
// each document that goes out whole while a copy of it is withheld or redacted. That is
// allowed, because a public document may be attached to a privileged mail.
func (p *producer) compareCopies(wrong *problems) error {
	copies := newSorter[sameBytes](p.Matter.Scratch)
	defer copies.Close()
	for d, err := range p.documents.All() {
		if err == nil && d.item().Bytes() > 0 {
			err = copies.add(string(d.item().SHA256)+string(d.Item), &sameBytes{d.item().SHA256, d.Item, d.ControlNumber, d.Outcome})
		}
		if err != nil {
			return err
		}
	}
	for same, err := range groups(copies.all(), func(c *sameBytes) evidence.Digest { return c.SHA256 }) {
		if err != nil {
			return err
		}
		hidden := slices.IndexFunc(same, func(c *sameBytes) bool { return c.Outcome == record.Withheld || c.Outcome == record.Redacted })
		for i, c := range same {
			if i > 0 && c.Item == same[i-1].Item && c.Number != same[i-1].Number {
				wrong.addf("%s and %s are one document, delivered again after it changed; name only the later family", same[i-1].Number, c.Number)
			}
			if hidden >= 0 && c.Outcome.Whole() {
				p.result.Inconsistent.add(c.Number, fmt.Sprintf("It has the same bytes as %s, which is %s.", same[hidden].Number, same[hidden].Outcome))
			}
		}
	}
	return nil
}
