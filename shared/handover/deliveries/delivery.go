// Package deliveries keeps what a matter has delivered. Each delivery is a row of
// the ledger, which names its lists in the derived store by their digests.
package deliveries

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"custody/shared/backend/ledger"
	"custody/shared/evidence"
	"custody/shared/handover/options"
)

// Format is the version of a Delivery and of its lists.
const Format = 2

// Class is the class of a delivery's row.
const Class ledger.Class = "delivery"

// The events of a delivery.
const (
	// Numbered fixes the control numbers and the masters for good.
	Numbered ledger.EventType = "numbered"
	// Delivered says that a whole, checked volume was written.
	Delivered ledger.EventType = "delivered"
)

// ErrOvertaken means that another delivery took the same number first.
var ErrOvertaken = errors.New("another delivery of this matter was recorded meanwhile, so this one was dropped; " +
	"run the command again for whatever is still new")

// A Delivery is the Data of its row.
type Delivery struct {
	Format int `json:"format"`
	// Number counts a matter's deliveries from 1.
	Number  int             `json:"number"`
	Time    time.Time       `json:"time"`
	Tool    string          `json:"tool"`
	Options options.Options `json:"terms"`
	// Recipe is the version of the way that duplicates were recognised.
	Recipe string `json:"recipe"`
	// SystemFiles identifies the list of known files that was used.
	SystemFiles string `json:"system_files,omitempty"`

	Range    Range `json:"range"`
	Families int64 `json:"families"`
	Bytes    int64 `json:"bytes"`
	// Overlaid counts the earlier documents in the overlay. Corrected counts those of them for
	// which it does more than add a custodian, and Reassigned those whose own custodian changed.
	Overlaid   int64 `json:"overlaid"`
	Corrected  int64 `json:"corrected,omitempty"`
	Reassigned int64 `json:"reassigned,omitempty"`

	Documents evidence.Digest `json:"documents_sha256"`
	Masters   evidence.Digest `json:"masters_sha256"`
	// Dispositions lists what became of every item. A delivery of format 1 has none.
	Dispositions evidence.Digest `json:"dispositions_sha256,omitempty"`
	LoadFile     evidence.Digest `json:"load_file_sha256"`
	// Finished is set by the first Delivered event.
	Finished bool `json:"finished"`
}

// Volume returns the name of the delivery's volume.
func (d *Delivery) Volume() string { return fmt.Sprintf("VOL%03d", d.Number) }

// A Range is a run of consecutive control numbers.
type Range struct {
	Prefix string `json:"prefix"`
	First  int64  `json:"first"`
	Count  int64  `json:"count"`
}

// LastNumber is the highest number that fits a control number's eight digits.
const LastNumber = 99_999_999

// At returns the control number at an offset from the first.
func (r Range) At(offset int64) string { return fmt.Sprintf("%s%08d", r.Prefix, r.First+offset) }

func (r Range) String() string {
	switch r.Count {
	case 0:
		return ""
	case 1:
		return r.At(0)
	}
	return r.At(0) + " to " + r.At(r.Count-1)
}

// A History is a matter's deliveries, oldest first.
type History []*Delivery

// Load returns the matter's history.
func Load(ctx context.Context, table ledger.Table) (History, error) {
	var history History
	for {
		row, err := table.Load(ctx, rowID(len(history)+1))
		if errors.Is(err, ledger.ErrNotFound) {
			return history, nil
		} else if err != nil {
			return nil, fmt.Errorf("reading the earlier deliveries: %w", err)
		}
		d := new(Delivery)
		err = json.Unmarshal(row.Data, d)
		if d.Format > Format {
			return nil, &evidence.NewerFormat{What: "delivery", Found: d.Format, Known: Format}
		} else if err != nil {
			return nil, fmt.Errorf("the row of delivery %d is damaged: %w", len(history)+1, err)
		}
		history = append(history, d)
	}
}

// Options returns the options of the last delivery, or the default ones.
func (h History) Options() options.Options {
	if len(h) == 0 {
		return options.Default()
	}
	return h[len(h)-1].Options
}

// Next returns the empty range that starts at the first unused number of a prefix.
func (h History) Next(prefix string) Range {
	next := Range{Prefix: prefix, First: 1}
	for _, d := range h {
		// Numbers name files, and Windows does not tell ABC from abc.
		if strings.EqualFold(d.Range.Prefix, prefix) {
			next.First = d.Range.First + d.Range.Count
		}
	}
	return next
}

// CheckTaken returns ErrDamaged if Next could give any of these delivered numbers again.
// Next trusts the rows, whereas the lists that name such numbers have their digests.
func (h History) CheckTaken(r Range) error {
	if r.Count > 0 && r.First+r.Count > h.Next(r.Prefix).First {
		return fmt.Errorf("%w: %s went out, and no delivery's row accounts for that; "+
			"restore the ledger from a copy (in a folder, it is matter.db)", ErrDamaged, r)
	}
	return nil
}

// Record adds a delivery whose lists are stored. Of several with one Number the
// first wins, and the others get ErrOvertaken.
func Record(ctx context.Context, l *ledger.Ledger, d *Delivery) error {
	_, err := l.Update(ctx, rowID(d.Number), func(row *ledger.Row) (*ledger.Event, error) {
		if row.Revision > 0 {
			return nil, ErrOvertaken
		}
		return d.write(row, Numbered)
	})
	return err
}

// Finish says that a recorded delivery's volume is whole. Each call is an event,
// since each stands for one more copy of the evidence.
func Finish(ctx context.Context, l *ledger.Ledger, d *Delivery) error {
	d.Finished = true
	_, err := l.Update(ctx, rowID(d.Number), func(row *ledger.Row) (*ledger.Event, error) {
		var before Delivery
		if err := json.Unmarshal(row.Data, &before); err != nil {
			return nil, err
		}
		first := row.Data
		event, err := d.write(row, Delivered)
		// A copy can have lost quarantined documents. The row keeps to the first volume.
		if before.Finished {
			event.Data = row.Data
			row.Data = first
		}
		return event, err
	})
	return err
}

func (d *Delivery) write(row *ledger.Row, event ledger.EventType) (_ *ledger.Event, err error) {
	row.Class = Class
	row.Data, err = json.Marshal(d)
	detail := d.Volume() + " has no new documents."
	if d.Range.Count > 0 {
		detail = fmt.Sprintf("%s holds %s.", d.Volume(), d.Range)
	}
	return &ledger.Event{Type: event, Detail: detail}, err
}

func rowID(number int) evidence.ItemID { return evidence.DeriveID("delivery", strconv.Itoa(number)) }
