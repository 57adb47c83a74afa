package plan

import (
	"errors"
	"fmt"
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
	Pages  []PageDecision  `json:"pages"`
}

// A PageDecision says that a person has seen a page.
type PageDecision struct {
	// Page counts from 0.
	Page int `json:"page"`
	// Accepted has a verdict for each of the page's boxes, in order.
	Accepted []bool  `json:"accepted"`
	Drawn    []Drawn `json:"drawn"`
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
	unseen := p.HeldPages()
	for _, answer := range d.Pages {
		i := slices.Index(unseen, answer.Page)
		if i < 0 {
			return fmt.Errorf("%w: page %d is not held, or is given twice", ErrIncomplete, answer.Page+1)
		}
		unseen = slices.Delete(unseen, i, i+1)
		if err := p.Pages[answer.Page].apply(answer, reviewer); err != nil {
			return fmt.Errorf("%w: on page %d, %w", ErrIncomplete, answer.Page+1, err)
		}
	}
	if len(unseen) > 0 {
		return fmt.Errorf("%w: page %d has not been reviewed", ErrIncomplete, unseen[0]+1)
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
			box.Reviewer, box.Rejected = reviewer, !accepted
		}
	}
	for _, drawn := range answer.Drawn {
		applied := drawn.At.Rectangle().Intersect(p.Bounds())
		reason := strings.Join(strings.Fields(evidence.CleanText(drawn.Reason)), " ")
		if applied.Empty() {
			return errors.New("a drawn box is empty or off the page")
		}
		if reason == "" || utf8.RuneCountInString(reason) > maxReason {
			return fmt.Errorf("a drawn box needs a reason of up to %d characters", maxReason)
		}
		p.Boxes = append(p.Boxes, Box{
			Rule: DrawnRule, Reason: reason, Finder: ByPerson, Confidence: 100, Reviewer: reviewer,
			Detected: drawn.At, Applied: RectOf(applied),
		})
	}
	p.Doubts = nil
	p.Sort()
	return nil
}
