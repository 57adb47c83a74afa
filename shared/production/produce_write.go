package production

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
	"time"

	"custody/shared/handover/loadfile"
	"custody/shared/meter"
	"custody/shared/production/record"
)

// An output gathers what is written of a whole production, a document at a time.
type output struct {
	*producer
	pages *pageWriter
	dat   *loadfile.Writer
	opt   io.Writer

	finished     record.Production
	documentList *record.List[record.Document]
	fileList     *record.List[record.File]
	// next is the number that the next document must begin with.
	next int64
}

// writeAndRecord writes every served file into the staging folder, reads them all back,
// and puts the production on the record. A copy is compared with the record instead.
func (p *producer) writeAndRecord(ctx context.Context) error {
	if err := clearFolder(p.Out); err != nil {
		return err
	}
	o := &output{
		producer: p, pages: newPageWriter(p), finished: *p.production, next: p.production.First,
		documentList: record.NewList[record.Document](p.Matter.Scratch), fileList: record.NewList[record.File](p.Matter.Scratch),
	}
	defer o.documentList.Close()
	defer o.fileList.Close()
	o.finished.BegBates = ""
	o.finished.Pages = 0
	o.finished.Counts = map[record.Outcome]int64{}

	var opt *record.File
	dat, err := writeServed(p.staging(), p.production.LoadFile(), func(w io.Writer) (err error) {
		o.dat = loadfile.NewWriter(w, loadfile.DAT, p.agreed.BOM)
		opt, err = writeServed(p.staging(), strings.TrimSuffix(p.production.LoadFile(), ".dat")+".opt", func(w io.Writer) error {
			o.opt = w
			return o.writeAll(ctx)
		})
		return err
	})
	if err != nil {
		return err
	}
	dat.Role, opt.Role = record.LoadFile, record.LoadFile
	if err := errors.Join(o.fileList.Add(dat), o.fileList.Add(opt), o.fileList.End(), o.documentList.End()); err != nil {
		return err
	}
	if err := checkFiles(ctx, p.staging(), o.fileList.All()); err != nil {
		return err
	}
	if p.result.Repeated {
		if o.fileList.Digest() != p.production.Files {
			return p.differs()
		}
		return nil
	}
	if err := errors.Join(o.fileList.Store(ctx, p.Matter.Derived), o.documentList.Store(ctx, p.Matter.Derived)); err != nil {
		return err
	}
	o.finished.Served, err = record.SumServed(o.fileList.All())
	if err != nil {
		return err
	}
	o.finished.Files = o.fileList.Digest()
	o.finished.Documents = o.documentList.Digest()
	o.finished.Finished = time.Now().UTC()
	p.production = &o.finished
	return record.Finish(ctx, p.WorkList.Ledger(), p.production)
}

func (o *output) writeAll(ctx context.Context) error {
	if err := o.dat.Write(headingsOf(o.columns)...); err != nil {
		return err
	}
	write := func(ctx context.Context, d *document) error {
		if err := o.pages.write(ctx, d); err != nil {
			return fmt.Errorf("producing %s: %w", d.ControlNumber, err)
		}
		return nil
	}
	documents := meter.Count(ctx, "Writing the production", "documents", int64(o.count), o.documents.All())
	if err := eachInOrder(ctx, documents, write, o.add); err != nil {
		return err
	}
	return o.dat.Flush()
}

// add gives a document whose files are written its rows in the load files and the record.
func (o *output) add(d *document) error {
	if !o.Replace && d.First != o.next {
		return fmt.Errorf("%w: %s does not follow the number before it", ErrCheck, d.BegBates)
	}
	o.next += int64(d.Numbers)

	var opt bytes.Buffer
	var native, text string
	for i, file := range d.files {
		file.BegBates, file.EndBates = d.BegBates, d.EndBates
		file.Item = d.Item
		file.Outcome = d.Outcome
		if err := o.fileList.Add(file); err != nil {
			return err
		}
		switch file.Role {
		case record.NativeFile:
			native = o.agreed.PathPrefix + loadfile.WindowsPath(file.Path)
		case record.TextFile:
			text = o.agreed.PathPrefix + loadfile.WindowsPath(file.Path)
		default:
			key := strings.TrimSuffix(path.Base(file.Path), path.Ext(file.Path))
			image := loadfile.Image{Key: key, Volume: o.production.Volume(), Path: file.Path}
			if i == 0 {
				image.Pages = d.Pages
			}
			if err := loadfile.WriteOPT(&opt, image); err != nil {
				return err
			}
		}
	}
	if _, err := opt.WriteTo(o.opt); err != nil {
		return err
	}

	if o.finished.BegBates == "" {
		o.finished.BegBates = d.BegBates
	}
	o.finished.EndBates = d.EndBates
	o.finished.Pages += int64(d.Pages)
	o.finished.Counts[d.Outcome]++
	o.result.Rules.add(d.boxes)
	return errors.Join(o.dat.Write(append(d.fields, native, text)...), o.documentList.Add(&d.Document))
}
