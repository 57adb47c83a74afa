package extracttest

import (
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"custody/shared/extract"
)

// A Folder is the extract.Siblings of a file in a test.
type Folder struct {
	// Quarantined names the files that are listed and cannot be opened.
	Quarantined []string
	// Joined names the files that the reader has joined, in order.
	Joined []string

	t     testing.TB
	files map[string][]byte
}

// InputAmong returns one of files as a reader's input, with the others beside it.
func InputAmong(t testing.TB, name string, files map[string][]byte, passwords ...string) (*extract.Input, *Folder) {
	t.Helper()
	folder := &Folder{t: t, files: files}
	in := Input(t, name, files[name], passwords...)
	in.Siblings = folder
	return in, folder
}

// List implements extract.Siblings.
func (f *Folder) List(prefix string) ([]string, error) {
	names := slices.Sorted(maps.Keys(f.files))
	return slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, prefix) }), nil
}

// Open implements extract.Siblings.
func (f *Folder) Open(name string) (*extract.Sibling, error) {
	data, present := f.files[name]
	switch {
	case !present:
		return nil, extract.ErrAbsent
	case slices.Contains(f.Quarantined, name):
		return nil, extract.ErrQuarantined
	}
	join := func() {
		if at, found := slices.BinarySearch(f.Joined, name); !found {
			f.Joined = slices.Insert(f.Joined, at, name)
		}
	}
	return &extract.Sibling{Input: Input(f.t, path.Base(name), data), Join: join, Close: func() {}}, nil
}

// A Set is the files of one split container, and the reader of the one called First.
type Set struct {
	Format extract.Format
	First  string
	Files  map[string][]byte
}

// FuzzSets is Fuzz for split containers. It changes one file of one set at a time, and leaves out a later one that is empty.
func FuzzSets(f *testing.F, sets ...Set) {
	type part struct {
		Set
		name string
	}
	var parts []part
	for _, set := range sets {
		for _, name := range slices.Sorted(maps.Keys(set.Files)) {
			f.Add(uint8(len(parts)), set.Files[name])
			parts = append(parts, part{set, name})
		}
	}
	f.Fuzz(func(t *testing.T, which uint8, data []byte) {
		changed := parts[int(which)%len(parts)]
		files := maps.Clone(changed.Files)
		files[changed.name] = data
		if len(data) == 0 && changed.name != changed.First {
			delete(files, changed.name)
		}
		in, _ := InputAmong(t, changed.First, files)
		ReadIfClaimed(t, changed.Format, in)
	})
}
