package proof_test

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"custody/shared/backend/ledger"
	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/production/record"
	"custody/shared/proof"
	"custody/shared/proof/census"
	"custody/shared/proof/check"
)

func requireText(t *testing.T, result *check.Result, wanted ...string) {
	t.Helper()
	var text strings.Builder
	if err := result.Statement().WriteText(&text); err != nil {
		t.Fatal(err)
	}
	for _, want := range wanted {
		if !strings.Contains(strings.Join(strings.Fields(text.String()), " "), want) {
			t.Errorf("the statement lacks %q:\n%s", want, &text)
		}
	}
}

func TestAProductionIsTracedToItsReceipt(t *testing.T) {
	d := newDispute(t)
	d.write(d.served, "IMAGES/.DS_Store", "")
	result := d.sound(d.served, check.Options{Since: d.first, Bates: "abc000002"})
	want := map[census.Disposition]int64{
		census.Produced: 1, census.Redacted: 1, census.Withheld: 1, census.NoHit: 1, census.NotProduced: 1, census.Container: 1,
	}
	if !maps.Equal(result.Dispositions, want) {
		t.Errorf("the dispositions are %v", result.Dispositions)
	}
	requireText(t, result,
		"Verified: this production PROD001", "received 2 files, and found 4 more items", "2 Matched the collector's hash list",
		"1 native file has the digest that the earlier proof had", "3 Documents",
		`1 From "Not yet culled or sent to review" to "Withheld" `+string(d.token(d.withheld)),
		"Where ABC000001 came from A received file Line "+string(d.token(d.mailbox)), "one of 4 items", "already committed",
		`"IMAGES/.DS_Store"`, "What this does not prove",
	)
	// The proof's own folder names the production as well.
	inner, err := check.Folder(t.Context(), filepath.Join(d.served, census.Folder), check.Options{Key: d.Key()})
	if err != nil || inner.Problems > 0 || inner.Production.Files != 5 {
		t.Errorf("%+v, %v", inner, err)
	}
	if _, err := check.Folder(t.Context(), d.served, check.Options{Key: d.Key(), Bates: "ABC000007"}); err == nil {
		t.Error("a page that was never produced was traced")
	}
}

func TestEachItemHasOneDisposition(t *testing.T) {
	unreadable := func(r *evidence.Record) {
		r.Status = evidence.Excepted
		r.Exception = evidence.Encrypted
		r.Detail = "It needs a password."
	}
	for _, test := range []struct {
		name               string
		edit               func(*evidence.Record)
		reviewed, produced census.Disposition
		want               census.Disposition
	}{
		{name: "before any delivery", want: census.NotDelivered},
		{name: "culled", reviewed: census.OutsideDates, want: census.OutsideDates},
		{name: "a production outranks a delivery", reviewed: census.NoHit, produced: census.Withheld, want: census.Withheld},
		{name: "an unreadable file is not one with no hit", edit: unreadable, reviewed: census.NoHit, want: census.Exception},
		{name: "an unreadable duplicate", edit: unreadable, reviewed: census.Duplicate, want: census.Duplicate},
		{name: "an unreadable file that was produced", edit: unreadable, produced: census.Produced, want: census.Produced},
		{name: "quarantined", edit: func(r *evidence.Record) { r.Status = evidence.Quarantined }, want: census.Exception},
		{name: "never came", edit: func(r *evidence.Record) { r.Status = evidence.Missing }, want: census.Missing},
		{
			name: "could not be uploaded", want: census.Missing,
			edit: func(r *evidence.Record) {
				unreadable(r)
				r.Version = ""
			},
		},
		{name: "withdrawn", edit: func(r *evidence.Record) { r.Withdrawn = "Wrong." }, reviewed: census.NoHit, want: census.Withdrawn},
		{name: "retired", edit: func(r *evidence.Record) { r.Retired = true }, produced: census.Produced, want: census.Superseded},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := newScene(t)
			item := s.Root("a", "a")
			if test.edit != nil {
				s.change(item, test.edit)
			}
			s.reviewed[item.ItemID] = test.reviewed
			s.produced[item.ItemID] = test.produced
			if got := s.sound(s.receipt(), check.Options{}).Dispositions; !maps.Equal(got, map[census.Disposition]int64{test.want: 1}) {
				t.Errorf("got %v", got)
			}
		})
	}
}

func TestAnEmptyMatterHasAReceipt(t *testing.T) {
	s := newScene(t)
	requireText(t, s.sound(s.receipt(), check.Options{}), "accounts for 0 items")
}

