package raster

import (
	"custody/shared/evidence"
	"custody/shared/extract"
)

// Format returns a reader that claims no file.
//
// Deprecated: every helper process draws pages, whatever readers it serves.
func Format() extract.Format {
	return extract.Format{Name: Name, Version: 1, Sniff: func(*extract.Input) (evidence.Type, bool) { return evidence.Type{}, false }}
}
