//go:build unix

package libreoffice_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"custody/shared/internal/libreoffice"
)

func TestRequireSaysWhatIsMissing(t *testing.T) {
	root := t.TempDir()
	for _, name := range []string{"program/soffice", "share/registry/main.xcd", "share/registry/writer.xcd"} {
		path := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, nil, 0o700)); err != nil {
			t.Fatal(err)
		}
	}
	for _, test := range []struct{ name, folder, module, wantAdvice string }{
		{name: "an installed module", folder: "program", module: "writer"},
		{name: "a module that is packaged apart", folder: "program", module: "draw", wantAdvice: "libreoffice-draw"},
		{name: "a variable that names the wrong folder", folder: "share", module: "writer", wantAdvice: "CUSTODY_LIBREOFFICE"},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Setenv("CUSTODY_LIBREOFFICE", filepath.Join(root, test.folder))
			err := libreoffice.Require(test.module)
			switch {
			case test.wantAdvice == "" && err != nil:
				t.Error(err)
			case test.wantAdvice != "" && (!errors.Is(err, libreoffice.ErrMissing) || !strings.Contains(err.Error(), test.wantAdvice)):
				t.Errorf("got %v, want ErrMissing with %q", err, test.wantAdvice)
			}
		})
	}
}
