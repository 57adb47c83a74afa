package vault

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/md5" //nolint:gosec // It is the digest that Vault gives.
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/internal/bundle"
)

var separatorLine = regexp.MustCompile(`^From (\d+-[0-9A-Za-z-]+\.mbox)@xxx `)

// separator returns the name that the line before a message gives it, which is its FileName in the metadata.
func separator(line []byte) (name string, ok bool) {
	if !bytes.HasPrefix(line, []byte("From ")) {
		return "", false
	}
	match := separatorLine.FindSubmatch(line)
	if match == nil {
		return "", false
	}
	return string(match[1]), true
}

// A splitter reads a mailbox as a stream, so that one in a ZIP needs no second copy.
// Vault's separators cannot be mistaken, which those of package mbox can.
type splitter struct {
	in *bufio.Reader
	// next is the name of the message that comes next, or "" at the end.
	next string
	err  error
}

// newSplitter takes a mailbox that starts with a separator.
func newSplitter(mailbox io.Reader) *splitter {
	s := &splitter{in: bufio.NewReaderSize(mailbox, 64<<10)}
	_, _ = s.copyMessage(io.Discard)
	return s
}

// digests are the MD5s of a message as it lies in the mailbox, and with its "From " lines unquoted.
type digests [2][md5.Size]byte

// copyMessage writes the next message to w, without the line end that closes it, and with ">From " unquoted.
func (s *splitter) copyMessage(w io.Writer) (sums digests, err error) {
	stored, unquoted := md5.New(), md5.New() //nolint:gosec // As above.
	// A bufio.Writer keeps its first error for Flush.
	out := bufio.NewWriter(io.MultiWriter(unquoted, w))
	both := io.MultiWriter(stored, out)
	var lineEnd []byte
	s.next = ""
	for atStart := true; s.err == nil; {
		line, err := s.in.ReadSlice('\n')
		if !errors.Is(err, bufio.ErrBufferFull) {
			s.err = err
		} else if line[len(line)-1] == '\r' && s.in.UnreadByte() == nil {
			// It may be the first half of a line end.
			line = line[:len(line)-1]
		}
		name, separates := separator(line)
		if separates && atStart {
			s.next = name
			break
		}
		if len(line) == 0 {
			break
		}
		_, _ = both.Write(lineEnd)
		if atStart && line[0] == '>' && bytes.HasPrefix(bytes.TrimLeft(line, ">"), []byte("From ")) {
			stored.Write(line[:1])
			line = line[1:]
		}
		content, ended := bytes.CutSuffix(line, []byte("\n"))
		if ended {
			content = bytes.TrimSuffix(content, []byte("\r"))
		}
		_, _ = both.Write(content)
		lineEnd = append(lineEnd[:0], line[len(content):]...)
		atStart = ended
	}
	err = out.Flush()
	stored.Sum(sums[0][:0])
	unquoted.Sum(sums[1][:0])
	return sums, err
}

// failure returns why the mailbox was not read to its end, or nil.
func (s *splitter) failure() error {
	if errors.Is(s.err, io.EOF) {
		return nil
	}
	return s.err
}

// A reading reports the messages of one container's mailboxes.
type reading struct {
	index *index
	out   extract.Output
	// mailboxes counts the members of a ZIP that have been reported.
	mailboxes          int
	messages, unproved int
	damage             error
}

func (r *reading) locator(last string) string {
	if r.mailboxes == 0 {
		return last
	}
	return fmt.Sprintf("vault/%d/%s", r.mailboxes, last)
}

func (r *reading) member(f *bundle.File) error {
	r.mailboxes++
	mailbox, err := f.Open()
	if err != nil {
		return err
	}
	defer mailbox.Close()
	f.Take()
	return r.mailbox(mailbox, f.Name+"/")
}

// mailbox gives its children the locators and names that package mbox would.
func (r *reading) mailbox(mailbox io.Reader, folder string) error {
	s := newSplitter(mailbox)
	for number := 1; s.next != ""; number++ {
		name := s.next
		child := extract.Child{
			Locator:  r.locator(strconv.Itoa(number)),
			Path:     fmt.Sprintf("%s%06d.eml", folder, number),
			Declared: "message/rfc822",
			Folder:   r.index.labels(name),
		}
		passed := false
		prove := func(w io.Writer) error {
			passed = true
			sums, err := s.copyMessage(w)
			verdict := r.index.check(name, sums)
			r.messages++
			if verdict != nil {
				r.unproved++
			}
			return cmp.Or(err, verdict)
		}
		if err := r.out.Child(child, prove); err != nil {
			return err
		}
		if !passed {
			// It was stored before a checkpoint, and still counts towards the mailbox's outcome.
			_ = prove(io.Discard)
		}
	}
	r.damage = cmp.Or(r.damage, s.failure())
	return nil
}

func (r *reading) fault() error {
	if r.unproved == 0 {
		return r.damage
	}
	return cmp.Or(r.damage,
		evidence.Partial.Faultf("%d of its %d messages could not be proved against Vault's metadata.", r.unproved, r.messages))
}
