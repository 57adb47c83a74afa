package reconcile

import (
	"context"
	"encoding/binary"
	"fmt"

	"custody/shared/evidence"
)

// A link is an item in one of two roles, filed under the parent's id: as the
// parent, which sorts first, or as one of its children.
type link struct {
	role                         byte
	flags                        int64
	generation, listed, revision int64
	id, collection, path, digest string
}

const (
	asParent byte = iota
	asChild
)

const (
	isOpen int64 = 1 << iota
	isAhead
	isExtracted
	isChild
	isRetired
)

func appendField[S ~string](dst []byte, s S) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(s))), s...)
}

func cutField(data []byte) (field string, rest []byte) {
	length, n := binary.Uvarint(data)
	return string(data[n : n+int(length)]), data[n+int(length):]
}

func (b *Builder) addLinks(s *Subject) error {
	r := s.Record
	var flags, listed int64
	for i, set := range [...]bool{s.Lane != "", s.Ahead, r.Status == evidence.Extracted, !r.IsRoot(), r.Retired} {
		if set {
			flags |= 1 << i
		}
	}
	if r.Children != nil {
		listed = *r.Children
	}
	value := b.value[:0]
	for _, n := range [...]int64{flags, r.Generation, listed, s.revision} {
		value = binary.AppendVarint(value, n)
	}
	b.value = appendField(appendField(appendField(appendField(value, r.ItemID), r.Collection), r.Path), r.ChildrenDigest)
	b.key = append(appendField(b.key[:0], r.ItemID), asParent)
	if err := b.links.Add(b.key, b.value); err != nil || r.IsRoot() {
		return err
	}
	b.key = append(appendField(b.key[:0], r.ParentID), asChild)
	return b.links.Add(b.key, b.value)
}

func decodeLink(key, value []byte) (parent string, l link) {
	parent, key = cutField(key)
	l.role = key[0]
	for _, n := range [...]*int64{&l.flags, &l.generation, &l.listed, &l.revision} {
		var size int
		*n, size = binary.Varint(value)
		value = value[size:]
	}
	for _, s := range [...]*string{&l.id, &l.collection, &l.path, &l.digest} {
		*s, value = cutField(value)
	}
	return parent, l
}

func (b *Builder) findLink(l *link, remedy Remedy, detail string) error {
	return b.find(Entry{
		ID: evidence.ItemID(l.id), Collection: l.collection, Path: l.path, Child: l.flags&isChild != 0, Detail: detail, Remedy: remedy,
	}, l.revision)
}

// A parentTally is a parent with the child rows found for it.
type parentTally struct {
	parent link
	// found holds the children of the parent's generation. Those of an earlier one
	// came out of other bytes, unless they are in flux and about to join this one.
	found  evidence.ChildList
	inFlux int64
}

func (b *Builder) checkLinks(ctx context.Context) error {
	var tally parentTally
	for pair, err := range b.links.Sorted() {
		if err == nil {
			err = ctx.Err()
		}
		if err != nil {
			return err
		}
		switch parent, l := decodeLink(pair.Key, pair.Value); {
		case l.role == asParent:
			err = b.checkParent(&tally)
			tally = parentTally{parent: l}
		case parent != tally.parent.id:
			if l.flags&isAhead == 0 {
				err = b.findLink(&l, "", fmt.Sprintf("Its parent, %s, has no row.", parent))
			}
		case l.flags&isRetired != 0:
		case tally.parent.flags&isRetired != 0:
			if l.generation == tally.parent.generation && (l.flags|tally.parent.flags)&isAhead == 0 {
				err = b.findLink(&l, "", fmt.Sprintf("Its parent, %s, is retired, and it is not.", parent))
			}
		case l.generation == tally.parent.generation && l.flags&isAhead == 0:
			tally.found.Add(evidence.ItemID(l.id))
		case l.flags&(isOpen|isAhead) != 0:
			tally.inFlux++
		}
		if err != nil {
			return err
		}
	}
	if err := b.checkParent(&tally); err != nil {
		return err
	}
	return b.links.Close()
}

func (b *Builder) checkParent(tally *parentTally) error {
	parent, found := &tally.parent, tally.found.Count
	if parent.listed == 0 && found+tally.inFlux == 0 || parent.flags&isRetired != 0 {
		return nil
	}
	parents := &b.collection(parent.collection).Parents
	parents.Count++
	parents.Listed += parent.listed
	parents.Found += found + tally.inFlux

	// An attempt that failed or is under way may have stored more children than
	// the last commit lists.
	complete := parent.flags&(isOpen|isExtracted) == isExtracted
	switch {
	case parent.flags&isAhead != 0:
	case found+tally.inFlux < parent.listed, found > parent.listed && complete:
		return b.findLink(parent, ExtractAgain, fmt.Sprintf("It lists %s, and has %s.",
			plural(parent.listed, "child", "children"), plural(found+tally.inFlux, "child row", "child rows")))
	case found == parent.listed && tally.inFlux == 0 && found > 0 && string(tally.found.XOR) != parent.digest:
		return b.findLink(parent, ExtractAgain, "Its child rows are as many as it lists, but not the same ones.")
	}
	return nil
}
