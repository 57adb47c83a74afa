package evidence

// A Lane is one kind of work, with its own workers, cap and breaker.
type Lane string

// The lanes.
const (
	IngestLane Lane = "ingest"
	LongLane   Lane = "long"
	OCRLane    Lane = "ocr"
	RedactLane Lane = "redact"
)

// LaneCount is how many lanes there are.
const LaneCount = 4

// Lanes lists every lane. Queues, settings, metrics and flags are made from this
// list. Package pipeline/stages says what each lane does.
func Lanes() []Lane { return []Lane{IngestLane, LongLane, OCRLane, RedactLane} }

// Extracts reports whether the lane hashes and extracts items. The others work
// on what those have extracted.
func (l Lane) Extracts() bool { return l == IngestLane || l == LongLane }
