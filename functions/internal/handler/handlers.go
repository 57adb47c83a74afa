package handler

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/aws/aws-lambda-go/events"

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
	return p.eachMessage(func(ctx context.Context, message events.SQSMessage) error {
		err := act(ctx, work.Sweeper(), lane, message, work.Handle)
		if err != nil {
			// The message waits in the queue, so the backoff holds no slot.
			return errors.Join(err, p.Matter.SQS.Postpone(ctx, lane, message.ReceiptHandle, work.Backoff(err)))
		}
		return nil
	})
}

// DeadLetters returns the handler of every lane's dead-letter queue.
func (p *Program) DeadLetters() QueueHandler {
	work := p.WorkList().Sweeper()
	return p.eachMessage(func(ctx context.Context, message events.SQSMessage) error {
		for lane, resources := range p.Matter.SQS.Lanes {
			if strings.HasSuffix(message.EventSourceARN, ":"+path.Base(resources.DeadURL)) {
				return act(ctx, work, lane, message, work.DeadLetter)
			}
		}
		return fmt.Errorf("%s is no lane's dead-letter queue", message.EventSourceARN)
	})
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

// eachMessage reports failures one by one, so that only those messages return.
func (p *Program) eachMessage(handle func(context.Context, events.SQSMessage) error) QueueHandler {
	return func(ctx context.Context, batch events.SQSEvent) (events.SQSEventResponse, error) {
		defer p.Metrics.Flush()
		response := events.SQSEventResponse{BatchItemFailures: []events.SQSBatchItemFailure{}}
		for _, message := range batch.Records {
			if err := handle(ctx, message); err != nil {
				p.Log.Warn("a message failed", "worker", p.Actor, "message_id", message.MessageId, "error", err)
				response.BatchItemFailures = append(response.BatchItemFailures, events.SQSBatchItemFailure{ItemIdentifier: message.MessageId})
			}
		}
		return response, nil
	}
}

// Sweeps returns the handler of the schedule.
func (p *Program) Sweeps() func(context.Context) error {
	work := p.WorkList().Sweeper()
	return func(ctx context.Context) error {
		defer p.Metrics.Flush()
		return work.Sweep(ctx)
	}
}

// Seals returns the handler of the event table's stream. After an error Lambda
// repeats the whole batch, and the log's readers pass over repeated events.
func (p *Program) Seals() func(context.Context, events.DynamoDBEvent) error {
	var log *seal.Log
	return func(ctx context.Context, batch events.DynamoDBEvent) error {
		defer p.Metrics.Flush()
		entries, err := p.Matter.DynamoDB.StreamEntries(ctx, batch)
		if err != nil {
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
}
