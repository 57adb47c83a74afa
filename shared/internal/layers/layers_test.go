// Package layers_test holds the direction of the imports under shared/.
package layers_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const shared = "custody/shared/"

func ours(names ...string) []string {
	for i := range names {
		names[i] = shared + names[i]
	}
	return names
}

// backends are the libraries and packages that tie code to one backend.
var backends = append(ours("matter/", "backend/store/", "backend/ledger/", "backend/queue/", "backend/metrics/"), "github.com/aws/")

// adapters adds the database of the embedded backend.
var adapters = append([]string{"modernc.org/sqlite", shared + "internal/sqlitedb"}, backends...)

// neutral are the packages under those prefixes that serve every backend.
var neutral = map[string]bool{shared + "matter/settings": true, shared + "backend/store/spool": true}

func TestPackagesKeepToTheirLayer(t *testing.T) {
	for _, rule := range []struct {
		name      string
		packages  []string
		forbidden []string
		// allowed are exceptions to forbidden, by their names under shared/.
		allowed []string
	}{
		{name: "evidence imports nothing of ours", packages: []string{"evidence"}, forbidden: []string{shared}},
		{
			name: "readers know no storage", packages: []string{"extract/..."},
			forbidden: append([]string{shared + "backend/", shared + "matter"}, adapters...),
		},
		{
			name:     "the work list does not depend on the messenger",
			packages: []string{"backend/ledger", "matter/settings"}, forbidden: []string{shared + "backend/queue"},
		},
		{
			name: "the steps of the job serve every backend",
			packages: []string{
				"backend/ledger", "backend/store", "backend/queue", "matter", "intake/...", "pipeline/...", "ocr/...",
				"audit/...", "proof/check", "proof/crosscheck",
			},
			forbidden: adapters,
		},
		{
			// They read SQLite files of their own, such as the list of system files.
			name:      "the later steps serve every backend",
			packages:  []string{"analysis/...", "handover/...", "production/...", "proof/..."},
			forbidden: backends,
		},
		{
			name:      "the record does not depend on what is done with the evidence",
			packages:  []string{"audit/..."},
			forbidden: ours("extract", "pipeline", "analysis", "handover", "production", "proof"),
		},
		{
			name:      "an export's verifier does not import its writer",
			packages:  []string{"audit/verify", "audit/derive", "proof/crosscheck"},
			forbidden: ours("audit/export"),
		},
		{
			name:      "the other side's verifier imports nothing that writes",
			packages:  []string{"proof/check"},
			forbidden: ours("audit", "handover", "production", "proof"),
			allowed:   []string{"audit/seal", "proof/census"},
		},
		{
			name:      "analysis and delivery come before a production",
			packages:  []string{"analysis/...", "handover/..."},
			forbidden: ours("production", "proof"),
		},
		{
			name:      "a production uses only a delivery's records, fields and load files",
			packages:  []string{"production/..."},
			forbidden: ours("handover", "proof"),
			allowed:   []string{"handover/loadfile", "handover/deliveries", "handover/options", "handover/volume"},
		},
	} {
		t.Run(rule.name, func(t *testing.T) {
			for name, imports := range dependencies(t, rule.packages) {
				for _, imported := range imports {
					if slices.Contains(rule.allowed, strings.TrimPrefix(imported, shared)) {
						continue
					}
					for _, prefix := range rule.forbidden {
						if strings.HasPrefix(imported, prefix) && !neutral[imported] {
							t.Errorf("%s depends on %s", name, imported)
						}
					}
				}
			}
		})
	}
}

// dependencies returns what each package imports, directly or not.
func dependencies(t *testing.T, packages []string) map[string][]string {
	args := []string{"list", "-f", `{{.ImportPath}} {{join .Deps " "}}`}
	for _, name := range packages {
		args = append(args, shared+name)
	}
	out, err := exec.Command("go", args...).Output()
	if err != nil || len(out) == 0 {
		t.Fatalf("go list %v: %v", packages, err)
	}
	all := map[string][]string{}
	for line := range strings.Lines(string(out)) {
		fields := strings.Fields(line)
		// A package that only serves tests, such as exporttest, may use an adapter.
		if !strings.HasSuffix(fields[0], "test") {
			all[fields[0]] = fields[1:]
		}
	}
	return all
}
