package cull

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"custody/shared/evidence"
	"custody/shared/handover/options"
)

// A Listed is one entry of a list of documents to keep.
type Listed struct {
	Line int `json:"line"`
	// Name is an item id, a control number, or a path with or without its collection.
	Name string `json:"name"`
	// MayBeTitle is set for a line above the headings, which need not name anything.
	MayBeTitle bool `json:"may_be_title,omitempty"`
}

// maxUnknown is how many of a list's unknown entries an error names.
const maxUnknown = 10

// NameKey returns the form in which the names of documents are compared. Programs change
// the case of ids, and Windows and macOS have their own ways of writing a path.
func NameKey(name string) string {
	name = norm.NFC.String(strings.ToLower(strings.ReplaceAll(name, `\`, "/")))
	return strings.TrimPrefix(name, "./")
}

// Names returns the keys by which an item is known before it has a control number.
func Names(r *evidence.Record) []string {
	return []string{string(r.ItemID), NameKey(r.Path), NameKey(r.Collection + "/" + r.Path)}
}

// A name sorts with one of these after it, so a list's entries come before what they name.
const (
	nameListed = "\x00a"
	nameKnown  = "\x00b"
	// nameContainer is for a container whose members are families of their own.
	nameContainer = "\x00c"
)

func (p *plan) addNames(f *Family) error {
	if p.Options.Only == nil {
		return nil
	}
	for _, m := range f.Members {
		suffix := nameKnown
		if p.OnlyIsNew && f.Members[0].Fate == Container {
			suffix = nameContainer
		}
		for _, name := range Names(m.Record) {
			if err := p.names.Add([]byte(name+suffix), []byte(m.Record.FamilyID)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *plan) addListAndNumbers(ctx context.Context) error {
	for entry, err := range p.Only {
		if err == nil {
			err = add(p.names, []byte(NameKey(entry.Name)+nameListed), entry)
		}
		if err != nil {
			return err
		}
	}
	for _, d := range p.History {
		for document, err := range d.ListDocuments(ctx, p.matter.Derived) {
			if err == nil {
				err = p.names.Add([]byte(NameKey(document.Number)+nameKnown), []byte(document.Record.FamilyID))
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// findListed marks the families that the list names. An entry that names nothing is an
// error, since a mistyped one would otherwise leave a document out unnoticed.
func (p *plan) findListed(ctx context.Context) error {
	if p.Options.Only == nil {
		return nil
	}
	if err := p.addListAndNumbers(ctx); err != nil {
		return err
	}
	var unknown unknownEntries
	var wanted string
	// unmatched is the entry for wanted, until something with that name comes.
	var unmatched *Listed
	for pair, err := range p.names.Drain(ctx) {
		if err != nil {
			return err
		}
		name, listed := strings.CutSuffix(string(pair.Key), nameListed)
		switch {
		case listed && name != wanted:
			unknown.add(unmatched)
			wanted = name
			unmatched = new(Listed)
			err = json.Unmarshal(pair.Value, unmatched)
		case name == wanted+nameContainer && unmatched != nil:
			err = options.Errorf("line %d of the list %s names the container %.100q, which is no document, so it would keep nothing; "+
				"list the documents that came out of it, which custody items shows", unmatched.Line, p.Options.Only.Name, unmatched.Name)
		case name == wanted+nameKnown:
			unmatched = nil
			err = p.addFact(evidence.ItemID(pair.Value), factListed, nil)
		}
		if err != nil {
			return err
		}
	}
	unknown.add(unmatched)
	return unknown.err(p.Options.Only.Name)
}

type unknownEntries struct {
	count int
	first []*Listed
}

func (u *unknownEntries) add(entry *Listed) {
	if entry == nil || entry.MayBeTitle {
		return
	}
	u.count++
	u.first = append(u.first, entry)
	slices.SortFunc(u.first, func(a, b *Listed) int { return a.Line - b.Line })
	u.first = u.first[:min(len(u.first), maxUnknown)]
}

func (u *unknownEntries) err(list string) error {
	if u.count == 0 {
		return nil
	}
	var lines []string
	for _, entry := range u.first {
		lines = append(lines, fmt.Sprintf("line %d (%.100q)", entry.Line, entry.Name))
	}
	if u.count > len(u.first) {
		lines = append(lines, fmt.Sprintf("and %d more", u.count-len(u.first)))
	}
	return options.Errorf("the list %s names what is no item id, path or control number of this matter: %s; "+
		"give one on each line, or a table with a column headed ControlNumber, ItemID or Path", list, strings.Join(lines, ", "))
}
