// Command redact is the function that finds a document's boxes, burns them and checks the result.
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
	"custody/shared/pipeline/stages"
)

func main() {
	if subprocess.Invoked() {
		os.Exit(subprocess.Serve(readers.All()))
	}
	os.Exit(handler.Run("redact", func(_ context.Context, p *handler.Program) error {
		parsers := pdfcache.New(p.Matter.Derived, p.Log)
		lambda.Start(p.Messages(evidence.RedactLane, stages.Of(evidence.RedactLane, parsers)))
		return nil
	}))
}
