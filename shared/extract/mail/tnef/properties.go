package tnef

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"custody/shared/extract/mail/mapi"
	"custody/shared/internal/charset"
)

const guidSize = 16

// propertyList reads a MsgPropertyList, [MS-OXTNEF] 2.1.3.4. It leaves damage
// in c.err and returns the properties before it.
func (p *parser) propertyList(c *cursor) mapi.Properties {
	var all mapi.Properties
	for count := c.u32(); count > 0 && c.err == nil; count-- {
		property := mapi.Property{Type: mapi.Type(c.u16()), ID: mapi.ID(c.u16())}
		if property.ID >= mapi.FirstNamed {
			property.ID = p.named(c)
		}
		if c.err == nil {
			c.err = p.m.Reading.Take(2 * mapi.PropertySize)
		}
		if c.err == nil {
			p.value(c, &property)
			if c.err == nil || property.Source != nil {
				all = append(all, property)
			}
		}
	}
	return all
}

// named reads a NamedPropSpec and gives it an id. The id in the file need not be unique.
func (p *parser) named(c *cursor) mapi.ID {
	name := mapi.Name{Set: mapi.PropertySet(c.bytes(guidSize))}
	if byText := c.u32() != 0; byText {
		size := int64(c.u32())
		text := c.take(size)
		c.align(size)
		name.Text = strings.TrimRight(string(charset.AppendUTF16(nil, text.peek(512))), "\x00")
	} else {
		name.LID = c.u32()
	}
	id, known := p.m.Names[name]
	if !known && len(p.m.Names) < int(mapi.FirstNamed) {
		id = mapi.FirstNamed + mapi.ID(len(p.m.Names))
		p.m.Names[name] = id
	}
	return id
}

func (p *parser) value(c *cursor, property *mapi.Property) {
	const null mapi.Type = 1
	single := property.Type &^ mapi.Multiple
	count := uint32(1)
	size := int64(single.Size())
	varies := single == mapi.String || single == mapi.String8 || single == mapi.Binary || single == mapi.Object
	if varies || single != property.Type {
		count = c.u32()
	}
	switch {
	case single == null:
		c.take(4)
	case size > 0:
		values := c.take(int64(count) * (size + -size&3))
		property.Data = bytes.Clone(values.peek(int(size)))
	case !varies:
		c.err = fmt.Errorf("a property has the unknown type 0x%04X", uint16(property.Type))
	case single != property.Type:
		property.Data = p.several(c, count)
	default:
		for ; count > 0 && c.err == nil; count-- {
			value := nextValue(c)
			if single == mapi.Object {
				p.object = value
				value.take(guidSize)
			}
			property.Source = value.source(c.err)
		}
	}
}

func nextValue(c *cursor) cursor {
	size := int64(c.u32())
	value := c.take(size)
	c.align(size)
	return value
}

func (p *parser) several(c *cursor, count uint32) []byte {
	var values [][]byte
	for ; count > 0 && c.err == nil; count-- {
		value := nextValue(c)
		if c.err == nil {
			c.err = p.m.Reading.Take(int(value.left()) + mapi.PropertySize)
		}
		if c.err == nil {
			data := make([]byte, value.left())
			_, c.err = io.ReadFull(io.NewSectionReader(c.file, value.at, value.left()), data)
			values = append(values, data)
		}
	}
	return mapi.PackValues(values)
}
