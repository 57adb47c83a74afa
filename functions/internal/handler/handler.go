// Package handler is what the deployed programs in functions/ have in common:
// their start-up, and the handlers that join Lambda's events to the pipeline.
package handler

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"custody/shared/backend/metrics"
	"custody/shared/backend/metrics/otlp"
	"custody/shared/matter/stack"
	"custody/shared/pipeline"
)

// A Program is one running instance of a function or task.
type Program struct {
	Matter *stack.Stack
	// Actor names the instance in logs, leases and events.
	Actor   string
	Log     *slog.Logger
	Metrics *metrics.EMF
	// Config holds what is particular to the program. WorkList fills in the rest.
	Config pipeline.Config

	spans *otlp.Exporter
}

// Run opens the matter that the environment names, calls body, and returns the
// exit status. It makes no request before body does.
func Run(name string, body func(context.Context, *Program) error) int {
	ctx := context.Background()
	p := &Program{
		Actor:   name + "/" + strings.ToLower(rand.Text()[:8]),
		Log:     slog.New(withoutRoutine{slog.NewJSONHandler(os.Stdout, nil)}),
		Metrics: metrics.NewEMF(os.Stdout, os.Getenv("CUSTODY_MATTER_NAME")),
	}
	defer p.Metrics.Flush()
	warn := func(err error) { p.Log.Warn("spans were not exported", "worker", p.Actor, "error", err) }
	var err error
	if p.spans, err = otlp.Start(ctx, "custody-"+name, warn); err != nil {
		warn(err)
	}
	defer p.spans.Close()
	err = p.open(ctx)
	if err == nil {
		err = body(ctx, p)
	}
	if err != nil {
		p.Log.Error("stopped", "worker", p.Actor, "error", err)
		return 1
	}
	return 0
}

func (p *Program) open(ctx context.Context) (err error) {
	if p.Matter, err = stack.FromEnv(ctx); err != nil {
		return err
	}
	// Lambda restarts a program that crashed with its temporary files still there.
	p.Matter.Scratch = filepath.Join(os.TempDir(), "custody-scratch")
	return errors.Join(os.RemoveAll(p.Matter.Scratch), os.Mkdir(p.Matter.Scratch, 0o700))
}

// WorkList returns the matter's work list, under the program's name, log and metrics.
func (p *Program) WorkList() *pipeline.WorkList {
	config := p.Config
	config.Actor = p.Actor
	config.Log = p.Log
	config.Observer = p.Metrics
	config.Tracer = p.spans.Tracer()
	return pipeline.New(p.Matter.Matter, config)
}
