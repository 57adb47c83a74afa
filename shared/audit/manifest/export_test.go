package manifest

import (
	"slices"
	"testing"

	"custody/shared/evidence"
)

// AddItemColumn gives the items one more column from a format on, until the test ends.
func AddItemColumn(t *testing.T, since int) {
	released := itemTable
	t.Cleanup(func() { itemTable = released })
	itemTable = append(slices.Clone(released), func(*evidence.Record) []field { return nil })
	before := itemTable[since-1]
	itemTable[since-1] = func(r *evidence.Record) []field { return append(before(r), field{"added", &r.Name}) }
}
