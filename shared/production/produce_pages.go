package production

import (
	"context"
	"errors"
	"fmt"
	"image"
	"io"
	"path"
	"runtime"
	"sync"

	"custody/shared/handover/loadfile"
	"custody/shared/handover/volume"
	"custody/shared/production/imagepdf"
	"custody/shared/production/pageimage"
	"custody/shared/production/plan"
	"custody/shared/production/record"
	"custody/shared/production/redaction"
)

// slipText returns what stands on the page of a document that has none of its own.
// It gives no reason, since the privilege log is counsel's to serve.
func slipText(outcome record.Outcome) string {
	switch outcome {
	case record.Native:
		return "Document produced in native format"
	case record.Withheld:
		return "Document withheld"
	case record.Unnamed:
		return "Family member not included in this production"
	case record.Failed:
		return "Document could not be produced"
	}
	// A replacement may have fewer pages than it has numbers.
	return "Page intentionally left blank"
}

// A pageWriter writes the files of single documents. It is safe for concurrent use.
type pageWriter struct {
	*producer
	slips map[record.Outcome]func() (*pageimage.Page, error)
	// decoding limits how many documents have a page's pixels in memory.
	decoding chan struct{}
	sets     ruleSets
}

func newPageWriter(p *producer) *pageWriter {
	w := &pageWriter{
		producer: p, slips: map[record.Outcome]func() (*pageimage.Page, error){}, decoding: make(chan struct{}, min(runtime.GOMAXPROCS(0), 8)),
	}
	for _, outcome := range record.Outcomes() {
		w.slips[outcome] = sync.OnceValues(func() (*pageimage.Page, error) { return pageimage.SlipSheet(slipText(outcome), p.Images) })
	}
	return w
}

