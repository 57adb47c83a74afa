package handover_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"custody/shared/backend/ledger"
	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/handover"
	"custody/shared/handover/deliveries"
	"custody/shared/handover/options"
	"custody/shared/handover/volume"
)

func smallMatter(t *testing.T) *fixture {
	f := newFixture(t)
	f.Collect("c", mail("ann/m", "s", 2020, file("a.txt", "a")), file("bob/b.txt", "b"))
	return f
}

func (f *fixture) finished(out string) bool {
	found, err := filepath.Glob(filepath.Join(f.dir, out, "*.dat"))
	f.Must(err)
	return len(found) > 0
}

func TestAMatterThatIsNotReadyIsRefused(t *testing.T) {
	for name, spoil := range map[string]func(*fixture){
		"halted": func(f *fixture) {
			f.Edit(ledger.CollectionID("c"), func(row *ledger.Row) { row.Collection.Halted = "A file differs." })
		},
		"quarantined": func(f *fixture) { f.quarantine("c", "ann/m", "") },
		"open": func(f *fixture) {
			f.Edit(ledger.CollectionID("c"), func(row *ledger.Row) { row.Collection.Closed = false })
		},
		"a child short": func(f *fixture) {
			f.Edit(evidence.RootID("c", "ann/m"), func(row *ledger.Row) { row.Item.Record.Children = new(int64(2)) })
		},
		"working": func(f *fixture) {
			f.Edit(evidence.RootID("c", "bob/b.txt"), func(row *ledger.Row) {
				row.Item.Record.Status = evidence.Hashed
				row.Work.Offer(evidence.IngestLane, 0)
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := smallMatter(t)
			spoil(f)
			if _, err := f.open().Deliver(t.Context(), f.order("v")); !errors.Is(err, handover.ErrNotReady) || f.finished("v") {
				t.Errorf("got %v", err)
			}
			var page strings.Builder
			f.Must(f.open().Report(t.Context(), options.Default(), &page, ""))
			if !strings.Contains(page.String(), "cannot be delivered") {
				t.Error("the report does not say so")
			}
		})
	}
}

func TestAChangeAfterTheReconciliationIsNoticed(t *testing.T) {
	for name, change := range map[string]func(*fixture){
		"quarantine": func(f *fixture) { f.quarantine("c", "ann/m", "") },
		"upload":     func(f *fixture) { f.Collect("d", file("cy/c", "c")) },
	} {
		t.Run(name, func(t *testing.T) {
			f := smallMatter(t)
			c := f.open()
			change(f)
			if _, err := c.Deliver(t.Context(), f.order("v")); !errors.Is(err, handover.ErrChanged) || f.finished("v") {
				t.Errorf("got %v", err)
			}
		})
	}
}

// A fuse blows at one write to the matter, before or after it takes effect, and
// from then on nothing can be read or written, as if the process had died.
type fuse struct {
	steps int
	blown bool
}

var errBlown = errors.New("the power failed")

func (f *fuse) pass(write func() error) error {
	f.steps--
	if f.steps >= 0 {
		if err := write(); err != nil {
			return err
		}
	}
	f.steps--
	if f.steps < 0 {
		f.blown = true
		return errBlown
	}
	return nil
}

type fusedTable struct {
	ledger.Table
	*fuse
}

func (t fusedTable) Advance(ctx context.Context, row *ledger.Row, event *ledger.Entry) error {
	return t.pass(func() error { return t.Table.Advance(ctx, row, event) })
}

func (t fusedTable) Load(ctx context.Context, id evidence.ItemID) (*ledger.Row, error) {
	if t.blown {
		return nil, errBlown
	}
	return t.Table.Load(ctx, id)
}

type fusedBlobs struct {
	store.Blobs
	*fuse
}

func (b fusedBlobs) Create(ctx context.Context, key string, content store.Content) error {
	return b.pass(func() error { return b.Blobs.Create(ctx, key, content) })
}

func TestAnInterruptedDeliveryCanBeRunAgain(t *testing.T) {
	// Three lists, the row and the last event, each before and after.
	for step := range 10 {
		for _, out := range []string{"v", "elsewhere"} {
			t.Run(fmt.Sprint(step, out), func(t *testing.T) {
				f := smallMatter(t)
				sound, fuse := *f.Matter.Matter, &fuse{steps: step}
				f.Table, f.Derived = fusedTable{f.Table, fuse}, fusedBlobs{f.Derived, fuse}
				if _, err := f.open().Deliver(t.Context(), f.order("v")); !errors.Is(err, errBlown) || f.finished("v") != (step >= 8) {
					t.Fatalf("got %v, and finished is %v", err, f.finished("v"))
				}
				*f.Matter.Matter = sound
				result := f.deliver(out)
				if step == 9 && out != "v" {
					// The first was finished and recorded, and only the reply was lost.
					out = "v"
					if result.Range.Count != 0 {
						t.Fatalf("delivered %s again", result.Range)
					}
				}
				f.expect(out+"/VOL001.dat",
					row{"ControlNumber": "DOC00000001", "FilePath": "ann/m"},
					row{"ControlNumber": "DOC00000002", "FilePath": "ann/m/a.txt"},
					row{"ControlNumber": "DOC00000003", "FilePath": "bob/b.txt"})
				if history := f.open().History; !history[0].Finished {
					t.Error("the delivery is not recorded as finished")
				}
			})
		}
	}
}

func TestWhatAKilledRunLeftIsCleared(t *testing.T) {
	f := smallMatter(t)
	for _, name := range []string{
		"UNFINISHED/lock", "UNFINISHED/load.part", "UNFINISHED/tables/files.csv", "NATIVES/0001/OLD00000001.txt", "report.html",
	} {
		name = filepath.Join(f.dir, "v", name)
		f.Must(errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte("half"), 0o600)))
	}
	f.deliver("v")
	entries, err := filepath.Glob(filepath.Join(f.dir, "v", "*"))
	f.Must(err)
	if len(entries) != 6 {
		t.Errorf("the volume holds %q", entries)
	}
}

