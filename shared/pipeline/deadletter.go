package pipeline

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"

	"custody/shared/backend/ledger"
	"custody/shared/backend/queue"
	"custody/shared/evidence"
)

// DeadLetter acts on a prompt that a lane's queue has given up on. The ledger
// decides what that means: a receive count is not an attempt count, and the row
// may have been finished, taken or paused meanwhile.
func (p *Pipeline) DeadLetter(ctx context.Context, lane queue.Lane, prompt queue.Prompt) error {
	controls, err := p.Controls(ctx)
	if err != nil {
		return err
	}
	var rows []*ledger.Row
	if prompt.Key != "" {
		rows, err = p.receiveKey(ctx, prompt.Key)
	} else {
		rows = make([]*ledger.Row, 1)
		rows[0], err = p.ledger.Find(ctx, prompt.ID)
	}
	if err != nil {
		return err
	}
	for _, row := range rows {
		switch {
		case row.Work.Lane != lane:
		case lapsed(row):
			err = errors.Join(err, p.recoverLapse(ctx, row, controls))
		case controls.Frozen[lane] != "":
			err = errors.Join(err, p.parkFrozen(ctx, row))
		default:
			err = errors.Join(err, p.mishap(ctx, row, controls, func(row *ledger.Row) (*ledger.Event, error) {
				if row.Work.Lane != lane || !ready(row) {
					return nil, ledger.ErrNoChange
				}
				if exhausted(row, &controls.Settings) {
					return nil, nil
				}
				// Counting this bounds the rounds of a prompt that no worker ever claims.
				last := row.Work.LastError
				event := spend(row, "Its message reached the dead-letter queue before its attempts ran out.")
				if last != "" {
					row.Work.LastError = last
				}
				row.Work.Offer(lane, 0)
				return event, nil
			}))
		}
	}
	return err
}

// mishap applies change to an open row, and makes it a dead letter if that
// leaves it with no attempts. Otherwise a worker is prompted.
func (p *Pipeline) mishap(ctx context.Context, row *ledger.Row, controls *Controls, change ledger.Change) error {
	var before evidence.Record
	var event *ledger.Event
	lane := row.Work.Lane
	row, err := p.updateFrom(ctx, row, func(row *ledger.Row) (_ *ledger.Event, err error) {
		if row.Item != nil {
			before = row.Item.Record
		}
		if event, err = change(row); err == nil && exhausted(row, &controls.Settings) && controls.Frozen[lane] == "" {
			event = bury(row)
		}
		return event, err
	})
	if err == nil && event != nil {
		p.observe(lane, event.Type, &before, row)
	}
	return err
}

// bury makes a row a dead letter. Its Work keeps the attempts and the last
// error, by which a row of any class is known to be one.
func bury(row *ledger.Row) *ledger.Event {
	work := row.Work
	detail := fmt.Sprintf("It failed %d times, last with: %s", work.Attempts, work.LastError)
	switch {
	case row.Item != nil && row.Item.Record.Status == evidence.Quarantined:
		// Quarantine is the graver state. Its later uploads are compared at the next try.
	case row.Item != nil:
		conclude(row, evidence.DeadLetter, sentence(detail))
	case row.HashList != nil:
		row.HashList.Problems = []ledger.Problem{{Reason: sentence("It could not be loaded. " + detail)}}
	}
	row.Work = ledger.Work{Fence: work.Fence, Attempts: work.Attempts, LastError: work.LastError}
	return &ledger.Event{Type: ledger.DeadLettered, Detail: work.LastError}
}

// KeepUnreadable records, byte for byte, a dead letter that is no prompt.
// Repeating it for one message id adds nothing.
func (p *Pipeline) KeepUnreadable(ctx context.Context, lane queue.Lane, messageID, body, reason string) error {
	message := ledger.Message{Lane: lane, Body: body, Reason: sentence(reason)}
	if !utf8.ValidString(body) {
		message.BodyBase64 = []byte(body)
	}
	data, err := json.Marshal(message)
	if err != nil {
		return err
	}
	_, err = p.ledger.Update(ctx, evidence.DeriveID("message", string(lane), messageID), func(row *ledger.Row) (*ledger.Event, error) {
		if row.Revision > 0 {
			return nil, ledger.ErrNoChange
		}
		row.Class, row.Data = ledger.MessageClass, data
		return &ledger.Event{Type: ledger.DeadLettered, Detail: sentence(reason)}, nil
	})
	if err == nil {
		p.config.Observer.Item(lane, evidence.DeadLetter, 0)
	}
	return err
}
