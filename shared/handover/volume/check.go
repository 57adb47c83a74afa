package volume

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"custody/shared/evidence"
	"custody/shared/handover/deliveries"
	"custody/shared/internal/sidecar"
	"custody/shared/meter"
)

// ErrDamaged means that a volume, or what it is copied from, is not what the
// ledger says that it should be.
var ErrDamaged = errors.New("the delivery failed its check")

func damaged(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrDamaged, fmt.Sprintf(format, args...))
}

// Check reads the volume back from disk. The load files must say what documents
// do, families must be whole and consecutive, every path must resolve, every
// native must have its row's SHA-256, and no file may be without a row.
func (v *Volume) Check(ctx context.Context, l *Layout, d *deliveries.Delivery, documents Documents) error {
	v.Sidecars = sidecar.List{}
	mainSum, overlaySum := sha256.New(), sha256.New()
	tables, err := l.newTables(mainSum, overlaySum, io.Discard)
	if err != nil {
		return err
	}
	order := sequence{numbers: d.Range}
	var natives, overlaid int64
	documents = meter.Count(ctx, "Checking the volume", "documents", d.Range.Count+d.Overlaid, documents)
	err = eachRow(ctx, l, documents, func(r *row) error {
		if r.native != "" {
			natives++
		}
		if r.Overlay {
			overlaid++
		} else if err := order.add(r.Document); err != nil {
			return err
		}
		return tables.add(r)
	}, v.checkFiles)
	if err != nil {
		return err
	}
	if order.rows != d.Range.Count || order.end != "" || overlaid != d.Overlaid {
		return damaged("it has %d rows and %d overlaid, where %d and %d were numbered, or ends within a family",
			order.rows, overlaid, d.Range.Count, d.Overlaid)
	}

	main, overlay := v.staged(stagedLoad), v.staged(stagedOverlay)
	if v.Holds != nil {
		main, overlay = v.path(LoadFile(d)), v.path(overlayFile(d))
	}
	err = errors.Join(tables.flush(), checkLoadFile(main, mainSum),
		v.checkCount(nativeFolder, natives), v.checkCount(textFolder, order.rows))
	if overlaid > 0 {
		err = errors.Join(err, checkLoadFile(overlay, overlaySum))
	}
	return err
}

// A sequence checks that numbers and families follow one another without a gap.
type sequence struct {
	numbers deliveries.Range
	rows    int64
	// begin and end are the present family's. End is empty between families.
	begin, end string
}

func (s *sequence) add(d *deliveries.Document) error {
	if want := s.numbers.At(s.rows); d.Number != want {
		return damaged("%s stands where %s should", d.Number, want)
	}
	s.rows++
	head := s.end == ""
	if head {
		s.begin, s.end = d.Number, d.End
	}
	if d.Begin != s.begin || d.End != s.end || head != (d.Parent == "") || !head && (d.Parent < s.begin || d.Parent >= d.Number) {
		return damaged("the family of %s is not consecutive", d.Number)
	}
	if d.Number == s.end {
		s.end = ""
	}
	return nil
}

func (v *Volume) checkFiles(ctx context.Context, r *row, w *worker) error {
	if _, err := os.Stat(v.path(r.text)); err != nil {
		return damaged("the text of %s does not resolve: %v", r.Number, err)
	}
	if r.native == "" {
		return nil
	}
	file, err := os.Open(v.path(r.native))
	if err != nil {
		return damaged("the native of %s does not resolve: %v", r.Number, err)
	}
	defer file.Close()
	w.read(ctx, file)
	w.out.Reset(struct{ io.Writer }{io.Discard})
	if _, err := w.in.WriteTo(w.out); err != nil {
		return err
	}
	if evidence.DigestOf(w.sum) != r.SHA256 {
		return damaged("the native of %s (%q) does not have the SHA-256 that was taken on receipt", r.Number, r.Path)
	}
	return nil
}

func checkLoadFile(name string, want hash.Hash) error {
	file, err := os.Open(name)
	if err != nil {
		return damaged("%v", err)
	}
	defer file.Close()
	sum := sha256.New()
	if _, err := io.Copy(sum, file); err != nil {
		return err
	}
	if evidence.DigestOf(sum) != evidence.DigestOf(want) {
		return damaged("%s does not hold the rows that were numbered", filepath.Base(name))
	}
	return nil
}

func (v *Volume) checkCount(folder string, rows int64) error {
	var files int64
	err := filepath.WalkDir(v.path(folder), func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || entry.IsDir():
		case sidecar.Is(name):
			v.Sidecars.Add(name)
		default:
			files++
		}
		return err
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if files != rows {
		return damaged("%s holds %d files for %d rows", folder, files, rows)
	}
	return nil
}
