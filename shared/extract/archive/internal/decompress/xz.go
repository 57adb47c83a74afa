package decompress

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"hash"
	"hash/crc32"
	"hash/crc64"
	"io"
	"slices"

	"custody/shared/evidence"
)

// XZMagic begins an xz stream.
const XZMagic = "\xfd7zXZ\x00"

var errXZ = errors.New("the xz data is not valid")

// The framing is ours because the library's allocates whatever dictionary a
// block asks for. Sections are those of The .xz File Format 1.2.
type xzReader struct {
	source   counter
	inStream bool
	checkID  byte
	blocks   uint64
	block    io.Reader
	check    hash.Hash
	err      error
}

// A counter knows its offset, to which xz aligns every structure.
type counter struct {
	r      *bufio.Reader
	offset int64
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.r.Read(p)
	c.offset += int64(n)
	return n, err
}

func (c *counter) ReadByte() (byte, error) {
	c.offset++
	return c.r.ReadByte()
}

func (c *counter) take(n int) ([]byte, error) {
	p := make([]byte, n)
	if _, err := io.ReadFull(c, p); err != nil {
		return nil, io.ErrUnexpectedEOF
	}
	return p, nil
}

func (c *counter) padding() int { return int(-c.offset & 3) }

// XZ decodes one or more xz streams.
func XZ(r io.Reader) io.Reader { return &xzReader{source: counter{r: bufio.NewReader(r)}} }

func (x *xzReader) Read(p []byte) (n int, err error) {
	for n == 0 && len(p) > 0 && x.err == nil {
		switch {
		case !x.inStream:
			x.err = x.beginStream()
		case x.block == nil:
			x.err = x.beginBlock()
		default:
			n, x.err = x.block.Read(p)
			if x.check != nil {
				x.check.Write(p[:n])
			}
			if errors.Is(x.err, io.EOF) {
				x.err = x.endBlock()
			}
		}
	}
	return n, x.err
}

// beginStream reads Stream Padding (2.2) and a Stream Header (2.1.1).
func (x *xzReader) beginStream() error {
	for {
		next, err := x.source.r.Peek(1)
		if err != nil {
			return err
		}
		if next[0] != 0 {
			break
		}
		_, _ = x.source.ReadByte()
	}
	header, err := x.source.take(12)
	if err != nil {
		return err
	}
	if !bytes.HasPrefix(header, []byte(XZMagic)) || !endsInCRC(header[len(XZMagic):]) {
		return errXZ
	}
	x.inStream = true
	x.checkID = header[7] & 15
	x.blocks = 0
	return nil
}

func endsInCRC(p []byte) bool {
	return crc32.ChecksumIEEE(p[:len(p)-4]) == binary.LittleEndian.Uint32(p[len(p)-4:])
}

// beginBlock reads a Block Header (3.1).
func (x *xzReader) beginBlock() error {
	const hasPackedSize, hasSize, filterLZMA2 = 0x40, 0x80, 0x21
	next, err := x.source.r.Peek(1)
	if err != nil {
		return io.ErrUnexpectedEOF
	}
	if next[0] == 0 {
		return x.endStream()
	}
	header, err := x.source.take((int(next[0]) + 1) * 4)
	if err != nil {
		return err
	}
	if !endsInCRC(header) {
		return errXZ
	}
	flags := header[1]
	fields := bytes.NewBuffer(header[2:])
	size := int64(-1)
	if flags&hasPackedSize != 0 {
		_, _ = binary.ReadUvarint(fields)
	}
	if flags&hasSize != 0 {
		declared, _ := binary.ReadUvarint(fields)
		size = int64(declared)
	}
	filter := fields.Next(3)
	if flags&3 != 0 || len(filter) < 3 || filter[0] != filterLZMA2 {
		return evidence.Unsupported.Faultf("It was compressed with an xz filter other than LZMA2.")
	}
	switch x.checkID {
	case 1:
		x.check = crc32.NewIEEE()
	case 4:
		x.check = crc64.New(crc64.MakeTable(crc64.ECMA))
	case 10:
		x.check = sha256.New()
	default:
		x.check = nil
	}
	x.blocks++
	x.block, err = LZMA2(&x.source, filter[2:], size)
	return err
}

// endBlock reads Block Padding (3.3) and the Check (3.4).
func (x *xzReader) endBlock() error {
	x.block = nil
	length := x.source.padding()
	if x.checkID > 0 {
		length += 4 << ((x.checkID - 1) / 3)
	}
	stored, err := x.source.take(length)
	if err != nil || x.check == nil {
		return err
	}
	sum := x.check.Sum(nil)
	if len(sum) < sha256.Size {
		slices.Reverse(sum)
	}
	if !bytes.HasSuffix(stored, sum) {
		return errors.New("the xz checksum does not match")
	}
	return nil
}

// endStream reads the Index (4) and the Stream Footer (2.1.2).
func (x *xzReader) endStream() error {
	const crcSize, footerSize = 4, 12
	x.inStream = false
	_, _ = x.source.ReadByte()
	if records, err := binary.ReadUvarint(&x.source); err != nil || records != x.blocks {
		return errXZ
	}
	for range 2 * x.blocks {
		if _, err := binary.ReadUvarint(&x.source); err != nil {
			return errXZ
		}
	}
	footer, err := x.source.take(x.source.padding() + crcSize + footerSize)
	if err == nil && !bytes.HasSuffix(footer, []byte("YZ")) {
		return errXZ
	}
	return err
}