// write writes a document's images, then its text and its native, and sets its fields.
func (w *pageWriter) write(ctx context.Context, d *document) error {
	if d.Outcome == record.Redacted {
		return w.writeRedacted(ctx, d)
	}
	d.fields = w.fieldsOf(d, "")
	err := w.writeImages(d, func(add addPage) error {
		if d.Outcome != record.Produced {
			return nil
		}
		imaging, err := w.jobs.Imaging(ctx, d.Job)
		if err != nil {
			return err
		}
		for page, err := range w.jobs.Vault.Pages(ctx, imaging) {
			if err == nil {
				err = add(page, d.Legend)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	err = w.writeText(d, func(to io.Writer) error {
		if d.Outcome.Whole() {
			return copyOwnText(ctx, to, w.Matter, d.item(), w.zone)
		}
		_, err := fmt.Fprintln(to, slipText(d.Outcome))
		return err
	})
	if err != nil || d.Outcome != record.Native {
		return err
	}
	return w.writeNative(ctx, d)
}

func (w *pageWriter) writeRedacted(ctx context.Context, d *document) error {
	vault := w.jobs.Vault
	job, err := w.jobs.Job(ctx, d.Job)
	if err != nil {
		return err
	}
	if job.State != redaction.Published || job.Bates != w.batesOf(d) {
		return errors.New("it was reopened or renumbered meanwhile; run the command again")
	}
	burned, err := vault.Plan(ctx, job)
	if err != nil {
		return err
	}
	set, err := w.sets.get(ctx, vault, job.Rules)
	if err != nil {
		return err
	}
	d.boxes = countBoxes(set, burned)
	if err := w.setRedactedFields(ctx, d, set, burned); err != nil {
		return err
	}
	if w.Images == pageimage.PDF && d.Pages == job.Pages {
		err = w.writeFile(d, record.ImageFile, w.pdfPath(d), func(to io.Writer) error { return vault.CopyPDF(ctx, to, job) })
	} else {
		err = w.writeImages(d, func(add addPage) error { return w.addBurned(ctx, job, burned, add) })
	}
	if err != nil {
		return err
	}
	return w.writeText(d, func(to io.Writer) error {
		return copyRedactedText(ctx, to, w.Matter, d.item(), w.zone, set, job, burned)
	})
}

// addBurned takes the pages from the PDF that the lane published, so they pass its check again.
func (w *pageWriter) addBurned(ctx context.Context, job *redaction.Job, burned *plan.Plan, add addPage) error {
	return w.jobs.Vault.BurnedPages(ctx, job, burned, func(pixels *image.Gray, stamp imagepdf.Expected) error {
		page, err := pageimage.Encode(pixels, max(72, stamp.DPI), w.Images)
		if err != nil {
			return err
		}
		return add(page, stamp.Note)
	})
}

// addPage stamps and writes a document's next page.
type addPage func(page *pageimage.Page, note string) error

// writeImages writes the pages that own adds, and a slip sheet for each of the document's other numbers.
func (w *pageWriter) writeImages(d *document, own func(addPage) error) error {
	w.decoding <- struct{}{}
	defer func() { <-w.decoding }()
	bates := w.batesOf(d)
	written := 0
	addAll := func(put addPage) error {
		add := func(page *pageimage.Page, note string) error {
			err := put(page, note)
			written++
			return err
		}
		if err := own(add); err != nil {
			return err
		}
		if hasPages := d.Outcome == record.Produced || d.Outcome == record.Redacted; hasPages && written != d.Drawn {
			return fmt.Errorf("%w: it has %d pages, and was numbered for %d", ErrCheck, written, d.Drawn)
		}
		for written < d.Pages {
			slip, err := w.slips[d.Outcome]()
			if err == nil {
				err = add(slip, d.Legend)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	if w.Images == pageimage.TIFF {
		return addAll(func(page *pageimage.Page, note string) error {
			data, extension, err := page.File(note, bates.Page(written))
			if err != nil {
				return err
			}
			name := path.Join(imagesFolder, loadfile.Folder(d.PageIndex+int64(written)), bates.Page(written)+"."+extension)
			return w.writeFile(d, record.ImageFile, name, func(to io.Writer) error {
				_, err := to.Write(data)
				return err
			})
		})
	}
	return w.writeFile(d, record.ImageFile, w.pdfPath(d), func(to io.Writer) error {
		pdf := imagepdf.NewWriter(to, d.Pages)
		err := addAll(func(page *pageimage.Page, note string) error {
			pdf.Add(page.InPDF(note, bates.Page(written)))
			return nil
		})
		if err != nil {
			return err
		}
		return pdf.Close()
	})
}

func (w *pageWriter) pdfPath(d *document) string {
	return path.Join(imagesFolder, loadfile.Folder(d.Index), d.BegBates+".pdf")
}

func (w *pageWriter) writeText(d *document, write func(io.Writer) error) error {
	name := path.Join(textFolder, loadfile.Folder(d.Index), d.BegBates+".txt")
	return w.writeFile(d, record.TextFile, name, func(to io.Writer) error {
		if w.agreed.TextBOM {
			if _, err := io.WriteString(to, "\uFEFF"); err != nil {
				return err
			}
		}
		return write(to)
	})
}

func (w *pageWriter) writeNative(ctx context.Context, d *document) error {
	content, err := w.Matter.Content(ctx, d.item())
	if err != nil {
		return err
	}
	defer content.Close()
	name := path.Join(nativesFolder, loadfile.Folder(d.Index), d.BegBates+"."+volume.NativeExtension(d.item()))
	err = w.writeFile(d, record.NativeFile, name, func(to io.Writer) error {
		_, err := io.Copy(to, content)
		return err
	})
	if err == nil && d.files[len(d.files)-1].SHA256 != d.item().SHA256 {
		return fmt.Errorf("%w: the stored native no longer has the digest that was taken on receipt", ErrCheck)
	}
	return err
}

func (w *pageWriter) writeFile(d *document, role record.Role, name string, write func(io.Writer) error) error {
	file, err := writeServed(w.staging(), name, write)
	if err != nil {
		return err
	}
	file.Role = role
	d.files = append(d.files, file)
	return nil
}
