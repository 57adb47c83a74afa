package pipeline_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"custody/shared/audit/export"
	"custody/shared/audit/reconcile"
	"custody/shared/backend/ledger"
	"custody/shared/evidence"
	"custody/shared/pipeline"
)

// splitZip cuts a ZIP into three parts in collection c, as 7-Zip does.
func splitZip(members ...file) []file {
	whole := zipOf(members...)
	third := len(whole) / 3
	return []file{{"c/set.zip.001", whole[:third]}, {"c/set.zip.002", whole[third : 2*third]}, {"c/set.zip.003", whole[2*third:]}}
}

func threeParts() []file {
	return splitZip(
		file{"a.txt", "first"}, file{"inner.zip", zipOf(file{"deep.txt", "deep down"})}, file{"z.txt", strings.Repeat("last ", 50)},
	)
}

// expectWholeSet fails unless threeParts has been read as one container.
func (w *world) expectWholeSet() {
	w.t.Helper()
	records := w.records()
	first := records["c/set.zip.001"]
	if first.Status != evidence.Extracted || *first.Children != 3 || first.PartOf != "" {
		w.t.Errorf("the first part is %+v", first)
	}
	for _, path := range []string{"c/set.zip.002", "c/set.zip.003"} {
		part := records[path]
		if part.Status != evidence.Extracted || part.Kind != evidence.Container || part.PartOf != first.ItemID || part.TextSHA256 != "" {
			w.t.Errorf("%s is %+v", path, part)
		}
	}
	for _, path := range []string{"a.txt", "inner.zip/deep.txt", "z.txt"} {
		if member := records["c/set.zip.001/"+path]; member.Status != evidence.Extracted || member.Retired {
			w.t.Errorf("%s is %+v", path, member)
		}
	}
	w.expectState(reconcile.Done)
}

func (w *world) expectDetail(path, want string) {
	w.t.Helper()
	if record := w.records()[path]; record.Status != evidence.Excepted || !strings.Contains(record.Detail, want) {
		w.t.Errorf("%s is %s: %s; want an exception that says %q", path, record.Status, record.Detail, want)
	}
}

func TestASetWaitsForItsCollectionToClose(t *testing.T) {
	scenario(t, func(w *world) {
		parts := threeParts()
		var listed []file
		for _, part := range parts {
			listed = append(listed, file{strings.TrimPrefix(part.name, "c/"), part.content})
		}
		w.start().copyAll(parts...)
		w.copy("_hashlists/c/sums", sums(listed...))
		w.settle()
		w.expectState(reconcile.Waiting)
		if work := w.report().Collections[0].Work; work.AwaitingClose != 1 {
			t.Errorf("the open work is %+v", work)
		}
		w.close("c")
		w.settle()
		w.expectWholeSet()

		first := evidence.RootID("c", "set.zip.001")
		before := w.events(first)
		w.copy("c/unrelated.txt", "another file")
		w.close("c")
		w.settle()
		if after := w.events(first); !cmp.Equal(before, after) {
			t.Errorf("closing again changed the first part's events from %v to %v", before, after)
		}
		w.must(export.CheckLedger(w.ctx, w.m))
	})
}

func TestAnAbsentPartIsNamedAndMayComeLater(t *testing.T) {
	for _, c := range []struct {
		name        string
		absent      int
		path, named string
	}{
		{name: "the first", absent: 0, path: "c/set.zip.003", named: `"set.zip.001"`},
		{name: "the middle", absent: 1, path: "c/set.zip.001", named: `"set.zip.002" of this multi-volume set is absent`},
		{name: "the last", absent: 2, path: "c/set.zip.001", named: `"set.zip.003" of this multi-volume set is absent`},
	} {
		t.Run(c.name, func(t *testing.T) {
			scenario(t, func(w *world) {
				w.start()
				parts := threeParts()
				for i, part := range parts {
					if i != c.absent {
						w.copyAll(part)
					}
				}
				w.close("c")
				w.settle()
				w.expectDetail(c.path, c.named)

				w.copyAll(parts[c.absent])
				w.close("c")
				w.settle()
				w.expectWholeSet()
			})
		})
	}
}

func TestAPartThatFailsTheGateIsNeverRead(t *testing.T) {
	for name, late := range map[string]bool{"listed before the close": false, "listed after the set was read": true} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(w *world) {
				w.start().copyAll(threeParts()...)
				if late {
					w.close("c")
					w.settle()
				}
				w.copy("_hashlists/c/wrong", sums(file{"set.zip.002", "other bytes"}))
				w.close("c")
				w.settle()
				expectLastMemberOutOfUse := func() {
					if last, found := w.records()["c/set.zip.001/z.txt"]; found != late || found && last.Status != evidence.Quarantined {
						t.Errorf("the member behind the quarantined part is %+v", last)
					}
				}
				expectLastMemberOutOfUse()
				_, err := w.operator().Resume(w.ctx, nil, []string{"c"}, "")
				w.must(err)
				w.settle()
				w.expectDetail("c/set.zip.001", `"set.zip.002" of this multi-volume set is quarantined`)
				expectLastMemberOutOfUse()
				w.expectDetail("c/set.zip.003", "has not been read with")

				_, err = w.operator().WithdrawList(w.ctx, "_hashlists/c/wrong", "Mistyped.")
				w.must(err)
				w.settle()
				w.expectWholeSet()
			})
		})
	}
}

