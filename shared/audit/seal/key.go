package seal

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/mod/sumdb/note"

	"custody/shared/internal/charset"
	"custody/shared/matter"
)

// Origin returns the name of a matter's log, which is also the name of its key.
func Origin(m *matter.Matter) string { return "custody/" + m.ID }

// A Key is the public half of a matter's key.
type Key struct {
	verifier note.Verifier
	text     string
}

// PublicKey returns the key that checks a matter's checkpoints and exports.
func PublicKey(ctx context.Context, m *matter.Matter) (Key, error) {
	public, err := m.Key.Public(ctx)
	if err != nil {
		return Key{}, fmt.Errorf("reading the matter's public key: %w", err)
	}
	text, err := note.NewEd25519VerifierKey(Origin(m), public)
	if err != nil {
		return Key{}, fmt.Errorf("the matter's public key: %w", err)
	}
	return ParseKey([]byte(text))
}

// String returns the key as a signed-note verifier key, on one line.
func (k Key) String() string { return k.text }

// Origin returns the name of the log that the key signs.
func (k Key) Origin() string { return k.verifier.Name() }

// ParseKey reads what String wrote, as a shell or an editor may have saved it.
func ParseKey(data []byte) (Key, error) {
	lines := savedLines(data)
	if len(lines) != 1 {
		return Key{}, fmt.Errorf("a public key is the one line that `custody key` prints, and this has %d", len(lines))
	}
	verifier, err := note.NewVerifier(lines[0])
	if err != nil {
		return Key{}, fmt.Errorf("this is not a public key as `custody key` prints it (custody/ID+HASH+KEY): %w", err)
	}
	return Key{verifier, lines[0]}, nil
}

// ReadKeyFile is ParseKey for a file.
func ReadKeyFile(path string) (Key, error) {
	data, err := readSmall(path)
	if err != nil {
		return Key{}, err
	}
	key, err := ParseKey(data)
	if err != nil {
		return Key{}, fmt.Errorf("%s: %w", path, err)
	}
	return key, nil
}

// MaxNote bounds a key, a checkpoint or a signature, each a few hundred bytes.
const MaxNote = 64 << 10

func readSmall(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, MaxNote+1))
	if len(data) > MaxNote {
		return nil, fmt.Errorf("%s is too large to be a key or a checkpoint", path)
	}
	return data, err
}

// savedLines returns the lines that are not blank, trimmed. Windows PowerShell
// redirects to UTF-16, and Notepad adds a byte order mark and carriage returns.
func savedLines(data []byte) []string {
	if text, err := io.ReadAll(charset.NewReader(bytes.NewReader(data))); err == nil {
		data = text
	}
	var lines []string
	for line := range strings.FieldsFuncSeq(string(data), func(r rune) bool { return r == '\n' || r == '\r' }) {
		line = strings.TrimSpace(line)
		if line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

// Sign returns text, which ends in a line feed, as a note signed with the
// matter's key, of which k is the public half.
func (k Key) Sign(ctx context.Context, m *matter.Matter, text string) ([]byte, error) {
	signed, err := note.Sign(&note.Note{Text: text}, signer{k.verifier, func(message []byte) ([]byte, error) {
		return m.Key.Sign(ctx, message)
	}})
	if err == nil {
		// The log is locked, so a bad signature in it could never be put right.
		err = k.Check(signed)
	}
	if err != nil {
		return nil, fmt.Errorf("signing with the matter's key: %w", err)
	}
	return signed, nil
}

type signer struct {
	note.Verifier
	sign func([]byte) ([]byte, error)
}

func (s signer) Sign(message []byte) ([]byte, error) { return s.sign(message) }

// Check returns nil if k signed the note, and otherwise says why not.
func (k Key) Check(signed []byte) error {
	_, err := note.Open(signed, note.VerifierList(k.verifier))
	if other, ok := errors.AsType[*note.UnverifiedNoteError](err); ok && len(other.Note.UnverifiedSigs) > 0 {
		by := other.Note.UnverifiedSigs[0]
		return fmt.Errorf("it is signed by another key, %q, and not by %q",
			fmt.Sprintf("%s+%08x", by.Name, by.Hash), fmt.Sprintf("%s+%08x", k.Origin(), k.verifier.KeyHash()))
	}
	if _, ok := errors.AsType[*note.InvalidSignatureError](err); ok {
		return errors.New("its signature does not match its text")
	}
	if err != nil {
		return fmt.Errorf("it is not a signed note: %w", err)
	}
	return nil
}

// NoteLines returns the lines of a note's text, whoever signed it.
func NoteLines(signed []byte) []string {
	end := bytes.LastIndex(signed, []byte("\n\n"))
	if end < 0 {
		return nil
	}
	return strings.Split(string(signed[:end]), "\n")
}
