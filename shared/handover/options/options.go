// Package options holds what the parties agree about a delivery: what is culled,
// and how the rest is written.
package options

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	// Windows and small containers have no time zone database of their own.
	_ "time/tzdata"

	"custody/shared/evidence"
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
	// SkipUndated leaves out the families that have no date to judge by.
	SkipUndated bool `json:"skip_undated,omitempty"`
	// SkipInline gives no row to a picture that its parent shows in its own body.
	SkipInline bool `json:"skip_inline,omitempty"`

	// KeepCustodians and Kinds, unless they are empty, keep only the families that one of
	// these custodians held, and those with a member of one of these kinds.
	KeepCustodians []string `json:"keep_custodians,omitempty"`
	Kinds          []string `json:"kinds,omitempty"`
	// Only, unless it is nil, keeps only the families of the documents on a list.
	Only *List `json:"only,omitempty"`
	// Terms, unless it is empty, keeps only the families that match a search term, and
	// those that could not be searched in full. SkipUnsearchable leaves the latter out.
	Terms            []string `json:"search_terms,omitempty"`
	SkipUnsearchable bool     `json:"skip_unsearchable,omitempty"`
	// InclusiveOnly leaves out each mail that a later one holds whole.
	InclusiveOnly bool `json:"inclusive_only,omitempty"`

	Prefix string          `json:"prefix"`
	Format loadfile.Format `json:"format"`
	BOM    bool            `json:"bom"`
	// TextBOM starts each text file with a byte order mark.
	TextBOM bool `json:"text_bom,omitempty"`
	// Fields holds Field or Heading=Field for each column. None means the default ones.
	Fields     []string `json:"fields,omitempty"`
	DateFormat string   `json:"date_format"`
	PathPrefix string   `json:"path_prefix"`
}

// A List identifies a list of documents, which may be too long for an audit event.
type List struct {
	// Name and FileSHA256 are those of the operator's file.
	Name       string          `json:"name"`
	FileSHA256 evidence.Digest `json:"file_sha256"`
	Entries    int64           `json:"entries"`
	// Stored is the digest under which a delivery keeps the entries.
	Stored evidence.Digest `json:"entries_sha256"`
}

// An Error is an option that makes no sense for the matter, such as a custodian that it lacks.
type Error struct{ error }

// Errorf returns an *Error.
func Errorf(format string, args ...any) error { return &Error{fmt.Errorf(format, args...)} }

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
	for _, kind := range o.Kinds {
		if err := CheckKind(kind); err != nil {
			return err
		}
	}
	if _, err := o.DateLayout(); err != nil {
		return err
	}
	if _, err := o.Period(); err != nil {
		return err
	}
	return loadfile.CheckPrefix(o.Prefix)
}

// CheckKind refuses a word that is not the name of a kind.
func CheckKind(kind string) error {
	var kinds []string
	for _, known := range evidence.Kinds() {
		kinds = append(kinds, string(known))
	}
	if !slices.Contains(kinds, kind) {
		return fmt.Errorf("there is no kind %q; the kinds are %s", kind, strings.Join(kinds, ", "))
	}
	return nil
}

// KeepsCustodian reports whether a custodian's data passes KeepCustodians.
func (o *Options) KeepsCustodian(name string) bool {
	return len(o.KeepCustodians) == 0 || slices.Contains(o.KeepCustodians, name)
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
	return p.Overlaps(t, t)
}

// Overlaps reports whether any of the days from start to end is in the period.
func (p Period) Overlaps(start, end time.Time) bool {
	if !p.Bounded() {
		return true
	}
	day := func(t time.Time) time.Time {
		year, month, date := t.In(p.zone).Date()
		return time.Date(year, month, date, 0, 0, 0, 0, time.UTC)
	}
	return !day(end).Before(p.first) && (p.last.IsZero() || !day(start).After(p.last))
}

// FormatDate writes the day on which t falls in the matter's time zone, in its date
// format. The zero time gives "". The options must be valid.
func (o *Options) FormatDate(t time.Time) string {
	layout, _ := o.DateLayout()
	zone, err := o.Zone()
	if t.IsZero() || err != nil {
		return ""
	}
	return t.In(zone).Format(layout)
}
