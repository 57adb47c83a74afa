// Package hashlist reads hash lists as collectors write them, and works out
// which uploaded file each entry names.
package hashlist

import (
	"bufio"
	"errors"
	"io"
	"iter"
	"path"
	"strings"

	"custody/shared/evidence"
	"custody/shared/internal/charset"
)

// maxLine is far above any path, and keeps a file that is no list out of memory.
const maxLine = 64 << 10

// An Entry is one line of a list that is not a header, a comment or blank.
type Entry struct {
	Line int64 `json:"line"`
	// Path is the name as listed, with "/" between folders and no leading "./".
	Path string `json:"path,omitempty"`
	evidence.Digests
	// Bare is set when the list's writer left out the folders, so Path is only a name.
	Bare bool `json:"bare,omitempty"`
	// Problem says why the line cannot be used, and then nothing else is set.
	Problem string `json:"problem,omitempty"`
}

// A layout reads the lines of one kind of list. It returns false for a line that
// says nothing of any file.
type layout func(line string) (Entry, bool)

// Read yields the entries of the list called name. An error is r's, and ends
// the sequence.
func Read(name string, r io.Reader) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		in := &lines{r: bufio.NewReader(&sticky{r: charset.NewRawReader(r)})}
		read, titles := chooseLayout(in, isBagItManifest(name))
		bare := false
		for line, ok := in.next(); ok; line, ok = in.next() {
			text := strings.TrimLeft(line.text, " \t\ufeff")
			bare = bare || bareOption.MatchString(text)
			entry := Entry{Problem: "It is too long to be an entry."}
			said := true
			switch {
			case line.tooLong:
			case strings.Trim(text, " \t,;|\"\x1a") == "":
				continue
			case line.number <= titles && !holdsDigest(text):
				continue
			default:
				entry, said = read(line.text)
			}
			// A name may begin with #, so a comment is what is no entry otherwise.
			if !said || entry.Problem != "" && isComment(text) {
				continue
			}
			entry.Line = line.number
			entry.Bare = bare && entry.Problem == "" && !strings.Contains(entry.Path, "/")
			if !yield(entry, nil) {
				return
			}
		}
		if in.err != nil {
			yield(Entry{}, in.err)
		}
	}
}

// isComment tells a comment from the row of a file called, say, "#1 memo.txt".
func isComment(line string) bool {
	rest, marked := strings.CutPrefix(strings.TrimSpace(line), "#")
	return marked && (!strings.ContainsAny(rest, separators) || strings.ContainsAny(rest[:1], "# "+separators))
}

// chooseLayout looks ahead for a header. Titles is how many lines stand above it.
func chooseLayout(in *lines, bagIt bool) (read layout, titles int64) {
	plain := func(line string) (Entry, bool) { return readPlain(line, bagIt) }
	for i := range 100 {
		line, ok := in.peek(i)
		if !ok {
			break
		}
		if strings.HasPrefix(strings.TrimSpace(line.text), "<dfxml") {
			return dfxmlLayout(), line.number - 1
		}
		if screen := screenLayout(line.text); screen != nil && !strings.Contains(line.text, "\t") {
			return screen, 0
		}
		if table := readHeader(line.text); table != nil {
			in.quoted = table.quoted
			return table.read, line.number - 1
		}
		if entry, said := plain(line.text); said && entry.Problem == "" && !strings.HasPrefix(line.text, "#") && i > 10 {
			break
		}
	}
	return plain, 0
}

func isBagItManifest(name string) bool {
	matched, _ := path.Match("*manifest-*.txt", path.Base(name))
	return matched
}

// sticky repeats an error, which bufio reports only once, even to a Peek.
type sticky struct {
	r   io.Reader
	err error
}

func (s *sticky) Read(p []byte) (n int, err error) {
	if s.err == nil {
		n, s.err = s.r.Read(p)
	}
	return n, s.err
}

type line struct {
	number  int64
	text    string
	tooLong bool
}

// lines splits at LF, CRLF or a lone CR.
type lines struct {
	r     *bufio.Reader
	count int64
	ahead []line
	// quoted is set for CSV, where a line break inside quotes belongs to a value.
	quoted bool
	err    error
}

func (l *lines) peek(i int) (line, bool) {
	for len(l.ahead) <= i {
		var text []byte
		c, err := l.r.ReadByte()
		if err != nil {
			l.fail(err)
			return line{}, false
		}
		for ; err == nil && c != '\n' && c != '\r'; c, err = l.r.ReadByte() {
			if len(text) <= maxLine {
				text = append(text, c)
			}
		}
		l.fail(err)
		if l.err != nil {
			return line{}, false
		}
		if next, _ := l.r.Peek(1); c == '\r' && string(next) == "\n" {
			_, _ = l.r.Discard(1)
		}
		l.count++
		l.ahead = append(l.ahead, line{l.count, string(text), len(text) > maxLine})
	}
	return l.ahead[i], true
}

func (l *lines) fail(err error) {
	if !errors.Is(err, io.EOF) && l.err == nil {
		l.err = err
	}
}

func (l *lines) next() (line, bool) {
	first, ok := l.peek(0)
	if !ok {
		return first, false
	}
	used := 1
	if l.quoted && strings.Count(first.text, `"`)%2 == 1 {
		// Join only what closes the quote without swallowing another entry.
		joined := first.text
		for i := 1; i < 10; i++ {
			more, ok := l.peek(i)
			if !ok || holdsDigest(joined) && holdsDigest(more.text) {
				break
			}
			joined += "\n" + more.text
			if strings.Count(joined, `"`)%2 == 0 {
				first.text = joined
				used = i + 1
				break
			}
		}
	}
	l.ahead = l.ahead[used:]
	return first, true
}
