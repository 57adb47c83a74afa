package mapi

import (
	"fmt"
	"strings"
	"unicode"

	"custody/shared/evidence"
)

// maxHeld is how much of one message may be in memory. Attachments are streamed
// and do not count.
const maxHeld = 64 << 20

// A Reading keeps the account of one message while it is read: the memory that
// it may still take, and what was lost. So a reader can carry on after damage.
type Reading struct {
	room   int
	losses *losses
	depth  int
}

type losses struct {
	first *evidence.Fault
	count int
}

// NewReading returns the Reading of a message that is not attached to another.
func NewReading() *Reading { return &Reading{room: maxHeld, losses: &losses{}} }

// Nested returns the Reading of something inside the message, which has memory
// of its own and whose losses are also the message's.
func (r *Reading) Nested() *Reading {
	return &Reading{room: maxHeld, losses: r.losses, depth: r.depth + 1}
}

// Take refuses size more bytes of memory if they are past the limit.
func (r *Reading) Take(size int) error {
	if size < 0 || size > r.room {
		return PastLimit(maxHeld>>20, "MB for the body and properties of one message")
	}
	r.room -= size
	return nil
}

// PastLimit returns the cause of a loss that is due to a limit rather than to damage.
func PastLimit(limit int, unit string) error {
	return evidence.Limit.Faultf("the limit is %d %s", limit, unit)
}

// Lost records that what could not be read, unless cause is nil.
func (r *Reading) Lost(what string, cause error) {
	if cause == nil {
		return
	}
	r.losses.count++
	if r.losses.first == nil {
		r.losses.first = lossFault(what, cause)
	}
}

func lossFault(what string, cause error) *evidence.Fault {
	code := evidence.Corrupt
	reason := []rune(cause.Error())
	if fault := evidence.FaultOf(cause); fault != nil {
		code = fault.Code
		// Another package's Fault is a sentence, and here becomes a clause.
		if n := len(reason); n > 1 && reason[n-1] == '.' {
			reason = reason[:n-1]
			reason[0] = unicode.ToLower(reason[0])
		}
	}
	return &evidence.Fault{Code: code, Detail: fmt.Sprintf("%s could not be read: %s.", what, string(reason))}
}

// Fault returns the first loss, or nil.
func (r *Reading) Fault() error {
	first := r.losses.first
	switch r.losses.count {
	case 0:
		return nil
	case 1:
		return first
	}
	return first.Code.Faultf("%s (the first of %d faults).", strings.TrimSuffix(first.Detail, "."), r.losses.count)
}

// load returns the value of p, or as much of it as can be read.
func (r *Reading) load(p *Property) []byte {
	if p == nil {
		return nil
	}
	if p.Source == nil {
		return p.Data
	}
	held := holder{reading: r}
	if err := p.Source(&held); err != nil {
		r.Lost(describe(p.ID), err)
	}
	p.Data = held.data
	p.Source = nil
	return p.Data
}

func describe(id ID) string {
	switch id {
	case Body, HTML, RTFCompressed:
		return "The body"
	default:
		return fmt.Sprintf("Property 0x%04X", uint16(id))
	}
}

// A holder collects a value within a Reading's limit.
type holder struct {
	reading *Reading
	data    []byte
}

func (h *holder) Write(p []byte) (int, error) {
	err := h.reading.Take(len(p))
	if err != nil {
		p = p[:h.reading.room]
		h.reading.room = 0
	}
	h.data = append(h.data, p...)
	return len(p), err
}
