package disk_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"custody/shared/evidence"
	"custody/shared/extract/disk"
	"custody/shared/extract/disk/disktest"
	"custody/shared/testkit/extracttest"
)

const mebibyte = 1 << 20

func noise(seed byte, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return data
}

// documents has names and sizes of each kind that a file system stores differently.
func documents() map[string][]byte {
	files := map[string][]byte{
		"SHORT.TXT": []byte("an 8.3 name"),
		"lower.txt": []byte("an 8.3 name in lower case"),
		"empty":     {},
		"Board papers/2021/Minutes of the meeting in Zürich, 会議.txt": bytes.Repeat([]byte("Resolved. "), 900),
		"Board papers/scan.bin": noise(1, 300_001),
	}
	// These make a folder longer than a cluster.
	for i := range 12 {
		files[fmt.Sprintf("many/a rather long name for note number %d.txt", i)] = fmt.Appendf(nil, "note %d", i)
	}
	return files
}

// digests maps each path to the SHA-256 of its bytes.
type digests map[string]evidence.Digest

func (d digests) add(folder string, files map[string][]byte) digests {
	for path, data := range files {
		d[folder+path] = evidence.SumSHA256(data)
	}
	return d
}

// wholeFiles returns the children that have no exception.
func wholeFiles(result extracttest.Result) digests {
	found := digests{}
	for _, child := range result.Children {
		if child.Exception == "" {
			found[child.Path] = evidence.SumSHA256(child.Data)
		}
	}
	return found
}

func expectFiles(t *testing.T, got extracttest.Result, want digests) {
	t.Helper()
	if got.Exception != "" || len(got.Children) != len(want) {
		t.Errorf("the image gave %d children and %q", len(got.Children), got.Detail)
	}
	if diff := cmp.Diff(want, wholeFiles(got)); diff != "" {
		t.Errorf("the files differ (-want +got):\n%s", diff)
	}
}

func expectFault(t *testing.T, got extracttest.Result, code evidence.Exception, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if got.Exception != code || !strings.Contains(got.Detail, phrase) {
			t.Errorf("got %s: %q; want %s, with %q", got.Exception, got.Detail, code, phrase)
		}
	}
}

func child(t *testing.T, result extracttest.Result, path string) extracttest.Child {
	t.Helper()
	for _, child := range result.Children {
		if child.Path == path {
			return child
		}
	}
	t.Fatalf("%q is not among %q", path, result.ChildPaths())
	return extracttest.Child{}
}

func readRaw(t *testing.T, data []byte) extracttest.Result {
	t.Helper()
	return extracttest.Read(t, disk.Raw(), extracttest.Input(t, "disk.dd", data))
}

var allocatedFile = regexp.MustCompile(`(?m)^r/r ([\d-]+):\t([^$].*)$`)

// sleuthKit returns what fls and icat find in the volume at a sector of an image, less the file system's own files.
func sleuthKit(t *testing.T, image, sector string) map[string][]byte {
	files := map[string][]byte{}
	for _, match := range allocatedFile.FindAllStringSubmatch(string(disktest.Run(t, "", "fls", "-rpu", "-o", sector, image)), -1) {
		if !strings.HasSuffix(match[2], "(Volume Label Entry)") {
			files[match[2]] = disktest.Run(t, "", "icat", "-o", sector, image, match[1])
		}
	}
	return files
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// copyToNTFS writes a file, or with options a stream of it, at the top of a volume.
func copyToNTFS(t testing.TB, volume, name string, data []byte, options ...string) {
	source := disktest.Write(t, data)
	disktest.Run(t, "", "ntfscp", append(options, "--quiet", volume, source, name)...)
	must(t, os.Remove(source))
}
