package deliveries

import (
	"context"
	"iter"
	"time"

	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/matter"
)

// A Document is one row of a load file. It holds all that the row is made from,
// so a volume can be written again whatever has become of the matter.
type Document struct {
	Number string `json:"number"`
	// Overlay is set for a document of an earlier volume whose custodians or analysed fields have changed.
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
	// Sources is Paths with each one's custodian and collection. It is kept only if it is loaded.
	Sources     []string `json:"sources,omitempty"`
	MoreSources int64    `json:"more_sources,omitempty"`
	// AttachmentNames goes with Attachments.
	AttachmentNames []string `json:"attachment_names,omitempty"`
	// Undated is set when the family has no date that a range could judge.
	Undated    bool      `json:"undated,omitempty"`
	FamilyDate time.Time `json:"family_date,omitzero"`
	Analysed
	// NativeLost and TextLost are set for an item that was written off, when the matter no longer holds them.
	NativeLost bool `json:"native_lost,omitempty"`
	TextLost   bool `json:"text_lost,omitempty"`

	Record *evidence.Record `json:"record"`
}

// Analysed holds what the analyses said of a document. Later data can change it.
type Analysed struct {
	TermHits        []string `json:"term_hits,omitempty"`
	ThreadGroup     string   `json:"thread_group,omitempty"`
	ThreadID        string   `json:"thread_id,omitempty"`
	InclusiveReason string   `json:"inclusive_reason,omitempty"`
	// CoveredBy is a control number.
	CoveredBy string `json:"covered_by,omitempty"`
}

// Values returns what a load file holds in one of options.AnalysedFields. It is nil for an empty field.
func (a *Analysed) Values(field string) []string {
	var value string
	switch field {
	case "TermHits":
		return a.TermHits
	case "ThreadGroup":
		value = a.ThreadGroup
	case "ThreadID":
		value = a.ThreadID
	case "Inclusive":
		if a.InclusiveReason != "" {
			value = "Y"
		}
	case "InclusiveReason":
		value = a.InclusiveReason
	case "CoveredBy":
		value = a.CoveredBy
	}
	if value == "" {
		return nil
	}
	return []string{value}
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
	Key   evidence.Digest `json:"key"`
	State evidence.Digest `json:"state"`
	// Custodians starts with the family's own, unless NoCustodian says that it has none.
	Custodians  []string `json:"custodians,omitempty"`
	NoCustodian bool     `json:"no_custodian,omitempty"`
	// Analysed changes with the analysed fields that were loaded. It is empty if they all were.
	Analysed evidence.Digest `json:"analysed,omitempty"`
	// Omitted has the inline pictures that got no number.
	Omitted []evidence.ItemID `json:"omitted,omitempty"`
}

// Custodian returns the family's own custodian.
func (m *Master) Custodian() string {
	if m.NoCustodian || len(m.Custodians) == 0 {
		return ""
	}
	return m.Custodians[0]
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
