package pipeline_test

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"custody/shared/audit/reconcile"
	"custody/shared/backend/ledger"
	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/readers"
	"custody/shared/pipeline"
)

// invoke gives the next message to a function that has this long to run.
func (w *world) invoke(limit time.Duration) {
	m := w.receive(w.ctx, evidence.IngestLane, false)
	ctx, cancel := context.WithTimeout(w.ctx, limit)
	defer cancel()
	w.must(w.process("function").Handle(ctx, evidence.IngestLane, m.body))
	w.delete(evidence.IngestLane, m)
}

func (w *world) failReadsOf(prefix string) {
	w.set(func() {
		w.fault = func(c call) fault {
			if c.op == "open" && strings.HasPrefix(c.key, prefix) {
				return failBefore
			}
			return none
		}
	})
}

func (w *world) copyMany(prefix string, count int, content string) {
	for i := range count {
		w.copy(fmt.Sprint(prefix, i), content)
	}
}

func TestALastingFailureIsADeadLetterUntilItIsRetried(t *testing.T) {
	scenario(t, func(w *world) {
		w.failReadsOf("c/bad")
		start := time.Now()
		w.start().copyAll(file{"c/bad.txt", "one"}, file{"c/good.txt", "two"})
		w.close("c")
		w.settle()
		w.expect(outcomes{
			"c/bad.txt":  {status: evidence.DeadLetter, integrity: evidence.Unverified},
			"c/good.txt": {status: evidence.Extracted, integrity: evidence.Unverified},
		})
		if detail := w.records()["c/bad.txt"].Detail; !strings.Contains(detail, errInjected.Error()) || time.Since(start) < 30*time.Minute {
			t.Errorf("after %s the detail is %q", time.Since(start), detail)
		}
		neighbour := w.events(evidence.RootID("c", "good.txt"))

		w.failReadsOf("nothing")
		if count, err := w.operator().Retry(w.ctx, pipeline.Selection{DeadLetters: true}, ""); count != 1 || err != nil {
			t.Errorf("retried %d (%v)", count, err)
		}
		w.settle()
		w.expect(outcomes{
			"c/bad.txt":  {status: evidence.Extracted, integrity: evidence.Unverified},
			"c/good.txt": {status: evidence.Extracted, integrity: evidence.Unverified},
		})
		if now := w.events(evidence.RootID("c", "good.txt")); !slices.Equal(now, neighbour) {
			t.Errorf("the retry touched a neighbour: %v", now)
		}
	})
}

func TestTheBreakerFreezesALaneAndDeadLettersNothing(t *testing.T) {
	scenario(t, func(w *world) {
		w.failReadsOf("c/")
		w.copyMany("c/", 80, "text")
		w.close("c")
		w.start()
		time.Sleep(24 * time.Hour)
		report := w.report()
		if report.Frozen[evidence.IngestLane] == "" || report.Total.Status[evidence.Pending] != 80 {
			t.Fatalf("after a day of failures: frozen %v, statuses %v", report.Frozen, report.Total.Status)
		}
		if reads := w.seen["openc/0"]; reads > 2 {
			t.Errorf("a file was tried %d times in spite of the freeze", reads)
		}
		w.failReadsOf("nothing")
		_, err := w.operator().Resume(w.ctx, evidence.Lanes(), nil, "")
		w.must(err)
		w.settle()
		w.expectState(reconcile.Done)
	})
}

