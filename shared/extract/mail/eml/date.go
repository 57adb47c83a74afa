package eml

import (
	"strconv"
	"strings"
	"time"
)

// parseDate reads the dates of RFC 5322 (sections 3.3 and 4.3), of asctime and
// of ISO 8601, by what each word looks like. It returns the zero time for
// anything ambiguous or impossible. A date with no zone is in UTC.
func parseDate(value string) time.Time {
	if len(value) > len(time.DateOnly) && value[4] == '-' {
		for _, layout := range [...]string{time.RFC3339, time.DateTime + " -0700", time.DateTime + "Z07:00", time.DateTime, "2006-01-02T15:04:05"} {
			if t, err := time.Parse(layout, value); err == nil {
				return t.UTC()
			}
		}
	}
	d := dateWords{year: -1}
	for word := range strings.FieldsFuncSeq(value, func(r rune) bool { return r == ' ' || r == '\t' || r == ',' || r == '(' || r == ')' }) {
		d.add(word)
	}
	hour, minute, second := d.clock[0], d.clock[1], d.clock[2]
	if d.year < 1000 || d.year > 9998 || d.month == 0 || hour > 23 || minute > 59 || second > 60 {
		return time.Time{}
	}
	t := time.Date(d.year, d.month, d.day, hour, minute, min(second, 59), 0, time.UTC)
	if t.Day() != d.day {
		return time.Time{}
	}
	return t.Add(-d.offset)
}

type dateWords struct {
	year, day       int
	month           time.Month
	clock           [3]int
	timed, numbered bool
	offset          time.Duration
}

func (d *dateWords) add(word string) {
	sign := strings.IndexAny(word, "+-")
	switch {
	case sign > 0 && !d.timed && !strings.Contains(word, ":"):
		for piece := range strings.SplitSeq(strings.ReplaceAll(word, "+", "-"), "-") {
			d.add(piece)
		}
	case sign > 0:
		d.add(word[:sign])
		d.add(word[sign:])
	case sign == 0:
		digits := strings.ReplaceAll(word[1:], ":", "")
		n, err := strconv.ParseUint(digits, 10, 16)
		if len(digits) <= 2 {
			n *= 100
		}
		if err == nil && n < 2400 && !d.numbered {
			d.numbered, d.offset = true, time.Duration(n/100*60+n%100)*time.Minute
			if word[0] == '-' {
				d.offset = -d.offset
			}
		}
	case !d.timed && word != "" && word[0] <= '9' && strings.ContainsAny(strings.TrimSuffix(word, "."), ":."):
		d.timed = true
		rest := strings.ReplaceAll(word, ".", ":")
		for i := range d.clock {
			var piece string
			piece, rest, _ = strings.Cut(rest, ":")
			d.clock[i], _ = strconv.Atoi(strings.TrimRight(piece, "APMZapm"))
		}
		d.name(strings.TrimLeft(word, "0123456789:."))
	case word != "" && word[0] <= '9':
		d.number(strings.TrimSuffix(word, "."))
	default:
		d.name(word)
	}
}

func (d *dateWords) number(word string) {
	switch n, err := strconv.Atoi(word); {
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

func (d *dateWords) name(word string) {
	for month := time.January; month <= time.December && len(word) >= 3 && d.month == 0; month++ {
		if strings.EqualFold(word[:3], month.String()[:3]) {
			d.month = month
			return
		}
	}
	switch {
	case strings.EqualFold(word, "PM") && d.clock[0] < 12:
		d.clock[0] += 12
	case strings.EqualFold(word, "AM") && d.clock[0] == 12:
		d.clock[0] = 0
	case d.timed && !d.numbered && d.offset == 0:
		d.offset = zoneHours(strings.ToUpper(word)) * time.Hour
	}
}

// zoneHours knows the names of RFC 5322 and a few others with only one meaning.
func zoneHours(name string) time.Duration {
	switch name {
	case "EDT":
		return -4
	case "EST", "CDT":
		return -5
	case "CST", "MDT":
		return -6
	case "MST", "PDT":
		return -7
	case "PST":
		return -8
	case "CET", "MET", "MEZ":
		return 1
	case "CEST", "MEST", "MESZ", "EET":
		return 2
	case "JST", "KST":
		return 9
	}
	return 0
}
