// Package testprog finds the outside programs that some tests use as judges.
package testprog

import (
	"os"
	"os/exec"
	"testing"
)

// Path returns where the program is. Without it the test skips, or fails when
// CI is set, so that CI cannot pass by leaving a check out.
func Path(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err == nil {
		return path
	}
	if os.Getenv("CI") != "" {
		t.Fatalf("%s is not installed, and CI must run this test", name)
	}
	t.Skipf("install %s to run this test", name)
	return ""
}
