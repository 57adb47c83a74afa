// Command ocr is the function that recognises the pages that have no text.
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
	os.Exit(handler.Run("ocr", func(_ context.Context, p *handler.Program) error {
		parsers := pdfcache.New(p.Matter.Derived, p.Log)
		lambda.Start(p.Messages(evidence.OCRLane, stages.Of(evidence.OCRLane, parsers)))
		return nil
	}))
}
