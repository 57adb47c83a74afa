package splitpart_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/archive/sevenzipfile"
	"custody/shared/extract/archive/splitpart"
	"custody/shared/extract/archive/zipfile"
	"custody/shared/testkit/extracttest"
	"custody/shared/testkit/testprog"
)

func TestALaterPartNamesThePartThatItIsReadWith(t *testing.T) {
	for name, first := range map[string]string{"set.z02": "set.zip", "SET.7Z.002": "SET.7Z.001", "set.zip.010": "set.zip.001"} {
		in, _ := extracttest.InputAmong(t, name, map[string][]byte{name: []byte("\xff\x03")})
		if got := extracttest.Read(t, splitpart.Format(), in); got.Exception != evidence.Corrupt || !strings.Contains(got.Detail, first) {
			t.Errorf("%s: %q", name, got.Detail)
		}
	}
	for name, content := range map[string]string{"notes.z01": "plain text", "scan.001": "\xff\x03", "set.zip.001": "\xff\x03"} {
		if _, ok := splitpart.Format().Sniff(extracttest.Input(t, name, []byte(content))); ok {
			t.Errorf("%s was taken for a part", name)
		}
	}
}

// pack runs an archiver over members, and returns the files that it wrote.
func pack(t testing.TB, members map[string][]byte, program string, args ...string) map[string][]byte {
	dir := t.TempDir()
	for name, data := range members {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	command := exec.Command(testprog.Path(t, program), append(args, slices.Sorted(maps.Keys(members))...)...)
	command.Dir = dir
	if out, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	paths, _ := filepath.Glob(filepath.Join(dir, "set.*"))
	parts := map[string][]byte{}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		parts[filepath.Base(path)] = data
	}
	return parts
}

func wholeChildren(result extracttest.Result) map[string][]byte {
	children := map[string][]byte{}
	for _, child := range result.Children {
		if child.Exception == "" {
			children[child.Path] = child.Data
		}
	}
	return children
}

func TestSetsMadeByArchivers(t *testing.T) {
	members := map[string][]byte{}
	random := rand.NewChaCha8([32]byte{})
	for i := range 9 {
		data := make([]byte, 30_000)
		_, _ = random.Read(data)
		members[fmt.Sprint("file", i)] = data
	}
	for _, c := range []struct {
		name, program string
		args          []string
		format        extract.Format
		first, middle string
		// survivors is how many members are whole without the middle part.
		survivors int
	}{
		{"zip", "zip", []string{"-s", "64k", "set.zip"}, zipfile.Format(), "set.zip", "set.z02", 6},
		{"ZIP64", "zip", []string{"-fz", "-s", "64k", "set.zip"}, zipfile.Format(), "set.zip", "set.z02", 6},
		{"zip with a password", "zip", []string{"-P", "sesame", "-s", "64k", "set.zip"}, zipfile.Format(), "set.zip", "set.z02", 6},
		{"zip by 7-Zip", "7z", []string{"a", "-v64k", "set.zip"}, zipfile.Format(), "set.zip.001", "set.zip.003", 4},
		{"7z", "7z", []string{"a", "-mx1", "-v64k", "set.7z"}, sevenzipfile.Format(), "set.7z.001", "set.7z.003", 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			parts := pack(t, members, c.program, c.args...)
			in, folder := extracttest.InputAmong(t, c.first, parts, "sesame")
			got := extracttest.Read(t, c.format, in)
			if got.Exception != "" || !cmp.Equal(wholeChildren(got), members) || len(folder.Joined) != len(parts)-1 {
				t.Errorf("the whole set gave %q and %q, and joined %q", got.Detail, got.ChildPaths(), folder.Joined)
			}

			in, folder = extracttest.InputAmong(t, c.first, parts, "sesame")
			folder.Quarantined = []string{c.middle}
			if got := extracttest.Read(t, c.format, in); !strings.Contains(got.Detail, c.middle+`" of this multi-volume set is quarantined`) {
				t.Errorf("with a part in quarantine: %q", got.Detail)
			}

			delete(parts, c.middle)
			in, _ = extracttest.InputAmong(t, c.first, parts, "sesame")
			got = extracttest.Read(t, c.format, in)
			if !strings.Contains(got.Detail, c.middle+`" of this multi-volume set is absent`) || len(wholeChildren(got)) != c.survivors {
				t.Errorf("with a part absent: %q, and %d whole members", got.Detail, len(wholeChildren(got)))
			}

			got = extracttest.Read(t, c.format, extracttest.Input(t, c.first, parts[c.first], "sesame"))
			if !strings.Contains(got.Detail, "Save the whole set to one folder") {
				t.Errorf("inside another file: %q", got.Detail)
			}
		})
	}
}

func TestAPartThatTheSetDoesNotNeedIsNotJoined(t *testing.T) {
	parts := pack(t, map[string][]byte{"a": []byte("alpha")}, "7z", "a", "-v100b", "set.7z")
	parts["set.7z.003"] = []byte("left over from a longer set")
	in, folder := extracttest.InputAmong(t, "set.7z.001", parts)
	if got := extracttest.Read(t, sevenzipfile.Format(), in); got.Exception != "" || !slices.Equal(folder.Joined, []string{"set.7z.002"}) {
		t.Errorf("got %q, and joined %q", got.Detail, folder.Joined)
	}
}

func FuzzSets(f *testing.F) {
	small := map[string][]byte{"a": []byte("alpha"), "b": []byte(strings.Repeat("bravo ", 30))}
	// zip makes no smaller parts than this member fills, so the last part is left with little but the directory.
	large := map[string][]byte{"a": make([]byte, 64<<10), "b": []byte("bravo")}
	extracttest.FuzzSets(f,
		extracttest.Set{Format: zipfile.Format(), First: "set.zip", Files: pack(f, large, "zip", "-0", "-s", "64k", "set.zip")},
		extracttest.Set{Format: zipfile.Format(), First: "set.zip", Files: pack(f, large, "zip", "-0", "-fz", "-s", "64k", "set.zip")},
		extracttest.Set{Format: zipfile.Format(), First: "set.zip.001", Files: pack(f, small, "7z", "a", "-v120b", "set.zip")},
		extracttest.Set{Format: sevenzipfile.Format(), First: "set.7z.001", Files: pack(f, small, "7z", "a", "-mx1", "-v100b", "set.7z")})
}
