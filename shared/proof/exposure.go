package proof

import (
	"bytes"
	"encoding/json"
	"strings"

	"custody/shared/internal/disksort"
	"custody/shared/proof/census"
	"custody/shared/proof/sealed"
)

// A Relation says how an opened line stands to a withheld or redacted document.
type Relation string

// The relations. A line gets the first that applies.
const (
	KeptBack    Relation = "was withheld or redacted"
	Replacement Relation = "is another version of a document that was withheld or redacted"
	Copy        Relation = "has the digest or Message-ID of a document that was withheld or redacted"
	Inside      Relation = "came out of a document that was withheld or redacted, or out of a copy of one"
	Holds       Relation = "holds a document that was withheld or redacted, or a copy of one"
)

// A Warning is an opened line that counsel should look at before serving it.
type Warning struct {
	Token    census.Token
	Path     string
	Relation Relation
}

// Warnings count them all, and keep the first few.
type Warnings struct {
	Count int64
	First []Warning
}

func (w *Warnings) add(warning Warning) {
	const named = 50
	w.Count++
	if w.Count <= named {
		w.First = append(w.First, warning)
	}
}

// An exposure finds the opened lines that tell of a withheld or redacted document.
// One digest can open a million lines, so it works on disk.
type exposure struct {
	// byContent has each item under its digests and Message-IDs, those that were kept back first.
	byContent *disksort.Sorter
	// byPlace has the opened items, those that were kept back, and their copies.
	byPlace *disksort.Sorter
}

// A mention is what the sorters hold of an item. Its Token is set only if it is opened, and
// its Relation only if the item itself is a secret.
type mention struct {
	Warning
	// Place is the start of each of its descendants' Place.
	Place string
}

func newExposure(scratch string) *exposure {
	return &exposure{byContent: disksort.New(scratch), byPlace: disksort.New(scratch)}
}

func (e *exposure) close() {
	_ = e.byContent.Close()
	_ = e.byPlace.Close()
}

// In byContent, a key ends in one of these.
const (
	ofSecret = "\x00"
	ofOther  = "\x01"
)

func (e *exposure) add(item *sealed.Item, token census.Token, opened bool) error {
	m := mention{Place: string(item.Outline.RootID) + item.Record.Path + "/"}
	if opened {
		m.Token = token
		m.Path = item.Record.Collection + "/" + item.Record.Path
	}
	suffix := ofOther
	if item.KeptBack {
		suffix = ofSecret
		m.Relation = KeptBack
		if item.Produced == "" {
			m.Relation = Replacement
		}
	}
	value, err := json.Marshal(m)
	if err != nil {
		return err
	}
	for _, name := range contentNames(item) {
		if err := e.byContent.Add([]byte(name+suffix), value); err != nil {
			return err
		}
	}
	if !opened && !item.KeptBack {
		return nil
	}
	return e.byPlace.Add([]byte(m.Place), value)
}

// contentNames includes the earlier records, since an opening reveals those too.
func contentNames(item *sealed.Item) (names []string) {
	for _, r := range append([]census.Record{item.Record}, item.Earlier...) {
		// That one empty file is like another is no secret.
		if r.Size > 0 {
			names = append(names, string(r.SHA256))
		}
		if id := strings.Trim(r.MessageID, "<> "); id != "" {
			names = append(names, "<"+strings.ToLower(id)+">")
		}
	}
	return names
}

func (e *exposure) markCopies() error {
	var secret []byte
	for pair, err := range e.byContent.Sorted() {
		if err != nil {
			return err
		}
		name, isSecret := bytes.CutSuffix(pair.Key, []byte(ofSecret))
		if isSecret {
			secret = append(append(secret[:0], name...), ofOther...)
			continue
		}
		if !bytes.Equal(pair.Key, secret) {
			continue
		}
		var m mention
		if err := json.Unmarshal(pair.Value, &m); err != nil {
			return err
		}
		m.Relation = Copy
		value, err := json.Marshal(m)
		if err != nil {
			return err
		}
		if err := e.byPlace.Add([]byte(m.Place), value); err != nil {
			return err
		}
	}
	return nil
}

// A place gathers the mentions of one path. Several items share one where a parent was replaced.
type place struct {
	key    string
	opened []Warning
	// secret is set if an item here is one, and inside and holds if an ancestor or a descendant is.
	secret, inside, holds bool
}

func (p *place) add(m mention) {
	p.secret = p.secret || m.Relation != ""
	for i := range p.opened {
		if p.opened[i].Token == m.Token {
			// Only the mention of a copy repeats a token, and it follows the item's own.
			p.opened[i].Relation = m.Relation
			return
		}
	}
	if m.Token != "" {
		p.opened = append(p.opened, m.Warning)
	}
}

func (p *place) report(to *Warnings) {
	for _, line := range p.opened {
		switch {
		case line.Relation != "":
		case p.secret:
			line.Relation = Replacement
		case p.inside:
			line.Relation = Inside
		case p.holds:
			line.Relation = Holds
		default:
			continue
		}
		to.add(line)
	}
}

// find follows the last add. It walks the tree, with the present place's ancestors on a stack.
func (e *exposure) find(to *Warnings) error {
	if err := e.markCopies(); err != nil {
		return err
	}
	stack := []*place{{}}
	leaveFor := func(key string) *place {
		for top := stack[len(stack)-1]; !strings.HasPrefix(key, top.key); top = stack[len(stack)-1] {
			top.report(to)
			stack = stack[:len(stack)-1]
			parent := stack[len(stack)-1]
			parent.holds = parent.holds || top.secret || top.holds
		}
		return stack[len(stack)-1]
	}
	for pair, err := range e.byPlace.Sorted() {
		var m mention
		if err == nil {
			err = json.Unmarshal(pair.Value, &m)
		}
		if err != nil {
			return err
		}
		top := leaveFor(m.Place)
		if top.key != m.Place {
			top = &place{key: m.Place, inside: top.secret || top.inside}
			stack = append(stack, top)
		}
		top.add(m)
	}
	leaveFor("")
	return nil
}
