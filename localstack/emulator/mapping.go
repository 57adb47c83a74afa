package emulator

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"custody/localstack/cfn"
)

// A mapping delivers a queue's messages, or a stream's records, to a function.
type mapping struct {
	id       string
	function *function
	// source is the ARN of the stream or the queue. Queue is nil for a stream.
	source    string
	queue     *cfn.Resource
	batchSize int
	// window is how long a batch may take to fill.
	window time.Duration
	// partial is set when the function's result names the messages that failed.
	partial bool

	disabled    atomic.Bool
	limit, busy atomic.Int64
}

// shortWindow stands for any batching window, unless Options.FullWindows is set.
const shortWindow = 100 * time.Millisecond

func (e *Emulator) addMapping(f *function, source string, properties cfn.Value) *mapping {
	m := &mapping{
		id: fmt.Sprint("mapping-", len(e.mappings)), function: f, source: source, batchSize: cmp.Or(properties.Get("BatchSize").Int(), 10),
		window:  time.Duration(properties.Get("MaximumBatchingWindowInSeconds").Int()) * time.Second,
		partial: slices.Contains(properties.Get("FunctionResponseTypes").Strings(), "ReportBatchItemFailures"),
	}
	if !e.options.FullWindows {
		m.window = min(m.window, shortWindow)
	}
	m.limit.Store(int64(cmp.Or(properties.Get("ScalingConfig", "MaximumConcurrency").Int(), 5)))
	e.mappings = append(e.mappings, m)
	return m
}

// SetMappings enables or disables the event source mappings of the function that has this
// logical id, as an administrator might.
func (e *Emulator) SetMappings(id string, enabled bool) {
	for _, m := range e.mappings {
		if m.function.ID == id {
			m.disabled.Store(!enabled)
		}
	}
}

func (e *Emulator) poll(m *mapping) {
	client := sqs.NewFromConfig(e.Config(m.function.role))
	freed := make(chan struct{}, 1)
	for e.ctx.Err() == nil {
		if m.disabled.Load() || m.busy.Load() >= m.limit.Load() {
			select {
			case <-freed:
			case <-time.After(100 * time.Millisecond):
			}
			continue
		}
		messages := e.gather(m, client)
		if len(messages) == 0 {
			continue
		}
		m.busy.Add(1)
		e.work.Go(func() {
			e.deliver(m, client, messages)
			m.busy.Add(-1)
			select {
			case freed <- struct{}{}:
			default:
			}
		})
	}
}

// gather receives messages until it has a batch, or the window since the first has passed.
func (e *Emulator) gather(m *mapping, client *sqs.Client) []types.Message {
	batch := e.receive(m, client, m.batchSize, 1)
	for end := time.Now().Add(m.window); len(batch) > 0 && len(batch) < m.batchSize && time.Now().Before(end); {
		more := e.receive(m, client, m.batchSize-len(batch), 0)
		batch = append(batch, more...)
		if len(more) < maxBatchEntries && !e.sleep(m.window/10) {
			break
		}
	}
	return batch
}

func (e *Emulator) receive(m *mapping, client *sqs.Client, most int, waitSeconds int32) []types.Message {
	out, err := client.ReceiveMessage(e.ctx, &sqs.ReceiveMessageInput{
		QueueUrl: &m.queue.Ref, MaxNumberOfMessages: int32(min(most, maxBatchEntries)), WaitTimeSeconds: waitSeconds,
		MessageSystemAttributeNames: []types.MessageSystemAttributeName{types.MessageSystemAttributeNameAll},
	})
	if err != nil {
		e.report("polling "+m.queue.Name, err)
		e.sleep(time.Second)
		return nil
	}
	if len(out.Messages) > 0 {
		e.meter.add(m.function.role, "sqs:ReceiveMessage", 1)
	}
	return out.Messages
}

