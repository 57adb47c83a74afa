package layers_test

import (
	"os/exec"
	"strings"
	"testing"
)

// The domain never imports an adapter, so one pipeline serves every backend.
func TestPackagesKeepToTheirLayer(t *testing.T) {
	adapters := []string{"github.com/aws/", "modernc.org/sqlite", "custody/shared/database"}
	storage := append([]string{"custody/shared/store", "custody/shared/ledger", "custody/shared/queue"}, adapters...)
	for pattern, forbidden := range map[string][]string{
		"./evidence":    {"custody/shared/"},
		"./extract/...": storage,
		"./pipeline ./ledger ./store ./queue ./matter ./hashlist ./upload ./seal ./manifest ./reconcile ./export ./verify": adapters,
	} {
		out, err := exec.Command("go", append([]string{"list", "-f", `{{.ImportPath}} {{join .Deps " "}}`}, strings.Fields(pattern)...)...).Output()
		if err != nil || len(out) == 0 {
			t.Fatalf("go list %s: %v", pattern, err)
		}
		for line := range strings.Lines(string(out)) {
			name, deps, _ := strings.Cut(line, " ")
			for _, prefix := range forbidden {
				if strings.Contains(" "+deps, " "+prefix) {
					t.Errorf("%s depends on %s", name, prefix)
				}
			}
		}
	}
}
