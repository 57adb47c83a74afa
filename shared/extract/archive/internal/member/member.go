// Package member holds what every archive reader does with the files in it.
package member

import (
	"bytes"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"strconv"
	"strings"
	"time"

	"custody/shared/evidence"
	"custody/shared/extract"
)

// A List reports an archive's members, and counts them for its outcome.
type List struct {
	Out           extract.Output
	files, locked int
}

// An Entry describes a member. Index is its place in the archive, folders included.
type Entry struct {
	Index    int64
	Path     string
	Size     int64
	Modified time.Time
	// Created and Accessed are zero if the archive does not keep them.
	Created, Accessed time.Time
}

// Add reports a member whose bytes write gives.
func (l *List) Add(e Entry, write func(io.Writer) error) error {
	l.files++
	child := extract.Child{
		Locator:  strconv.FormatInt(e.Index, 10),
		Path:     e.Path,
		Size:     max(e.Size, 0),
		Created:  e.Created,
		Modified: e.Modified,
		Accessed: e.Accessed,
	}
	if child.Path == "" {
		child.Path = "member-" + child.Locator
	}
	return l.Out.Child(child, write)
}

// Refuse reports a member whose bytes cannot be had.
func (l *List) Refuse(e Entry, fault error) error {
	if f := evidence.FaultOf(fault); f != nil && f.Code == evidence.Encrypted {
		l.locked++
	}
	e.Size = 0
	return l.Add(e, func(io.Writer) error { return fault })
}

// Outcome returns the archive's own Fault, given any damage to its structure.
func (l *List) Outcome(damage error) error {
	switch {
	case l.locked > 0 && damage != nil:
		return evidence.Encrypted.Faultf("No password given opens %d of its %d files. %v", l.locked, l.files, damage)
	case l.locked > 0:
		return evidence.Encrypted.Faultf("No password given opens %d of its %d files.", l.locked, l.files)
	case damage == nil && l.files == 0:
		return evidence.Empty.Faultf("The archive holds no files.")
	}
	return damage
}

// Locked returns the Fault of something that no password opens.
func Locked() error {
	return evidence.Encrypted.Faultf("It is encrypted, and no password given opens it.")
}

// NotAFile returns the Fault of a link, device or pipe. The target may be empty.
func NotAFile(mode fs.FileMode, target string) error {
	what := "a link"
	switch {
	case mode&fs.ModeSymlink != 0:
		what = "a symbolic link"
	case mode&fs.ModeDevice != 0:
		what = "a device"
	case mode&(fs.ModeNamedPipe|fs.ModeSocket) != 0:
		what = "a pipe or socket"
	}
	if target != "" {
		return evidence.NotAFile.Faultf("It is %s to %.300q.", what, target)
	}
	return evidence.NotAFile.Faultf("It is %s.", what)
}

// Path returns a decoded name with "/" between its folders.
func Path(name string) string {
	name = strings.ReplaceAll(name, `\`, "/")
	for strings.HasPrefix(name, "./") {
		name = name[2:]
	}
	return name
}

// A Checked reader ends in a Fault unless R gives just what the archive declares.
type Checked struct {
	R io.Reader
	// Size is -1 when it is unknown.
	Size   int64
	CRC    uint32
	HasCRC bool

	read int64
	sum  uint32
}

func (c *Checked) Read(p []byte) (int, error) {
	n, err := c.R.Read(p)
	c.read += int64(n)
	c.sum = crc32.Update(c.sum, crc32.IEEETable, p[:n])
	switch {
	case err == nil || evidence.FaultOf(err) != nil:
		return n, err
	case !errors.Is(err, io.EOF):
		return n, Damaged(err)
	case c.Size >= 0 && c.read != c.Size:
		return n, evidence.Corrupt.Faultf("It has %d bytes, and its archive declares %d.", c.read, c.Size)
	case c.HasCRC && c.sum != c.CRC:
		return n, evidence.Corrupt.Faultf("It does not match the checksum in its archive.")
	}
	return n, io.EOF
}

// Damaged turns a decoder's error into a Fault.
func Damaged(err error) error {
	switch {
	case err == nil || evidence.FaultOf(err) != nil:
		return err
	case errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF):
		return evidence.Corrupt.Faultf("Its data is cut short.")
	}
	return evidence.Corrupt.Faultf("Its data is damaged (%v).", err)
}

// MultiVolume returns the Fault of one part of a split archive.
func MultiVolume() error {
	return evidence.Corrupt.Faultf("It is one part of a multi-volume archive; unpack the whole set and add the result.")
}

// Start returns where an archive begins: at 0, or after the program that makes
// it self-extracting. That program holds the signature too, so valid must confirm it.
func Start(in *extract.Input, signature string, valid func(header []byte) bool) (int64, bool) {
	if bytes.HasPrefix(in.Head, []byte(signature)) {
		return 0, true
	}
	if !bytes.HasPrefix(in.Head, []byte("MZ")) && !bytes.HasPrefix(in.Head, []byte("\x7fELF")) {
		return 0, false
	}
	stub := make([]byte, min(in.Size, 1<<20))
	n, _ := in.ReadAt(stub, 0)
	for at := 0; ; at++ {
		i := bytes.Index(stub[at:n], []byte(signature))
		if i < 0 {
			return 0, false
		}
		at += i
		if valid(stub[at:n]) {
			return int64(at), true
		}
	}
}
