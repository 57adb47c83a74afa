// Package binhex reads BinHex 4.0 (RFC 1741), in which Macintosh mail programs
// sent attachments.
package binhex

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"io"
	"strings"

	"golang.org/x/text/encoding/charmap"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/internal/bufpool"
)

// Notice is the line that starts a BinHex file.
const Notice = "(This file must be converted with BinHex"

// Format returns the reader.
func Format() extract.Format {
	return extract.Format{Name: "binhex", Version: 1, Sniff: sniff, Read: read}
}

func sniff(in *extract.Input) (evidence.Type, bool) {
	return evidence.Type{MediaType: "application/mac-binhex40", Kind: evidence.Container},
		bytes.HasPrefix(bytes.TrimLeft(in.Head, " \t\r\n"), []byte(Notice))
}

// header is what follows the file's name (appendix A).
type header struct {
	Version                    uint8
	Type, Creator              [4]byte
	Flags                      uint16
	DataLength, ResourceLength uint32
}

func read(in *extract.Input, out extract.Output) error {
	start := int64(bytes.IndexByte(in.Head, ':') + 1)
	d := &decoder{source: bufio.NewReader(io.NewSectionReader(in, start, in.Size-start))}
	var length [1]byte
	var h header
	_, _ = d.Read(length[:]) // Any failure here is met again by the checksum.
	name := make([]byte, length[0])
	_, _ = d.Read(name)
	if binary.Read(d, binary.BigEndian, &h) != nil || d.check() != nil {
		return evidence.Corrupt.Faultf("The BinHex header is damaged or cut short.")
	}
	name, _ = charmap.Macintosh.NewDecoder().Bytes(name)
	path := cmp.Or(strings.ReplaceAll(string(name), "/", "_"), "content")
	if err := d.fork(out, extract.Child{Locator: "data", Path: path, Size: int64(h.DataLength)}); err != nil || h.ResourceLength == 0 {
		return err
	}
	return d.fork(out, extract.Child{Locator: "resource", Path: path + ".rsrc", Size: int64(h.ResourceLength)})
}

// fork reports one of the file's two forks, and leaves d after its checksum.
func (d *decoder) fork(out extract.Output, child extract.Child) error {
	rest := &io.LimitedReader{R: d, N: child.Size}
	checked := false
	err := out.Child(child, func(w io.Writer) error {
		if _, err := bufpool.Copy(w, rest); err != nil {
			return err
		}
		checked = true
		return d.check()
	})
	if !checked && err == nil {
		_, _ = bufpool.Copy(io.Discard, rest)
		_ = d.check()
	}
	return err
}

// A decoder undoes the six-bit and run-length encodings, and sums what it gives.
type decoder struct {
	source      *bufio.Reader
	bits, count uint
	last        byte
	repeats     int
	crc         uint16
	err         error
}

func (d *decoder) packedByte() byte {
	const alphabet = "!\"#$%&'()*+,-012345689@ABCDEFGHIJKLMNPQRSTUVXYZ[`abcdefhijklmpqr"
	for d.count < 8 && d.err == nil {
		c, err := d.source.ReadByte()
		switch value := strings.IndexByte(alphabet, c); {
		case value >= 0:
			d.bits = d.bits<<6 | uint(value)
			d.count = d.count + 6
		case err != nil || c > ' ':
			d.err = evidence.Corrupt.Faultf("Its BinHex encoding is damaged or cut short.")
		}
	}
	if d.err != nil {
		return 0
	}
	d.count -= 8
	return byte(d.bits >> d.count)
}

func (d *decoder) Read(p []byte) (n int, err error) {
	const runMarker, polynomial = 0x90, 0x1021
	for n < len(p) {
		if d.repeats > 0 {
			d.repeats--
		} else if c := d.packedByte(); c != runMarker {
			d.last = c
		} else if run := d.packedByte(); run == 0 {
			d.last = runMarker
		} else {
			d.repeats = int(run) - 1
			continue
		}
		if d.err != nil {
			return n, d.err
		}
		p[n] = d.last
		n = n + 1
		d.crc ^= uint16(d.last) << 8
		for range 8 {
			d.crc = d.crc<<1 ^ polynomial*(d.crc>>15)
		}
	}
	return n, nil
}

// check reads the checksum of what was read since the last one.
func (d *decoder) check() error {
	var stored [2]byte
	_, err := d.Read(stored[:])
	// Summing data and then its own checksum gives zero.
	if err == nil && d.crc != 0 {
		err = evidence.Corrupt.Faultf("It does not match its BinHex checksum.")
	}
	d.crc = 0
	return err
}
