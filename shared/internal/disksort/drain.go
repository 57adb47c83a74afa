package disksort

import (
	"context"
	"iter"
)

// Drain is Sorted for a sorter's last use: it stops when ctx ends, and then frees the sorter.
func (s *Sorter) Drain(ctx context.Context) iter.Seq2[Pair, error] {
	return func(yield func(Pair, error) bool) {
		defer s.Close()
		for pair, err := range s.Sorted() {
			if err == nil {
				err = ctx.Err()
			}
			if !yield(pair, err) || err != nil {
				return
			}
		}
	}
}
