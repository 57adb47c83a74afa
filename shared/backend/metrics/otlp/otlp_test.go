package otlp_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"custody/shared/backend/metrics/otlp"
	"custody/shared/backend/queue"
	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/matter/mattertest"
	"custody/shared/pipeline"
)

// A collector keeps what it is sent.
type collector struct {
	mu    sync.Mutex
	raw   []byte
	spans []*tracepb.Span
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newCollector starts one on loopback, and leaves its address as the only OTEL_ variable.
func newCollector(t *testing.T) *collector {
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if strings.HasPrefix(name, "OTEL_") {
			t.Setenv(name, "")
			must(t, os.Unsetenv(name))
		}
	}
	c := new(collector)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		var data tracepb.TracesData
		if err = errors.Join(err, proto.Unmarshal(body, &data)); err != nil || r.URL.Path != "/v1/traces" {
			t.Errorf("a request to %s: %v", r.URL.Path, err)
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		c.raw = append(c.raw, body...)
		for _, resource := range data.GetResourceSpans() {
			for _, scope := range resource.GetScopeSpans() {
				c.spans = append(c.spans, scope.GetSpans()...)
			}
		}
	}))
	t.Cleanup(server.Close)
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", server.URL)
	return c
}

func start(t *testing.T) *otlp.Exporter {
	exporter, err := otlp.Start(t.Context(), "test", func(err error) { t.Log(err) })
	must(t, err)
	t.Cleanup(exporter.Close)
	return exporter
}

// sent flushes until the collector has count spans. On a busy machine one flush may run out of time.
func (c *collector) sent(exporter *otlp.Exporter, count int) (spans []*tracepb.Span, raw []byte) {
	for try := 0; try < 20 && len(spans) < count; try++ {
		exporter.Flush()
		c.mu.Lock()
		spans, raw = c.spans, c.raw
		c.mu.Unlock()
	}
	return spans, raw
}

func TestAnAttemptAndItsStagesAreExportedWithoutContent(t *testing.T) {
	c := newCollector(t)
	t.Setenv("OTEL_TRACES_SAMPLER", "always_on")
	exporter := start(t)

	m := mattertest.New(t)
	stage := func(_ context.Context, a *pipeline.Attempt) error {
		a.Time("fetch")()
		a.Time("extract")()
		return errors.New("the secret could not be read")
	}
	config := pipeline.Config{Actor: "secret-user", Tracer: exporter.Tracer()}
	worker := pipeline.New(m, config).Worker(pipeline.Stages{evidence.IngestLane: stage})
	const key = "secret-collection/secret-name.txt"
	version, err := m.Evidence.Put(t.Context(), key, store.Bytes([]byte("secret text")), store.Notes{})
	must(t, err)
	must(t, worker.Intake().Receive(t.Context(), store.Listing{Key: key, Versions: []string{version}}, nil))
	id := evidence.RootID("secret-collection", "secret-name.txt")
	ctx, batch := exporter.Tracer().Start(t.Context(), "batch")
	if worker.Handle(ctx, evidence.IngestLane, queue.Message{ID: id}) == nil {
		t.Error("the attempt did not fail")
	}
	batch.End()

	spans, raw := c.sent(exporter, 4)
	named := func(name string) *tracepb.Span {
		i := slices.IndexFunc(spans, func(span *tracepb.Span) bool { return span.GetName() == name })
		if i < 0 {
			t.Fatalf("there is no span %q in %v", name, spans)
		}
		return spans[i]
	}
	for child, parent := range map[string]string{"attempt": "batch", "fetch": "attempt", "extract": "attempt"} {
		if !bytes.Equal(named(child).GetParentSpanId(), named(parent).GetSpanId()) {
			t.Errorf("%s is not under %s", child, parent)
		}
	}
	if named("attempt").GetStatus().GetCode() != tracepb.Status_STATUS_CODE_ERROR {
		t.Error("the attempt's span does not show that it failed")
	}
	if bytes.Contains(raw, []byte("secret")) || bytes.Contains(raw, []byte(id)) {
		t.Errorf("the spans give something away: %q", raw)
	}
}

func TestAboutOneTraceInAHundredIsKeptByDefault(t *testing.T) {
	newCollector(t)
	tracer := start(t).Tracer()
	kept := 0
	for range 20_000 {
		if _, span := tracer.Start(t.Context(), "batch"); span.IsRecording() {
			kept++
		}
	}
	// Each bound is over ten standard deviations from 200.
	if kept < 50 || kept > 400 {
		t.Errorf("%d of 20,000 traces were kept", kept)
	}
}

func TestWhenNothingIsExported(t *testing.T) {
	for _, test := range []struct{ name, variable, value, complaint string }{
		{name: "no endpoint", variable: "OTEL_EXPORTER_OTLP_ENDPOINT"},
		{name: "switched off", variable: "OTEL_SDK_DISABLED", value: "TRUE"},
		{name: "no exporter", variable: "OTEL_TRACES_EXPORTER", value: "none"},
		{name: "gRPC", variable: "OTEL_EXPORTER_OTLP_PROTOCOL", value: "grpc", complaint: "http/protobuf"},
		{name: "no scheme", variable: "OTEL_EXPORTER_OTLP_ENDPOINT", value: "collector", complaint: "http://"},
	} {
		t.Run(test.name, func(t *testing.T) {
			newCollector(t)
			t.Setenv(test.variable, test.value)
			exporter, err := otlp.Start(t.Context(), "test", nil)
			if exporter.Tracer() != nil || (err != nil) != (test.complaint != "") || err != nil && !strings.Contains(err.Error(), test.complaint) {
				t.Errorf("got %v and %v", exporter, err)
			}
			exporter.Flush()
			exporter.Close()
		})
	}
}