func (w *world) replace(object file) {
	collection, path, _ := strings.Cut(object.name, "/")
	_, err := w.operator().ExpectReplacement(w.ctx, collection, path, evidence.SumSHA256([]byte(object.content)), "A better copy.")
	w.must(err)
	w.copyAll(object)
	w.settle()
}

func TestReplacingAPartReadsTheSetAgain(t *testing.T) {
	scenario(t, func(w *world) {
		parts := threeParts()
		w.start().copyAll(parts[0], parts[1], file{parts[2].name, parts[2].content[:10]})
		w.close("c")
		w.settle()
		w.expectDetail("c/set.zip.001", "multi-volume")
		w.replace(parts[2])
		w.expectWholeSet()

		// Nothing reads the later parts now, and their rows must say so.
		w.replace(file{parts[0].name, zipOf(file{"only.txt", "a whole archive"})})
		w.expectDetail("c/set.zip.003", "has not been read with")
		if part := w.records()["c/set.zip.003"]; part.PartOf != "" {
			t.Errorf("the last part still names %s", part.PartOf)
		}
	})
}

func TestRetryingAnyPartLeavesTheSetWhole(t *testing.T) {
	scenario(t, func(w *world) {
		w.start().copyAll(threeParts()...)
		w.close("c")
		w.settle()
		for _, name := range []string{"set.zip.001", "set.zip.002"} {
			w.retry(pipeline.Selection{Items: []evidence.ItemID{evidence.RootID("c", name)}})
			w.settle()
			w.expectWholeSet()
		}
	})
}

func TestALargeSetOfSmallPartsGoesToTheLongLane(t *testing.T) {
	scenario(t, func(w *world) {
		parts := threeParts()
		w.m.Defaults.LongSize = int64(2 * len(parts[2].content))
		w.start().copyAll(parts...)
		w.close("c")
		w.settle()
		w.expectWholeSet()
		if events := w.events(evidence.RootID("c", "set.zip.001")); !strings.Contains(fmt.Sprint(events), string(ledger.Launched)) {
			t.Errorf("no task was launched: %v", events)
		}
	})
}

// simulateSet sends the parts in any order and some of them twice, while the
// collection is closed too early. Seed 0 sends them in order, with no faults.
func simulateSet(t *testing.T, seed uint64) (records map[string]evidence.Record) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, seed)
		defer w.stop()
		parts := threeParts()
		if seed != 0 {
			w.unsettle()
			if w.chance(50, "long") {
				w.m.Defaults.LongSize = int64(2 * len(parts[2].content))
			}
		}
		w.start()
		w.copy("c/note.txt", "It opens the collection.")
		var people sync.WaitGroup
		sometime := func(name string, act func()) {
			people.Go(func() {
				w.sleep(w.within(10*time.Minute, name))
				act()
			})
		}
		for _, part := range parts {
			sometime(part.name, func() { w.copyAll(part) })
			if seed != 0 && w.chance(40, "twice", part.name) {
				sometime(part.name+" again", func() { w.copyAll(part) })
			}
		}
		if seed != 0 {
			sometime("early close", func() { w.close("c") })
			sometime("another early close", func() { w.close("c") })
		}
		people.Wait()
		w.close("c")

		w.set(func() { w.fault, w.lose, w.echo = nil, nil, nil })
		for range 4 {
			time.Sleep(5 * time.Minute)
			_, err := w.operator().Resume(w.ctx, evidence.Lanes(), nil, "")
			w.must(err)
			w.settle()
			retried, err := w.operator().Retry(w.ctx, pipeline.Selection{DeadLetters: true}, "")
			w.must(err)
			if retried == 0 && w.report().Finished {
				break
			}
		}
		w.expectWholeSet()
		records = w.records()
	})
	return records
}

func TestSimulationOfASet(t *testing.T) {
	clean := simulateSet(t, 0)
	for seed := *firstSeed; seed < *firstSeed+max(1, *seeds/3); seed++ {
		if diff := cmp.Diff(clean, simulateSet(t, uint64(seed))); diff != "" || t.Failed() {
			t.Fatalf("seed %d (repeat it with -first-seed %[1]d -seeds 1) differs from a clean run:\n%s", seed, diff)
		}
	}
}
