// Command longtask is the Fargate task that works on large or difficult items, one
// after another. SIGTERM makes it write a checkpoint and give its item back.
package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"custody/functions/internal/handler"
	"custody/functions/internal/pdfcache"
	"custody/shared/evidence"
	"custody/shared/extract/readers"
	"custody/shared/extract/subprocess"
	"custody/shared/pipeline"
)

func main() {
	if subprocess.Invoked() {
		os.Exit(subprocess.Serve(readers.All()))
	}
	os.Exit(handler.Run("longtask", run))
}

func run(ctx context.Context, p *handler.Program) error {
	usage := errors.New("usage: longtask ITEM_ID FENCE")
	if len(os.Args) != 3 {
		return usage
	}
	id := evidence.ItemID(os.Args[1])
	fence, err := strconv.ParseInt(os.Args[2], 10, 64)
	if err != nil || !id.Valid() {
		return usage
	}
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGTERM, os.Interrupt)
	defer stop()
	go p.Metrics.FlushEvery(ctx, 30*time.Second)
	extractor := pdfcache.New(p.Matter.Derived, p.Log)
	defer extractor.Close()
	// Enough to fill one pack while the one before is being stored.
	p.Config.ChildrenInFlight = 256
	worker := p.WorkList().Worker(pipeline.Stages{evidence.LongLane: pipeline.Extraction(extractor)})
	err = worker.RunTask(ctx, id, fence)
	if err != nil && ctx.Err() != nil {
		p.Log.Info("stopped on request", "worker", p.Actor, "cause", err)
		return nil
	}
	return err
}
