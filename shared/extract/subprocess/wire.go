package subprocess

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"io"

	"custody/shared/evidence"
	"custody/shared/extract"
)

// A frame is its kind, the length of its payload in four little-endian bytes,
// and the payload. Structured payloads are gob, which unlike JSON keeps names
// that are not UTF-8. Both ends are one binary, so there are no versions.
type kind byte

const (
	// To the helper.
	kindRequest      kind = iota + 1 // a request, then request.Size bytes in kindBytes frames
	kindPasswords                    // the answer to kindAskPasswords
	kindFolderAnswer                 // a folderAnswer

	// In both directions.
	kindBytes // part of the job's data, or of the open child or page

	// From the helper.
	kindHello          // once, on starting
	kindText           // whole runes of the item's text
	kindBeginChild     // a childStart
	kindEndChild       // no payload, or a Fault
	kindAskPasswords   // the helper waits for the answer
	kindFolderQuestion // a folderQuestion; the helper waits for the answer
	kindUntimed        // the limits are lifted until kindProgress
	kindProgress       // the clock starts again
	kindOpened         // the number of pages to be drawn
	kindBeginPage      // an extract.PageHeader
	kindEndPage        // no payload, or a Fault
	kindOutcome        // an outcome, which ends the job
)

const (
	headerSize = 5
	// bufferSize bounds a frame of text or bytes, with its header.
	bufferSize = 128 << 10
	// maxMessage bounds a structured payload.
	maxMessage = 64 << 20
)

var errProtocol = errors.New("malformed message on the helper's pipe")

// A call is what the helper is asked to do with a file.
type call byte

const (
	callExtract  call = iota
	callIdentify      // give its type alone
	callRender
)

type request struct {
	Call                 call
	Path, Name, Declared string
	Size                 int
	Skip                 int64
	HasFolder            bool
	Off                  []string
	Limits               extract.Limits
	Chat                 extract.ChatSettings
	Render               extract.Render
	// Following counts the requests of the same batch that are still to come.
	Following int
}

type childStart struct {
	Parent evidence.Type
	Child  extract.Child
}

type outcome struct {
	Result    extract.Result
	Breakdown *extract.Breakdown
	// Failure is the message of an error that is the machine's.
	Failure string
	// TooLarge is set if that error is extract.ErrTooLarge.
	TooLarge bool
}

// A sender gathers frames into few writes. It keeps its first error.
type sender struct {
	to     io.Writer
	buffer []byte
	// open is where the last frame starts if that is of kindBytes, and otherwise -1.
	open    int
	message bytes.Buffer
	encoder *gob.Encoder
	err     error
	// flushed is set by each flush.
	flushed bool
}

func newSender(to io.Writer) *sender {
	s := &sender{to: to, buffer: make([]byte, 0, bufferSize), open: -1}
	s.encoder = gob.NewEncoder(&s.message)
	return s
}

// frame queues payload undivided.
func (s *sender) frame(k kind, payload []byte) {
	if len(s.buffer)+headerSize+len(payload) > bufferSize {
		_ = s.flush()
	}
	s.open = -1
	s.buffer = binary.LittleEndian.AppendUint32(append(s.buffer, byte(k)), uint32(len(payload)))
	s.buffer = append(s.buffer, payload...)
}

func (s *sender) encode(k kind, value any) {
	s.message.Reset()
	if err := s.encoder.Encode(value); err != nil && s.err == nil {
		s.err = err
	}
	s.frame(k, s.message.Bytes())
}

// Write queues p in frames of kindBytes, joining small writes into one.
func (s *sender) Write(p []byte) (int, error) {
	done := 0
	for done < len(p) && s.err == nil {
		if len(s.buffer)+headerSize >= bufferSize {
			_ = s.flush()
		}
		if s.open < 0 {
			s.frame(kindBytes, nil)
			s.open = len(s.buffer) - headerSize
		}
		n := min(len(p)-done, bufferSize-len(s.buffer))
		s.buffer = append(s.buffer, p[done:done+n]...)
		binary.LittleEndian.PutUint32(s.buffer[s.open+1:], uint32(len(s.buffer)-s.open-headerSize))
		done += n
	}
	return done, s.err
}

func (s *sender) flush() error {
	if s.err == nil && len(s.buffer) > 0 {
		_, s.err = s.to.Write(s.buffer)
	}
	s.buffer = s.buffer[:0]
	s.flushed = true
	s.open = -1
	return s.err
}

// A scanner reads frames.
type scanner struct {
	from    *bufio.Reader
	message bytes.Reader
	decoder *gob.Decoder
}

func newScanner(from io.Reader) *scanner {
	s := &scanner{from: bufio.NewReaderSize(from, bufferSize)}
	s.decoder = gob.NewDecoder(&s.message)
	return s
}

// next returns a frame, whose payload is valid until the next call.
func (s *scanner) next() (kind, []byte, error) {
	header, err := s.take(headerSize)
	if err != nil {
		return 0, nil, err
	}
	k, size := kind(header[0]), binary.LittleEndian.Uint32(header[1:])
	switch {
	case size <= bufferSize:
		payload, err := s.take(int(size))
		return k, payload, err
	case size > maxMessage || k == kindBytes || k == kindText:
		return 0, nil, errProtocol
	}
	var large bytes.Buffer
	_, err = io.CopyN(&large, s.from, int64(size))
	return k, large.Bytes(), err
}

func (s *scanner) take(n int) ([]byte, error) {
	p, err := s.from.Peek(n)
	if err == nil {
		_, err = s.from.Discard(n)
	}
	return p, err
}

func (s *scanner) decode(payload []byte, value any) error {
	s.message.Reset(payload)
	if s.decoder.Decode(value) != nil || s.message.Len() > 0 {
		return errProtocol
	}
	return nil
}

// expect reads one frame, which must be of kind want, into value.
func (s *scanner) expect(want kind, value any) error {
	k, payload, err := s.next()
	switch {
	case err != nil:
		return err
	case k != want:
		return errProtocol
	case value == nil:
		return nil
	}
	return s.decode(payload, value)
}
