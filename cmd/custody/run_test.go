//go:build unix

package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"custody/shared/extract/subprocess/subprocesstest"
	"custody/shared/testkit/sample"
)

func custody(t *testing.T, args ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	command := exec.Command("custody", args...)
	command.Stderr = &stderr
	out, err := command.Output()
	if err != nil {
		t.Fatalf("custody %q: %v\n%s%s", args, err, out, &stderr)
	}
	return string(out)
}

// outcomes returns each item's exception, or else its status, by path.
func outcomes(t *testing.T, matter string) map[string]string {
	all := map[string]string{}
	for line := range strings.Lines(custody(t, "items", "--matter", matter)) {
		var row struct{ Path, Status, Exception string }
		if err := json.Unmarshal([]byte(line), &row); err != nil {
			t.Fatal(err)
		}
		all[row.Path] = row.Exception
		if row.Exception == "" {
			all[row.Path] = row.Status
		}
	}
	return all
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestEverythingInTheFolderGetsARow(t *testing.T) {
	t.Parallel()
	dir, matter := t.TempDir(), filepath.Join(t.TempDir(), "m")
	long := strings.Repeat(strings.Repeat("d", 200)+"/", 6) + "deep.txt"
	want := map[string]string{"a b+c%20.txt": "extracted", "new\nline": "extracted", "locked": "extracted"}
	for name := range maps.Clone(want) {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte("words"), 0o600))
	}
	if runtime.GOOS == "linux" {
		must(t, sample.Write(dir, sample.File{Name: "caf\xe9", Data: []byte("words")}, sample.File{Name: long}))
		want[`caf\xe9`], want[long] = "extracted", "limit"
	}
	must(t, os.WriteFile(filepath.Join(dir, "empty"), nil, 0o600))
	must(t, os.Symlink(dir, filepath.Join(dir, "loop")))
	must(t, syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o600))
	want["empty"], want["loop"], want["pipe"] = "empty", "not_a_file", "not_a_file"
	// Root reads whatever the mode says.
	must(t, os.Chmod(filepath.Join(dir, "locked"), 0))
	if os.Geteuid() != 0 {
		want["locked"] = "unreadable"
	}
	for range 2 {
		custody(t, "run", dir, "--matter", matter)
		if diff := cmp.Diff(want, outcomes(t, matter)); diff != "" {
			t.Error(diff)
		}
	}
}

