package plain

import (
	"bytes"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

// An unescaper resolves the escapes of JSON strings (RFC 8259, section 7), which
// would otherwise hide from a search each accented word and each line's first.
type unescaper struct {
	// held is an escape that the last run cut.
	held []byte
	out  []byte
}

func (u *unescaper) convert(run []byte) []byte {
	if len(u.held) > 0 {
		run = append(u.held, run...)
		u.held = nil
	}
	for u.out = u.out[:0]; ; {
		i := bytes.IndexByte(run, '\\')
		if i < 0 {
			u.out = append(u.out, run...)
			return u.out
		}
		u.out = append(u.out, run[:i]...)
		run = run[i:]
		r, size := unescape(run)
		if size == 0 {
			u.held = bytes.Clone(run)
			return u.out
		}
		u.out = utf8.AppendRune(u.out, r)
		run = run[size:]
	}
}

// unescape reads the escape that s starts with. Size is 0 if s ends too soon to tell.
func unescape(s []byte) (r rune, size int) {
	const unitSize = len(`\u0000`)
	if len(s) < 2 || s[1] == 'u' && len(s) < unitSize {
		return 0, 0
	}
	switch s[1] {
	case 'n':
		return '\n', 2
	case 't':
		return '\t', 2
	case 'r', 'b', 'f':
		return ' ', 2
	case '"', '/', '\\':
		return rune(s[1]), 2
	}
	first, ok := codeUnit(s)
	if !ok {
		return '\\', 1
	}
	rest := s[unitSize:]
	if utf16.IsSurrogate(first) {
		if len(rest) < unitSize && bytes.HasPrefix([]byte(`\u`), rest[:min(2, len(rest))]) {
			return 0, 0
		}
		if second, ok := codeUnit(rest); ok && utf16.DecodeRune(first, second) != utf8.RuneError {
			return utf16.DecodeRune(first, second), 2 * unitSize
		}
	}
	return first, unitSize
}

func codeUnit(s []byte) (rune, bool) {
	digits, ok := bytes.CutPrefix(s, []byte(`\u`))
	if !ok || len(digits) < 4 {
		return 0, false
	}
	unit, err := strconv.ParseUint(string(digits[:4]), 16, 16)
	return rune(unit), err == nil
}
