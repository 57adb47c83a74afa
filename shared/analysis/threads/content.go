package threads

import (
	"bytes"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"custody/shared/analysis"
	"custody/shared/evidence"
)

// content is a mail as it is compared. Each run of words has a space before every word
// and one at its end, so that finding one run in another never splits a word.
type content struct {
	Body string
	// Rest has a run for each line after the body: a link's target, or part of another version.
	Rest []string `json:",omitempty"`
	// Subject is without its Re: and Fw:.
	Subject     string
	From        string
	Sent        int64
	Attachments []evidence.Digest `json:",omitempty"`
	Reason      reason

	// IsReply is set if its subject or its body shows that it answers or forwards something.
	IsReply bool
	// Own has the first words that it does not quote. Quotes has the start of each quotation.
	Own    string
	Quotes []quotation `json:",omitempty"`
}

// A quotation is the first words of a passage that a mail quotes.
type quotation struct {
	Words string
	// Marked is set if its lines start with >. The others follow a line such as "Original Message".
	Marked bool
}

const (
	maxOwnBytes = 8 << 10
	maxQuotes   = 20
	// An unmarked quotation starts with its mail's headers, so more of it is kept.
	markedQuoteBytes   = 250
	unmarkedQuoteBytes = 1500
)

var (
	// replyPrefix matches Re:, Fw: and their translations, with any counter.
	replyPrefix = regexp.MustCompile(`(?i)(?:^|\s)(?:re|fwd?|aw|wg|sv|vs|vb|rv|res|enc|tr|r|i|rif|antw|odp|回复|答复|回覆|转发|轉寄)` +
		`\s?(?:\[\d+\]|\(\d+\))?\s?[:：]`)
	listTag = regexp.MustCompile(`^\s*\[[^\]]*\]`)
	// quotedHeader matches the first line of what Outlook, Notes and others put above a mail that they quote.
	quotedHeader = regexp.MustCompile(`(?i)^(?:-{2,} ?(?:original|forwarded|urspr|message d|mensaje|messaggio|oorspr)|` +
		`\*?(?:from|von|de|da|van|från|fra|od|发件人|差出人) ?[:：]|begin forwarded|on .{6,} wrote:$)`)
	// addedByQuoting matches what Outlook adds when it turns HTML into plain text.
	addedByQuoting = regexp.MustCompile(`\[cid:[^\]\s]*\]|([^\s<>\[\]"]*) ?(?:<mailto:([^>\s]+)>|\[mailto:([^\]\s]+)\])`)
)

func readContent(ctx context.Context, source analysis.Source, f *analysis.Family) (*content, error) {
	head := f.Documents[0].Record
	subject, isReply := trimSubject(head.EmailSubject)
	c := &content{
		Subject: string(appendWords(nil, []byte(subject))) + " ",
		From:    head.EmailFrom, Sent: head.EmailSent.Unix(), IsReply: isReply,
	}
	if head.EmailSent.IsZero() {
		c.Reason = draft
	}
	for _, d := range f.Documents {
		if d.Record.Status != evidence.Extracted || d.Record.SHA256 == "" {
			c.Reason = unread
		}
		if d.Record != head {
			c.Attachments = append(c.Attachments, d.Record.SHA256)
		}
	}
	slices.Sort(c.Attachments)
	body, rest, err := analysis.ReadMail(ctx, source, head)
	if errors.Is(err, analysis.ErrTooLong) || errors.Is(err, analysis.ErrDamaged) && head.WrittenOff != "" {
		c.Reason = unread
	} else if err != nil {
		return nil, err
	}
	if len(body) == 0 {
		body, rest = rest, nil
	}
	c.readBody(dropAdditions(body))
	for line := range bytes.Lines(dropAdditions(rest)) {
		if words := appendWords(nil, unquote(line)); len(words) > 0 {
			c.Rest = append(c.Rest, string(words)+" ")
		}
	}
	return c, nil
}

