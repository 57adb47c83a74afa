// Package olderformat is the part of the OCR lane that reads WordPerfect, Visio
// and the other files that package older recognises. LibreOffice converts each
// to OpenDocument, and that is extracted in its place.
package olderformat

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"time"

	"custody/shared/backend/ledger"
	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/office/older"
	"custody/shared/internal/libreoffice"
	"custody/shared/pipeline"
)

// Stage returns a stage that reads the older formats with these parsers, and
// leaves every other item to next.
func Stage(next pipeline.Stage, parsers extract.Extractor) pipeline.Stage {
	return func(ctx context.Context, a *pipeline.Attempt) error {
		if a.Row.Item == nil {
			return next(ctx, a)
		}
		format, ok := importOf(&a.Row.Item.Record.Metadata)
		if !ok {
			return next(ctx, a)
		}
		if err := libreoffice.Require(format.Module); err != nil {
			fault := evidence.NeedsOCR.Faultf("It is %s, which only LibreOffice can read. %v.", format.What, err)
			return a.Commit(ctx, func(row *ledger.Row) (*ledger.Event, error) {
				pipeline.Conclude(row, evidence.FaultOf(fault))
				return &ledger.Event{Type: ledger.Committed}, nil
			})
		}
		// Going through the whole of extraction again makes the document's pictures
		// and objects children, under the same limits and checks as any others.
		return pipeline.Extraction(&converter{parsers: parsers, scratch: a.Matter.Scratch, time: a.Settings.OCRPageTime})(ctx, a)
	}
}

func importOf(meta *evidence.Metadata) (older.Import, bool) {
	format, ok := older.ImportOf(meta.MediaType)
	return format, ok && strings.HasPrefix(meta.Extractor, older.Name+"/")
}

// A converter is an extract.Extractor that also reads the older formats.
type converter struct {
	parsers extract.Extractor
	scratch string
	time    time.Duration
}

func (c *converter) Extract(ctx context.Context, job extract.Job, to extract.Receiver) (extract.Result, error) {
	result, err := c.parsers.Extract(ctx, job, to)
	format, ok := importOf(&result.Metadata)
	if err != nil || !ok || result.Fault == nil || result.Fault.Code != evidence.NeedsOCR {
		return result, err
	}
	err = c.convert(ctx, format, job, to, &result.Metadata)
	// A Breakdown would send the item to the long lane, which would send it back here.
	if breakdown, ok := errors.AsType[*extract.Breakdown](err); ok {
		err = breakdown.Code.Faultf("%s", breakdown.Detail)
	}
	result.Fault = evidence.FaultOf(err)
	if result.Fault != nil {
		return result, nil
	}
	return result, err
}

// convert extracts LibreOffice's conversion of the job's file, and adds what that says to meta.
func (c *converter) convert(
	ctx context.Context, format older.Import, job extract.Job, to extract.Receiver, meta *evidence.Metadata,
) error {
	dir, err := os.MkdirTemp(c.scratch, "older-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	target := map[string]string{"writer": "odt", "calc": "ods", "draw": "odg"}[format.Module]
	path, err := libreoffice.Convert(ctx, libreoffice.Conversion{
		Dir:       dir,
		Write:     func(w io.Writer) error { return writeContent(w, job) },
		Extension: format.Extension,
		Filter:    format.Filter,
		To:        target,
		Time:      c.time,
		Memory:    job.Limits.Memory,
	})
	if err != nil {
		return err
	}

	job.Path = path
	job.Data = nil
	job.Name = "document." + target
	job.Declared = ""
	out := &receiver{Receiver: to, parent: meta.Type, found: job.Skip > 0}
	converted, err := c.parsers.Extract(ctx, job, out)
	if err != nil {
		return err
	}
	// The conversion's dates and count of pages are LibreOffice's, not the document's.
	meta.Author = cmp.Or(meta.Author, converted.Metadata.Author)
	meta.Title = cmp.Or(meta.Title, converted.Metadata.Title)
	meta.HiddenContent = converted.Metadata.HiddenContent
	switch {
	case converted.Fault != nil && converted.Fault.Code == evidence.NeedsOCR:
		// That code would put the item in this lane again.
		return evidence.Partial.Faultf("%s", converted.Fault.Detail)
	case converted.Fault != nil:
		return converted.Fault
	case !out.found:
		return evidence.Unsupported.Faultf("It is %s in which LibreOffice found no text.", format.What)
	}
	return nil
}

func writeContent(w io.Writer, job extract.Job) error {
	if job.Path == "" {
		_, err := w.Write(job.Data)
		return err
	}
	file, err := os.Open(job.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(w, file)
	return err
}

// A receiver passes on what is in the conversion as if it came from the original.
type receiver struct {
	extract.Receiver
	parent evidence.Type
	// found is set once there has been any text or child.
	found bool
}

func (r *receiver) Write(text []byte) (int, error) {
	r.found = r.found || len(bytes.TrimSpace(text)) > 0
	return r.Receiver.Write(text)
}

func (r *receiver) BeginChild(_ evidence.Type, child extract.Child) (io.Writer, error) {
	r.found = true
	// LibreOffice wrote the bytes, and stamped them with the time of the conversion.
	child.Rendition = true
	child.Modified = time.Time{}
	return r.Receiver.BeginChild(r.parent, child)
}
