// Package numfmt shows spreadsheet numbers as Excel displays them, following
// the format codes of ECMA-376 Part 1, 18.8.30 and 18.8.31. What the codes leave
// to the viewer's locale is taken as US English.
//
// It departs from the display where that would hide evidence: a value that the
// format blanks out or cannot show is given in General, and General keeps all 15
// digits whatever the column's width.
package numfmt

import (
	"bytes"
	"math"
	"strconv"
)

// maxCode is four times the 255 characters that Excel allows in a code.
const maxCode = 1020

// A Format is a compiled format code. It is safe for concurrent use, and a nil
// Format is General.
type Format struct {
	sections []section
}

// Compile never fails: what it does not understand is literal text.
func Compile(code string) *Format {
	if code == "" || code == "General" || len(code) > maxCode {
		return nil
	}
	return &Format{sections: parse(code)}
}

// Append adds the displayed form of v to dst. date1904 selects the date system
// that counts from 1 January 1904.
func (f *Format) Append(dst []byte, v float64, date1904 bool) []byte {
	if f == nil || math.IsNaN(v) || math.IsInf(v, 0) {
		return appendGeneral(dst, v)
	}
	s, signed := f.choose(v)
	if s == nil {
		return appendGeneral(dst, v)
	}
	shown := v
	if !signed {
		shown = math.Abs(v)
	}
	var out []byte
	switch {
	case s.date:
		out = s.appendDate(dst, shown, date1904)
	case s.fraction:
		out = s.appendFraction(dst, shown)
	default:
		out = s.appendNumber(dst, shown)
	}
	text := bytes.Trim(out[len(dst):], " ")
	if len(text) == 0 {
		return appendGeneral(dst, v)
	}
	return append(out[:len(dst)], text...)
}

// choose returns the section for v, and whether the minus sign is left to us.
func (f *Format) choose(v float64) (s *section, signed bool) {
	all := f.sections
	if len(all) == 1 && all[0].operator == "" {
		return &all[0], true
	}
	for i := range min(len(all), 3) {
		s = &all[i]
		switch {
		case s.operator != "":
			if s.admits(v) {
				return s, s.admits(math.SmallestNonzeroFloat64) || s.operator[0] != '<'
			}
		case i == 0:
			if v > 0 || v == 0 && len(all) == 2 {
				return s, false
			}
		case i == 1:
			if v < 0 || len(all) == 2 {
				return s, len(all) == 2 && all[0].operator != ""
			}
		default:
			return s, true
		}
	}
	return nil, true
}

func (s *section) admits(v float64) bool {
	switch s.operator {
	case "<":
		return v < s.bound
	case "<=":
		return v <= s.bound
	case ">":
		return v > s.bound
	case ">=":
		return v >= s.bound
	case "<>":
		return v != s.bound
	}
	return v == s.bound
}

func appendGeneral(dst []byte, v float64) []byte {
	size := math.Abs(v)
	if size < 1e15 && v == math.Trunc(v) {
		return strconv.AppendInt(dst, int64(v), 10)
	}
	if size < 1e-9 || size >= 1e21 {
		return strconv.AppendFloat(dst, v, 'G', 15, 64)
	}
	if v < 0 {
		dst = append(dst, '-')
	}
	var buf [64]byte
	whole, part := digits(buf[:0], size, 24)
	if len(whole) == 0 {
		dst = append(dst, '0')
	}
	dst = append(dst, whole...)
	part = bytes.TrimRight(part, "0")
	if len(part) > 0 {
		dst = append(append(dst, '.'), part...)
	}
	return dst
}
