package pipeline

import (
	"context"
	"errors"
	"math"

	"custody/shared/backend/ledger"
	"custody/shared/backend/store/spool"
	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/matter/settings"
	"custody/shared/release"
)

// Extraction returns the stage of the ingest and long lanes. It loads hash lists,
// and hashes, checks and extracts items.
func Extraction(extractor extract.Extractor) Stage {
	return func(ctx context.Context, a *Attempt) error {
		switch {
		case a.Row.Class == ledger.HashListClass:
			return a.loadList(ctx)
		case needsSetReview(a.Row.Item):
			return a.reviewSet(ctx)
		case a.Lane == evidence.IngestLane && a.Row.Item.Record.Bytes() >= a.Settings.LongSize:
			return a.reroute(ctx, "It is too large for the ingest lane.")
		case a.Row.Item.Record.IsRoot():
			return a.root(ctx, extractor)
		}
		return a.child(ctx, extractor)
	}
}

// child extracts an item that was hashed as it came out of its parent.
func (a *Attempt) child(ctx context.Context, extractor extract.Extractor) error {
	if stopped, err := a.stopIfBlocked(ctx); stopped || err != nil {
		return err
	}
	if a.held != nil {
		return a.extract(ctx, extractor, a.held)
	}
	content, err := a.Content(ctx, &a.Row.Item.Record)
	if err != nil {
		return err
	}
	defer content.Close()
	return a.extract(ctx, extractor, content)
}

// extract parses content, stores what comes out, and commits the outcome.
func (a *Attempt) extract(ctx context.Context, extractor extract.Extractor, content *spool.Spool) error {
	out := newExpansion(ctx, a)
	defer out.close()
	job := a.job(ctx, content)
	siblings := a.offerSiblings(ctx, &job)
	defer siblings.close()
	stop := a.Time("extract")
	result, err := extractor.Extract(ctx, job, out)
	stop()

	defer a.Time("store")()
	if breakdown, ok := errors.AsType[*extract.Breakdown](err); ok && a.Lane == evidence.LongLane {
		a.breakdown = err
		err = nil
		result.Fault = &evidence.Fault{Code: breakdown.Code, Detail: breakdown.Detail}
	}
	if err != nil {
		// The next attempt can start after the children that are stored, if any.
		_ = out.checkpoint()
		return err
	}
	text, err := out.finish(ctx)
	if err != nil {
		return err
	}
	// A parser that broke down has not said that the earlier children are not there.
	if a.breakdown == nil {
		if err := a.retireUnlisted(ctx, out.list); err != nil {
			return err
		}
		if err := siblings.join(result.Parts); err != nil {
			return err
		}
	}

	fault, item := result.Fault, a.Row.Item
	if item.Origin != nil && item.Origin.Fault != nil {
		fault = item.Origin.Fault
	}
	if item.Origin != nil && item.Origin.Folder != "" {
		result.Metadata.EmailFolder = item.Origin.Folder
	}
	result.Metadata.Normalise()
	wantOCR := item.WantOCR.Wanted(a.Settings.OCR)
	return a.Commit(ctx, func(row *ledger.Row) (*ledger.Event, error) {
		record := &row.Item.Record
		record.Metadata, record.TextSHA256 = result.Metadata, text
		record.Children, record.ChildrenDigest = &out.list.Count, out.list.XOR
		Conclude(row, fault)
		row.Item.ReadInFormat = evidence.Format
		if record.Exception == evidence.Unsupported {
			row.Item.UnsupportedBy = release.Version()
		}
		if record.Exception == evidence.NeedsOCR && wantOCR {
			record.Status, record.Exception, record.Detail = evidence.Hashed, "", ""
			row.Work.Offer(evidence.OCRLane, 0)
			return &ledger.Event{Type: ledger.Rerouted, Detail: "It needs OCR."}, nil
		}
		return &ledger.Event{Type: ledger.Committed}, nil
	})
}

func (a *Attempt) job(ctx context.Context, content *spool.Spool) extract.Job {
	item, s := a.Row.Item, a.Settings
	job := extract.Job{
		Name: item.Record.Name, Skip: item.Checkpoint.Count, Off: s.ReadersOff, Nested: a.held != nil,
		Chat:      extract.ChatSettings{Zone: s.ChatZone, DateOrder: s.ChatDateOrder},
		Passwords: func() ([]string, error) { return a.Passwords(ctx) },
		Limits: extract.Limits{
			Children: s.MaxChildren, NoChildren: item.Record.Depth >= s.MaxDepth,
			Expanded: max(1, allowance(item, s)-item.Expanded),
			Text:     min(s.MaxText, max(allowance(item, s), minTextAllowance)),
			Memory:   s.ParserMemory, Time: s.ParserTime,
		},
	}
	job.Path, job.Data = content.Location()
	if item.Origin != nil {
		job.Declared = item.Origin.Declared
	}
	if a.Lane == evidence.LongLane {
		job.Limits.Memory, job.Limits.Time = s.LongParserMemory, s.LongParserTime
	}
	return job
}

// minTextAllowance lets any short document have its text, however small its share.
const minTextAllowance = 64 << 10

// allowance returns how many bytes of children an item may have, and how many of text.
// A limit for each container alone would let archives of archives multiply without end,
// so a child has only a share of its root's. The floor, which is the limit divided by 8
// for each level, spares a small attachment of a large mailbox.
func allowance(item *ledger.Item, s *settings.Settings) int64 {
	size, depth := item.Record.Bytes(), item.Record.Depth
	if item.Origin == nil {
		return max(s.MaxExpanded, scale(size, float64(s.MaxExpansionRatio)))
	}
	// What merely unwraps, as a mail or a TAR does, never meets the limit.
	return max(item.Origin.Allowance, s.MaxExpanded>>(3*min(depth, 20)), scale(size, 4))
}

func scale(n int64, factor float64) int64 { return int64(min(float64(n)*factor, math.MaxInt64/2)) }
