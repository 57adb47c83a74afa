package eml

import (
	"bufio"
	"bytes"
	"io"
	"strings"
	"unicode/utf8"

	"custody/shared/evidence"
	"custody/shared/extract"
)

// A cms reads a ContentInfo (RFC 5652, section 3) as a stream of BER headers. It
// needs no stack, because the content is simply the run of octet strings that
// follows its marker. So any size, and a file cut short, can be read.
type cms struct {
	r      *bufio.Reader
	offset int64
	// end is where the content ends, or -1 if that is not declared.
	end int64
}

// What a ContentInfo holds.
type cmsKind int

const (
	notCMS cmsKind = iota
	signed
	detached
	enveloped
)

// Identifier octets (X.690, section 8.1.2).
const (
	tagEnd         = 0x00
	tagInteger     = 0x02
	tagOctets      = 0x04
	tagObjectID    = 0x06
	tagSequence    = 0x30
	tagSet         = 0x31
	tagExplicit0   = 0xA0
	tagConstructed = 0x20
)

// Object identifiers, as encoded.
const (
	oidData          = "\x2A\x86\x48\x86\xF7\x0D\x01\x07\x01"
	oidSigned        = "\x2A\x86\x48\x86\xF7\x0D\x01\x07\x02"
	oidEnveloped     = "\x2A\x86\x48\x86\xF7\x0D\x01\x07\x03"
	oidAuthEnveloped = "\x2A\x86\x48\x86\xF7\x0D\x01\x09\x10\x01\x17"
	oidEmailAddress  = "\x2A\x86\x48\x86\xF7\x0D\x01\x09\x01"
	oidNameAttribute = "\x55\x04"
)

// header returns the next element's tag and length, which is -1 if indefinite.
func (c *cms) header() (tag byte, length int64, ok bool) {
	head, _ := c.r.Peek(8)
	if len(head) < 2 {
		return 0, 0, false
	}
	size := 2
	switch length = int64(head[1]); {
	case length == 0x80:
		length = -1
	case length > 0x80:
		size += int(length - 0x80)
		if size > len(head) {
			return 0, 0, false
		}
		length = 0
		for _, octet := range head[2:size] {
			length = length<<8 | int64(octet)
		}
	}
	tag = head[0]
	return tag, length, c.copy(io.Discard, int64(size)) == nil && (length >= 0 || tag&tagConstructed != 0)
}

func (c *cms) copy(w io.Writer, length int64) error {
	for length > 0 {
		data, err := c.r.Peek(int(min(length, int64(c.r.Size()))))
		if _, err := w.Write(data); err != nil {
			return err
		}
		if err != nil {
			return cutShort()
		}
		n, _ := c.r.Discard(len(data))
		length -= int64(n)
		c.offset += int64(n)
	}
	return nil
}

func cutShort() error {
	return evidence.Corrupt.Faultf("The S/MIME structure is damaged or cut short.")
}

func (c *cms) enter(want byte) bool {
	tag, _, ok := c.header()
	return ok && tag == want
}

// value returns the contents of the next element, which must be short.
func (c *cms) value(want byte) (string, bool) {
	var value strings.Builder
	tag, length, ok := c.header()
	ok = ok && tag == want && length <= 1<<10 && c.copy(&value, length) == nil
	return value.String(), ok && length >= 0
}

// open reads up to the content of a SignedData (section 5.1).
func (c *cms) open() cmsKind {
	if !c.enter(tagSequence) {
		return notCMS
	}
	switch contentType, _ := c.value(tagObjectID); contentType {
	case oidEnveloped, oidAuthEnveloped:
		return enveloped
	case oidSigned:
	default:
		return notCMS
	}
	if !c.enter(tagExplicit0) || !c.enter(tagSequence) {
		return notCMS
	}
	_, version := c.value(tagInteger)
	_, digestAlgorithms := c.value(tagSet)
	tag, length, ok := c.header()
	start := c.offset
	if eContentType, _ := c.value(tagObjectID); !version || !digestAlgorithms || !ok || tag != tagSequence || eContentType != oidData {
		return notCMS
	}
	if c.offset == start+length {
		return detached
	}
	if tag, length, ok = c.header(); ok && tag == tagEnd {
		return detached
	}
	c.end = -1
	if length >= 0 {
		c.end = c.offset + length
	}
	return signed
}

func (c *cms) copyContent(w io.Writer) error {
	// Open counts the elements of indefinite length that are yet to end.
	for open := 0; c.end < 0 || c.offset < c.end; {
		switch tag, length, ok := c.header(); {
		case ok && tag == tagOctets:
			if err := c.copy(w, length); err != nil {
				return err
			}
		case ok && tag == tagOctets|tagConstructed:
			if length < 0 {
				open++
			}
		case ok && tag == tagEnd:
			open--
			if open < 0 {
				return nil
			}
		default:
			return cutShort()
		}
	}
	return nil
}

// writeSigners writes the names in a signature's certificates, one a line.
func (c *cms) writeSigners(out extract.Output) error {
	var previous, value bytes.Buffer
	for {
		if _, err := c.r.Peek(1); err != nil {
			return nil
		}
		tag, length, ok := c.header()
		if ok && tag&tagConstructed != 0 {
			previous.Reset()
			continue
		}
		value.Reset()
		kept := min(length, 1<<10)
		if !ok || c.copy(&value, kept) != nil || c.copy(io.Discard, length-kept) != nil {
			return cutShort()
		}
		if id := previous.String(); (id == oidEmailAddress || strings.HasPrefix(id, oidNameAttribute)) && utf8.Valid(value.Bytes()) {
			out.WriteString(value.String() + "\n")
		}
		previous.Reset()
		if tag == tagObjectID {
			previous.Write(value.Bytes())
		}
	}
}
