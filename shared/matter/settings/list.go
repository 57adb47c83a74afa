package settings

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"custody/shared/evidence"
)

// A Setting is one named value of a Settings.
type Setting struct {
	Name, Meaning string
	Value         Value
}

// List returns every setting, bound to s.
func (s *Settings) List() []Setting {
	const day = 24 * time.Hour
	var caps []Setting
	for _, lane := range evidence.Lanes() {
		meaning := fmt.Sprintf("items in the %s lane at once; 0 is the deployment's own", lane)
		caps = append(caps, Setting{"concurrency." + string(lane), meaning, count{s.capOf(lane), 0, 1000}})
	}
	return append(caps, []Setting{
		{"limit.depth", "levels of files inside files", count{&s.MaxDepth, 1, 1000}},
		{"limit.children", "children of one item", count{&s.MaxChildren, 1, 1 << 40}},
		{"limit.expanded", "what any uploaded file may expand to", size{&s.MaxExpanded, 1}},
		{"limit.ratio", "or this many times its own size, if that is more", count{&s.MaxExpansionRatio, 1, 1_000_000}},
		{"limit.text", "text of one item", size{&s.MaxText, 1}},
		{"parser.time", "time that a parser has for a file, or for each child", duration{&s.ParserTime, 100 * time.Millisecond, day}},
		{"parser.memory", "memory that a parser has", size{&s.ParserMemory, 64 << 20}},
		{"long.size", "size from which a file goes to the long-running lane", size{&s.LongSize, 1}},
		{"long.time", "parser.time in the long-running lane", duration{&s.LongParserTime, 100 * time.Millisecond, day}},
		{"long.memory", "parser.memory in the long-running lane", size{&s.LongParserMemory, 64 << 20}},
		{"long.launch", "time that a task has to start", duration{&s.LaunchTime, time.Second, day}},
		{"retry.attempts", "failed attempts before a dead letter", count{&s.Attempts, 1, 100}},
		{"retry.delay", "wait after the first failure; it doubles each time", duration{&s.RetryDelay, time.Millisecond, time.Hour}},
		{"retry.max-delay", "longest wait between attempts", duration{&s.MaxDelay, time.Millisecond, 6 * time.Hour}},
		{"sweep.lease", "silence after which a worker counts as dead", duration{&s.Lease, time.Second, day}},
		{"sweep.grace", "wait before a message counts as lost", duration{&s.Grace, time.Second, day}},
		{"breaker.percent", "share of failed attempts above which a lane freezes", count{&s.BreakerPercent, 1, 100}},
		{"breaker.attempts", "fewest attempts on which a breaker acts", count{&s.BreakerAttempts, 1, 1 << 40}},
		{"breaker.window", "how far back a breaker looks", duration{&s.BreakerWindow, time.Second, day}},
		{"readers.off", "readers that are switched off, separated by commas", names{&s.ReadersOff}},
		{"chat.zone", "time zone of chats' days and of WhatsApp's times; if empty, UTC is assumed", zone{&s.ChatZone}},
		{"chat.date-order", "dmy, mdy or ymd, for a chat whose dates are ambiguous; if empty, it is guessed", dateOrder{&s.ChatDateOrder}},
		{"ocr.default", "on AWS only, OCR for files uploaded without --ocr off; an embedded matter always gives them OCR", toggle{&s.OCR}},
		{"ocr.languages", "Tesseract's languages, separated by commas", names{&s.OCRLanguages}},
		{"ocr.time", "time that OCR has for a page", duration{&s.OCRPageTime, time.Second, day}},
		{"review.word-confidence", "OCR confidence under which a hit is held for review", count{&s.ReviewWordConfidence, 0, 100}},
		{"review.page-confidence", "mean OCR confidence under which a page is held", count{&s.ReviewPageConfidence, 0, 100}},
	}...)
}

// With returns s with the named values changed.
func (s Settings) With(changes map[string]string) (Settings, error) {
	if len(changes) == 0 {
		return s, nil
	}
	list := s.List()
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		i := slices.IndexFunc(list, func(setting Setting) bool { return setting.Name == name })
		if i < 0 {
			return s, fmt.Errorf("there is no setting %q; custody config lists them", name)
		}
		if err := list[i].Value.Set(changes[name]); err != nil {
			return s, fmt.Errorf("%s cannot be %q: %w", name, changes[name], err)
		}
	}
	return s, nil
}
