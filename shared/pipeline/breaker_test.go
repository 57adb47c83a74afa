package pipeline_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"custody/shared/evidence"
	"custody/shared/extract"
)

// brokenParsers is an Extractor whose every parser breaks down.
type brokenParsers struct{}

func (brokenParsers) Extract(context.Context, extract.Job, extract.Receiver) (extract.Result, error) {
	return extract.Result{}, &extract.Breakdown{Code: evidence.Crashed, Detail: "The reader ran out of memory."}
}

func TestAFreezeNamesTheErrorThatCausedIt(t *testing.T) {
	for _, test := range []struct {
		name      string
		breakIt   func(w *world)
		lane      evidence.Lane
		wantError string
	}{
		{name: "reads fail", breakIt: func(w *world) { w.failReadsOf("c/") }, lane: evidence.IngestLane, wantError: errInjected.Error()},
		{
			name: "parsers crash in functions", breakIt: func(w *world) { w.extractor = brokenParsers{} },
			lane: evidence.IngestLane, wantError: "out of memory",
		},
		{
			name: "parsers crash in tasks", lane: evidence.LongLane, wantError: "out of memory",
			breakIt: func(w *world) {
				w.m.Defaults.LongSize = 1
				w.extractor = brokenParsers{}
			},
		},
		{
			name: "tasks never start", lane: evidence.LongLane, wantError: "did not start in time",
			breakIt: func(w *world) {
				w.m.Defaults.LongSize = 1
				w.noTasks = true
			},
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			scenario(t, func(w *world) {
				w.m.Defaults.BreakerAttempts = 2
				test.breakIt(w)
				w.copyMany("c/", 4, "text")
				w.close("c")
				w.start()
				time.Sleep(20 * time.Minute)
				if why := w.report().Frozen[test.lane]; !strings.Contains(why, test.wantError) {
					t.Errorf("the freeze says %q, want %q in it", why, test.wantError)
				}
			})
		})
	}
}
