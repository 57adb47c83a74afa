package handler

import (
	"context"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"
)

// startSpan begins the span of an invocation that was given this many records. End also sends
// the spans, since Lambda suspends the process as soon as the handler returns.
func (p *Program) startSpan(ctx context.Context, name string, records int) (_ context.Context, end func()) {
	tracer := p.spans.Tracer()
	if tracer == nil {
		return ctx, func() {}
	}
	ctx, span := tracer.Start(ctx, name, trace.WithAttributes(attribute.Int("custody.records", records)))
	return ctx, func() {
		sampled := span.IsRecording()
		span.End()
		if sampled {
			p.spans.Flush()
		}
	}
}
