package analysis

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"unicode"

	"custody/shared/backend/store"
	"custody/shared/evidence"
)

// A Source holds the documents' bytes. A *matter.Matter is one.
type Source interface {
	Content(ctx context.Context, item *evidence.Record) (io.ReadCloser, error)
	Text(ctx context.Context, item *evidence.Record) (io.ReadCloser, error)
}

// ErrDamaged means that a stored text is gone, or is not the one that its record names.
var ErrDamaged = errors.New("the stored text is gone or no longer has its digest")

// ReadText gives a document's text to read, and then checks the whole text against its
// digest, however much of it read took. Whatever read made of it must be dropped if there
// is an error, which names the document by its path.
func ReadText(ctx context.Context, source Source, r *evidence.Record, read func(io.Reader) error) error {
	if err := readChecked(ctx, source, r, read); err != nil {
		return fmt.Errorf("reading the text of %q: %w", r.Path, err)
	}
	return nil
}

// ReadSecretText is ReadText for a document whose path may itself be due for redaction.
// Its error names the item's id instead.
func ReadSecretText(ctx context.Context, source Source, r *evidence.Record, read func(io.Reader) error) error {
	if err := readChecked(ctx, source, r, read); err != nil {
		return fmt.Errorf("reading the text of item %s: %w", r.ItemID, err)
	}
	return nil
}

func readChecked(ctx context.Context, source Source, r *evidence.Record, read func(io.Reader) error) error {
	if r.TextSHA256 == "" {
		return read(new(bytes.Reader))
	}
	text, err := source.Text(ctx, r)
	if errors.Is(err, store.ErrNotFound) {
		return ErrDamaged
	}
	if err != nil {
		return err
	}
	defer text.Close()
	sum := sha256.New()
	hashed := io.TeeReader(text, sum)
	if err := read(hashed); err != nil {
		return err
	}
	if _, err := io.Copy(io.Discard, hashed); err != nil {
		return err
	}
	if evidence.DigestOf(sum) != r.TextSHA256 {
		return ErrDamaged
	}
	return nil
}

// MaxMailText bounds how much of one mail's text is held in memory to be compared.
const MaxMailText = 1 << 20

// ErrTooLong means that a mail's text is longer than MaxMailText.
var ErrTooLong = errors.New("the text is too long to be compared")

// ReadMail returns a mail's text without its header block. Rest is what follows the
// body: the targets of its links, and another version of it.
func ReadMail(ctx context.Context, source Source, r *evidence.Record) (body, rest []byte, err error) {
	var text []byte
	err = ReadText(ctx, source, r, func(from io.Reader) (err error) {
		text, err = io.ReadAll(io.LimitReader(from, MaxMailText+1))
		if len(text) > MaxMailText {
			return ErrTooLong
		}
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	// A mail with none of the usual headers starts with the blank line that ends the block.
	text, noHeaders := bytes.CutPrefix(text, []byte("\n"))
	if !noHeaders {
		_, text, _ = bytes.Cut(text, []byte("\n\n"))
	}
	body, rest = cutBody(text, r.EmailBodySHA256)
	return body, rest, nil
}

// cutBody divides text at the end of the line where the body ends. If no lines have
// the body's digest, all of the text is rest.
func cutBody(text []byte, digest evidence.Digest) (body, rest []byte) {
	// A record's digests have been validated.
	want, _ := hex.DecodeString(string(digest))
	hash := sha256.New()
	got := make([]byte, 0, sha256.Size)
	// Most mails are nothing but their body, which one sum shows.
	for dense := range bytes.FieldsFuncSeq(text, unicode.IsSpace) {
		hash.Write(dense)
	}
	if bytes.Equal(hash.Sum(got), want) {
		return text, nil
	}
	hash.Reset()
	end := 0
	for line := range bytes.Lines(text) {
		if bytes.Equal(hash.Sum(got), want) {
			return text[:end], text[end:]
		}
		for dense := range bytes.FieldsFuncSeq(line, unicode.IsSpace) {
			hash.Write(dense)
		}
		end += len(line)
	}
	return nil, text
}
