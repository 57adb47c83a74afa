package msg

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"custody/shared/extract/mail/mapi"
	"custody/shared/extract/office/ole"
	"custody/shared/internal/bufpool"
)

// A property entry, [MS-OXMSG] 2.4.2, is a tag, flags, and a value or a size.
const (
	entrySize  = 16
	entryValue = 8
	maxEntries = 1 << 16
)

// properties reads those of a storage. Values of varying size are found by the
// names of their streams, so they survive the loss of the property stream.
func properties(storage *ole.Entry, header int, reading *mapi.Reading) mapi.Properties {
	entries := storage.Child(propertyStream).Bytes(int64(header + maxEntries*entrySize))
	entries = entries[min(header, len(entries)):]
	count := len(entries)/entrySize + len(storage.Children())
	if err := reading.Take(len(entries) + count*mapi.PropertySize); err != nil {
		reading.Lost("Some properties", err)
		return nil
	}
	all := make(mapi.Properties, 0, count)
	for _, e := range storage.Children() {
		if !hasPrefix(e.Name, valuePrefix) || !e.IsStream() {
			continue
		}
		// A longer name is one value of several, which is read with its property.
		if tag, err := strconv.ParseUint(e.Name[len(valuePrefix):], 16, 32); err == nil {
			p := mapi.Property{ID: mapi.ID(tag >> 16), Type: mapi.Type(tag), Source: stream(e)}
			if p.Type&mapi.Multiple != 0 && (p.Type&^mapi.Multiple).Size() == 0 {
				p.Source = several(storage, e, p.Type, reading)
			}
			all = append(all, p)
		}
	}
	for entry := range slices.Chunk(entries[:len(entries)/entrySize*entrySize], entrySize) {
		tag := binary.LittleEndian.Uint32(entry)
		p := mapi.Property{ID: mapi.ID(tag >> 16), Type: mapi.Type(tag), Data: entry[entryValue:]}
		if size := p.Type.Size(); size == 0 || size > len(p.Data) {
			// This stands behind the stream if that exists. An empty string
			// declares the size of its terminator and may have no stream.
			if declared := binary.LittleEndian.Uint32(p.Data); declared > 2 && isContent(p.ID) {
				p.Source = streamMissing
			}
			p.Data = nil
		}
		all = append(all, p)
	}
	return all
}

// isContent reports whether the loss of this property is one of evidence. Of the
// others, programs that edit a message often leave an entry without its stream.
func isContent(id mapi.ID) bool {
	return slices.Contains([]mapi.ID{mapi.Subject, mapi.Body, mapi.HTML, mapi.RTFCompressed, mapi.AttachData}, id)
}

func streamMissing(io.Writer) error { return errors.New("the stream that held it is missing") }

func stream(e *ole.Entry) mapi.Source {
	return func(w io.Writer) error {
		_, err := bufpool.Copy(w, e.Open())
		return cmp.Or(err, e.Damage())
	}
}

// several reads a property whose values each have a stream, beside the one of their lengths, [MS-OXMSG] 2.1.4.2.
func several(storage, lengths *ole.Entry, t mapi.Type, reading *mapi.Reading) mapi.Source {
	return func(w io.Writer) error {
		lengthSize := int64(4)
		if t == mapi.Multiple|mapi.Binary {
			lengthSize = 8
		}
		var values [][]byte
		var lost error
		for i := range lengths.Open().Size() / lengthSize {
			value := storage.Child(fmt.Sprintf("%s-%08X", lengths.Name, i))
			if !value.IsStream() {
				lost = streamMissing(w)
				break
			}
			size := value.Open().Size()
			lost = reading.Take(int(size))
			if lost != nil {
				break
			}
			values = append(values, value.Bytes(size))
		}
		_, err := w.Write(mapi.PackValues(values))
		return cmp.Or(err, lost)
	}
}
