package nsrl

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"custody/shared/evidence"
	"custody/shared/internal/charset"
)

const longestLine = 1 << 20

// readText reads a table with headings, as NSRLFile.txt is, or a digest a line.
func (s *Search) readText(ctx context.Context) error {
	sum := sha256.New()
	lines := bufio.NewScanner(charset.NewRawReader(io.TeeReader(s.file, sum)))
	lines.Buffer(make([]byte, 256<<10), longestLine)
	lines.Split(splitLines)
	var p parser
	var number int64
	for lines.Scan() {
		number++
		if number%4096 == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		switch digest, usable := p.parse(lines.Bytes()); {
		case digest != nil:
			s.info.Entries++
			if err := s.note(digest); err != nil {
				return err
			}
		case !usable:
			// Ignoring a line can only send more to review, and the report says so.
			s.info.Ignored++
			if s.info.Ignored == 1 {
				s.info.FirstIgnored = number
			}
		}
	}
	if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
		return fmt.Errorf("line %d is longer than 1 MiB, so this is no list of digests", number+1)
	} else if err != nil {
		return err
	}
	if s.info.Entries == 0 {
		return errors.New("it holds no MD5, SHA-1 or SHA-256 digest; give an RDS v3 database, NSRLFile.txt, or one digest a line")
	}
	s.info.Format = "plain digests"
	if p.columns != nil {
		s.info.Format = "table of digests"
	}
	s.info.SHA256 = evidence.DigestOf(sum)
	return nil
}

// splitLines ends a line at LF, CRLF or CR.
func splitLines(data []byte, atEOF bool) (int, []byte, error) {
	end := bytes.IndexByte(data, '\n')
	line := data
	if end >= 0 {
		line = data[:end]
	}
	switch cr := bytes.IndexByte(line, '\r'); {
	case cr >= 0 && cr+1 < len(line):
		return cr + 1, line[:cr], nil
	case end >= 0:
		return end + 1, line, nil
	case atEOF && len(data) > 0:
		return len(data), data, nil
	}
	return 0, nil, nil
}

const separators = ",;\t|"

// A parser reads one line at a time. Once it has met headings it looks under
// those alone, because a file's name can be the digest of something else.
type parser struct {
	separator byte
	// columns are those of SHA-256, SHA-1 and MD5, the strongest first.
	columns []int
	fields  [][]byte
	raw     [sha256.Size]byte
}

// parse returns the line's digest, which is valid until the next call. A line
// without one is usable if it is empty, a comment or headings.
func (p *parser) parse(line []byte) (digest []byte, usable bool) {
	line = bytes.TrimPrefix(line, []byte("\uFEFF"))
	if p.columns != nil {
		p.split(line, p.separator, slices.Max(p.columns)+1)
		for _, column := range p.columns {
			if column < len(p.fields) {
				if digest, ok := parseDigest(p.raw[:0], p.fields[column]); ok {
					return digest, true
				}
			}
		}
	} else if digest, ok := parseDigest(p.raw[:0], plainDigest(line)); ok {
		return digest, true
	}
	rest := bytes.TrimFunc(line, func(r rune) bool { return padding(r) || strings.ContainsRune(separators, r) })
	return nil, len(rest) == 0 || p.headings(line) || rest[0] == '#' || rest[0] == '%'
}

// plainDigest finds the digest at the start of a line, or as BSD's tools put it.
func plainDigest(line []byte) []byte {
	word := bytes.TrimLeftFunc(line, func(r rune) bool { return padding(r) || r == '\\' || strings.ContainsRune(separators, r) })
	if end := bytes.IndexFunc(word, func(r rune) bool { return padding(r) || strings.ContainsRune(separators, r) }); end >= 0 {
		word = word[:end]
	}
	if equals := bytes.LastIndexByte(line, '='); len(word) < 32 && equals >= 0 {
		return bytes.TrimSpace(line[equals+1:])
	}
	return word
}

func padding(r rune) bool { return r == '"' || r == '\'' || unicode.IsSpace(r) }

// headings takes the columns from line, if it names any.
func (p *parser) headings(line []byte) bool {
	if len(line) == 0 {
		return false
	}
	separator := slices.MaxFunc([]byte(separators), func(a, b byte) int {
		return bytes.Count(line, []byte{a}) - bytes.Count(line, []byte{b})
	})
	// Hashdeep puts percent signs before its headings.
	p.split(bytes.TrimLeft(line, "% "), separator, len(line))
	var columns []int
	for _, algorithm := range []string{"sha256", "sha1", "md5", "hash"} {
		if column := slices.IndexFunc(p.fields, func(field []byte) bool { return heading(field) == algorithm }); column >= 0 {
			columns = append(columns, column)
		}
	}
	if columns != nil && len(p.fields) > 1 {
		p.separator = separator
		p.columns = columns
	}
	return columns != nil
}

// heading reduces "SHA-1" and "MD5 Hash" to an algorithm's name.
func heading(field []byte) string {
	name := strings.NewReplacer("-", "", "_", "", " ", "").Replace(strings.ToLower(string(field)))
	if name == "hash" {
		return name
	}
	return strings.TrimSuffix(name, "hash")
}

// split sets fields to at most the first n of line. NSRLFile.txt has stray quotes
// in its names, which come after its digests and so are never reached.
func (p *parser) split(line []byte, separator byte, n int) {
	p.fields = p.fields[:0]
	start := 0
	quoted := false
	for i := 0; i <= len(line) && len(p.fields) < n; i++ {
		switch {
		case i == len(line) || line[i] == separator && !quoted:
			p.fields = append(p.fields, bytes.TrimFunc(line[start:i], padding))
			start = i + 1
		case line[i] == '"':
			quoted = !quoted
		}
	}
}
