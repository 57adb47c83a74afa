package report

import (
	"custody/shared/handover/cull"
	"custody/shared/handover/options"
)

// A Waterfall leads from what was received to what is for review.
type Waterfall struct {
	// NotReceived counts the files that were listed or offered, and whose bytes never came.
	Received, NotReceived, Expanded Amount
	// Beyond is the part of Review that the options would leave out, had it not been delivered.
	Beyond Amount
	Fates  map[cull.Fate]Amount
}

// Total is every item of the matter.
func (w *Waterfall) Total() Amount { return w.Received.plus(w.NotReceived).plus(w.Expanded) }

// Review is what has been delivered, or is to be.
func (w *Waterfall) Review() Amount { return w.Fates[cull.Earlier].plus(w.Fates[cull.New]) }

// Selected is what the options alone would send to review.
func (w *Waterfall) Selected() Amount {
	return Amount{w.Review().Items - w.Beyond.Items, w.Review().Bytes - w.Beyond.Bytes}
}

// Balances reports whether the steps that take away leave exactly Review.
func (w *Waterfall) Balances() bool {
	rest := w.Review()
	for _, s := range subtractions() {
		rest = rest.plus(w.Fates[s.fate])
	}
	return rest == w.Total()
}

// A step is one bar of the chart. From and Width are percentages of the total.
type step struct {
	Label, Note, Effect string
	Amount
	From, Width float64

	fate cull.Fate
	// rare steps are left out when they count nothing.
	rare bool
}

func subtractions() []step {
	return []step{
		{Label: "Containers", Note: "archives and mailboxes, replaced by their contents", fate: cull.Container},
		{Label: "Withdrawn", Note: "collections that were loaded by mistake", fate: cull.Withdrawn, rare: true},
		{Label: "Superseded", Note: "no longer found when their parent was read again", fate: cull.Superseded, rare: true},
		{Label: "Quarantined or missing", Note: "listed among the exceptions", fate: cull.Withheld, rare: true},
		{Label: "Still being processed", fate: cull.Unfinished, rare: true},
		{Label: "System files", Note: "on the list of known software", fate: cull.System},
		{Label: "Duplicates", Note: "whole families; every custodian is kept", fate: cull.Duplicate},
		{Label: "Outside the dates", Note: "whole families", fate: cull.Outside},
		{Label: "Undated", Note: "whole families", fate: cull.Undated, rare: true},
		{Label: "Other custodians or kinds", Note: "whole families", fate: cull.Filtered, rare: true},
		{Label: "Not on the list", Note: "whole families", fate: cull.NotListed, rare: true},
		{Label: "Inline pictures", Note: "they stay inside their parents", fate: cull.InlinePicture, rare: true},
		{Label: "No search hit", Note: "whole families", fate: cull.NoHit, rare: true},
		{Label: "Not inclusive", Note: "mails that a later one holds whole, with their attachments", fate: cull.Covered, rare: true},
	}
}

// steps lays the waterfall out. Fresh names the line of documents not delivered before.
func (w *Waterfall) steps(o *options.Options, fresh string) []step {
	var all []step
	scale := 100 / float64(max(1, w.Total().Items))
	add := func(s step, effect string, amount Amount, from int64) {
		s.Effect = effect
		s.Amount = amount
		s.From = float64(from) * scale
		s.Width = float64(amount.Items) * scale
		if amount.Items > 0 {
			// One item in a million must still leave a mark.
			s.Width = max(s.Width, 0.4)
			s.From = min(s.From, 100-s.Width)
		}
		all = append(all, s)
	}
	add(step{Label: "Files received"}, "start", w.Received, 0)
	add(step{Label: "Found inside them", Note: "messages, attachments, members of archives"}, "add", w.Expanded, w.Received.Items)
	if w.NotReceived.Items > 0 {
		add(step{Label: "Expected, but never came"}, "add", w.NotReceived, w.Received.Items+w.Expanded.Items)
	}
	add(step{Label: "All items"}, "total", w.Total(), 0)
	left := w.Total().Items
	for _, s := range subtractions() {
		asked := s.fate == cull.NoHit && len(o.Terms) > 0 || s.fate == cull.NotListed && o.Only != nil
		if amount := w.Fates[s.fate]; amount.Items > 0 || !s.rare || asked {
			left -= amount.Items
			add(s, "subtract", amount, left)
		}
	}
	add(step{Label: "Documents for review"}, "result", w.Review(), 0)
	earlier := w.Fates[cull.Earlier]
	if earlier.Items > 0 {
		add(step{Label: "Delivered before"}, "part", earlier, 0)
		add(step{Label: fresh}, "part", w.Fates[cull.New], earlier.Items)
	}
	if w.Beyond.Items > 0 {
		add(step{Label: "Selected by these settings", Note: "whether delivered or not"}, "part", w.Selected(), w.Beyond.Items)
	}
	return all
}