// dropAdditions removes a picture's cid, and a mailto that only repeats the address before it.
func dropAdditions(text []byte) []byte {
	if !bytes.Contains(text, []byte("[cid:")) && !bytes.Contains(text, []byte("mailto:")) {
		return text
	}
	return addedByQuoting.ReplaceAllFunc(text, func(found []byte) []byte {
		parts := addedByQuoting.FindSubmatch(found)
		if len(parts[2])+len(parts[3]) == 0 || bytes.EqualFold(parts[1], parts[2]) || bytes.EqualFold(parts[1], parts[3]) {
			return parts[1]
		}
		return found
	})
}

func (c *content) readBody(text []byte) {
	all := make([]byte, 0, len(text)+2)
	var own []byte
	// inQuote is set within a marked quotation, and belowHeader from a quoted header to the end.
	var inQuote, belowHeader bool
	for line := range bytes.Lines(text) {
		line = bytes.TrimSpace(line)
		start := len(all)
		all = appendWords(all, unquote(line))
		words := all[start:]
		marked := bytes.HasPrefix(line, []byte(">"))
		switch {
		case len(words) == 0:
			continue
		case belowHeader && !marked:
			c.addToQuote(words, unmarkedQuoteBytes)
		case marked:
			if !inQuote {
				c.startQuote(true)
			}
			c.addToQuote(words, markedQuoteBytes)
		case isQuotedHeader(line):
			// After "On Monday, Ann wrote:" the lines may be marked, with answers between them.
			belowHeader = true
			c.startQuote(false)
		case len(own) < maxOwnBytes:
			own = append(own, words...)
		}
		inQuote = marked
		belowHeader = belowHeader && !marked
	}
	c.Body = string(append(all, ' '))
	c.Own = string(own)
}

func isQuotedHeader(line []byte) bool {
	// Most lines are ruled out before the slower expression is tried.
	return (line[0] == '-' || bytes.ContainsAny(line, ":：")) && quotedHeader.Match(line)
}

func (c *content) startQuote(marked bool) {
	c.IsReply = true
	if len(c.Quotes) < maxQuotes {
		c.Quotes = append(c.Quotes, quotation{Marked: marked})
	}
}

func (c *content) addToQuote(words []byte, limit int) {
	q := &c.Quotes[len(c.Quotes)-1]
	if room := limit - len(q.Words); room > 0 {
		q.Words += string(words[:min(room, len(words))])
	}
}

// unquote drops the quote marks at the start of a line.
func unquote(line []byte) []byte {
	return bytes.TrimLeftFunc(line, func(r rune) bool { return r == '>' || unicode.IsSpace(r) })
}

// appendWords adds each word after a space. A word keeps its case, digits and signs.
func appendWords(run, line []byte) []byte {
	for word := range bytes.FieldsSeq(line) {
		run = append(append(run, ' '), word...)
	}
	return run
}

// trimSubject drops the Re: and Fw: at the start of a subject, and among its leading [tags].
func trimSubject(subject string) (trimmed string, isReply bool) {
	for {
		if prefix := replyPrefix.FindStringIndex(subject); prefix != nil && strings.TrimSpace(subject[:prefix[0]]) == "" {
			subject = subject[prefix[1]:]
			isReply = true
		} else if tag := listTag.FindString(subject); tag != "" {
			trimmed += tag + " "
			subject = subject[len(tag):]
		} else {
			return trimmed + subject, isReply
		}
	}
}

// subjectKey is the same for the subjects of a mail and its replies. It is empty if they are.
func subjectKey(subject string) evidence.Digest {
	subject, _ = trimSubject(subject)
	for listTag.MatchString(subject) {
		subject = listTag.ReplaceAllString(subject, "")
	}
	subject = strings.Join(strings.Fields(strings.ToLower(subject)), "")
	if subject == "" {
		return ""
	}
	return analysis.Sum(subject)
}
