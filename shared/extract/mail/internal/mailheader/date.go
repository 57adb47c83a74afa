package mailheader

import (
	"strconv"
	"strings"
	"time"
)

// Date reads the dates of RFC 5322 (sections 3.3 and 4.3), of asctime and of
// ISO 8601, by what each word looks like. It returns the zero time for anything
// ambiguous or impossible. If the date has no zone, or one that cannot be known,
// it is taken as UTC and assumed is set.
func Date(value string) (t time.Time, assumed bool) {
	if len(value) > len(time.DateOnly) && value[4] == '-' {
		return isoDate(value)
	}
	d := dateWords{year: -1}
	for word := range strings.FieldsFuncSeq(value, isSeparator) {
		d.add(word)
	}
	if d.year < 1000 || d.year > 9998 || d.month == 0 || d.hour > 23 || d.minute > 59 || d.second > 60 {
		return time.Time{}, false
	}
	t = time.Date(d.year, d.month, d.day, d.hour, d.minute, min(d.second, 59), 0, time.UTC)
	if t.Day() != d.day {
		return time.Time{}, false
	}
	return d.place(t)
}

func isSeparator(r rune) bool { return strings.ContainsRune(" \t\r\n,()\"", r) }

// isoDate reads a date that starts with the year, as "2002-01-03 10:00:00 CET" does.
func isoDate(value string) (time.Time, bool) {
	day, err := time.Parse(time.DateOnly, value[:len(time.DateOnly)])
	if err != nil {
		// Some programs write the month's name: "2002-Jan-03".
		return Date(strings.Replace(value, "-", " ", 2))
	}
	return Date(day.Format("2 Jan 2006 ") + strings.TrimPrefix(value[len(time.DateOnly):], "T"))
}

// dateWords gathers the parts of a date.
type dateWords struct {
	year, day            int
	month                time.Month
	hour, minute, second int
	hasTime              bool
	// offset counts if hasOffset is set, and otherwise the zone's name does.
	offset    time.Duration
	hasOffset bool
	// zone holds the words after the time that are no other part of the date.
	zone []string
}

// place moves a time from the date's zone to UTC.
func (d *dateWords) place(local time.Time) (t time.Time, assumed bool) {
	if d.hasOffset {
		return local.Add(-d.offset), false
	}
	offset, known := zoneOffset(d.zone, local)
	return local.Add(-offset), !known
}

func (d *dateWords) add(word string) {
	sign := strings.IndexAny(word, "+-")
	startsWithDigit := word != "" && word[0] >= '0' && word[0] <= '9'
	switch {
	case sign > 0 && !d.hasTime && !strings.Contains(word, ":"):
		for piece := range strings.SplitSeq(strings.ReplaceAll(word, "+", "-"), "-") {
			d.add(piece)
		}
	case sign > 0:
		d.add(word[:sign])
		d.add(word[sign:])
	case sign == 0:
		d.addOffset(word)
	case startsWithDigit && !d.hasTime && strings.ContainsAny(strings.TrimSuffix(word, "."), ":."):
		d.addTime(word)
	case startsWithDigit:
		d.addNumber(strings.TrimSuffix(word, "."))
	case word != "":
		d.addName(word)
	}
}

// addOffset reads "+0100", "+01:00" or "+1".
func (d *dateWords) addOffset(word string) {
	digits := strings.ReplaceAll(word[1:], ":", "")
	n, err := strconv.ParseUint(digits, 10, 16)
	if len(digits) <= 2 {
		n *= 100
	}
	if err != nil || n >= 2400 || d.hasOffset {
		return
	}
	d.hasOffset = true
	d.offset = time.Duration(n/100*60+n%100) * time.Minute
	if word[0] == '-' {
		d.offset = -d.offset
	}
}

func (d *dateWords) addTime(word string) {
	d.hasTime = true
	suffix := strings.TrimLeft(word, "0123456789:.")
	rest := strings.ReplaceAll(strings.TrimSuffix(word, suffix), ".", ":")
	for _, part := range []*int{&d.hour, &d.minute, &d.second} {
		var digits string
		digits, rest, _ = strings.Cut(rest, ":")
		*part, _ = strconv.Atoi(digits)
	}
	if suffix != "" {
		d.addName(suffix)
	}
}

func (d *dateWords) addNumber(word string) {
	n, err := strconv.Atoi(word)
	switch {
	case err != nil:
	case d.day == 0 && len(word) <= 2 && n <= 31:
		d.day = n
	case d.year >= 0:
	case len(word) <= 2 && n < 50:
		d.year = 2000 + n
	case len(word) <= 3:
		d.year = 1900 + n
	default:
		d.year = n
	}
}

func (d *dateWords) addName(word string) {
	for month := time.January; month <= time.December && len(word) >= 3 && d.month == 0; month++ {
		if strings.EqualFold(word[:3], month.String()[:3]) {
			d.month = month
			return
		}
	}
	const longestZone = 6
	word = strings.ToUpper(word)
	switch {
	case word == "PM":
		if d.hour < 12 {
			d.hour += 12
		}
	case word == "AM":
		if d.hour == 12 {
			d.hour = 0
		}
	case d.hasTime && len(d.zone) < longestZone:
		d.zone = append(d.zone, word)
	}
}

// Received returns the date that ends a Received field (RFC 5322, section 3.6.7).
func Received(value string) (t time.Time, assumed bool) {
	// A comment after the date may hold a semicolon too.
	for range 3 {
		at := strings.LastIndexByte(value, ';')
		if at < 0 {
			break
		}
		t, assumed = Date(strings.TrimSpace(value[at+1:]))
		if !t.IsZero() {
			break
		}
		value = value[:at]
	}
	return t, assumed
}
