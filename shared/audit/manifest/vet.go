package manifest

import (
	"encoding/binary"
	"errors"
	"io"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// The library allocates whatever a length or a count in the file asks for, and an
// exhausted heap cannot be recovered from. So each is checked before it sees them.

const (
	// maxPageValues is far more than a file of ours has rows.
	maxPageValues = 1 << 20
	// maxPageHeader leaves room for the statistics that other writers put there.
	maxPageHeader = 16 << 10
	// maxSnappyRatio: Snappy's longest copy gives 64 bytes for 3.
	maxSnappyRatio  = 22
	plainDictionary = format.PlainDictionary //nolint:staticcheck // Other writers still use it.
)

var (
	errLength   = errors.New("a length or a count in it is more than the file can hold")
	errEncoding = errors.New("it is encoded or compressed otherwise than an export is")
)

// vetParquet refuses a file that would take memory out of proportion to its size.
func vetParquet(r io.ReaderAt, size int64) error {
	tail, err := readSpan(r, size-8, 8, size)
	if err != nil {
		return err
	}
	if string(tail[4:]) != "PAR1" {
		return errors.New("it does not end as a Parquet file does")
	}
	length := int64(binary.LittleEndian.Uint32(tail))
	footer, err := readSpan(r, size-8-length, length, size)
	if err != nil {
		return err
	}
	var metadata format.FileMetaData
	if _, err := decodeThrift(footer, &metadata); err != nil {
		return err
	}
	for _, element := range metadata.Schema {
		if int(element.NumChildren.V) > len(metadata.Schema) {
			return errLength
		}
	}
	// Chunks that overlap would let a small file be read many times over.
	room := size
	for _, group := range metadata.RowGroups {
		for i := range group.Columns {
			chunk := &group.Columns[i].MetaData
			room -= chunk.TotalCompressedSize
			if chunk.TotalCompressedSize < 0 || room < 0 {
				return errLength
			}
			if err := vetChunk(r, size, chunk); err != nil {
				return err
			}
		}
	}
	return nil
}

func readSpan(r io.ReaderAt, offset, length, size int64) ([]byte, error) {
	if offset < 0 || length < 0 || length > size-offset {
		return nil, errLength
	}
	data := make([]byte, length)
	_, err := io.ReadFull(io.NewSectionReader(r, offset, length), data)
	return data, err
}

func vetChunk(r io.ReaderAt, size int64, chunk *format.ColumnMetaData) error {
	start := chunk.DataPageOffset
	if chunk.DictionaryPageOffset != 0 {
		start = chunk.DictionaryPageOffset
	}
	data, err := readSpan(r, start, chunk.TotalCompressedSize, size)
	for err == nil && len(data) > 0 {
		var header format.PageHeader
		var n int
		if n, err = decodeThrift(data[:min(len(data), maxPageHeader)], &header); err != nil {
			break
		}
		stored, plain := int(header.CompressedPageSize), int(header.UncompressedPageSize)
		data = data[n:]
		if stored < 0 || stored > len(data) || plain > stored*maxSnappyRatio {
			return errLength
		}
		page := data[:stored]
		switch data = data[stored:]; chunk.Codec {
		case format.Uncompressed:
		case format.Snappy:
			if declared, _ := binary.Uvarint(page); plain < 0 || declared != uint64(plain) {
				return errLength
			}
			page, err = parquet.Snappy.Decode(nil, page)
		default:
			return errEncoding
		}
		if err == nil {
			err = vetPage(&header, page)
		}
	}
	return err
}

// vetPage also passes dictionaries, which we never write, so that the rows of a
// table that a common tool has saved again can still be compared.
func vetPage(header *format.PageHeader, page []byte) error {
	data, dictionary := &header.DataPageHeader.V, &header.DictionaryPageHeader.V
	switch {
	case uint32(data.NumValues) > maxPageValues || uint32(dictionary.NumValues) > maxPageValues:
		return errLength
	case header.Type == format.DictionaryPage && (dictionary.Encoding == format.Plain || dictionary.Encoding == plainDictionary):
		return nil
	case header.Type != format.DataPage || data.DefinitionLevelEncoding != format.RLE || len(page) < 4:
		return errEncoding
	}
	levels := int64(binary.LittleEndian.Uint32(page))
	page = page[4:]
	if levels > int64(len(page)) {
		return errLength
	}
	if err := vetRuns(page[:levels], 1); err != nil {
		return err
	}
	switch values := page[levels:]; {
	case data.Encoding == format.Plain || len(values) == 0:
		return nil
	case data.Encoding == plainDictionary || data.Encoding == format.RLEDictionary:
		return vetRuns(values[1:], uint64(values[0]))
	}
	return errEncoding
}

// vetRuns counts the values of Parquet's hybrid of run lengths and bit packing.
func vetRuns(data []byte, width uint64) error {
	for total := uint64(0); len(data) > 0; {
		head, n := binary.Uvarint(data)
		count, length := head>>1, (width+7)/8
		if n <= 0 || count == 0 || count > maxPageValues {
			return errLength
		}
		if packed := head&1 == 1; packed {
			count, length = count*8, count*width
		}
		total += count
		if total > 2*maxPageValues {
			return errLength
		}
		data = data[min(uint64(len(data)), uint64(n)+length):]
	}
	return nil
}

// decodeThrift decodes the struct that data starts with, and returns its length.
func decodeThrift(data []byte, to any) (int, error) {
	w := thriftWalk{rest: data}
	w.value(thriftStruct, 0)
	if w.bad {
		return 0, errLength
	}
	n := len(data) - len(w.rest)
	return n, thrift.Unmarshal(new(thrift.CompactProtocol), data[:n], to)
}

// The types of Thrift's compact protocol that Parquet uses.
const (
	thriftTrue, thriftFalse, thriftI8   = 1, 2, 3
	thriftI16, thriftI32, thriftI64     = 4, 5, 6
	thriftDouble, thriftBinary          = 7, 8
	thriftList, thriftStruct, thriftEnd = 9, 12, 0
)

// A thriftWalk passes over values, and so proves that all they declare is there.
type thriftWalk struct {
	rest []byte
	bad  bool
}

func (w *thriftWalk) skip(n uint64) {
	w.bad = w.bad || n > uint64(len(w.rest))
	if w.bad {
		n = uint64(len(w.rest))
	}
	w.rest = w.rest[n:]
}

func (w *thriftWalk) nibbles() (high, low byte) {
	if len(w.rest) > 0 {
		high, low = w.rest[0]>>4, w.rest[0]&15
	}
	w.skip(1)
	return high, low
}

func (w *thriftWalk) number() uint64 {
	value, n := binary.Uvarint(w.rest)
	w.bad = w.bad || n <= 0
	w.skip(uint64(max(n, 0)))
	return value
}

func (w *thriftWalk) value(kind byte, depth int) {
	const maxDepth, longList = 16, 15
	w.bad = w.bad || depth > maxDepth
	switch kind {
	case thriftTrue, thriftFalse, thriftI8:
		w.skip(1)
	case thriftI16, thriftI32, thriftI64:
		w.number()
	case thriftDouble:
		w.skip(8)
	case thriftBinary:
		w.skip(w.number())
	case thriftList:
		short, element := w.nibbles()
		count := uint64(short)
		if short == longList {
			count = w.number()
		}
		for ; count > 0 && !w.bad; count-- {
			w.value(element, depth+1)
		}
	case thriftStruct:
		for !w.bad {
			delta, field := w.nibbles()
			if field == thriftEnd {
				w.bad = w.bad || delta != 0
				return
			}
			if delta == 0 {
				w.number()
			}
			// A field's type holds a Boolean's value.
			if field > thriftFalse {
				w.value(field, depth+1)
			}
		}
	default:
		w.bad = true
	}
}
