package zippackage

import (
	"cmp"
	"errors"
	"io"
	"path"
	"strconv"
	"strings"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/office/internal/textwriter"
	"custody/shared/extract/office/internal/xmlscan"
	"custody/shared/extract/office/ole"
)

// A Reading is one pass over a Package. It keeps the first damage and carries
// on. Its methods ignore a nil Part.
type Reading struct {
	*Package
	Text *textwriter.Writer

	out   extract.Output
	taken map[*Part]bool
	shown map[*Part]bool
	fault error
}

// NewReading starts a pass, which Finish ends.
func NewReading(pkg *Package, out extract.Output) *Reading {
	return &Reading{
		Package: pkg,
		Text:    textwriter.New(out),
		out:     out,
		taken:   map[*Part]bool{},
		shown:   map[*Part]bool{},
		fault:   pkg.damage,
	}
}

// Take marks a part as accounted for.
func (r *Reading) Take(part *Part) {
	r.taken[part] = true
	for _, piece := range r.pieces[part] {
		r.taken[piece] = true
	}
}

// MarkInline notes that a part is a picture which the document shows in its own body.
func (r *Reading) MarkInline(part *Part) { r.shown[part] = true }

// Taken reports whether a part has been read or taken.
func (r *Reading) Taken(part *Part) bool { return r.taken[part] }

// Damage records that something is lost.
func (r *Reading) Damage(format string, args ...any) {
	if r.fault == nil {
		r.fault = evidence.Corrupt.Faultf(format, args...)
	}
}

// Damaged reports whether anything is lost so far.
func (r *Reading) Damaged() bool { return r.fault != nil }

// Stream takes a part and hands its bytes to read, whose error is damage.
func (r *Reading) Stream(part *Part, read func(io.Reader) error) {
	if part == nil || r.Text.Err() != nil {
		return
	}
	r.Take(part)
	stream, err := r.open(part)
	if err != nil {
		r.fault = cmp.Or(r.fault, err)
		return
	}
	defer stream.Close()
	err = read(stream)
	r.Text.EndPart()
	if errors.Is(err, xmlscan.ErrTooLong) {
		r.fault = cmp.Or(r.fault, evidence.Limit.Faultf("In the part %q, %v.", part.Name, err))
	} else if err != nil {
		r.Damage("The part %q is damaged or cut short.", part.Name)
	}
}

// Scan is Stream for XML.
func (r *Reading) Scan(part *Part, read func(*xmlscan.Scanner)) { r.scan(part, read, nil) }

// ScanLoosely is Scan for a part that need not be well formed.
func (r *Reading) ScanLoosely(part *Part, read func(*xmlscan.Scanner)) {
	r.scan(part, read, xmlscan.ErrMalformed)
}

func (r *Reading) scan(part *Part, read func(*xmlscan.Scanner), tolerated error) {
	r.Stream(part, func(stream io.Reader) error {
		if err := xmlscan.Scan(stream, read); !errors.Is(err, tolerated) {
			return err
		}
		return nil
	})
}

// Finish reports the parts that were not taken as children, and returns the
// result for Format.Read.
func (r *Reading) Finish() error {
	if err := r.Text.Close(); err != nil {
		return err
	}
	for _, part := range r.Parts {
		if !r.taken[part] {
			if err := r.child(part); err != nil {
				return err
			}
		}
	}
	return r.fault
}

// child reports a part, or the file inside it if it is an OLE object. Unwrapping
// takes the object in memory, so a large or damaged one is left for the OLE reader.
func (r *Reading) child(part *Part) error {
	const maxObject = 16 << 20
	child := extract.Child{Locator: strconv.FormatInt(part.Index, 10), Path: part.Name, Size: max(part.Size, 0), Inline: r.shown[part]}
	write := func(w io.Writer) error {
		_, err := part.WriteTo(w)
		return err
	}
	if part.Size > maxObject || !strings.Contains(part.Name, "Object") {
		return r.out.Child(child, write)
	}
	object := ole.Load(part.Size, maxObject, write)
	if object.Damage != nil {
		return r.out.Child(child, write)
	}
	if compound, err := ole.New(object.Data, object.Data.Size()); err == nil {
		if file, ok := ole.Unwrap(compound.Root); ok {
			return file.Emit(r.out, child.Locator, strings.TrimSuffix(path.Base(part.Name), ".bin"))
		}
	}
	return r.out.Child(child, object.Copy)
}
