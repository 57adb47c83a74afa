package convert

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"html"
	"io"
	"net/url"
	"slices"
	"strings"
	"time"

	// A worker's container may have no time zone database of its own.
	_ "time/tzdata"

	"github.com/jhillyerd/enmime/v2"

	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/extract/mail/msg"
)

// maxMail is the size of the largest message that is opened for its formatting.
const maxMail = 64 << 20

// InZone returns an item's text with the time in a mail's header block put in zone,
// so that the text agrees with the load file.
func InZone(text io.Reader, item *evidence.Record, zone *time.Location) io.Reader {
	if item.EmailSent.IsZero() {
		return text
	}
	const longestHeader = 1 << 20
	line := func(zone *time.Location) string {
		return "Sent: " + item.EmailSent.In(zone).Format(time.RFC3339) + "\n"
	}
	in := bufio.NewReader(text)
	var header bytes.Buffer
	for header.Len() < longestHeader {
		next, err := in.ReadString('\n')
		if next == line(time.UTC) {
			next = line(zone)
		}
		header.WriteString(next)
		if err != nil {
			return io.MultiReader(&header, failingReader{err})
		}
		if next == "\n" {
			break
		}
	}
	return io.MultiReader(&header, in)
}

type failingReader struct{ err error }

func (r failingReader) Read([]byte) (int, error) { return 0, r.err }

// mail lays out a message: the header block of its text, the names of its
// attachments, and its HTML if that says all that its text says.
func (s *Source) mail(ctx context.Context, text string) (*Result, error) {
	zone, err := time.LoadLocation(s.Layout.TimeZone)
	if err != nil {
		return nil, err
	}
	zoned, err := io.ReadAll(InZone(strings.NewReader(text), s.Item, zone))
	if err != nil {
		return nil, err
	}
	// The first line break stands for the end of a header block that is empty.
	header, body, _ := strings.Cut("\n"+string(zoned), "\n\n")
	if len(s.Layout.Attachments) > 0 {
		header += "\nAttachments: " + strings.Join(strings.Fields(strings.Join(s.Layout.Attachments, "; ")), " ")
	}
	header = strings.TrimPrefix(header, "\n")
	text = header + "\n\n" + body

	message := s.openMessage()
	if message == nil || message.HTML == "" {
		return s.text(ctx, text+picturesNotShown(message))
	}
	page := sanitise(message.HTML, func(address string) []byte { return s.picture(message, address) })
	if !page.says(body) {
		return s.text(ctx, text+picturesNotShown(message))
	}
	var top strings.Builder
	for line := range strings.Lines(header) {
		label, value, _ := strings.Cut(html.EscapeString(line), ":")
		fmt.Fprintf(&top, "<b>%s:</b>%s<br>", label, value)
	}
	path, err := s.html(ctx, "<p>"+top.String()+"</p><hr>"+page.markup.String())
	return &Result{Path: path, Shown: text}, err
}

// picturesNotShown returns a line for each picture in the body of a message that is drawn
// from its text. The header does not name these, so they would leave no trace.
func picturesNotShown(message *enmime.Envelope) string {
	if message == nil {
		return ""
	}
	pictures := message.Root.DepthMatchAll(func(p *enmime.Part) bool {
		return strings.HasPrefix(p.ContentType, "image/") && (p.Disposition == "inline" || p.Disposition == "" && p.ContentID != "")
	})
	return strings.Repeat("\n[picture not shown]", len(pictures))
}

// openMessage returns nil if the message cannot be opened. Its text then stands for it.
func (s *Source) openMessage() (message *enmime.Envelope) {
	if s.Content.Size() > maxMail {
		return nil
	}
	// One damaged message must not end a worker that has others in hand.
	defer func() {
		if recover() != nil {
			message = nil
		}
	}()
	var mime io.Reader = store.Stream(s.Content)
	if s.Item.MediaType == "application/vnd.ms-outlook" {
		var rendition bytes.Buffer
		if err := msg.WriteRendition(&rendition, s.Content, s.Content.Size()); err != nil {
			return nil
		}
		mime = &rendition
	}
	message, err := enmime.NewParser(enmime.DisableTextConversion(true)).ReadEnvelope(mime)
	if err != nil {
		return nil
	}
	return message
}

// picture returns the part of a message that an address names, if it may be shown.
func (s *Source) picture(message *enmime.Envelope, address string) []byte {
	id, inMessage := strings.CutPrefix(address, "cid:")
	if !inMessage {
		return s.inlineData(address)
	}
	if unescaped, err := url.PathUnescape(id); err == nil {
		id = unescaped
	}
	part := message.Root.DepthMatchFirst(func(p *enmime.Part) bool { return p.ContentID == id })
	if part == nil || slices.Contains(s.Layout.Hidden, evidence.SumSHA256(part.Content)) {
		return nil
	}
	// Two parsers may decode a damaged part differently, and then its digest proves nothing.
	if len(s.Layout.Hidden) > 0 && len(part.Errors) > 0 {
		return nil
	}
	return part.Content
}
