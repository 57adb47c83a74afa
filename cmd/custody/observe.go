package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"sync"
	"time"

	"custody/shared/backend/metrics/otlp"
	"custody/shared/backend/metrics/prom"
	"custody/shared/pipeline"
)

// observe gives config the log and the metrics that the flags ask for, and the spans
// that the environment does.
func (a *app) observe(ctx context.Context, config *pipeline.Config) (stop func(), err error) {
	var closers []func() error
	stop = func() {
		for _, closer := range closers {
			_ = closer()
		}
	}
	switch a.logPath {
	case "":
	case "-":
		config.Log = slog.New(slog.NewJSONHandler(a.stderr, nil))
	default:
		file, err := os.OpenFile(a.logPath, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
		if err != nil {
			return nil, err
		}
		closers = append(closers, file.Close)
		config.Log = slog.New(slog.NewJSONHandler(file, nil))
	}
	var warned sync.Once
	spans, err := otlp.Start(ctx, "custody", func(err error) {
		warned.Do(func() { fmt.Fprintf(a.stderr, "custody: some spans were not exported: %v\n", err) })
	})
	if err != nil {
		// The variables may be meant for other programs, so they never stop the work.
		fmt.Fprintf(a.stderr, "custody: no spans are exported: %v\n", err)
	}
	config.Tracer = spans.Tracer()
	closers = append(closers, func() error {
		spans.Close()
		return nil
	})
	if a.metricsAddr == "" {
		return stop, nil
	}
	host, port, err := net.SplitHostPort(a.metricsAddr)
	if err != nil {
		stop()
		return nil, usagef("--metrics-addr takes HOST:PORT or :PORT")
	}
	if host == "" {
		host = "127.0.0.1"
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil {
		stop()
		return nil, fmt.Errorf("serving metrics: %w", err)
	}
	observer := prom.New()
	config.Observer = observer
	server := &http.Server{Handler: observer, ReadHeaderTimeout: 10 * time.Second}
	closers = append(closers, server.Close)
	fmt.Fprintf(a.stderr, "Metrics are at http://%s/metrics\n", listener.Addr())
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			fmt.Fprintf(a.stderr, "custody: serving metrics: %v\n", err)
		}
	}()
	return stop, nil
}
