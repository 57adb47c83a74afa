package pipeline_test

import (
	"crypto/sha512"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"custody/shared/audit/reconcile"
	"custody/shared/backend/ledger"
	"custody/shared/evidence"
)

func TestFilesWaitForTheirEntryOrForClose(t *testing.T) {
	scenario(t, func(w *world) {
		w.start().copy("c/a.txt", "one", "c/b.txt", "two", "c/folder/", "")
		w.settle()
		w.expect("c/a.txt", "hashed", "c/b.txt", "hashed")
		w.copy("_hashlists/c/sums", sums("./a.txt", "one", "gone.txt", "three"))
		w.settle()
		w.expect("c/a.txt", "extracted matched", "c/b.txt", "hashed")
		w.close("c")
		w.settle()
		w.expect("c/a.txt", "extracted matched", "c/b.txt", "extracted unlisted", "c/gone.txt", "missing")
		w.expectState(reconcile.Problem)

		w.copy("c/gone.txt", "three")
		w.settle()
		w.expect("c/a.txt", "extracted matched", "c/b.txt", "extracted unlisted", "c/gone.txt", "extracted matched")
		if events := w.events(ledger.CollectionID("c")); events[len(events)-1] != ledger.Reopened {
			t.Errorf("the collection's events are %v", events)
		}
	})
}

func TestAMissingFileThatComesUnderAnotherSpellingIsNoLongerMissing(t *testing.T) {
	scenario(t, func(w *world) {
		w.start().copy("c/a.txt", "one", "_hashlists/c/sums", sums("a.txt", "one", "Late.txt", "two"))
		w.close("c")
		w.copy("c/late.txt", "two")
		w.close("c")
		w.settle()
		w.expect("c/a.txt", "extracted matched", "c/late.txt", "extracted matched")
		w.expectState(reconcile.Done)
	})
}

func TestAMismatchHaltsExtractionButNotHashing(t *testing.T) {
	scenario(t, func(w *world) {
		w.start().copy("_hashlists/c/sums", sums("bad.zip", "other", "good.txt", "fine"), "c/bad.zip", zipOf("x", "y"))
		w.settle()
		w.copy("c/good.txt", "fine", "other/a.txt", "unaffected")
		w.close("other")
		w.settle()
		w.expect("c/bad.zip", "quarantined mismatch", "c/good.txt", "hashed matched", "other/a.txt", "extracted unverified")
		if reads := w.seen["openc/bad.zip"]; reads < 2 {
			t.Errorf("the file was read %d times before its quarantine", reads)
		}
		_, err := w.operator().Resume(w.ctx, nil, []string{"c"}, "")
		w.must(err)
		w.settle()
		w.expect("c/bad.zip", "quarantined mismatch", "c/good.txt", "extracted matched", "other/a.txt", "extracted unverified")
	})
}

func TestALateMismatchQuarantinesDescendantsUntilACorrectedUploadIsAccepted(t *testing.T) {
	scenario(t, func(w *world) {
		right, id := zipOf("a.txt", "right"), evidence.RootID("c", "f.zip")
		w.start().copy("c/f.zip", zipOf("a.txt", "wrong", "b.txt", "planted"))
		w.close("c")
		w.settle()
		w.copy("_hashlists/c/manifest-sha512.txt", fmt.Sprintf("%x f.zip\n", sha512.Sum512([]byte(right))))
		w.settle()
		w.expect("c/f.zip", "quarantined mismatch", "c/f.zip/a.txt", "quarantined mismatch", "c/f.zip/b.txt", "quarantined mismatch")
		if err := w.operator().Accept(w.ctx, id, "", "too early"); err == nil {
			t.Error("an upload that differs from the list was accepted without its digest")
		}

		w.copy("c/f.zip", right)
		w.settle()
		w.must(w.operator().Accept(w.ctx, id, "", "Collected again."))
		_, err := w.operator().Resume(w.ctx, nil, []string{"c"}, "")
		w.must(err)
		w.settle()
		w.expect("c/f.zip", "extracted matched", "c/f.zip/a.txt", "extracted matched", "c/f.zip/b.txt", "quarantined mismatch")
		if got := w.records()["c/f.zip/a.txt"].SHA256; got != evidence.SumSHA256([]byte("right")) {
			t.Errorf("the member still has the digest %s", got)
		}
		w.expectState(reconcile.Done)
	})
}

