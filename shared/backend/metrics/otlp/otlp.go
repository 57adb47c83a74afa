// Package otlp sends sampled spans to the OpenTelemetry collector that the standard
// OTEL_ variables name, as OTLP over HTTP.
package otlp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
)

const (
	// defaultShare of the traces is kept, unless OTEL_TRACES_SAMPLER says otherwise.
	defaultShare = 0.01
	// flushTime is the longest that a collector can hold up the work.
	flushTime = 2 * time.Second
)

// An Exporter collects spans and sends them. A nil one does nothing.
type Exporter struct{ provider *sdk.TracerProvider }

// Start returns nil if the environment names no collector. Warn hears of spans that could
// not be sent, which never fails the work. Start makes no request.
func Start(ctx context.Context, service string, warn func(error)) (*Exporter, error) {
	endpoint := cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"), os.Getenv("OTEL_EXPORTER_OTLP_ENDPOINT"))
	if endpoint == "" || strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true") || os.Getenv("OTEL_TRACES_EXPORTER") == "none" {
		return nil, nil
	}
	// The library would fall back on a default address, and send the spans where nobody asked.
	address, err := url.Parse(endpoint)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, fmt.Errorf("the OTLP endpoint %q is not an address that begins with http:// or https://", endpoint)
	}
	if cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL"), os.Getenv("OTEL_EXPORTER_OTLP_PROTOCOL")) == "grpc" {
		return nil, errors.New("OTLP over gRPC is not supported; set OTEL_EXPORTER_OTLP_PROTOCOL to http/protobuf")
	}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(warn))
	exporter, err := otlptracehttp.New(ctx)
	if err != nil {
		return nil, fmt.Errorf("starting the OTLP exporter: %w", err)
	}
	// No other detector is used, since a process's arguments hold paths.
	described, err := resource.New(ctx, resource.WithAttributes(attribute.String("service.name", service)), resource.WithFromEnv())
	if err != nil {
		return nil, fmt.Errorf("reading OTEL_RESOURCE_ATTRIBUTES: %w", err)
	}
	options := []sdk.TracerProviderOption{sdk.WithBatcher(exporter, sdk.WithMaxQueueSize(16_384)), sdk.WithResource(described)}
	if os.Getenv("OTEL_TRACES_SAMPLER") == "" {
		options = append(options, sdk.WithSampler(sdk.ParentBased(sdk.TraceIDRatioBased(defaultShare))))
	}
	return &Exporter{sdk.NewTracerProvider(options...)}, nil
}

// Tracer returns what makes the spans, or nil.
func (e *Exporter) Tracer() trace.Tracer {
	if e == nil {
		return nil
	}
	return e.provider.Tracer("custody")
}

// Flush sends the spans that have ended. A function calls it before it is suspended.
func (e *Exporter) Flush() {
	if e != nil {
		briefly(e.provider.ForceFlush)
	}
}

// Close is the last Flush.
func (e *Exporter) Close() {
	if e != nil {
		briefly(e.provider.Shutdown)
	}
}

func briefly(send func(context.Context) error) {
	ctx, cancel := context.WithTimeout(context.Background(), flushTime)
	defer cancel()
	if err := send(ctx); err != nil {
		otel.Handle(err)
	}
}
