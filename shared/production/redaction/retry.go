package redaction

import (
	"context"
	"encoding/json"

	"custody/shared/backend/ledger"
	"custody/shared/evidence"
)

// RetryDead offers the dead letters among the jobs to the lane again, those of one
// collection unless that is empty, and returns how many there were. Each carries on
// from its last commit.
func (j *Jobs) RetryDead(ctx context.Context, collection, why string) (count int64, err error) {
	table := j.pipeline.Ledger().Table
	for row, err := range table.Rows(ctx, Class, ImagingClass) {
		if err != nil {
			return count, err
		}
		if !awaitsRetry(row) {
			continue
		}
		retried := false
		_, err = j.pipeline.Update(ctx, row.ID, func(row *ledger.Row) (*ledger.Event, error) {
			// A Job and an Imaging name their item alike.
			var job struct {
				Item evidence.ItemID `json:"item_id"`
			}
			if err := json.Unmarshal(row.Data, &job); err != nil {
				return nil, err
			}
			retried = awaitsRetry(row)
			if retried && collection != "" {
				item, err := LoadItem(ctx, table, job.Item)
				if err != nil {
					return nil, err
				}
				retried = item.Collection == collection
			}
			if !retried {
				return nil, ledger.ErrNoChange
			}
			row.Work.Restart(evidence.RedactLane)
			return &ledger.Event{Type: ledger.Retried, Detail: why}, nil
		})
		if err != nil {
			return count, err
		}
		if retried {
			count++
		}
	}
	return count, nil
}

func awaitsRetry(row *ledger.Row) bool {
	return row.Work.Dead() && ledger.WrittenOffIn(row.Data) == ""
}
