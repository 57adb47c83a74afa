// Command ocr is the function that recognises the pages that have no text.
package main

import (
	"context"
	"os"

	"github.com/aws/aws-lambda-go/lambda"

	"custody/functions/internal/handler"
	"custody/functions/internal/pdfcache"
	"custody/shared/backend/queue"
	"custody/shared/extract"
	"custody/shared/extract/image/raster"
	"custody/shared/extract/subprocess"
	"custody/shared/ocr"
	"custody/shared/pipeline"
)

func main() {
	if subprocess.Invoked() {
		os.Exit(subprocess.Serve([]extract.Format{raster.Format()}))
	}
	os.Exit(handler.Run("ocr", func(_ context.Context, p *handler.Program) error {
		stages := map[queue.Lane]pipeline.Stage{queue.OCR: ocr.Stage(pdfcache.New(p.Matter.Derived, p.Log))}
		lambda.Start(p.Prompts(queue.OCR, pipeline.Config{Stages: stages}))
		return nil
	}))
}
