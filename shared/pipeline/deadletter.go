package pipeline

import (
	"context"
	"encoding/json"
	"errors"
	"unicode/utf8"

	"custody/shared/backend/ledger"
	"custody/shared/backend/queue"
	"custody/shared/evidence"
)

// DeadLetter acts on a message that a lane's queue has given up on. The ledger
// decides what that means: a receive count is not an attempt count, and the row
// may have been finished, taken or paused meanwhile.
func (s *Sweeper) DeadLetter(ctx context.Context, lane evidence.Lane, message queue.Message) error {
	controls, err := s.Controls(ctx)
	if err != nil {
		return err
	}
	var rows []*ledger.Row
	if message.Key != "" {
		rows, err = s.Intake().receiveKey(ctx, message.Key)
	} else {
		rows = make([]*ledger.Row, 1)
		rows[0], err = s.ledger.Find(ctx, message.ID)
	}
	if err != nil {
		return err
	}
	for _, row := range rows {
		switch {
		case row.Work.Lane != lane:
		case row.Work.Lapsed():
			err = errors.Join(err, s.recoverLapse(ctx, row, controls))
		case controls.Frozen[lane] != "":
			err = errors.Join(err, s.parkFrozen(ctx, row))
		default:
			err = errors.Join(err, s.updateOrDeadLetter(ctx, row, controls, func(row *ledger.Row) (*ledger.Event, error) {
				if row.Work.Lane != lane || !row.Work.Ready() {
					return nil, ledger.ErrNoChange
				}
				if exhausted(row, &controls.Settings) {
					return nil, nil
				}
				// Counting this bounds the rounds of a message that no worker ever claims.
				last := row.Work.LastError
				event := countFailure(row, "Its message reached the dead-letter queue before its attempts ran out.")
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

// KeepUnreadable records, byte for byte, a dead letter that cannot be read as a queue.Message.
// Repeating it for one message id adds nothing.
func (s *Sweeper) KeepUnreadable(ctx context.Context, lane evidence.Lane, messageID, body, reason string) error {
	kept := ledger.Message{Lane: lane, Body: body, Reason: cleanDetail(reason)}
	if !utf8.ValidString(body) {
		kept.BodyBase64 = []byte(body)
	}
	data, err := json.Marshal(kept)
	if err != nil {
		return err
	}
	_, err = s.ledger.Update(ctx, evidence.DeriveID("message", string(lane), messageID), func(row *ledger.Row) (*ledger.Event, error) {
		if row.Revision > 0 {
			return nil, ledger.ErrNoChange
		}
		row.Class, row.Data = ledger.MessageClass, data
		return &ledger.Event{Type: ledger.DeadLettered, Detail: cleanDetail(reason)}, nil
	})
	if err == nil {
		s.config.Observer.Item(lane, evidence.DeadLetter, 0)
	}
	return err
}
