// Package prefetch runs a sequence on a core of its own, ahead of its reader.
package prefetch

import "iter"

// batchSize makes the hand-over between goroutines cheap beside the work.
const batchSize = 64

// Of yields what seq does, up to its first error. Seq must yield values that it
// does not touch again, and it has returned when the loop over Of ends.
func Of[T any](seq iter.Seq2[T, error]) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		batches, enough := make(chan []T, 2), make(chan struct{})
		var failure error
		go func() {
			defer close(batches)
			batch := make([]T, 0, batchSize)
			for value, err := range seq {
				failure = err
				if err != nil {
					break
				}
				batch = append(batch, value)
				if len(batch) < batchSize {
					continue
				}
				select {
				case <-enough:
					return
				default:
					batches <- batch
					batch = make([]T, 0, batchSize)
				}
			}
			batches <- batch
		}()
		defer func() {
			close(enough)
			for range batches {
				continue
			}
		}()
		for batch := range batches {
			for _, value := range batch {
				if !yield(value, nil) {
					return
				}
			}
		}
		if failure != nil {
			yield(*new(T), failure)
		}
	}
}
