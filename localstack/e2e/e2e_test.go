// Package e2e drives the real custody command against the real functions. Each
// command runs under the policy of the person who would run it, and each program
// under its role, so every test here is also a test of the template's permissions.
package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"custody/localstack/emulator"
	"custody/localstack/testbed"
)

var account testbed.Account

func TestMain(m *testing.M) { os.Exit(account.Main(m, true)) }

// patience is far more than anything takes. It only turns a hang into a failure with logs.
const patience = 8 * time.Minute

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// execute runs a program with env and no other AWS setting, and requires an exit status.
func execute(t *testing.T, env []string, status int, program string, args ...string) []byte {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, args...)
	for _, variable := range os.Environ() {
		if !strings.HasPrefix(variable, "AWS_") {
			cmd.Env = append(cmd.Env, variable)
		}
	}
	var stderr bytes.Buffer
	cmd.Env = append(cmd.Env, env...)
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited || cmd.ProcessState.ExitCode() != status {
		t.Fatalf("%s %q gave %v, want status %d\n%.3000s\n%s", filepath.Base(program), args, err, status, stdout,
			stderr.Bytes()[max(0, stderr.Len()-2000):])
	}
	return stdout
}

// A deployment is a stack with its functions running.
type deployment struct {
	testbed.Deployment
	t *testing.T
}

func deploy(t *testing.T, parameters map[string]string, adjustments ...func(*emulator.Options)) deployment {
	return deployment{account.Start(t, parameters, adjustments...), t}
}

// custody runs a command on the matter as a principal, and requires an exit status.
func (d deployment) custody(as string, status int, args ...string) []byte {
	d.t.Helper()
	return execute(d.t, d.Env(as), status, filepath.Join(account.Programs, "custody"), append(args, "--matter", d.Matter())...)
}

// process takes a folder through upload and close, as collection "c", and waits.
func (d deployment) process(status int, dir string, flags ...string) {
	d.t.Helper()
	d.custody(emulator.Uploader, 0, append([]string{"upload", dir, "--collection", "c", "--ocr", "off"}, flags...)...)
	d.custody(emulator.Operator, 0, "close", "c")
	d.custody(emulator.Auditor, status, "status", "--watch")
}

// verify exports the matter, and has the auditor check the export and the stored bytes.
func (d deployment) verify() {
	d.t.Helper()
	export := filepath.Join(d.t.TempDir(), "export")
	key := filepath.Join(d.t.TempDir(), "key")
	d.custody(emulator.Operator, 0, "export", "--out", export)
	must(d.t, os.WriteFile(key, d.custody(emulator.Auditor, 0, "key"), 0o600))
	d.custody(emulator.Auditor, 0, "verify", export, "--key", key, "--read-data")
}

// await returns once a condition holds.
func await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// A row is a line of `custody items`.
type row map[string]any

func (d deployment) rows() []row {
	d.t.Helper()
	return parseRows(d.t, d.custody(emulator.Auditor, 0, "items", "--text"))
}

func parseRows(t *testing.T, lines []byte) (rows []row) {
	t.Helper()
	for line := range bytes.Lines(lines) {
		var r row
		must(t, json.Unmarshal(line, &r))
		rows = append(rows, r)
	}
	return rows
}

// embeddedRows returns what an embedded matter makes of a folder.
func embeddedRows(t *testing.T, dir string, flags ...string) []row {
	t.Helper()
	matter := filepath.Join(t.TempDir(), "matter")
	custody := filepath.Join(account.Programs, "custody")
	execute(t, nil, 0, custody, append([]string{"run", dir, "--matter", matter, "--collection", "c", "--ocr", "off"}, flags...)...)
	return parseRows(t, execute(t, nil, 0, custody, "items", "--text", "--matter", matter))
}

// sameRows compares every column but the store's own name for an object's version.
func sameRows(t *testing.T, got, want []row) {
	t.Helper()
	if len(got) != len(want) || len(want) == 0 {
		t.Fatalf("got %d rows, want %d", len(got), len(want))
	}
	for i := range want {
		for column := range want[i] {
			if column != "version" && !reflect.DeepEqual(got[i][column], want[i][column]) {
				t.Errorf("%s has %s %.200q, want %.200q", want[i]["path"], column, fmt.Sprint(got[i][column]), fmt.Sprint(want[i][column]))
			}
		}
	}
}

// tally counts rows by the value of a column.
func tally(rows []row, column string) map[any]int {
	counts := map[any]int{}
	for _, r := range rows {
		counts[r[column]]++
	}
	return counts
}
