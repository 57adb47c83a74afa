// Package stages is the table of what each lane does. An embedded matter starts
// its workers from it, and so does the function of each lane but ingest, which
// starts faster without the other lanes' code.
package stages

import (
	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/ocr"
	"custody/shared/ocr/olderformat"
	"custody/shared/pipeline"
	"custody/shared/production/redaction"
)

// A Lane says what one lane's workers do, and how many an embedded matter runs.
type Lane struct {
	Name evidence.Lane
	// Stage returns the lane's work, which uses these parsers.
	Stage func(parsers extract.Extractor) pipeline.Stage
	// Parsers is how many parser processes the lane has, for a --workers setting.
	// Each lane has its own, so small files never wait behind a large one.
	Parsers func(workers int) int
	// Slots is how many rows the lane has in hand, for a number of parsers.
	Slots func(parsers int) int
}

// All returns every lane, in the order of evidence.Lanes.
func All() []Lane {
	return []Lane{
		{Name: evidence.IngestLane, Stage: pipeline.Extraction, Parsers: same, Slots: ingestSlots},
		{Name: evidence.LongLane, Stage: pipeline.Extraction, Parsers: half, Slots: same},
		{Name: evidence.OCRLane, Stage: ocrStage, Parsers: same, Slots: same},
		{Name: evidence.RedactLane, Stage: redaction.Stage, Parsers: same, Slots: same},
	}
}

// Of returns the stages of a worker that serves one lane.
func Of(name evidence.Lane, parsers extract.Extractor) pipeline.Stages {
	stages := pipeline.Stages{}
	for _, lane := range All() {
		if lane.Name == name {
			stages[name] = lane.Stage(parsers)
		}
	}
	return stages
}

// ocrStage also reads the formats that need LibreOffice, which is as slow and as optional as Tesseract.
func ocrStage(parsers extract.Extractor) pipeline.Stage {
	return olderformat.Stage(ocr.Stage(parsers), parsers)
}

func same(n int) int { return n }

func half(n int) int { return max(1, n/2) }

// ingestSlots keeps 24 items in hand for each parser, up to 256. Most of them are
// waiting for a sync, and the more that wait together, the fewer syncs there are.
func ingestSlots(parsers int) int { return min(24*parsers, max(parsers, 256)) }
