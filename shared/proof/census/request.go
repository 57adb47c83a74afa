package census

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"custody/shared/internal/charset"
)

// MaxRequests bounds a list of lines to be opened, which is held in memory.
const MaxRequests = 100_000

// A Request names lines by their tokens, or by a digest, an item id or a Message-ID
// in their records. It remembers which of the names have been answered.
type Request struct {
	names    []string
	answered map[string]bool
}

// ReadRequest reads a file with a name at the start of each line, as an editor or a
// spreadsheet saves it. Rows copied from the census and the output of sha256sum will do.
func ReadRequest(path string) (*Request, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	request, err := ParseRequest(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return request, nil
}

// ParseRequest is ReadRequest for a stream.
func ParseRequest(r io.Reader) (*Request, error) {
	request := &Request{answered: map[string]bool{}}
	scanner := bufio.NewScanner(charset.NewReader(r))
	for number := 1; scanner.Scan(); number++ {
		// A spreadsheet on a Mac may end its lines with a carriage return alone.
		for line := range strings.SplitSeq(scanner.Text(), "\r") {
			if err := request.add(line); err != nil {
				return nil, fmt.Errorf("line %d: %w", number, err)
			}
		}
	}
	if err := scanner.Err(); err != nil {
		return nil, fmt.Errorf("it is not a list in plain text or CSV: %w", err)
	}
	if len(request.names) == 0 {
		return nil, errors.New("it names nothing")
	}
	return request, nil
}

var (
	hexName   = regexp.MustCompile(`^([0-9a-f]{32}|[0-9a-f]{40}|[0-9a-f]{64})$`)
	messageID = regexp.MustCompile(`(?i)^(?:message-id:\s*)?(<[^<>]+>)`)
)

func (r *Request) add(line string) error {
	line = strings.TrimLeft(strings.TrimSpace(line), `"`)
	first := line
	if end := strings.IndexAny(line, "\",; \t"); end >= 0 {
		first = line[:end]
	}
	name := strings.ToLower(first)
	bracketed := messageID.FindStringSubmatch(line)
	switch {
	case strings.Trim(line, "\",; \t") == "" || name == "token":
		return nil
	case bracketed != nil:
		name = messageName(bracketed[1])
	case strings.Contains(first, "@"):
		name = messageName(first)
	case !Token(name).Valid() && !hexName.MatchString(name):
		return fmt.Errorf("%.60q is not a token, an MD5, SHA-1 or SHA-256, an item id or a Message-ID", line)
	}
	if _, repeated := r.answered[name]; repeated {
		return nil
	}
	if len(r.names) == MaxRequests {
		return fmt.Errorf("an opening takes at most %d names", MaxRequests)
	}
	r.names = append(r.names, name)
	r.answered[name] = false
	return nil
}

// messageName ignores case and brackets, which people and programs both vary.
func messageName(id string) string { return "<" + strings.ToLower(strings.Trim(id, "<> ")) + ">" }

// Match reports whether the request names a line, and marks those names as answered.
func (r *Request) Match(token Token, record Record) bool {
	names := []string{string(token), string(record.ItemID), string(record.SHA256), string(record.SHA1), string(record.MD5)}
	if record.MessageID != "" {
		names = append(names, messageName(record.MessageID))
	}
	matched := false
	for _, name := range names {
		if _, asked := r.answered[name]; asked {
			r.answered[name] = true
			matched = true
		}
	}
	return matched
}

// Unanswered returns the names that nothing has matched, in the order of the file.
func (r *Request) Unanswered() []string {
	return slices.DeleteFunc(slices.Clone(r.names), func(name string) bool { return r.answered[name] })
}
