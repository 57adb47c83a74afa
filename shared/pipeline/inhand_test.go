package pipeline_test

import (
	"context"
	"fmt"
	"io"
	"sync/atomic"
	"testing"
	"time"

	"custody/shared/audit/reconcile"
	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/extract"
)

func (w *world) writesTo(path string) int64 {
	row, err := w.table.Load(w.ctx, w.records()[path].ItemID)
	w.must(err)
	return row.Revision
}

func TestASmallChildTakesOneWriteAndOneMoreIfItHasChildren(t *testing.T) {
	scenario(t, func(w *world) {
		w.start()
		w.copy("c/a.zip", zipOf(file{"note.txt", "a note"}, file{"b.eml", mailWith("Terms", "thirty days")}))
		w.close("c")
		w.settle()
		w.expectState(reconcile.Done)
		for path, want := range map[string]int64{"c/a.zip/note.txt": 1, "c/a.zip/b.eml": 2, "c/a.zip/b.eml/terms.txt": 1} {
			if got := w.writesTo(path); got != want {
				t.Errorf("%s was written %d times, want %d", path, got, want)
			}
		}
	})
}

// crashingOn is an Extractor whose parser dies on every file of one name.
type crashingOn struct {
	extract.Extractor
	name string
}

func (c crashingOn) Extract(ctx context.Context, job extract.Job, to extract.Receiver) (extract.Result, error) {
	if job.Name == c.name {
		return extract.Result{}, &extract.Breakdown{Code: evidence.Crashed, Detail: "The reader crashed."}
	}
	return c.Extractor.Extract(ctx, job, to)
}

func TestAChildInHandThatCrashesItsParserCostsOnlyItself(t *testing.T) {
	scenario(t, func(w *world) {
		w.extractor = crashingOn{w.extractor, "3.txt"}
		var members []file
		for i := range 6 {
			members = append(members, file{fmt.Sprint(i, ".txt"), "words"})
		}
		w.start()
		w.copy("c/a.zip", zipOf(members...))
		w.close("c")
		w.settle()
		records := w.records()
		for _, member := range members {
			path := "c/a.zip/" + member.name
			switch {
			case member.name == "3.txt" && records[path].Exception != evidence.Crashed:
				t.Errorf("the file that crashes ended as %+v", records[path])
			case member.name != "3.txt" && (records[path].Status != evidence.Extracted || w.writesTo(path) != 1):
				t.Errorf("%s is %s after %d writes", path, records[path].Status, w.writesTo(path))
			}
		}
		if records["c/a.zip"].Status != evidence.Extracted {
			t.Errorf("the parent is %s", records["c/a.zip"].Status)
		}
	})
}

func TestAParentThatHasFailedGivesEachChildARowFirst(t *testing.T) {
	scenario(t, func(w *world) {
		archive := zipOf(file{"note.txt", "a note"})
		w.copy("_hashlists/c/sums", sums(file{"a.zip", archive}))
		w.invoke(time.Minute)
		failures := 0
		w.extractor = failingFirst{w.extractor, &failures}
		w.start()
		w.copy("c/a.zip", archive)
		w.close("c")
		w.settle()
		w.expectState(reconcile.Done)
		if got := w.writesTo("c/a.zip/note.txt"); got != 3 {
			t.Errorf("the child was written %d times, and should be registered, claimed and committed", got)
		}
	})
}

// failingFirst is an Extractor whose first job fails as a machine does.
type failingFirst struct {
	extract.Extractor
	failures *int
}

func (f failingFirst) Extract(ctx context.Context, job extract.Job, to extract.Receiver) (extract.Result, error) {
	if *f.failures == 0 {
		*f.failures++
		return extract.Result{}, errInjected
	}
	return f.Extractor.Extract(ctx, job, to)
}

// hangingOn is an Extractor whose parser never finishes a file of one name.
type hangingOn struct {
	extract.Extractor
	name string
}

func (h hangingOn) Extract(ctx context.Context, job extract.Job, to extract.Receiver) (extract.Result, error) {
	if job.Name == h.name {
		<-ctx.Done()
		return extract.Result{}, context.Cause(ctx)
	}
	return h.Extractor.Extract(ctx, job, to)
}

// slowFirstCreate waits before it reads the first blob that it is given, and then says what it read.
type slowFirstCreate struct {
	store.Blobs
	wait  time.Duration
	begun atomic.Bool
	read  chan string
}

func (s *slowFirstCreate) Create(ctx context.Context, key string, content store.Content) error {
	if s.begun.CompareAndSwap(false, true) {
		time.Sleep(s.wait)
		data, _ := io.ReadAll(store.Stream(content))
		s.read <- string(data)
	}
	return s.Blobs.Create(ctx, key, content)
}

func TestAChildInHandKeepsItsBytesUntilARenewalHasStoredThem(t *testing.T) {
	scenario(t, func(w *world) {
		archive := zipOf(file{"note.txt", "a note"})
		w.copy("_hashlists/c/sums", sums(file{"a.zip", archive}))
		w.invoke(time.Minute)
		w.copy("c/a.zip", archive)
		w.extractor = hangingOn{w.extractor, "note.txt"}
		function := w.process("function")
		// The child's first renewal begins after 40 seconds. Its work is stopped after 45.
		derived := &slowFirstCreate{Blobs: function.m.Derived, wait: 10 * time.Second, read: make(chan string, 1)}
		function.m.Derived = derived
		ctx, cancel := context.WithTimeout(w.ctx, time.Minute)
		defer cancel()

		w.must(function.Handle(ctx, evidence.IngestLane, w.receive(w.ctx, evidence.IngestLane, false).body))

		if got := <-derived.read; got != "a note" {
			t.Errorf("the renewal read %q as the child's bytes", got)
		}
	})
}
