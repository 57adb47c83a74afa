// Package mailtext lays out the text of a message in the same way for every
// mail format: a header block, one blank line, the body, and then any other
// version of the body that says more.
//
// # Which version is the body
//
// Copies of one message in EML, MSG and PST are matched by the digest of the
// body, so every reader takes the first of these that has any text:
//
//  1. the HTML, as package htmltext reads it, including HTML wrapped in RTF
//  2. the plain text
//  3. the RTF
//
// HTML leads because Outlook keeps the sender's HTML but writes plain text of
// its own. Each remaining version goes to [Body.Alternative].
package mailtext

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"io"
	"slices"
	"time"
	"unicode"
	"unicode/utf8"

	"custody/shared/evidence"
	"custody/shared/extract"
)

// compareSize bounds how much of two versions is held to compare their words.
// An alternative that is longer is always appended.
const compareSize = 1 << 20

// A Body takes the body's text in UTF-8. The zero Body is ready for Reset.
type Body struct {
	out     extract.Output
	digest  hash.Hash
	started bool
	// split is the start of a character that the last write cut.
	split   []byte
	scratch []byte
	// seen is the text written so far, and other the alternative on trial.
	seen, other []byte
	spilled     bool
	words       wordSet
}

// Begin writes the header block from the mail fields of out.Meta().
func Begin(out extract.Output) *Body {
	b := new(Body)
	b.Reset(out)
	return b
}

// Reset is Begin for a Body whose buffers are to be used again.
func (b *Body) Reset(out extract.Output) {
	if b.digest == nil {
		b.digest = sha256.New()
	}
	b.digest.Reset()
	b.out = out
	b.started = false
	b.split = b.split[:0]
	b.seen = b.seen[:0]

	meta := out.Meta()
	block := appendField(b.scratch[:0], "From: ", meta.EmailFrom)
	block = appendField(block, "To: ", meta.EmailTo)
	block = appendField(block, "Cc: ", meta.EmailCc)
	block = appendField(block, "Bcc: ", meta.EmailBcc)
	if !meta.EmailSent.IsZero() {
		block = append(meta.EmailSent.UTC().AppendFormat(append(block, "Sent: "...), time.RFC3339), '\n')
	}
	b.scratch = append(appendField(block, "Subject: ", meta.EmailSubject), '\n')
	out.Write(b.scratch)
}

// appendField keeps a value on one line, so that it can neither end the block
// nor pass for another field.
func appendField(block []byte, label, value string) []byte {
	gap := label
	for _, r := range value {
		if !unicode.IsSpace(r) && !unicode.IsControl(r) {
			block = utf8.AppendRune(append(block, gap...), r)
			gap = ""
			label = ""
		} else if label == "" {
			gap = " "
		}
	}
	if label == "" {
		block = append(block, '\n')
	}
	return block
}

// Write adds to the body. White space before its first character is dropped.
func (b *Body) Write(p []byte) (int, error) {
	size := len(p)
	if len(b.split) > 0 {
		p = append(b.split, p...)
		b.split = nil
	}
	for i := len(p) - 1; i >= 0 && i > len(p)-utf8.UTFMax; i-- {
		if utf8.RuneStart(p[i]) && !utf8.FullRune(p[i:]) {
			p, b.split = p[:i], bytes.Clone(p[i:])
			break
		}
	}
	if !b.started {
		p = bytes.TrimLeftFunc(p, blank)
		b.started = len(p) > 0
	}
	b.hash(p)
	b.remember(p)
	_, err := b.out.Write(p)
	return size, err
}

// WriteString is Write for a string.
func (b *Body) WriteString(s string) (int, error) { return b.Write([]byte(s)) }

// Empty reports whether the body has had nothing but white space so far.
func (b *Body) Empty() bool { return !b.started }

// blank includes NUL, which never reaches an item's text.
func blank(r rune) bool { return r == 0 || unicode.IsSpace(r) }

// hash adds p to the digest without its white space.
func (b *Body) hash(p []byte) {
	// A branch on each byte would be mispredicted at the end of most words.
	const asciiBlanks uint64 = 1<<0 | 1<<'\t' | 1<<'\n' | 1<<'\v' | 1<<'\f' | 1<<'\r' | 1<<' '
	b.scratch = slices.Grow(b.scratch[:0], len(p))
	dense := b.scratch[:len(p)]
	n := 0
	for i := 0; i < len(p); {
		if c := p[i]; c < utf8.RuneSelf {
			dense[n] = c
			n += int(^(asciiBlanks >> c) & 1)
			i++
			continue
		}
		r, size := utf8.DecodeRune(p[i:])
		if !blank(r) {
			n += copy(dense[n:], p[i:i+size])
		}
		i += size
	}
	b.digest.Write(dense[:n])
}

func (b *Body) remember(p []byte) {
	b.seen = append(b.seen, p[:min(len(p), compareSize-len(b.seen))]...)
}

// Alternative takes another version of the body, which write streams in UTF-8,
// and returns write's error. While the body is Empty the version becomes the
// body, so a reader may simply offer every version in the package's order.
// Otherwise it is appended, outside the digest, if it holds a word that the
// text so far lacks.
func (b *Body) Alternative(write func(w io.Writer) error) error {
	if b.Empty() {
		return write(b)
	}
	b.other = append(b.other[:0], "\n\n"...)
	b.spilled = false
	err := write((*trial)(b))
	if !b.spilled && b.words.lacksAny(b.seen, b.other) {
		b.remember(b.other)
		b.out.Write(b.other)
	}
	return err
}

// Links appends the addresses behind the HTML's links, unless the text so far
// has all their words. They stay outside the digest, because mail filters
// rewrite them for each recipient. It must follow every Alternative.
func (b *Body) Links(addresses []byte) {
	if len(addresses) > 0 && b.words.lacksAny(b.seen, addresses) {
		b.out.WriteString("\n")
		b.out.Write(addresses)
	}
}

// A trial holds an alternative back until it is known to be needed.
type trial Body

func (t *trial) Write(p []byte) (int, error) {
	if !t.spilled {
		if len(t.other)+len(p) <= compareSize {
			t.other = append(t.other, p...)
			return len(p), nil
		}
		t.spilled = true
		t.out.Write(t.other)
	}
	return t.out.Write(p)
}

// Close sets EmailBodySHA256. Text written straight to the Output afterwards
// follows the body and stays outside the digest. The error is always nil.
func (b *Body) Close() error {
	if len(b.split) > 0 {
		b.digest.Write(b.split)
		b.out.Write(b.split)
		b.split = nil
	}
	b.scratch = b.digest.Sum(b.scratch[:0])
	b.scratch = hex.AppendEncode(b.scratch, b.scratch)
	b.out.Meta().EmailBodySHA256 = evidence.Digest(b.scratch[sha256.Size:])
	return nil
}
