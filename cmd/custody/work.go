package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"runtime"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"custody/shared/audit/reconcile"
	"custody/shared/backend/metrics/prom"
	"custody/shared/backend/queue"
	"custody/shared/extract/subprocess"
	"custody/shared/ocr"
	"custody/shared/pipeline"
	"custody/shared/production/redaction"
)

// slotsPerWorker is how many items are in hand for each parser. Most of them are
// waiting for a sync, and the more that wait together, the fewer syncs there are.
const slotsPerWorker = 24

// working completes a command that sets work going.
func (a *app) working(c *cobra.Command, run func(ctx context.Context, args []string) error) *cobra.Command {
	flags := c.Flags()
	flags.IntVar(&a.workers, "workers", 0, "parsers at once in an embedded matter (default: from the cores and free memory)")
	flags.StringVar(&a.logPath, "log", "", "append JSON logs to this `file`, or - for standard error")
	flags.StringVar(&a.metricsAddr, "metrics-addr", "", "serve Prometheus metrics at this `address`; :PORT is loopback only")
	return a.command(c, func(ctx context.Context, args []string) error {
		if a.workers < 0 || a.workers > 1000 {
			return usagef("--workers takes a number from 1 to 1000")
		}
		return run(ctx, args)
	})
}

// work runs start, which gives the matter something to do. An embedded matter
// then does it in this process. On AWS the stack does, and work waits for that
// only if asked to.
func (a *app) work(ctx context.Context, s *session, wait bool, bar *progress, start func(context.Context, *pipeline.Pipeline) error) error {
	actor, err := s.actor(ctx)
	if err != nil {
		return err
	}
	config := pipeline.Config{Actor: actor}
	stopObserving, err := a.observe(&config)
	if err != nil {
		return err
	}
	defer stopObserving()
	defer bar.show(ctx, a.stderr)()

	if s.folder == nil {
		p := pipeline.New(s.Matter, config)
		if err := start(ctx, p); err != nil || !wait {
			return err
		}
		bar.follow(s.Table)
		return waitForStack(ctx, s, p)
	}

	preferThroughput()
	workers := a.workers
	if workers == 0 {
		workers = defaultWorkers(s.Defaults.ParserMemory)
	}
	// The long lane has parsers of its own, so small files never wait behind a large one.
	long := max(1, workers/2)
	parsers, longParsers := subprocess.NewPool(subprocess.Config{Size: workers}), subprocess.NewPool(subprocess.Config{Size: long})
	defer parsers.Close()
	defer longParsers.Close()
	config.Extractor, config.LongExtractor = parsers, longParsers
	slots := map[queue.Lane]int{queue.Ingest: min(workers*slotsPerWorker, max(workers, 256)), queue.Long: long}
	renderers := subprocess.NewPool(subprocess.Config{Size: workers})
	defer renderers.Close()
	config.Stages = map[queue.Lane]pipeline.Stage{}
	config.Stages[queue.OCR], slots[queue.OCR] = ocr.Stage(renderers), workers
	config.Stages[queue.Redact], slots[queue.Redact] = redaction.Stage(renderers), workers
	p := pipeline.New(s.Matter, config)
	bar.follow(s.Table)

	group, running := errgroup.WithContext(ctx)
	working, done := context.WithCancel(running)
	group.Go(func() error { return s.folder.Work(working, p, slots) })
	group.Go(func() error {
		defer done()
		if err := start(running, p); err != nil {
			return err
		}
		return s.folder.Wait(running, p)
	})
	if err := group.Wait(); err != nil {
		return err
	}
	return s.Seal(ctx)
}

// defaultWorkers is one for each core, as long as each could use half its cap.
func defaultWorkers(parserMemory int64) int {
	workers := runtime.GOMAXPROCS(0)
	if free, known := freeMemory(); known {
		workers = min(workers, int(free/(parserMemory/2)))
	}
	return max(1, workers)
}

// waitForStack returns once nothing can move without an operator. The index of
// open rows is cheap to ask but may lag, so the reconciliation has the last word.
func waitForStack(ctx context.Context, s *session, p *pipeline.Pipeline) error {
	for pause := 100 * time.Millisecond; ; pause = min(pause*3/2, 5*time.Second) {
		idle, err := p.Idle(ctx)
		if err != nil {
			return err
		}
		if idle {
			if report, err := reconcile.Matter(ctx, s.Matter); err != nil || !report.Moving {
				return err
			}
		}
		if err := sleep(ctx, pause); err != nil {
			return err
		}
	}
}

func sleep(ctx context.Context, pause time.Duration) error {
	select {
	case <-time.After(pause):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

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

// act does an operator's action that sets work going, and then says where the
// matter stands, unless the work is left to a stack.
func (a *app) act(ctx context.Context, wait bool, action func(context.Context, *session, *pipeline.Pipeline) (string, error)) error {
	return a.with(ctx, mustExist, func(s *session) error {
		var said string
		err := a.work(ctx, s, wait, new(progress), func(ctx context.Context, p *pipeline.Pipeline) (err error) {
			said, err = action(ctx, s, p)
			return err
		})
		if err != nil {
			return err
		}
		fmt.Fprintln(a.stdout, said)
		if s.folder == nil && !wait {
			return nil
		}
		return a.conclude(ctx, s)
	})
}

func waitFlag(c *cobra.Command) *bool {
	return c.Flags().Bool("wait", false, "on AWS, wait for the work as an embedded matter does")
}

// conclude reports on the matter, and gives the exit status that goes with that.
func (a *app) conclude(ctx context.Context, s *session) error {
	report, err := reconcile.Matter(ctx, s.Matter)
	if err != nil {
		return err
	}
	if err := report.WriteText(a.stdout); err != nil {
		return err
	}
	return statusOf(report)
}
