package tagscan

import (
	"bytes"
	"io"
	"net/url"

	"custody/shared/evidence"
	"custody/shared/extract/internal/mimecodec"
)

// Opaque reports whether a value is a long run of base64, in which no one would
// search for a word. Hexadecimal and long words lack the mix of cases.
func Opaque(value []byte) bool {
	value = bytes.TrimSpace(value)
	if len(value) < 512 {
		return false
	}
	for line := range bytes.Lines(value) {
		for _, c := range bytes.TrimSpace(line) {
			if !alphanumeric(c) && c != '+' && c != '/' && c != '=' {
				return false
			}
		}
	}
	first, _, _ := bytes.Cut(value, []byte("\n"))
	return len(first) >= 60 && bytes.ContainsAny(value, "ghijklmnopqrstuvwxyz") && bytes.ContainsAny(value, "GHIJKLMNOPQRSTUVWXYZ")
}

// DataURL splits a data: URL (RFC 2397) that is in base64.
func DataURL(value []byte) (mediaType string, data []byte, ok bool) {
	value, ok = bytes.CutPrefix(value, []byte("data:"))
	if !ok {
		return "", nil, false
	}
	head, data, ok := bytes.Cut(value, []byte(";base64,"))
	head, _, _ = bytes.Cut(head[:min(len(head), 100)], []byte(";"))
	return string(head), data, ok
}

// WriteBase64 decodes data, which may have the escapes of a URL, to w. It
// returns w's error, or a Fault if data is damaged.
func WriteBase64(w io.Writer, data []byte) error {
	if bytes.IndexByte(data, '%') >= 0 {
		if unescaped, err := url.PathUnescape(string(data)); err == nil {
			data = []byte(unescaped)
		}
	}
	decoder := mimecodec.Decoder{Encoding: mimecodec.Base64}
	if _, err := w.Write(decoder.Append(nil, bytes.Join(bytes.Fields(data), nil))); err != nil || !decoder.Damaged() {
		return err
	}
	return DamagedBase64()
}

// DamagedBase64 returns the Fault of an embedded file that does not decode cleanly.
func DamagedBase64() error {
	return evidence.Partial.Faultf("The file's base64 is damaged, so some bytes may be wrong or missing.")
}

// CutTag returns a Fault if some of the current tag's attributes were dropped.
func (s *Scanner) CutTag() error {
	if len(s.attributes) < maxTag {
		return nil
	}
	return evidence.Limit.Faultf("A tag is longer than 8 MiB and was cut.")
}
