package production

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"custody/shared/analysis"
	"custody/shared/audit/manifest"
	"custody/shared/evidence"
	"custody/shared/handover/deliveries"
	"custody/shared/production/convert"
	"custody/shared/production/redaction"
)

// Select chooses the items with these ids or control numbers, in that order.
// With none, it chooses every item that a rule hits, in the order of the manifest,
// the scans whose text is missing or read with less than this confidence, and the
// other PDFs, whose pages may show what their text does not say.
func (r *Redaction) Select(ctx context.Context, names []string, confidence int64) error {
	if err := r.loadZone(ctx); err != nil {
		return err
	}
	r.candidates.dir = r.Matter.Scratch
	return r.candidates.rewrite(func(add func(*candidate) error) error {
		count := func(c *candidate) error {
			if c.Omitted == "" {
				r.jobs++
			}
			return add(c)
		}
		if len(names) > 0 {
			return r.selectNamed(ctx, names, count)
		}
		return r.selectHits(ctx, confidence, count)
	})
}

// newCandidate returns a candidate that is omitted already if the item cannot be redacted.
func (r *Redaction) newCandidate(item *evidence.Record) *candidate {
	c := &candidate{Item: item, Why: unavailable(item)}
	switch {
	case c.Why != "":
	case item.Kind == evidence.Spreadsheet && r.named == nil && !r.DrawSpreadsheets:
		c.Why = "It is a spreadsheet, which is drawn only if it is named or with --draw-spreadsheets."
	case convert.RouteOf(item) != convert.NoRoute:
	case item.Exception != "" && item.TextSHA256 == "":
		c.Why = fmt.Sprintf("It could not be read (%s).", item.Exception)
	default:
		c.Why = fmt.Sprintf("Its format cannot be redacted (%s).", item.MediaType)
	}
	if c.Why != "" {
		c.Omitted = refused
	}
	if item.Kind == evidence.Email {
		c.Layout = &convert.Layout{TimeZone: r.zone.String()}
	}
	return c
}

// attach tells a mail of one of its children.
func (c *candidate) attach(child *evidence.Record) {
	if c != nil && c.Layout != nil && !child.Inline && !child.Retired {
		c.Layout.Attachments = append(c.Layout.Attachments, child.Name)
	}
}

func (r *Redaction) selectNamed(ctx context.Context, names []string, add func(*candidate) error) error {
	isID := func(name string) bool { return evidence.ItemID(name).Valid() }
	numbers, err := deliveries.ItemIDs(ctx, r.Matter, slices.DeleteFunc(slices.Clone(names), isID))
	if err != nil {
		return err
	}
	r.named = map[evidence.ItemID]bool{}
	var chosen []*candidate
	parents := map[evidence.ItemID]*candidate{}
	for _, name := range names {
		id, delivered := numbers[name]
		if !delivered {
			id = evidence.ItemID(name)
		}
		if !id.Valid() {
			return fmt.Errorf("%q is neither an item's id nor a control number that this matter has delivered; custody items lists the ids", name)
		}
		if r.named[id] {
			continue
		}
		item, err := redaction.LoadItem(ctx, r.Matter.Table, id)
		if err != nil {
			return err
		}
		r.named[id] = true
		c := r.newCandidate(item)
		if delivered {
			c.Name = name
		}
		chosen = append(chosen, c)
		if item.Children != nil && *item.Children > 0 {
			parents[id] = c
		}
	}
	if len(parents) > 0 {
		if err := r.findChildren(ctx, parents, add); err != nil {
			return err
		}
	}
	for _, c := range chosen {
		if err := add(c); err != nil {
			return err
		}
	}
	return nil
}

// findChildren gives each named mail its attachments, and notes the children that were not named.
func (r *Redaction) findChildren(ctx context.Context, parents map[evidence.ItemID]*candidate, add func(*candidate) error) error {
	for item, err := range manifest.List(ctx, r.Matter) {
		if err != nil {
			return err
		}
		parent := parents[item.ParentID]
		if parent == nil || item.Retired {
			continue
		}
		parent.attach(item)
		if !r.named[item.ItemID] {
			if err := add(&candidate{Item: item, Omitted: leftBehind, Why: "It is inside " + parent.name() + "."}); err != nil {
				return err
			}
		}
	}
	return nil
}

// A searched is an item, and whether a rule hits its text or its metadata.
type searched struct {
	item *evidence.Record
	hit  bool
}

func (r *Redaction) selectHits(ctx context.Context, confidence int64, add func(*candidate) error) error {
	items := func(yield func(*searched, error) bool) {
		for item, err := range manifest.List(ctx, r.Matter) {
			if err == nil && (item.Withdrawn != "" || item.Retired) {
				continue
			}
			if !yield(&searched{item: item}, err) {
				return
			}
		}
	}
	search := func(ctx context.Context, s *searched) (err error) {
		s.hit, err = r.touches(ctx, s.item)
		return err
	}
	var family []*searched
	err := eachInOrder(ctx, items, search, func(s *searched) error {
		if len(family) > 0 && family[0].item.FamilyID != s.item.FamilyID {
			if err := r.chooseInFamily(family, confidence, add); err != nil {
				return err
			}
			family = nil
		}
		family = append(family, s)
		return nil
	})
	if err != nil {
		return err
	}
	return r.chooseInFamily(family, confidence, add)
}

func (r *Redaction) chooseInFamily(family []*searched, confidence int64, add func(*candidate) error) error {
	// A picture's words are no part of the text of the Office document that shows it.
	showsHit := map[evidence.ItemID]bool{}
	for _, s := range family {
		if s.hit && s.item.Kind == evidence.Image {
			showsHit[s.item.ParentID] = true
		}
	}
	var chosen []*candidate
	byID := map[evidence.ItemID]*candidate{}
	for _, s := range family {
		item := s.item
		byID[item.ParentID].attach(item)
		c := r.newCandidate(item)
		hit := s.hit || showsHit[item.ItemID] && convert.RouteOf(item) == convert.Office
		unread := redaction.PoorlyRead(item, confidence) || item.MediaType == "application/pdf" && item.Status == evidence.Extracted
		switch {
		case hit:
		case unread && c.Omitted == "":
			c.Speculative = true
		case item.Status != evidence.Extracted && item.Exception != evidence.Empty:
			c.Omitted = unsearched
			c.Why = fmt.Sprintf("Its status is %s.", strings.TrimSpace(string(item.Status)+" "+string(item.Exception)))
		default:
			continue
		}
		chosen = append(chosen, c)
		byID[item.ItemID] = c
	}
	for _, c := range chosen {
		if err := add(c); err != nil {
			return err
		}
	}
	return nil
}

func (r *Redaction) touches(ctx context.Context, item *evidence.Record) (bool, error) {
	fields := []string{item.Name, item.EmailFrom, item.EmailTo, item.EmailCc, item.EmailBcc, item.EmailSubject, item.Author, item.Title}
	if hit := len(r.Rules.Find(strings.Join(fields, " | "))) > 0; hit || item.TextSHA256 == "" {
		return hit, nil
	}
	hit, err := textHasHit(ctx, r.Matter, item, r.Rules)
	if item.WrittenOff != "" && errors.Is(err, analysis.ErrDamaged) {
		// The operator has accepted the loss, and the item is listed as not searched.
		return false, nil
	}
	return hit, err
}
