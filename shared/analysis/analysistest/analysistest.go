// Package analysistest makes documents for the tests of an analysis, with no matter behind them.
package analysistest

import (
	"context"
	"io"
	"strings"

	"custody/shared/analysis"
	"custody/shared/backend/store"
	"custody/shared/evidence"
)

// Blobs is an analysis.Source that holds each text and native under its digest.
type Blobs map[evidence.Digest]string

// Add keeps content and returns its digest.
func (b Blobs) Add(content string) evidence.Digest {
	digest := evidence.SumSHA256([]byte(content))
	b[digest] = content
	return digest
}

// Content opens a document's native.
func (b Blobs) Content(_ context.Context, r *evidence.Record) (io.ReadCloser, error) {
	return b.open(r.SHA256)
}

// Text opens a document's text.
func (b Blobs) Text(_ context.Context, r *evidence.Record) (io.ReadCloser, error) {
	return b.open(r.TextSHA256)
}

func (b Blobs) open(digest evidence.Digest) (io.ReadCloser, error) {
	content, found := b[digest]
	if !found {
		return nil, store.ErrNotFound
	}
	return io.NopCloser(strings.NewReader(content)), nil
}

// File returns the record of a plain file that was read in full.
func (b Blobs) File(path, text string) *evidence.Record {
	r := &evidence.Record{ItemID: evidence.RootID("c", path), Path: path, Status: evidence.Extracted, TextSHA256: b.Add(text)}
	r.SHA256 = r.TextSHA256
	r.Kind = evidence.Document
	return r
}

// Family returns a head with its direct attachments.
func Family(head *evidence.Record, attachments ...*evidence.Record) *analysis.Family {
	f := &analysis.Family{Documents: []*analysis.Document{{Record: head, Parent: -1, Fields: new(analysis.Fields)}}}
	for _, r := range attachments {
		f.Documents = append(f.Documents, &analysis.Document{Record: r, Fields: new(analysis.Fields)})
	}
	return f
}

// Apply runs an analysis to its end, which fills in the families' fields.
func Apply(ctx context.Context, a analysis.Analysis, families ...*analysis.Family) error {
	given := func(yield func(*analysis.Family, error) bool) {
		for _, f := range families {
			if !yield(f, nil) {
				return
			}
		}
	}
	for _, err := range a.Apply(ctx, given) {
		if err != nil {
			return err
		}
	}
	return nil
}