func (e *Emulator) deliver(m *mapping, client *sqs.Client, messages []types.Message) {
	var event events.SQSEvent
	for _, message := range messages {
		event.Records = append(event.Records, events.SQSMessage{
			MessageId: *message.MessageId, ReceiptHandle: *message.ReceiptHandle, Body: *message.Body, Attributes: message.Attributes,
			EventSource: "aws:sqs", EventSourceARN: m.queue.ARN, AWSRegion: cfn.Region,
		})
		if e.injects("Duplicate", e.faults.get().Duplicate/2) {
			_, err := e.queues().SendMessage(e.ctx, &sqs.SendMessageInput{QueueUrl: &m.queue.Ref, MessageBody: message.Body})
			e.report("duplicating a message", err)
		}
	}
	e.holdBack()
	result, failure := e.invoke(m.function, event)
	var response events.SQSEventResponse
	if failure == nil && m.partial {
		failure = json.Unmarshal(result, &response)
	}
	e.report(m.function.program, failure)
	var done []types.DeleteMessageBatchRequestEntry
	for _, message := range messages {
		if failure != nil {
			// On AWS the message would come back after the queue's visibility timeout. There
			// as here, a throttled message has spent one of its receives.
			_, err := e.queues().ChangeMessageVisibility(e.ctx, &sqs.ChangeMessageVisibilityInput{
				QueueUrl: &m.queue.Ref, ReceiptHandle: message.ReceiptHandle, VisibilityTimeout: 1,
			})
			e.report("returning a message to "+m.queue.Name, err)
		} else if !slices.Contains(response.BatchItemFailures, events.SQSBatchItemFailure{ItemIdentifier: *message.MessageId}) {
			done = append(done, types.DeleteMessageBatchRequestEntry{Id: message.MessageId, ReceiptHandle: message.ReceiptHandle})
		}
	}
	for entries := range slices.Chunk(done, maxBatchEntries) {
		_, err := client.DeleteMessageBatch(e.ctx, &sqs.DeleteMessageBatchInput{QueueUrl: &m.queue.Ref, Entries: entries})
		e.report("deleting messages from "+m.queue.Name, err)
	}
}

func (m *mapping) describe() map[string]any {
	state := "Enabled"
	if m.disabled.Load() {
		state = "Disabled"
	}
	return map[string]any{
		"UUID": m.id, "State": state, "FunctionArn": m.function.ARN, "EventSourceArn": m.source,
		"ScalingConfig": map[string]any{"MaximumConcurrency": m.limit.Load()},
	}
}

// routeLambda answers the calls that pause and cap a mapping.
func (e *Emulator) routeLambda(x *exchange) error {
	at := strings.TrimSuffix(x.request.URL.Path, "/")
	switch x.request.Method + " " + path.Base(path.Dir(at)) {
	case "GET 2015-03-31":
		x.Operation = "ListEventSourceMappings"
		x.need("lambda:"+x.Operation, "*")
		x.answer = func() (*http.Response, error) {
			found := []any{}
			for _, m := range e.mappings {
				if name := x.request.URL.Query().Get("FunctionName"); name == "" || name == m.function.Name {
					found = append(found, m.describe())
				}
			}
			return respondJSON(map[string]any{"EventSourceMappings": found})
		}
		return nil
	case "PUT event-source-mappings":
		if i := slices.IndexFunc(e.mappings, func(m *mapping) bool { return m.id == path.Base(at) }); i >= 0 {
			return e.routeMapping(x, e.mappings[i])
		}
	}
	if f := e.functions[path.Base(path.Dir(at))]; f != nil && x.request.Method == http.MethodPut && path.Base(at) == "concurrency" {
		return e.routeReservation(x, f)
	}
	return x.unknown()
}

func (e *Emulator) routeReservation(x *exchange, f *function) error {
	var input struct{ ReservedConcurrentExecutions int }
	if err := x.decode(&input); err != nil {
		return err
	}
	x.Operation = "PutFunctionConcurrency"
	x.need("lambda:"+x.Operation, f.ARN)
	x.answer = func() (*http.Response, error) {
		if err := e.concurrency.reserve(f, input.ReservedConcurrentExecutions); err != nil {
			return nil, err
		}
		return respondJSON(input)
	}
	return nil
}

func (e *Emulator) routeMapping(x *exchange, m *mapping) error {
	var input struct {
		Enabled       *bool
		ScalingConfig *struct{ MaximumConcurrency int64 }
	}
	if err := x.decode(&input); err != nil {
		return err
	}
	x.Operation = "UpdateEventSourceMapping"
	x.need("lambda:"+x.Operation, cfn.ARN("lambda", "event-source-mapping:"+m.id), "lambda:FunctionArn", m.function.ARN)
	x.answer = func() (*http.Response, error) {
		if scaling := input.ScalingConfig; scaling != nil {
			if scaling.MaximumConcurrency < 2 || scaling.MaximumConcurrency > 1000 {
				return nil, &refusal{http.StatusBadRequest, "InvalidParameterValueException", "MaximumConcurrency must be from 2 to 1,000"}
			}
			m.limit.Store(scaling.MaximumConcurrency)
		}
		if input.Enabled != nil {
			m.disabled.Store(!*input.Enabled)
		}
		return respondJSON(m.describe())
	}
	return nil
}
