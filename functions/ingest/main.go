// Command ingest is the function that hashes, checks and extracts each item.
package main

import (
	"context"
	"os"

	"github.com/aws/aws-lambda-go/lambda"

	"custody/functions/internal/handler"
	"custody/functions/internal/pdfcache"
	"custody/shared/backend/queue"
	"custody/shared/extract/readers"
	"custody/shared/extract/subprocess"
	"custody/shared/pipeline"
)

func main() {
	if subprocess.Invoked() {
		os.Exit(subprocess.Serve(readers.All()))
	}
	os.Exit(handler.Run("ingest", func(_ context.Context, p *handler.Program) error {
		lambda.Start(p.Prompts(queue.Ingest, pipeline.Config{Extractor: pdfcache.New(p.Matter.Derived, p.Log)}))
		return nil
	}))
}