func TestAnOpeningRevealsWhatWasAskedAndNoMore(t *testing.T) {
	d := newDispute(t)
	for _, test := range []struct {
		name, asked string
		paths       []string
	}{
		{name: "a token", asked: string(d.token(d.noHit)), paths: []string{d.noHit.Path}},
		{name: "a Message-ID", asked: "lunch@example.com", paths: []string{d.noHit.Path}},
		{name: "a digest that two items have", asked: string(d.other.MD5), paths: []string{d.noHit.Path, d.other.Path}},
	} {
		t.Run(test.name, func(t *testing.T) {
			absent := strings.Repeat("0", 64)
			result := d.sound(d.opening(test.asked, absent), check.Options{Since: d.served, Asked: d.request(test.asked, absent)})
			if result.Opened != int64(len(test.paths)) {
				t.Errorf("it opens %+v", result.FirstOpened)
			}
			requireText(t, result, append(test.paths, "No opened line has "+absent)...)
		})
	}
	_, problems := d.verify(d.opening(string(d.token(d.other))), check.Options{Asked: d.request(string(d.token(d.noHit)))})
	if !strings.Contains(problems, "was asked for, and is not opened") {
		t.Errorf("opening another line gave %q", problems)
	}
}

func TestLaterProofsAccountForEveryChange(t *testing.T) {
	d := newDispute(t)
	expected := d.Root("expected.txt", "expected")
	d.change(expected, func(r *evidence.Record) { r.Status = evidence.Missing })
	before := d.receipt()

	// A list is corrected, a file is uploaded again, another comes, and a native is clawed back.
	d.Edit(expected.ItemID, ledger.Withdrawn, func(row *ledger.Row) { row.Class = ledger.ExpectedClass })
	original := d.other.SHA256
	d.change(d.other, func(r *evidence.Record) { r.SHA256 = evidence.SumSHA256([]byte("corrected")) })
	d.Root("late.txt", "late")
	clawback := d.production(document{item: d.native, outcome: record.Withheld})

	changes := filepath.Join(t.TempDir(), "changes.csv")
	result, err := check.FolderWithChanges(t.Context(), clawback, check.Options{Key: d.Key(), Since: before}, changes)
	d.Must(err)
	requireText(t, result, "1 item is new", `1 From "Produced" to "Withheld"`, `1 From "Expected, but never received" to "Expected only`,
		"Caution: 1 item has another record", "1 further item is counted as produced but not here")
	if rows := d.read(changes); strings.Count(rows, "\n") != 5 || !strings.Contains(rows, ",produced,withheld,matched,matched,same\n") {
		t.Errorf("the changes are:\n%s", rows)
	}
	d.sound(clawback, check.Options{Since: d.first})
	for _, earlier := range []string{d.first, d.served, before} {
		d.sound(earlier, check.Options{})
	}
	requireText(t, d.sound(d.opening(string(d.token(d.other))), check.Options{Since: d.first}), string(original), string(d.other.SHA256))
}

