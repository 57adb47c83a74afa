//go:build !unix

package pdfium

import "context"

// memories leaves linear memories to the runtime, which keeps them on Go's heap.
type memories struct{}

func (*memories) supply(ctx context.Context) context.Context { return ctx }
