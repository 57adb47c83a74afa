package crosscheck

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	// Every line is encoded and decoded twice, which this does in a third of the time.
	fastjson "github.com/go-json-experiment/json"

	"custody/shared/audit/derive"
	"custody/shared/internal/disksort"
	"custody/shared/proof/census"
	"custody/shared/proof/check"
	"custody/shared/proof/sealed"
)

// A side is one account of an item: the proof's or the log's.
type side struct {
	// Line has no Children or Commitment on the log's side. The proof's own check has
	// compared the first with the other lines, and the second needs the matter's secret.
	Line     census.Line
	Revealed check.Revealed `json:",omitzero"`
	// Record is set on the log's side alone.
	Record *census.Record `json:",omitempty"`
}

func add(sorter *disksort.Sorter, key string, value any) error {
	data, err := fastjson.Marshal(value)
	if err != nil {
		return err
	}
	return sorter.Add([]byte(key), data)
}

// addServed comes before addLogged, so under each token the proof's side sorts first.
func (c *checker) addServed(line census.Line, revealed check.Revealed) error {
	return add(c.byToken, string(line.Token), side{Line: line, Revealed: revealed})
}

func name(r *census.Record) string {
	return fmt.Sprintf("item %s (%q)", r.ItemID, r.Collection+"/"+r.Path)
}

// addLogged works out the line of each item from the log.
func (c *checker) addLogged(ctx context.Context, history *derive.History, proofs []*sealed.Proof) error {
	c.result.LogSize = proofs[len(proofs)-1].LogSize
	source := sealed.Source{
		History: history, Size: c.result.LogSize, Proofs: proofs, Scratch: c.Scratch,
		Later: func() { c.result.Later++ },
		Stray: func(entry sealed.Entry) error {
			c.problem("line %s is said to be of item %s, which the log does not have", entry.Token, entry.Item)
			return nil
		},
	}
	items, err := source.Read(ctx)
	if err != nil {
		return err
	}
	defer items.Close()

	// Under an item's id comes its own token, and then the sides of its children.
	const childSuffix = "+"
	byParent := disksort.New(c.Scratch)
	defer byParent.Close()
	for item, err := range items.All() {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		r := &item.Outline
		if item.Listed.Token == "" {
			c.problem("%s was left out: it is in the log, and has no line", name(&item.Record))
			continue
		}
		if !sealed.Permits(item.Standing, item.Listed.Disposition) {
			c.problem("%s cannot have the disposition %s: by its record it is %s", name(&item.Record), item.Listed.Disposition, item.Standing)
		}
		line := census.Line{Token: item.Listed.Token, Depth: r.Depth, Kind: r.Kind, Integrity: r.Integrity, Disposition: item.Listed.Disposition}
		if err := c.files.addItem(line.Token, r.ItemID); err != nil {
			return err
		}
		if err := byParent.Add([]byte(r.ItemID), []byte(line.Token)); err != nil {
			return err
		}
		if err := add(byParent, string(r.ParentID)+childSuffix, side{Line: line, Record: &item.Record}); err != nil {
			return err
		}
	}
	var parentID string
	var parentToken census.Token
	for pair, err := range byParent.Sorted() {
		if err != nil {
			return err
		}
		id, isChild := strings.CutSuffix(string(pair.Key), childSuffix)
		if !isChild {
			parentID = id
			parentToken = census.Token(pair.Value)
			continue
		}
		var logged side
		if err := fastjson.Unmarshal(pair.Value, &logged); err != nil {
			return err
		}
		if id == parentID {
			logged.Line.Parent = parentToken
		}
		if err := add(c.byToken, string(logged.Line.Token), logged); err != nil {
			return err
		}
	}
	return nil
}

// compare pairs each served line with one item of the log.
func (c *checker) compare(ctx context.Context) error {
	// unpaired is a served line whose item has not come yet.
	var unpaired *side
	flush := func() {
		if unpaired != nil {
			c.problem("line %s was invented: no item of the log has that token", unpaired.Line.Token)
		}
		unpaired = nil
	}
	for pair, err := range c.byToken.Sorted() {
		next := new(side)
		if err == nil {
			err = fastjson.Unmarshal(pair.Value, next)
		}
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		switch {
		case next.Record == nil:
			flush()
			unpaired = next
		case unpaired != nil && unpaired.Line.Token == next.Line.Token:
			c.compareSides(unpaired, next)
			unpaired = nil
		default:
			c.problem("%s was left out: it is in the log, and has no line of its own", name(next.Record))
		}
	}
	flush()
	return nil
}

func (c *checker) compareSides(served, logged *side) {
	want := logged.Line
	want.Children = served.Line.Children
	want.Commitment = served.Line.Commitment
	if served.Line != want {
		c.problem("the line of %s is false: it has %s, and the log has %s", name(logged.Record), facts(served.Line), facts(want))
	}
	shown := served.Revealed
	if shown.Record != nil && *shown.Record != *logged.Record {
		c.problem("line %s is opened falsely: it shows %s, which is not the log's record of %s",
			want.Token, name(shown.Record), name(logged.Record))
	}
	if shown.Native != "" && shown.Native != logged.Record.SHA256 {
		c.problem("the native of %s was swapped: its SHA-256 is %s, and the log has %s", name(logged.Record), shown.Native, logged.Record.SHA256)
	}
	if shown != (check.Revealed{}) {
		c.result.Revealed++
	}
}

func facts(l census.Line) string {
	return fmt.Sprintf("parent %q, depth %d, kind %q, integrity %q and disposition %q", l.Parent, l.Depth, l.Kind, l.Integrity, l.Disposition)
}
