// Package clock waits in a way that can be interrupted.
package clock

import (
	"context"
	"time"
)

// Sleep waits for pause, or returns why ctx ended first.
func Sleep(ctx context.Context, pause time.Duration) error {
	select {
	case <-time.After(pause):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
