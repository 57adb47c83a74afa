package readers

import (
	"bytes"
	"io"
	"unicode/utf8"

	"custody/shared/evidence"
)

const textBufferSize = 32 << 10

// text buffers an item's text and passes it on as valid UTF-8 with no NUL. The
// result does not depend on how the reader divided its writes.
type text struct {
	to     io.Writer
	buffer []byte
	limit  int64
	sent   int64
	// visible is set once something other than white space has been sent.
	visible bool
	// err is the Receiver's error, or with cut set the Fault for the limit.
	err error
	cut bool
}

func add[T string | []byte](t *text, p T) (int, error) {
	done := 0
	for t.err == nil {
		n := copy(t.buffer[len(t.buffer):cap(t.buffer)], p[done:])
		t.buffer = t.buffer[:len(t.buffer)+n]
		done += n
		if done == len(p) {
			break
		}
		t.flush(wholeRunes(t.buffer))
	}
	return done, t.err
}

// wholeRunes returns the length of p without a last rune that is yet to be completed.
func wholeRunes(p []byte) int {
	for i := len(p) - 1; i >= 0 && i > len(p)-utf8.UTFMax; i-- {
		if utf8.RuneStart(p[i]) {
			if !utf8.FullRune(p[i:]) {
				return i
			}
			break
		}
	}
	return len(p)
}

// flush sends the first n buffered bytes.
func (t *text) flush(n int) {
	if n == 0 || t.err != nil {
		return
	}
	p := t.buffer[:n]
	if !utf8.Valid(p) || bytes.IndexByte(p, 0) >= 0 {
		p = repair(p)
	}
	if room := t.limit - t.sent; t.limit > 0 && int64(len(p)) > room {
		p = p[:wholeRunes(p[:room])]
		t.cut = true
		t.err = evidence.Limit.Faultf("The text was cut at the limit of %d bytes.", t.limit)
	}
	t.sent += int64(len(p))
	t.visible = t.visible || len(bytes.TrimSpace(p)) > 0
	if len(p) > 0 {
		if _, err := t.to.Write(p); err != nil {
			t.cut = false
			t.err = err
		}
	}
	t.buffer = t.buffer[:copy(t.buffer, t.buffer[n:])]
}

// repair drops each NUL and replaces each byte that is not part of a rune.
func repair(p []byte) []byte {
	clean := make([]byte, 0, len(p)+len(p)/8)
	for _, r := range string(p) {
		if r != 0 {
			clean = utf8.AppendRune(clean, r)
		}
	}
	return clean
}
