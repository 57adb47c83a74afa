// Package tarfile reads TAR archives: v7, ustar, GNU and PAX, with sparse files.
package tarfile

import (
	"archive/tar"
	"bufio"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"strconv"
	"strings"
	"time"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/archive/internal/member"
	"custody/shared/internal/bufpool"
)

const (
	blockSize = 512
	// recordSize is the unit to which tar pads, some old versions with rubbish.
	recordSize = 20 * blockSize

	// GNU's entry types that archive/tar does not name.
	typeDumpDir   = 'D'
	typeContinued = 'M'
	typeLabel     = 'V'
)

// Format returns the TAR reader.
func Format() extract.Format {
	return extract.Format{Name: "tar", Version: 2, Sniff: sniff, Read: read}
}

func sniff(in *extract.Input) (evidence.Type, bool) {
	ok := len(in.Head) >= blockSize && (isHeader(in.Head[:blockSize]) ||
		in.Size <= recordSize && isZero(in.Head) && strings.HasSuffix(in.Name, ".tar"))
	return evidence.Type{MediaType: "application/x-tar", Kind: evidence.Container}, ok
}

func isZero(p []byte) bool { return len(bytes.TrimLeft(p, "\x00")) == 0 }

// isHeader goes by the checksum, because a v7 header has no magic number.
func isHeader(block []byte) bool {
	const chksumStart, chksumEnd = 148, 156
	field := bytes.Trim(block[chksumStart:chksumEnd], " \x00")
	if len(field) == 0 || len(bytes.Trim(field, "01234567")) > 0 {
		return false
	}
	var unsigned, signed int64
	for i, b := range block {
		if i >= chksumStart && i < chksumEnd {
			b = ' '
		}
		unsigned += int64(b)
		signed += int64(int8(b))
	}
	stored, err := strconv.ParseInt(string(field), 8, 64)
	return err == nil && (stored == unsigned || stored == signed)
}

type reader struct {
	in     *extract.Input
	list   member.List
	index  int64
	damage error
}

func (r *reader) note(fault error) {
	if r.damage == nil {
		r.damage = fault
	}
}

// read goes on past a bad header or an end marker, where tar stops, because
// damaged and concatenated archives have members there.
func read(in *extract.Input, out extract.Output) error {
	r := &reader{in: in, list: member.List{Out: out}}
	for at := int64(0); at < in.Size; {
		end, err := r.readRun(at)
		if err != nil {
			return err
		}
		at = r.findHeader(max(end, at+blockSize))
	}
	return r.list.Outcome(r.damage)
}

// readRun reports the members that follow each other from start, and returns where they end.
func (r *reader) readRun(start int64) (int64, error) {
	stream := r.in.Stream()
	offset := func() int64 {
		at, _ := stream.Seek(0, io.SeekCurrent)
		return (at + blockSize - 1) &^ (blockSize - 1)
	}
	_, _ = stream.Seek(start, io.SeekStart)
	archive := tar.NewReader(stream)
	dataEnd := start
	for {
		header, err := archive.Next()
		switch {
		case err == nil || errors.Is(err, tar.ErrInsecurePath):
		case errors.Is(err, io.EOF):
			if offset() < dataEnd+blockSize {
				r.note(evidence.Corrupt.Faultf("The archive has no end marker, so it may be cut short."))
			}
			return offset(), nil
		case errors.Is(err, io.ErrUnexpectedEOF):
			r.note(evidence.Corrupt.Faultf("The archive is cut short."))
			return r.in.Size, nil
		default:
			r.note(evidence.Corrupt.Faultf("A header in the archive is damaged, and its member was passed over."))
			return offset() - blockSize, nil
		}
		dataEnd = offset()
		if header.Typeflag == tar.TypeReg && len(header.PAXRecords) == 0 {
			dataEnd += header.Size // With PAX records it may be sparse, and take less room.
		}
		if err := r.add(header, archive); err != nil {
			return 0, err
		}
		r.index++
	}
}

func (r *reader) add(header *tar.Header, data io.Reader) error {
	entry := member.Entry{Index: r.index, Path: member.Decode(header.Name, nil), Size: header.Size, Modified: header.ModTime.UTC()}
	entry.Accessed = header.AccessTime.UTC()
	// A header's ChangeTime is not when the file was made. Only BSD's tar records that.
	if seconds, err := strconv.ParseFloat(header.PAXRecords["LIBARCHIVE.creationtime"], 64); err == nil && seconds > 0 && seconds < 1<<40 {
		entry.Created = time.Unix(int64(seconds), 0).UTC()
	}
	entry.Path = strings.TrimPrefix(entry.Path, "./")
	switch header.Typeflag {
	case tar.TypeDir, typeDumpDir, typeLabel, tar.TypeXGlobalHeader:
		return nil
	case tar.TypeLink:
		return r.list.Refuse(entry, member.NotAFile(0, member.Decode(header.Linkname, nil)))
	case tar.TypeSymlink:
		return r.list.Refuse(entry, member.NotAFile(fs.ModeSymlink, member.Decode(header.Linkname, nil)))
	case tar.TypeChar, tar.TypeBlock:
		return r.list.Refuse(entry, member.NotAFile(fs.ModeDevice, ""))
	case tar.TypeFifo:
		return r.list.Refuse(entry, member.NotAFile(fs.ModeNamedPipe, ""))
	case typeContinued:
		r.note(member.MultiVolume())
	}
	if header.Size == 0 && strings.HasSuffix(entry.Path, "/") {
		return nil
	}
	return r.list.Add(entry, func(w io.Writer) error {
		_, err := bufpool.Copy(w, data)
		if err == nil && header.Typeflag == typeContinued {
			return member.MultiVolume()
		}
		return member.Damaged(err)
	})
}

// findHeader returns the offset of the next header, or the archive's size.
func (r *reader) findHeader(from int64) int64 {
	source := bufio.NewReader(io.NewSectionReader(r.in, from, r.in.Size))
	var block [blockSize]byte
	at := from
	stray := 0
	for ; at < r.in.Size; at += blockSize {
		n, _ := io.ReadFull(source, block[:])
		if n == blockSize && isHeader(block[:]) {
			break
		}
		if !isZero(block[:n]) {
			stray += n
		}
	}
	if stray >= recordSize || stray > 0 && at < r.in.Size {
		r.note(evidence.Corrupt.Faultf("%d bytes of the archive belong to no member.", stray))
	}
	return at
}
