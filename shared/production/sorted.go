package production

import (
	"encoding/json"
	"iter"

	"custody/shared/internal/disksort"
)

// A sorter orders values by a key, on disk. Equal keys keep the order in which they were added.
type sorter[T any] struct{ *disksort.Sorter }

func newSorter[T any](dir string) sorter[T] { return sorter[T]{disksort.New(dir)} }

func (s sorter[T]) add(key string, value *T) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return s.Add([]byte(key), data)
}

// all yields the values in order. An error ends the sequence.
func (s sorter[T]) all() iter.Seq2[*T, error] {
	return func(yield func(*T, error) bool) {
		for pair, err := range s.Sorted() {
			value := new(T)
			if err == nil {
				err = json.Unmarshal(pair.Value, value)
			}
			if !yield(value, err) || err != nil {
				return
			}
		}
	}
}
