package whatsapp

import (
	"bufio"
	"errors"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"custody/shared/evidence"
	"custody/shared/internal/charset"
)

// maxMessage is far more than WhatsApp lets anyone send.
const maxMessage = 16 << 20

// A message is a line that opens with a stamp, and the lines after it that do not.
type message struct {
	stamp   stamp
	written string
	// sender is empty for a notice on Android.
	sender, text string
	// marked is set if a mark of direction comes before the stamp. On iOS that means a file, in any language.
	marked bool
}

// eachMessage calls visit for each message of a chat. Text before the first stamp is a message with no stamp.
func eachMessage(chat io.Reader, visit func(*message) error) error {
	lines := bufio.NewScanner(charset.NewReader(chat))
	lines.Buffer(nil, maxMessage)
	var m message
	var text strings.Builder
	flush := func() error {
		m.text = strings.TrimRight(text.String(), "\n")
		text.Reset()
		if m.written == "" && strings.TrimSpace(m.text) == "" {
			return nil
		}
		return visit(&m)
	}
	for text.Len() <= maxMessage && lines.Scan() {
		line := lines.Text()
		s, written, rest, ok := cutStamp(line)
		if ok && (m.written == "" || s.shape == m.stamp.shape) {
			if err := flush(); err != nil {
				return err
			}
			m = message{stamp: s, written: written, marked: s.shape.bracketed && startsWithMark(line)}
			m.sender, line = cutSender(rest)
		}
		text.WriteString(line + "\n")
	}
	tooLong := text.Len() > maxMessage || errors.Is(lines.Err(), bufio.ErrTooLong)
	if err := flush(); err != nil {
		return err
	}
	if tooLong {
		return evidence.Limit.Faultf("A message is longer than %d MiB, and the chat was not read past it.", maxMessage>>20)
	}
	return lines.Err()
}

func startsWithMark(text string) bool {
	return strings.HasPrefix(text, leftToRight) || strings.HasPrefix(text, rightToLeft)
}

func cutSender(line string) (sender, text string) {
	const longestName = 100
	name, text, found := strings.Cut(line, ": ")
	if !found {
		name, found = strings.CutSuffix(line, ":")
	}
	// A notice may quote a group's subject, colon and all.
	inQuotation := strings.Count(name, `"`)%2 == 1 || strings.Count(name, "“") > strings.Count(name, "”") && !strings.Contains(name, "„")
	sender = visible(name)
	if !found || inQuotation || sender == "" || utf8.RuneCountInString(name) > longestName {
		return "", line
	}
	return sender, text
}

// visible drops the marks of direction, which would split the words that people search for.
func visible(text string) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if r >= utf8.RuneSelf && strings.ContainsRune(invisible, r) {
			return -1
		}
		return r
	}, text))
}

var (
	// iosFile is "<attached: NAME>" in any language, or the older "NAME <attached>".
	iosFile      = regexp.MustCompile(`<[^<>:：\n]{1,40}[:：][\s\x{A0}]*([^<>/\n]+?)[\s\x{A0}]*>|^([^<>/\n]+\.\w{1,5}) <[^<>:：\n]{1,40}>$`)
	iosName      = regexp.MustCompile(`^\d{8}-`)
	androidFile  = regexp.MustCompile(`^([^/]+?) ?[(（]([^()（）]{1,40})[)）]$`)
	androidName  = regexp.MustCompile(`^[A-Z]{3}-\d{8}-WA\d+`)
	androidMedia = regexp.MustCompile(`^<([\pL\pM' -]*[^\x00-\x7F][\pL\pM' -]*|\pL+ [\pL' -]+)>$`)
)

// A reference is a file that a message may refer to.
type reference struct {
	name string
	// certain is set if WhatsApp wrote the reference. Otherwise it counts only if the file is there.
	certain bool
	// named is not set for a file that was left out of the export, name and all.
	named bool
}

func (m *message) references() []reference {
	if m.sender == "" {
		return nil
	}
	if m.stamp.shape.bracketed {
		return m.iosReferences()
	}
	firstLine, _, _ := strings.Cut(m.text, "\n")
	if !strings.ContainsAny(firstLine, ">)）") {
		return nil
	}
	line := visible(firstLine)
	if match := androidFile.FindStringSubmatch(line); match != nil {
		certain := strings.HasPrefix(firstLine, leftToRight) || saysAttached(match[2]) || androidName.MatchString(match[1])
		if certain || strings.Contains(match[1], ".") {
			return []reference{{name: match[1], certain: certain, named: true}}
		}
	}
	if androidMedia.MatchString(line) {
		return []reference{{name: strings.Trim(line, "<>"), certain: true}}
	}
	return nil
}

func (m *message) iosReferences() (all []reference) {
	if strings.Contains(m.text, "<") {
		for _, match := range iosFile.FindAllStringSubmatch(visible(m.text), -1) {
			name := match[1] + match[2]
			all = append(all, reference{name: name, certain: m.marked || iosName.MatchString(name), named: true})
		}
	}
	// WhatsApp's own words, such as "image omitted", follow a mark too.
	if all == nil && m.marked && strings.ContainsAny(m.text, leftToRight+rightToLeft) {
		const longest = 100
		lines := strings.Split(visible(m.text), "\n")
		name := []rune(lines[len(lines)-1])
		all = append(all, reference{name: string(name[max(0, len(name)-longest):]), certain: true})
	}
	return all
}

// isWhatsAppsWords reports whether iOS marks the text as its own, although it bears a person's name.
func (m *message) isWhatsAppsWords() bool {
	return m.stamp.shape.bracketed && !m.marked &&
		(strings.HasPrefix(m.text, leftToRight) || m.stamp.rightToLeft && strings.HasPrefix(m.text, rightToLeft))
}
