package pipeline_test

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"custody/shared/audit/export"
	"custody/shared/audit/reconcile"
	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/readers"
	"custody/shared/pipeline"
)

// An upgradingReader reads the file called "box" as one archive, and after its upgrade as another.
type upgradingReader struct {
	extract.Extractor
	before, after string
	upgraded      atomic.Bool
}

func (r *upgradingReader) Extract(ctx context.Context, job extract.Job, to extract.Receiver) (extract.Result, error) {
	if job.Name != "box" {
		return r.Extractor.Extract(ctx, job, to)
	}
	upgraded := r.upgraded.Load()
	job.Path, job.Data = "", []byte(r.before)
	if upgraded {
		job.Data = []byte(r.after)
	}
	result, err := r.Extractor.Extract(ctx, job, to)
	if !upgraded {
		result.Metadata.Extractor = "zip/0"
	}
	return result, err
}

// newUpgrade returns a reader whose upgrade keeps one member, corrects one, drops one
// from a nested archive, and drops another nested archive whole.
func newUpgrade(inner extract.Extractor) *upgradingReader {
	kept := file{"kept.txt", "the same"}
	return &upgradingReader{
		Extractor: inner,
		before: zipOf(
			kept,
			file{"fixed.txt", "wrong bytes"},
			file{"shorter.zip", zipOf(file{"stays.txt", "stays"}, file{"goes.txt", "goes"})},
			file{"dropped.zip", zipOf(file{"deep.txt", "deep"})},
		),
		after: zipOf(kept, file{"fixed.txt", "right"}, file{"shorter.zip", zipOf(file{"stays.txt", "stays"})}),
	}
}

var (
	inUse   = outcome{status: evidence.Extracted, integrity: evidence.Unverified}
	retired = outcome{status: evidence.Extracted, integrity: evidence.Unverified, retired: true}
)

func afterUpgrade() outcomes {
	return outcomes{
		"c/box": inUse, "c/box/kept.txt": inUse, "c/box/fixed.txt": inUse,
		"c/box/shorter.zip": inUse, "c/box/shorter.zip/stays.txt": inUse, "c/box/shorter.zip/goes.txt": retired,
		"c/box/dropped.zip": retired, "c/box/dropped.zip/deep.txt": retired,
	}
}

func (w *world) retry(selection pipeline.Selection) {
	w.t.Helper()
	_, err := w.operator().Retry(w.ctx, selection, "A test.")
	w.must(err)
	w.settle()
}

func TestExtractingAParentAgainReplacesItsChildren(t *testing.T) {
	scenario(t, func(w *world) {
		reader := newUpgrade(w.extractor)
		w.extractor = reader
		w.start().copy("c/box", "packed")
		w.close("c")
		w.settle()
		first := w.records()
		keptEvents := len(w.events(first["c/box/kept.txt"].ItemID))

		reader.upgraded.Store(true)
		w.retry(pipeline.Selection{OutdatedBy: readers.All()})
		w.expect(afterUpgrade())
		w.expectState(reconcile.Done)
		if got := w.records()["c/box/fixed.txt"].TextSHA256; got != evidence.SumSHA256([]byte("right")) {
			t.Errorf("the corrected member has the text %s", got)
		}
		if got := len(w.events(first["c/box/kept.txt"].ItemID)); got != keptEvents {
			t.Errorf("the member that did not change has %d events, and had %d", got, keptEvents)
		}

		reader.upgraded.Store(false)
		w.retry(pipeline.Selection{Items: []evidence.ItemID{first["c/box"].ItemID}})
		if diff := cmp.Diff(first, w.records()); diff != "" {
			t.Errorf("the first reader does not give the first rows again:\n%s", diff)
		}
	})
}

// This is the simulation's world, with its faults, for a parent that is extracted again.
func TestSimulationOfAParentExtractedAgain(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+max(1, *seeds/5) && !t.Failed(); seed++ {
		synctest.Test(t, func(t *testing.T) {
			w := newWorld(t, uint64(seed))
			defer w.stop()
			reader := newUpgrade(w.extractor)
			w.extractor = reader
			w.start().copy("c/box", "packed")
			w.close("c")
			w.settle()

			reader.upgraded.Store(true)
			w.set(w.unsettle)
			w.insist("retrier", func(p *process) error {
				_, err := p.Operator().Retry(w.ctx, pipeline.Selection{OutdatedBy: readers.All()}, "An upgrade.")
				return err
			})
			time.Sleep(30 * time.Minute)
			w.set(func() { w.fault, w.lose, w.echo = nil, nil, nil })
			_, err := w.operator().Resume(w.ctx, evidence.Lanes(), nil, "")
			w.must(err)
			w.settle()
			w.retry(pipeline.Selection{DeadLetters: true})
			w.expect(afterUpgrade())
			w.expectState(reconcile.Done)
			w.must(export.CheckLedger(w.ctx, w.m))
			if t.Failed() {
				t.Logf("that was seed %d", seed)
			}
		})
	}
}

func TestARetryRebuildsWhatTheDerivedStoreHasLost(t *testing.T) {
	deep := strings.Repeat("deep down\n", 10)
	inner := zipOf(file{"deep.txt", deep})
	for _, test := range []struct {
		name      string
		selection pipeline.Selection
	}{
		{name: "everything damaged", selection: pipeline.Selection{Damaged: true}},
		{name: "the upload, by name", selection: pipeline.Selection{Items: []evidence.ItemID{evidence.RootID("c", "a.zip")}}},
	} {
		t.Run(test.name, func(t *testing.T) {
			scenario(t, func(w *world) {
				w.start().copy("c/a.zip", zipOf(file{"inner.zip", inner}))
				w.close("c")
				w.settle()
				before := w.records()
				innerKey, deepKey := store.BlobKey(evidence.SumSHA256([]byte(inner))), store.BlobKey(evidence.SumSHA256([]byte(deep)))
				w.must(w.m.Derived.Delete(w.ctx, innerKey))
				w.must(w.m.Derived.Put(w.ctx, deepKey, store.Bytes([]byte("altered"))))

				w.retry(test.selection)
				for key, want := range map[string]string{innerKey: inner, deepKey: deep} {
					if got, err := store.ReadAll(w.ctx, w.m.Derived, key); err != nil || string(got) != want {
						t.Errorf("%s holds %q (%v)", key, got, err)
					}
				}
				if diff := cmp.Diff(before, w.records()); diff != "" {
					t.Errorf("the rows have changed:\n%s", diff)
				}
			})
		})
	}
}
