package iwork

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"math"

	"cmp"

	"github.com/klauspost/compress/snappy"
	"google.golang.org/protobuf/encoding/protowire"
)

var (
	errDamaged  = errors.New("the archive is damaged")
	errTooLarge = errors.New("the archive is too large")
)

// An object is one protocol buffer out of an IWA file.
type object struct {
	id, kind uint64
	message
	// references lists the objects that it owns, as packed numbers.
	references message
	// visited is set once the objects that it owns have been followed.
	written, visited bool
}

// readArchive passes on each object of an IWA file, as far as it can be read in limit bytes, and returns how many it used.
//
// The file is a series of Snappy blocks. Expanded and joined, they repeat a length,
// an ArchiveInfo of that length, and the messages that the ArchiveInfo lists.
func readArchive(r io.Reader, limit int, found func(*object)) (size int, err error) {
	const identifier, messageInfos = 1, 2
	const messageType, messageLength, objectReferences = 1, 3, 5
	data, err := expand(r, limit)
	size = len(data)
	for len(data) > 0 {
		header, n := protowire.ConsumeBytes(data)
		if n < 0 {
			return size, cmp.Or(err, errDamaged)
		}
		data = data[n:]
		first := true
		for info := range message(header).all(messageInfos) {
			length := info.number(messageLength)
			if length > uint64(len(data)) {
				return size, cmp.Or(err, errDamaged)
			}
			// Any later messages are the same object, as older versions are to see it.
			if first {
				found(&object{
					id:         message(header).number(identifier),
					kind:       info.number(messageType),
					message:    data[:length],
					references: info.get(objectReferences),
				})
			}
			first = false
			data = data[length:]
		}
	}
	return size, err
}

// expand joins the blocks, each of which follows a zero and its length in three bytes. With an error it returns those before it.
func expand(r io.Reader, limit int) (data []byte, err error) {
	var header [4]byte
	var block bytes.Buffer
	for {
		if _, err := io.ReadFull(r, header[:]); errors.Is(err, io.EOF) {
			return data, nil
		} else if err != nil || header[0] != 0 {
			return data, errDamaged
		}
		block.Reset()
		if _, err := io.CopyN(&block, r, int64(header[1])|int64(header[2])<<8|int64(header[3])<<16); err != nil {
			return data, errDamaged
		}
		// Snappy cannot shrink anything by more than this, so a damaged length costs no memory.
		const bestRatio = 32
		size, err := snappy.DecodedLen(block.Bytes())
		if err != nil || size > bestRatio*block.Len() {
			return data, errDamaged
		}
		if size > limit-len(data) {
			return data, errTooLarge
		}
		expanded, err := snappy.Decode(nil, block.Bytes())
		if err != nil {
			return data, errDamaged
		}
		data = append(data, expanded...)
	}
}

// A message is an encoded protocol buffer. A field that is absent reads as zero or as empty.
type message []byte

// all yields each value of a field: the content of a string or message, and the encoded bytes of a number.
func (m message) all(field protowire.Number) iter.Seq[message] {
	return func(yield func(message) bool) {
		for rest := m; len(rest) > 0; {
			number, wireType, tagSize := protowire.ConsumeTag(rest)
			if tagSize < 0 {
				return
			}
			size := protowire.ConsumeFieldValue(number, wireType, rest[tagSize:])
			if size < 0 {
				return
			}
			value := rest[tagSize : tagSize+size]
			rest = rest[tagSize+size:]
			if wireType == protowire.BytesType {
				value, _ = protowire.ConsumeBytes(value)
			}
			if number == field && !yield(value) {
				return
			}
		}
	}
}

// get returns the first value of a field, or of a field inside that one, and so on.
func (m message) get(path ...protowire.Number) message {
	if len(path) == 0 {
		return m
	}
	for value := range m.all(path[0]) {
		return value.get(path[1:]...)
	}
	return nil
}

func (m message) number(path ...protowire.Number) uint64 {
	value, _ := protowire.ConsumeVarint(m.get(path...))
	return value
}

func (m message) float(path ...protowire.Number) (float64, bool) {
	bits, n := protowire.ConsumeFixed64(m.get(path...))
	return math.Float64frombits(bits), n > 0
}

// numbers yields the values of a packed field.
func (m message) numbers() iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		for rest := m; len(rest) > 0; {
			value, n := protowire.ConsumeVarint(rest)
			if n < 0 || !yield(value) {
				return
			}
			rest = rest[n:]
		}
	}
}