func TestAFolderInUseIsLeftAlone(t *testing.T) {
	f := smallMatter(t)
	refused := func(out, want string, edits ...func(*options.Options)) {
		t.Helper()
		if _, err := f.open().Deliver(t.Context(), f.order(out, edits...)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", out, err, want)
		}
	}
	f.Must(os.MkdirAll(filepath.Join(f.dir, "mine", "TEXT"), 0o700))
	refused("mine", "is not empty")
	busy, err := volume.Open(filepath.Join(f.dir, "v"))
	f.Must(err)
	refused("v", "another delivery is being written")
	f.Must(busy.Close())

	f.deliver("v")
	before := f.read("v/VOL001.dat")
	if again := f.deliver("v"); again.Outcome != handover.Present {
		t.Errorf("the same command again gave %+v", again)
	}
	refused("v", "already holds VOL001", func(t *options.Options) { t.Prefix = "X" })
	f.Collect("d", file("cy/c", "c"))
	refused("v", "already holds VOL001")
	if f.read("v/VOL001.dat") != before || len(f.open().History) != 1 {
		t.Error("the finished volume or the register changed")
	}
}

func TestSomebodyElsesUnfinishedFolderIsLeftAlone(t *testing.T) {
	f := newFixture(t)
	f.Collect("c", file("ann/a", "a"))
	f.Must(os.MkdirAll(filepath.Join(f.dir, "v", "UNFINISHED"), 0o700))
	f.Must(os.WriteFile(filepath.Join(f.dir, "v", "UNFINISHED", "brief.txt"), []byte("draft"), 0o600))
	if _, err := f.open().Deliver(t.Context(), f.order("v")); err == nil || f.read("v/UNFINISHED/brief.txt") != "draft" {
		t.Errorf("delivering to a folder with a file in it gave %v", err)
	}
}

func TestOfTwoDeliveriesAtOnceOneWins(t *testing.T) {
	f := smallMatter(t)
	cases, errs := []*handover.Snapshot{f.open(), f.open()}, make(chan error)
	for i, c := range cases {
		go func() {
			_, err := c.Deliver(t.Context(), f.order(fmt.Sprint(i), func(t *options.Options) { t.Prefix = fmt.Sprint("P", i) }))
			errs <- err
		}()
	}
	one, other := <-errs, <-errs
	if (one == nil) == (other == nil) || !errors.Is(errors.Join(one, other), deliveries.ErrOvertaken) || f.finished("0") == f.finished("1") {
		t.Fatalf("got %v and %v", one, other)
	}
	var events []ledger.EventType
	for entry, err := range f.Table.Events(t.Context(), evidence.DeriveID("delivery", "1")) {
		f.Must(err)
		event, err := ledger.DecodeEvent(entry.JSON)
		f.Must(err)
		events = append(events, event.Type)
	}
	if !slices.Equal(events, []ledger.EventType{deliveries.Numbered, deliveries.Delivered}) {
		t.Errorf("the events are %v", events)
	}
}

