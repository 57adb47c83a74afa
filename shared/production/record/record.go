// Package record keeps what a matter has produced to the other side. Each
// production is a row of the ledger, which names two lists in the derived store by
// their digests: one of its documents, and one of the files that were served.
package record

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"time"

	"custody/shared/backend/ledger"
	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/matter"
)

// Format is the version of a Production and of its lists.
const Format = 1

// Class is the class of a production's row.
const Class ledger.Class = "production"

// The events of a production. The Data of each is the Production.
const (
	// EventNumbered fixes the Bates numbers, before any file is written.
	EventNumbered ledger.EventType = "production_numbered"
	// EventProduced says that the files were written and checked. A row has one at most.
	EventProduced ledger.EventType = "produced"
)

// ErrOvertaken means that another command wrote the production's row first.
var ErrOvertaken = errors.New("another production of this matter was recorded meanwhile; run the command again")

// A Production is the Data of its row. It names no document.
type Production struct {
	Format int `json:"format"`
	// Number counts a matter's productions from 1, unfinished ones included.
	Number int    `json:"number"`
	Tool   string `json:"tool"`
	// Request identifies what was asked for, and Shape the documents with their
	// page counts. A repeated command finds its numbers by them.
	Request evidence.Digest `json:"request"`
	Shape   evidence.Digest `json:"shape"`

	Prefix string `json:"prefix"`
	// First is the first page's number. It is 0 for a replacement, which takes none.
	First int64 `json:"first,omitempty"`
	// Images is "pdf" or "tiff".
	Images string `json:"images"`
	// Deliveries is how many deliveries there had been. The last one's settings apply.
	Deliveries int `json:"deliveries"`
	// Replaces lists the productions whose images this one replaces.
	Replaces []int `json:"replaces,omitempty"`

	// The rest is set when the production is finished.
	Finished time.Time `json:"finished,omitzero"`
	BegBates string    `json:"beg_bates,omitempty"`
	EndBates string    `json:"end_bates,omitempty"`
	Pages    int64     `json:"pages,omitempty"`
	// Counts has the number of documents with each outcome.
	Counts    map[Outcome]int64 `json:"counts,omitempty"`
	Documents evidence.Digest   `json:"documents_sha256,omitempty"`
	Files     evidence.Digest   `json:"files_sha256,omitempty"`
	// Served is the SumServed of the files.
	Served evidence.Digest `json:"served_sha256,omitempty"`
}

// ID returns the id of the production's row, which is the subject of its events.
func (p *Production) ID() evidence.ItemID { return rowID(p.Number) }

func rowID(number int) evidence.ItemID { return evidence.DeriveID(string(Class), strconv.Itoa(number)) }

// Volume returns the production's name.
func (p *Production) Volume() string { return fmt.Sprintf("PROD%03d", p.Number) }

// LoadFile returns the name of the DAT at the top of the production's folder.
func (p *Production) LoadFile() string {
	if len(p.Replaces) > 0 {
		return p.Volume() + "-overlay.dat"
	}
	return p.Volume() + ".dat"
}

// DocumentCount returns how many documents the production has, placeholders included.
func (p *Production) DocumentCount() (total int64) {
	for _, count := range p.Counts {
		total += count
	}
	return total
}

// An Outcome is the form in which a document went out.
type Outcome string

// The outcomes. The last three are placeholder pages.
const (
	// Produced is images and the document's own text.
	Produced Outcome = "produced"
	// Native is the file itself and its text, behind a slip sheet.
	Native   Outcome = "native"
	Redacted Outcome = "redacted"
	Withheld Outcome = "withheld"
	// Unnamed is a member of a family that the list did not name.
	Unnamed Outcome = "unnamed"
	// Failed was named, and could not go out as asked.
	Failed Outcome = "failed"
)

// Outcomes returns every outcome, in the order in which reports show them.
func Outcomes() []Outcome { return []Outcome{Produced, Native, Redacted, Withheld, Unnamed, Failed} }

// Whole reports whether the other side received all of the document.
func (o Outcome) Whole() bool { return o == Produced || o == Native }

// StandsIn reports whether the outcome is a placeholder that nobody chose.
func (o Outcome) StandsIn() bool { return o == Unnamed || o == Failed }

