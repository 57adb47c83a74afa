package host

import (
	"context"
	"time"

	"custody/shared/audit/reconcile"
	"custody/shared/evidence"
	"custody/shared/intake/upload"
	"custody/shared/matter"
	"custody/shared/matter/stack"
	"custody/shared/pipeline"
)

// A stackHost is a matter on AWS, whose functions and tasks do its work.
type stackHost struct {
	name     string
	matter   *matter.Matter
	patience stack.Patience
}

func (h *stackHost) Title() string { return h.name }

// AutoOCR leaves the choice to the stack's setting.
func (*stackHost) AutoOCR() evidence.OCRChoice { return evidence.OCRBySetting }

func (*stackHost) CheckSource(string) error { return nil }

func (*stackHost) CheckOutput(string) error { return nil }

func (h *stackHost) Open(ctx context.Context, _ Mode) (*matter.Matter, error) {
	opened, err := stack.Open(ctx, h.name, h.patience.Adjust)
	if err != nil {
		return nil, err
	}
	h.matter = opened.Matter
	return h.matter, nil
}

func (*stackHost) Close() error { return nil }

func (h *stackHost) Actor(ctx context.Context) (string, error) {
	return stack.Caller(ctx, h.patience.Adjust)
}

// CheckOCR finds nothing, since Tesseract is in the stack's image.
func (*stackHost) CheckOCR(context.Context, []string) error { return nil }

// Announce does nothing, since the bucket sends an event for each object.
func (*stackHost) Announce(*upload.Upload) {}

func (h *stackHost) Work(ctx context.Context, job Job) (bool, error) {
	if err := job.Start(ctx, pipeline.New(h.matter, job.Config)); err != nil || !job.Wait {
		return false, err
	}
	job.Waiting()
	return true, h.Watch(ctx)
}

// Watch returns once nothing can move without an operator. The index of open rows
// is cheap to ask but may lag, so the reconciliation has the last word.
func (h *stackHost) Watch(ctx context.Context) error {
	list := pipeline.New(h.matter, pipeline.Config{})
	for pause := 100 * time.Millisecond; ; pause = min(pause*3/2, 5*time.Second) {
		idle, err := list.Idle(ctx)
		if err != nil {
			return err
		}
		wait := pause
		if idle && !h.uploadsQueued(ctx) {
			start := time.Now()
			if report, err := reconcile.Matter(ctx, h.matter); err != nil || !report.Moving {
				return err
			}
			// That read the whole table, which must not become a way of polling.
			wait = max(pause, 3*time.Since(start))
		}
		if err := Sleep(ctx, wait); err != nil {
			return err
		}
	}
}

// uploadsQueued reports whether the ingest lane is about to register more objects.
func (h *stackHost) uploadsQueued(ctx context.Context) bool {
	depth, err := h.matter.Queue.Depth(ctx, evidence.IngestLane)
	if err != nil || depth.Waiting == 0 {
		return false
	}
	controls, err := pipeline.New(h.matter, pipeline.Config{}).Controls(ctx)
	return err == nil && controls.Frozen[evidence.IngestLane] == ""
}

// CanTally is false, since DynamoDB would read and charge for the whole table.
func (*stackHost) CanTally() bool { return false }

func (*stackHost) Attended() (bool, error) { return true, nil }
