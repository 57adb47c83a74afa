package conformance

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"net/http/httptest"
	"net/http/httputil"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"custody/localstack/backend"
	"custody/localstack/cfn"
	"custody/localstack/emulator"
	"custody/shared/backend/ledger"
	"custody/shared/backend/ledger/dynamo"
	"custody/shared/backend/ledger/ledgertest"
	"custody/shared/backend/queue"
	"custody/shared/backend/queue/sqsqueue"
	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/matter/stack"
)

func TestOpen(t *testing.T) {
	s := account.Start(t, map[string]string{"LongSize": "3MiB"})
	name := strings.TrimPrefix(s.Matter(), "aws://")
	signIn := func(t *testing.T, changes ...string) {
		cleared := []string{
			"AWS_PROFILE=", "AWS_DEFAULT_PROFILE=", "AWS_SESSION_TOKEN=", "AWS_WEB_IDENTITY_TOKEN_FILE=",
			"AWS_CONTAINER_CREDENTIALS_FULL_URI=", "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI=",
		}
		for _, variable := range append(append(cleared, s.Env(emulator.Auditor)...), changes...) {
			name, value, _ := strings.Cut(variable, "=")
			t.Setenv(name, value)
		}
	}
	signIn(t)
	m, err := stack.Open(t.Context(), name)
	must(t, err)
	if m.Defaults.LongSize != 3<<20 {
		t.Errorf("the template's LongSize became %d", m.Defaults.LongSize)
	}
	if caller, err := stack.Caller(t.Context()); !strings.HasSuffix(caller, "/"+emulator.Auditor) {
		t.Errorf("the caller is %q (%v)", caller, err)
	}
	for want, test := range map[string]struct {
		name string
		env  []string
	}{
		"no AWS region":             {name, []string{"AWS_REGION=", "AWS_DEFAULT_REGION="}},
		"no usable AWS credentials": {name, []string{"AWS_ACCESS_KEY_ID=", "AWS_SECRET_ACCESS_KEY="}},
		"InvalidAccessKeyId":        {name, []string{"AWS_ACCESS_KEY_ID=stranger"}},
		"no matter aws://absent":    {"absent", nil},
		"cannot name a matter":      {"Two Words", nil},
	} {
		t.Run(want, func(t *testing.T) {
			signIn(t, test.env...)
			if _, err := stack.Open(t.Context(), test.name); err == nil || !strings.Contains(err.Error(), want) ||
				strings.Contains(err.Error(), "\n") {
				t.Errorf("got %v", err)
			}
		})
	}
	_, err = stack.New(s.Config(emulator.Auditor), `{"format": 3, "id": []}`)
	if _, newer := errors.AsType[*evidence.NewerFormat](err); !newer {
		t.Errorf("a later release's stack gave %v", err)
	}
}

func TestSigningKey(t *testing.T) {
	s := account.Start(t, nil)
	signature, err := s.Open(t, "SealerRole").Key.Sign(t.Context(), []byte("checkpoint"))
	must(t, err)
	public, err := s.Open(t, emulator.Auditor).Key.Public(t.Context())
	must(t, err)
	if !ed25519.Verify(public, []byte("checkpoint"), signature) {
		t.Error("the signature does not verify")
	}
}

func TestFlowSetsTheMappingsCap(t *testing.T) {
	s := account.Start(t, map[string]string{"IngestConcurrency": "7"})
	q := s.Open(t, "SweeperRole").Queue.(*sqsqueue.Queue)
	for _, step := range []struct{ set, want, updates int }{{0, 7, 0}, {20, 20, 1}, {20, 20, 1}, {1, 2, 2}, {0, 7, 3}} {
		must(t, q.SetFlow(t.Context(), evidence.IngestLane, queue.Flow{Concurrency: step.set}))
		out, err := q.Lambda.ListEventSourceMappings(t.Context(),
			&lambda.ListEventSourceMappingsInput{FunctionName: new(q.Lanes[evidence.IngestLane].Function)})
		must(t, err)
		got := *out.EventSourceMappings[0].ScalingConfig.MaximumConcurrency
		usage := s.Usage()
		if int(got) != step.want || int(usage.Total("lambda:UpdateEventSourceMapping")) != step.updates ||
			int(usage.Total("lambda:PutFunctionConcurrency")) != step.updates {
			t.Errorf("%+v gave a cap of %d after %v", step, got, usage.Calls)
		}
	}
}

