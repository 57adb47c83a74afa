package hashlist

import (
	"fmt"
	"strings"

	"custody/shared/evidence"
)

func problem(format string, args ...any) (Entry, bool) {
	return Entry{Problem: fmt.Sprintf(format, args...)}, true
}

// hexRun returns how many hex digits s starts with.
func hexRun(s string) int {
	n := 0
	for n < len(s) && (s[n] >= '0' && s[n] <= '9' || s[n]|0x20 >= 'a' && s[n]|0x20 <= 'f') {
		n++
	}
	return n
}

// holdsDigest reports whether s has a run of hex digits as long as an MD5.
func holdsDigest(s string) bool {
	for len(s) >= 32 {
		n := hexRun(s)
		if n >= 32 {
			return true
		}
		s = s[min(n+1, len(s)):]
	}
	return false
}

// squash reduces a label to lower-case letters and digits.
func squash(label string) string {
	return strings.Map(func(r rune) rune {
		if r >= '0' && r <= '9' || r >= 'a' && r <= 'z' {
			return r
		}
		return -1
	}, strings.ToLower(label))
}

// digitsOf returns the length in hex of the algorithm that label names, or 0.
func digitsOf(label string) int {
	return map[string]int{"md5": 32, "sha1": 40, "sha256": 64, "sha2256": 64, "sha512": 128, "sha2512": 128}[squash(label)]
}

// addDigest adds value, which must have that many digits unless digits is 0. It
// returns what is wrong with it, or "".
func (e *Entry) addDigest(value string, digits int) string {
	value = strings.TrimPrefix(strings.ToLower(strings.TrimSpace(value)), "0x")
	slot := map[int]*evidence.Digest{32: &e.MD5, 40: &e.SHA1, 64: &e.SHA256, 128: &e.SHA512}[len(value)]
	switch {
	case hexRun(value) < len(value):
		return "Its digest is not hexadecimal; a spreadsheet may have turned it into a number."
	case digits != 0 && len(value) != digits:
		return fmt.Sprintf("Its digest has %d digits and should have %d.", len(value), digits)
	case slot == nil:
		return fmt.Sprintf("Its digest has %d digits, which fits none of MD5, SHA-1, SHA-256 and SHA-512.", len(value))
	case *slot != "" && *slot != evidence.Digest(value):
		return "It gives two digests of one kind that differ."
	}
	*slot = evidence.Digest(value)
	return ""
}

// named completes an entry. A backslash separates folders unless the list's own
// escaping says that it is part of a name.
func named(e Entry, name string, literalBackslash bool) (Entry, bool) {
	if !literalBackslash {
		name = strings.ReplaceAll(name, `\`, "/")
	}
	for strings.HasPrefix(name, "./") {
		name = strings.TrimLeft(name[2:], "/")
	}
	switch {
	case e.Digests == evidence.Digests{}:
		return problem("It has no digest.")
	case strings.Trim(name, "/ ") == "" || strings.ContainsRune(name, 0):
		return problem("It has no file name.")
	}
	e.Path = evidence.EscapeName(name)
	return e, true
}
