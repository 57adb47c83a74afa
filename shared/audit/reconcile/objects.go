package reconcile

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"custody/shared/backend/store"
	"custody/shared/evidence"
)

// An object is filed under its key and version: with no value by the store's
// listing, and with the row's id and revision by the row that names it. The row's
// value ends with 1 if the object's loss has been written off, and otherwise with 0.

func (b *Builder) addObject(key, version string, by *Subject, writtenOff bool) error {
	b.key = appendField(appendField(b.key[:0], key), version)
	b.value = b.value[:0]
	if by != nil {
		b.value = binary.AppendVarint(appendField(b.value, by.ID), by.revision)
		b.value = append(b.value, 0)
		if writtenOff {
			b.value[len(b.value)-1] = 1
		}
	}
	return b.objects.Add(b.key, b.value)
}

func (b *Builder) addRoot(s *Subject, lost []string) error {
	key := store.KeyOf(s.Record)
	for _, version := range s.Versions {
		if err := b.addObject(key, version, s, slices.Contains(lost, version)); err != nil {
			return err
		}
	}
	// A missing file has no object, nor has one that `upload` could not read.
	if s.Record.Version == "" {
		return nil
	}
	return b.addObject(key, s.Record.Version, s, slices.Contains(lost, s.Record.Version))
}

func (b *Builder) addListObject(s *Subject) error {
	return b.addObject(store.HashListKey(s.HashList.Collection, s.HashList.Name), s.HashList.Version, s, s.HashList.Lost)
}

// Stored takes one key of the evidence store. The listing must start after the
// rows were read: an object is stored before its row, so none is then missed.
func (b *Builder) Stored(listing store.Listing) error {
	for _, version := range listing.Versions {
		if err := b.addObject(listing.Key, version, nil, false); err != nil {
			return err
		}
	}
	return nil
}

func (b *Builder) checkObjects(ctx context.Context, inFlight bool) error {
	var object, row []byte
	stored := false
	for pair, err := range b.objects.Sorted() {
		if err == nil {
			err = ctx.Err()
		}
		if err == nil && !bytes.Equal(pair.Key, object) {
			err = b.checkObject(object, row, stored, inFlight)
			object, row, stored = append(object[:0], pair.Key...), row[:0], false
		}
		if err != nil {
			return err
		}
		if len(pair.Value) == 0 {
			stored = true
		} else {
			row = append(row[:0], pair.Value...)
		}
	}
	if err := b.checkObject(object, row, stored, inFlight); err != nil {
		return err
	}
	return b.objects.Close()
}

func (b *Builder) checkObject(object, row []byte, stored, inFlight bool) error {
	if len(object) == 0 {
		return nil
	}
	key, rest := cutField(object)
	version, _ := cutField(rest)
	name, path, isList := store.SplitKey(key)
	what := "file"
	if isList {
		what = "hash list"
	}
	if len(row) == 0 && strings.HasSuffix(key, "/") {
		// A folder that holds nothing else is no collection.
		if c := b.collections[name]; c != nil {
			c.Store.Objects++
			c.Store.FolderMarkers++
		}
		return nil
	}
	c := b.collection(name)
	if !stored {
		id, rest := cutField(row)
		revision, _ := binary.Varint(rest)
		c.Store.Lost++
		if writtenOff := row[len(row)-1] == 1; writtenOff {
			return nil
		}
		return b.find(Entry{
			ID: evidence.ItemID(id), Collection: name, Path: path, Remedy: UploadAgain,
			Detail: fmt.Sprintf("Version %s of this %s has a row, and is not in the store.", version, what),
		}, revision)
	}
	c.Store.Objects++
	if len(row) > 0 {
		c.Store.WithRow++
		return nil
	}
	entry := Entry{Collection: name, Path: path, Detail: fmt.Sprintf("Version %s of this %s is in the store, and has no row.", version, what)}
	if _, frozen := b.report.Frozen[evidence.IngestLane]; !c.Closed || inFlight || frozen {
		c.Arriving.add(entry)
		return nil
	}
	return b.find(entry, 0)
}
