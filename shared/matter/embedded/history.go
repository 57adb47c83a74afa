package embedded

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"custody/shared/audit/seal"
	"custody/shared/backend/store"
	"custody/shared/pipeline"
)

// An embedded matter's ledger and log are files that anyone can delete or put
// back from a copy. Each therefore vouches for the other.

// sealedKey holds, beside the ledger, a size that the log is known to have had.
const sealedKey = "sealed-entries"

// sealed returns that size, and then the log's size now.
func (f *Folder) sealed(ctx context.Context) (known, size int64, err error) {
	data, err := store.ReadAll(ctx, f.Derived, sealedKey)
	if err == nil {
		known, err = strconv.ParseInt(string(data), 10, 64)
	}
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return 0, 0, err
	}
	size, err = seal.CheckTail(ctx, f.Matter)
	return known, size, err
}

// checkHistory refuses a ledger that has lost events: new ones would take their
// numbers. A log that has lost some is sealed again from the ledger, under a
// freeze that puts the loss on the record.
func (f *Folder) checkHistory(ctx context.Context) error {
	known, size, err := f.sealed(ctx)
	if err != nil || size >= known {
		return err
	}
	if err := pipeline.New(f.Matter, pipeline.Config{Actor: Actor()}).Operator().Alarm(ctx, fmt.Sprintf(
		"The sealed log had %d entries and was found with %d, so the rest were sealed again from the ledger. "+
			"Check a new export against an earlier checkpoint with `custody verify --since`.", known, size)); err != nil {
		return err
	}
	return f.Seal(ctx)
}

// noteHistory records how far the log has come. If that fails, as on a full
// disk, the earlier note stands, and is still true.
func (f *Folder) noteHistory(ctx context.Context) {
	if known, size, err := f.sealed(ctx); err == nil && size > known {
		_ = f.Derived.Put(ctx, sealedKey, store.Bytes(strconv.AppendInt(nil, size, 10)))
	}
}
