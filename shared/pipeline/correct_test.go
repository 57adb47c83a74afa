package pipeline_test

import (
	"context"
	"io"
	"slices"
	"testing"

	"custody/shared/audit/export"
	"custody/shared/audit/reconcile"
	"custody/shared/backend/ledger"
	"custody/shared/backend/store"
	"custody/shared/evidence"
)

func TestWithdrawingALateListFreesTheFileAndKeepsTheOtherList(t *testing.T) {
	scenario(t, func(w *world) {
		box := zipOf(file{"a.txt", "inside"})
		w.start().copyAll(file{"c/box.zip", box}, file{"c/note.txt", "a note"})
		w.close("c")
		w.copy("_hashlists/c/wrong", sums(file{"box.zip", "other"}, file{"note.txt", "a note"}, file{"never.txt", "lost"}))
		w.settle()
		w.copy("_hashlists/c/right", sums(file{"note.txt", "a note"}))
		w.settle()
		w.expectState(reconcile.Problem)

		result, err := w.operator().WithdrawList(w.ctx, "_hashlists/c/wrong", "Mistyped.")
		w.must(err)
		w.settle()
		w.expect(outcomes{
			"c/box.zip":       {status: evidence.Extracted, integrity: evidence.Unlisted},
			"c/box.zip/a.txt": {status: evidence.Extracted, integrity: evidence.Unlisted},
			"c/note.txt":      {status: evidence.Extracted, integrity: evidence.Matched},
		})
		w.expectState(reconcile.Done)
		mismatch := w.report().Mismatches.First[0]
		if !result.HaltLifted || mismatch.Settled != ledger.ByWithdrawal || mismatch.Decision.Reason != "Mistyped." ||
			mismatch.Expected != evidence.SumSHA256([]byte("other")) || mismatch.Found != evidence.SumSHA256([]byte(box)) {
			t.Errorf("got %+v, and the mismatch %+v", result, mismatch)
		}

		// Closing applies every list again, but for this one.
		w.close("c")
		w.settle()
		w.expectState(reconcile.Done)
		w.must(export.CheckLedger(w.ctx, w.m))
	})
}

func TestOfAListsVersionsTheNewestStays(t *testing.T) {
	scenario(t, func(w *world) {
		w.start().copyAll(file{"_hashlists/c/sums", sums(file{"a.txt", "typo"})}, file{"c/a.txt", "one"})
		w.settle()
		w.copy("_hashlists/c/sums", sums(file{"a.txt", "one"}))
		result, err := w.operator().WithdrawList(w.ctx, "_hashlists/c/sums", "Corrected.")
		w.must(err)
		w.settle()
		w.expect(outcomes{"c/a.txt": {status: evidence.Extracted, integrity: evidence.Matched}})
		if !result.NewestKept {
			t.Errorf("got %+v", result)
		}
	})
}

func TestAnInterruptedCorrectionIsAProblemUntilItIsRepeated(t *testing.T) {
	scenario(t, func(w *world) {
		w.start().copyAll(file{"c/a.txt", "one"}, file{"c/b.txt", "two"})
		w.close("c")
		w.settle()
		w.set(func() {
			w.fault = func(c call) fault {
				if c.op == "advance" && c.key == string(evidence.RootID("c", "b.txt")) {
					return failBefore
				}
				return none
			}
		})
		if _, err := w.process("analyst").Operator().Assign(w.ctx, "c", "Ann", "Hers."); err == nil {
			t.Fatal("the fault did not strike")
		}
		w.expectState(reconcile.Problem)

		_, err := w.operator().Assign(w.ctx, "c", "Ann", "Hers.")
		w.must(err)
		w.expectState(reconcile.Done)
		corrections := w.report().Corrections
		if corrections.Count != 1 || corrections.First[0].Count != 2 || w.records()["c/b.txt"].Custodian != "Ann" {
			t.Errorf("the corrections are %+v", corrections)
		}
	})
}

func TestAWithdrawnCollectionHoldsNothingUp(t *testing.T) {
	scenario(t, func(w *world) {
		list := sums(file{"bad.txt", "other"}, file{"never.txt", "lost"})
		w.start().copyAll(file{"_hashlists/c/sums", list}, file{"c/bad.txt", "altered"}, file{"c/waits.txt", "waits"})
		w.settle()
		w.expectState(reconcile.Problem)
		_, err := w.operator().WithdrawCollection(w.ctx, "c", "The wrong disk.")
		w.must(err)
		w.copy("c/late.txt", "It came by another way.")
		w.settle()
		w.expectState(reconcile.Done)
		for path, record := range w.records() {
			if record.Withdrawn != "The wrong disk." {
				t.Errorf("%s is not withdrawn", path)
			}
		}
	})
}

// forgetful is a store that has lost the first version of every key, and cannot restore it.
type forgetful struct {
	store.Evidence
	lost bool
}

func (f *forgetful) Open(ctx context.Context, object store.Object) (io.ReadCloser, error) {
	if f.lost && object.Version == "1" {
		return nil, store.ErrNotFound
	}
	return f.Evidence.Open(ctx, object)
}

func TestAnIdenticalUploadTakesThePlaceOfALostVersion(t *testing.T) {
	scenario(t, func(w *world) {
		stored := &forgetful{Evidence: w.m.Evidence}
		w.m.Evidence = stored
		w.start().copy("c/a.txt", "one")
		w.close("c")
		w.settle()
		w.set(func() { stored.lost = true })
		w.copy("c/a.txt", "one")
		w.settle()
		id := evidence.RootID("c", "a.txt")
		row, err := w.table.Load(w.ctx, id)
		w.must(err)
		record := row.Item.Record
		if record.Version != "2" || record.Status != evidence.Extracted || !slices.Contains(w.events(id), ledger.Restored) {
			t.Errorf("version %s is %s after %v", record.Version, record.Status, w.events(id))
		}
	})
}

func TestAMismatchFoundInFormat1StaysInTheReportOnceItIsSettled(t *testing.T) {
	scenario(t, func(w *world) {
		w.start().copyAll(file{"_hashlists/c/sums", sums(file{"a.txt", "typo"})}, file{"c/a.txt", "one"})
		w.settle()
		_, err := w.operator().Update(w.ctx, evidence.RootID("c", "a.txt"), func(row *ledger.Row) (*ledger.Event, error) {
			row.Data = nil
			return nil, nil
		})
		w.must(err)
		_, err = w.operator().WithdrawList(w.ctx, "_hashlists/c/sums", "Mistyped.")
		w.must(err)
		w.settle()
		got := w.report().Mismatches
		if got.Count != 1 || got.First[0].Settled != ledger.ByWithdrawal || got.First[0].Expected != evidence.SumSHA256([]byte("typo")) {
			t.Errorf("the mismatches are %+v", got)
		}
	})
}
