package e2e

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"custody/localstack/emulator"
	"custody/shared/extract/pdf/pdftest"
	"custody/shared/testkit/testprog"
)

// A stepKiller has the redact function killed the first time that it comes to
// each of its writes. A ledger write is known by the object stored before it.
type stepKiller struct {
	mu     sync.Mutex
	object string
	since  int
	killed map[string]bool
}

func (k *stepKiller) strikes(call emulator.Call) bool {
	_, key, stored := strings.Cut(call.Resource, "/redact/")
	if call.Principal != "RedactRole" {
		return false
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	switch {
	case stored && call.Operation == "PutObject":
		folder, _, _ := strings.Cut(key, "/")
		k.object = folder + path.Ext(key)
		k.since = 0
	case k.object != "" && call.Operation == "TransactWriteItems":
		k.since++
	default:
		return false
	}
	step := fmt.Sprint(k.object, "+", k.since)
	first := !k.killed[step]
	k.killed[step] = true
	if first {
		k.object = ""
	}
	return first
}

func TestRedactionSurvivesAWorkerKilledAtEachStep(t *testing.T) {
	t.Parallel()
	testprog.Path(t, "tesseract")
	dir := t.TempDir()
	scratch := t.TempDir()
	var source pdftest.Builder
	source.Page(pdftest.Lines("Before 123-45-6789 after"), "/CropBox[60 700 300 740]")
	must(t, os.WriteFile(filepath.Join(dir, "memo.pdf"), source.Bytes(), 0o600))
	rules := filepath.Join(scratch, "rules.yaml")
	must(t, os.WriteFile(rules, []byte("rules:\n  - preset: ssn\n"), 0o600))

	d := deploy(t, nil)
	d.process(0, dir)
	d.custody(emulator.Operator, 0, "config", "sweep.lease=4s", "sweep.grace=2s", "retry.attempts=30", "retry.max-delay=200ms",
		"breaker.percent=100")
	killer := &stepKiller{killed: map[string]bool{}}
	d.SetFaults(emulator.Faults{Kill: 2, Only: killer.strikes})
	d.custody(emulator.Operator, 0, "redact", "--rules", rules, "--out", filepath.Join(scratch, "stack"))
	d.SetFaults(emulator.Faults{})

	// After the text come the events of staging, of the one box, and of publishing.
	steps := []string{"readings+0", "pages+0", "plans+0", "plans+1", "output.pdf+0", "output.txt+0", "output.txt+1", "output.txt+2",
		"output.txt+3"}
	killer.mu.Lock()
	defer killer.mu.Unlock()
	for _, step := range steps {
		if !killer.killed[step] {
			t.Errorf("no worker was killed at %s, only at %v", step, killer.killed)
		}
	}
	if kills := d.Usage().Faults["Kill"]; kills < int64(len(steps)) {
		t.Errorf("only %d workers were killed", kills)
	}

	m := d.Open(t, emulator.Operator)
	var stored []string
	for key, err := range m.Derived.Keys(t.Context(), "redact/output/", "") {
		must(t, err)
		stored = append(stored, key)
	}
	if len(stored) != 2 {
		t.Errorf("the store has %q, want one PDF and its text", stored)
	}
	for row, err := range m.Table.Rows(t.Context(), "redaction") {
		must(t, err)
		history := events(t, m.Table, row.ID)
		text, err := json.Marshal(history)
		must(t, err)
		if count(history, "redaction_box") != 1 || count(history, "redaction_published") != 1 || bytes.Contains(text, []byte("123-45")) {
			t.Errorf("the history is %s", text)
		}
	}
	d.verify()

	custody := filepath.Join(account.Programs, "custody")
	matter := filepath.Join(scratch, "matter")
	execute(t, nil, 0, custody, "run", dir, "--matter", matter, "--collection", "c")
	execute(t, nil, 0, custody, "redact", "--matter", matter, "--rules", rules, "--out", filepath.Join(scratch, "embedded"))
	for _, name := range []string{"IMAGES/0001/RED000001.pdf", "TEXT/0001/RED000001.txt", "production.dat", "production.opt",
		"redaction-log.csv"} {
		got, err := os.ReadFile(filepath.Join(scratch, "stack", name))
		must(t, err)
		want, err := os.ReadFile(filepath.Join(scratch, "embedded", name))
		must(t, err)
		if !bytes.Equal(got, want) {
			t.Errorf("%s is not what an undisturbed embedded run writes", name)
		}
	}
}

func TestHeldDocumentIsReviewedOnAStack(t *testing.T) {
	t.Parallel()
	testprog.Path(t, "tesseract")
	dir := t.TempDir()
	scratch := t.TempDir()
	var source pdftest.Builder
	source.Page(pdftest.Lines("Before 123-45-678O after"), "/CropBox[60 700 300 740]")
	must(t, os.WriteFile(filepath.Join(dir, "memo.pdf"), source.Bytes(), 0o600))
	rules := filepath.Join(scratch, "rules.yaml")
	out := filepath.Join(scratch, "out")
	must(t, os.WriteFile(rules, []byte("rules:\n  - preset: ssn\n"), 0o600))

	d := deploy(t, nil)
	d.process(0, dir)
	d.custody(emulator.Operator, 0, "deliver", "--prefix", "ABC", "--out", filepath.Join(scratch, "volume"))
	redact := []string{"redact", "ABC00000001", "--rules", rules, "--out", out}
	d.custody(emulator.Operator, 4, redact...)
	d.custody(emulator.Auditor, 4, "status")

	review := exec.CommandContext(t.Context(), filepath.Join(account.Programs, "custody"), "review", "--matter", d.Matter())
	review.Env = d.Env(emulator.Operator)
	review.Stderr = t.Output()
	said, err := review.StdoutPipe()
	must(t, err)
	must(t, review.Start())
	address, err := bufio.NewReader(said).ReadString('\n')
	must(t, err)
	base, token, _ := strings.Cut(strings.TrimSpace(address), "#")
	ask := func(method, path, body string) []byte {
		request, err := http.NewRequestWithContext(t.Context(), method, base+"api/documents"+path, strings.NewReader(body))
		must(t, err)
		request.Header.Set("Authorization", "Bearer "+token)
		response, err := new(http.Transport).RoundTrip(request)
		must(t, err)
		defer response.Body.Close()
		answer, err := io.ReadAll(response.Body)
		must(t, err)
		if response.StatusCode != http.StatusOK {
			t.Fatalf("%s %s: %s", method, path, answer)
		}
		return answer
	}
	var documents [1]struct{ ID string }
	must(t, json.Unmarshal(ask("GET", "", ""), &documents))
	var held struct {
		Digest string
		Plan   struct{ Source string }
	}
	document := "/" + documents[0].ID
	must(t, json.Unmarshal(ask("GET", document, ""), &held))
	ask("GET", document+"/pages/0", "")
	ask("POST", document, fmt.Sprintf(`{"source": %q, "plan": %q, "pages": [{"page": 0, "accepted": [true]}]}`, held.Plan.Source, held.Digest))
	must(t, review.Wait())

	d.custody(emulator.Auditor, 0, "status")
	d.custody(emulator.Operator, 0, redact...)
	if text, err := os.ReadFile(filepath.Join(out, "TEXT/0001/RED000001.txt")); string(text) != "Before [REDACTED] after\n" {
		t.Errorf("got %q, %v", text, err)
	}
}
