package pipeline

import (
	"context"
	"runtime"

	"custody/shared/backend/store"
	"custody/shared/intake/upload"
)

// Take is Intake.Receive for an upload by this very process. If it is told that this
// process is the matter's worker, it extracts a small new file before it returns.
func (w *Worker) Take(ctx context.Context, file upload.Stored, working bool) error {
	collection, _, isList := store.SplitKey(file.Listing.Key)
	if isList || file.Object == nil || len(file.Listing.Versions) != 1 {
		return w.Intake().Receive(ctx, file.Listing, file.Object)
	}
	if !working || !w.extractRoot(ctx, file) {
		if err := w.Intake().Receive(ctx, file.Listing, file.Object); err != nil {
			return err
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	taken := w.taken[collection]
	taken.files++
	taken.mayWait = taken.mayWait || file.Object.Notes.AwaitList
	w.taken[collection] = taken
	return nil
}

// extractRoot extracts a new file in hand, and reports whether it needs nothing more.
func (w *Worker) extractRoot(ctx context.Context, file upload.Stored) (finished bool) {
	controls := w.inHandControls(ctx, file.Object.Size)
	if controls == nil {
		return false
	}
	began := w.rowCache.now()
	// The files that were synced with this one take their marks now, so one read serves them all.
	runtime.Gosched()
	row, err := w.Intake().draftRoot(ctx, file.Listing, file.Object, began)
	if err != nil || row == nil {
		return false
	}
	lease, row := w.ledger.Draft(row, controls.Settings.Lease, nil)
	a := w.newAttempt(lease, row, controls, began)
	a.uploaded = file.Content
	return w.attempt(ctx, a) == nil && lease.Stored()
}

// takenFiles is what Take has registered of one collection: new keys, of one version each.
type takenFiles struct {
	files int64
	// mayWait is set if any was told to wait for a hash list.
	mayWait bool
}

// tookAll reports whether Take has registered every file that the store has in a
// collection, which spares Close from reading each one's row.
func (in *Intake) tookAll(ctx context.Context, collection string) (all, mayWait bool, err error) {
	in.mu.Lock()
	taken := in.taken[collection]
	in.mu.Unlock()
	if taken.files == 0 {
		return false, false, nil
	}
	var files int64
	for listing, err := range in.matter.Evidence.List(ctx, store.EvidenceKey(collection, ""), "") {
		files++
		if err != nil || files > taken.files || len(listing.Versions) != 1 {
			return false, false, err
		}
	}
	return files == taken.files, taken.mayWait, nil
}
