package main

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"time"

	"custody/shared/backend/metrics/prom"
	"custody/shared/pipeline"
)

// observe gives config the log and the metrics that the flags ask for.
func (a *app) observe(config *pipeline.Config) (stop func(), err error) {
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
