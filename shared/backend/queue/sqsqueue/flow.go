package sqsqueue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/lambda/types"

	"custody/shared/backend/queue"
	"custody/shared/evidence"
	"custody/shared/internal/clock"
)

// SetFlow implements queue.Queue, by changing the lane's event source mapping.
// A mapping's cap cannot go under 2.
func (q *Queue) SetFlow(ctx context.Context, name evidence.Lane, flow queue.Flow) error {
	if name == evidence.LongLane {
		return nil
	}
	lane, err := q.lane(name)
	if err != nil {
		return err
	}
	// Lambda refuses a change while the one before is still being applied.
	const tries, wait = 15, 2 * time.Second
	for try := 1; ; try++ {
		err := q.setFlow(ctx, name, lane, flow)
		if _, busy := errors.AsType[*types.ResourceInUseException](err); busy && try < tries {
			if err = clock.Sleep(ctx, wait); err == nil {
				continue
			}
		}
		if err != nil {
			return fmt.Errorf("changing the flow of the %s lane: %w", name, err)
		}
		return nil
	}
}

func (q *Queue) setFlow(ctx context.Context, name evidence.Lane, lane Lane, flow queue.Flow) error {
	// The mapping is looked up because a function that is told its own mapping's
	// id makes a cycle in the template.
	out, err := q.Lambda.ListEventSourceMappings(ctx, &lambda.ListEventSourceMappingsInput{FunctionName: &lane.Function})
	if err != nil {
		return err
	}
	if len(out.EventSourceMappings) != 1 {
		return fmt.Errorf("function %s has %d event source mappings, where the template gives it one", lane.Function,
			len(out.EventSourceMappings))
	}
	mapping := out.EventSourceMappings[0]
	paused := disabled(mapping)
	// The ingest lane never sleeps, so that an upload is taken up at once.
	if q.Sleep && name != evidence.IngestLane && !flow.Paused {
		if flow.Paused, err = q.maySleep(ctx, mapping, lane.URL); err != nil {
			return err
		}
	}
	limit := int32(max(cmp.Or(flow.Concurrency, lane.Concurrency), 2))
	sameLimit := mapping.ScalingConfig != nil && aws.ToInt32(mapping.ScalingConfig.MaximumConcurrency) == limit
	change := &lambda.UpdateEventSourceMappingInput{UUID: mapping.UUID, Enabled: new(!flow.Paused)}
	var unreserved error
	if !sameLimit {
		// A cap that the account cannot reserve must not keep a freeze from pausing the queue.
		unreserved = q.reserve(ctx, lane, limit)
		if unreserved == nil {
			change.ScalingConfig = &types.ScalingConfig{MaximumConcurrency: &limit}
		}
	}
	if paused != flow.Paused || change.ScalingConfig != nil {
		_, err = q.Lambda.UpdateEventSourceMapping(ctx, change)
	}
	return errors.Join(unreserved, err)
}

// reserve makes a function's reservation cover a cap. A cap above the reservation would
// throttle healthy messages into the dead-letter queue.
func (q *Queue) reserve(ctx context.Context, lane Lane, limit int32) error {
	if !q.Reserved {
		return nil
	}
	_, err := q.Lambda.PutFunctionConcurrency(ctx, &lambda.PutFunctionConcurrencyInput{
		FunctionName: &lane.Function, ReservedConcurrentExecutions: new(max(limit, int32(lane.Concurrency))),
	})
	return err
}
