package sqsqueue

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/lambda/types"
	sqstypes "github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"custody/shared/evidence"
)

// Lambda polls a queue 15 times a minute even when it is empty, and SQS charges for each
// poll. So the mapping of an empty queue is disabled until a sweep sees a message in it.

// awakeTime keeps a lane that is in use from being switched off whenever it catches up.
const awakeTime = 15 * time.Minute

func disabled(mapping types.EventSourceMappingConfiguration) bool {
	state := aws.ToString(mapping.State)
	return state == "Disabled" || state == "Disabling"
}

// maySleep reports whether a mapping can be off without keeping a message waiting.
func (q *Queue) maySleep(ctx context.Context, mapping types.EventSourceMappingConfiguration, url string) (bool, error) {
	if !disabled(mapping) && time.Since(aws.ToTime(mapping.LastModified)) < awakeTime {
		return false, nil
	}
	messages, err := q.count(ctx, url,
		sqstypes.QueueAttributeNameApproximateNumberOfMessages, sqstypes.QueueAttributeNameApproximateNumberOfMessagesNotVisible)
	return err == nil && messages == 0, err
}

// PollDeadLetters switches the polling of each dead-letter queue on if it has messages,
// and otherwise off.
func (q *Queue) PollDeadLetters(ctx context.Context) error {
	out, err := q.Lambda.ListEventSourceMappings(ctx, &lambda.ListEventSourceMappingsInput{FunctionName: &q.DeadLetterFunction})
	if err == nil {
		for _, mapping := range out.EventSourceMappings {
			err = errors.Join(err, q.pollDeadLetters(ctx, mapping))
		}
	}
	if err != nil {
		return fmt.Errorf("switching the polling of dead letters: %w", err)
	}
	return nil
}

func (q *Queue) pollDeadLetters(ctx context.Context, mapping types.EventSourceMappingConfiguration) error {
	name, found := q.DeadLane(aws.ToString(mapping.EventSourceArn))
	if !found {
		return nil
	}
	asleep, err := q.maySleep(ctx, mapping, q.Lanes[name].DeadURL)
	if err != nil || asleep == disabled(mapping) {
		return err
	}
	_, err = q.Lambda.UpdateEventSourceMapping(ctx, &lambda.UpdateEventSourceMappingInput{UUID: mapping.UUID, Enabled: new(!asleep)})
	if _, busy := errors.AsType[*types.ResourceInUseException](err); busy {
		// The change before is still being applied, and the next sweep will look again.
		return nil
	}
	return err
}

// DeadLane returns the lane whose dead-letter queue has this ARN.
func (q *Queue) DeadLane(arn string) (name evidence.Lane, found bool) {
	for name, lane := range q.Lanes {
		if strings.HasSuffix(arn, ":"+path.Base(lane.DeadURL)) {
			return name, true
		}
	}
	return "", false
}
