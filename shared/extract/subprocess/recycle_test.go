package subprocess

import (
	"testing"

	"custody/shared/extract"
)

func TestAHelperIsReplacedAfterItsJobs(t *testing.T) {
	pool := NewPool(Config{Size: 1, Jobs: 2})
	defer pool.Close()
	for job, want := range []int{1, 0, 1} {
		// An empty file gives the Receiver nothing.
		if _, err := pool.Extract(t.Context(), extract.Job{}, nil); err != nil || len(pool.live) != want {
			t.Fatalf("after job %d there are %d helpers, want %d: %v", job+1, len(pool.live), want, err)
		}
	}
}
