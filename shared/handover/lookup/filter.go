package lookup

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"custody/shared/evidence"
	"custody/shared/handover/cull"
	"custody/shared/handover/options"
)

// A Filter picks items. An item must have one of the values of each list that is not empty.
type Filter struct {
	Collections, Custodians, Families, Kinds, Statuses, Exceptions []string
	// Paths are those of items or folders, with or without their collection.
	Paths []string
}

// Empty reports whether the filter keeps everything.
func (f *Filter) Empty() bool {
	return len(slices.Concat(f.Collections, f.Custodians, f.Families, f.Kinds, f.Statuses, f.Exceptions, f.Paths)) == 0
}

// Validate refuses a misspelt word, which would otherwise look like a matter with no such items.
func (f *Filter) Validate() error {
	for _, kind := range f.Kinds {
		if err := options.CheckKind(kind); err != nil {
			return err
		}
	}
	statuses := []evidence.Status{
		evidence.Pending, evidence.Hashed, evidence.Extracted, evidence.Excepted, evidence.Quarantined, evidence.DeadLetter, evidence.Missing,
	}
	return cmp.Or(checkWords("status", f.Statuses, statuses), checkWords("exception", f.Exceptions, evidence.Exceptions()))
}

func checkWords[T ~string](what string, words []string, known []T) error {
	for _, word := range words {
		if !slices.Contains(known, T(word)) {
			return fmt.Errorf("there is no %s %q; give one of %s", what, word, strings.Trim(fmt.Sprint(known), "[]"))
		}
	}
	return nil
}

// Keeps reports whether an item passes the filter.
func (f *Filter) Keeps(r *evidence.Record) bool {
	return allows(f.Collections, r.Collection) && allows(f.Custodians, r.Custodian) && allows(f.Families, r.FamilyID) &&
		allows(f.Kinds, r.Kind) && allows(f.Statuses, r.Status) && allows(f.Exceptions, r.Exception) && f.keepsPath(r)
}

func allows[T ~string](values []string, value T) bool {
	return len(values) == 0 || slices.Contains(values, string(value))
}

func (f *Filter) keepsPath(r *evidence.Record) bool {
	for _, path := range f.Paths {
		folder := strings.TrimSuffix(cull.NameKey(path), "/") + "/"
		if slices.ContainsFunc(cull.Names(r), func(name string) bool { return strings.HasPrefix(name+"/", folder) }) {
			return true
		}
	}
	return len(f.Paths) == 0
}
