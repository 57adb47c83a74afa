package export_test

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"custody/shared/audit/derive"
	"custody/shared/audit/export"
	"custody/shared/audit/export/exporttest"
	"custody/shared/audit/reconcile"
	"custody/shared/audit/seal"
	"custody/shared/audit/verify"
	"custody/shared/backend/ledger"
	"custody/shared/backend/ledger/memledger"
	"custody/shared/backend/store"
	"custody/shared/backend/store/folder"
	"custody/shared/evidence"
	"custody/shared/matter/mattertest"
)

func sound(t *testing.T, c *exporttest.Case, dir string) *verify.Result {
	t.Helper()
	result, err := verify.Folder(t.Context(), dir, verify.Options{Key: c.Key(), Problem: func(p string) { t.Error(p) }})
	c.Must(err)
	return result
}

func toFolder(t *testing.T, c *exporttest.Case, dir string) *export.Result {
	t.Helper()
	result, err := export.ToFolder(t.Context(), c.Matter, dir, export.Options{})
	c.Must(err)
	return result
}

func TestAnEmptyMatter(t *testing.T) {
	c := exporttest.New(t)
	c.Matter = mattertest.New(t)
	if result := sound(t, c, toFolder(t, c, t.TempDir()).Location); result.Entries != 0 {
		t.Error(result)
	}
}

func TestDeadLettersDescribeThemselves(t *testing.T) {
	c := exporttest.New(t)
	root := c.Root("a.txt", "a")
	c.Bury(root.ItemID, "connection reset")
	c.Edit(root.ItemID, ledger.WrittenOff, func(row *ledger.Row) {
		row.Item.Record.WrittenOff = "Agreed."
		row.Work = ledger.Work{}
	})
	c.Message(ledger.Message{Body: "<not\njson>"})
	data, err := os.ReadFile(filepath.Join(toFolder(t, c, t.TempDir()).Location, derive.DeadLettersFile))
	c.Must(err)
	letters := map[ledger.Class]derive.DeadLetter{}
	for line := range strings.Lines(string(data)) {
		var letter derive.DeadLetter
		c.Must(json.Unmarshal([]byte(line), &letter))
		letters[letter.Class] = letter
	}
	var message ledger.Message
	c.Must(json.Unmarshal(letters[ledger.MessageClass].Data, &message))
	if l := letters[ledger.ItemClass]; l.Path != "a.txt" || l.Version != "1" || l.SHA256 != root.SHA256 || l.Attempts != 5 ||
		l.LastError != "connection reset" || l.WrittenOff != "Agreed." || message.Body != "<not\njson>" {
		t.Errorf("%s", data)
	}
}

func TestAnItemWithNoEventMakesItUnfinished(t *testing.T) {
	c := exporttest.New(t)
	zip := c.Archive("x.zip", "a")
	c.Child(zip, "b", evidence.Pending)
	c.Declare(zip, "a", "b")
	result := sound(t, c, toFolder(t, c, t.TempDir()).Location)
	if r := result.Report; result.Items != 2 || r.Total.Items != 3 || r.Total.Unlogged != 1 || r.State != reconcile.Working ||
		!strings.Contains(result.Summary(), "unfinished") {
		t.Errorf("%s%+v", result.Summary(), r)
	}
}

func TestWorkDuringAnExportIsNoImbalance(t *testing.T) {
	c := exporttest.New(t)
	sealNow := c.Seal
	name := ""
	c.Seal = func(ctx context.Context) error {
		name += "x"
		defer c.Archive(name, "a", "b")
		return sealNow(ctx)
	}
	result := sound(t, c, toFolder(t, c, t.TempDir()).Location)
	if r := result.Report; result.Items != 3 || r.Total.Unlogged != 3 || r.State != reconcile.Working {
		t.Errorf("%d items, %+v", result.Items, r)
	}
}

func TestARowThatLeftTheLedger(t *testing.T) {
	c := exporttest.New(t)
	c.Root("a.txt", "a")
	c.Must(c.Seal(t.Context()))
	c.Table = new(memledger.Table)
	c.Seal = noSealer
	if result := sound(t, c, toFolder(t, c, t.TempDir()).Location); result.Items != 1 || result.Report.Imbalances.Count != 2 {
		t.Errorf("%+v", result.Report)
	}
}

type resealer struct {
	ledger.Table
	reseal func(evidence.ItemID, int64) error
}

func (r resealer) Reseal(_ context.Context, id evidence.ItemID, seq int64) error {
	return r.reseal(id, seq)
}

