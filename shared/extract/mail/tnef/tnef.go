// Package tnef reads winmail.dat, the form in which Outlook sends a message's
// properties and files through Internet mail, [MS-OXTNEF].
package tnef

import (
	"bytes"
	"errors"
	"fmt"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/mail/mapi"
)

const (
	signature = "\x78\x9F\x3E\x22"
	// headerSize covers the signature and the legacy key.
	headerSize = 6
	// An attribute is a level, an id, a length, its data and a checksum, [MS-OXTNEF] 2.1.3.2.
	attributeHeader = 9
	checksumSize    = 2
	levelMessage    = 1
	levelAttachment = 2
)

// Format returns the reader of TNEF files.
func Format() extract.Format {
	return extract.Format{Name: "tnef", Version: 2, Sniff: sniff, Read: read}
}

func sniff(in *extract.Input) (evidence.Type, bool) {
	return evidence.Type{MediaType: "application/vnd.ms-tnef", Kind: evidence.Email}, bytes.HasPrefix(in.Head, []byte(signature))
}

func read(in *extract.Input, out extract.Output) error {
	m, err := parse(cursor{window: &window{file: in, size: in.Size}, end: in.Size}, mapi.NewReading())
	if err != nil {
		return evidence.Corrupt.Faultf("The file ends inside its header.")
	}
	return m.Report(out)
}

// A parser builds one message. An attribute says in an older way what a property
// may say too, so attributes are put behind the properties, where they are found last.
type parser struct {
	m *mapi.Message
	// older holds the message's attributes as properties.
	older    mapi.Properties
	codePage int
	// object is the last PtypObject value met.
	object cursor
}

func parse(c cursor, reading *mapi.Reading) (*mapi.Message, error) {
	if !bytes.HasPrefix(c.bytes(headerSize), []byte(signature)) {
		return nil, errors.New("it does not start as a message does")
	}
	p := parser{m: &mapi.Message{Names: mapi.Names{}, Reading: reading}}
	// Mail systems add line ends and padding after the last attribute.
	for c.err == nil && (c.left() > windowSize || len(bytes.Trim(c.peek(windowSize), "\x00\r\n ")) > 0) {
		at := c.at
		level := c.bytes(1)[0]
		id := attribute(c.u32())
		size := int64(c.u32())
		if c.err == nil && level != levelMessage && level != levelAttachment {
			c.err = errors.New("it holds something that is no attribute")
		}
		if c.err == nil {
			c.err = reading.Take(attributeHeader + 2*mapi.PropertySize)
		}
		if c.err == nil {
			data := c.take(size)
			damage := c.err
			if c.left() >= checksumSize {
				damage = verify(data, c.u16(), id)
			}
			p.attribute(id, data, damage)
		}
		reading.Lost(fmt.Sprintf("The message from offset %d on", at), c.err)
	}
	// An attribute's date has no zone, and counts where no property gives the same time.
	for _, id := range [...]mapi.ID{mapi.ClientSubmitTime, mapi.MessageDeliveryTime, mapi.LastModificationTime} {
		if p.older.Find(id) != nil && p.m.Properties.Find(id) == nil {
			p.m.LocalTimes = true
		}
	}
	p.m.Properties = append(p.m.Properties, p.older...)
	p.m.InheritedCodePage = p.codePage
	return p.m, nil
}

// verify compares the sum of an attribute's bytes with its checksum.
func verify(data cursor, checksum uint16, id attribute) error {
	// Old writers got this one wrong, so it is to be ignored, [MS-OXTNEF] 2.1.3.3.4.
	if id == attMessageClass || id == attOriginalMessageClass {
		return nil
	}
	var sum byteSum
	if data.left() <= windowSize {
		sum.add(data.peek(windowSize))
	} else if err := data.source(nil)(&sum); err != nil {
		return err
	}
	if uint16(sum) != checksum {
		return errors.New("it fails its checksum")
	}
	return nil
}

type byteSum uint16

func (s *byteSum) Write(p []byte) (int, error) {
	s.add(p)
	return len(p), nil
}

func (s *byteSum) add(p []byte) {
	sum := *s
	for _, b := range p {
		sum += byteSum(b)
	}
	*s = sum
}
