package filespec

import (
	"bytes"
	"strconv"
	"strings"
)

// A dictionary holds each entry's value in PDF syntax, by its key without the slash.
type dictionary map[string][]byte

// A parser reads the objects of ISO 32000-1, 7.3.
type parser struct {
	data []byte
	at   int
	// specs are the dictionaries with an EF entry that have been passed.
	specs []dictionary
}

const (
	whiteSpace = "\x00\t\n\f\r "
	delimiters = "()<>[]{}/%"
	// maxDepth is above PDFium's own bound.
	maxDepth = 256
)

// object reads what lies between obj and endobj, and returns the value without any stream.
func (p *parser) object() ([]byte, error) {
	value, entries, err := p.value(0)
	if err != nil {
		return nil, err
	}
	keyword := p.token()
	if string(keyword) == "stream" {
		p.at += len("\r\n")
		length, err := strconv.Atoi(string(entries["Length"]))
		if err != nil || length < 0 || length > len(p.data)-p.at {
			return nil, ErrSyntax
		}
		p.at += length
		if string(p.token()) != "endstream" {
			return nil, ErrSyntax
		}
		keyword = p.token()
	}
	if string(keyword) != "endobj" {
		return nil, ErrSyntax
	}
	return value, nil
}

// value reads one value, and also returns its entries if it is a dictionary.
func (p *parser) value(depth int) (value []byte, entries dictionary, err error) {
	first := p.token()
	start := p.at - len(first)
	switch {
	case len(first) == 0 || depth > maxDepth:
		return nil, nil, ErrSyntax
	case string(first) == "<<":
		entries, err = p.entries(depth)
	case string(first) == "[":
		for err == nil && !p.skip("]") {
			_, _, err = p.value(depth + 1)
		}
	case first[0] >= '0' && first[0] <= '9':
		afterNumber := p.at
		if generation := p.token(); len(generation) == 0 || generation[0] < '0' || generation[0] > '9' || !p.skip("R") {
			p.at = afterNumber
		}
	}
	return p.data[start:p.at], entries, err
}

func (p *parser) entries(depth int) (dictionary, error) {
	entries := dictionary{}
	for !p.skip(">>") {
		key, isName := bytes.CutPrefix(p.token(), []byte("/"))
		if !isName {
			return nil, ErrSyntax
		}
		value, _, err := p.value(depth + 1)
		if err != nil {
			return nil, err
		}
		entries[string(key)] = value
	}
	if entries["EF"] != nil {
		p.specs = append(p.specs, entries)
	}
	return entries, nil
}

// skip passes the next token if it is this one.
func (p *parser) skip(token string) bool {
	before := p.at
	if string(p.token()) == token {
		return true
	}
	p.at = before
	return false
}

// token returns the next token, of which a whole string is one. It returns nothing at the end.
func (p *parser) token() []byte {
	rest := bytes.TrimLeft(p.data[p.at:], whiteSpace)
	for len(rest) > 0 && rest[0] == '%' {
		_, rest, _ = bytes.Cut(rest, []byte("\n"))
		rest = bytes.TrimLeft(rest, whiteSpace)
	}
	length := 0
	switch {
	case len(rest) == 0:
	case bytes.HasPrefix(rest, []byte("<<")), bytes.HasPrefix(rest, []byte(">>")):
		length = 2
	case rest[0] == '<':
		length = bytes.IndexByte(rest, '>') + 1
	case rest[0] == '(':
		length = literalLength(rest)
	case rest[0] != '/' && strings.IndexByte(delimiters, rest[0]) >= 0:
		length = 1
	default:
		length = 1
		for length < len(rest) && strings.IndexByte(whiteSpace+delimiters, rest[length]) < 0 {
			length++
		}
	}
	p.at = len(p.data) - len(rest) + length
	return rest[:length]
}

// literalLength measures the string in parentheses at the start of data. It is 0 if that never ends.
func literalLength(data []byte) int {
	depth := 0
	for i := 0; i < len(data); i++ {
		switch data[i] {
		case '\\':
			i++
		case '(':
			depth++
		case ')':
			depth--
			if depth == 0 {
				return i + 1
			}
		}
	}
	return 0
}
