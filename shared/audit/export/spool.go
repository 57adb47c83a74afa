package export

import (
	"bufio"
	"encoding/json"
	"io"
	"strings"

	"custody/shared/internal/scratch"
)

// A spool is a temporary file, made on the first write.
type spool struct {
	dir  string
	file *scratch.File
	out  *bufio.Writer
	size int64
}

func (s *spool) Write(data []byte) (n int, err error) {
	if s.file == nil {
		if s.file, err = scratch.New(s.dir); err != nil {
			return 0, err
		}
		s.out = bufio.NewWriterSize(s.file, 64<<10)
	}
	n, err = s.out.Write(data)
	s.size += int64(n)
	return n, err
}

func (s *spool) line(data []byte) error {
	if _, err := s.Write(data); err != nil {
		return err
	}
	s.size++
	return s.out.WriteByte('\n')
}

func (s *spool) jsonLine(value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return s.line(data)
}

// content returns a new reader of what has been written.
func (s *spool) content() (*io.SectionReader, error) {
	if s.file == nil {
		return io.NewSectionReader(strings.NewReader(""), 0, 0), nil
	}
	return io.NewSectionReader(s.file, 0, s.size), s.out.Flush()
}

// discard empties the spool.
func (s *spool) discard() {
	if s.file != nil {
		_ = s.file.Close()
	}
	*s = spool{dir: s.dir}
}