func TestTheBreakerIgnoresExceptionsAndAFewFailures(t *testing.T) {
	scenario(t, func(w *world) {
		w.failReadsOf("c/bad")
		encrypted := "From: a@example.com\r\nSubject: s\r\n" +
			"Content-Type: multipart/encrypted; protocol=\"application/pgp-encrypted\"; boundary=b\r\n\r\n" +
			"--b\r\nContent-Type: application/pgp-encrypted\r\n\r\nVersion: 1\r\n--b--\r\n"
		w.copyMany("c/secret", 80, encrypted)
		w.copyMany("c/bad", 2, "text")
		w.close("c")
		w.start().settle()
		report := w.report()
		if len(report.Frozen) > 0 || report.Total.Exception[evidence.Encrypted] < 80 || report.Total.Status[evidence.DeadLetter] != 2 {
			t.Errorf("frozen %v, statuses %v, exceptions %v", report.Frozen, report.Total.Status, report.Total.Exception)
		}
	})
}

func TestTheSweeperFindsLostEventsAndMessages(t *testing.T) {
	scenario(t, func(w *world) {
		w.lose = func(c call) bool { return c.actor != "sweeper" }
		w.start().copyAll(
			file{"c/a.zip", zipOf(file{"x.txt", "member"})},
			file{"_hashlists/c/sums", sums(file{"a.zip", zipOf(file{"x.txt", "member"})})},
		)
		time.Sleep(20 * time.Minute)
		w.expect(outcomes{
			"c/a.zip":       {status: evidence.Extracted, integrity: evidence.Matched},
			"c/a.zip/x.txt": {status: evidence.Extracted, integrity: evidence.Matched},
		})
	})
}

func TestTheSweeperDoesNotDoubleABacklog(t *testing.T) {
	scenario(t, func(w *world) {
		w.copyMany("c/", 5, "text")
		w.close("c")
		before := w.lanes[evidence.IngestLane].sent
		time.Sleep(time.Hour)
		w.must(w.operator().Sweeper().Sweep(w.ctx))
		if sent := w.lanes[evidence.IngestLane].sent - before; sent > 0 {
			t.Errorf("the sweep added %d messages to a queue that still held them", sent)
		}
	})
}

func TestLaunchesAreCappedAndATaskThatNeverStartsIsNoticed(t *testing.T) {
	scenario(t, func(w *world) {
		w.m.Defaults.LongSize, w.noTasks = 1, true
		w.start().copyMany("c/", 3, "text")
		w.close("c")
		time.Sleep(w.m.Defaults.LaunchTime / 2)
		w.set(func() {
			if len(w.launched) != 2 {
				t.Errorf("%d tasks were launched under a cap of 2", len(w.launched))
			}
		})
		w.settle()
		for path, record := range w.records() {
			if record.Status != evidence.DeadLetter || !strings.Contains(record.Detail, "did not start") {
				t.Errorf("%s is %s: %s", path, record.Status, record.Detail)
			}
		}
	})
}

func TestAContainerThatOutlastsItsFunctionGoesOnInATask(t *testing.T) {
	scenario(t, func(w *world) {
		var members []file
		for i := range 2500 {
			members = append(members, file{fmt.Sprint(i), "x"})
		}
		archive, id := zipOf(members...), evidence.RootID("c", "a.zip")
		w.copy("_hashlists/c/sums", sums(file{"a.zip", archive}))
		w.invoke(time.Minute)
		w.copy("c/a.zip", archive)
		w.invoke(time.Second)
		row, err := w.table.Load(w.ctx, id)
		w.must(err)
		if row.Work.Lane != evidence.LongLane || row.Item.Checkpoint.Count == 0 || row.Work.Attempts > 0 {
			t.Fatalf("after the deadline the work is %+v at %+v", row.Work, row.Item.Checkpoint)
		}
		w.start().close("c")
		w.settle()
		if got := len(w.records()); got != 2501 || w.seen["advance"+string(evidence.ChildID(id, "0"))] > 3 {
			t.Errorf("there are %d rows, or the first child was registered again", got)
		}
		w.expectState(reconcile.Done)
	})
}

