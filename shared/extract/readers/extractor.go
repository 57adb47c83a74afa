package readers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/image/raster"
)

// An Extractor runs readers in this process, and is safe for concurrent use.
// It cannot stop a reader that spins or exhausts memory, so Limits.Time and
// Limits.Memory are left to package subprocess.
type Extractor struct {
	formats []extract.Format
	columns []string
	buffers sync.Pool
	painter raster.Painter
}

// A Timekeeper is a Receiver or a PageReceiver that enforces Limits.Time and Limits.Memory.
type Timekeeper interface {
	// Untimed becomes extract.Input.Untimed.
	Untimed(work func())
	// Skipped reports the progress of passing over a child that is already stored. It also becomes extract.Input.Progress.
	Skipped()
}

// A Scheduler is a Receiver whose process keeps to one core unless a reader asks for more.
type Scheduler interface {
	// Parallel becomes extract.Input.Parallel.
	Parallel(work func())
}

// buffers are what one job hands on to the next.
type buffers struct {
	head [extract.HeadSize]byte
	text [textBufferSize]byte
}

// New returns an Extractor that asks formats in order.
func New(formats []extract.Format) *Extractor {
	e := &Extractor{formats: formats}
	for _, format := range formats {
		e.columns = append(e.columns, format.Name+"/"+strconv.Itoa(format.Version))
	}
	e.buffers.New = func() any { return new(buffers) }
	return e
}

// Extract implements extract.Extractor. The child that passes Limits.Expanded
// is never ended, so a resumed job stops at the same place as a whole one.
func (e *Extractor) Extract(ctx context.Context, job extract.Job, to extract.Receiver) (extract.Result, error) {
	return e.run(ctx, &job, to, e.read)
}

// Identify returns the type and reader that Extract would begin with, and reads no further.
func (e *Extractor) Identify(ctx context.Context, job extract.Job) (extract.Result, error) {
	return e.run(ctx, &job, nil, func(in *extract.Input, out *output) error {
		if i := e.sniff(in, &out.meta); i >= 0 {
			out.meta.Extractor = e.columns[i]
		}
		return nil
	})
}

// Render implements extract.Renderer. It draws PDFs and pictures, whatever formats the Extractor reads.
func (e *Extractor) Render(ctx context.Context, job extract.Job, render extract.Render, to extract.PageReceiver) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if slices.Contains(job.Off, raster.Name) {
		return evidence.Unsupported.Faultf("The %s reader is switched off.", raster.Name)
	}
	var content source
	defer content.close()
	in, err := content.open(&job, make([]byte, extract.HeadSize))
	if err != nil {
		return err
	}
	if keeper, ok := to.(Timekeeper); ok {
		in.Untimed = keeper.Untimed
	}
	// A failure to read the local copy must not pass for damage to a page.
	halted := func() error { return cmp.Or(content.err(), ctx.Err()) }
	err = guard(func() error { return e.painter.Paint(in, render, haltingReceiver{to, halted}) })
	return cmp.Or(halted(), err)
}

// A haltingReceiver ends a rendering at the first page after halted returns an error.
type haltingReceiver struct {
	extract.PageReceiver
	halted func() error
}

func (r haltingReceiver) EndPage(fault *evidence.Fault) error {
	if err := r.halted(); err != nil {
		return err
	}
	return r.PageReceiver.EndPage(fault)
}

// A step is what is done with a file once it is open.
type step func(*extract.Input, *output) error

func (e *Extractor) run(ctx context.Context, job *extract.Job, to extract.Receiver, work step) (extract.Result, error) {
	if err := ctx.Err(); err != nil {
		return extract.Result{}, err
	}
	scratch := e.buffers.Get().(*buffers)
	defer e.buffers.Put(scratch)

	out := &output{ctx: ctx, job: job, to: to}
	out.text = text{to: to, buffer: scratch.text[:0], limit: job.Limits.Text}
	defer out.source.close()
	in, err := out.source.open(job, scratch.head[:])
	if err != nil {
		return extract.Result{}, err
	}
	if in.Size == 0 {
		return extract.Result{
			Metadata: evidence.Metadata{Type: evidence.Type{MediaType: "application/x-empty", Kind: evidence.Other}},
			Fault:    &evidence.Fault{Code: evidence.Empty, Detail: "The file is empty."},
		}, nil
	}
	if keeper, ok := to.(Timekeeper); ok {
		in.Untimed = keeper.Untimed
		in.Progress = keeper.Skipped
	}
	if scheduler, ok := to.(Scheduler); ok {
		in.Parallel = scheduler.Parallel
	}
	if job.Folder != nil {
		out.beside = siblings{job: job, first: &out.source}
		defer out.beside.close()
		in.Siblings = &out.beside
	}
	fault, err := out.conclude(guard(func() error { return work(in, out) }))
	out.meta.Normalise()
	return extract.Result{Metadata: out.meta, Fault: fault, Parts: out.beside.parts()}, err
}

// sniff sets the type, and returns the index of the format that claims in, or -1.
func (e *Extractor) sniff(in *extract.Input, meta *evidence.Metadata) int {
	for i := range e.formats {
		if typ, ok := e.formats[i].Sniff(in); ok {
			meta.Type = typ
			return i
		}
	}
	meta.Type = typeOf(in.Head)
	return -1
}

func (e *Extractor) read(in *extract.Input, out *output) error {
	i := e.sniff(in, &out.meta)
	switch {
	case i < 0 && out.meta.MediaType == unknownMediaType:
		return evidence.Unsupported.Faultf("The file is of no known type.")
	case i < 0:
		return evidence.Unsupported.Faultf("There is no reader for %s.", out.meta.MediaType)
	case slices.Contains(out.job.Off, e.formats[i].Name):
		return evidence.Unsupported.Faultf("The %s reader is switched off.", e.formats[i].Name)
	}
	// Deferred, because a reader may assign the whole of the metadata, or panic.
	defer func() { out.meta.Extractor = e.columns[i] }()
	err := e.formats[i].Read(in, out)
	if err == nil && out.meta.Kind == evidence.Container && out.children == 0 {
		return evidence.Corrupt.Faultf("The container is not empty, yet no file was found in it.")
	}
	return err
}

// guard turns a panic into a Breakdown.
func guard(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = &extract.Breakdown{Code: evidence.Crashed, Detail: describePanic(cause)}
		}
	}()
	return work()
}

// describePanic names the function that panicked. Only the runtime's own
// messages are quoted: any other value might hold the document's text.
func describePanic(cause any) string {
	var callers [16]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(3, callers[:])])
	frame, more := frames.Next()
	for more && (strings.HasPrefix(frame.Function, "runtime.") || strings.HasPrefix(frame.Function, "internal/")) {
		frame, more = frames.Next()
	}
	where := frame.Function[strings.LastIndexByte(frame.Function, '/')+1:]
	if err, ok := cause.(error); ok {
		if failure, ok := errors.AsType[runtime.Error](err); ok {
			return fmt.Sprintf("The reader crashed in %s (%v).", where, failure)
		}
	}
	return fmt.Sprintf("The reader crashed in %s.", where)
}
