package rarfile

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
	"slices"

	"github.com/nwaples/rardecode/v2"

	"custody/shared/extract/archive/internal/decompress"
	"custody/shared/internal/charset"
)

// maxComment is above the 256 KB that RAR allows.
const maxComment = 1 << 20

// A service is a block that is laid out as a file, but which the library passes over.
type service struct {
	at, size int64
	// typeAt is where the block's type lies in it, and headerSize where its data starts.
	typeAt, headerSize int64
}

// readComment has the library decode the comment, by presenting its block as
// the one file of an archive.
func (r *reader) readComment() (string, error) {
	c := r.comment
	block := make([]byte, min(c.size, maxComment))
	if _, err := r.file.ReadAt(block, c.at); err != nil || c.headerSize > int64(len(block)) || c.headerSize <= c.typeAt {
		return "", io.ErrUnexpectedEOF
	}
	start := make([]byte, min(r.mainEnd, maxComment))
	if _, err := r.file.ReadAt(start, 0); err != nil {
		return "", err
	}
	if r.version5 {
		block[c.typeAt] = fileHeader
		binary.LittleEndian.PutUint32(block, crc32.ChecksumIEEE(block[crcSize:c.headerSize]))
	} else {
		block[c.typeAt] = fileHead
		binary.LittleEndian.PutUint16(block, uint16(crc32.ChecksumIEEE(block[c.typeAt:c.headerSize])))
	}
	archive, err := rardecode.NewReader(bytes.NewReader(slices.Concat(start, block)), rardecode.MaxDictionarySize(decompress.MaxWindow))
	if err != nil {
		return "", err
	}
	if _, err := archive.Next(); err != nil {
		return "", err
	}
	text, err := io.ReadAll(io.LimitReader(archive, maxComment))
	return charset.Decode(text, nil), err
}
