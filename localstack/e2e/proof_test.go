package e2e

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"custody/localstack/emulator"
	"custody/shared/backend/store"
)

func TestAStackProvesAndKeepsItsSecret(t *testing.T) {
	t.Parallel()
	d := deploy(t, nil)
	d.process(0, files{"alice/prices.csv": "part,price\npump,1200\n", "alice/advice.txt": "Settle.\n", "bob/inbox.mbox": mailbox(2)}.write(t))
	dir := t.TempDir()
	path := func(name string) string { return filepath.Join(dir, name) }
	must(t, os.WriteFile(path("key"), d.custody(emulator.Auditor, 0, "key"), 0o600))
	// The other side has no access to the stack.
	verify := func(want string, args ...string) {
		t.Helper()
		out := execute(t, nil, 0, filepath.Join(account.Programs, "custody"), append([]string{"verify", "--key", path("key")}, args...)...)
		if !strings.Contains(string(out), want) {
			t.Errorf("verify %q does not say %q:\n%s", args, want, out)
		}
	}

	d.custody(emulator.Operator, 0, "prove", "--out", path("receipt"))
	verify("accounts for 5 items", path("receipt"))

	d.custody(emulator.Operator, 0, "deliver", "--out", path("volume"))
	must(t, os.WriteFile(path("list.csv"), []byte("ControlNumber,Treatment\nDOC00000001,withhold\nDOC00000002,native\n"), 0o600))
	d.custody(emulator.Operator, 0, "produce", "--list", path("list.csv"), "--prefix", "ABC", "--out", path("production"))
	verify("1 native file has the digest", path("production"), "--since", path("receipt"))

	census, err := os.ReadFile(path("production/proof/census.csv"))
	must(t, err)
	for line := range strings.Lines(string(census)) {
		if strings.Contains(line, ",withheld,") {
			must(t, os.WriteFile(path("picked"), []byte(line), 0o600))
		}
	}
	d.custody(emulator.Operator, 0, "prove", "--open", path("picked"), "--out", path("opening"))
	verify("c/alice/advice.txt", path("opening"), "--since", path("production"), "--asked", path("picked"))

	d.custody(emulator.Operator, 0, "export", "--out", path("export"))
	verify("Proof 2 (production) agrees with the log", path("export"), "--proof", path("production"))
	d.custody(emulator.Auditor, 0, "verify", path("export"), "--key", path("key"), "--read-data")

	if refused := d.WrongRefusals(); len(refused) > 0 {
		t.Errorf("the policies refused %q", refused)
	}
	// The refusals from here on are the ones that are wanted.
	defer d.ResetUsage()
	const secret = "secrets/proof-salt"
	_, err = store.ReadAll(t.Context(), d.Open(t, emulator.Operator).Derived, secret)
	must(t, err)
	for _, principal := range []string{emulator.Uploader, emulator.Auditor} {
		if _, err := store.ReadAll(t.Context(), d.Open(t, principal).Derived, secret); err == nil || errors.Is(err, store.ErrNotFound) {
			t.Errorf("%s was not refused the secret: %v", principal, err)
		}
		d.custody(principal, 1, "prove", "--out", path("refused"))
	}
}

func TestAStacksAutomaticExportsDoNotPileUp(t *testing.T) {
	t.Parallel()
	d := deploy(t, nil)
	for _, collection := range []string{"first", "second"} {
		d.custody(emulator.Operator, 0, "run", files{"a.txt": collection}.write(t), "--collection", collection, "--ocr", "off")
	}
	counts := map[string]int{}
	for key, err := range d.Open(t, emulator.Operator).Exports.Keys(t.Context(), "export-", "") {
		must(t, err)
		counts[key[strings.Index(key, "/")+1:]]++
	}
	if counts["checkpoint"] != 2 || counts["index.sig"] != 1 || counts["log/000000.jsonl"] != 1 {
		t.Errorf("the exports hold %v", counts)
	}
}
