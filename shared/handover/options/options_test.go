package options

import (
	"testing"
	"time"
)

func TestNonsenseIsRefused(t *testing.T) {
	for name, spoil := range map[string]func(*Terms){
		"scope":          func(t *Terms) { t.Dedupe = "all" },
		"format":         func(t *Terms) { t.Format = "xlsx" },
		"zone":           func(t *Terms) { t.TimeZone = "Eastern" },
		"the host's":     func(t *Terms) { t.TimeZone = "Local" },
		"ambiguous date": func(t *Terms) { t.From = "01/02/2024" },
		"backwards":      func(t *Terms) { t.From, t.To = "2024-02-01", "2024-01-31" },
		"short year":     func(t *Terms) { t.DateFormat = "MM/DD/YY" },
		"no day":         func(t *Terms) { t.DateFormat = "YYYY-MM" },
		"two days":       func(t *Terms) { t.DateFormat = "YYYYMMDDDD" },
		"prefix":         func(t *Terms) { t.Prefix = "../A" },
	} {
		terms := Default()
		if err := terms.Validate(); err != nil {
			t.Fatal(err)
		}
		spoil(&terms)
		if terms.Validate() == nil {
			t.Errorf("%s: accepted %+v", name, terms)
		}
	}
}

func TestAPeriodIsWholeDaysInItsZone(t *testing.T) {
	terms := Terms{From: "2021-03-01", To: "2021-03-31", TimeZone: "America/New_York"}
	period, err := terms.Period()
	if err != nil {
		t.Fatal(err)
	}
	for moment, want := range map[string]bool{
		"2021-03-01T04:59:59Z": false, "2021-03-01T05:00:00Z": true, "2021-04-01T03:59:59Z": true, "2021-04-01T04:00:00Z": false,
	} {
		if at, _ := time.Parse(time.RFC3339, moment); period.Contains(at) != want {
			t.Errorf("%s: want %v", moment, want)
		}
	}
}
