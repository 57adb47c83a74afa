package handler

import (
	"context"
	"log/slog"

	"custody/shared/backend/ledger"
	"custody/shared/evidence"
)

// withoutRoutine drops the line for each item that is extracted with no trouble, which
// would cost as much as storing its text. The item has its event, and its batch has a line.
type withoutRoutine struct{ slog.Handler }

func (h withoutRoutine) Handle(ctx context.Context, record slog.Record) error {
	if record.Message == string(ledger.Committed) {
		for attr := range record.Attrs {
			if attr.Key == "status" && attr.Value.Any() == evidence.Extracted {
				return nil
			}
		}
	}
	return h.Handler.Handle(ctx, record)
}

func (h withoutRoutine) WithAttrs(attrs []slog.Attr) slog.Handler {
	return withoutRoutine{h.Handler.WithAttrs(attrs)}
}
