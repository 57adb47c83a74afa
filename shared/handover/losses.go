package handover

import (
	"context"
	"crypto/sha256"
	"errors"
	"io"

	"custody/shared/analysis"
	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/handover/deliveries"
	"custody/shared/matter"
)

// markLosses lets a document that has been written off go out with whatever is left of it.
// Any other document whose bytes are gone stops the delivery.
func markLosses(ctx context.Context, m *matter.Matter, documents []*deliveries.Document) (err error) {
	for _, d := range documents {
		if d.Overlay || d.Record.WrittenOff == "" {
			continue
		}
		if d.NativeLost, err = nativeIsLost(ctx, m, d.Record); err != nil {
			return err
		}
		err = analysis.ReadText(ctx, m, d.Record, func(io.Reader) error { return nil })
		d.TextLost = errors.Is(err, analysis.ErrDamaged)
		if err != nil && !d.TextLost {
			return err
		}
	}
	return nil
}

func nativeIsLost(ctx context.Context, m *matter.Matter, r *evidence.Record) (bool, error) {
	content, err := m.Content(ctx, r)
	sum := sha256.New()
	if err == nil {
		defer content.Close()
		_, err = io.Copy(sum, content)
	}
	if errors.Is(err, store.ErrNotFound) || errors.Is(err, io.ErrUnexpectedEOF) {
		return true, nil
	}
	return err == nil && evidence.DigestOf(sum) != r.SHA256, err
}
