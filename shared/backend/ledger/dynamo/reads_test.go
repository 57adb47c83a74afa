package dynamo

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestCallersShareOnlyReadsThatAreSentAfterTheyCame(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var reads sharedReads
		var mu sync.Mutex
		sent := 0
		read := func(ctx context.Context) (item, error) {
			result := item{"sent": number(time.Now().UnixNano())}
			mu.Lock()
			sent++
			mu.Unlock()
			time.Sleep(10 * time.Millisecond)
			return result, ctx.Err()
		}
		var group sync.WaitGroup
		for i := range 200 {
			// Every third caller gives up, at each stage of its wait in turn.
			patience := time.Hour
			if i%3 == 0 {
				patience = time.Duration(i%25) * time.Millisecond
			}
			group.Go(func() {
				ctx, cancel := context.WithTimeout(t.Context(), patience)
				defer cancel()
				came := time.Now()
				got, err := reads.do(ctx, "row", read)
				if err != nil && patience == time.Hour || err == nil && numberOf(got["sent"]) < came.UnixNano() {
					t.Errorf("caller %d came at %d and got %d (%v)", i, came.UnixNano(), numberOf(got["sent"]), err)
				}
			})
			time.Sleep(time.Millisecond)
		}
		group.Wait()
		if sent > 150 || len(reads.waiting) > 0 {
			t.Errorf("200 callers sent %d reads, and left %v", sent, reads.waiting)
		}
	})
}
