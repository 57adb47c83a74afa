package xmlscan

import "time"

// Time reads an XML Schema date or dateTime, as UTC if it has no zone. It returns
// the zero time for anything else, and for the year 1601 that stands for "never".
func Time(value string) time.Time {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04Z07:00", "2006-01-02T15:04", time.DateOnly} {
		if t, err := time.Parse(layout, value); err == nil && t.Year() > 1601 && t.UTC().Year() <= 9999 {
			return t.UTC()
		}
	}
	return time.Time{}
}
