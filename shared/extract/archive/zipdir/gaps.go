package zipdir

import (
	"cmp"
	"iter"
	"slices"

	"custody/shared/extract"
)

const (
	// smallestMember is a local header with a name of one letter.
	smallestMember = localSize + 1
	// maxRuns bounds the memory for a directory that is not in the order of the file.
	maxRuns = 1 << 20
)

// A run is a stretch of the file that listed members fill, one after another.
type run struct{ start, end int64 }

// A coverage finds the room between listed members, where an unlisted one could
// lie. An ordinary archive is a single run, however many members it has.
type coverage struct {
	in   *extract.Input
	runs []run
	// last is the member that ends the last run.
	last *Member
	// overflowed is set once there were too many runs to keep.
	overflowed bool
}

func (c *coverage) add(m *Member) {
	// The directory does not say how long the local header's extra field is, so this may fall short.
	end := m.offset + localSize + int64(len(m.Name)) + m.packed
	switch {
	case c.continuesAt(m.offset):
		c.runs[len(c.runs)-1].end = end
	case len(c.runs) == maxRuns:
		c.overflowed = true
		return
	default:
		c.runs = append(c.runs, run{start: m.offset, end: end})
	}
	c.last = m
}

// continuesAt reports whether offset follows the last member, with no room for another between them.
func (c *coverage) continuesAt(offset int64) bool {
	if c.last == nil {
		return false
	}
	latest := &c.runs[len(c.runs)-1]
	if offset < latest.end || offset-latest.end >= smallestMember {
		if data, _, ok := localHeader(c.in, c.last.offset); ok {
			latest.end = data + c.last.packed
		}
	}
	return offset >= latest.end && offset-latest.end < smallestMember
}

// gaps yields the start and end of each gap between the first member and the directory.
func (c *coverage) gaps(directory int64) iter.Seq2[int64, int64] {
	return func(yield func(from, to int64) bool) {
		if c.last == nil || c.overflowed {
			return
		}
		c.continuesAt(directory) // This finds where the last member really ends.
		runs := append(c.runs, run{start: directory})
		slices.SortFunc(runs, func(a, b run) int { return cmp.Compare(a.start, b.start) })
		covered := runs[0].end
		for _, r := range runs[1:] {
			if r.start-covered >= smallestMember && !yield(covered, r.start) {
				return
			}
			covered = max(covered, r.end)
		}
	}
}

// localHeader returns where the data of the member at offset starts, and the length of the extra field before it.
func localHeader(in *extract.Input, offset int64) (data int64, extraLength int, ok bool) {
	f := record(in, offset, localSignature, localSize)
	if f == nil {
		return 0, 0, false
	}
	nameLength, extraLength := new(Member).readShared(&f)
	return offset + int64(localSize+nameLength+extraLength), extraLength, true
}
