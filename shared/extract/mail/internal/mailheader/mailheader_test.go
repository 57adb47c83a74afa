package mailheader

import (
	"strings"
	"testing"
	"time"
)

func TestDate(t *testing.T) {
	cases := []struct {
		name, value, want string
		assumed           bool
	}{
		{name: "RFC 5322", value: "Thu, 3 Jan 2002 10:00:00 +0100", want: "2002-01-03T09:00:00Z"},
		{name: "UTC from an unknown place", value: "3 Jan 2002 10:00 -0000", want: "2002-01-03T10:00:00Z"},
		{name: "an offset outranks a name", value: "3 Jan 2002 10:00 +0800 (CST)", want: "2002-01-03T02:00:00Z"},
		{name: "an offset from GMT", value: "3 Jan 2002 10:00 GMT+05:30", want: "2002-01-03T04:30:00Z"},
		{name: "a short year and PM", value: "3-Jan-02 1:00PM PST", want: "2002-01-03T21:00:00Z"},
		{name: "midnight", value: "Jan 3, 2002 12:05 AM GMT", want: "2002-01-03T00:05:00Z"},
		{name: "asctime with a zone", value: "Thu Jan  3 10:00:00 SGT 2002", want: "2002-01-03T02:00:00Z"},
		{name: "half an hour", value: "3 Jan 2002 10:00 ACDT", want: "2002-01-02T23:30:00Z"},
		{name: "two words", value: "3 Jul 1997 10:00 MET DST", want: "1997-07-03T08:00:00Z"},
		{name: "a name in full", value: "3 Jul 2002 10:00 (Eastern Daylight Time)", want: "2002-07-03T14:00:00Z"},
		{name: "Moscow", value: "3 Jan 2020 10:00 MSK", want: "2020-01-03T07:00:00Z"},
		{name: "Moscow in 2012", value: "3 Jan 2012 10:00 MSK", want: "2012-01-03T06:00:00Z"},
		{name: "ISO 8601", value: "2002-01-03T10:00:00.250Z", want: "2002-01-03T10:00:00Z"},
		{name: "ISO 8601 with an offset", value: "2002-01-03T10:00:00-05:00", want: "2002-01-03T15:00:00Z"},
		{name: "ISO 8601 with a name", value: "2002-01-03 10:00:00 CET", want: "2002-01-03T09:00:00Z"},
		{name: "no zone", value: "Thu Jan  3 10:00:00 2002", want: "2002-01-03T10:00:00Z", assumed: true},
		{name: "a name with three meanings", value: "3 Jan 2002 10:00 IST", want: "2002-01-03T10:00:00Z", assumed: true},
		{name: "an impossible offset", value: "3 Jan 2002 10:00 +9900", want: "2002-01-03T10:00:00Z", assumed: true},
		{name: "an impossible day", value: "30 Feb 2002 10:00 +0000"},
		{name: "day and month as numbers", value: "3/1/2002 10:00"},
		{name: "empty"},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			want, _ := time.Parse(time.RFC3339, c.want)
			if got, assumed := Date(c.value); !got.Equal(want) || assumed != c.assumed {
				t.Errorf("got %v, assumed %t", got, assumed)
			}
		})
	}
}

func TestReceived(t *testing.T) {
	got, assumed := Received("from a (b; c) by d id 1.2; Thu, 3 Jan 2002 10:00:00 -0800 (PST; envelope-from e)")
	if !got.Equal(time.Date(2002, 1, 3, 18, 0, 0, 0, time.UTC)) || assumed {
		t.Errorf("got %v, assumed %t", got, assumed)
	}
}

func TestIDs(t *testing.T) {
	const id = "<AbC@example.com>"
	cases := []struct{ name, value, first, all string }{
		{name: "tidy", value: id, first: id, all: id},
		{name: "a comment after it", value: id + " (added by <postmaster@example.com>)", first: id, all: id},
		{name: "a comment before it", value: "(by <postmaster@example.com>) " + id, first: id, all: id},
		{name: "two", value: id + ",\t<2@example.com>", first: id, all: id + " <2@example.com>"},
		{name: "bare", value: " AbC@example.com ", first: id, all: id},
		{name: "doubled brackets", value: "<" + id + ">", first: id, all: id},
		{name: "never closed", value: "<AbC@example.com", first: id, all: id},
		{name: "folded", value: "<AbC@\r\n example.com>", first: id, all: id},
		{name: "after a phrase", value: `Your message of "3 Jan" ` + id, first: id, all: id},
		{name: "parentheses inside", value: "<a(1)@example.com>", first: "<a(1)@example.com>", all: "<a(1)@example.com>"},
		{name: "a serial number", value: "12345", first: "<12345>"},
		{name: "empty brackets", value: "< >"},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			if first, all := MessageID(c.value), IDs(c.value); first != c.first || all != c.all {
				t.Errorf("got %q and %q", first, all)
			}
		})
	}
}

func FuzzHeaderValues(f *testing.F) {
	f.Add("by a; Thu, 3 Jan 2002 10:00:00 MET DST")
	f.Add("2002-01-03T10:00:00-05:00")
	f.Add("(a (b)) <c@d> e@f")
	f.Fuzz(func(t *testing.T, value string) {
		Received(value)
		if got, assumed := Date(value); got.IsZero() && assumed {
			t.Errorf("%q is no date, yet its zone is assumed", value)
		}
		if id := MessageID(value); id != "" && (strings.Count(id, "<") != 1 || strings.Count(id, ">") != 1) {
			t.Errorf("%q has the id %q", value, id)
		}
	})
}
