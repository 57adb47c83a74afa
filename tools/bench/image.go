package main

import (
	"bufio"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"custody/shared/extract"
	"custody/shared/extract/readers"
	"custody/shared/testkit/sample"
)

// image times a whole run on an E01 of an NTFS volume, and then the reader alone beside
// tsk_recover, each writing out every file. Only the reader verifies the image's MD5.
func image(b *bench) error {
	// Only root has mkntfs on its path.
	if err := os.Setenv("PATH", os.Getenv("PATH")+":/usr/sbin"); err != nil {
		return err
	}
	for _, program := range []string{"mkntfs", "wimlib-imagex", "ewfacquire"} {
		if _, err := exec.LookPath(program); err != nil {
			fmt.Printf("%s is not installed, so no image was made\n", program)
			return nil
		}
	}
	segments, size, err := b.makeImage(int64(4e9 * b.scale))
	if err != nil {
		return err
	}
	fmt.Printf("The image has %.0f MB in %d segments.\n", float64(size)/1e6, len(segments))
	if _, err := b.run("a 4 GB E01"); err != nil {
		return err
	}

	out := &messageFiles{dir: b.path("out"), buffer: bufio.NewWriterSize(nil, 256<<10)}
	if _, _, err := measure("mkdir", out.dir); err != nil {
		return err
	}
	job := extract.Job{Path: segments[0], Name: filepath.Base(segments[0]), Folder: localFolder(b.path("input"))}
	if _, err := timed("its files written out by the reader", size, func() (int64, error) {
		result, err := readers.New(readers.All()).Extract(context.Background(), job, out)
		if result.Fault != nil {
			err = result.Fault
		}
		return out.count, err
	}); err != nil {
		return err
	}
	if err := os.RemoveAll(out.dir); err != nil {
		return err
	}
	return peer(out.count, size, slices.Concat([]string{"tsk_recover", "-a"}, segments, []string{out.dir})...)
}

// makeImage makes an image of about that size, and returns the paths of its segments and their true size.
func (b *bench) makeImage(size int64) (segments []string, total int64, err error) {
	tree, archive, volume := b.path("tree"), b.path("tree.wim"), b.path("volume")
	content, err := writeDocuments(tree, size)
	if err == nil {
		err = generate(volume, (content+content/8+64<<20)&^4095, (*os.File).Truncate)
	}
	for _, command := range [][]string{
		{"wimlib-imagex", "capture", tree, archive, "--compress=none"},
		{"rm", "-r", tree},
		{"mkntfs", "--force", "--fast", "--quiet", volume},
		{"wimlib-imagex", "apply", archive, volume},
		{"rm", archive},
		{"ewfacquire", "-u", "-q", "-c", "fast", "-S", fmt.Sprint(size * 3 / 8), "-t", b.path("input/disk"), volume},
		{"rm", volume},
	} {
		if err != nil {
			return nil, 0, err
		}
		if out, failure := exec.Command(command[0], command[1:]...).CombinedOutput(); failure != nil {
			err = fmt.Errorf("%q: %w\n%s", command, failure, out)
		}
	}
	segments, _ = filepath.Glob(b.path("input/disk.E*"))
	for _, segment := range segments {
		info, err := os.Stat(segment)
		if err != nil {
			return nil, 0, err
		}
		total += info.Size()
	}
	return segments, total, err
}

// writeDocuments writes files of 500 KB, and returns their total size. A third are text. The rest
// do not compress, as most of a disk's documents and pictures do not, and add up to size.
func writeDocuments(dir string, size int64) (total int64, err error) {
	const fileSize = 500_000
	text, noise := sample.Prose(0, fileSize), make([]byte, fileSize)
	random := rand.NewChaCha8([32]byte{})
	for i := 0; total*2/3 < size && err == nil; i++ {
		file := sample.File{Name: fmt.Sprintf("%03d/%d.txt", i/100, i), Data: text}
		if i%3 == 0 {
			copy(text, fmt.Sprintf("%09d", i))
		} else {
			_, _ = random.Read(noise)
			// No reader takes a file that starts like this for its own.
			copy(noise, "\x01\x00noise\x00")
			file = sample.File{Name: fmt.Sprintf("%03d/%d.bin", i/100, i), Data: noise}
		}
		total += int64(len(file.Data))
		err = sample.Write(dir, file)
	}
	return total, err
}

// A localFolder is the extract.Folder of the files at the top of a folder.
type localFolder string

func (f localFolder) List(prefix string) (names []string, err error) {
	entries, err := os.ReadDir(string(f))
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

func (f localFolder) Fetch(name string) (extract.Fetched, error) {
	return extract.Fetched{Path: filepath.Join(string(f), name)}, nil
}
