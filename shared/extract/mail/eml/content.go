package eml

import (
	"bytes"
	"io"

	"custody/shared/evidence"
	"custody/shared/extract/internal/mimecodec"
	"custody/shared/extract/mail/internal/linereader"
)

// A content reads the body of one part with its transfer encoding undone.
type content struct {
	source  *linereader.Window
	rest    linereader.Span
	decoder mimecodec.Decoder
	store   []byte
	ready   []byte
}

func (c *content) open(p *part) *content {
	*c = content{source: p.source, rest: p.body, store: c.store}
	c.decoder = mimecodec.Decoder{Encoding: p.encoding, Text: p.isText() && p.inline()}
	return c
}

// next returns some decoded bytes, or none at the end.
func (c *content) next() []byte {
	if c.decoder.Encoding == mimecodec.Identity {
		view := c.source.View(c.rest)
		c.rest.Start += int64(len(view))
		return view
	}
	c.store = c.store[:0]
	for len(c.store) < linereader.Reach/2 && c.rest.Len() > 0 {
		line := c.source.Line(c.rest)
		if len(line) == linereader.Reach && line[len(line)-1] != '\n' && c.decoder.Encoding == mimecodec.QuotedPrintable {
			if i := bytes.IndexByte(line[len(line)-2:], '='); i >= 0 {
				line = line[:len(line)-2+i]
			}
		}
		c.rest.Start += int64(len(line))
		c.store = c.decoder.Append(c.store, line)
	}
	return c.store
}

func (c *content) Read(p []byte) (int, error) {
	if len(c.ready) == 0 {
		c.ready = c.next()
		if len(c.ready) == 0 {
			return 0, io.EOF
		}
	}
	n := copy(p, c.ready)
	c.ready = c.ready[n:]
	return n, nil
}

func (c *content) copyTo(w io.Writer) error {
	for data := c.next(); len(data) > 0; data = c.next() {
		if _, err := w.Write(data); err != nil {
			return err
		}
	}
	if c.decoder.Damaged() {
		return evidence.Partial.Faultf("The attachment's transfer encoding is damaged, so some bytes may be wrong or missing.")
	}
	return nil
}

// decodeInMemory replaces p's body by its decoded bytes, if there is room for them.
func (m *message) decodeInMemory(p *part) bool {
	if m.held+p.body.Len() > maxHeld {
		return false
	}
	var data bytes.Buffer
	if m.content.open(p).copyTo(&data) != nil {
		return false
	}
	m.held += int64(data.Len())
	p.source = linereader.Of(data.Bytes())
	p.encoding = mimecodec.Identity
	p.body = p.source.All()
	return true
}
