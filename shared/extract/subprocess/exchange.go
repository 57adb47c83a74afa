package subprocess

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"custody/shared/evidence"
	"custody/shared/extract"
)

// An exchange is the parent's side of one job. It trusts nothing that it
// reads, since the other side has been parsing a stranger's bytes.
type exchange struct {
	job  *extract.Job
	call call
	// to is set for callExtract, and render and pages for callRender.
	to     extract.Receiver
	render extract.Render
	pages  extract.PageReceiver

	result extract.Result
	// child takes the bytes of the open child or page.
	child io.Writer
	// heard is set by the first frame, and finished by the last.
	heard, finished bool
}

// A pipeError is a failure to talk to the helper, as opposed to the Receiver's.
type pipeError struct{ error }

func (e pipeError) Unwrap() error { return e.error }

// send queues the request. Following is how many more of its batch come after it.
func (x *exchange) send(out *sender, following int) {
	job := x.job
	req := request{
		Call: x.call, Path: job.Path, Name: job.Name, Declared: job.Declared,
		Skip: job.Skip, Off: job.Off, Limits: job.Limits, Chat: job.Chat, Render: x.render, Following: following,
		HasFolder: job.Folder != nil && x.call == callExtract,
	}
	if job.Path == "" {
		req.Size = len(job.Data)
	}
	out.encode(kindRequest, &req)
	_, _ = out.Write(job.Data[:req.Size])
}

func flush(out *sender) error {
	if err := out.flush(); err != nil {
		return pipeError{err}
	}
	return nil
}

// receive relays frames to the Receiver until the job ends.
func (x *exchange) receive(in *scanner, out *sender, clock *watch) error {
	for {
		k, payload, err := in.next()
		if err != nil {
			return pipeError{err}
		}
		x.heard = true
		switch {
		case k == kindOutcome:
			return x.finish(in, payload)
		case k == kindUntimed || k == kindProgress:
			clock.restart(k == kindUntimed)
		case x.call == callIdentify:
			err = pipeError{errProtocol}
		case k == kindAskPasswords:
			err = x.sendPasswords(out)
		case k == kindFolderQuestion:
			err = x.answerFolder(in, payload, out)
		case k == kindBytes && x.child != nil:
			_, err = x.child.Write(payload)
		case x.call == callRender:
			err = x.relayPage(in, k, payload, clock)
		case k == kindText && utf8.Valid(payload) && bytes.IndexByte(payload, 0) < 0:
			_, err = x.to.Write(payload)
		case k == kindBeginChild && x.child == nil:
			err = x.beginChild(in, payload)
		case k == kindEndChild && x.child != nil:
			clock.restart(false)
			err = x.end(in, payload, x.to.EndChild)
		default:
			err = pipeError{errProtocol}
		}
		if err != nil {
			return err
		}
	}
}

// relayPage passes one frame of a rendering to the PageReceiver.
func (x *exchange) relayPage(in *scanner, k kind, payload []byte, clock *watch) (err error) {
	switch {
	case k == kindOpened:
		var count int
		if err := in.decode(payload, &count); err != nil {
			return pipeError{err}
		}
		clock.restart(false)
		return x.pages.Opened(count)
	case k == kindBeginPage && x.child == nil:
		var header extract.PageHeader
		if err := in.decode(payload, &header); err != nil {
			return pipeError{err}
		}
		x.child, err = x.pages.BeginPage(header)
		return err
	case k == kindEndPage && x.child != nil:
		clock.restart(false)
		return x.end(in, payload, x.pages.EndPage)
	}
	return pipeError{errProtocol}
}

func (x *exchange) beginChild(in *scanner, payload []byte) (err error) {
	var start childStart
	if err := in.decode(payload, &start); err != nil {
		return pipeError{err}
	}
	x.result.Metadata.Type = start.Parent
	x.result.Metadata.Normalise()
	x.child, err = x.to.BeginChild(start.Parent, start.Child)
	return err
}

// end completes the open child or page.
func (x *exchange) end(in *scanner, payload []byte, tell func(*evidence.Fault) error) error {
	var fault *evidence.Fault
	if len(payload) > 0 {
		fault = new(evidence.Fault)
		if in.decode(payload, fault) != nil || !known(fault) {
			return pipeError{errProtocol}
		}
	}
	x.child = nil
	return tell(fault)
}

func (x *exchange) sendPasswords(out *sender) (err error) {
	var list []string
	if x.job.Passwords != nil {
		if list, err = x.job.Passwords(); err != nil {
			return fmt.Errorf("fetching the passwords: %w", err)
		}
	}
	out.encode(kindPasswords, list)
	return flush(out)
}

func (x *exchange) finish(in *scanner, payload []byte) error {
	var end outcome
	if in.decode(payload, &end) != nil || !known(end.Result.Fault) {
		return pipeError{errProtocol}
	}
	if x.child != nil && end.Result.Fault == nil && end.Breakdown == nil && end.Failure == "" {
		// Success in the middle of a child would lose it silently.
		return pipeError{errProtocol}
	}
	x.result = end.Result
	x.finished = true
	x.result.Metadata.Normalise()
	switch {
	case end.TooLarge:
		return extract.ErrTooLarge
	case end.Failure != "":
		return errors.New(end.Failure)
	case end.Breakdown != nil:
		return crashed(end.Breakdown.Detail)
	}
	return nil
}

func known(fault *evidence.Fault) bool {
	return fault == nil || slices.Contains(evidence.Exceptions(), fault.Code)
}

func crashed(detail string) error {
	return &extract.Breakdown{Code: evidence.Crashed, Detail: detail}
}
