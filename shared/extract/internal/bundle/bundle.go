// Package bundle shows the files of an export in one way, whether they are the
// members of a ZIP or were uploaded side by side in a folder.
//
// A reader takes the files that its children stand for. Every other file keeps
// a row of its own: as a member of the ZIP, or as the upload that it is.
package bundle

import (
	"io"
	"iter"
	"slices"
	"strings"
	"time"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/archive/zipdir"
	"custody/shared/extract/archive/zipfile"
	"custody/shared/internal/bufpool"
)

const (
	// maxRemembered is how many members are kept from one Sniff to the next.
	maxRemembered = 20_000
	// maxFiles bounds the list of files that a reader holds.
	maxFiles = 2_000_000
)

// A Bundle is the files of one ZIP or one folder.
type Bundle struct {
	in *extract.Input
	// archive is nil for a folder.
	archive *zipdir.Archive
	// files is nil for a ZIP that has too many to remember.
	files []*File
	// taken holds the indexes of a ZIP's members, and encrypted whether any of those needs a password.
	taken     map[int64]bool
	encrypted bool
}

// A File is one file of a Bundle.
type File struct {
	// Name is relative to the top of the Bundle, with "/" between folders.
	Name string

	bundle *Bundle
	member *zipdir.Member
}

// OfZIP returns the members of in, if it is a ZIP. The readers share one reading of its directory.
func OfZIP(in *extract.Input) (*Bundle, bool) {
	if _, err := zipdir.Open(in); err != nil {
		return nil, false
	}
	b, err := extract.Once(in, func(in *extract.Input) (*Bundle, error) {
		archive, err := zipdir.Open(in)
		if err != nil {
			return nil, err
		}
		b := &Bundle{in: in, archive: archive, taken: map[int64]bool{}}
		files := []*File{}
		for f := range b.members() {
			if len(files) <= maxRemembered {
				files = append(files, f)
			}
		}
		if len(files) <= maxRemembered {
			b.files = files
		}
		return b, nil
	})
	return b, err == nil
}

// Beside returns the files that were uploaded in and below in's folder. It makes in wait
// until its collection is closed. Its errors are those of extract.Siblings.List.
func Beside(in *extract.Input) (*Bundle, error) {
	names, err := in.Siblings.List("")
	if err != nil {
		return nil, err
	}
	b := &Bundle{in: in, files: make([]*File, len(names))}
	for i, name := range names {
		b.files[i] = &File{Name: name, bundle: b}
	}
	return b, nil
}

// IsNested reports whether in came out of another file, and so has nothing beside it.
func IsNested(in *extract.Input) bool {
	_, nested := in.Siblings.(extract.NoSiblings)
	return nested
}

// Damaged reports whether a ZIP is cut short, lacks one of its parts, or has a faulty directory.
func (b *Bundle) Damaged() bool { return b.archive != nil && b.archive.Damage() != nil }

// Files yields the files, in the same order each time.
func (b *Bundle) Files() iter.Seq[*File] {
	if b.files != nil {
		return slices.Values(b.files)
	}
	return b.members()
}

func (b *Bundle) members() iter.Seq[*File] {
	return func(yield func(*File) bool) {
		for m := range b.archive.Members() {
			// Folders, links and the Finder's shadow files are no part of any export. Finish gives them their rows.
			if m.IsDir() || m.Mode != 0 || strings.HasPrefix(m.Name, "__MACOSX/") {
				continue
			}
			if !yield(&File{Name: m.Name, bundle: b, member: m}) {
				return
			}
		}
	}
}

// List returns all the files, or a Fault if they are too many to hold.
func (b *Bundle) List() ([]*File, error) {
	var files []*File
	for f := range b.Files() {
		if len(files) == maxFiles {
			return nil, evidence.Limit.Faultf("It holds more than %d files. Ask for exports of shorter periods.", maxFiles)
		}
		files = append(files, f)
	}
	return files, nil
}

// Finish reports the members of a ZIP that were not taken, and returns the ZIP's own Fault.
func (b *Bundle) Finish(out extract.Output) error {
	if b.archive == nil {
		return nil
	}
	out.Meta().PasswordProtected = b.encrypted
	err := zipfile.ReadExcept(b.in, out, b.taken)
	if fault := evidence.FaultOf(err); fault != nil && fault.Code == evidence.Empty {
		return nil
	}
	return err
}

// IsMember reports whether the file is in a ZIP.
func (f *File) IsMember() bool { return f.member != nil }

// Modified returns a member's date. An upload's is on its own row.
func (f *File) Modified() time.Time {
	if f.member == nil {
		return time.Time{}
	}
	return f.member.Modified
}

// Open returns the file's bytes, which end in a Fault if they are damaged.
func (f *File) Open() (io.ReadCloser, error) {
	f.bundle.in.Progress()
	if f.member != nil {
		return f.member.Open()
	}
	sibling, err := f.bundle.in.Siblings.Open(f.Name)
	if err != nil {
		return nil, err
	}
	return siblingReader{sibling.Stream(), sibling}, nil
}

type siblingReader struct {
	io.Reader
	sibling *extract.Sibling
}

func (r siblingReader) Close() error {
	r.sibling.Close()
	return nil
}

// Copy streams the file to w.
func (f *File) Copy(w io.Writer) error {
	r, err := f.Open()
	if err != nil {
		return err
	}
	defer r.Close()
	_, err = bufpool.Copy(w, r)
	return err
}

// Head returns as much of the file's first extract.HeadSize bytes as can be read.
func (f *File) Head() []byte {
	r, err := f.Open()
	if err != nil {
		return nil
	}
	defer r.Close()
	head, _ := io.ReadAll(io.LimitReader(r, extract.HeadSize))
	return head
}

// Take says that the reader's children stand for all that the file holds.
func (f *File) Take() {
	if f.member != nil {
		f.bundle.taken[f.member.Index] = true
		if f.member.Encrypted() {
			f.bundle.encrypted = true
		}
		return
	}
	// An upload that cannot be opened keeps its own row, which says why.
	if sibling, err := f.bundle.in.Siblings.Open(f.Name); err == nil {
		sibling.Join()
		sibling.Close()
	}
}
