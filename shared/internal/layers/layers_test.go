// Package layers_test holds the direction of the imports under shared/.
package layers_test

import (
	"os/exec"
	"strings"
	"testing"
)

const shared = "custody/shared/"

// adapters are the libraries and packages that tie code to one backend.
var adapters = []string{
	"github.com/aws/", "modernc.org/sqlite", shared + "internal/sqlitedb", shared + "matter/",
	shared + "backend/store/", shared + "backend/ledger/", shared + "backend/queue/", shared + "backend/metrics/",
}

// neutral are the packages under those prefixes that serve every backend.
var neutral = map[string]bool{shared + "matter/settings": true, shared + "backend/store/spool": true}

func TestPackagesKeepToTheirLayer(t *testing.T) {
	for _, rule := range []struct {
		name      string
		packages  []string
		forbidden []string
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
				"audit/seal", "audit/manifest", "audit/reconcile",
			},
			forbidden: adapters,
		},
	} {
		t.Run(rule.name, func(t *testing.T) {
			for name, imports := range dependencies(t, rule.packages) {
				for _, imported := range imports {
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
		all[fields[0]] = fields[1:]
	}
	return all
}