func TestAFreezePausesALaneWhoseCapCannotBeReserved(t *testing.T) {
	s := account.Start(t, map[string]string{"IngestConcurrency": "7"})
	q := s.Open(t, "SweeperRole").Queue.(*sqsqueue.Queue)
	err := q.SetFlow(t.Context(), evidence.IngestLane, queue.Flow{Paused: true, Concurrency: 950})
	if err == nil || !strings.Contains(err.Error(), "unreserved") {
		t.Errorf("reserving 950 of 1,000 gave %v", err)
	}
	input := &lambda.ListEventSourceMappingsInput{FunctionName: new(q.Lanes[evidence.IngestLane].Function)}
	out, err := q.Lambda.ListEventSourceMappings(t.Context(), input)
	must(t, err)
	if mapping := out.EventSourceMappings[0]; *mapping.State != "Disabled" || *mapping.ScalingConfig.MaximumConcurrency != 7 {
		t.Errorf("the mapping is %s, with a cap of %d", *mapping.State, *mapping.ScalingConfig.MaximumConcurrency)
	}
}

func TestWhichLaunchesCountAsRefused(t *testing.T) {
	const reason = "You've reached the limit on the number of vCPUs you can run concurrently"
	all := only("RunTask")
	for _, test := range []struct {
		name   string
		faults emulator.Faults
		// wantReason is empty if a task may have started.
		wantReason string
	}{
		{name: "a failure inside a successful reply", faults: emulator.Faults{RefuseTasks: reason}, wantReason: reason},
		{name: "an error that blames the request", faults: emulator.Faults{Only: all, Throttle: 1}, wantReason: "ThrottlingException"},
		{name: "an error of the server's", faults: emulator.Faults{Only: all, Fail: 1}},
		{name: "a lost reply", faults: emulator.Faults{Only: all, LoseReply: 1}},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			s := account.Start(t, nil)
			s.SetFaults(test.faults)
			err := s.Open(t, "SweeperRole").Launcher.Launch(t.Context(), evidence.RootID("c", "a"), 1)
			refusal, refused := errors.AsType[*queue.LaunchRefusal](err)
			if err == nil || refused != (test.wantReason != "") || refused && !strings.Contains(refusal.Reason, test.wantReason) {
				t.Errorf("got %v, which counts as a refusal: %v", err, refused)
			}
		})
	}
}

