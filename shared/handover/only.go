package handover

import (
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"iter"
	"os"
	"path/filepath"

	"custody/shared/analysis/listfile"
	"custody/shared/evidence"
	"custody/shared/handover/cull"
	"custody/shared/handover/deliveries"
	"custody/shared/handover/options"
)

// ReadOnlyList reads a list of the documents to keep, for Options.Only. The result is
// good for this snapshot, and for later ones once a delivery has used it.
func (s *Snapshot) ReadOnlyList(path string) (*options.List, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if err := s.Close(); err != nil {
		return nil, err
	}
	if s.only, err = deliveries.NewList[cull.Listed](s.matter.Scratch); err != nil {
		return nil, err
	}
	format := listfile.Format{Headings: []string{
		"itemid", "controlnumber", "controlno", "docid", "begdoc", "filepath", "path",
	}}
	list := &options.List{Name: evidence.CleanText(filepath.Base(path))}
	sum := sha256.New()
	var storing error
	format.Above = func(entry listfile.Entry) error {
		storing = s.only.Add(&cull.Listed{Line: entry.Line, Name: entry.Text, MayBeTitle: true})
		return storing
	}
	_, err = format.Read(io.TeeReader(file, sum), func(entry listfile.Entry) error {
		list.Entries++
		storing = s.only.Add(&cull.Listed{Line: entry.Line, Name: entry.Text})
		return storing
	})
	if err == nil && list.Entries == 0 {
		err = errors.New("it names no documents")
	}
	if storing != nil {
		return nil, storing
	} else if err != nil {
		return nil, options.Errorf("the list %s cannot be used: %w", path, err)
	}
	list.FileSHA256 = evidence.DigestOf(sum)
	list.Stored, err = s.only.End()
	return list, err
}

func (s *Snapshot) onlyEntries(ctx context.Context, list *options.List) iter.Seq2[*cull.Listed, error] {
	switch {
	case list == nil:
		return nil
	case s.only != nil && s.only.Digest() == list.Stored:
		return s.only.All()
	}
	return deliveries.Stored[cull.Listed](ctx, s.matter.Derived, list.Stored)
}
