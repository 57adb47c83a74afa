package disksort

import (
	"bufio"
	"bytes"
	"container/heap"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
)

// A source returns sorted pairs, then io.EOF.
type source func() (Pair, error)

func (r run) open() source {
	// The runs of a sort are read together, so a small buffer each keeps the
	// total from growing much with their number.
	in := bufio.NewReaderSize(io.NewSectionReader(r.file, 0, r.size), 16<<10)
	var buf []byte
	return func() (Pair, error) {
		keyLen, err := binary.ReadUvarint(in)
		if err != nil {
			return Pair{}, err
		}
		valueLen, err := binary.ReadUvarint(in)
		if err == nil && max(keyLen, valueLen) > uint64(r.size) {
			err = errors.New("a temporary file is damaged")
		}
		if err == nil {
			buf = slices.Grow(buf[:0], int(keyLen+valueLen))[:keyLen+valueLen]
			_, err = io.ReadFull(in, buf)
		}
		if errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		if err != nil {
			return Pair{}, err
		}
		return Pair{buf[:keyLen:keyLen], buf[keyLen:]}, nil
	}
}

type cursor struct {
	Pair
	next source
	rank int
}

type cursors []*cursor

func (c cursors) Len() int      { return len(c) }
func (c cursors) Swap(i, j int) { c[i], c[j] = c[j], c[i] }
func (c *cursors) Push(x any)   { *c = append(*c, x.(*cursor)) }

func (c cursors) Less(i, j int) bool {
	order := bytes.Compare(c[i].Key, c[j].Key)
	return order < 0 || order == 0 && c[i].rank < c[j].rank
}

func (c *cursors) Pop() any {
	*c = (*c)[:len(*c)-1]
	return nil
}

// merge yields the pairs of runs and of held, which may be nil, in order.
func merge(runs []run, held source) iter.Seq2[Pair, error] {
	return func(yield func(Pair, error) bool) {
		var sources []source
		for _, r := range runs {
			sources = append(sources, r.open())
		}
		if held != nil {
			sources = append(sources, held)
		}
		var open cursors
		for rank, next := range sources {
			pair, err := next()
			if err == nil {
				heap.Push(&open, &cursor{pair, next, rank})
			} else if !errors.Is(err, io.EOF) {
				yield(Pair{}, fmt.Errorf("sorting on disk: %w", err))
				return
			}
		}
		for len(open) > 0 && yield(open[0].Pair, nil) {
			var err error
			switch open[0].Pair, err = open[0].next(); {
			case err == nil:
				heap.Fix(&open, 0)
			case errors.Is(err, io.EOF):
				heap.Pop(&open)
			default:
				yield(Pair{}, fmt.Errorf("sorting on disk: %w", err))
				return
			}
		}
	}
}
