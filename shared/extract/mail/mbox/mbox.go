// Package mbox splits a Unix mailbox (RFC 4155) into its messages. One set of
// rules serves mboxo, mboxrd, mboxcl and mboxcl2, since a file does not say
// which it is.
package mbox

import (
	"bytes"
	"fmt"
	"io"
	"path"
	"strconv"
	"strings"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/mail/internal/linereader"
)

// Format returns the reader. It must be asked before the reader of mail.
func Format() extract.Format {
	return extract.Format{Name: "mbox", Version: 2, Sniff: sniff, Read: read}
}

func firstLine(head []byte) int {
	return len(head) - len(bytes.TrimLeft(bytes.TrimPrefix(head, []byte("\xEF\xBB\xBF")), "\r\n"))
}

func sniff(in *extract.Input) (evidence.Type, bool) {
	typ := evidence.Type{MediaType: "application/mbox", Kind: evidence.Container}
	head := linereader.PlainHead(in)
	if strings.HasPrefix(in.Declared, "message/rfc822") || !separates(head[firstLine(head):], true) {
		return typ, false
	}
	if !strings.EqualFold(path.Ext(in.Name), ".eml") {
		return typ, true
	}
	// A single saved message often keeps its "From " line, so it takes a second.
	in, err := linereader.Plain(in)
	if err != nil {
		return typ, false
	}
	var file linereader.Window
	file.Reset(in)
	first := linereader.Span{Start: int64(firstLine(in.Head)), End: in.Size}
	first.Start += int64(len(file.Line(first)))
	return typ, nextMessage(&file, first) < in.Size
}

func read(stored *extract.Input, out extract.Output) error {
	in, err := linereader.Plain(stored)
	if err != nil {
		return err
	}
	var file linereader.Window
	file.Reset(in)
	var unquoted []byte
	for at, number := int64(firstLine(in.Head)), 1; at < in.Size && file.Err() == nil; number++ {
		message := linereader.Span{Start: at, End: in.Size}
		message.Start += int64(len(file.Line(message)))
		at = nextMessage(&file, message)
		message.End = at
		// The blank line before a separator is the mailbox's, not the message's.
		if trimmed := file.Chomp(message); file.Chomp(trimmed) != trimmed {
			message = trimmed
		}
		child := extract.Child{
			Locator:   strconv.Itoa(number),
			Path:      fmt.Sprintf("%06d.eml", number),
			Size:      message.Len(),
			Declared:  "message/rfc822",
			Rendition: in != stored,
		}
		if err := out.Child(child, func(w io.Writer) error { return unquote(w, &file, message, &unquoted) }); err != nil {
			return err
		}
	}
	return file.Err()
}

// unquote copies a message, taking one ">" from each line that matches ^>+From.
func unquote(w io.Writer, file *linereader.Window, s linereader.Span, buffer *[]byte) error {
	if file.Index(s, []byte(">From ")) < 0 {
		return file.Copy(w, s)
	}
	for lineStart := true; s.Len() > 0; {
		line := file.Line(s)
		s.Start += int64(len(line))
		if lineStart && line[0] == '>' && bytes.HasPrefix(bytes.TrimLeft(line, ">"), []byte("From ")) {
			line = line[1:]
		}
		lineStart = line[len(line)-1] == '\n'
		*buffer = append(*buffer, line...)
		if len(*buffer) >= linereader.Reach || s.Len() == 0 {
			_, err := w.Write(*buffer)
			*buffer = (*buffer)[:0]
			if err != nil {
				return err
			}
		}
	}
	return file.Err()
}
