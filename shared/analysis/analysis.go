// Package analysis is the seam for whatever is worked out by comparing documents or
// by questioning them all: duplicates, search hits and mail threads. Such results
// depend on more than the item itself, so they are never columns of its record.
package analysis

import (
	"context"
	"encoding/binary"
	"iter"

	"custody/shared/evidence"
)

// An Analysis works out fields for documents.
type Analysis interface {
	// Apply yields each family that it is given, once and in the same order, with its
	// own fields filled in. It may range over families more than once, and must get
	// the same ones each time. Its memory may grow with the largest family, but not
	// with their number. An error ends the sequence.
	Apply(ctx context.Context, families Families) Families
}

// Families is a sequence that an error ends.
type Families = iter.Seq2[*Family, error]

// A Family is documents that stay together, such as a mail and its attachments.
type Family struct {
	// Documents has the head first, and each parent before its children. It is empty
	// for a family that is only to be passed along.
	Documents []*Document
	// Tag is the caller's own, and comes back untouched.
	Tag any
}

// A Document is one item of a Family.
type Document struct {
	Record *evidence.Record
	// Parent is the index of the document's parent in its family, or -1 for the head.
	Parent int
	// Fields is where an analysis writes.
	*Fields
}

// Fields are what the analyses say about one document.
type Fields struct {
	Duplicates
	Hits
	Thread
}

// Duplicates are the fields of package duplicates.
type Duplicates struct {
	// DuplicateKey is set on a family's head. Families with one key are copies of each other.
	DuplicateKey evidence.Digest `json:"duplicate_key,omitempty"`
	// Rank is the same for the members that correspond in two such copies. It counts from 0.
	Rank int `json:"rank,omitempty"`
}

// Hits are the fields of package search.
type Hits struct {
	// TermHits has the terms that the document matches, in the order of their list.
	TermHits []string `json:"term_hits,omitempty"`
	// Unsearchable is set when the document may hold words that are not in its text.
	Unsearchable bool `json:"unsearchable,omitempty"`
	// Expansions are for the hit report alone, and are never stored.
	Expansions []Expansion `json:"-"`
}

// An Expansion is a word of a document that a wildcard, a stem or a fuzzy word matched.
type Expansion struct{ Pattern, Word string }

// Thread holds the fields of package threads. An attachment has only the first two.
type Thread struct {
	ThreadGroup string `json:"thread_group,omitempty"`
	ThreadID    string `json:"thread_id,omitempty"`
	// InclusiveReason is set for a mail that holds something which no later one does.
	InclusiveReason string `json:"inclusive_reason,omitempty"`
	// CoveredBy is set for every other mail. It is the place of the inclusive mail that
	// holds it whole, counted from 1 among the families that were given.
	CoveredBy int64 `json:"covered_by,omitempty"`
}

// Sum hashes a list of fields. Each follows its length, so no two lists hash alike.
func Sum(fields ...string) evidence.Digest {
	buf := make([]byte, 0, 512)
	for _, field := range fields {
		buf = append(binary.BigEndian.AppendUint64(buf, uint64(len(field))), field...)
	}
	return evidence.SumSHA256(buf)
}
