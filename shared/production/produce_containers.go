package production

import (
	"slices"
	"strings"

	"custody/shared/evidence"
)

// holdsFamilies reports whether the items that came out of this one are families of their
// own. Such a mailbox or archive has a control number only if it could not be read in full.
func holdsFamilies(item *evidence.Record) bool {
	return item.Kind == evidence.Container && item.FamilyID == item.ItemID && item.Children != nil && *item.Children > 0
}

// A containerWatch follows, by control number, the few delivered documents that hold families.
type containerWatch map[string]*watched

type watched struct {
	item     *evidence.Record
	keptBack bool
}

// note takes the facts oldest first.
func (w containerWatch) note(f fact) {
	switch container := w[f.Key]; {
	case f.Delivered != nil && holdsFamilies(f.Delivered.Record):
		w[f.Key] = &watched{item: f.Delivered.Record}
	case container != nil && f.Asked != nil:
		container.keptBack = keepsBack(f.Asked.Treatment)
	case container != nil && f.Entry != nil:
		container.keptBack = keepsBack(string(f.Entry.Treatment))
	}
}

func (w containerWatch) keptBack() (items []*evidence.Record) {
	for _, container := range w {
		if container.keptBack {
			items = append(items, container.item)
		}
	}
	return items
}

// inKeptContainer reports whether an item's path would name a container that is withheld.
func (p *producer) inKeptContainer(item *evidence.Record) bool {
	return slices.ContainsFunc(p.keptContainers, func(container *evidence.Record) bool {
		return container.RootID == item.RootID && strings.HasPrefix(item.Path, container.Path+"/")
	})
}