func TestASecondUploadIsAnEventOrAConflict(t *testing.T) {
	scenario(t, func(w *world) {
		w.start().copy("c/same.txt", "one", "c/changed.txt", "two")
		w.close("c")
		w.settle()
		w.copy("c/same.txt", "one", "c/changed.txt", "2")
		w.settle()
		w.expect("c/same.txt", "extracted unverified", "c/changed.txt", "quarantined unverified")
		if events := w.events(evidence.RootID("c", "same.txt")); !slices.Contains(events, ledger.Reuploaded) {
			t.Errorf("the second upload left no event: %v", events)
		}
		first := evidence.SumSHA256([]byte("two"))
		if got := w.records()["c/changed.txt"].SHA256; got != first {
			t.Errorf("the pinned upload has the digest %s", got)
		}

		w.must(w.operator().Accept(w.ctx, evidence.RootID("c", "changed.txt"), first, "The second was a mistake."))
		_, err := w.operator().Resume(w.ctx, nil, []string{"c"}, "")
		w.must(err)
		w.settle()
		if got := w.records()["c/changed.txt"]; got.Status != evidence.Extracted || got.TextSHA256 != first {
			t.Errorf("after accepting the first upload the row is %+v", got)
		}
	})
}

func TestAListTooLongForOneInvocationLoadsInSeveral(t *testing.T) {
	scenario(t, func(w *world) {
		const entries = 7000
		var list strings.Builder
		for i := range entries {
			list.WriteString(sums(fmt.Sprint(i), "x"))
		}
		w.copy("_hashlists/c/sums", list.String())
		invocations := 0
		for id := ledger.HashListID("c", "sums", "1"); !slices.Contains(w.events(id), ledger.Loaded); invocations++ {
			if invocations == 20 {
				t.Fatalf("the list is not loading: %v", w.events(id))
			}
			w.invoke(7 * time.Second)
		}
		expected := 0
		for range w.table.Rows(w.ctx, ledger.ExpectedClass) {
			expected++
		}
		if invocations < 2 || expected != entries {
			t.Errorf("%d invocations loaded %d of %d entries", invocations, expected, entries)
		}
	})
}

func TestAListThatNamesItselfIsNoMismatch(t *testing.T) {
	list := sums("a.txt", "one", "SHA256SUMS", "")
	for _, test := range []struct{ stored, list, other string }{
		{list, "extracted unlisted", "extracted matched"},
		{"another file of that name", "quarantined mismatch", "extracted matched"},
	} {
		scenario(t, func(w *world) {
			w.start().copy("_hashlists/c/SHA256SUMS", list, "c/a.txt", "one")
			w.settle()
			w.copy("c/SHA256SUMS", test.stored)
			w.close("c")
			w.settle()
			w.expect("c/SHA256SUMS", test.list, "c/a.txt", test.other)
		})
	}
}

func TestALateMismatchQuarantinesWhatCameOutOfADeadLetter(t *testing.T) {
	scenario(t, func(w *world) {
		id := evidence.RootID("c", "f.zip")
		w.start().copy("c/f.zip", zipOf("a.txt", "planted"))
		w.close("c")
		w.settle()
		_, err := w.operator().Update(w.ctx, id, func(row *ledger.Row) (*ledger.Event, error) {
			row.Item.Record.Status, row.Item.Record.Detail = evidence.DeadLetter, "It failed."
			row.Work.Attempts, row.Work.LastError = 8, "reset"
			return &ledger.Event{Type: ledger.DeadLettered}, nil
		})
		w.must(err)
		w.must(w.operator().WriteOff(w.ctx, id, "Enough came out."))
		w.copy("_hashlists/c/sums", sums("f.zip", "other"))
		w.settle()
		w.expect("c/f.zip", "quarantined mismatch", "c/f.zip/a.txt", "quarantined mismatch")
		if c := w.report().Collections[0]; c.Halted == "" || c.Quarantined.Count != 2 {
			t.Errorf("the mismatch is no problem: %+v", c)
		}
	})
}
