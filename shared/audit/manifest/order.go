package manifest

import (
	"context"
	"encoding/binary"
	"iter"

	"custody/shared/backend/ledger"
	"custody/shared/evidence"
	"custody/shared/internal/disksort"
	"custody/shared/matter"
	"custody/shared/meter"
)

// List yields the record of every item in the ledger, in the order of
// Sorter.Rows. The caller owns each record. An error ends the sequence.
func List(ctx context.Context, m *matter.Matter) iter.Seq2[*evidence.Record, error] {
	return func(yield func(*evidence.Record, error) bool) {
		codec := newItemCodec()
		for row, err := range listRows(ctx, m) {
			if err != nil {
				yield(nil, err)
				return
			}
			if !yield(codec.decode(row), nil) {
				return
			}
		}
	}
}

func listRows(ctx context.Context, m *matter.Matter) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		sorter := NewSorter(m.Scratch)
		defer sorter.Close()
		for row, err := range meter.Count(ctx, "Listing the matter", "items", 0, m.Table.Rows(ctx, ledger.ItemClass)) {
			if err == nil {
				err = sorter.Add(&row.Item.Record)
			}
			if err != nil {
				yield(nil, err)
				return
			}
		}
		meter.Count(ctx, "Going through the matter", "items", sorter.count, sorter.ordered(ctx, evidence.Format, nil))(yield)
	}
}

// A Sorter takes items' own records in any order, and gives them back with what
// they inherit from their roots. It keeps them on disk.
type Sorter struct {
	dir    string
	byRoot *disksort.Sorter
	codec  *itemCodec
	key    []byte
	count  int64
}

// NewSorter returns a Sorter whose temporary files go in dir until Close.
func NewSorter(dir string) *Sorter {
	return &Sorter{dir: dir, byRoot: disksort.New(dir), codec: newItemCodec()}
}

// Len returns how many records were added.
func (s *Sorter) Len() int64 { return s.count }

// Close removes the temporary files.
func (s *Sorter) Close() error { return s.byRoot.Close() }

// Add copies one record in.
func (s *Sorter) Add(r *evidence.Record) error {
	// A root comes first among its items, and a family's head among its members.
	s.key = appendKey(s.key[:0], r.RootID)
	if !r.IsRoot() {
		s.key = appendKey(s.key, r.FamilyID)
		if r.ItemID != r.FamilyID {
			s.key = append(s.key, 1)
		}
	}
	s.count++
	return s.byRoot.Add(s.key, s.codec.encode(r))
}

// Each calls f with every record, a root at a time in no useful order.
func (s *Sorter) Each(ctx context.Context, f func(*evidence.Record)) error {
	return s.inherit(ctx, evidence.Format, func(r, _, _ *evidence.Record) error {
		f(r)
		return nil
	})
}

// inherit calls f with each record, its root and the head of its family. Where
// a live ledger was read and one of those was missed, the record stands in for it.
func (s *Sorter) inherit(ctx context.Context, format int, f func(r, root, head *evidence.Record) error) error {
	root, head := new(evidence.Record), new(evidence.Record)
	for pair, err := range meter.Count(ctx, "Putting families together", "items", s.count, s.byRoot.Sorted()) {
		if err == nil {
			err = ctx.Err()
		}
		if err != nil {
			return err
		}
		r := s.codec.decode(pair.Value)
		if r.RootID != root.ItemID {
			root = r
		} else {
			r.InheritInFormat(root, format)
		}
		switch r.FamilyID {
		case root.ItemID:
			head = root
		case head.ItemID:
		default:
			head = r
		}
		if err := f(r, root, head); err != nil {
			return err
		}
	}
	return nil
}

// Rows yields the items by collection and root path, each root before its
// descendants. Below a root, families stay together in the order of their heads'
// paths, and members follow their head by path. Position and id break ties.
//
// Each row has the columns of format.
// Seen, unless it is nil, is called as by Each before the first row. A row is
// valid until the next. Rows empties the Sorter. An error ends the sequence.
func (s *Sorter) Rows(ctx context.Context, format int, seen func(*evidence.Record)) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		count := len(ItemColumns(format))
		for row, err := range s.ordered(ctx, format, seen) {
			if err == nil {
				row = row.first(count)
			}
			if !yield(row, err) {
				return
			}
		}
	}
}

// ordered is Rows, as the codec encodes them.
func (s *Sorter) ordered(ctx context.Context, format int, seen func(*evidence.Record)) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		ordered := disksort.New(s.dir)
		defer ordered.Close()
		err := s.inherit(ctx, format, func(r, root, head *evidence.Record) error {
			if seen != nil {
				seen(r)
			}
			s.key = appendKey(appendKey(s.key[:0], root.Collection), root.Path)
			if head != root {
				s.key = appendPlace(append(s.key, 2), head)
			}
			if r != head {
				s.key = appendPlace(append(s.key, 1), r)
			}
			return ordered.Add(s.key, s.codec.encode(r))
		})
		if err == nil {
			err = s.byRoot.Close()
		}
		if err != nil {
			yield(nil, err)
			return
		}
		for pair, err := range ordered.Sorted() {
			if err == nil {
				err = ctx.Err()
			}
			if !yield(pair.Value, err) || err != nil {
				return
			}
		}
	}
}

func appendPlace(key []byte, r *evidence.Record) []byte {
	return appendKey(binary.BigEndian.AppendUint64(appendKey(key, r.Path), uint64(r.Position)), r.ItemID)
}

// appendKey adds s so that keys sort as their fields do, one after another.
func appendKey[S ~string](key []byte, s S) []byte {
	for i := range len(s) {
		key = append(key, s[i])
		if s[i] == 0 {
			key = append(key, 1)
		}
	}
	return append(key, 0, 0)
}
