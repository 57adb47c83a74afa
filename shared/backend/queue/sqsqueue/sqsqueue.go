// Package sqsqueue sends messages to workers through SQS, and starts long tasks on Fargate.
package sqsqueue

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"golang.org/x/sync/errgroup"

	"custody/shared/backend/queue"
	"custody/shared/evidence"
	"custody/shared/internal/clock"
)

// A Lane is the resources that serve one evidence.Lane.
type Lane struct {
	URL     string `json:"url"`
	DeadURL string `json:"dead_url"`
	// Function is the name of the function that reads the queue.
	Function string `json:"function"`
	// Concurrency is the cap that the deployment gave the lane.
	Concurrency int `json:"concurrency"`
}

// A Queue implements queue.Queue. The long lane has no queue: a Launcher serves it.
type Queue struct {
	SQS    *sqs.Client
	Lambda *lambda.Client
	Lanes  map[evidence.Lane]Lane
	// Reserved says that each function has its lane's concurrency reserved.
	Reserved bool
	// DeadLetterFunction is the name of the function that reads every lane's dead letters.
	DeadLetterFunction string
	// Sleep lets SetFlow stop the polling of a queue that is empty. Only the sweeper sets it,
	// since only the sweeper comes back each minute to start it again.
	Sleep bool
}

func (q *Queue) lane(name evidence.Lane) (Lane, error) {
	lane, ok := q.Lanes[name]
	if !ok {
		return lane, fmt.Errorf("this matter has no %s queue", name)
	}
	return lane, nil
}

// maxBatch is the most that SendMessageBatch takes.
const maxBatch = 10

// Send implements queue.Queue.
func (q *Queue) Send(ctx context.Context, name evidence.Lane, ids ...evidence.ItemID) error {
	if name == evidence.LongLane {
		return nil
	}
	lane, err := q.lane(name)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(8)
	for batch := range slices.Chunk(ids, maxBatch) {
		group.Go(func() error { return q.send(ctx, lane.URL, batch) })
	}
	if err := group.Wait(); err != nil {
		return fmt.Errorf("sending to the %s queue: %w", name, err)
	}
	return nil
}

// send repeats the entries that SQS reports as failed inside a successful reply.
func (q *Queue) send(ctx context.Context, url string, ids []evidence.ItemID) error {
	entries := make([]types.SendMessageBatchRequestEntry, len(ids))
	for i, id := range ids {
		body, err := json.Marshal(queue.Message{ID: id})
		if err != nil {
			return err
		}
		entries[i] = types.SendMessageBatchRequestEntry{Id: new(strconv.Itoa(i)), MessageBody: new(string(body))}
	}
	const tries = 5
	for try := 1; ; try++ {
		out, err := q.SQS.SendMessageBatch(ctx, &sqs.SendMessageBatchInput{QueueUrl: &url, Entries: entries})
		if err != nil || len(out.Failed) == 0 {
			return err
		}
		if first := out.Failed[0]; first.SenderFault || try == tries {
			return fmt.Errorf("SQS refused %d messages: %s: %s", len(out.Failed), aws.ToString(first.Code), aws.ToString(first.Message))
		}
		entries = slices.DeleteFunc(entries, func(entry types.SendMessageBatchRequestEntry) bool {
			return !slices.ContainsFunc(out.Failed, func(failed types.BatchResultErrorEntry) bool { return aws.ToString(failed.Id) == *entry.Id })
		})
		if err := clock.Sleep(ctx, rand.N(25*time.Millisecond<<try)); err != nil {
			return err
		}
	}
}

// Depth implements queue.Queue.
func (q *Queue) Depth(ctx context.Context, name evidence.Lane) (depth queue.Depth, err error) {
	if name == evidence.LongLane {
		return depth, nil
	}
	lane, err := q.lane(name)
	if err != nil {
		return depth, err
	}
	const visible, hidden = types.QueueAttributeNameApproximateNumberOfMessages, types.QueueAttributeNameApproximateNumberOfMessagesNotVisible
	if depth.Waiting, err = q.count(ctx, lane.URL, visible); err == nil {
		depth.Dead, err = q.count(ctx, lane.DeadURL, visible, hidden)
	}
	if err != nil {
		return queue.Depth{}, fmt.Errorf("measuring the %s queue: %w", name, err)
	}
	return depth, nil
}

func (q *Queue) count(ctx context.Context, url string, names ...types.QueueAttributeName) (int64, error) {
	out, err := q.SQS.GetQueueAttributes(ctx, &sqs.GetQueueAttributesInput{QueueUrl: &url, AttributeNames: names})
	if err != nil {
		return 0, err
	}
	var sum int64
	for _, name := range names {
		n, err := strconv.ParseInt(out.Attributes[string(name)], 10, 64)
		if err != nil {
			return 0, fmt.Errorf("reading %s: %w", name, err)
		}
		sum += n
	}
	return sum, nil
}

// Postpone has a received message delivered again after delay, rounded up to a second.
func (q *Queue) Postpone(ctx context.Context, name evidence.Lane, receipt string, delay time.Duration) error {
	lane, err := q.lane(name)
	if err != nil {
		return err
	}
	// SQS ends visibility 12 hours after the receive, part of which has passed.
	seconds := (min(delay, 11*time.Hour) + time.Second - 1) / time.Second
	_, err = q.SQS.ChangeMessageVisibility(ctx, &sqs.ChangeMessageVisibilityInput{
		QueueUrl: &lane.URL, ReceiptHandle: &receipt, VisibilityTimeout: int32(max(seconds, 1)),
	})
	return err
}
