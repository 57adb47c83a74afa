// Package rarfile reads RAR archives of versions 2 to 5.
package rarfile

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"time"

	"github.com/nwaples/rardecode/v2"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/archive/internal/decompress"
	"custody/shared/extract/archive/internal/member"
	"custody/shared/extract/archive/splitpart"
	"custody/shared/internal/bufpool"
)

// maxSearches bounds the members for which every password is tried, since each
// try derives a key and starts from the top of the archive.
const maxSearches = 16

// Format returns the RAR reader.
func Format() extract.Format {
	return extract.Format{Name: "rar", Version: 2, Sniff: sniff, Read: read}
}

func sniff(in *extract.Input) (evidence.Type, bool) {
	_, ok := member.Start(in, signature, beginsArchive)
	return evidence.Type{MediaType: "application/vnd.rar", Kind: evidence.Container}, ok
}

// A cursor is one pass over the archive with one password.
type cursor struct {
	archive *rardecode.ReadCloser
	solid   bool
	// header is that of entry number index. Once err is set, the cursor is spent.
	index  int64
	header *rardecode.FileHeader
	err    error
}

// call runs work in the library, which panics on some headers that are too short. That spends the cursor.
func (c *cursor) call(work func()) {
	defer func() {
		if recover() != nil {
			c.err = errHeader
		}
	}()
	if c.err == nil {
		work()
	}
}

// Read gives the present member's bytes.
func (c *cursor) Read(p []byte) (n int, err error) {
	c.call(func() { n, err = c.archive.Read(p) })
	return n, cmp.Or(c.err, err)
}

// advance moves forward to an entry, and reports whether it is there.
func (c *cursor) advance(index int64) bool {
	for c.err == nil && c.index < index {
		if c.header != nil && (c.solid || c.header.Solid) {
			// The next member needs this one's dictionary, even if its own bytes
			// were not wanted. An error here is met again by what it harms.
			_, _ = bufpool.Copy(io.Discard, c)
		}
		c.call(func() { c.header, c.err = c.archive.Next() })
		c.index++
	}
	return c.err == nil
}

// test reads an entry through, to see whether the password is its own.
func (c *cursor) test(index int64) error {
	if !c.advance(index) {
		return c.err
	}
	_, err := bufpool.Copy(io.Discard, c)
	return err
}

type reader struct {
	*volumes
	// file is the first volume.
	file *io.SectionReader
	// trial has main's password, and tries it on each encrypted member first, so
	// that no byte decrypted with a wrong one is ever written.
	main, trial *cursor
	password    string
	searches    int
	checksums   checksumReader
}

func (r *reader) open(options ...rardecode.Option) *cursor {
	c := &cursor{solid: r.solid, index: -1}
	options = append(options, rardecode.MaxDictionarySize(decompress.MaxWindow), rardecode.FileSystem(r.volumes))
	c.call(func() { c.archive, c.err = rardecode.OpenReader(firstName, options...) })
	return c
}

func read(in *extract.Input, out extract.Output) error {
	at, _ := member.Start(in, signature, beginsArchive)
	r := &reader{file: io.NewSectionReader(in, at, in.Size-at)}
	r.volumes = newVolumes(in, r.file)
	if r.later || r.volume && oldName.MatchString(in.Name) {
		return splitpart.Later(in, firstVolume(in.Name))
	}
	if !r.openHeaders(out.Meta()) {
		return member.Locked()
	}
	r.checksums = checksumReader{volumes: r.volumes, file: r.file, password: r.password, at: int64(len(signature5))}
	if r.comment.size > 0 {
		comment, err := r.readComment()
		out.WriteString(comment)
		if err != nil {
			r.unread = "a damaged comment"
		}
	}
	list := member.List{Out: out}
	for index := int64(0); r.main.advance(index); index++ {
		if err := r.add(&list, index); err != nil {
			return err
		}
	}
	return list.Outcome(r.damage(r.main.err))
}

// openHeaders reports false if they are encrypted and no password opens them.
func (r *reader) openHeaders(meta *evidence.Metadata) bool {
	r.main = r.open()
	if r.main.advance(0) || !errors.Is(r.main.err, rardecode.ErrArchiveEncrypted) {
		return true
	}
	meta.PasswordProtected = true
	for _, password := range r.in.Passwords() {
		r.password = password
		r.main = r.open(rardecode.Password(password))
		if r.main.advance(0) {
			return true
		}
	}
	return false
}

