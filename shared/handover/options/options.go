// Package options holds what the parties agree about a delivery: what is culled,
// and how the rest is written.
package options

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"time"
	// Windows and small containers have no time zone database of their own.
	_ "time/tzdata"

	"custody/shared/handover/loadfile"
)

// A Scope says among which families duplicates are looked for.
type Scope string

// The scopes.
const (
	Global      Scope = "global"
	ByCustodian Scope = "custodian"
	None        Scope = "none"
)

// Options are stored with each delivery, and are the next one's defaults.
type Options struct {
	Dedupe Scope `json:"dedupe"`
	// Custodians come first, in this order, when a master is chosen.
	Custodians []string `json:"custodians,omitempty"`
	// SystemFiles is the path of a list of known files.
	SystemFiles string `json:"system_files,omitempty"`
	// From and To are the first and last day to keep, as YYYY-MM-DD.
	From     string `json:"from,omitempty"`
	To       string `json:"to,omitempty"`
	TimeZone string `json:"time_zone"`

	Prefix string          `json:"prefix"`
	Format loadfile.Format `json:"format"`
	BOM    bool            `json:"bom"`
	// Fields holds Field or Heading=Field for each column. None means the default ones.
	Fields     []string `json:"fields,omitempty"`
	DateFormat string   `json:"date_format"`
	PathPrefix string   `json:"path_prefix"`
}

// Default returns the options of a first delivery, which suit Relativity.
func Default() Options {
	return Options{
		Dedupe: Global, TimeZone: "UTC",
		Prefix: "DOC", Format: loadfile.DAT, BOM: true, DateFormat: "MM/DD/YYYY", PathPrefix: `.\`,
	}
}

// Equal reports whether two sets of options are the same.
func (o *Options) Equal(other Options) bool {
	// They are compared as they are stored, where no list is the same as an empty one.
	ours, err := json.Marshal(o)
	theirs, otherErr := json.Marshal(other)
	return err == nil && otherErr == nil && bytes.Equal(ours, theirs)
}

// Validate reports the first option that makes no sense. It leaves Fields to package volume.
func (o *Options) Validate() error {
	if o.Dedupe != Global && o.Dedupe != ByCustodian && o.Dedupe != None {
		return fmt.Errorf("duplicates are found in the scope global, custodian or none, not %q", o.Dedupe)
	}
	if o.Format != loadfile.DAT && o.Format != loadfile.CSV {
		return fmt.Errorf("a load file's format is dat or csv, not %q", o.Format)
	}
	if _, err := o.DateLayout(); err != nil {
		return err
	}
	if _, err := o.Period(); err != nil {
		return err
	}
	return loadfile.CheckPrefix(o.Prefix)
}

// Zone returns the matter's time zone.
func (o *Options) Zone() (*time.Location, error) {
	zone, err := time.LoadLocation(o.TimeZone)
	// These two names would give a zone that nobody chose.
	if err != nil || o.TimeZone == "" || o.TimeZone == "Local" {
		return nil, fmt.Errorf("%q is not the IANA name of a time zone, such as America/New_York", o.TimeZone)
	}
	return zone, nil
}

// DateLayout returns DateFormat as package time writes it.
func (o *Options) DateLayout() (string, error) {
	format := strings.ToUpper(o.DateFormat)
	rest := format
	for _, part := range []string{"YYYY", "MM", "DD"} {
		before, after, found := strings.Cut(rest, part)
		rest = before + " " + after
		if !found {
			rest += part
		}
	}
	if strings.Trim(rest, "/-. ") != "" {
		return "", fmt.Errorf("the date format %q is not YYYY, MM and DD in some order, with / - . or nothing between them", o.DateFormat)
	}
	return strings.NewReplacer("YYYY", "2006", "MM", "01", "DD", "02").Replace(format), nil
}

// A Period is a range of whole days in one time zone. The zero Period is all time.
type Period struct {
	// Days are compared on the calendar, since a change of clocks can skip a midnight.
	first, last time.Time
	zone        *time.Location
}

// Period returns the days from From to To.
func (o *Options) Period() (p Period, err error) {
	if p.zone, err = o.Zone(); err != nil {
		return p, err
	}
	if p.first, err = parseDay(o.From); err != nil {
		return p, err
	}
	if p.last, err = parseDay(o.To); err != nil {
		return p, err
	}
	if o.To != "" && p.last.Before(p.first) {
		return p, fmt.Errorf("the date range ends on %s, before it begins on %s", o.To, o.From)
	}
	return p, nil
}

func parseDay(s string) (time.Time, error) {
	day, err := time.Parse(time.DateOnly, s)
	if err != nil && s != "" {
		return day, fmt.Errorf("%q is not a date written as YYYY-MM-DD", s)
	}
	return day, nil
}

// Bounded reports whether the period leaves anything out.
func (p Period) Bounded() bool { return !p.first.IsZero() || !p.last.IsZero() }

// Contains reports whether t is known and falls in the period.
func (p Period) Contains(t time.Time) bool {
	if t.IsZero() || !p.Bounded() {
		return !t.IsZero()
	}
	year, month, date := t.In(p.zone).Date()
	day := time.Date(year, month, date, 0, 0, 0, 0, time.UTC)
	return !day.Before(p.first) && (p.last.IsZero() || !day.After(p.last))
}

// Terms is the former name of Options.
type Terms = Options

// FormatDate writes the day on which t falls in the matter's time zone, in its date
// format. The zero time gives "". The options must be valid.
func (o *Options) FormatDate(t time.Time) string {
	layout, _ := o.DateLayout()
	return o.format(t, layout)
}

// FormatTime is FormatDate for the time of day.
func (o *Options) FormatTime(t time.Time) string { return o.format(t, time.TimeOnly) }

func (o *Options) format(t time.Time, layout string) string {
	zone, err := o.Zone()
	if t.IsZero() || err != nil {
		return ""
	}
	return t.In(zone).Format(layout)
}