func TestAScanSpansPages(t *testing.T) {
	const rows, writers = 4400, 4
	s := account.Start(t, nil)
	table := s.Open(t, emulator.Operator).Table
	var group sync.WaitGroup
	for w := range writers {
		group.Go(func() {
			for i := w; i < rows && !t.Failed(); i += writers {
				if err := table.Advance(t.Context(), ledgertest.Item(fmt.Sprint(i)), nil); err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	if tally, err := table.Tally(t.Context()); err != nil || tally.Items != rows || s.Usage().Total("dynamodb:Scan") <= 4 {
		t.Errorf("counted %+v (%v) in %d pages", tally, err, s.Usage().Total("dynamodb:Scan"))
	}
}

func TestTheEmulatorRefusesWhatAPolicyDoesNotAllow(t *testing.T) {
	s := account.Start(t, nil)
	other := account.Start(t, nil)
	ctx := t.Context()
	content := store.Bytes([]byte("x"))
	ingest := s.Open(t, "IngestRole")
	sealer := s.Open(t, "SealerRole")
	operator := s.Open(t, emulator.Operator)
	must(t, sealer.Log.Create(ctx, "a", content))
	must(t, s.Open(t, emulator.Uploader).Derived.Put(ctx, store.PasswordPrefix+"a", content))
	second := func(_ any, err error) error { return err }
	objects := s3.NewFromConfig(s.Config(emulator.Operator))
	table := operator.Table.(*dynamo.Table)
	for name, err := range map[string]error{
		"a function uploads":          second(ingest.Evidence.Put(ctx, "c/a", content, store.Notes{})),
		"a worker writes the log":     ingest.Log.Create(ctx, "b", content),
		"a worker signs":              second(ingest.Key.Sign(ctx, []byte("x"))),
		"the sealer replaces":         sealer.Log.Put(ctx, "a", content),
		"the sealer deletes":          sealer.Log.Delete(ctx, "a"),
		"the uploader reads rows":     second(s.Open(t, emulator.Uploader).Table.Load(ctx, ledger.MatterID())),
		"the auditor writes a row":    s.Open(t, emulator.Auditor).Table.Advance(ctx, ledgertest.Item("a"), nil),
		"the auditor reads passwords": second(s.Open(t, emulator.Auditor).Derived.Open(ctx, store.PasswordPrefix+"a")),
		"the operator deletes evidence": second(objects.DeleteObject(ctx, &s3.DeleteObjectInput{
			Bucket: &s.Stack.Resources["EvidenceBucket"].Name, Key: new("c/a"),
		})),
		"the operator lists another matter": second(objects.ListObjectsV2(ctx, &s3.ListObjectsV2Input{
			Bucket: &other.Stack.Resources["EvidenceBucket"].Name,
		})),
		"the operator updates an event's body": second(table.Client.UpdateItem(ctx, &dynamodb.UpdateItemInput{
			TableName: &table.EventTable, UpdateExpression: new("REMOVE #body"), ExpressionAttributeNames: map[string]string{"#body": "body"},
			Key: map[string]types.AttributeValue{"id": &types.AttributeValueMemberS{Value: "a"}, "seq": &types.AttributeValueMemberN{Value: "1"}},
		})),
	} {
		if err == nil || !strings.Contains(err.Error(), "AccessDenied") {
			t.Errorf("%s: got %v", name, err)
		}
	}
	s.ResetUsage()
}

func TestAStackOnAnotherEndpoint(t *testing.T) {
	endpoint := httptest.NewServer(&httputil.ReverseProxy{Transport: account.Services, Rewrite: func(*httputil.ProxyRequest) {}})
	defer endpoint.Close()
	remote := account
	var err error
	remote.Services, err = backend.Remote(endpoint.URL)
	must(t, err)
	first := remote.Start(t, nil)
	m := first.Open(t, emulator.Operator)
	object := put(t, m.Evidence, store.Bytes([]byte("kept")), store.Notes{})
	must(t, m.Table.Advance(t.Context(), ledgertest.Item("a"), nil))
	must(t, first.Close())

	m = remote.Start(t, map[string]string{"MatterName": first.Stack.Parameters["MatterName"]}).Open(t, emulator.Auditor)
	data, err := read(m.Evidence.Open(t.Context(), object))
	if _, absent := m.Table.Load(t.Context(), ledgertest.Item("a").ID); string(data) != "kept" || absent != nil {
		t.Errorf("after a restart the object gave %q (%v), and the row %v", data, err, absent)
	}
}

func TestWriteUnitsAreCountedByAWSsRules(t *testing.T) {
	s := account.Start(t, nil)
	table := s.Open(t, emulator.Operator).Table
	row := ledgertest.Item("a")
	write := func(what string, event *ledger.Entry, want int64) {
		t.Helper()
		must(t, table.Advance(t.Context(), row, event))
		if got := s.Usage().Total("dynamodb:WriteUnits"); got != want {
			t.Errorf("%s cost %d, want %d", what, got, want)
		}
		row.Revision++
		s.ResetUsage()
	}
	write("a row and its index entry", nil, 1+1)
	write("a change that the index does not see", nil, 1)
	row.Work.Holder = "worker"
	write("a change that it does", nil, 1+1)
	row.Work.Finish()
	write("a transaction with an event of 3 KB, which leaves the index", &ledger.Entry{Subject: row.ID, Seq: 1, JSON: noise(2500)}, 2+2*3+1)
}

func TestAnItemsOnlyEventIsKeptWithItsRow(t *testing.T) {
	s := account.Start(t, nil)
	table := s.Open(t, emulator.Operator).Table
	row := ledgertest.Item("a")
	var want []ledger.Entry
	write := func(what string, withEvent bool, units int64) {
		t.Helper()
		var event *ledger.Entry
		if withEvent {
			row.Events++
			event = &ledger.Entry{Subject: row.ID, Seq: row.Events, JSON: fmt.Appendf(nil, `{"note": %q}`, what)}
			want = append(want, *event)
		}
		s.ResetUsage()
		must(t, table.Advance(t.Context(), row, event))
		if got := s.Usage().Total("dynamodb:WriteUnits"); got != units {
			t.Errorf("%s cost %d, want %d", what, got, units)
		}
		if err := table.Advance(t.Context(), row, event); !errors.Is(err, ledger.ErrStale) {
			t.Errorf("%s gave %v the second time", what, err)
		}
		must(t, table.Reseal(t.Context(), row.ID, 1))
		var got []ledger.Entry
		for entry, err := range table.Events(t.Context(), row.ID) {
			must(t, err)
			got = append(got, entry)
		}
		loaded, err := table.Load(t.Context(), row.ID)
		if !reflect.DeepEqual(got, want) || !reflect.DeepEqual(loaded, row) {
			t.Errorf("after %s the events are %s, and the row %+v (%v)", what, fmt.Sprint(got), loaded, err)
		}
		row.Revision++
	}
	row.Work.Finish()
	write("the outcome", true, 1)
	write("a write that moves its event", false, 2+2)
	write("a second event", true, 2+2)

	row = ledgertest.Item("b")
	want = nil
	row.Work.Finish()
	write("another's outcome", true, 1)
	write("a second event that moves the first", true, 2+2+2)
}

func TestAnEmptyQueueIsNotPolled(t *testing.T) {
	s := account.Start(t, nil)
	q := s.Open(t, "SweeperRole").Queue.(*sqsqueue.Queue)
	q.Sleep = true
	sweep := func(want ...string) {
		t.Helper()
		for name := range q.Lanes {
			must(t, q.SetFlow(t.Context(), name, queue.Flow{Paused: name == evidence.RedactLane}))
		}
		must(t, q.PollDeadLetters(t.Context()))
		out, err := q.Lambda.ListEventSourceMappings(t.Context(), new(lambda.ListEventSourceMappingsInput))
		must(t, err)
		var polled []string
		for _, mapping := range out.EventSourceMappings {
			if source := s.Stack.Find(cfn.Queue, *mapping.EventSourceArn); source != nil && *mapping.State == "Enabled" {
				polled = append(polled, source.ID)
			}
		}
		slices.Sort(polled)
		if !slices.Equal(polled, want) {
			t.Errorf("%v are polled, want %v", polled, want)
		}
	}
	sweep("IngestQueue")
	for _, id := range []string{"OcrQueue", "RedactQueue", "OcrDeadQueue"} {
		input := &sqs.SendMessageInput{QueueUrl: &s.Stack.Resources[id].Ref, MessageBody: new("{}")}
		_, err := sqs.NewFromConfig(s.Administrator()).SendMessage(t.Context(), input)
		must(t, err)
	}
	// The redaction lane is frozen, which no message may undo.
	sweep("IngestQueue", "OcrDeadQueue", "OcrQueue")
}
