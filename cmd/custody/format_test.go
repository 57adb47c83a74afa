package main

import (
	"archive/zip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"custody/shared/testkit/testprog"
)

// testdata/format1.txtar has the rest of what a stored matter must still do.
func TestAStoredRedactionKeepsItsNumbers(t *testing.T) {
	testprog.Path(t, "tesseract")
	testprog.Path(t, "soffice")
	archive, err := zip.OpenReader("testdata/format1.zip")
	must(t, err)
	defer archive.Close()
	dir := t.TempDir()
	must(t, os.CopyFS(dir, archive))
	matter, rules := filepath.Join(dir, "matter"), filepath.Join(dir, "rules.yaml")

	out := custody(t, "redact", "--matter", matter, "--rules", rules, "--out", filepath.Join(dir, "same"))
	if !strings.Contains(out, "RED000001 to RED000001") {
		t.Errorf("under the same rules: %s", out)
	}
	must(t, os.WriteFile(rules, []byte("rules:\n  - id: other\n    terms: [attached]\n    reason: Other\n"), 0o600))
	out = custody(t, "redact", "--matter", matter, "--rules", rules, "--out", filepath.Join(dir, "other"))
	if !strings.Contains(out, "RED000002 to RED000002") {
		t.Errorf("under other rules: %s", out)
	}
}
