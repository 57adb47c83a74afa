package volume

import (
	"bufio"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"custody/shared/evidence"
)

// A delivery that stops early leaves its natives and text in keptFolder, in a numbered
// folder for each run. The next run takes from there each file that has the right digest.
// It may number other documents, so nothing is taken on trust, and what is left is removed.

const keptFolder = "kept"

// HasKeptFiles reports whether dir holds files from which a delivery could go on.
func HasKeptFiles(dir string) bool { return len((&Volume{dir: dir}).keptRuns()) > 0 }

// keptRuns returns the folder of each run that left files.
func (v *Volume) keptRuns() (runs []string) {
	// A folder that cannot be read offers nothing.
	entries, _ := os.ReadDir(v.staged(keptFolder))
	for _, entry := range entries {
		if entry.IsDir() {
			runs = append(runs, v.staged(keptFolder, entry.Name()))
		}
	}
	return runs
}

// keep moves the natives and the text out of the volume, and into keptFolder.
func (v *Volume) keep() error {
	var run string
	for n := 1; run == "" || exists(run); n++ {
		run = v.staged(keptFolder, strconv.Itoa(n))
	}
	for _, name := range []string{nativeFolder, textFolder} {
		if !exists(v.path(name)) {
			continue
		}
		if err := os.MkdirAll(run, 0o777); err != nil {
			return err
		}
		if err := os.Rename(v.path(name), filepath.Join(run, name)); err != nil {
			return err
		}
	}
	return nil
}

func exists(name string) bool {
	_, err := os.Lstat(name)
	return err == nil
}

// takeKept moves a kept file to its place in the volume, if digest finds it to be want.
func (v *Volume) takeKept(
	ctx context.Context, relative string, want evidence.Digest, digest func(io.Reader) (evidence.Digest, error),
) (taken bool, err error) {
	for _, run := range v.kept {
		name := filepath.Join(run, filepath.FromSlash(relative))
		info, err := os.Lstat(name)
		if err != nil || info.Mode()&fs.ModeType != 0 {
			continue
		}
		file, err := os.Open(name)
		if err != nil {
			continue
		}
		got, err := digest(file)
		if errors.Join(err, file.Close()) == nil && got == want {
			return true, os.Rename(name, v.path(relative))
		}
	}
	return false, ctx.Err()
}

func (v *Volume) takeKeptNative(ctx context.Context, r *row, w *worker) (bool, error) {
	return v.takeKept(ctx, r.native, r.SHA256, func(file io.Reader) (evidence.Digest, error) {
		w.read(ctx, file)
		w.out.Reset(struct{ io.Writer }{io.Discard})
		_, err := w.in.WriteTo(w.out)
		return evidence.DigestOf(w.sum), err
	})
}

// takeKeptText undoes what copyText did to the stored text, and compares that.
func (v *Volume) takeKeptText(ctx context.Context, r *row, w *worker) (bool, error) {
	return v.takeKept(ctx, r.text, r.TextSHA256, func(file io.Reader) (evidence.Digest, error) {
		w.sum.Reset()
		w.in.Reset(interruptible{ctx, file})
		w.out.Reset(w.sum)
		if r.layout.options.TextBOM && !skipByteOrderMark(w.in) {
			return "", nil
		}
		if !r.EmailSent.IsZero() {
			inUTC := sentLine(r.EmailSent, time.UTC)
			// A time that was left in UTC is dropped, so that the digest differs, unless UTC is the zone.
			changes := map[string]string{inUTC: ""}
			changes[sentLine(r.EmailSent, r.layout.zone)] = inUTC
			if err := w.copyHeader(changes); err != nil {
				return "", err
			}
		}
		_, err := w.in.WriteTo(w.out)
		err = errors.Join(err, w.out.Flush())
		return evidence.DigestOf(w.sum), err
	})
}

func skipByteOrderMark(in *bufio.Reader) bool {
	first, _, err := in.ReadRune()
	return err == nil && first == '\uFEFF'
}
