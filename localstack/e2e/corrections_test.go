package e2e

import (
	"encoding/json"
	"strings"
	"testing"

	"custody/localstack/emulator"
	"custody/shared/backend/ledger"
	"custody/shared/backend/store"
	"custody/shared/evidence"
)

// standing is the part of `custody status --json` that this test reads.
type standing struct {
	State       string
	Collections []struct{ HashLists []ledger.HashList }
	Corrections struct{ Count int }
	Mismatches  struct{ Count int }
}

// The steps share one stack, since starting one takes longer than any of them.
func TestEachCorrectionWorksUnderTheOperatorsPolicy(t *testing.T) {
	t.Parallel()
	d := deploy(t, nil)
	collection := files{"ann/note.txt": "A note.\n", "ann/box.zip": files{"inner.txt": "Inside.\n"}.zip(t), "bob/cut.txt": "It is cu"}
	mistyped := files{"ann/note.txt": "A different note.\n", "ann/box.zip": collection["ann/box.zip"], "bob/cut.txt": "It is cu"}
	dir := collection.write(t)
	wrongList := mistyped.hashList(t)
	d.process(3, dir, "--hashlist", wrongList)
	d.custody(emulator.Uploader, 1, "upload", dir, "--collection", "c", "--custodian", "Somebody")

	operate := func(args ...string) string {
		t.Helper()
		return string(d.custody(emulator.Operator, 0, append(args, "--reason", "A test")...))
	}
	expect := func(path, column string, want any) {
		t.Helper()
		for _, r := range d.rows() {
			if r["collection"].(string)+"/"+r["path"].(string) == path {
				if r[column] != want {
					t.Errorf("%s has %s %v, want %v", path, column, r[column], want)
				}
				return
			}
		}
		t.Errorf("%s has no row", path)
	}
	report := func() (report standing) {
		t.Helper()
		must(t, json.Unmarshal(d.custody(emulator.Auditor, 0, "status", "--json"), &report))
		return report
	}

	// A list is withdrawn, which ends the quarantine and the halt.
	var broken standing
	must(t, json.Unmarshal(d.custody(emulator.Auditor, 3, "status", "--json"), &broken))
	for _, list := range broken.Collections[0].HashLists {
		if !list.Own {
			operate("withdraw", store.HashListKey("c", list.Name), "--wait")
		}
	}
	expect("c/ann/note.txt", "status", "extracted")
	expect("c/ann/note.txt", "integrity", "unverified")

	// A custodian is assigned, and an upload that contradicts it is refused.
	operate("assign", "c/ann", "--custodian", "Ann Lee")
	expect("c/ann/box.zip/inner.txt", "custodian", "Ann Lee")
	d.custody(emulator.Operator, 1, "upload", dir, "--collection", "c", "--custodian", "Somebody")

	// A file is replaced, with no halt.
	whole := files{"bob/cut.txt": "It is cut no longer.\n"}
	operate("run", whole.write(t), "--collection", "c", "--ocr", "off", "--replace", "--hashlist", whole.hashList(t))
	expect("c/bob/cut.txt", "text", "It is cut no longer.\n")
	expect("c/bob/cut.txt", "integrity", "matched")

	// An item that an earlier format read is outdated. Read again with its reader off, it loses its child.
	table := &ledger.Ledger{Table: d.Open(t, emulator.Operator).Table, Actor: "test"}
	_, err := table.Update(t.Context(), evidence.RootID("c", "ann/box.zip"), func(row *ledger.Row) (*ledger.Event, error) {
		row.Item.ReadInFormat = 0
		return nil, nil
	})
	must(t, err)
	d.custody(emulator.Operator, 0, "config", "readers.off=zip")
	if said := operate("retry", "--outdated", "--wait"); !strings.HasPrefix(said, "Retried 1 item.") {
		t.Errorf("retry said: %s", said)
	}
	expect("c/ann/box.zip/inner.txt", "retired", true)
	if said := operate("retry", "--damaged", "--wait"); !strings.Contains(said, "has nothing damaged") {
		t.Errorf("retry said: %s", said)
	}

	// A wrong load is withdrawn while it is still open.
	d.custody(emulator.Uploader, 0, "upload", files{"cy/other.txt": "Another matter's.\n"}.write(t), "--collection", "wrong", "--ocr", "off")
	operate("withdraw", "wrong", "--wait")
	expect("wrong/cy/other.txt", "withdrawn", "A test")

	if final := report(); final.State != "done" || final.Corrections.Count != 5 || final.Mismatches.Count != 1 {
		t.Errorf("the matter is %s, with %+v and %+v", final.State, final.Corrections, final.Mismatches)
	}
	d.verify()
}
