package volume

import (
	"bufio"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"
	"path"
	"time"

	"golang.org/x/sync/errgroup"

	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/matter"
)

// filesAtOnce hides S3's latency, and keeps a local disk busy.
const filesAtOnce = 16

// Written says what Write wrote.
type Written struct {
	LoadFile evidence.Digest
	// Escaped counts the values that the load files could not hold as they are.
	Escaped int64
}

// Write copies the natives and the text, and stages the load files.
func (v *Volume) Write(ctx context.Context, m *matter.Matter, l *Layout, documents Documents) (written Written, err error) {
	var files []*os.File
	for _, name := range []string{v.staged(stagedLoad), v.staged(stagedOverlay), v.staged(TablesFolder, escapesFile)} {
		file, failure := os.Create(name)
		if failure != nil {
			return written, failure
		}
		defer func() { err = errors.Join(err, file.Close()) }()
		files = append(files, file)
	}
	sum := sha256.New()
	tables, err := l.newTables(io.MultiWriter(files[0], sum), files[1], files[2])
	if err != nil {
		return written, err
	}
	var lastFolder string
	err = eachRow(ctx, l, documents, func(r *row) error {
		if !r.Overlay && path.Dir(r.text) != lastFolder {
			lastFolder = path.Dir(r.text)
			for _, top := range []string{nativeFolder, textFolder} {
				if err := os.MkdirAll(v.path(path.Join(top, path.Base(lastFolder))), 0o777); err != nil {
					return err
				}
			}
		}
		return tables.add(r)
	}, func(ctx context.Context, r *row, w *worker) error {
		err := v.copyNative(ctx, m, r, w)
		if err == nil {
			err = v.copyText(ctx, m, r, w)
		}
		if errors.Is(err, store.ErrNotFound) {
			return damaged("the matter no longer holds the bytes or the text of %q", r.Path)
		} else if err != nil {
			return fmt.Errorf("delivering %q: %w", r.Path, err)
		}
		return nil
	})
	if err == nil {
		// What was not taken belongs to no row, and must not go out with the volume.
		v.kept = nil
		err = errors.Join(tables.flush(), os.RemoveAll(v.staged(keptFolder)))
	}
	return Written{evidence.DigestOf(sum), tables.escaped}, err
}

// A worker holds what one goroutine uses again for each file.
type worker struct {
	in  *bufio.Reader
	out *bufio.Writer
	sum hash.Hash
}

// eachRow calls inOrder with every row, and then work with each that has files,
// several at a time.
func eachRow(ctx context.Context, l *Layout, documents Documents, inOrder func(*row) error,
	work func(context.Context, *row, *worker) error,
) error {
	group, ctx := errgroup.WithContext(ctx)
	rows := make(chan *row, 4*filesAtOnce)
	for range filesAtOnce {
		group.Go(func() error {
			w := &worker{bufio.NewReaderSize(nil, 64<<10), bufio.NewWriterSize(nil, 64<<10), sha256.New()}
			for r := range rows {
				if err := ctx.Err(); err != nil {
					return err
				}
				if err := work(ctx, r, w); err != nil {
					return err
				}
			}
			return nil
		})
	}
	group.Go(func() error {
		defer close(rows)
		for r, err := range l.rows(documents) {
			if err == nil {
				err = inOrder(r)
			}
			if err != nil {
				return err
			}
			if !r.Overlay {
				select {
				case rows <- r:
				case <-ctx.Done():
					return ctx.Err()
				}
			}
		}
		return nil
	})
	return group.Wait()
}

// read makes source what w.in reads and w.sum covers, until ctx ends.
func (w *worker) read(ctx context.Context, source io.Reader) {
	w.sum.Reset()
	w.in.Reset(io.TeeReader(interruptible{ctx, source}, w.sum))
}

type interruptible struct {
	ctx context.Context
	io.Reader
}

func (r interruptible) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.Reader.Read(p)
}

func (w *worker) create(name string, write func() error) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	// Hiding ReadFrom keeps the copy to our own buffers.
	w.out.Reset(struct{ io.Writer }{file})
	if err = write(); err == nil {
		err = w.out.Flush()
	}
	return errors.Join(err, file.Close())
}

// copyNative leaves hashing to Check, which reads what reached the volume.
func (v *Volume) copyNative(ctx context.Context, m *matter.Matter, r *row, w *worker) error {
	if r.native == "" {
		return nil
	}
	if taken, err := v.takeKeptNative(ctx, r, w); taken || err != nil {
		return err
	}
	content, err := m.Content(ctx, r.Record)
	if err != nil {
		return err
	}
	defer content.Close()
	return w.create(v.path(r.native), func() error {
		_, err := w.out.ReadFrom(interruptible{ctx, content})
		return err
	})
}

func (v *Volume) copyText(ctx context.Context, m *matter.Matter, r *row, w *worker) error {
	hasText := r.TextSHA256 != "" && !r.withheld() && !r.TextLost
	if hasText {
		if taken, err := v.takeKeptText(ctx, r, w); taken || err != nil {
			return err
		}
	}
	return w.create(v.path(r.text), func() error {
		if r.layout.options.TextBOM {
			// A bufio.Writer keeps its error for the next write.
			_, _ = w.out.WriteString("\uFEFF")
		}
		if !hasText {
			return nil
		}
		text, err := m.Text(ctx, r.Record)
		if err != nil {
			return err
		}
		defer text.Close()
		w.read(ctx, text)
		if !r.EmailSent.IsZero() {
			// The time is put in the matter's zone, so that the text agrees with the row.
			changes := map[string]string{sentLine(r.EmailSent, time.UTC): sentLine(r.EmailSent, r.layout.zone)}
			if err := w.copyHeader(changes); err != nil {
				return err
			}
		}
		if _, err := w.in.WriteTo(w.out); err != nil {
			return err
		}
		if evidence.DigestOf(w.sum) != r.TextSHA256 {
			return damaged("the stored text no longer has its digest")
		}
		return nil
	})
}

func sentLine(sent time.Time, zone *time.Location) string {
	return "Sent: " + sent.In(zone).Format(time.RFC3339) + "\n"
}

// copyHeader copies a mail's header block as far as the first line that is in changes,
// and writes that line's replacement.
func (w *worker) copyHeader(changes map[string]string) error {
	for atStart := true; ; {
		part, err := w.in.ReadSlice('\n')
		if replacement, found := changes[string(part)]; found && atStart {
			_, err := w.out.WriteString(replacement)
			return err
		}
		if _, err := w.out.Write(part); err != nil {
			return err
		}
		switch {
		case errors.Is(err, io.EOF) || atStart && string(part) == "\n":
			return nil
		case err != nil && !errors.Is(err, bufio.ErrBufferFull):
			return err
		}
		atStart = err == nil
	}
}
