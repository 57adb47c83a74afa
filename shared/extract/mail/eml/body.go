package eml

import (
	"bytes"
	"cmp"
	"io"
	"slices"
	"strings"

	"custody/shared/internal/charset"
)

// isText reports whether a mail client would show a part of this type in place.
func (p *part) isText() bool {
	switch p.mediaType {
	case "text/plain", "text/html", "text/enriched", "text/richtext", "text/x-amp-html", "text/watch-html", "text/rfc822-headers",
		"message/delivery-status", "message/global-delivery-status", "message/disposition-notification", "message/feedback-report",
		"message/external-body", "message/partial":
		return true
	}
	return false
}

func (p *part) isMarkup() bool {
	return p.isText() && (strings.HasSuffix(p.mediaType, "html") || strings.Contains(p.mediaType, "rich"))
}

func (p *part) inline() bool { return p.name == "" && p.disposition != "attachment" }

// rank orders the versions in a multipart/alternative by package mailtext's rule.
func (p *part) rank() (best int) {
	switch {
	case p.parts != nil:
		for _, inner := range p.parts {
			best = max(best, inner.rank())
		}
		return best
	case !p.isText() || !p.inline():
		return 0
	case p.mediaType == "text/html":
		return 3
	case p.mediaType == "text/plain":
		return 2
	}
	return 1
}

// sort puts each leaf under p in m.texts, m.alternatives or m.files. Texts is
// the list for the leaves that are shown in place, or nil if none are.
func (m *message) sort(p *part, texts *[]*part) {
	switch {
	case p.parts == nil && texts != nil && p.isText() && p.inline():
		*texts = append(*texts, p)
	case p.parts == nil:
		if p.name != "" || p.absent != "" || !p.source.Blank(p.body) {
			m.files = append(m.files, p)
		}
	case p.mediaType == "multipart/alternative" && texts != nil:
		best := slices.MaxFunc(p.parts, func(a, b *part) int { return cmp.Compare(a.rank(), b.rank()) })
		for _, inner := range p.parts {
			if inner == best {
				m.sort(inner, texts)
			} else {
				m.sort(inner, &m.alternatives)
			}
		}
	default:
		for _, inner := range p.parts {
			// In a saved page, the frames and other resources follow the page itself.
			m.sort(inner, texts)
			if m.page && len(m.texts) > 0 {
				texts = nil
			}
		}
	}
}

// writeBody writes the body to m.text, then whatever else says more than it.
func (m *message) writeBody() error {
	for _, p := range m.texts {
		if err := m.writeText(&m.text, p); err != nil {
			return err
		}
	}
	for _, p := range slices.Concat(m.alternatives, m.asides) {
		if err := m.text.Alternative(func(w io.Writer) error { return m.writeText(w, p) }); err != nil {
			return err
		}
	}
	m.text.Links(m.info.Links)
	return m.text.Close()
}

func (m *message) writeText(w io.Writer, p *part) error {
	declared := charset.Lookup(parameter(p.contentType, "charset"))
	source := m.content.open(p)
	defer func() {
		if source.decoder.Damaged() {
			m.damage("The body's transfer encoding is damaged, so some text may be wrong or missing.")
		}
	}()
	if p.isMarkup() {
		info, err := m.html.Convert(w, source, declared)
		m.charset = m.charset.Or(info.Charset)
		m.info.Title = cmp.Or(m.info.Title, info.Title)
		m.info.Author = cmp.Or(m.info.Author, info.Author)
		if len(m.info.Links) < maxHeld {
			m.info.Links = append(m.info.Links, info.Links...)
		} else {
			m.limit("The addresses of the message's links come to more than 48 MiB.")
		}
		return err
	}
	// RFC 3676, section 4.2: such text may be broken in the middle of a word.
	rejoin := strings.EqualFold(parameter(p.contentType, "delsp"), "yes")
	m.decoded.Reset(source, declared)
	for ended := true; ; {
		text, err := m.decoded.Next()
		if err != nil {
			m.charset = m.charset.Or(m.decoded.Choice())
			if !ended {
				_, err = io.WriteString(w, "\n")
				return err
			}
			return nil
		}
		if rejoin {
			text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte(" \r\n"), nil), []byte(" \n"), nil)
		}
		const armour = "\n-----BEGIN PGP MESSAGE-----"
		m.encrypted = m.encrypted || bytes.HasPrefix(text, []byte(armour[1:])) || bytes.Contains(text, []byte(armour))
		if _, err := w.Write(text); err != nil {
			return err
		}
		ended = bytes.HasSuffix(text, []byte("\n"))
	}
}
