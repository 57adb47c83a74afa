package pipeline_test

import (
	"context"
	"io"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"

	"custody/shared/backend/store"
	"custody/shared/evidence"
)

// tooLarge fails each read as a copy to a full disk would, except for the second. That is
// the one which the first attempt makes without keeping the bytes.
type tooLarge struct {
	store.Evidence
	reads atomic.Int64
}

func (e *tooLarge) Open(ctx context.Context, object store.Object) (io.ReadCloser, error) {
	if e.reads.Add(1) == 2 {
		return e.Evidence.Open(ctx, object)
	}
	return io.NopCloser(iotest.ErrReader(store.ErrFull)), nil
}

func TestAFileTooLargeForATasksDiskIsStillHashed(t *testing.T) {
	scenario(t, func(w *world) {
		const content = "more than the disk holds"
		w.m.Defaults.LongSize = 1
		w.m.Evidence = &tooLarge{Evidence: w.m.Evidence}
		w.start().copy("c/disk.img", content)
		w.close("c")
		w.settle()

		record := w.records()["c/disk.img"]
		if record.Status != evidence.DeadLetter || !strings.Contains(record.Detail, store.ErrFull.Error()) {
			t.Errorf("it is %s: %s", record.Status, record.Detail)
		}
		if record.SHA256 != evidence.SumSHA256([]byte(content)) {
			t.Errorf("its SHA-256 is %q", record.SHA256)
		}
	})
}
