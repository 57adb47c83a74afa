package redaction

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"custody/shared/backend/ledger"
	"custody/shared/evidence"
	"custody/shared/handover/loadfile"
)

// BatesClass is the class of the row that counts one prefix's numbers.
const BatesClass ledger.Class = "bates"

// EventReserved takes a run of a prefix's numbers for good.
const EventReserved ledger.EventType = "bates_reserved"

// Bates is the number of a document's first page. The zero value is none.
type Bates struct {
	Prefix string `json:"prefix"`
	First  int64  `json:"first"`
	// Room, unless it is 0, is how many numbers the document owns. A replacement's
	// further pages share the last of them, with a suffix.
	Room int `json:"room,omitempty"`
}

// Page returns the stamp of a page, counting from 0.
func (b Bates) Page(page int) string {
	if b.Room > 0 && page >= b.Room {
		return fmt.Sprintf("%s.%04d", b.Page(b.Room-1), page-b.Room+1)
	}
	return fmt.Sprintf("%s%06d", b.Prefix, b.First+int64(page))
}

// Validate refuses a prefix or a first number that a user may not choose.
func (b Bates) Validate() error {
	if err := loadfile.CheckPrefix(b.Prefix); err != nil {
		return err
	}
	// ABC1's first number would be ABC's 1,000,001st.
	if b.Prefix != strings.TrimRight(b.Prefix, "0123456789") {
		return fmt.Errorf("a Bates prefix cannot end in a digit, which would read as part of the number; try --prefix %s-", b.Prefix)
	}
	if b.First < 1 || b.First > 999_999_999 {
		return errors.New("--start takes a number from 1 to 999999999")
	}
	return nil
}

// A Span is the numbers of consecutive pages.
type Span struct {
	Bates
	Pages int `json:"pages"`
}

// A reservation is the Data of a BatesClass row: the last span that was taken.
type reservation struct {
	Format int `json:"format"`
	Span
	Purpose string `json:"purpose,omitempty"`
}

// Reserve takes numbers for so many pages, from lowest or else from the first
// that no call has taken, and returns the first. A call with the same purpose as the
// last gets the same numbers, unless that is empty. Every other call takes new ones,
// so a crash before they are given out leaves a gap and never a number used twice.
func (j *Jobs) Reserve(ctx context.Context, lowest Bates, pages int, purpose string) (first Bates, err error) {
	// Numbers name files, and Windows does not tell ABC from abc.
	id := evidence.DeriveID(string(BatesClass), strings.ToUpper(lowest.Prefix))
	_, err = j.pipeline.Update(ctx, id, func(row *ledger.Row) (_ *ledger.Event, err error) {
		var last reservation
		if row.Revision > 0 {
			err = json.Unmarshal(row.Data, &last)
		}
		if last.Format > Format {
			return nil, &evidence.NewerFormat{What: "redaction", Found: last.Format, Known: Format}
		} else if err != nil {
			return nil, fmt.Errorf("the count of the Bates numbers %s is damaged: %w", lowest.Prefix, err)
		}
		if purpose != "" && purpose == last.Purpose && pages == last.Pages {
			first = last.Bates
			return nil, ledger.ErrNoChange
		}
		first = Bates{Prefix: lowest.Prefix, First: max(lowest.First, last.First+int64(last.Pages))}
		row.Class = BatesClass
		row.Data, err = json.Marshal(reservation{Format, Span{first, pages}, purpose})
		return &ledger.Event{Type: EventReserved, Detail: fmt.Sprintf("It takes %s to %s.", first.Page(0), first.Page(pages-1))}, err
	})
	return first, err
}

// Kept returns the latest numbers, from lowest on, that the job has had and that
// still fit its pages.
func (j *Job) Kept(lowest Bates) (Bates, bool) {
	for _, s := range slices.Backward(j.Given) {
		if s.Prefix == lowest.Prefix && s.First >= lowest.First && s.Pages == j.Pages {
			return s.Bates, true
		}
	}
	return Bates{}, false
}
