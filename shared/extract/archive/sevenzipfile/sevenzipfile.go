// Package sevenzipfile reads 7z archives. In that format a "folder" is a run
// of files that were compressed, and perhaps encrypted, as one stream.
package sevenzipfile

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"

	"github.com/bodgit/sevenzip"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/archive/internal/member"
	"custody/shared/extract/archive/splitpart"
	"custody/shared/internal/bufpool"
)

const (
	signature = "7z\xbc\xaf\x27\x1c"
	// maxSearches bounds the folders for which every password is tried, since a try costs tens of milliseconds.
	maxSearches = 16
)

// signatureHeader is SignatureHeader in 7zFormat.txt.
type signatureHeader struct {
	Signature        [6]byte
	Version          [2]byte
	StartHeaderCRC   uint32
	NextHeaderOffset uint64
	NextHeaderSize   uint64
	NextHeaderCRC    uint32
}

const signatureHeaderSize, startHeaderSize = 32, 20

func parseSignatureHeader(p []byte) (h signatureHeader, ok bool) {
	_, err := binary.Decode(p, binary.LittleEndian, &h)
	return h, err == nil && crc32.ChecksumIEEE(p[signatureHeaderSize-startHeaderSize:signatureHeaderSize]) == h.StartHeaderCRC
}

// Format returns the 7z reader.
func Format() extract.Format {
	return extract.Format{Name: "7z", Version: 2, Sniff: sniff, Read: read}
}

func start(in *extract.Input) (int64, bool) {
	return member.Start(in, signature, func(p []byte) bool {
		_, ok := parseSignatureHeader(p)
		return ok
	})
}

func sniff(in *extract.Input) (evidence.Type, bool) {
	_, ok := start(in)
	return evidence.Type{MediaType: "application/x-7z-compressed", Kind: evidence.Container}, ok
}

// whole returns the archive, with as many later parts as its first header calls for.
func whole(in *extract.Input) (*io.SectionReader, error) {
	const longest = 1 << 60
	at, _ := start(in)
	file := io.NewSectionReader(in, at, in.Size-at)
	h, ok := readSignatureHeader(file)
	set := splitpart.Numbered(in)
	if !ok || set == nil {
		return file, nil
	}
	joined, err := set.Extend(at + signatureHeaderSize + int64(min(h.NextHeaderOffset, longest)+min(h.NextHeaderSize, longest)))
	return io.NewSectionReader(joined, at, joined.Size()-at), err
}

// checkHeader comes before the library, which parses the header first and checks its CRC afterwards.
func checkHeader(file *io.SectionReader) error {
	h, ok := readSignatureHeader(file)
	room := uint64(file.Size() - signatureHeaderSize)
	switch {
	case !ok:
		return evidence.Corrupt.Faultf("The archive's first header is damaged or was never finished.")
	case h.NextHeaderSize == 0:
		return new(member.List).Outcome(nil)
	case h.NextHeaderOffset > room || h.NextHeaderSize > room-h.NextHeaderOffset:
		return evidence.Corrupt.Faultf("The archive is cut short, and its list of files is lost.")
	}
	header := io.NewSectionReader(file, signatureHeaderSize+int64(h.NextHeaderOffset), int64(h.NextHeaderSize))
	if _, err := bufpool.Copy(io.Discard, &member.Checked{R: header, Size: -1, CRC: h.NextHeaderCRC, HasCRC: true}); err != nil {
		return evidence.Corrupt.Faultf("The archive's list of files is damaged.")
	}
	return nil
}

// A failingFile is a file that can be made to fail. That is how to learn whether a
// folder is encrypted: the library says so only in the error from a failed read.
type failingFile struct {
	*io.SectionReader
	failing bool
}

var errMadeToFail = errors.New("the read was made to fail")

func (f *failingFile) ReadAt(p []byte, offset int64) (int, error) {
	if f.failing {
		return 0, errMadeToFail
	}
	return f.SectionReader.ReadAt(p, offset)
}

func saysEncrypted(err error) bool {
	failure, ok := errors.AsType[*sevenzip.ReadError](err)
	return ok && failure.Encrypted
}

type reader struct {
	in      *extract.Input
	meta    *evidence.Metadata
	file    failingFile
	archive *sevenzip.Reader
	// openedFolder is set once archive's password has opened a folder, and
	// openedHeader if it opened the header, which settles it for every folder.
	openedFolder, openedHeader bool
	searches                   int

	// The current folder, its first file, why it cannot be opened, and whether its decoder has failed.
	folder, first int
	refusal       error
	broken        bool
}

