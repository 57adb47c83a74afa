package pipeline_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"sync/atomic"
	"testing"

	"custody/shared/audit/reconcile"
	"custody/shared/backend/ledger"
	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/pipeline"
)

// A halvingReader gives only half of a mailbox, the first time that it is asked.
type halvingReader struct {
	extract.Extractor
	mailbox string
	asked   atomic.Bool
}

func (r *halvingReader) Extract(ctx context.Context, job extract.Job, to extract.Receiver) (extract.Result, error) {
	if job.Name != "box" {
		return r.Extractor.Extract(ctx, job, to)
	}
	content, fault := r.mailbox, (*evidence.Fault)(nil)
	if !r.asked.Swap(true) {
		content, fault = content[:len(content)/2], &evidence.Fault{Code: evidence.Partial, Detail: "It is cut short."}
	}
	child, err := to.BeginChild(evidence.Type{Kind: evidence.Container}, extract.Child{Locator: "1", Path: "a.mbox"})
	if err == nil {
		_, err = io.WriteString(child, content)
	}
	result := extract.Result{}
	result.Metadata.MediaType, result.Metadata.Kind = "application/zip", evidence.Container
	return result, errors.Join(err, to.EndChild(fault))
}

func TestARetryMendsWhatCameOutOfATruncatedMember(t *testing.T) {
	scenario(t, func(w *world) {
		body := strings.Repeat("and so on\n", 100)
		mailbox := "From a@example.com Mon Jan  2 15:04:05 2006\nFrom: a@example.com\nSubject: Long\n\n" + body
		w.extractor = &halvingReader{Extractor: w.extractor, mailbox: mailbox}
		mailSize := func() int64 {
			for _, record := range w.records() {
				if record.Depth == 2 && record.Status == evidence.Extracted {
					return record.Bytes()
				}
			}
			return 0
		}
		w.start().copy("c/box", "packed")
		w.close("c")
		w.settle()
		if size := mailSize(); size == 0 || size > int64(len(body)) {
			t.Fatalf("at first the mail has %d bytes", size)
		}
		_, err := w.operator().Retry(w.ctx, pipeline.Selection{Exceptions: []evidence.Exception{evidence.Partial}}, "")
		w.must(err)
		w.settle()
		w.expectState(reconcile.Done)
		if mailSize() < int64(len(body)) {
			t.Errorf("the mail still has only %d bytes", mailSize())
		}
	})
}

func TestARetryInAnUnknownCollectionIsRefused(t *testing.T) {
	scenario(t, func(w *world) {
		if _, err := w.operator().Retry(w.ctx, pipeline.Selection{DeadLetters: true, Collection: "typo"}, ""); err == nil {
			t.Error("it succeeded")
		}
	})
}

func TestDeadLettersOfEveryClassCanBeWrittenOff(t *testing.T) {
	scenario(t, func(w *world) {
		const body = "caf\xe9 \x00"
		p, job, message := w.operator(), evidence.DeriveID("job"), evidence.DeriveID("message", string(evidence.IngestLane), "1")
		w.must(p.Sweeper().KeepUnreadable(w.ctx, evidence.IngestLane, "1", body, "It is not JSON."))
		_, err := p.Update(w.ctx, job, func(row *ledger.Row) (*ledger.Event, error) {
			row.Class, row.Data, row.Work.LastError = "job", []byte(`{"pages":9007199254740993}`), "reset"
			return &ledger.Event{Type: ledger.DeadLettered}, nil
		})
		w.must(err)
		for _, id := range []evidence.ItemID{job, message} {
			w.expectState(reconcile.Problem)
			w.must(p.Operator().WriteOff(w.ctx, id, "Not needed."))
		}
		w.expectState(reconcile.Done)

		row, err := w.table.Load(w.ctx, message)
		w.must(err)
		var kept ledger.Message
		w.must(json.Unmarshal(row.Data, &kept))
		if string(kept.BodyBase64) != body {
			t.Errorf("the body is kept as %q", kept.BodyBase64)
		}
		if row, err = w.table.Load(w.ctx, job); err != nil || !bytes.Contains(row.Data, []byte("9007199254740993")) {
			t.Errorf("the row's own data is now %s (%v)", row.Data, err)
		}
	})
}
