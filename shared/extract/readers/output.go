package readers

import (
	"context"
	"errors"
	"fmt"
	"io"
	"syscall"

	"custody/shared/evidence"
	"custody/shared/extract"
)

// output is the extract.Output of one job.
type output struct {
	ctx    context.Context
	job    *extract.Job
	to     extract.Receiver
	source source
	beside siblings
	meta   evidence.Metadata
	text   text

	children int64
	expanded int64
	child    childWriter
	// failed is the Receiver's error, and refused the Fault for a limit on children.
	failed, refused error
}

func (o *output) Write(p []byte) (int, error)       { return add(&o.text, p) }
func (o *output) WriteString(s string) (int, error) { return add(&o.text, s) }
func (o *output) Meta() *evidence.Metadata          { return &o.meta }

// failure returns what went wrong through no fault of the document or its reader.
func (o *output) failure() error {
	switch {
	case o.failed != nil:
		return o.failed
	case o.text.err != nil && !o.text.cut:
		return o.text.err
	case o.source.err() != nil:
		return o.source.err()
	}
	return o.ctx.Err()
}

// halted returns the reason why no more children can be taken.
func (o *output) halted() error {
	if err := o.failure(); err != nil {
		return err
	}
	return o.refused
}

func (o *output) Child(child extract.Child, write func(io.Writer) error) error {
	if err := o.halted(); err != nil {
		return err
	}
	limits := &o.job.Limits
	switch {
	case limits.NoChildren:
		o.refused = evidence.Limit.Faultf("The files inside it lie deeper than the limit on nesting.")
	case limits.Children > 0 && o.children >= limits.Children:
		o.refused = evidence.Limit.Faultf("It holds more than the limit of %d files.", limits.Children)
	case o.children < o.job.Skip:
		o.children++
		if keeper, ok := o.to.(Timekeeper); ok {
			keeper.Skipped()
		}
		return nil
	}
	if o.refused != nil || !o.fits(child.Size) {
		return o.refused
	}

	o.children++
	child.Created = evidence.CleanTime(child.Created)
	child.Modified = evidence.CleanTime(child.Modified)
	child.Accessed = evidence.CleanTime(child.Accessed)
	o.child = childWriter{output: o}
	o.child.to, o.failed = o.to.BeginChild(o.meta.Type, child)
	if o.failed != nil {
		return o.failed
	}
	err := write(&o.child)
	if isShortage(err) {
		o.failed = err
	}
	if err := o.halted(); err != nil {
		return err
	}
	fault := evidence.FaultOf(err)
	if err != nil && fault == nil {
		fault = &evidence.Fault{Code: evidence.Corrupt, Detail: fmt.Sprintf("It could not be read out of its parent (%v).", err)}
	}
	o.failed = o.to.EndChild(faultToRecord(fault, o.child.written))
	return o.failed
}

// fits reports whether size more bytes are within the expansion limit, and otherwise refuses them.
func (o *output) fits(size int64) bool {
	if limit := o.job.Limits.Expanded; limit > 0 && size > limit-o.expanded {
		// No figure: the limit of a resumed job is only what was left of it.
		o.refused = evidence.Limit.Faultf("The files inside it expand to more than the limit on size.")
	}
	return o.refused == nil
}

type childWriter struct {
	output  *output
	to      io.Writer
	written bool
}

func (w *childWriter) Write(p []byte) (n int, err error) {
	o := w.output
	if err := o.halted(); err != nil {
		return 0, err
	}
	if len(p) == 0 || !o.fits(int64(len(p))) {
		return 0, o.refused
	}
	n, o.failed = w.to.Write(p)
	o.expanded += int64(n)
	w.written = true
	return n, o.failed
}

// conclude decides the job's outcome from what the reader returned.
func (o *output) conclude(err error) (*evidence.Fault, error) {
	o.text.flush(len(o.text.buffer))
	if failure := o.failure(); failure != nil {
		return nil, failure
	}
	if isShortage(err) {
		return nil, err
	}
	if breakdown, ok := errors.AsType[*extract.Breakdown](err); ok {
		return nil, breakdown
	}
	switch {
	case o.refused != nil:
		err = o.refused
	case o.text.cut:
		err = o.text.err
	}
	fault := evidence.FaultOf(err)
	if err != nil && fault == nil {
		return nil, &extract.Breakdown{Code: evidence.Crashed, Detail: evidence.CleanText(fmt.Sprintf("The reader failed (%v).", err))}
	}
	return faultToRecord(fault, o.text.visible || o.children > 0), nil
}

// faultToRecord returns fault as it is to be recorded, given whether anything was recovered.
func faultToRecord(fault *evidence.Fault, recovered bool) *evidence.Fault {
	if fault == nil {
		return nil
	}
	settled := &evidence.Fault{Code: fault.Code, Detail: evidence.CleanText(fault.Detail)}
	if settled.Code == evidence.Corrupt && recovered {
		settled.Code = evidence.Partial
	}
	return settled
}

// isShortage reports whether a reader failed because the machine ran short of something.
// That says nothing about the document, so it is tried again and never becomes an exception.
func isShortage(err error) bool {
	return errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE) ||
		errors.Is(err, syscall.ENOMEM) || errors.Is(err, syscall.ENOSPC)
}
