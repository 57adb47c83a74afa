package ole

import (
	"io"
	"math"
	"sort"
)

// lostLink stands in the table for an entry that the file no longer holds. The
// value is reserved by [MS-CFB] 2.1.
const lostLink = 0xfffffffb

// A space is a run of equal sectors with the table that links them.
type space struct {
	source     io.ReaderAt
	base, size int64
	shift      uint16
	next       []uint32

	// visits holds, for each sector, the last walk that reached it.
	visits []uint32
	walk   uint32
	// steps bounds all walks together, so that many streams which share one
	// chain cannot make a small file cost quadratic work.
	steps int
}

func newSpace(source io.ReaderAt, base, end int64, shift uint16) *space {
	size := max(end-base, 0)
	count := int((size + 1<<shift - 1) >> shift)
	return &space{source: source, base: base, size: size, shift: shift, visits: make([]uint32, count), steps: 4 * count}
}

// chain returns up to size bytes from the chain at start, and whether all of
// them were found by links that the file holds. Where the table is lost it
// takes the next sector, as writers nearly always do.
func (s *space) chain(start uint32, size int64) (st *stream, whole bool) {
	st = &stream{source: s.source}
	guessed := false
	s.walk++
	for at := start; st.size < size && s.steps > 0; s.steps-- {
		if int64(at) >= int64(len(s.visits)) || s.visits[at] == s.walk {
			break
		}
		s.visits[at] = s.walk
		offset := int64(at) << s.shift
		length := min(1<<s.shift, size-st.size, s.size-offset)
		st.add(s.base+offset, length)
		if length < 1<<s.shift {
			break
		}
		if int(at) < len(s.next) && s.next[at] != lostLink {
			at = s.next[at]
			continue
		}
		if size == math.MaxInt64 {
			break
		}
		guessed = guessed || st.size < size
		at++
	}
	return st, st.size == size && !guessed
}

// An extent is a run of adjacent sectors that ends at end within its stream.
type extent struct{ source, length, end int64 }

type stream struct {
	source  io.ReaderAt
	extents []extent
	size    int64
}

func (s *stream) add(source, length int64) {
	s.size += length
	if n := len(s.extents) - 1; n >= 0 && s.extents[n].source+s.extents[n].length == source {
		s.extents[n].length += length
		s.extents[n].end = s.size
		return
	}
	s.extents = append(s.extents, extent{source, length, s.size})
}

func (s *stream) ReadAt(p []byte, offset int64) (total int, err error) {
	if offset < 0 {
		return 0, io.EOF
	}
	for i := sort.Search(len(s.extents), func(i int) bool { return s.extents[i].end > offset }); total < len(p); i++ {
		if i == len(s.extents) {
			return total, io.EOF
		}
		e := s.extents[i]
		left := e.end - offset
		want := int(min(int64(len(p)-total), left))
		n, err := s.source.ReadAt(p[total:total+want], e.source+e.length-left)
		total += n
		if n < want {
			return total, err
		}
		offset += int64(n)
	}
	return total, nil
}
