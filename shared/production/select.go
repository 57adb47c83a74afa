package production

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"custody/shared/audit/manifest"
	"custody/shared/evidence"
	"custody/shared/handover/deliveries"
	"custody/shared/production/redaction"
)

// Select chooses the items with these ids or control numbers, in that order.
// With none, it chooses every item that a rule hits, in the order of the manifest,
// the scans whose text is missing or read with less than this confidence, and the
// other PDFs, whose pictures have not been read.
func (p *Production) Select(ctx context.Context, names []string, confidence int64) (err error) {
	if len(names) > 0 {
		err = p.selectNamed(ctx, names)
	} else {
		err = p.selectHits(ctx, confidence)
	}
	for _, d := range p.documents {
		d.refusal = refusal(d.item)
	}
	return err
}

func refusal(item *evidence.Record) string {
	switch {
	case item.Status != evidence.Extracted && item.Status != evidence.Excepted:
		return fmt.Sprintf("Its status is %s.", item.Status)
	case redaction.RouteOf(item) != redaction.NoRoute:
		return ""
	case item.Exception != "" && item.TextSHA256 == "":
		return fmt.Sprintf("It could not be read (%s).", item.Exception)
	}
	return fmt.Sprintf("Its format cannot be redacted (%s).", item.MediaType)
}

func (p *Production) selectNamed(ctx context.Context, names []string) error {
	numbers, err := deliveries.ItemIDs(ctx, p.Matter, slices.DeleteFunc(slices.Clone(names), func(name string) bool { return evidence.ItemID(name).Valid() }))
	if err != nil {
		return err
	}
	p.named = map[evidence.ItemID]bool{}
	for _, name := range names {
		id, delivered := numbers[name]
		if !delivered {
			id = evidence.ItemID(name)
		}
		if !id.Valid() {
			return fmt.Errorf("%q is neither an item's id nor a control number that this matter has delivered; custody items lists the ids", name)
		}
		if p.named[id] {
			continue
		}
		item, err := redaction.LoadItem(ctx, p.Matter.Table, id)
		if err != nil {
			return err
		}
		p.named[id], p.documents = true, append(p.documents, &document{item: item})
	}
	return nil
}

func (p *Production) selectHits(ctx context.Context, confidence int64) error {
	const batchSize = 256
	var batch []*evidence.Record
	p.chosen = map[evidence.ItemID]bool{}
	for item, err := range manifest.List(ctx, p.Matter) {
		if err != nil {
			return err
		}
		batch = append(batch, item)
		if len(batch) == batchSize {
			if err := p.search(ctx, batch, confidence); err != nil {
				return err
			}
			batch = nil
		}
	}
	return p.search(ctx, batch, confidence)
}

func (p *Production) search(ctx context.Context, items []*evidence.Record, confidence int64) error {
	hit := make([]bool, len(items))
	group, searching := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for i, item := range items {
		group.Go(func() (err error) {
			hit[i], err = p.touches(searching, item)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for i, item := range items {
		if hit[i] {
			if err := p.chooseHolder(ctx, item); err != nil {
				return err
			}
		}
		unread := redaction.PoorlyRead(item, confidence) || item.MediaType == "application/pdf" && item.Status == evidence.Extracted
		switch {
		case hit[i], unread && refusal(item) == "":
			p.choose(item, !hit[i])
		case item.Status != evidence.Extracted && item.Exception != evidence.Empty:
			status := strings.TrimSpace(string(item.Status) + " " + string(item.Exception))
			p.summary.Unsearched = append(p.summary.Unsearched, omit(item, fmt.Sprintf("Its status is %s.", status)))
		}
	}
	return nil
}

func (p *Production) choose(item *evidence.Record, speculative bool) {
	if !p.chosen[item.ItemID] {
		p.chosen[item.ItemID], p.documents = true, append(p.documents, &document{item: item, speculative: speculative})
	}
}

// chooseHolder chooses the Office document that shows a picture with a hit, since
// the picture's words are no part of that document's text.
func (p *Production) chooseHolder(ctx context.Context, item *evidence.Record) error {
	if item.Kind != evidence.Image || item.IsRoot() || p.chosen[item.ParentID] {
		return nil
	}
	parent, err := redaction.LoadItem(ctx, p.Matter.Table, item.ParentID)
	if err == nil && slices.Contains([]evidence.Kind{evidence.Document, evidence.Spreadsheet, evidence.Presentation}, parent.Kind) {
		p.choose(parent, false)
	}
	return err
}

func (p *Production) touches(ctx context.Context, item *evidence.Record) (bool, error) {
	fields := []string{item.Name, item.EmailFrom, item.EmailTo, item.EmailCc, item.EmailBcc, item.EmailSubject, item.Author, item.Title}
	if hit := len(p.Rules.Find(strings.Join(fields, " | "))) > 0; hit || item.TextSHA256 == "" {
		return hit, nil
	}
	text, err := p.Matter.Text(ctx, item)
	if err != nil {
		return false, fmt.Errorf("reading the text of item %s: %w", item.ItemID, err)
	}
	defer text.Close()
	return p.Rules.Touches(text)
}
