// Command ingest is the function that hashes, checks and extracts each item.
package main

import (
	"context"
	"os"

	"github.com/aws/aws-lambda-go/lambda"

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
	os.Exit(handler.Run("ingest", func(_ context.Context, p *handler.Program) error {
		p.Config.InHand = true
		extraction := pipeline.Extraction(pdfcache.New(p.Matter.Derived, p.Log))
		lambda.Start(p.Messages(evidence.IngestLane, pipeline.Stages{evidence.IngestLane: extraction}))
		return nil
	}))
}
