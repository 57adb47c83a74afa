package pipeline

import (
	"context"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"
)

// Spans leave the matter, so they hold only numbers and words of our own. That rules out
// an error's text, which may quote a file, and an item's id, which is a hash of its path.

// startSpan begins the attempt's span, under any that ctx has. The caller ends it with the
// attempt's error.
func (a *Attempt) startSpan(ctx context.Context) (_ context.Context, end func(error)) {
	tracer := a.worker.config.Tracer
	if tracer == nil {
		return ctx, func(error) {}
	}
	ctx, span := tracer.Start(ctx, "attempt")
	if !span.IsRecording() {
		return ctx, func(error) {}
	}
	a.span = span
	span.SetAttributes(
		attribute.String("custody.lane", string(a.Lane)),
		attribute.String("custody.class", string(a.Row.Class)),
		attribute.Int("custody.failures", a.Row.Work.Attempts),
	)
	return ctx, func(err error) {
		if item := a.Row.Item; item != nil {
			span.SetAttributes(
				attribute.Int64("custody.bytes", item.Record.Bytes()),
				attribute.String("custody.kind", string(item.Record.Kind)),
				attribute.String("custody.status", string(item.Record.Status)),
				attribute.String("custody.exception", string(item.Record.Exception)),
			)
		}
		if err != nil {
			span.SetStatus(codes.Error, "")
		}
		span.End()
	}
}

// observeStage reports a stage that began at start and has just ended.
func (a *Attempt) observeStage(stage string, start time.Time) {
	a.worker.config.Observer.Stage(stage, time.Since(start))
	if a.span != nil {
		_, span := a.worker.config.Tracer.Start(trace.ContextWithSpan(context.Background(), a.span), stage, trace.WithTimestamp(start))
		span.End()
	}
}
