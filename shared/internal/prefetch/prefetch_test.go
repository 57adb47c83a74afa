package prefetch_test

import (
	"errors"
	"testing"

	"custody/shared/internal/prefetch"
)

func TestValuesThenTheErrorComeInOrderAndTheSourceAlwaysEnds(t *testing.T) {
	broken := errors.New("broken")
	for _, stopAt := range []int{1, 100, 5000} {
		ended, count := false, 0
		var last error
		for value, err := range prefetch.Of(func(yield func(int, error) bool) {
			defer func() { ended = true }()
			for i := range 1000 {
				if !yield(i, nil) {
					return
				}
			}
			yield(0, broken)
		}) {
			last = err
			if err == nil && value != count {
				t.Fatalf("value %d is %d", count, value)
			}
			count++
			if count == stopAt {
				break
			}
		}
		if !ended || count != min(stopAt, 1001) || errors.Is(last, broken) != (stopAt > 1000) {
			t.Errorf("stopping at %d: ended %v after %d values and %v", stopAt, ended, count, last)
		}
	}
}
