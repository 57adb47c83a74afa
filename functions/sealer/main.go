// Command sealer is the function that adds the ledger's events to the signed log.
package main

import (
	"context"
	"os"

	"github.com/aws/aws-lambda-go/lambda"

	"custody/functions/internal/handler"
)

func main() {
	os.Exit(handler.Run("sealer", func(_ context.Context, p *handler.Program) error {
		lambda.Start(p.Seals())
		return nil
	}))
}