func TestAParserThatBreaksDownCostsOneItem(t *testing.T) {
	t.Parallel()
	for step, test := range map[subprocesstest.Step]struct{ time, want string }{
		subprocesstest.Spin: {"3s", "timeout"}, subprocesstest.Overflow: {"5m", "crashed"}, subprocesstest.Exhaust: {"5m", "crashed"},
	} {
		t.Run(string(step), func(t *testing.T) {
			t.Parallel()
			dir, matter := t.TempDir(), filepath.Join(t.TempDir(), "m")
			must(t, sample.Write(dir, sample.File{Name: "a.zip", Data: sample.ZIP(
				sample.File{Name: "before", Data: []byte("words")},
				sample.File{Name: "bad", Data: subprocesstest.File(step)},
				sample.File{Name: "after", Data: []byte("more words")},
			)}))
			custody(t, "config", "--matter", matter, "parser.time="+test.time, "long.time="+test.time, "parser.memory=128MiB", "long.memory=192MiB")
			custody(t, "run", dir, "--matter", matter)
			want := map[string]string{"a.zip": "extracted", "a.zip/before": "extracted", "a.zip/bad": test.want, "a.zip/after": "extracted"}
			if diff := cmp.Diff(want, outcomes(t, matter)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

// startRun starts a run whose standard error has a line for each event.
func startRun(t *testing.T, args ...string) (*exec.Cmd, *bufio.Scanner) {
	command := exec.Command("custody", append([]string{"run", "--log", "-"}, args...)...)
	stderr, err := command.StderrPipe()
	must(t, err)
	must(t, command.Start())
	t.Cleanup(func() { _ = command.Process.Kill() })
	return command, bufio.NewScanner(stderr)
}

func TestARunThatIsStoppedCarriesOn(t *testing.T) {
	t.Parallel()
	dir, clean, stopped := t.TempDir(), filepath.Join(t.TempDir(), "m"), filepath.Join(t.TempDir(), "m")
	var members []sample.File
	for i := range 2500 {
		// More members than the queue holds, so that the ledger has to supply some.
		members = append(members, sample.File{Name: fmt.Sprint(i, ".eml"), Data: sample.Mail(i)})
	}
	must(t, sample.Write(dir, append(members[:200:200], sample.File{Name: "all.zip", Data: sample.ZIP(members...)})...))
	custody(t, "run", dir, "--matter", clean)

	for i, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGINT, syscall.SIGKILL, syscall.SIGTERM, syscall.SIGKILL} {
		command, log := startRun(t, dir, "--matter", stopped)
		for range 1 + 60*i {
			log.Scan()
		}
		if i == 2 && !strings.Contains(custody(t, "status", "--matter", stopped, "--json"), `"state": "working"`) {
			t.Error("status does not show the run at work")
		}
		must(t, command.Process.Signal(signal))
		var last string
		for log.Scan() {
			last = log.Text()
		}
		if err := command.Wait(); err == nil || signal != syscall.SIGKILL && !strings.Contains(last, "interrupted") {
			t.Fatalf("after %v the run ended with %v and %q", signal, err, last)
		}
	}
	custody(t, "run", dir, "--matter", stopped)
	if diff := cmp.Diff(custody(t, "items", "--text", "--matter", clean), custody(t, "items", "--text", "--matter", stopped)); diff != "" {
		t.Error(diff)
	}
}

func TestAFullDiskStopsTheRunAndSpendsNothing(t *testing.T) {
	t.Parallel()
	dir, matter := t.TempDir(), filepath.Join(t.TempDir(), "m")
	large := sample.File{Name: "large.txt", Data: bytes.Repeat([]byte("word "), 4<<20)}
	must(t, sample.Write(dir, sample.File{Name: "a.zip", Data: sample.ZIP(large)}))
	// A limit on the size of files is the full disk that needs no privilege.
	for range 6 {
		out, err := exec.Command("sh", "-c", `ulimit -f 8192; exec custody run "$0" --matter "$1"`, dir, matter).CombinedOutput()
		if err == nil || err.Error() != "exit status 1" || !strings.Contains(string(out), "custody: out of disk space") {
			t.Fatalf("got %v and %q", err, out)
		}
	}
	custody(t, "run", dir, "--matter", matter)
	if diff := cmp.Diff(map[string]string{"a.zip": "extracted", "a.zip/large.txt": "extracted"}, outcomes(t, matter)); diff != "" {
		t.Error(diff)
	}
}

func TestSmallFilesPassALargeOneAndShowInTheMetrics(t *testing.T) {
	t.Parallel()
	dir, matter := t.TempDir(), filepath.Join(t.TempDir(), "m")
	spinning := subprocesstest.File(subprocesstest.Text(strings.Repeat("x", 100), 1), subprocesstest.Spin)
	must(t, sample.Write(dir, sample.File{Name: "large", Data: spinning}))
	for i := range 20 {
		must(t, sample.Write(dir, sample.File{Name: fmt.Sprint(i), Data: []byte("words")}))
	}
	custody(t, "config", "--matter", matter, "long.size=100")
	_, log := startRun(t, dir, "--matter", matter, "--workers", "1", "--metrics-addr", ":0")
	log.Scan()
	url := strings.TrimPrefix(log.Text(), "Metrics are at ")
	for done := 0; done < 20 && log.Scan(); {
		done += strings.Count(log.Text(), `"status":"extracted"`)
	}
	response, err := http.Get(url)
	must(t, err)
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	must(t, err)
	for _, want := range []string{
		`esi_batch_items_total{lane="ingest",status="extracted"} `, `esi_batch_integrity_total{result="unverified"} `,
		`esi_batch_dlq_depth{lane="ingest"} 0`, `esi_batch_stage_seconds_count{stage="extract"} 20`,
	} {
		if !bytes.Contains(page, []byte(want)) {
			t.Errorf("the metrics lack %s", want)
		}
	}
	if got := outcomes(t, matter); got["large"] != "pending" || got["19"] != "extracted" {
		t.Errorf("got %v", got)
	}
}

func TestAShortageOfOpenFilesIsNoFilesException(t *testing.T) {
	collection := filepath.Join(t.TempDir(), "c")
	for i := range 100 {
		must(t, sample.Write(collection, sample.File{Name: fmt.Sprint(i, ".txt"), Data: sample.Prose(i, 2000)}))
	}
	matter := filepath.Join(t.TempDir(), "m")
	// This run may stop or may get through. Either way, the same command must then give every file its text.
	out, _ := exec.Command("sh", "-c", `ulimit -n 28 && exec custody run "$0" --matter "$1"`, collection, matter).CombinedOutput()
	if matches, _ := filepath.Glob(filepath.Join(matter, "matter.json")); len(matches) == 0 {
		t.Fatalf("the run did not begin: %s", out)
	}
	if items := custody(t, "items", "--matter", matter); strings.Contains(items, "too many open files") {
		t.Errorf("the shortage is on a file's row: %s", out)
	}
	custody(t, "run", collection, "--matter", matter)
	for path, outcome := range outcomes(t, matter) {
		if outcome != "extracted" {
			t.Errorf("%s is %s after: %s", path, outcome, out)
		}
	}
}
