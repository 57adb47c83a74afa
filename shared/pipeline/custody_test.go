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
		w.start().copyAll(file{"c/a.txt", "one"}, file{"c/b.txt", "two"}, file{"c/folder/", ""})
		w.settle()
		w.expect(outcomes{
			"c/a.txt": {status: evidence.Hashed},
			"c/b.txt": {status: evidence.Hashed},
		})
		w.copy("_hashlists/c/sums", sums(file{"./a.txt", "one"}, file{"gone.txt", "three"}))
		w.settle()
		w.expect(outcomes{
			"c/a.txt": {status: evidence.Extracted, integrity: evidence.Matched},
			"c/b.txt": {status: evidence.Hashed},
		})
		w.close("c")
		w.settle()
		w.expect(outcomes{
			"c/a.txt":    {status: evidence.Extracted, integrity: evidence.Matched},
			"c/b.txt":    {status: evidence.Extracted, integrity: evidence.Unlisted},
			"c/gone.txt": {status: evidence.Missing},
		})
		w.expectState(reconcile.Problem)

		w.copy("c/gone.txt", "three")
		w.settle()
		w.expect(outcomes{
			"c/a.txt":    {status: evidence.Extracted, integrity: evidence.Matched},
			"c/b.txt":    {status: evidence.Extracted, integrity: evidence.Unlisted},
			"c/gone.txt": {status: evidence.Extracted, integrity: evidence.Matched},
		})
		if events := w.events(ledger.CollectionID("c")); events[len(events)-1] != ledger.Reopened {
			t.Errorf("the collection's events are %v", events)
		}
	})
}

func TestAMissingFileThatComesUnderAnotherSpellingIsNoLongerMissing(t *testing.T) {
	scenario(t, func(w *world) {
		w.start().copyAll(
			file{"c/a.txt", "one"},
			file{"_hashlists/c/sums", sums(file{"a.txt", "one"}, file{"Late.txt", "two"})},
		)
		w.close("c")
		w.copy("c/late.txt", "two")
		w.close("c")
		w.settle()
		w.expect(outcomes{
			"c/a.txt":    {status: evidence.Extracted, integrity: evidence.Matched},
			"c/late.txt": {status: evidence.Extracted, integrity: evidence.Matched},
		})
		w.expectState(reconcile.Done)
	})
}

func TestAMismatchHaltsExtractionButNotHashing(t *testing.T) {
	scenario(t, func(w *world) {
		w.start().copyAll(
			file{"_hashlists/c/sums", sums(file{"bad.zip", "other"}, file{"good.txt", "fine"})},
			file{"c/bad.zip", zipOf(file{"x", "y"})},
		)
		w.settle()
		w.copyAll(file{"c/good.txt", "fine"}, file{"other/a.txt", "unaffected"})
		w.close("other")
		w.settle()
		w.expect(outcomes{
			"c/bad.zip":   {status: evidence.Quarantined, integrity: evidence.Mismatch},
			"c/good.txt":  {status: evidence.Hashed, integrity: evidence.Matched},
			"other/a.txt": {status: evidence.Extracted, integrity: evidence.Unverified},
		})
		if reads := w.seen["openc/bad.zip"]; reads < 2 {
			t.Errorf("the file was read %d times before its quarantine", reads)
		}
		_, err := w.operator().Resume(w.ctx, nil, []string{"c"}, "")
		w.must(err)
		w.settle()
		w.expect(outcomes{
			"c/bad.zip":   {status: evidence.Quarantined, integrity: evidence.Mismatch},
			"c/good.txt":  {status: evidence.Extracted, integrity: evidence.Matched},
			"other/a.txt": {status: evidence.Extracted, integrity: evidence.Unverified},
		})
	})
}