func read(in *extract.Input, out extract.Output) error {
	registerCoders()
	file, err := whole(in)
	if err != nil {
		return err
	}
	file = withStartHeader(file)
	if err := checkHeader(file); err != nil {
		return err
	}
	r := &reader{in: in, meta: out.Meta(), file: failingFile{SectionReader: withoutArchiveProperties(file)}, folder: -1}
	if err := r.openHeader(); err != nil {
		return err
	}
	list := member.List{Out: out}
	for i := range r.archive.File {
		if err := r.add(&list, i); err != nil {
			return err
		}
	}
	return list.Outcome(nil)
}

func (r *reader) open(password string) (*sevenzip.Reader, error) {
	return sevenzip.NewReaderWithPassword(&r.file, r.file.Size(), password)
}

func (r *reader) openHeader() (err error) {
	if r.archive, err = r.open(""); !saysEncrypted(err) {
		return member.Damaged(err)
	}
	r.meta.PasswordProtected = true
	for _, password := range r.in.Passwords() {
		if r.archive, err = r.open(password); err == nil {
			r.openedHeader = true
			return nil
		}
	}
	return member.Locked()
}

func (r *reader) add(list *member.List, i int) error {
	f := r.archive.File[i]
	entry := member.Entry{Index: int64(i), Path: member.Path(f.Name), Size: int64(f.UncompressedSize), Modified: f.Modified.UTC()}
	entry.Created = f.Created.UTC()
	entry.Accessed = f.Accessed.UTC()
	mode := f.Mode().Type()
	switch {
	case mode.IsDir() && f.UncompressedSize == 0:
		return nil
	case mode == fs.ModeSymlink, mode != 0 && f.UncompressedSize == 0:
		return list.Refuse(entry, member.NotAFile(mode, ""))
	case f.UncompressedSize == 0:
		return list.Add(entry, func(io.Writer) error { return nil })
	}
	if f.Stream != r.folder {
		r.folder = f.Stream
		r.first = i
		r.broken = false
		r.refusal = r.enterFolder()
	}
	if r.refusal != nil {
		return list.Refuse(entry, r.refusal)
	}
	return list.Add(entry, func(w io.Writer) error { return r.write(w, i) })
}

// enterFolder leaves r.archive able to decode the current folder, or says why not.
func (r *reader) enterFolder() error {
	r.file.failing = true
	data, err := r.archive.File[r.first].Open()
	if err == nil {
		// Never closed, or the library would keep it for the next file.
		_, err = data.Read(make([]byte, 1))
	}
	r.file.failing = false
	switch {
	case saysEncrypted(err):
		r.meta.PasswordProtected = true
		return r.unlock()
	case data == nil && !errors.Is(err, errMadeToFail):
		return evidence.Unsupported.Faultf("It is compressed with a 7z method for which there is no decoder.")
	}
	return nil
}

// unlock finds the password by the first file's CRC: the format has no other check.
func (r *reader) unlock() error {
	opens := func(archive *sevenzip.Reader) error {
		data, err := archive.File[r.first].Open()
		if err == nil {
			_, err = bufpool.Copy(io.Discard, checked(data, archive.File[r.first]))
		}
		return err
	}
	if r.openedHeader || r.openedFolder && opens(r.archive) == nil {
		return nil
	}
	r.searches++
	if r.searches > maxSearches {
		return member.Locked()
	}
	for _, password := range r.in.Passwords() {
		archive, err := r.open(password)
		if err != nil || len(archive.File) != len(r.archive.File) {
			continue
		}
		if err = opens(archive); err == nil {
			r.archive = archive
			r.openedFolder = true
			return nil
		}
		if fault := evidence.FaultOf(err); fault != nil && fault.Code == evidence.Limit {
			return fault
		}
	}
	return member.Locked()
}

func checked(data io.Reader, f *sevenzip.File) io.Reader {
	return &member.Checked{R: data, Size: int64(f.UncompressedSize), CRC: f.CRC32, HasCRC: f.CRC32 != 0}
}

// write relies on the library to keep a folder's decoder between files, and to
// catch up over those that a resumed job skips. After a failure it would start
// the folder again for each file, which broken prevents.
func (r *reader) write(w io.Writer, i int) error {
	if !r.broken {
		f := r.archive.File[i]
		data, err := f.Open()
		if err == nil {
			defer data.Close()
			_, err = bufpool.Copy(w, checked(data, f))
			return err
		}
		if fault := evidence.FaultOf(err); fault != nil {
			return fault
		}
		r.broken = true
	}
	return evidence.Corrupt.Faultf("It lies after damage in a solid block of its archive.")
}
