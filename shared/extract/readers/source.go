package readers

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"

	"custody/shared/extract"
)

// A source is a job's content and passwords. It remembers a failure to get
// either, which a reader would take for damage or for a missing password.
type source struct {
	data bytes.Reader
	file *os.File
	size int64
	// Atomic, because a decompressor may read ahead on a goroutine of its own.
	failure atomic.Pointer[error]
	// first is set for a sibling, whose failures are those of the job's own file.
	first *source

	fetch     func() ([]string, error)
	passwords []string
	maxWeight int64
}

func (s *source) open(job *extract.Job, head []byte) (*extract.Input, error) {
	s.fetch = job.Passwords
	s.maxWeight = job.Limits.Bytes
	in := &extract.Input{
		Name: job.Name, Declared: job.Declared, Passwords: s.getPasswords, Weigh: s.weigh, Siblings: extract.NoSiblings{},
		Untimed: func(work func()) { work() }, Parallel: func(work func()) { work() }, Progress: func() {}, Chat: job.Chat,
	}
	if job.Path == "" {
		s.data.Reset(job.Data)
		n := min(len(job.Data), len(head))
		in.ReaderAt = &s.data
		in.Size = s.data.Size()
		in.Head = job.Data[:n:n]
		return in, nil
	}
	var err error
	if s.file, err = os.Open(job.Path); err != nil {
		return nil, fmt.Errorf("opening the local copy: %w", err)
	}
	info, err := s.file.Stat()
	if err != nil {
		return nil, fmt.Errorf("opening the local copy: %w", err)
	}
	s.size = info.Size()
	n := min(s.size, int64(len(head)))
	in.ReaderAt = s
	in.Size = s.size
	in.Head = head[:n:n]
	if _, err := s.ReadAt(in.Head, 0); err != nil {
		return nil, err
	}
	return in, nil
}

func (s *source) close() {
	if s.file != nil {
		s.file.Close()
	}
}

// ReadAt keeps offsets outside the file from the system, whose refusal of them
// would be blamed on the machine when they came from a damaged document.
func (s *source) ReadAt(p []byte, offset int64) (int, error) {
	switch {
	case offset < 0:
		return 0, errors.New("negative offset")
	case len(p) == 0:
		return 0, nil
	case offset >= s.size:
		return 0, io.EOF
	}
	n, err := s.file.ReadAt(p[:min(int64(len(p)), s.size-offset)], offset)
	switch {
	case errors.Is(err, io.EOF):
		return n, s.fail(errors.New("the local copy became shorter while it was read"))
	case err != nil:
		return n, s.fail(fmt.Errorf("reading the local copy: %w", err))
	case n < len(p):
		return n, io.EOF
	}
	return n, nil
}

func (s *source) getPasswords() []string {
	if fetch := s.fetch; fetch != nil {
		s.fetch = nil
		var err error
		if s.passwords, err = fetch(); err != nil {
			_ = s.fail(fmt.Errorf("fetching the passwords: %w", err))
		}
	}
	return s.passwords
}

func (s *source) weigh(size int64) error {
	if s.maxWeight > 0 && size >= s.maxWeight {
		return s.fail(extract.ErrTooLarge)
	}
	return nil
}

func (s *source) fail(err error) error {
	if s.first != nil {
		return s.first.fail(err)
	}
	s.failure.CompareAndSwap(nil, &err)
	return err
}

func (s *source) err() error {
	if err := s.failure.Load(); err != nil {
		return *err
	}
	return nil
}