func TestALateMismatchQuarantinesDescendantsUntilACorrectedUploadIsAccepted(t *testing.T) {
	scenario(t, func(w *world) {
		right, id := zipOf(file{"a.txt", "right"}), evidence.RootID("c", "f.zip")
		w.start().copy("c/f.zip", zipOf(file{"a.txt", "wrong"}, file{"b.txt", "planted"}))
		w.close("c")
		w.settle()
		w.copy("_hashlists/c/manifest-sha512.txt", fmt.Sprintf("%x f.zip\n", sha512.Sum512([]byte(right))))
		w.settle()
		w.expect(outcomes{
			"c/f.zip":       {status: evidence.Quarantined, integrity: evidence.Mismatch},
			"c/f.zip/a.txt": {status: evidence.Quarantined, integrity: evidence.Mismatch},
			"c/f.zip/b.txt": {status: evidence.Quarantined, integrity: evidence.Mismatch},
		})
		if err := w.operator().Accept(w.ctx, id, "", "too early"); err == nil {
			t.Error("an upload that differs from the list was accepted without its digest")
		}

		w.copy("c/f.zip", right)
		w.settle()
		w.must(w.operator().Accept(w.ctx, id, "", "Collected again."))
		_, err := w.operator().Resume(w.ctx, nil, []string{"c"}, "")
		w.must(err)
		w.settle()
		w.expect(outcomes{
			"c/f.zip":       {status: evidence.Extracted, integrity: evidence.Matched},
			"c/f.zip/a.txt": {status: evidence.Extracted, integrity: evidence.Matched},
			"c/f.zip/b.txt": {status: evidence.Quarantined, integrity: evidence.Mismatch},
		})
		if got := w.records()["c/f.zip/a.txt"].SHA256; got != evidence.SumSHA256([]byte("right")) {
			t.Errorf("the member still has the digest %s", got)
		}
		w.expectState(reconcile.Done)
	})
}

func TestASecondUploadIsAnEventOrAConflict(t *testing.T) {
	scenario(t, func(w *world) {
		w.start().copyAll(file{"c/same.txt", "one"}, file{"c/changed.txt", "two"})
		w.close("c")
		w.settle()
		w.copyAll(file{"c/same.txt", "one"}, file{"c/changed.txt", "2"})
		w.settle()
		w.expect(outcomes{
			"c/same.txt":    {status: evidence.Extracted, integrity: evidence.Unverified},
			"c/changed.txt": {status: evidence.Quarantined, integrity: evidence.Unverified},
		})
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
			list.WriteString(sums(file{fmt.Sprint(i), "x"}))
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

func TestALateMismatchQuarantinesWhatCameOutOfADeadLetter(t *testing.T) {
	scenario(t, func(w *world) {
		id := evidence.RootID("c", "f.zip")
		w.start().copy("c/f.zip", zipOf(file{"a.txt", "planted"}))
		w.close("c")
		w.settle()
		_, err := w.operator().Update(w.ctx, id, func(row *ledger.Row) (*ledger.Event, error) {
			row.Item.Record.Status, row.Item.Record.Detail = evidence.DeadLetter, "It failed."
			row.Work.Attempts, row.Work.LastError = 8, "reset"
			return &ledger.Event{Type: ledger.DeadLettered}, nil
		})
		w.must(err)
		w.must(w.operator().WriteOff(w.ctx, id, "Enough came out."))
		w.copy("_hashlists/c/sums", sums(file{"f.zip", "other"}))
		w.settle()
		w.expect(outcomes{
			"c/f.zip":       {status: evidence.Quarantined, integrity: evidence.Mismatch},
			"c/f.zip/a.txt": {status: evidence.Quarantined, integrity: evidence.Mismatch},
		})
		if c := w.report().Collections[0]; c.Halted == "" || c.Quarantined.Count != 2 {
			t.Errorf("the mismatch is no problem: %+v", c)
		}
	})
}

func TestAListThatNamesItselfIsNoMismatch(t *testing.T) {
	list := sums(file{"a.txt", "one"}, file{"SHA256SUMS", ""})
	for _, test := range []struct {
		name, stored string
		want         outcome
	}{
		{name: "the list itself", stored: list, want: outcome{status: evidence.Extracted, integrity: evidence.Unlisted}},
		{name: "another file of that name", stored: "other", want: outcome{status: evidence.Quarantined, integrity: evidence.Mismatch}},
	} {
		t.Run(test.name, func(t *testing.T) {
			scenario(t, func(w *world) {
				w.start().copyAll(file{"_hashlists/c/SHA256SUMS", list}, file{"c/a.txt", "one"})
				w.settle()
				w.copy("c/SHA256SUMS", test.stored)
				w.close("c")
				w.settle()
				w.expect(outcomes{"c/SHA256SUMS": test.want, "c/a.txt": {status: evidence.Extracted, integrity: evidence.Matched}})
			})
		})
	}
}
