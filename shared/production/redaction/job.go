// Package redaction is the work of the redact lane. A Job takes a document from a
// request to a checked, stamped PDF. An Imaging draws one that is not redacted.
//
// A job is one item under one set of rules. It is a ledger row that the redact
// lane works on twice: once to find the boxes, and once to burn them. In between
// a person may review it, and it is given its Bates numbers, which cannot be
// known until the documents before it have been laid out.
package redaction

import (
	"encoding/json"
	"fmt"

	"custody/shared/backend/ledger"
	"custody/shared/evidence"
	"custody/shared/production/locate"
	"custody/shared/production/plan"
)

// Class is the class of a job's row.
const Class ledger.Class = "redaction"

// Format is the version of the rows' and events' Data. Format 1 is read as it is.
const Format = 2

// A State says where a job stands.
type State string

// The states.
const (
	// Requested awaits its plan, and Planned its numbers or its burning.
	Requested State = "requested"
	Planned   State = "planned"
	Held      State = "held"
	Published State = "published"
	// Clean is a speculative job in which nothing was found.
	Clean  State = "clean"
	Failed State = "failed"
	// Superseded was held under rules that have since been revised.
	Superseded State = "superseded"
)

// The events of a job.
const (
	EventRequested  ledger.EventType = "redaction_requested"
	EventPlanned    ledger.EventType = "redaction_planned"
	EventHeld       ledger.EventType = "redaction_held"
	EventReviewed   ledger.EventType = "redaction_reviewed"
	EventNumbered   ledger.EventType = "redaction_numbered"
	EventStaged     ledger.EventType = "redaction_staged"
	EventBox        ledger.EventType = "redaction_box"
	EventPublished  ledger.EventType = "redaction_published"
	EventSuperseded ledger.EventType = "redaction_superseded"
	EventReopened   ledger.EventType = "redaction_reopened"
	EventServed     ledger.EventType = "redaction_served"
	EventFailed     ledger.EventType = "redaction_failed"
)

// A Job is the Data of a row, and so of its events. It holds none of the document's text.
type Job struct {
	ID     evidence.ItemID `json:"-"`
	Format int             `json:"format"`
	Item   evidence.ItemID `json:"item_id"`
	Source evidence.Digest `json:"source_sha256"`
	Rules  RulesID         `json:"rules"`
	// Speculative is set for a scan or a PDF that is only being looked at in case a rule hits.
	Speculative bool `json:"speculative,omitempty"`
	// ForProduction is set for a job of `custody produce`, whose every page a reviewer must see.
	ForProduction bool `json:"for_production,omitempty"`
	// Layout names the stored convert.Layout of a mail.
	Layout evidence.Digest `json:"layout_sha256,omitempty"`

	State State `json:"state"`
	// Detail says why the job is held, failed or may have missed something.
	Detail string `json:"detail,omitempty"`
	// Lacking is set if it failed for want of an outside program.
	Lacking bool `json:"lacking,omitempty"`

	Plan       evidence.Digest   `json:"plan_sha256,omitempty"`
	Thresholds locate.Thresholds `json:"thresholds,omitzero"`
	Pages      int               `json:"pages,omitempty"`
	Reviewer   string            `json:"reviewer,omitempty"`
	Bates      Bates             `json:"bates,omitzero"`
	// Legend is stamped on every page.
	Legend string `json:"legend,omitempty"`
	// Served is set once the output is in a finished production.
	Served bool `json:"served,omitempty"`
	// Given is all the numbers that the job has had. It outlives a new plan.
	Given []Span `json:"given,omitempty"`

	// Output is what was last staged, and Logged how many of its boxes have their event.
	Output Output `json:"output,omitzero"`
	Logged int    `json:"logged,omitempty"`

	// Open is set while the row has work to do.
	Open bool `json:"-"`
	// Dead is set if it failed by running out of attempts.
	Dead  bool `json:"-"`
	fence int64
}

// An Output is a PDF and its text. Fence is the claim that staged them.
type Output struct {
	Fence int64           `json:"fence"`
	PDF   evidence.Digest `json:"pdf_sha256"`
	Text  evidence.Digest `json:"text_sha256"`
}

// A BoxRecord is the Data of an EventBox. The event's actor is the worker.
type BoxRecord struct {
	Format int             `json:"format"`
	Item   evidence.ItemID `json:"item_id"`
	Source evidence.Digest `json:"source_sha256"`
	Plan   evidence.Digest `json:"plan_sha256"`
	Output evidence.Digest `json:"output_sha256"`
	Page   int             `json:"page"`
	Bates  string          `json:"bates"`
	DPI    int             `json:"dpi"`
	plan.Box
	Correction plan.Rect `json:"correction"`
}

// JobOf reads a row. A dead letter is Failed.
func JobOf(row *ledger.Row) (*Job, error) {
	if row.Class != Class {
		return nil, fmt.Errorf("%q is not a redaction", row.ID)
	}
	job := &Job{ID: row.ID, Open: row.Work.Lane != "", fence: row.Work.Fence}
	err := json.Unmarshal(row.Data, job)
	if job.Format > Format {
		return nil, &evidence.NewerFormat{What: "redaction", Found: job.Format, Known: Format}
	}
	if err != nil {
		return nil, fmt.Errorf("the redaction %s is damaged: %w", row.ID, err)
	}
	if row.Work.Dead() {
		job.State, job.Detail = Failed, describeDeath(row)
		job.Dead = true
	}
	return job, nil
}

// Numberable reports whether the job has a plan that is to be burned.
func (j *Job) Numberable() bool { return j.State == Planned || j.State == Held || j.State == Published }

// edit returns the change to a row that change makes to its Job.
func edit(change func(*Job, *ledger.Work) (*ledger.Event, error)) ledger.Change {
	return func(row *ledger.Row) (*ledger.Event, error) {
		if row.Revision == 0 {
			row.Class, row.Data = Class, []byte("{}")
		}
		job, err := JobOf(row)
		if err != nil {
			return nil, err
		}
		event, err := change(job, &row.Work)
		if err != nil {
			return nil, err
		}
		job.Format = Format
		row.Data, err = json.Marshal(job)
		return event, err
	}
}

func describeDeath(row *ledger.Row) string {
	return fmt.Sprintf("It failed %d times, last with: %s", row.Work.Attempts, row.Work.LastError)
}
