package member

import (
	"unicode/utf8"

	"golang.org/x/text/encoding"

	"custody/shared/internal/charset"
)

// Decode returns name as it is if it is UTF-8, and otherwise as read in enc,
// or in the encoding that it suggests itself if enc is nil.
func Decode(name string, enc encoding.Encoding) string {
	if utf8.ValidString(name) {
		return name
	}
	if enc == nil {
		enc = charset.GuessNames([]byte(name))
	}
	decoded, _ := enc.NewDecoder().String(name) // These decoders replace what they cannot read.
	return decoded
}
