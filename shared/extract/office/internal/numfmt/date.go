package numfmt

import (
	"math"
	"strings"
	"time"
)

const (
	secondsADay = 24 * 60 * 60
	// endOfDates is the serial number of 1 January 10000.
	endOfDates = 2958466
	// leapDay1900 is the serial number of 29 February 1900, a day that never was.
	leapDay1900 = 60
	// unixDay and day1904 are the serial numbers of 1970-01-01 and 1904-01-01.
	unixDay, day1904 = 25569, 1462
)

type moment struct {
	year, day int
	month     time.Month
	weekday   time.Weekday
	// seconds counts from the serial number 0.
	seconds int64
}

func momentOf(seconds int64, date1904 bool) moment {
	serial := seconds / secondsADay
	if date1904 {
		serial += day1904
	}
	m := moment{seconds: seconds, weekday: time.Weekday((serial + 6) % 7)}
	switch {
	case serial == 0:
		m.year = 1900
		m.month = time.January
	case serial == leapDay1900:
		m.year = 1900
		m.month = time.February
		m.day = 29
	case serial < leapDay1900:
		serial++
		fallthrough
	default:
		m.year, m.month, m.day = time.Unix((serial-unixDay)*secondsADay, 0).UTC().Date()
	}
	return m
}

// appendDate adds nothing for a value that Excel shows as a row of hashes.
func (s *section) appendDate(dst []byte, v float64, date1904 bool) []byte {
	if math.Abs(v) >= endOfDates || v < 0 && !date1904 {
		return dst
	}
	if v < 0 {
		dst = append(dst, '-')
		v = -v
	}
	unit := int64(math.Pow10(s.decimals))
	ticks := int64(math.Round(v * secondsADay * float64(unit)))
	m := momentOf(ticks/unit, date1904)
	ticks %= unit
	for _, t := range s.tokens {
		switch {
		case t.kind == digit && unit > 1:
			unit /= 10
			dst = append(dst, byte('0'+ticks/unit%10))
		case t.kind == general:
		case t.kind >= hour:
			dst = m.appendClock(dst, t, s.twelveHour)
		case t.kind >= year:
			dst = m.appendCalendar(dst, t)
		default:
			dst = append(dst, t.text...)
		}
	}
	return dst
}

func (m *moment) appendCalendar(dst []byte, t token) []byte {
	width := len(t.text)
	name := m.month.String()
	switch {
	case t.kind == year && width <= 2:
		return appendPadded(dst, int64(m.year%100), 2)
	case t.kind == year:
		return appendPadded(dst, int64(m.year), 4)
	case t.kind == day:
		return appendPadded(dst, int64(m.day), width)
	case t.kind == weekday:
		name = m.weekday.String()
	case width <= 2:
		return appendPadded(dst, int64(m.month), width)
	case width == 5:
		name = name[:1]
	}
	if width == 3 {
		name = name[:3]
	}
	return append(dst, name...)
}

func (m *moment) appendClock(dst []byte, t token, twelveHour bool) []byte {
	n := m.seconds
	switch {
	case t.kind == meridiem:
		before, after, _ := strings.Cut(t.text, "/")
		if n/3600%24 < 12 {
			return append(dst, before...)
		}
		return append(dst, after...)
	case t.kind == hour && twelveHour:
		n = (n/3600+11)%12 + 1
	case t.kind == hour:
		n = n / 3600 % 24
	case t.kind == minute:
		n = n / 60 % 60
	case t.kind == second:
		n %= 60
	case t.text[0] == 'h':
		n /= 3600
	case t.text[0] == 'm':
		n /= 60
	}
	return appendPadded(dst, n, min(len(t.text), 2))
}