func TestAnUnreadableMessageIsKeptOnce(t *testing.T) {
	scenario(t, func(w *world) {
		for range 2 {
			w.must(w.operator().Sweeper().KeepUnreadable(w.ctx, evidence.IngestLane, "id", "<not json>", "It is not JSON."))
		}
		messages := w.report().Messages
		if messages.Count != 1 || !slices.Equal(w.events(messages.First[0].ID), []ledger.EventType{ledger.DeadLettered}) {
			t.Fatalf("got %+v", messages)
		}
		w.must(w.operator().WriteOff(w.ctx, messages.First[0].ID, "A test message."))
		w.expectState(reconcile.Done)
	})
}

func TestLimitsKeepWhatCameOutAndSaySo(t *testing.T) {
	extracted := outcome{status: evidence.Extracted, integrity: evidence.Unverified}
	limited := outcome{status: evidence.Excepted, exception: evidence.Limit, integrity: evidence.Unverified}
	for _, test := range []struct {
		setting string
		want    outcomes
	}{
		{setting: "limit.depth", want: outcomes{"c/a.zip": extracted, "c/a.zip/b.zip": limited, "c/a.zip/x": extracted}},
		{setting: "limit.children", want: outcomes{"c/a.zip": limited, "c/a.zip/b.zip": extracted, "c/a.zip/b.zip/y": extracted}},
	} {
		t.Run(test.setting, func(t *testing.T) {
			scenario(t, func(w *world) {
				w.must(w.operator().Configure(w.ctx, map[string]string{test.setting: "1"}, nil))
				w.start().copy("c/a.zip", zipOf(file{"b.zip", zipOf(file{"y", "inner"})}, file{"x", "outer"}))
				w.close("c")
				w.settle()
				w.expect(test.want)
				w.expectState(reconcile.Done)
			})
		})
	}
}

func TestTextCountsTowardsTheExpansionLimit(t *testing.T) {
	scenario(t, func(w *world) {
		w.must(w.operator().Configure(w.ctx, map[string]string{"limit.expanded": "100KiB", "limit.ratio": "1"}, nil))
		bomb := extract.Format{
			Name:  "bomb",
			Sniff: func(*extract.Input) (evidence.Type, bool) { return evidence.Type{Kind: evidence.Document}, true },
			Read: func(_ *extract.Input, out extract.Output) error {
				_, err := out.WriteString(strings.Repeat("word ", 1<<20))
				return err
			},
		}
		w.extractor = readers.New([]extract.Format{bomb})
		w.start().copy("c/small", "a few bytes")
		w.close("c")
		w.settle()
		record := w.records()["c/small"]
		text, err := store.ReadAll(w.ctx, w.m.Derived, store.BlobKey(record.TextSHA256))
		w.must(err)
		if record.Exception != evidence.Limit || len(text) != 100<<10 {
			t.Errorf("the exception is %q, with %d bytes of text", record.Exception, len(text))
		}
	})
}

func TestAReaderThatFindsTheMachineShortGivesNoException(t *testing.T) {
	for name, fail := range map[string]func(extract.Output, error) error{
		"in its own reading": func(_ extract.Output, shortage error) error { return shortage },
		"in a child": func(out extract.Output, shortage error) error {
			return out.Child(extract.Child{Locator: "1", Path: "inner"}, func(io.Writer) error { return shortage })
		},
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(w *world) {
				var reads atomic.Int64
				w.extractor = readers.New([]extract.Format{{
					Name:  "short",
					Sniff: func(*extract.Input) (evidence.Type, bool) { return evidence.Type{Kind: evidence.Document}, true },
					Read: func(_ *extract.Input, out extract.Output) error {
						// Twice, since a reader that crashes has a second try in the long lane.
						if reads.Add(1) <= 2 {
							return fail(out, fmt.Errorf("opening a cache: %w", syscall.EMFILE))
						}
						return nil
					},
				}})
				w.start().copy("c/a", "bytes")
				w.close("c")
				w.settle()
				w.expect(outcomes{"c/a": {status: evidence.Extracted, integrity: evidence.Unverified}})
			})
		})
	}
}
