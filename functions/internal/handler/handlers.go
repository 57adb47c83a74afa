package handler

import (
	"context"
	"errors"
	"fmt"

	"github.com/aws/aws-lambda-go/events"
	"golang.org/x/sync/errgroup"

	"custody/shared/audit/seal"
	"custody/shared/backend/queue"
	"custody/shared/backend/queue/sqsqueue"
	"custody/shared/evidence"
	"custody/shared/pipeline"
)

// A QueueHandler is a Lambda handler for messages from SQS.
type QueueHandler = func(context.Context, events.SQSEvent) (events.SQSEventResponse, error)

// Messages returns the handler of a lane's queue.
func (p *Program) Messages(lane evidence.Lane, stages pipeline.Stages) QueueHandler {
	work := p.WorkList().Worker(stages)
	return func(ctx context.Context, batch events.SQSEvent) (events.SQSEventResponse, error) {
		defer p.Metrics.Flush()
		ctx, endSpan := p.startSpan(ctx, "batch", len(batch.Records))
		defer endSpan()
		failures := handleBatch(ctx, work, lane, batch.Records)
		var group errgroup.Group
		group.SetLimit(10)
		for i, failure := range failures {
			if failure == nil {
				continue
			}
			group.Go(func() error {
				// The message waits in the queue, so the backoff holds no slot.
				failures[i] = errors.Join(failure, p.Matter.SQS.Postpone(ctx, lane, batch.Records[i].ReceiptHandle, work.Backoff(failure)))
				return nil
			})
		}
		_ = group.Wait()
		return p.respond(batch.Records, failures), nil
	}
}

// handleBatch acts on every request in the records, and returns an error or nil for each record.
func handleBatch(ctx context.Context, work *pipeline.Worker, lane evidence.Lane, records []events.SQSMessage) []error {
	failures := make([]error, len(records))
	var requests []queue.Message
	// origins holds the position of each request's record.
	var origins []int
	for i, record := range records {
		failures[i] = act(ctx, work.Sweeper(), lane, record, func(_ context.Context, _ evidence.Lane, request queue.Message) error {
			requests = append(requests, request)
			origins = append(origins, i)
			return nil
		})
	}
	for i, err := range work.HandleBatch(ctx, lane, requests) {
		failures[origins[i]] = errors.Join(failures[origins[i]], err)
	}
	return failures
}

// DeadLetters returns the handler of every lane's dead-letter queue.
func (p *Program) DeadLetters() QueueHandler {
	work := p.WorkList().Sweeper()
	return func(ctx context.Context, batch events.SQSEvent) (events.SQSEventResponse, error) {
		defer p.Metrics.Flush()
		failures := make([]error, len(batch.Records))
		for i, record := range batch.Records {
			lane, found := p.Matter.SQS.DeadLane(record.EventSourceARN)
			if found {
				failures[i] = act(ctx, work, lane, record, work.DeadLetter)
			} else {
				failures[i] = fmt.Errorf("%s is no lane's dead-letter queue", record.EventSourceARN)
			}
		}
		return p.respond(batch.Records, failures), nil
	}
}

// act passes on each request in an SQS message. A message that cannot be read never
// will be, so it is recorded at once.
func act(ctx context.Context, work *pipeline.Sweeper, lane evidence.Lane, message events.SQSMessage,
	on func(context.Context, evidence.Lane, queue.Message) error) error {
	requests, err := sqsqueue.Decode(message.Body)
	if err != nil {
		return work.KeepUnreadable(ctx, lane, message.MessageId, message.Body, err.Error())
	}
	for _, request := range requests {
		err = errors.Join(err, on(ctx, lane, request))
	}
	return err
}

// respond reports failures one by one, so that only those messages return.
func (p *Program) respond(records []events.SQSMessage, failures []error) events.SQSEventResponse {
	response := events.SQSEventResponse{BatchItemFailures: []events.SQSBatchItemFailure{}}
	for i, err := range failures {
		if err != nil {
			p.Log.Warn("a message failed", "worker", p.Actor, "message_id", records[i].MessageId, "error", err)
			response.BatchItemFailures = append(response.BatchItemFailures, events.SQSBatchItemFailure{ItemIdentifier: records[i].MessageId})
		}
	}
	return response
}

// Sweeps returns the handler of the schedule.
func (p *Program) Sweeps() func(context.Context) error {
	p.Matter.SQS.Sleep = true
	work := p.WorkList().Sweeper()
	return func(ctx context.Context) error {
		defer p.Metrics.Flush()
		// The sweep comes last, since it may take all the time that is left.
		return p.report(errors.Join(p.watchSealer(ctx), p.Matter.SQS.PollDeadLetters(ctx), work.Sweep(ctx)))
	}
}

// watchSealer raises the metric of the sealer-stopped alarm.
func (p *Program) watchSealer(ctx context.Context) error {
	why, err := p.Matter.Sealer.Stopped(ctx)
	if why != "" {
		p.Log.Warn("the sealer has stopped", "worker", p.Actor, "cause", why)
		p.Metrics.Put("SealerStopped", 1)
	}
	return err
}

// Seals returns the handler of the tables' streams. After an error Lambda
// repeats the whole batch, and the log's readers pass over repeated events.
func (p *Program) Seals() func(context.Context, events.DynamoDBEvent) error {
	var log *seal.Log
	sealBatch := func(ctx context.Context, batch events.DynamoDBEvent) error {
		entries, err := p.Matter.DynamoDB.StreamEntries(ctx, batch)
		if err != nil || len(entries) == 0 {
			return err
		}
		if log == nil {
			if log, err = seal.Open(ctx, p.Matter.Matter); err != nil {
				return err
			}
		}
		if err := log.Append(ctx, entries); err != nil {
			return err
		}
		p.Metrics.Put("Sealed", float64(len(entries)))
		return nil
	}
	return func(ctx context.Context, batch events.DynamoDBEvent) error {
		defer p.Metrics.Flush()
		ctx, endSpan := p.startSpan(ctx, "seal", len(batch.Records))
		defer endSpan()
		return p.report(sealBatch(ctx, batch))
	}
}

// report logs the error that a handler returns, at the level that the function-errors alarm counts.
func (p *Program) report(err error) error {
	if err != nil {
		p.Log.Error("the invocation failed", "worker", p.Actor, "error", err)
	}
	return err
}
