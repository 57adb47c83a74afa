package eml

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"strings"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/mail/internal/linereader"
)

const (
	smimeType     = "application/pkcs7-mime"
	signatureType = "application/pkcs7-signature"
)

// unwrap replaces an opaque-signed part (RFC 8551, section 3.5.2) by the entity
// inside it. What cannot be unwrapped here stays a child, for SMIMEFormat.
func (m *message) unwrap(p *part, depth int) {
	c := cms{r: bufio.NewReader(m.content.open(p))}
	switch c.open() {
	case enveloped:
		// An encrypted file beside a readable body is that file's exception alone.
		m.encrypted = m.encrypted || depth == 0 || strings.EqualFold(p.name, "smime.p7m")
	case signed:
		if m.held+p.body.Len() > maxHeld {
			return
		}
		var data bytes.Buffer
		err := c.copyContent(&data)
		if !isEntity(data.Bytes()) {
			return
		}
		if err != nil {
			m.damage("The signed content is damaged or cut short.")
		}
		m.held += int64(data.Len())
		source := linereader.Of(data.Bytes())
		p.parts = []*part{m.readPart(source, source.All(), new(header), p.pathOf(1), "text/plain", depth+1)}
	}
}

func isEntity(data []byte) bool {
	s := countFields(data[:min(len(data), extract.HeadSize)])
	return s.count(contentType) > 0
}

// SMIMEFormat returns the reader of signed or encrypted files (.p7m) and of
// signatures (.p7s). It verifies no signature.
func SMIMEFormat() extract.Format {
	return extract.Format{Name: "smime", Version: 2, Read: readSMIME, Sniff: func(in *extract.Input) (evidence.Type, bool) {
		if len(in.Head) == 0 || in.Head[0] != tagSequence {
			return evidence.Type{}, false
		}
		c := cms{r: bufio.NewReader(bytes.NewReader(in.Head))}
		switch c.open() {
		case signed, enveloped:
			return evidence.Type{MediaType: smimeType, Kind: evidence.Document}, true
		case detached:
			return evidence.Type{MediaType: signatureType, Kind: evidence.Other}, true
		}
		return evidence.Type{}, false
	}}
}

func readSMIME(in *extract.Input, out extract.Output) error {
	c := cms{r: bufio.NewReader(in.Stream())}
	switch c.open() {
	case enveloped:
		return evidence.Encrypted.Faultf("The file is encrypted with S/MIME.")
	case detached:
		return c.writeSigners(out)
	}
	write := c.copyContent
	if in.Size <= maxHeld {
		var data bytes.Buffer
		damage := c.copyContent(&data)
		if isEntity(data.Bytes()) {
			s := countFields(data.Bytes())
			m := message{buffers: new(buffers), held: int64(data.Len()), page: s.count(from, to, subject) == 0}
			if !m.page {
				out.Meta().Kind = evidence.Email
			}
			source := linereader.Of(data.Bytes())
			return cmp.Or(m.read(source, source.All(), out), damage)
		}
		write = func(w io.Writer) error {
			_, err := w.Write(data.Bytes())
			return cmp.Or(err, damage)
		}
	}
	name := in.Name
	if strings.HasSuffix(strings.ToLower(name), ".p7m") {
		name = name[:len(name)-len(".p7m")]
	}
	return out.Child(extract.Child{Locator: "1", Path: cmp.Or(name, "content")}, write)
}
