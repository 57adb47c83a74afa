package proof

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"

	"custody/shared/audit/export"
	"custody/shared/audit/seal"
	"custody/shared/internal/disksort"
	"custody/shared/meter"
	"custody/shared/proof/census"
	"custody/shared/proof/sealed"
)

// readItems takes the items from the sealed log, and not from the ledger's rows, so that
// an expert who has an export can repeat the count.
func (w *writer) readItems(ctx context.Context, snapshot *export.Snapshot) (*sealed.Items, error) {
	decisions := w.Decisions
	if decisions == nil {
		var err error
		if decisions, err = decisionsOf(ctx, w.matter); err != nil {
			return nil, err
		}
	}
	reviewed := newCursor(decisions.Reviewed)
	defer reviewed.stop()
	produced := newCursor(decisions.Produced)
	defer produced.stop()
	source := sealed.Source{
		History: snapshot.History, Size: snapshot.Checkpoint.Size, Proofs: w.earlier, Scratch: w.matter.Scratch,
		Visit: func(item *sealed.Item) (err error) {
			if item.Produced, err = produced.seek(item); err != nil {
				return err
			}
			last := produced.current
			item.KeptBack = last.Item == item.Record.ItemID && (last.Disposition == census.Withheld || last.Disposition == census.Redacted)
			item.Reviewed, err = reviewed.seek(item)
			return err
		},
		Stray: func(entry sealed.Entry) error {
			return fmt.Errorf("%w: an earlier proof lists item %s, which has no event", seal.ErrDamaged, entry.Item)
		},
	}
	return source.Read(ctx)
}

func dispositionOf(item *sealed.Item) census.Disposition {
	return sealed.Decide(item.Standing, item.Reviewed, item.Produced)
}

// count writes the census. It is in order of token, which tells nothing about the items.
func (w *writer) count(ctx context.Context, items *sealed.Items, out *draft) error {
	// Under each token are its own line, and an empty value for each of its children.
	byToken := disksort.New(w.matter.Scratch)
	defer byToken.Close()
	w.Counts = map[census.Disposition]int64{}
	for item, err := range meter.Count(ctx, "Taking the census", "items", 0, items.All()) {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if err := w.addLine(ctx, item, byToken); err != nil {
			return err
		}
	}
	out.addLine(census.Columns)
	var group lineGroup
	for pair, err := range byToken.Sorted() {
		if err == nil && string(pair.Key) != group.token {
			err = group.writeTo(out)
			group = lineGroup{token: string(pair.Key)}
		}
		if err != nil {
			return err
		}
		if len(pair.Value) == 0 {
			group.children++
		} else {
			group.lines = append(group.lines, string(pair.Value))
		}
	}
	return group.writeTo(out)
}

func (w *writer) addLine(ctx context.Context, item *sealed.Item, byToken *disksort.Sorter) error {
	r := &item.Outline
	line := census.Line{
		Token: w.secret.token(r.ItemID), Parent: w.secret.token(r.ParentID), Depth: r.Depth,
		Kind: r.Kind, Integrity: r.Integrity, Disposition: dispositionOf(item),
	}
	line.Commitment = w.secret.opening(item.Record).Commitment(line.Token)
	w.Header.Lines++
	w.Counts[line.Disposition]++
	entry := sealed.Entry{Item: r.ItemID, Token: line.Token, Disposition: line.Disposition}
	if entry != item.Listed {
		if err := w.recorder.list(ctx, entry); err != nil {
			return err
		}
	}
	if line.Parent != "" {
		if err := byToken.Add([]byte(line.Parent), nil); err != nil {
			return err
		}
	}
	return byToken.Add([]byte(line.Token), []byte(line.String()))
}

// A lineGroup is all that was sorted under one token.
type lineGroup struct {
	token    string
	lines    []string
	children int64
}

func (g lineGroup) writeTo(out *draft) error {
	if g.token == "" {
		return nil
	}
	if len(g.lines) != 1 {
		return fmt.Errorf("the matter does not balance: %d items have the token %s, and %d name it as their parent; see custody status",
			len(g.lines), g.token, g.children)
	}
	line, err := census.ParseLine(g.lines[0])
	if err != nil {
		return fmt.Errorf("the line of %s cannot be written: %w", g.token, err)
	}
	line.Children = g.children
	out.addLine(line.String())
	return nil
}

// ErrNothingToOpen means that no item has any of the digests or Message-IDs asked for.
var ErrNothingToOpen = errors.New("no item of this matter has any of those digests or Message-IDs, so nothing was written")

// open writes the openings. They are in order of token, as the census is.
func (w *writer) open(items *sealed.Items, out *draft) error {
	byToken := disksort.New(w.matter.Scratch)
	defer byToken.Close()
	secrets := newExposure(w.matter.Scratch)
	defer secrets.close()
	w.Opened = map[census.Disposition]int64{}
	for item, err := range items.All() {
		if err != nil {
			return err
		}
		token := w.secret.token(item.Record.ItemID)
		matched := w.request.Match(token, item.Record)
		for _, earlier := range item.Earlier {
			matched = w.request.Match(token, earlier) || matched
		}
		if err := secrets.add(item, token, matched); err != nil {
			return err
		}
		if !matched {
			continue
		}
		opened := census.Opened{Token: token, Opening: w.secret.opening(item.Record)}
		for _, earlier := range item.Earlier {
			opened.Earlier = append(opened.Earlier, w.secret.opening(earlier))
		}
		w.Opened[dispositionOf(item)]++
		var value bytes.Buffer
		if err := encodeLine(&value, opened); err != nil {
			return err
		}
		if err := byToken.Add([]byte(token), value.Bytes()); err != nil {
			return err
		}
	}
	w.NotHeld = w.request.Unanswered()
	for _, name := range w.NotHeld {
		if census.Token(name).Valid() {
			return fmt.Errorf("no line of this matter has the token %s, so nothing was written", name)
		}
	}
	if len(w.Opened) == 0 {
		return ErrNothingToOpen
	}
	if err := secrets.find(&w.Warnings); err != nil {
		return err
	}
	for pair, err := range byToken.Sorted() {
		if err != nil {
			return err
		}
		if _, err := out.out.Write(pair.Value); err != nil {
			return err
		}
	}
	return nil
}
