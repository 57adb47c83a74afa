package numfmt

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"time"
)

// AppendCell is Append, followed by the stored value in square brackets if the
// format hides part of it: "1,235K [1234567.89]". Both can then be searched for.
func (f *Format) AppendCell(dst []byte, v float64, date1904 bool) []byte {
	start := len(dst)
	dst = f.Append(dst, v, date1904)
	if f == nil || math.IsNaN(v) || math.IsInf(v, 0) {
		return dst
	}
	s, _ := f.choose(v)
	if s == nil || !s.date {
		return AppendHiddenNumber(dst, dst[start:], v)
	}
	// A small serial number is a time of day or a duration, and has no date to hide.
	isDuration := slices.ContainsFunc(s.tokens, func(t token) bool { return t.kind == elapsed })
	if v <= leapDay1900+1 || v >= endOfDates-day1904 || isDuration {
		return dst
	}
	if date1904 {
		v += day1904
	}
	return AppendHiddenDate(dst, dst[start:], time.Unix(int64(math.Round((v-unixDay)*secondsADay)), 0).UTC())
}

// AppendHiddenNumber adds v in brackets to dst, unless shown has all of its digits.
// Only digits are compared, so the separators and signs of any locale will do.
func AppendHiddenNumber(dst, shown []byte, v float64) []byte {
	var storedBuffer, wantedBuffer, shownBuffer [48]byte
	stored := appendGeneral(storedBuffer[:0], v)
	wanted := bytes.TrimLeft(appendDigits(wantedBuffer[:0], stored), "0")
	if bytes.Contains(appendDigits(shownBuffer[:0], shown), wanted) {
		return dst
	}
	dst = append(dst, " ["...)
	dst = append(dst, stored...)
	return append(dst, ']')
}

func appendDigits(dst, text []byte) []byte {
	for _, c := range text {
		if c >= '0' && c <= '9' {
			dst = append(dst, c)
		}
	}
	return dst
}

// AppendHiddenDate adds t in brackets to dst, unless shown has its day, its year and any time of day.
func AppendHiddenDate(dst, shown []byte, t time.Time) []byte {
	var hasDay, hasYear bool
	for field := range bytes.FieldsFuncSeq(shown, func(r rune) bool { return r < '0' || r > '9' }) {
		n, _ := strconv.Atoi(string(field))
		if n == t.Day() && !hasDay {
			hasDay = true
		} else if n == t.Year() || n == t.Year()%100 {
			hasYear = true
		}
	}
	hasTime := t.Hour()+t.Minute()+t.Second() > 0
	if hasDay && hasYear && (!hasTime || bytes.ContainsRune(shown, ':')) {
		return dst
	}
	if hasTime {
		return t.AppendFormat(dst, " [2006-01-02 15:04:05]")
	}
	return t.AppendFormat(dst, " [2006-01-02]")
}
