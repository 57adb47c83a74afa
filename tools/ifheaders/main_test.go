package main

import (
	"os"
	"path/filepath"
	"testing"
)

func TestSearch(t *testing.T) {
	for _, test := range []struct {
		name, header string
		crowded      bool
	}{
		{name: "no statement", header: "n > 0"},
		{name: "a declaration that is tested", header: "n, ok := f(); ok"},
		{name: "an error that is tested", header: "n, err = f(); err != nil"},
		{name: "a call", header: "count(); err == nil", crowded: true},
		{name: "an increment", header: "n++; n > 3", crowded: true},
		{name: "an assignment", header: "n = f(); n > 3", crowded: true},
		{name: "a declaration that is not tested", header: "first := all[0]; len(all) == 1", crowded: true},
		{name: "two declarations, one tested", header: "a, b := f(), g(); a > 0", crowded: true},
	} {
		t.Run(test.name, func(t *testing.T) {
			dir := t.TempDir()
			source := "package p\nfunc _() { if " + test.header + " {} }\n"
			if err := os.WriteFile(filepath.Join(dir, "p.go"), []byte(source), 0o600); err != nil {
				t.Fatal(err)
			}
			found, err := search(dir)
			if err != nil || (len(found) > 0) != test.crowded {
				t.Errorf("found %v (%v), and crowded should be %t", found, err, test.crowded)
			}
		})
	}
}
