package report

import "time"

// A Production is what the page says of one production to the other side.
type Production struct {
	Volume string
	// Finished is zero for one that was interrupted, which has none of the figures.
	Finished           time.Time
	BegBates, EndBates string
	// Replaces names the productions whose images this one replaces.
	Replaces []string
	Pages    int64
	// These count its documents. StandIns are the placeholders that nobody chose.
	Images, Natives, Redacted, Withheld, StandIns int64
}
