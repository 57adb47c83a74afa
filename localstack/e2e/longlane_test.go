package e2e

import (
	"archive/zip"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"custody/localstack/emulator"
	"custody/shared/backend/ledger"
	"custody/shared/evidence"
)

// A barrier holds the long task at a known point, by delaying its writes.
type barrier struct {
	mu      sync.Mutex
	passed  int
	limit   int
	waiting bool
	lifted  chan struct{}
}

// pass is a Faults.Only that accepts nothing.
func (b *barrier) pass(call emulator.Call) bool {
	if call.Principal != "LongTaskRole" || call.Operation != "PutItem" || !strings.HasSuffix(call.Resource, "-blobs") {
		return false
	}
	b.mu.Lock()
	b.passed++
	held := b.passed > b.limit
	lifted := b.lifted
	b.waiting = b.waiting || held
	b.mu.Unlock()
	if held {
		<-lifted
	}
	return false
}

// moveTo releases the writes held so far, and holds those after the limit.
func (b *barrier) moveTo(limit int) (passed int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.lifted != nil {
		close(b.lifted)
	}
	b.limit = limit
	b.waiting = false
	b.lifted = make(chan struct{})
	return b.passed
}

func (b *barrier) reached() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.waiting
}

func writeArchive(t *testing.T, members, size int) (dir string) {
	dir = t.TempDir()
	file, err := os.Create(filepath.Join(dir, "archive.zip"))
	must(t, err)
	w := zip.NewWriter(file)
	for i := range members {
		member, err := w.CreateHeader(&zip.FileHeader{Name: fmt.Sprintf("member %04d.bin", i), Method: zip.Store})
		must(t, err)
		_, err = member.Write(noise(i, size))
		must(t, err)
	}
	must(t, w.Close())
	must(t, file.Close())
	return dir
}

// CUSTODY_TEST_LARGE makes it a 1 GB archive and 1,000 small files.
func TestLongLane(t *testing.T) {
	t.Parallel()
	// More than a task has in flight beyond the first barrier, so that it is stopped while still reading.
	members := 480
	size := 4 << 10
	small := 30
	threshold := "1MiB"
	if os.Getenv("CUSTODY_TEST_LARGE") != "" {
		members = 1024
		size = 1 << 20
		small = 1000
		threshold = "256MiB"
	}
	d := deploy(t, map[string]string{"LongSize": threshold})
	d.custody(emulator.Operator, 0, "config", "sweep.lease=10s")
	const never = 1 << 30
	var task barrier
	task.moveTo(members / 4)
	defer task.moveTo(never)
	d.SetFaults(emulator.Faults{Only: task.pass})
	table := d.Open(t, emulator.Auditor).Table
	archive := evidence.RootID("large", "archive.zip")
	load := func() *ledger.Row {
		row, err := table.Load(t.Context(), archive)
		must(t, err)
		return row
	}

	d.custody(emulator.Uploader, 0, "upload", writeArchive(t, members, size), "--collection", "large", "--ocr", "off")
	await(t, "the task is a quarter through", task.reached)
	d.custody(emulator.Uploader, 0, "upload", notes("alice", small).write(t), "--collection", "small", "--ocr", "off")
	next := 0
	await(t, "the small files are done", func() bool {
		for ; next < small; next++ {
			row, err := table.Load(t.Context(), evidence.RootID("small", fmt.Sprintf("alice/note %04d.txt", next)))
			if err != nil || row.Item.Record.Status != evidence.Extracted {
				return false
			}
		}
		return true
	})
	if row := load(); !row.Item.Record.Status.Open() || !strings.HasPrefix(row.Work.Holder, "longtask/") {
		t.Fatalf("when the small files were done, the archive had %+v", row.Work)
	}

	// Fargate stops the first task, which leaves a checkpoint. The second just dies.
	d.custody(emulator.Operator, 0, "freeze", "--lane", "long", "--reason", "to set the barrier between two tasks")
	if d.SignalTasks(syscall.SIGTERM) != 1 {
		t.Fatal("there was not one task to stop")
	}
	task.moveTo(never)
	await(t, "it has stopped", func() bool { return d.RunningTasks() == 0 })
	if row := load(); row.Work.Holder != "" || row.Work.Attempts != 0 || row.Item.Checkpoint.Count < int64(members/4) {
		t.Fatalf("a task that was asked to stop left %+v and the checkpoint %+v", row.Work, row.Item.Checkpoint)
	}
	task.moveTo(members / 2)
	d.custody(emulator.Operator, 0, "resume")
	await(t, "a second task is halfway", task.reached)
	d.SignalTasks(syscall.SIGKILL)
	await(t, "it has died", func() bool { return d.RunningTasks() == 0 })
	checkpoint := int(load().Item.Checkpoint.Count)
	before := task.moveTo(never)

	d.custody(emulator.Operator, 0, "close", "small")
	d.custody(emulator.Operator, 0, "close", "large", "--wait")
	if again := task.moveTo(never) - before; checkpoint == 0 || again > members-checkpoint {
		t.Errorf("from a checkpoint at %d of %d members, the last task stored %d", checkpoint, members, again)
	}
	rows := d.rows()
	if paths := tally(rows, "path"); len(rows) != 1+members+small || len(paths) != len(rows) {
		t.Errorf("got %d rows with %d paths, want %d", len(rows), len(paths), 1+members+small)
	}
	for _, r := range rows {
		if history := events(t, table, evidence.ItemID(r["item_id"].(string))); count(history, ledger.Committed) != 1 {
			t.Errorf("%s was committed %d times", r["path"], count(history, ledger.Committed))
		}
	}
	if history := events(t, table, archive); count(history, ledger.Launched) < 3 || count(history, ledger.Failed) == 0 {
		t.Errorf("the archive had %d launches and %d failures", count(history, ledger.Launched), count(history, ledger.Failed))
	}
	d.verify()
}

func TestOneTaskDoesTheWorkThatFargateFirstRefused(t *testing.T) {
	t.Parallel()
	const reason = "You've reached the limit on the number of vCPUs you can run concurrently"
	d := deploy(t, map[string]string{"LongSize": "1KiB", "LongConcurrency": "1"})
	large := files{}
	for i := range 8 {
		large[fmt.Sprintf("alice/%d.txt", i)] = strings.Repeat(fmt.Sprintf("Line of file %d.\n", i), 100)
	}
	d.SetFaults(emulator.Faults{RefuseTasks: reason})
	d.process(3, large.write(t))
	table := d.Open(t, emulator.Auditor).Table
	if said := d.custody(emulator.Auditor, 3, "status"); !strings.Contains(string(said), reason) {
		t.Errorf("status does not give the reason:\n%s", said)
	}

	d.SetFaults(emulator.Faults{})
	d.custody(emulator.Operator, 0, "resume", "--wait")
	for path := range large {
		if history := events(t, table, evidence.RootID("c", path)); count(history, ledger.Failed) != 0 || count(history, ledger.Committed) != 1 {
			t.Errorf("%s had %d failures and %d commits", path, count(history, ledger.Failed), count(history, ledger.Committed))
		}
	}
	// A sweep that falls between two of a task's rows starts another task in its place.
	if tasks := d.Usage().Total("ecs:Tasks"); tasks >= int64(len(large)) {
		t.Errorf("%d files took %d tasks", len(large), tasks)
	}
	d.verify()
}
