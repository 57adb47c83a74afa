// Package lookup finds one item by any of its names, and says what the matter knows of it.
package lookup

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"custody/shared/audit/manifest"
	"custody/shared/backend/ledger"
	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/handover"
	"custody/shared/handover/cull"
	"custody/shared/handover/deliveries"
	"custody/shared/matter"
)

var (
	// ErrNotFound means that nothing in the matter has the name.
	ErrNotFound = errors.New("no item of this matter has that id, path or number")
	// ErrDamaged means that an item's stored bytes are gone, or are not those that were hashed.
	ErrDamaged = errors.New("the stored copy is gone or no longer has its digest")
)

// maxNamed is how many of the items that share a name an error lists.
const maxNamed = 10

// An Item is a record with its family.
type Item struct {
	*evidence.Record
	// Family has the head first, and includes the item itself.
	Family []*evidence.Record

	matter *matter.Matter
}

// Find returns the item that has an id, a control number, or a path with or without its collection.
func Find(ctx context.Context, m *matter.Matter, name string) (*Item, error) {
	key := cull.NameKey(strings.TrimSpace(name))
	numbered, err := findNumber(ctx, m, key)
	if err != nil {
		return nil, err
	}
	// An exact name is preferred to one that differs in case.
	var exact, loose matches
	var family []*evidence.Record
	endFamily := func() {
		for _, r := range family {
			if r.ItemID == numbered || r.Path == name || r.Collection+"/"+r.Path == name {
				exact.add(&Item{Record: r, Family: family, matter: m})
			} else if slices.Contains(cull.Names(r), key) {
				loose.add(&Item{Record: r, Family: family, matter: m})
			}
		}
		family = nil
	}
	for r, err := range manifest.List(ctx, m) {
		if err != nil {
			return nil, err
		}
		if len(family) > 0 && r.FamilyID != family[0].FamilyID {
			endFamily()
		}
		family = append(family, r)
	}
	endFamily()
	if exact.count > 0 {
		return exact.only(name)
	}
	return loose.only(name)
}

func findNumber(ctx context.Context, m *matter.Matter, key string) (evidence.ItemID, error) {
	history, err := deliveries.Load(ctx, m.Table)
	if err != nil {
		return "", err
	}
	for _, d := range history {
		if !strings.HasPrefix(key, cull.NameKey(d.Range.Prefix)) {
			continue
		}
		for document, err := range d.ListDocuments(ctx, m.Derived) {
			if err != nil {
				return "", err
			}
			if strings.EqualFold(document.Number, key) {
				return document.Record.ItemID, nil
			}
		}
	}
	return "", nil
}

type matches struct {
	count int
	first *Item
	names []string
}

func (m *matches) add(item *Item) {
	m.count++
	if m.first == nil {
		m.first = item
	}
	if m.count <= maxNamed {
		m.names = append(m.names, fmt.Sprintf("%s (%s/%s, %s)", item.ItemID, item.Collection, item.Path, item.Status))
	}
}

func (m *matches) only(name string) (*Item, error) {
	switch m.count {
	case 0:
		return nil, fmt.Errorf("%q: %w", name, ErrNotFound)
	case 1:
		return m.first, nil
	}
	return nil, fmt.Errorf("%d items are called %q; give the id of one: %s", m.count, name, strings.Join(m.names, ", "))
}

// A Row is one line that a load file has had for an item.
type Row struct {
	Delivery *deliveries.Delivery
	*deliveries.Document
}

// Rows returns the rows and overlays that have gone out for the members of the item's family, oldest first.
func (i *Item) Rows(ctx context.Context) (map[evidence.ItemID][]Row, error) {
	history, err := deliveries.Load(ctx, i.matter.Table)
	if err != nil {
		return nil, err
	}
	rows := map[evidence.ItemID][]Row{}
	for _, d := range history {
		for document, err := range d.ListDocuments(ctx, i.matter.Derived) {
			if err != nil {
				return nil, err
			}
			if r := document.Record; r.FamilyID == i.FamilyID || r.ItemID == i.ItemID {
				rows[r.ItemID] = append(rows[r.ItemID], Row{d, document})
			}
		}
	}
	return rows, nil
}

// Disposition returns what the latest delivery did with the item. Its Fate is empty if that has not seen it.
func (i *Item) Disposition(ctx context.Context) (handover.Disposition, error) {
	for d, err := range handover.Dispositions(ctx, i.matter) {
		if err != nil || d.ItemID == i.ItemID {
			return d, err
		}
	}
	return handover.Disposition{}, nil
}

// Events returns the item's audit events, with those of the file that it came out of, in order of time.
func (i *Item) Events(ctx context.Context) ([]*ledger.Event, error) {
	var events []*ledger.Event
	for _, subject := range slices.Compact([]evidence.ItemID{i.RootID, i.ItemID}) {
		for entry, err := range i.matter.Table.Events(ctx, subject) {
			if err != nil {
				return nil, err
			}
			event, err := ledger.DecodeEvent(entry.JSON)
			if err != nil {
				return nil, err
			}
			events = append(events, event)
		}
	}
	slices.SortStableFunc(events, func(a, b *ledger.Event) int { return a.Time.Compare(b.Time) })
	return events, nil
}

// SaveNative writes the item's bytes to a new file, and leaves nothing there unless they have their digest.
func (i *Item) SaveNative(ctx context.Context, path string) error {
	if i.Size == nil || i.SHA256 == "" {
		return fmt.Errorf("%q has no bytes of its own: it is %s. %s", i.Path, i.Status, i.Detail)
	}
	content, err := i.matter.Content(ctx, i.Record)
	if errors.Is(err, store.ErrNotFound) {
		err = ErrDamaged
	}
	if err != nil {
		return fmt.Errorf("reading %q: %w", i.Path, err)
	}
	defer content.Close()
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	sum := sha256.New()
	_, err = io.Copy(io.MultiWriter(file, sum), content)
	if err == nil && evidence.DigestOf(sum) != i.SHA256 {
		err = fmt.Errorf("reading %q: %w", i.Path, ErrDamaged)
	}
	if err := errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
