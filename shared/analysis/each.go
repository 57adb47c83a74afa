package analysis

import (
	"context"
	"errors"
	"iter"
	"runtime"

	"golang.org/x/sync/errgroup"
)

// batchSize is how many documents are read side by side.
const batchSize = 512

// workers returns how many goroutines Each uses: one for each core, and enough more
// to hide the latency of a stack's bucket.
func workers() int { return runtime.GOMAXPROCS(0) + 14 }

// Each calls work for every document, several at a time, and yields the families in
// their order, each with the results for its documents.
func Each[T any](ctx context.Context, families Families, work func(context.Context, *Family, *Document) (T, error),
	yield func(*Family, []T) error,
) error {
	var batch []*Family
	type task struct {
		family   *Family
		document *Document
	}
	var documents []task
	flush := func() error {
		results := make([]T, len(documents))
		group, ctx := errgroup.WithContext(ctx)
		next := make(chan int, len(documents))
		for i := range documents {
			next <- i
		}
		close(next)
		for range min(workers(), len(documents)) {
			group.Go(func() (err error) {
				for i := range next {
					if err := ctx.Err(); err != nil {
						return err
					}
					if results[i], err = work(ctx, documents[i].family, documents[i].document); err != nil {
						return err
					}
				}
				return nil
			})
		}
		if err := group.Wait(); err != nil {
			return err
		}
		for _, f := range batch {
			if err := yield(f, results[:len(f.Documents)]); err != nil {
				return err
			}
			results = results[len(f.Documents):]
		}
		batch = batch[:0]
		documents = documents[:0]
		return nil
	}
	for f, err := range families {
		if err != nil {
			return err
		}
		batch = append(batch, f)
		for _, d := range f.Documents {
			documents = append(documents, task{f, d})
		}
		if max(len(batch), len(documents)) < batchSize {
			continue
		}
		if err := flush(); err != nil {
			return err
		}
	}
	return flush()
}

// errStopped tells a producer that its consumer has left the loop.
var errStopped = errors.New("the sequence was abandoned")

// Sequence turns a function that passes on values, and returns an error, into a
// sequence. Produce must return as soon as emit gives it an error.
func Sequence[T any](produce func(emit func(T) error) error) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		stopped := false
		err := produce(func(value T) error {
			if !yield(value, nil) {
				stopped = true
				return errStopped
			}
			return nil
		})
		if err != nil && !stopped {
			yield(*new(T), err)
		}
	}
}
