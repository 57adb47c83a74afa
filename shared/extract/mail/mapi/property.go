// Package mapi is the message model that PST, MSG and TNEF files share. A reader
// of one of them fills in a Message; this package then reports it as an item or
// writes it as an EML rendition, so that all three say the same.
package mapi

import (
	"encoding/binary"
	"io"
	"slices"
	"time"
	"unsafe"
)

// A Type is a property's data type, [MS-OXCDATA] 2.11.1.
type Type uint16

// The types that are read. Multiple is a flag on any of them.
const (
	Integer16    Type = 0x0002
	Integer32    Type = 0x0003
	Floating32   Type = 0x0004
	Floating64   Type = 0x0005
	Currency     Type = 0x0006
	FloatingTime Type = 0x0007
	ErrorCode    Type = 0x000A
	Boolean      Type = 0x000B
	Object       Type = 0x000D
	Integer64    Type = 0x0014
	String8      Type = 0x001E
	String       Type = 0x001F
	Time         Type = 0x0040
	GUID         Type = 0x0048
	Binary       Type = 0x0102
	Multiple     Type = 0x1000
)

// Size returns the size of a value, or 0 if that varies.
func (t Type) Size() int {
	switch t {
	case Boolean:
		return 1
	case Integer16:
		return 2
	case Integer32, Floating32, ErrorCode:
		return 4
	case Floating64, Currency, FloatingTime, Integer64, Time:
		return 8
	case GUID:
		return 16
	default:
		return 0
	}
}

// A Source streams a value that is still in the file. It may be called again.
type Source func(w io.Writer) error

// Failing returns the Source of a value that cannot be reached.
func Failing(cause error) Source { return func(io.Writer) error { return cause } }

// A Property is one value, held in Data or else left to Source. Several values
// of varying size are laid out as PackValues does it.
type Property struct {
	ID     ID
	Type   Type
	Data   []byte
	Source Source
}

// PropertySize is what a reader charges its Reading for each Property that it keeps.
const PropertySize = int(unsafe.Sizeof(Property{}))

// Stream writes the value to w.
func (p *Property) Stream(w io.Writer) error {
	if p.Source != nil {
		return p.Source(w)
	}
	_, err := w.Write(p.Data)
	return err
}

// Properties are those of a message, recipient, attachment or folder, in any order.
type Properties []Property

// Find returns the first property with this id, or nil.
func (all Properties) Find(id ID) *Property {
	for i := range all {
		if all[i].ID == id && all[i].Type != ErrorCode {
			return &all[i]
		}
	}
	return nil
}

// Int returns an integer or a Boolean, or 0.
func (all Properties) Int(id ID) int64 {
	p := all.Find(id)
	if p == nil || len(p.Data) < p.Type.Size() {
		return 0
	}
	switch p.Type {
	case Boolean:
		return int64(p.Data[0])
	case Integer16:
		return int64(int16(u16(p.Data)))
	case Integer32:
		return int64(int32(u32(p.Data)))
	default:
		return 0
	}
}

// Time returns a time in UTC, or the zero time.
func (all Properties) Time(id ID) time.Time {
	p := all.Find(id)
	if p == nil || p.Type != Time || len(p.Data) < 8 {
		return time.Time{}
	}
	ticks := binary.LittleEndian.Uint64(p.Data)
	t := time.Unix(int64(ticks/ticksPerSecond)-secondsBefore1970, 0).UTC()
	// Outlook writes the years 1601 and 4501 to mean "none".
	if t.Year() <= 1601 || t.Year() >= 4500 {
		return time.Time{}
	}
	return t
}

// A FILETIME counts ticks from the year 1601.
const (
	ticksPerSecond    = 10_000_000
	secondsBefore1970 = 11_644_473_600
)

// TimeProperty returns the property that holds t.
func TimeProperty(id ID, t time.Time) Property {
	ticks := uint64(t.Unix()+secondsBefore1970) * ticksPerSecond
	return Property{ID: id, Type: Time, Data: binary.LittleEndian.AppendUint64(nil, ticks)}
}

// IntProperty returns the property that holds n.
func IntProperty(id ID, n uint32) Property {
	return Property{ID: id, Type: Integer32, Data: binary.LittleEndian.AppendUint32(nil, n)}
}

// PackValues lays out several values of varying size as [MS-PST] 2.3.3.4.2 does:
// a count, an offset for each, then the values.
func PackValues(values [][]byte) []byte {
	packed := binary.LittleEndian.AppendUint32(nil, uint32(len(values)))
	offset := 4 + 4*len(values)
	for _, value := range values {
		packed = binary.LittleEndian.AppendUint32(packed, uint32(offset))
		offset += len(value)
	}
	return append(packed, slices.Concat(values...)...)
}

// unpackValues reverses PackValues, and reports whether all was in order.
func unpackValues(packed []byte) (values [][]byte, ok bool) {
	if len(packed) < 4 || uint64(u32(packed)) >= uint64(len(packed)/4) {
		return nil, len(packed) == 0
	}
	count := int(u32(packed))
	for i := range count {
		start := int64(u32(packed[4+4*i:]))
		end := int64(len(packed))
		if i+1 < count {
			end = int64(u32(packed[8+4*i:]))
		}
		if start > end || end > int64(len(packed)) {
			return values, false
		}
		values = append(values, packed[start:end])
	}
	return values, true
}

func u16(b []byte) uint16 { return binary.LittleEndian.Uint16(b) }
func u32(b []byte) uint32 { return binary.LittleEndian.Uint32(b) }