func TestAStreamThatRepeatsReordersAndLoses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := exporttest.New(t)
		c.Archive("x.zip", "a", "b")
		c.Seal = noSealer
		all, _ := c.Memory.Feed(t.Context(), 0)
		log, err := seal.Open(t.Context(), c.Matter)
		c.Must(err)
		// The archive's first event is lost, and its second is there.
		lost := all[1]
		rest := slices.Concat(all[:1], all[2:])
		slices.Reverse(rest)
		c.Must(log.Append(t.Context(), slices.Concat(rest, rest)))

		dir := filepath.Join(t.TempDir(), "out")
		if _, err := export.ToFolder(t.Context(), c.Matter, dir, export.Options{}); !errors.Is(err, export.ErrSealerBehind) {
			t.Fatalf("with no sealer: %v", err)
		}
		if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("something was written: %v", err)
		}
		c.Table = resealer{c.Table, func(id evidence.ItemID, seq int64) error {
			if id != lost.Subject || seq != lost.Seq {
				t.Errorf("event %d of %s was not lost", seq, id)
			}
			return log.Append(t.Context(), []ledger.Entry{lost})
		}}
		result := sound(t, c, toFolder(t, c, dir).Location)
		if result.Events != 5 || result.Entries != 9 || result.Report.State != reconcile.Done {
			t.Errorf("%+v", result)
		}
	})
}

func TestAFolderIsReplacedOrRefused(t *testing.T) {
	c := exporttest.New(t)
	dir := t.TempDir()
	toFolder(t, c, dir)
	c.Root("a.txt", "a")
	for _, name := range []string{"items/000001.parquet", "items/.partial-1"} {
		c.Must(os.WriteFile(filepath.Join(dir, name), nil, 0o600))
	}
	if sound(t, c, toFolder(t, c, dir).Location).Items != 1 {
		t.Error("the earlier export was kept")
	}

	other := exporttest.New(t)
	other.ID = "other"
	_, err := export.ToFolder(t.Context(), other.Matter, dir, export.Options{})
	if err == nil || !strings.Contains(err.Error(), "not an export of this matter") {
		t.Errorf("over another matter's export: %v", err)
	}
	sound(t, c, dir)
	for _, name := range []string{"notes.txt", "checkpoint"} {
		path := filepath.Join(t.TempDir(), name)
		c.Must(os.WriteFile(path, []byte("mine"), 0o600))
		_, err := export.ToFolder(t.Context(), c.Matter, filepath.Dir(path), export.Options{})
		if data, _ := os.ReadFile(path); err == nil || !strings.Contains(err.Error(), "new or empty folder") || string(data) != "mine" {
			t.Errorf("beside %s: %v", name, err)
		}
	}
}

// A failingStore takes only so many more writes.
type failingStore struct {
	store.Blobs
	left int
}

func (f *failingStore) Put(ctx context.Context, key string, content store.Content) error {
	f.left--
	if f.left < 0 {
		return errors.New("killed")
	}
	return f.Blobs.Put(ctx, key, content)
}

func TestAthenaSeesTheNewestWholeExport(t *testing.T) {
	c := exporttest.New(t)
	dir := t.TempDir()
	exports := &failingStore{folder.Folder(dir), 100}
	c.Exports = exports
	c.ExportsURL = dir + "/"
	seen := func() string {
		data, err := store.ReadAll(t.Context(), exports, export.AthenaItems+"symlink.txt")
		c.Must(err)
		return strings.TrimSuffix(string(data), "/items/000000.parquet\n")
	}
	first, err := export.ToMatter(t.Context(), c.Matter, export.Options{})
	c.Must(err)
	c.Root("a.txt", "a")
	var second *export.Result
	for writes := 0; second == nil; writes++ {
		exports.left = writes
		second, _ = export.ToMatter(t.Context(), c.Matter, export.Options{})
		if second == nil && seen() != first.Location {
			t.Fatalf("after %d writes Athena sees %s", writes, seen())
		}
		signatures, _ := filepath.Glob(filepath.Join(dir, "*", derive.SignatureFile))
		for _, signature := range signatures {
			sound(t, c, filepath.Dir(signature))
		}
	}
	exports.left = 100
	again, err := export.ToMatter(t.Context(), c.Matter, export.Options{})
	c.Must(err)
	if !again.Reused || again.Location != second.Location || seen() != second.Location || again.Report.Total.Items != 1 {
		t.Errorf("%+v after %+v, and Athena sees %s", again, second, seen())
	}
	c.Must(os.WriteFile(filepath.Join(again.Location, derive.ReportFile), []byte("{}"), 0o600))
	if again, err = export.ToMatter(t.Context(), c.Matter, export.Options{}); err != nil || again.Reused {
		t.Fatalf("a damaged export gave %+v, %v", again, err)
	}
	sound(t, c, again.Location)
}

func noSealer(context.Context) error { return nil }
