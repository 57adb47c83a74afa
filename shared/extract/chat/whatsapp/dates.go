package whatsapp

import (
	"slices"
	"time"

	"custody/shared/extract"
)

// An order is one way to read the three numbers of a date. The file does not say which
// is its own, and the language is no guide.
type order struct {
	// setting is its name in chat.date-order.
	setting, words   string
	year, month, day int

	// impossible counts the stamps that give no date in this order.
	impossible int
	// travel adds up the days between each message and the next.
	travel float64
	last   time.Time
}

// date returns the zero time if the stamp makes no sense in this order.
func (o *order) date(s *stamp, zone *time.Location) time.Time {
	year, month, day := s.date[o.year], s.date[o.month], s.date[o.day]
	if s.yearFirst {
		year, month, day = s.date[0], s.date[1], s.date[2]
	}
	// WhatsApp began in 2009, which is 2552 in the Buddhist calendar.
	const buddhistOffset = 543
	switch {
	case s.era != 0:
		year += s.era
	case year < 52:
		year += 2000
	case year < 100:
		year += 2500 - buddhistOffset
	case year >= 2500:
		year -= buddhistOffset
	}
	// The Persian and Islamic calendars are in their fifteenth century, and are not converted.
	if year < 1970 || year > 2200 || month < 1 || month > 12 || time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC).Day() != day {
		return time.Time{}
	}
	return time.Date(year, time.Month(month), day, s.hour, s.minute, s.second, 0, zone)
}

// A survey is what all the stamps of a file show together.
type survey struct {
	dayFirst, monthFirst, yearFirst order
	// differ is set once the first two orders give different dates.
	differ                              bool
	twelveHour, strangeWord, laterHours bool
	separator                           string
}

func newSurvey() *survey {
	return &survey{
		dayFirst:   order{setting: extract.DayFirst, words: "day, month, year", day: 0, month: 1, year: 2},
		monthFirst: order{setting: extract.MonthFirst, words: "month, day, year", month: 0, day: 1, year: 2},
		yearFirst:  order{setting: extract.YearFirst, words: "year, month, day", year: 0, month: 1, day: 2},
	}
}

func (v *survey) orders() []*order { return []*order{&v.dayFirst, &v.monthFirst, &v.yearFirst} }

func (v *survey) add(s *stamp) {
	for _, o := range v.orders() {
		date := o.date(s, time.UTC)
		if date.IsZero() {
			o.impossible++
			continue
		}
		if !o.last.IsZero() {
			o.travel += date.Sub(o.last).Abs().Hours() / 24
		}
		o.last = date
	}
	v.differ = v.differ || !s.yearFirst && s.date[0] != s.date[1]
	v.twelveHour = v.twelveHour || s.twelveHour
	v.strangeWord = v.strangeWord || s.strangeWord
	v.laterHours = v.laterHours || s.hour > 12
	v.separator = s.shape.separator
}

// decide picks the order, and reports whether that was a guess. What the file
// proves outranks the setting, since one matter holds the chats of many phones.
func (v *survey) decide(setting string) (chosen *order, guessed bool) {
	fewest := min(v.dayFirst.impossible, v.monthFirst.impossible, v.yearFirst.impossible)
	possible := slices.DeleteFunc(v.orders(), func(o *order) bool { return o.impossible > fewest })
	if i := slices.IndexFunc(possible, func(o *order) bool { return o.setting == setting }); i >= 0 {
		return possible[i], false
	}
	// A short year in front is so rare that it is taken only when it is set, or when nothing else fits.
	if v.dayFirst.impossible > fewest || v.monthFirst.impossible > fewest || !v.differ {
		return possible[0], false
	}
	// Read in the wrong order, the next day is a month away.
	american := v.twelveHour && v.separator == "/"
	if v.monthFirst.travel < v.dayFirst.travel || v.monthFirst.travel == v.dayFirst.travel && american {
		return &v.monthFirst, true
	}
	return &v.dayFirst, true
}

// hoursInDoubt reports whether an unknown word in the stamps may stand for AM or PM.
func (v *survey) hoursInDoubt() bool { return v.strangeWord && (!v.laterHours || v.twelveHour) }
