package eml

import (
	"bytes"
	"math/bits"
	"path"
	"strconv"
	"strings"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/mail/internal/linereader"
)

const (
	mailType = "message/rfc822"
	emlxType = "message/x-emlx"
	pageType = "multipart/related"
)

// emlxLength reads the first line of an emlx file: the length of the message,
// which a property list follows.
func emlxLength(head []byte) (length int64, lineSize int) {
	line, rest, _ := bytes.Cut(head, []byte("\n"))
	if len(line) == 0 || len(line) > 16 || line[0] < '1' || line[0] > '9' {
		return 0, 0
	}
	length, err := strconv.ParseInt(string(bytes.TrimSpace(line)), 10, 64)
	if _, _, isField := cutField(rest); err != nil || !isField {
		return 0, 0
	}
	return length, len(line) + 1
}

// locate returns where the message lies in the file, and whether all of it is there.
func locate(head []byte, size int64) (s linereader.Span, whole bool) {
	if length, start := emlxLength(head); start > 0 {
		end := int64(start) + length
		return linereader.Span{Start: int64(start), End: min(end, size)}, end <= size
	}
	rest := bytes.TrimPrefix(head, []byte("\xEF\xBB\xBF"))
	// Blank lines are skipped only before a field. Otherwise the header is empty.
	trimmed := bytes.TrimLeft(rest, "\r\n")
	if f, _, _ := cutField(trimmed); f != unknown {
		rest = trimmed
	}
	if _, _, isField := cutField(rest); !isField && bytes.HasPrefix(rest, []byte("From ")) {
		_, rest, _ = bytes.Cut(rest, []byte("\n"))
	}
	return linereader.Span{Start: int64(len(head) - len(rest)), End: size}, true
}

// fieldCounts is what the header lines at the start of a file add up to.
type fieldCounts struct {
	seen                      uint32
	transport, unknown, stray int
	addressed, mime, saved    bool
}

func (s *fieldCounts) count(fields ...field) int {
	var mask uint32
	for _, f := range fields {
		mask |= 1 << f
	}
	return bits.OnesCount32(s.seen & mask)
}

func countFields(head []byte) (s fieldCounts) {
	for line := range bytes.Lines(head) {
		f, value, ok := cutField(line)
		switch {
		case empty(line), !ok && s.seen == 0, s.stray > 4:
			return s
		case folded(line):
			continue
		case !ok:
			s.stray++
			continue
		case f.showsTravel():
			s.transport++
		case f == unknown:
			s.unknown++
		case f == from:
			s.addressed = bytes.Contains(value, []byte("@"))
			s.saved = bytes.Contains(value, []byte("Saved by "))
		case f == contentType:
			value = bytes.ToLower(value)
			s.mime = bytes.Contains(value, []byte("multipart/")) || bytes.Contains(value, []byte("pkcs7-mime"))
		}
		s.seen |= 1 << f
	}
	return s
}

func sniff(in *extract.Input) (evidence.Type, bool) {
	mail := evidence.Type{MediaType: mailType, Kind: evidence.Email}
	head := linereader.PlainHead(in)
	at, _ := locate(head, in.Size)
	head = head[at.Start:]
	s := countFields(head)
	declared := strings.HasPrefix(in.Declared, mailType)
	if s.seen == 0 {
		// Some senders give this type to an attached Outlook file.
		return mail, declared && bytes.IndexByte(head[:min(len(head), 512)], 0) < 0
	}
	if _, start := emlxLength(in.Head); start > 0 {
		mail.MediaType = emlxType
	}
	suffix := strings.ToLower(path.Ext(in.Name))
	named := suffix == ".eml" || suffix == ".emlx"
	people := s.count(from, to, cc, bcc, sender)
	basics := s.count(from, to, cc, subject, date)
	entity := s.mime || s.transport > 0 && s.count(contentType) > 0
	switch {
	case declared:
		return mail, true
	case entity && (s.saved && !s.addressed || s.count(snapshotLocation) > 0),
		entity && !named && people == 0 && s.transport <= 1 && s.count(messageID) == 0 && (basics == 0 || strings.HasPrefix(suffix, ".mht")):
		return evidence.Type{MediaType: pageType, Kind: evidence.Document}, true
	case entity, s.transport > 1, s.transport > 0 && basics > 0, named && s.transport+basics > 0:
		return mail, true
	}
	// A memo or a printed mail has lines such as "Sent:" that would be lost here.
	return mail, s.addressed && basics >= 3 && s.unknown+s.stray == 0
}
