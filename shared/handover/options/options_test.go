package options

import (
	"testing"
	"time"
)

func TestNonsenseIsRefused(t *testing.T) {
	for name, spoil := range map[string]func(*Options){
		"scope":          func(t *Options) { t.Dedupe = "all" },
		"format":         func(t *Options) { t.Format = "xlsx" },
		"zone":           func(t *Options) { t.TimeZone = "Eastern" },
		"the host's":     func(t *Options) { t.TimeZone = "Local" },
		"ambiguous date": func(t *Options) { t.From = "01/02/2024" },
		"backwards":      func(t *Options) { t.From, t.To = "2024-02-01", "2024-01-31" },
		"short year":     func(t *Options) { t.DateFormat = "MM/DD/YY" },
		"no day":         func(t *Options) { t.DateFormat = "YYYY-MM" },
		"two days":       func(t *Options) { t.DateFormat = "YYYYMMDDDD" },
		"prefix":         func(t *Options) { t.Prefix = "../A" },
	} {
		o := Default()
		if err := o.Validate(); err != nil {
			t.Fatal(err)
		}
		spoil(&o)
		if o.Validate() == nil {
			t.Errorf("%s: accepted %+v", name, o)
		}
	}
}

func TestAPeriodIsWholeDaysInItsZone(t *testing.T) {
	o := Options{From: "2021-03-01", To: "2021-03-31", TimeZone: "America/New_York"}
	period, err := o.Period()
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
