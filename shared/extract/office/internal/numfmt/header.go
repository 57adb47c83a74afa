package numfmt

import "bytes"

// HeaderText removes in place the & codes of a sheet's header or footer
// (ECMA-376 Part 1, 18.3.1.39; [MS-XLS] 2.4.136).
func HeaderText(text []byte) []byte {
	out := text[:0]
	for len(text) > 0 {
		if text[0] != '&' || len(text) == 1 {
			out = append(out, text[0])
			text = text[1:]
			continue
		}
		code := text[1]
		text = text[2:]
		switch {
		case code == '&':
			out = append(out, '&')
		case code == '"': // a font
			_, text, _ = bytes.Cut(text, []byte(`"`))
		case code == 'K': // a colour
			text = text[min(len("RRGGBB"), len(text)):]
		case code >= '0' && code <= '9': // a size
			text = bytes.TrimLeft(text, "0123456789")
		case bytes.IndexByte([]byte("LCRPNDTAFZG"), code) >= 0: // a section or a field
			out = append(out, ' ')
		case code < 'A' || code > 'Z':
			out = append(out, '&', code)
		}
	}
	return bytes.TrimSpace(out)
}
