package sevenzipfile

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
	"math/bits"

	"github.com/bodgit/sevenzip"

	"custody/shared/internal/bufpool"
)

// 7-Zip reads two kinds of archive that the library refuses. For these, the
// library is shown a view of the file in which a few bytes are replaced.

// Property ids in 7zFormat.txt.
const (
	idEnd               = 0x00
	idHeader            = 0x01
	idArchiveProperties = 0x02
	idMainStreamsInfo   = 0x04
	idPackInfo          = 0x06
	idEncodedHeader     = 0x17
)

// A patched file has other bytes at one offset.
type patched struct {
	io.ReaderAt
	at   int64
	with []byte
}

func (f patched) ReadAt(p []byte, offset int64) (int, error) {
	n, err := f.ReaderAt.ReadAt(p, offset)
	if offset < f.at+int64(len(f.with)) && f.at < offset+int64(n) {
		copy(p[max(f.at-offset, 0):n], f.with[max(offset-f.at, 0):])
	}
	return n, err
}

func patch(file *io.SectionReader, at int64, with []byte) *io.SectionReader {
	return io.NewSectionReader(patched{ReaderAt: file, at: at, with: with}, 0, file.Size())
}

// withHeaderAt returns file with a start header that names these bytes as its header.
func withHeaderAt(file *io.SectionReader, at, size int64) *io.SectionReader {
	sum := crc32.NewIEEE()
	// A failed read gives a wrong checksum, which the library reports.
	_, _ = bufpool.Copy(sum, io.NewSectionReader(file, at, size))
	start := binary.LittleEndian.AppendUint64(nil, uint64(at-signatureHeaderSize))
	start = binary.LittleEndian.AppendUint64(start, uint64(size))
	start = binary.LittleEndian.AppendUint32(start, sum.Sum32())
	checked := append(binary.LittleEndian.AppendUint32(nil, crc32.ChecksumIEEE(start)), start...)
	return patch(file, signatureHeaderSize-int64(len(checked)), checked)
}

func readSignatureHeader(file *io.SectionReader) (h signatureHeader, ok bool) {
	p := make([]byte, signatureHeaderSize)
	n, _ := file.ReadAt(p, 0)
	return parseSignatureHeader(p[:n])
}

// withStartHeader mends an archive whose start header is all zeros, as it is when
// the writer could not go back to fill it in. The header is then at the very end.
func withStartHeader(file *io.SectionReader) *io.SectionReader {
	const reach, maxTries = 1 << 20, 32
	h, ok := readSignatureHeader(file)
	if ok || h != (signatureHeader{Signature: h.Signature, Version: h.Version}) || file.Size() <= signatureHeaderSize {
		return file
	}
	from := max(signatureHeaderSize, file.Size()-reach)
	tail, _ := io.ReadAll(io.NewSectionReader(file, from, file.Size()-from))
	// Every header ends with two of its parts ending. Without them the archive was cut short.
	if !bytes.HasSuffix(tail, []byte{idEnd, idEnd}) {
		return file
	}
	tries := 0
	for i := len(tail) - 1; i >= 0 && tries < maxTries; i-- {
		plain := bytes.HasPrefix(tail[i:], []byte{idHeader, idMainStreamsInfo, idPackInfo})
		if !plain && !bytes.HasPrefix(tail[i:], []byte{idEncodedHeader, idPackInfo}) {
			continue
		}
		tries++
		view := withHeaderAt(file, from+int64(i), int64(len(tail)-i))
		if _, err := sevenzip.NewReader(view, view.Size()); err == nil || saysEncrypted(err) {
			return view
		}
	}
	return file
}

// withoutArchiveProperties hides a part of the header that says nothing of the files.
func withoutArchiveProperties(file *io.SectionReader) *io.SectionReader {
	h, _ := readSignatureHeader(file)
	at := signatureHeaderSize + int64(h.NextHeaderOffset)
	section := io.NewSectionReader(file, at, int64(h.NextHeaderSize))
	header := bufio.NewReaderSize(section, 64)
	if ids, _ := header.Peek(2); !bytes.Equal(ids, []byte{idHeader, idArchiveProperties}) {
		return file
	}
	_, _ = header.Discard(2)
	for {
		kind, err := readNumber(header)
		if err != nil {
			return file
		}
		if kind == idEnd {
			break
		}
		size, err := readNumber(header)
		if err != nil || size > h.NextHeaderSize {
			return file
		}
		if _, err := header.Discard(int(size)); err != nil {
			return file
		}
	}
	// The header now starts at the properties' last byte, which becomes its id.
	read, _ := section.Seek(0, io.SeekCurrent)
	skipped := read - int64(header.Buffered()) - 1
	return withHeaderAt(patch(file, at+skipped, []byte{idHeader}), at+skipped, section.Size()-skipped)
}

// readNumber reads a UINT64, whose first byte's leading ones count the bytes that follow.
func readNumber(r *bufio.Reader) (uint64, error) {
	first, err := r.ReadByte()
	if err != nil {
		return 0, err
	}
	var low [8]byte
	following := bits.LeadingZeros8(^first)
	_, err = io.ReadFull(r, low[:following])
	return binary.LittleEndian.Uint64(low[:]) | uint64(first&(0xFF>>following))<<(8*following), err
}
