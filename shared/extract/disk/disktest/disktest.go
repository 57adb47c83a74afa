// Package disktest makes disk images for tests, with Debian's tools and without mounting anything.
package disktest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"custody/shared/testkit/testprog"
)

// Run runs a program with that input, and returns its output.
func Run(t testing.TB, input, program string, args ...string) []byte {
	t.Helper()
	// Only root has this folder on its path.
	if inSbin := filepath.Join("/usr/sbin", program); exists(inSbin) {
		program = inSbin
	}
	// mcopy can wait for ever for an answer.
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	command := exec.CommandContext(ctx, testprog.Path(t, program), args...)
	command.Env = append(os.Environ(), "LC_ALL=C.UTF-8", "TZ=UTC")
	command.Stdin = strings.NewReader(input)
	var problems strings.Builder
	command.Stderr = &problems
	out, err := command.Output()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s%s", program, args, err, out, &problems)
	}
	return out
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Read returns a file's bytes.
func Read(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return data
}

// Write returns the path of a new file that holds data.
func Write(t testing.TB, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "disk.dd")
	must(t, os.WriteFile(path, data, 0o600))
	return path
}

// Blank returns the path of a new file of zeros.
func Blank(t testing.TB, size int64) string {
	t.Helper()
	path := Write(t, nil)
	must(t, os.Truncate(path, size))
	return path
}

// Modified is the time of every file in a Tree.
func Modified() time.Time { return time.Date(2021, time.March, 4, 5, 6, 8, 0, time.UTC) }

// Tree returns a new folder that holds files, by their paths.
func Tree(t testing.TB, files map[string][]byte) string {
	t.Helper()
	dir := t.TempDir()
	for name, data := range files {
		path := filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		must(t, os.WriteFile(path, data, 0o600))
		must(t, os.Chtimes(path, Modified(), Modified()))
	}
	return dir
}

// FAT returns the path of a volume that holds a tree. The options are those of mkfs.fat.
func FAT(t testing.TB, size int64, tree string, options ...string) string {
	t.Helper()
	path := Blank(t, size)
	Run(t, "", "mkfs.fat", append(options, path)...)
	top, err := filepath.Glob(filepath.Join(tree, "*"))
	must(t, err)
	if len(top) > 0 {
		Run(t, "", "mcopy", append(append([]string{"-s", "-m", "-Q", "-i", path}, top...), "::")...)
	}
	return path
}

// NTFS returns the path of a volume that holds a tree, with its links. The options are those of mkntfs.
func NTFS(t testing.TB, size int64, tree string, options ...string) string {
	t.Helper()
	path := Blank(t, size)
	Run(t, "", "mkntfs", append(options, "--force", "--fast", "--quiet", path)...)
	if tree != "" {
		// Of the tools that need no mount, only wimlib makes folders.
		archive := filepath.Join(t.TempDir(), "tree.wim")
		Run(t, "", "wimlib-imagex", "capture", tree, archive, "--compress=none")
		Run(t, "", "wimlib-imagex", "apply", archive, path)
	}
	return path
}

// A Partition is one line of a table.
type Partition struct {
	// Type is as sfdisk takes it. Volume is the path of what the partition holds, and is empty for an extended one.
	Type, Volume string
}

// Disk returns the path of a disk with a table of the kind "dos" or "gpt". An extended partition takes the rest of it.
func Disk(t testing.TB, label string, partitions ...Partition) string {
	t.Helper()
	const sector, gap = 512, 64 << 10
	script := "label: " + label + "\n"
	if label == "gpt" {
		script += "first-lba: 64\n"
	}
	// sfdisk wants a whole mebibyte before a logical partition, for its boot record.
	before := gap
	var disk []byte
	for _, p := range partitions {
		disk = append(disk, make([]byte, before)...)
		script += fmt.Sprintf("start=%d, type=%s", len(disk)/sector, p.Type)
		if p.Volume == "" {
			before = 1 << 20
		} else {
			volume := Read(t, p.Volume)
			script += fmt.Sprintf(", size=%d", len(volume)/sector)
			disk = append(disk, volume...)
		}
		script += "\n"
	}
	path := Write(t, append(disk, make([]byte, gap)...))
	Run(t, script, "sfdisk", "--quiet", "--no-reread", "--no-tell-kernel", "--wipe-partitions", "never", path)
	return path
}

// E01 returns the segments of an image of a disk, by their names. The options are those of ewfacquire.
func E01(t testing.TB, disk string, options ...string) map[string][]byte {
	t.Helper()
	dir := t.TempDir()
	Run(t, "", "ewfacquire", append(options, "-u", "-q", "-t", filepath.Join(dir, "disk"), disk)...)
	entries, err := os.ReadDir(dir)
	must(t, err)
	segments := map[string][]byte{}
	for _, entry := range entries {
		segments[entry.Name()] = Read(t, filepath.Join(dir, entry.Name()))
	}
	return segments
}
