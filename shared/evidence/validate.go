package evidence

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// CleanText makes a value fit for a column: valid UTF-8, with no NUL.
func CleanText(s string) string {
	if utf8.ValidString(s) && strings.IndexByte(s, 0) < 0 {
		return s
	}
	return strings.ReplaceAll(strings.ToValidUTF8(s, "\uFFFD"), "\x00", "")
}

// CleanTime makes a time fit for a column: UTC, to the millisecond. A year that
// RFC 3339 cannot write, or from before any file system's epoch, is unknown.
func CleanTime(t time.Time) time.Time {
	t = t.UTC()
	if t.Year() <= 1601 || t.Year() > 9999 {
		return time.Time{}
	}
	return t.Truncate(time.Millisecond)
}

// Normalise makes what a reader reported fit for the columns.
func (m *Metadata) Normalise() {
	for _, s := range []*string{
		&m.MediaType, &m.EmailFrom, &m.EmailTo, &m.EmailCc, &m.EmailBcc, &m.EmailSubject, &m.EmailMessageID,
		&m.EmailInReplyTo, &m.EmailReferences, &m.EmailConversationIndex, &m.EmailFolder,
		&m.Author, &m.LastSavedBy, &m.Title, &m.Charset,
	} {
		*s = strings.TrimSpace(CleanText(*s))
	}
	for _, t := range []*time.Time{&m.EmailSent, &m.EmailReceived, &m.Created, &m.Modified} {
		*t = CleanTime(*t)
	}
	for _, n := range []*int64{&m.Pages, &m.ImageWidth, &m.ImageHeight, &m.ChatEvents} {
		*n = max(*n, 0)
	}
}

// Validate reports the first way in which the record breaks the column schema.
func (r *Record) Validate() error {
	switch {
	case !r.ItemID.Valid() || !r.RootID.Valid() || !r.FamilyID.Valid() || !r.IsRoot() && !r.ParentID.Valid():
		return errors.New("an id is malformed")
	case r.IsRoot() != (r.RootID == r.ItemID):
		return errors.New("only a root is its own root")
	case r.Collection == "" || r.Path == "" || !utf8.ValidString(r.Path):
		return errors.New("it needs a collection and a path in UTF-8")
	case !slices.Contains([]Status{Pending, Hashed, Extracted, Excepted, Quarantined, DeadLetter, Missing}, r.Status):
		return fmt.Errorf("%q is not a status", r.Status)
	case (r.Status == Excepted) != (r.Exception != ""):
		return fmt.Errorf("status %q does not go with exception %q", r.Status, r.Exception)
	case r.Exception != "" && (!slices.Contains(Exceptions(), r.Exception) || r.Detail == ""):
		return fmt.Errorf("exception %q is unknown or has no detail", r.Exception)
	case !slices.Contains([]Integrity{"", Matched, Mismatch, Unlisted, Unverified}, r.Integrity):
		return fmt.Errorf("%q is not an integrity result", r.Integrity)
	case !slices.Contains([]Kind{"", Container, Email, Chat, Calendar, Contact, Document, Spreadsheet, Presentation, Image, Other}, r.Kind):
		return fmt.Errorf("%q is not a kind", r.Kind)
	case r.Bytes() < 0:
		return errors.New("its size is negative")
	case (r.Status == Extracted || r.Status == Hashed) && (r.Size == nil || r.SHA256 == "" || r.SHA1 == "" || r.MD5 == ""):
		return fmt.Errorf("status %q needs a size and three digests", r.Status)
	}
	for _, d := range [...]struct {
		value  Digest
		digits int
	}{{r.SHA256, 64}, {r.SHA1, 40}, {r.MD5, 32}, {r.SHA512, 128}, {r.TextSHA256, 64}, {r.ChildrenDigest, 64}, {r.EmailBodySHA256, 64}} {
		if d.value != "" && !isHex(string(d.value), d.digits) {
			return fmt.Errorf("%q is not a digest of %d lower-case hex digits", d.value, d.digits)
		}
	}
	return nil
}

// Printable escapes whatever would let a file's name forge a line of a report, or
// command a terminal.
func Printable(s string) string {
	var b strings.Builder
	for _, r := range s {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}
