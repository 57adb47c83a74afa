package mapi

import (
	"bytes"
	"cmp"
	"fmt"
	"hash/crc32"
	"io"
	"strconv"
	"strings"
	"time"

	"custody/shared/extract/mail/eml"
)

// A Renderer writes messages as EML files. The bytes depend on the message
// alone. It keeps its buffer from one to the next, and the zero value is ready.
type Renderer struct{ mimeWriter }

// Render writes m, noting the folder that held it if there is one. It writes
// all that can be read, and returns w's error or else the Fault of m.Reading.
func (r *Renderer) Render(w io.Writer, m *Message, folder string) error {
	r.to = w
	r.err = nil
	r.field("X-Custody-Folder", strings.TrimSuffix(folder, "/"))
	r.message(m)
	return cmp.Or(r.flush(), m.Reading.Fault())
}

func (r *Renderer) message(m *Message) {
	e := m.envelope()
	kind := m.Kind()
	b := m.body(kind)
	r.header(m, &e, kind, &b)
	if m.isSecured(&b) {
		r.secured(m)
		return
	}
	// The depth sets our own boundaries apart. The checksum does so for those of
	// another rendition, which could come back inside a signed message.
	boundary := boundaryMark + strconv.Itoa(m.Reading.depth) + "_" +
		strconv.FormatUint(uint64(crc32.ChecksumIEEE([]byte(e.messageID+e.subject))), 16)

	var inline, attached []func()
	for i := range m.Attachments {
		if m.Attachments[i].Message != nil {
			attached = append(attached, func() { r.attachedMessage(m, i) })
		} else if f := m.file(i); m.isInline(&b, i, f) {
			inline = append(inline, func() { r.file(m, i, f, "inline") })
		} else {
			attached = append(attached, func() { r.file(m, i, f, "attachment") })
		}
	}
	r.multipart("mixed", boundary, attached, func() {
		r.multipart("related", boundary, inline, func() { r.body(&b, boundary) })
	})
}

// isInline reports whether attachment i, which f describes, is shown as part of the body.
func (m *Message) isInline(b *body, i int, f file) bool {
	return m.Attachments[i].Inline || b.shows(f.contentID, len(m.Attachments))
}

// shows reports whether the HTML shows the attachment with this Content-ID.
func (b *body) shows(contentID string, attachments int) bool {
	// Past this much searching, to be listed as an attachment does no harm.
	const maxSearch = 256 << 20
	return contentID != "" && len(b.html) < maxSearch/attachments && bytes.Contains(b.html, []byte("cid:"+contentID))
}

// multipart writes first alone if there is no other part.
func (r *Renderer) multipart(subtype, boundary string, others []func(), first func()) {
	if len(others) == 0 {
		first()
		return
	}
	boundary += "_" + subtype
	r.put("Content-Type: multipart/", subtype, ";", crlf, ` boundary="`, boundary, `"`, crlf, crlf, "--", boundary, crlf)
	first()
	for _, part := range others {
		if r.err != nil {
			return
		}
		r.put(crlf, "--", boundary, crlf)
		part()
	}
	r.put(crlf, "--", boundary, "--", crlf)
}

func (r *Renderer) body(b *body, boundary string) {
	var versions []func()
	add := func(mediaType string, data []byte) {
		versions = append(versions, func() {
			r.put("Content-Type: ", mediaType, crlf)
			r.text(data)
		})
	}
	if len(b.plain) > 0 || len(b.html) == 0 {
		add("text/plain; charset=utf-8", b.plain)
	}
	if len(b.rich) > 0 {
		add("text/plain; charset=utf-8", b.rich)
	}
	if len(b.html) > 0 && b.htmlDecoded {
		add("text/html; charset=utf-8", b.html)
	} else if len(b.html) > 0 {
		add("text/html", b.html)
	}
	r.multipart("alternative", boundary, versions[1:], versions[0])
}

func (r *Renderer) file(m *Message, i int, f file, disposition string) {
	// MIME forbids encoding these types, and only encoding keeps the bytes exact.
	if f.mediaType == "" || strings.HasPrefix(f.mediaType, "message/") || strings.HasPrefix(f.mediaType, "multipart/") {
		f.mediaType = "application/octet-stream"
	}
	r.put("Content-Type: ", f.mediaType, crlf, "Content-Disposition: ", disposition)
	r.parameter("filename", f.name)
	if !f.created.IsZero() {
		r.parameter("creation-date", f.created.Format(time.RFC1123Z))
	}
	if !f.modified.IsZero() {
		r.parameter("modification-date", f.modified.Format(time.RFC1123Z))
	}
	r.put(crlf)
	if f.contentID != "" {
		r.identifiers("Content-ID", "<"+f.contentID+">")
	}
	r.field("Content-Location", f.location)
	r.lost(m, i, r.base64(f.data))
}

func (r *Renderer) lost(m *Message, attachment int, cause error) {
	if cause != nil && r.err == nil {
		m.Reading.Lost(fmt.Sprintf("Attachment %d", attachment+1), cause)
	}
}

func (r *Renderer) attachedMessage(m *Message, i int) {
	inner, err := m.open(&m.Attachments[i])
	if err != nil {
		f := m.file(i)
		f.data = Failing(err)
		r.file(m, i, f, "attachment")
		return
	}
	r.put("Content-Type: ", eml.RenditionType, crlf, "Content-Disposition: attachment")
	r.parameter("filename", inner.Child("").Path)
	r.put(crlf, "Content-Transfer-Encoding: 8bit", crlf, crlf)
	r.message(inner)
}

// isSecured reports whether the message's content is the S/MIME entity that
// Outlook keeps as its only attachment, [MS-OXOSMIME] 2.1.
func (m *Message) isSecured(b *body) bool {
	if len(m.Attachments) != 1 || m.Attachments[0].Data == nil {
		return false
	}
	// Only a clear-signed message's body is sure to be a copy of what the entity holds.
	class := strings.ToUpper(m.Text(MessageClass))
	bodiless := len(b.plain)+len(b.html) == 0
	if m.isClearSigned() {
		return bodiless || strings.Contains(class, ".SMIME.MULTIPARTSIGNED")
	}
	return bodiless && strings.Contains(class, ".SMIME")
}

func (m *Message) isClearSigned() bool {
	tag := strings.ToLower(m.textOf(m.Attachments[0].Properties, AttachMIMETag))
	return strings.HasPrefix(tag, "multipart/signed")
}

func (r *Renderer) secured(m *Message) {
	data := m.Attachments[0].Data
	if !m.isClearSigned() {
		r.file(m, 0, file{name: "smime.p7m", mediaType: "application/pkcs7-mime", data: data}, "attachment")
		return
	}
	// The entity brings its own Content-Type, and any change would break its signature.
	r.lost(m, 0, data(&r.mimeWriter))
}