func TestAReplacedFileSupersedesItsChildrenAndItsFate(t *testing.T) {
	d := newDispute(t)
	culled := time.Now().Add(-time.Minute)
	d.change(d.mailbox, func(r *evidence.Record) {
		r.Generation++
		r.Children = nil
	})
	d.change(d.other, func(r *evidence.Record) { r.SHA256 = evidence.SumSHA256([]byte("corrected")) })
	decisions := &proof.Decisions{Reviewed: func(yield func(proof.Decision, error) bool) {
		yield(proof.Decision{Item: d.other.ItemID, Disposition: census.NoHit, At: culled}, nil)
	}}
	dir := t.TempDir()
	_, err := proof.WriteReceipt(t.Context(), d.Matter, dir, proof.Options{Decisions: decisions})
	d.Must(err)
	want := map[census.Disposition]int64{census.Superseded: 4, census.Container: 1, census.NotDelivered: 1}
	if got := d.sound(dir, check.Options{Since: d.served}).Dispositions; !maps.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestWhatCannotBeProvedIsRefused(t *testing.T) {
	for _, test := range []struct {
		name    string
		prepare func(d *dispute, dir string)
		open    string
		says    string
	}{
		{
			name:    "an item that is not in the log yet",
			prepare: func(d *dispute, _ string) { d.Child(d.other, "new", evidence.Pending) },
			says:    "would leave out 1 item",
		},
		{
			name:    "a lost secret",
			prepare: func(d *dispute, _ string) { d.Must(d.Derived.Delete(d.t.Context(), "secrets/proof-salt")) },
			says:    "is gone or changed",
		},
		{
			name: "another secret",
			prepare: func(d *dispute, _ string) {
				d.Must(d.Derived.Put(d.t.Context(), "secrets/proof-salt", store.Bytes(make([]byte, 32))))
			},
			says: "is gone or changed",
		},
		{name: "a folder in use", prepare: func(d *dispute, dir string) { d.write(dir, "notes.txt", "") }, says: "no part of a proof"},
		{name: "a proof that may have been served", prepare: func(d *dispute, dir string) { d.write(dir, "proof.sig", "") }, says: "already"},
		{name: "an unknown token", open: strings.Repeat("a", 20), says: "no line of this matter has the token"},
		{name: "only a file that is not held", open: strings.Repeat("0", 32), says: "no item of this matter has any"},
	} {
		t.Run(test.name, func(t *testing.T) {
			d := newDispute(t)
			dir := t.TempDir()
			var err error
			if test.open != "" {
				_, err = proof.WriteOpening(t.Context(), d.Matter, dir, d.request(test.open), d.options())
			} else {
				test.prepare(d, dir)
				_, err = proof.WriteReceipt(t.Context(), d.Matter, dir, d.options())
			}
			_, statErr := os.Stat(filepath.Join(dir, census.CensusFile))
			if err == nil || !strings.Contains(err.Error(), test.says) || statErr == nil {
				t.Errorf("got %v, and looking for a census gives %v", err, statErr)
			}
		})
	}
}

func TestAProductionThatWouldNotVerifyIsNotSigned(t *testing.T) {
	d := newDispute(t)
	dir := d.record(document{item: d.other, outcome: record.Produced})
	d.write(dir, "privilege-log.csv", "")
	_, err := proof.WriteForProduction(t.Context(), d.Matter, dir, d.options())
	if _, statErr := os.Stat(filepath.Join(dir, census.Folder, census.SignatureFile)); err == nil || statErr == nil {
		t.Fatalf("got %v, and looking for a signature gives %v", err, statErr)
	}
	d.Must(os.Remove(filepath.Join(dir, "privilege-log.csv")))
	_, err = proof.WriteForProduction(t.Context(), d.Matter, dir, d.options())
	d.Must(err)
	d.sound(dir, check.Options{Since: d.served})

	// The notes' name is not their content, so this native is another file.
	_, err = proof.WriteForProduction(t.Context(), d.Matter, d.record(document{item: d.other, outcome: record.Native}), d.options())
	if err == nil || !strings.Contains(err.Error(), "is not what the matter now holds") {
		t.Errorf("a native with other bytes gave %v", err)
	}
}

func TestACopyOfAProductionHasItsOwnProof(t *testing.T) {
	d := newDispute(t)
	d.production(document{item: d.withheld, outcome: record.Produced})
	want, _ := d.readAll(d.served)
	d.Must(os.RemoveAll(ownFolder(d.served)))
	_, err := proof.WriteForProduction(t.Context(), d.Matter, d.served, d.options())
	d.Must(err)
	if got, _ := d.readAll(d.served); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

// A failingTable fails one write, after a number of others.
type failingTable struct {
	ledger.Table
	left *int
}

func (f failingTable) Advance(ctx context.Context, row *ledger.Row, event *ledger.Entry) error {
	*f.left--
	if *f.left == -1 {
		return errors.New("killed")
	}
	return f.Table.Advance(ctx, row, event)
}

func TestAnInterruptedProofCountsForNothing(t *testing.T) {
	// A proof of this matter writes its beginning, one part of its listing, and its row.
	for writes := range 3 {
		d := newDispute(t)
		d.Table = failingTable{Table: d.Table, left: new(writes)}
		d.reviewed[d.other.ItemID] = census.Duplicate
		dir := t.TempDir()
		if _, err := proof.WriteReceipt(t.Context(), d.Matter, dir, d.options()); err == nil || check.IsProof(dir) {
			t.Fatalf("after %d writes: %v", writes, err)
		}
		d.reviewed[d.other.ItemID] = census.NotProduced
		if result := d.sound(d.receipt(), check.Options{Since: d.served}); result.Header.Number() != 3 {
			t.Errorf("after %d writes the next proof is number %d", writes, result.Header.Number())
		}
	}
}

func TestAnOpenedPathStaysText(t *testing.T) {
	s := newScene(t)
	item := s.Root("<script>\x1b[2J\nVerified.txt", "x")
	statement := s.sound(s.opening(string(item.SHA256)), check.Options{}).Statement()
	var text, page strings.Builder
	s.Must(errors.Join(statement.WriteText(&text), statement.WriteHTML(&page)))
	if !strings.Contains(text.String(), `<script>\x1b[2J\nVerified.txt`) || !strings.Contains(page.String(), `&lt;script&gt;\x1b[2J\n`) {
		t.Errorf("%s\n%s", &text, &page)
	}
}
