// Package settings holds what `custody config` can change without a redeploy.
package settings

import (
	"slices"
	"time"

	"custody/shared/evidence"
)

// Settings are the values in force. List says what each means.
type Settings struct {
	// concurrency holds each lane's cap, in the order of evidence.Lanes.
	concurrency [evidence.LaneCount]int64

	MaxDepth, MaxChildren, MaxExpanded, MaxExpansionRatio, MaxText int64

	ParserTime, LongParserTime     time.Duration
	ParserMemory, LongParserMemory int64
	LongSize                       int64

	Attempts                 int64
	RetryDelay, MaxDelay     time.Duration
	Lease, Grace, LaunchTime time.Duration

	BreakerPercent, BreakerAttempts int64
	BreakerWindow                   time.Duration

	ReadersOff []string

	ChatZone, ChatDateOrder string

	OCR          bool
	OCRLanguages []string
	OCRPageTime  time.Duration

	ReviewWordConfidence, ReviewPageConfidence int64
}

// Embedded returns the defaults for one machine, where someone is waiting.
func Embedded() Settings {
	return Settings{
		MaxDepth: 50, MaxChildren: 10_000_000, MaxExpanded: 10 << 30, MaxExpansionRatio: 250, MaxText: 64 << 30,

		ParserTime: 2 * time.Minute, LongParserTime: 30 * time.Minute,
		ParserMemory: 1 << 30, LongParserMemory: 4 << 30, LongSize: 256 << 20,

		Attempts: 5, RetryDelay: 500 * time.Millisecond, MaxDelay: 15 * time.Second,
		Lease: 2 * time.Minute, Grace: 2 * time.Minute, LaunchTime: 10 * time.Minute,

		BreakerPercent: 15, BreakerAttempts: 50, BreakerWindow: 5 * time.Minute,

		OCRLanguages: []string{"eng"}, OCRPageTime: 2 * time.Minute,
		ReviewWordConfidence: 80, ReviewPageConfidence: 85,
	}
}

// AWS returns the defaults for a stack. Seven waits that double from a minute
// to fifteen, each at least half of that, spread the attempts over 30 minutes
// or more, so that a breaker trips before they run out.
func AWS() Settings {
	s := Embedded()
	s.Attempts, s.RetryDelay, s.MaxDelay = 8, time.Minute, 15*time.Minute
	*s.capOf(evidence.LongLane) = 2
	return s
}

// Concurrency returns the cap on a lane's workers, or 0 for the deployment's own.
func (s *Settings) Concurrency(lane evidence.Lane) int { return int(*s.capOf(lane)) }

func (s *Settings) capOf(lane evidence.Lane) *int64 {
	return &s.concurrency[slices.Index(evidence.Lanes(), lane)]
}