// A Document is one row of a production's load file, with what only counsel may know of it.
type Document struct {
	Item          evidence.ItemID `json:"item_id"`
	ControlNumber string          `json:"control_number"`
	// Treatment, Legend and Reason are what the list said. Treatment is empty for an Unnamed document.
	Treatment string  `json:"treatment,omitempty"`
	Legend    string  `json:"legend,omitempty"`
	Reason    string  `json:"reason,omitempty"`
	Outcome   Outcome `json:"outcome"`
	// Rules names the stored rules that were used if the document was redacted.
	Rules string `json:"rules,omitempty"`
	// Note says why the outcome is not simply the treatment.
	Note string `json:"note,omitempty"`

	BegBates  string `json:"beg_bates"`
	EndBates  string `json:"end_bates"`
	BegAttach string `json:"beg_attach"`
	EndAttach string `json:"end_attach"`
	// First and Numbers are the run of Bates numbers that the document owns. Pages
	// is greater than Numbers only in a replacement, whose extra pages have suffixes.
	First   int64 `json:"first"`
	Numbers int   `json:"numbers"`
	Pages   int   `json:"pages"`
}

// A Role says what a served file is.
type Role string

// The roles.
const (
	ImageFile  Role = "image"
	TextFile   Role = "text"
	NativeFile Role = "native"
	LoadFile   Role = "load_file"
)

// A File is one file that was served. The proof's own files are not listed.
type File struct {
	// Path is relative to the production's folder, with forward slashes.
	Path   string          `json:"path"`
	SHA256 evidence.Digest `json:"sha256"`
	Size   int64           `json:"size"`
	Role   Role            `json:"role"`
	// The rest describes the file's document, and is empty for a LoadFile.
	BegBates string          `json:"beg_bates,omitempty"`
	EndBates string          `json:"end_bates,omitempty"`
	Item     evidence.ItemID `json:"item_id,omitempty"`
	Outcome  Outcome         `json:"outcome,omitempty"`
}

// ListDocuments yields a finished production's documents, each family together and
// in the order of their control numbers. An error ends the sequence.
func (p *Production) ListDocuments(ctx context.Context, derived store.Blobs) iter.Seq2[*Document, error] {
	return stored[Document](ctx, derived, p.Documents)
}

// ListFiles yields a finished production's files, in the order of their documents
// and then the load files. An error ends the sequence.
func (p *Production) ListFiles(ctx context.Context, derived store.Blobs) iter.Seq2[*File, error] {
	return stored[File](ctx, derived, p.Files)
}

// All returns every production by number, unfinished ones included.
func All(ctx context.Context, table ledger.Table) ([]*Production, error) {
	var all []*Production
	for {
		row, err := table.Load(ctx, rowID(len(all)+1))
		if errors.Is(err, ledger.ErrNotFound) {
			return all, nil
		}
		if err != nil {
			return nil, fmt.Errorf("reading the earlier productions: %w", err)
		}
		p, err := Decode(row.Data)
		if err != nil {
			return nil, err
		}
		all = append(all, p)
	}
}

// History returns the finished productions, in the order in which they were finished.
func History(ctx context.Context, m *matter.Matter) ([]*Production, error) {
	all, err := All(ctx, m.Table)
	all = slices.DeleteFunc(all, func(p *Production) bool { return p.Finished.IsZero() })
	slices.SortStableFunc(all, func(a, b *Production) int { return a.Finished.Compare(b.Finished) })
	return all, err
}

// Decode reads the Data of a production's row or event.
func Decode(data []byte) (*Production, error) {
	p := new(Production)
	err := json.Unmarshal(data, p)
	if p.Format > Format {
		return nil, &evidence.NewerFormat{What: "production", Found: p.Format, Known: Format}
	}
	if err != nil {
		return nil, fmt.Errorf("the record of a production is damaged: %w", err)
	}
	return p, nil
}

// Begin adds the row of a production that has its numbers. Of several with one
// Number the first wins, and the others get ErrOvertaken.
func Begin(ctx context.Context, l *ledger.Ledger, p *Production) error {
	_, err := l.Update(ctx, p.ID(), func(row *ledger.Row) (*ledger.Event, error) {
		if row.Revision > 0 {
			return nil, ErrOvertaken
		}
		return p.write(row, EventNumbered, p.Volume()+" has its Bates numbers.")
	})
	return err
}

// Finish records a production whose lists are stored. It returns ErrOvertaken if
// the row is finished already.
func Finish(ctx context.Context, l *ledger.Ledger, p *Production) error {
	_, err := l.Update(ctx, p.ID(), func(row *ledger.Row) (*ledger.Event, error) {
		before, err := Decode(row.Data)
		if err != nil {
			return nil, err
		}
		if !before.Finished.IsZero() {
			return nil, ErrOvertaken
		}
		return p.write(row, EventProduced, fmt.Sprintf("%s holds %s to %s.", p.Volume(), p.BegBates, p.EndBates))
	})
	return err
}

func (p *Production) write(row *ledger.Row, event ledger.EventType, detail string) (_ *ledger.Event, err error) {
	p.Format = Format
	row.Class = Class
	row.Data, err = json.Marshal(p)
	return &ledger.Event{Type: event, Detail: detail}, err
}
