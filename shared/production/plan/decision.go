package plan

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"custody/shared/evidence"
)

// DrawnRule is the rule of a box that a reviewer drew.
const DrawnRule = "reviewer"

// maxReason keeps a reason within a page's margin.
const maxReason = 120

// A Decision is a reviewer's answer to every doubt in one plan of one source.
type Decision struct {
	Source evidence.Digest `json:"source"`
	Plan   evidence.Digest `json:"plan"`
	// Pages has every held page, and any other that the reviewer looked at.
	Pages []PageDecision `json:"pages"`
	// Withheld, unless it is nil, replaces the plan's.
	Withheld []string `json:"withheld"`
}

// A PageDecision says that a person has seen a page.
type PageDecision struct {
	// Page counts from 0.
	Page int `json:"page"`
	// Accepted has a verdict for each of the page's boxes, in order.
	Accepted []bool `json:"accepted"`
	// Changed has the new place and reason of some of those boxes, by index.
	Changed map[int]Drawn `json:"changed"`
	Drawn   []Drawn       `json:"drawn"`
}

// Reasons returns the reasons that the reviewer gave.
func (d *PageDecision) Reasons() (all []string) {
	for _, box := range slices.AppendSeq(slices.Clone(d.Drawn), maps.Values(d.Changed)) {
		all = append(all, box.Reason)
	}
	return all
}

// Drawn is a box of the reviewer's own.
type Drawn struct {
	At     Rect   `json:"at"`
	Reason string `json:"reason"`
}

// ErrIncomplete is a decision that does not fit its plan.
var ErrIncomplete = errors.New("the decision cannot be used")

// Apply settles every doubt. After an error the plan is of no further use.
func (p *Plan) Apply(d Decision, reviewer string) error {
	held := p.HeldPages()
	seen := map[int]bool{}
	for _, answer := range d.Pages {
		if answer.Page < 0 || answer.Page >= len(p.Pages) || seen[answer.Page] {
			return fmt.Errorf("%w: there is no page %d, or it is given twice", ErrIncomplete, answer.Page+1)
		}
		seen[answer.Page] = true
		if err := p.Pages[answer.Page].apply(answer, reviewer); err != nil {
			return fmt.Errorf("%w: on page %d, %w", ErrIncomplete, answer.Page+1, err)
		}
	}
	for _, page := range held {
		if !seen[page] {
			return fmt.Errorf("%w: page %d has not been reviewed", ErrIncomplete, page+1)
		}
	}
	for _, field := range d.Withheld {
		if !slices.Contains(Fields(), field) {
			return fmt.Errorf("%w: there is no field %q to withhold", ErrIncomplete, field)
		}
	}
	if d.Withheld != nil {
		p.Withheld = d.Withheld
	}
	p.Doubts = nil
	return nil
}

func (p *Page) apply(answer PageDecision, reviewer string) error {
	if len(answer.Accepted) != len(p.Boxes) {
		return fmt.Errorf("%d boxes have %d verdicts", len(p.Boxes), len(answer.Accepted))
	}
	for i, accepted := range answer.Accepted {
		if box := &p.Boxes[i]; box.Reviewer == "" || box.Rejected == accepted {
			box.Reviewer = reviewer
			box.Rejected = !accepted
		}
	}
	for i, changed := range answer.Changed {
		if i < 0 || i >= len(p.Boxes) {
			return fmt.Errorf("there is no box %d to change", i+1)
		}
		if err := p.place(&p.Boxes[i], changed, reviewer); err != nil {
			return err
		}
	}
	for _, drawn := range answer.Drawn {
		box := Box{Rule: DrawnRule, Finder: ByPerson, Confidence: 100, Detected: drawn.At}
		if err := p.place(&box, drawn, reviewer); err != nil {
			return err
		}
		p.Boxes = append(p.Boxes, box)
	}
	p.Doubts = nil
	p.Sort()
	return nil
}

// place gives a box the place and the reason that a reviewer chose.
func (p *Page) place(box *Box, chosen Drawn, reviewer string) error {
	applied := chosen.At.Rectangle().Intersect(p.Bounds())
	reason := strings.Join(strings.Fields(evidence.CleanText(chosen.Reason)), " ")
	if applied.Empty() {
		return errors.New("a box is empty or off the page")
	}
	if reason == "" || utf8.RuneCountInString(reason) > maxReason {
		return fmt.Errorf("a box needs a reason of up to %d characters", maxReason)
	}
	box.Applied = RectOf(applied)
	box.Reason = reason
	box.Reviewer = reviewer
	return nil
}
