package deliveries

import (
	"context"
	"iter"

	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/matter"
)

// A Document is one row of a load file. It holds all that the row is made from,
// so a volume can be written again whatever has become of the matter.
type Document struct {
	Number string `json:"number"`
	// Overlay is set for a document of an earlier volume that gained a custodian.
	Overlay bool `json:"overlay,omitempty"`

	// These hold control numbers. Begin and End are the family's first and last.
	Parent      string   `json:"parent,omitempty"`
	Begin       string   `json:"begin"`
	End         string   `json:"end"`
	Attachments []string `json:"attachments,omitempty"`
	// Replaces is the first number under which the family went out before it changed.
	Replaces string `json:"replaces,omitempty"`

	// Custodians and Paths cover the document and its duplicates. MorePaths
	// counts the duplicates whose paths did not fit.
	Custodians []string `json:"custodians,omitempty"`
	Paths      []string `json:"paths"`
	MorePaths  int64    `json:"more_paths,omitempty"`
	// Undated is set when the family has no date that a range could judge.
	Undated bool `json:"undated,omitempty"`

	Record *evidence.Record `json:"record"`
}

// A Master is a family as it was delivered. A later one for the same Family
// takes its place.
type Master struct {
	Family evidence.ItemID `json:"family"`
	Range  Range           `json:"range"`
	// Path and Generation are its head's.
	Path       string `json:"path"`
	Generation int64  `json:"generation,omitempty"`
	// Key is what its duplicates share. State changes with any member's outcome.
	Key        evidence.Digest `json:"key"`
	State      evidence.Digest `json:"state"`
	Custodians []string        `json:"custodians,omitempty"`
}

// ListDocuments yields a delivery's documents. Those that are not overlays come
// in the order of their numbers. An error ends the sequence.
func (d *Delivery) ListDocuments(ctx context.Context, derived store.Blobs) iter.Seq2[*Document, error] {
	return Stored[Document](ctx, derived, d.Documents)
}

// ListMasters yields the families that a delivery numbered or overlaid. An error
// ends the sequence.
func (d *Delivery) ListMasters(ctx context.Context, derived store.Blobs) iter.Seq2[*Master, error] {
	return Stored[Master](ctx, derived, d.Masters)
}

// ItemIDs returns the item behind each of these control numbers. A number that
// the matter has not delivered is absent from the result.
func ItemIDs(ctx context.Context, m *matter.Matter, numbers []string) (map[string]evidence.ItemID, error) {
	history, err := Load(ctx, m.Table)
	if err != nil {
		return nil, err
	}
	wanted := make(map[string]bool, len(numbers))
	for _, number := range numbers {
		wanted[number] = true
	}
	ids := map[string]evidence.ItemID{}
	for _, d := range history {
		if len(ids) == len(wanted) {
			break
		}
		for document, err := range d.ListDocuments(ctx, m.Derived) {
			if err != nil {
				return nil, err
			}
			if wanted[document.Number] {
				ids[document.Number] = document.Record.ItemID
			}
		}
	}
	return ids, nil
}
