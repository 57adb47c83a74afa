package fsync

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestARenameWaitsForAnOpenFile(t *testing.T) {
	for name, c := range map[string]struct {
		refusal error
		lasts   time.Duration
		want    string
	}{
		"a virus scanner lets go": {refusal: errorSharingViolation, lasts: time.Second},
		"Excel does not":          {refusal: errorAccessDenied, lasts: time.Hour, want: "another program has it open"},
		"another fault is final":  {refusal: fs.ErrNotExist, lasts: time.Millisecond, want: "does not exist"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start := time.Now()
				err := whileInUse(func() error {
					if time.Since(start) < c.lasts {
						return &os.LinkError{Op: "rename", Err: c.refusal}
					}
					return nil
				})
				if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
					t.Errorf("got %v, want %q", err, c.want)
				}
			})
		})
	}
}

func TestSwapReplacesAllOrNothing(t *testing.T) {
	names := []string{"report.html", "terms.csv"}
	// Each name takes two moves, so the last round fails none.
	for failing := range 2*len(names) + 1 {
		t.Run(fmt.Sprint("move ", failing, " fails"), func(t *testing.T) {
			staging, dir := t.TempDir(), t.TempDir()
			for _, name := range names {
				err := errors.Join(os.WriteFile(filepath.Join(staging, name), []byte("new"), 0o600),
					os.WriteFile(filepath.Join(dir, name), []byte("old"), 0o600))
				if err != nil {
					t.Fatal(err)
				}
			}
			moves := 0
			err := swap(staging, dir, names, func(from, to string) error {
				moves++
				if moves == failing+1 {
					return errorSharingViolation
				}
				return os.Rename(from, to)
			})
			want := "old"
			if failing == 2*len(names) {
				want = "new"
			}
			if (err == nil) != (want == "new") {
				t.Errorf("got %v", err)
			}
			for _, name := range names {
				if got, err := os.ReadFile(filepath.Join(dir, name)); string(got) != want {
					t.Errorf("%s holds %q (%v), want %q", name, got, err, want)
				}
			}
		})
	}
}

func TestSwapKeepsAFolderThatIsInAFilesWay(t *testing.T) {
	staging, dir := t.TempDir(), t.TempDir()
	err := errors.Join(os.WriteFile(filepath.Join(staging, "terms.csv"), nil, 0o600), os.Mkdir(filepath.Join(dir, "terms.csv"), 0o700))
	if err != nil {
		t.Fatal(err)
	}
	if err := Swap(staging, dir, []string{"terms.csv"}); err == nil {
		t.Error("the folder was replaced")
	}
}
