package seal

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"custody/shared/backend/ledger"
	"custody/shared/matter"
)

// ErrLedgerBehind means that the log has an event that the ledger does not.
var ErrLedgerBehind = errors.New("the ledger lacks events that the sealed log has")

// CheckTail returns the number of entries in m's log, having checked that the
// ledger holds the last. Where the log is in the order of the ledger's commits,
// a ledger that has been put back to an earlier state lacks that one first.
func CheckTail(ctx context.Context, m *matter.Matter) (int64, error) {
	n, err := newest(ctx, m.Log, segments)
	if err != nil || n == 0 {
		return 0, err
	}
	var last []byte
	_, tree, err := readSegment(ctx, m.Log, n, func(entry []byte) error {
		last = append(last[:0], entry...)
		return nil
	})
	if err != nil {
		return 0, err
	}
	event, err := ledger.DecodeEvent(last)
	if err != nil {
		return 0, fmt.Errorf("%w: %s: %w", ErrDamaged, keyOf(segments, n), err)
	}
	for entry, err := range m.Table.Events(ctx, event.Subject) {
		if err != nil || bytes.Equal(entry.JSON, last) {
			return tree.Size(), err
		}
	}
	return 0, ErrLedgerBehind
}