func TestDamageInTheMatterStopsADelivery(t *testing.T) {
	for want, content := range map[string]string{
		"does not have the SHA-256":     mail("inner", "t", 2019).Content,
		"text no longer has its digest": mail("inner", "t", 2019).Text,
		"no longer holds":               "",
	} {
		t.Run(want, func(t *testing.T) {
			f := newFixture(t)
			f.Collect("c", mail("ann/m", "s", 2020, mail("inner", "t", 2019), file("a", "a")))
			if content == "" {
				f.Must(f.Derived.Delete(t.Context(), store.BlobKey(evidence.SumSHA256([]byte("a")))))
			} else {
				f.Must(f.Derived.Put(t.Context(), store.BlobKey(evidence.SumSHA256([]byte(content))), strings.NewReader("rot")))
			}
			_, err := f.open().Deliver(t.Context(), f.order("v"))
			if !errors.Is(err, volume.ErrDamaged) || !strings.Contains(err.Error(), want) || f.finished("v") || len(f.open().History) > 0 {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestADamagedRegisterStopsTheNextDelivery(t *testing.T) {
	f := smallMatter(t)
	key := "deliveries/" + string(f.deliver("1").Masters) + ".jsonl.gz"
	for _, damage := range []func() error{
		func() error { return f.Derived.Put(t.Context(), key, strings.NewReader("")) },
		func() error { return f.Derived.Put(t.Context(), key, strings.NewReader("something else")) },
		func() error { return f.Derived.Delete(t.Context(), key) },
	} {
		f.Must(damage())
		if _, err := f.open().Deliver(t.Context(), f.order("2")); !errors.Is(err, deliveries.ErrDamaged) {
			t.Errorf("got %v", err)
		}
	}
	f.Edit(evidence.DeriveID("delivery", "1"), func(row *ledger.Row) { row.Data = []byte(`{"format":99}`) })
	if _, err := deliveries.Load(t.Context(), f.Table); !strings.Contains(fmt.Sprint(err), "newer release") {
		t.Errorf("a later format gave %v", err)
	}
}

func TestTheCheckCanFail(t *testing.T) {
	rewrite := func(name string) func(string, []*deliveries.Document) error {
		return func(dir string, _ []*deliveries.Document) error {
			return os.WriteFile(filepath.Join(dir, name), []byte("x"), 0o600)
		}
	}
	remove := func(name string) func(string, []*deliveries.Document) error {
		return func(dir string, _ []*deliveries.Document) error { return os.Remove(filepath.Join(dir, name)) }
	}
	alter := func(edit func([]*deliveries.Document)) func(string, []*deliveries.Document) error {
		return func(_ string, documents []*deliveries.Document) error {
			edit(documents)
			return nil
		}
	}
	for want, damage := range map[string]func(string, []*deliveries.Document) error{
		"DOC00000002 (\"ann/m/a.txt\") does not have": rewrite("NATIVES/0001/DOC00000002.txt"),
		"native of DOC00000001 does not resolve":      remove("NATIVES/0001/DOC00000001.eml"),
		"text of DOC00000003 does not resolve":        remove("TEXT/0001/DOC00000003.txt"),
		"NATIVES holds 4 files for 3 rows":            rewrite("NATIVES/0001/stray"),
		"VOL001.dat does not hold the rows":           rewrite("VOL001.dat"),
		"DOC00000003 stands where DOC00000002":        alter(func(d []*deliveries.Document) { d[1], d[2] = d[2], d[1] }),
		"family of DOC00000002 is not consecutive":    alter(func(d []*deliveries.Document) { d[0].End = d[0].Number }),
		"ends within a family":                        alter(func(d []*deliveries.Document) { d[2].End = "DOC00000004" }),
	} {
		t.Run(want, func(t *testing.T) {
			f := smallMatter(t)
			d, dir := f.deliver("v").Delivery, filepath.Join(f.dir, "v")
			var documents []*deliveries.Document
			for document, err := range d.ListDocuments(t.Context(), f.Derived) {
				f.Must(err)
				documents = append(documents, document)
			}
			f.Must(damage(dir, documents))
			v, err := volume.Open(dir)
			f.Must(err)
			layout, err := volume.LayoutOf(d)
			f.Must(err)
			err = v.Check(t.Context(), layout, d, func(yield func(*deliveries.Document, error) bool) {
				for i := 0; i < len(documents) && yield(documents[i], nil); i++ {
				}
			})
			if !errors.Is(err, volume.ErrDamaged) || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v", err)
			}
		})
	}
}
