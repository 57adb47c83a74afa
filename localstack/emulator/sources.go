package emulator

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"custody/localstack/cfn"
	"custody/localstack/iam"
)

// eventSources returns a loop for each event of each function that has a program.
func (e *Emulator) eventSources() ([]func(), error) {
	e.functions = map[string]*function{}
	var loops []func()
	for _, resource := range e.Stack.OfType(cfn.Function) {
		role := e.Stack.Find(cfn.Role, resource.Properties.Get("Role").String())
		if role == nil {
			return nil, fmt.Errorf("%s has no role in the template", resource.ID)
		}
		f := &function{Resource: resource, program: strings.ToLower(strings.TrimSuffix(resource.ID, "Function")), role: role.ID}
		e.functions[f.Name] = f
		if reserved := resource.Properties.Get("ReservedConcurrentExecutions"); reserved.Exists() {
			if err := e.concurrency.reserve(f, reserved.Int()); err != nil {
				return nil, err
			}
		}
		_, absent := os.Stat(filepath.Join(e.options.Programs, f.program))
		events := resource.Properties.Get("Events")
		for _, name := range events.Keys() {
			loop, err := e.eventSource(f, events.Get(name))
			if err != nil {
				return nil, fmt.Errorf("event %s of %s: %w", name, resource.ID, err)
			}
			if absent == nil && e.options.Programs != "" {
				loops = append(loops, loop)
			}
		}
	}
	return loops, nil
}

func (e *Emulator) eventSource(f *function, event cfn.Value) (func(), error) {
	properties := event.Get("Properties")
	switch kind := event.Get("Type").String(); kind {
	case "Schedule":
		return func() { e.tick(f) }, nil
	case "SQS":
		queue := e.Stack.Find(cfn.Queue, properties.Get("Queue").String())
		if queue == nil {
			break
		}
		m := e.addMapping(f, queue.ARN, properties)
		m.queue = queue
		return func() { e.poll(m) }, e.require(f, queue.ARN, "sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:GetQueueAttributes")
	case "DynamoDB":
		for _, t := range e.tables {
			if stream := t.resource.StreamARN(); stream == properties.Get("Stream").String() {
				if err := t.setFilter(properties.Get("FilterCriteria", "Filters")); err != nil {
					return nil, err
				}
				m := e.addMapping(f, stream, properties)
				return func() { e.follow(m, t) },
					e.require(f, stream, "dynamodb:DescribeStream", "dynamodb:GetRecords", "dynamodb:GetShardIterator", "dynamodb:ListStreams")
			}
		}
	}
	return nil, fmt.Errorf("cannot emulate this %s source", event.Get("Type").String())
}

// require checks what Lambda checks when a mapping is created.
func (e *Emulator) require(f *function, resource string, actions ...string) error {
	for _, action := range actions {
		if need := (iam.Request{Action: action, Resource: resource}); !e.policies.Allows(f.role, need) {
			return e.deny(f.role, need)
		}
	}
	return nil
}

func (e *Emulator) tick(f *function) {
	for e.sleep(e.schedule()) {
		_, err := e.invoke(f, map[string]any{"source": "aws.events", "detail-type": "Scheduled Event", "time": time.Now().UTC()})
		e.report(f.program, err)
	}
}

// follow delivers a table's stream, and repeats a batch until it succeeds.
func (e *Emulator) follow(m *mapping, t *table) {
	f := m.function
	const pause = 200 * time.Millisecond
	for sequence := 0; e.sleep(max(m.window, pause)); {
		if m.disabled.Load() {
			continue
		}
		m.busy.Store(1)
		var records []any
		for _, image := range t.take(m.batchSize, maxPayloadBytes) {
			sequence++
			records = append(records, map[string]any{
				"eventID": fmt.Sprint(sequence), "eventName": "INSERT", "eventSource": "aws:dynamodb", "eventSourceARN": t.resource.StreamARN(),
				"dynamodb": map[string]any{"Keys": image.only(t.key), "NewImage": image, "SequenceNumber": fmt.Sprint(sequence),
					"StreamViewType": "NEW_IMAGE"},
			})
		}
		if e.faults.get().Reorder > 0 {
			rand.Shuffle(len(records), func(i, j int) { records[i], records[j] = records[j], records[i] })
		}
		for len(records) > 0 {
			_, err := e.invoke(f, map[string]any{"Records": records})
			e.report(f.program, err)
			if err == nil && !e.injects("Duplicate", e.faults.get().Duplicate/2) || !e.sleep(pause) {
				break
			}
		}
		m.busy.Store(0)
	}
}

// StreamsDelivered reports whether every stream's reader has taken all that was written.
func (e *Emulator) StreamsDelivered() bool {
	for _, t := range e.tables {
		t.mu.Lock()
		waiting := len(t.stream)
		t.mu.Unlock()
		if waiting > 0 {
			return false
		}
	}
	return !slices.ContainsFunc(e.mappings, func(m *mapping) bool { return m.queue == nil && m.busy.Load() > 0 })
}