func (r *reader) damage(end error) error {
	switch {
	case errors.Is(end, rardecode.ErrBadVolumeNumber) && len(r.files) == 1:
		// Its main header is encrypted.
		return splitpart.Later(r.in, firstVolume(r.in.Name))
	case r.lacking != nil:
		return r.lacking
	case r.cutVolume != "":
		return evidence.Corrupt.Faultf("The part %s of this multi-volume set is cut short.", r.cutVolume)
	case r.cutShort:
		return evidence.Corrupt.Faultf("The archive is cut short.")
	case errors.Is(end, io.EOF) && r.unread != "":
		return evidence.Partial.Faultf("The archive holds %s, which could not be read.", r.unread)
	case errors.Is(end, io.EOF):
		return nil
	}
	return faultOf(end)
}

func faultOf(err error) error {
	switch {
	case errors.Is(err, rardecode.ErrBadVolumeNumber), errors.Is(err, rardecode.ErrVerMismatch):
		return evidence.Corrupt.Faultf("A part of this multi-volume set has the name of another, or belongs to another set.")
	case errors.Is(err, rardecode.ErrDictionaryTooLarge):
		return decompress.ErrWindow()
	case errors.Is(err, rardecode.ErrBadPassword):
		return member.Locked()
	case errors.Is(err, rardecode.ErrBadFileChecksum):
		return evidence.Corrupt.Faultf("It does not match the checksum in its archive.")
	case errors.Is(err, rardecode.ErrUnsupportedDecoder), errors.Is(err, rardecode.ErrUnknownDecoder),
		errors.Is(err, rardecode.ErrMultipleDecoders):
		return evidence.Unsupported.Faultf("It is compressed with a RAR method for which there is no decoder.")
	}
	return member.Damaged(err)
}

func (r *reader) add(list *member.List, index int64) error {
	h := r.main.header
	entry := member.Entry{
		Index:    index,
		Path:     member.Decode(h.Name, nil),
		Size:     h.UnPackedSize,
		Created:  r.utc(h.CreationTime),
		Modified: r.utc(h.ModificationTime),
		Accessed: r.utc(h.AccessTime),
	}
	if h.Encrypted {
		list.Out.Meta().PasswordProtected = true
	}
	if h.UnKnownSize {
		entry.Size = 0
	}
	switch {
	case h.LinkType != rardecode.LinkTypeNone || h.Mode()&fs.ModeSymlink != 0:
		return list.Refuse(entry, member.NotAFile(h.Mode(), h.LinkTarget))
	case h.IsDir:
		return nil
	case h.UnPackedSize == 0 && !h.UnKnownSize:
		return list.Add(entry, func(io.Writer) error { return nil })
	case h.Encrypted && !h.HeaderEncrypted && !r.unlock(index):
		if r.oldCipher && len(r.in.Passwords()) > 0 {
			return list.Refuse(entry, evidence.Unsupported.Faultf("It is encrypted with the cipher of RAR 2, which no password opens here."))
		}
		return list.Refuse(entry, member.Locked())
	}
	return list.Add(entry, func(w io.Writer) error { return faultOf(r.write(w, index)) })
}

// write copies the current member. The library checks its CRC, if it has one.
func (r *reader) write(w io.Writer, index int64) error {
	var sum checksum
	var headerErr error
	if r.version5 {
		sum, headerErr = r.checksums.find(index)
	}
	if sum.digest == nil {
		_, err := bufpool.Copy(w, r.main)
		return cmp.Or(err, headerErr)
	}
	hash := newBLAKE2sp()
	if _, err := bufpool.Copy(io.MultiWriter(w, hash), r.main); err != nil {
		return err
	}
	if !r.checksums.matches(sum, hash.sum(), r.password) {
		return rardecode.ErrBadFileChecksum
	}
	return nil
}

// utc returns one of a member's times. Before version 5 they have no zone, and the library gives them the host's.
func (r *reader) utc(t time.Time) time.Time {
	if r.version5 || t.IsZero() {
		return t.UTC()
	}
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), time.UTC)
}

// unlock leaves r.main at the entry with its password, if there is one.
func (r *reader) unlock(index int64) bool {
	opens := func(c *cursor) bool {
		err := c.test(index)
		// Version 5 checks the password itself, so any other error is damage.
		return err == nil || r.version5 && c.err == nil && !errors.Is(err, rardecode.ErrBadPassword)
	}
	if r.trial != nil && opens(r.trial) {
		return true
	}
	r.searches++
	if r.searches > maxSearches {
		return false
	}
	for _, password := range r.in.Passwords() {
		if trial := r.open(rardecode.Password(password)); opens(trial) {
			r.trial = trial
			r.password = password
			r.main = r.open(rardecode.Password(password))
			return r.main.advance(index)
		}
	}
	return false
}
