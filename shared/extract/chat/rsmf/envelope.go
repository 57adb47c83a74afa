package rsmf

import (
	"bytes"
	"io"
	"strings"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/internal/scratch"
)

const (
	// maxHeld is the size of the largest file whose rsmf.zip is held in memory.
	maxHeld = 16 << 20
	// maxMailText bounds the mail's own text, which is held to be compared with the transcript.
	maxMailText = 64 << 20
)

// An envelope stands between the reader of mail and the real Output. It keeps
// the mail's text and rsmf.zip, and passes on any other attachment.
type envelope struct {
	extract.Output
	large bool

	text    strings.Builder
	archive *extract.Input
	file    *scratch.File
	fault   error
}

func (e *envelope) Write(p []byte) (int, error) { return e.WriteString(string(p)) }

func (e *envelope) WriteString(s string) (int, error) {
	if e.text.Len()+len(s) > maxMailText {
		e.fault = evidence.Limit.Faultf("The mail around the chat has more than %d MiB of text.", maxMailText>>20)
		return len(s), nil
	}
	return e.text.WriteString(s)
}

func (e *envelope) Child(child extract.Child, write func(io.Writer) error) error {
	if e.archive != nil || !strings.EqualFold(child.Path, zipName) {
		child.Locator = "mail/" + child.Locator
		return e.Output.Child(child, write)
	}
	content, size, err := e.keep(write)
	if evidence.FaultOf(err) != nil {
		e.fault = err
	} else if err != nil {
		return err
	}
	e.archive, err = extract.NewInput(content, size, zipName)
	return err
}

// keep stores what write gives, since a ZIP cannot be read as a stream.
func (e *envelope) keep(write func(io.Writer) error) (content io.ReaderAt, size int64, err error) {
	if !e.large {
		var held bytes.Buffer
		err = write(&held)
		return bytes.NewReader(held.Bytes()), int64(held.Len()), err
	}
	if e.file, err = scratch.New(""); err != nil {
		return nil, 0, err
	}
	written := write(e.file)
	if size, err = e.file.Seek(0, io.SeekCurrent); err != nil {
		return nil, 0, err
	}
	return e.file, size, written
}

func (e *envelope) close() {
	if e.file != nil {
		e.file.Close()
	}
}
