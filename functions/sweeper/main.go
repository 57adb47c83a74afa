// Command sweeper is the function that finds lost work and launches long tasks.
package main

import (
	"context"
	"os"

	"github.com/aws/aws-lambda-go/lambda"

	"custody/functions/internal/handler"
)

func main() {
	os.Exit(handler.Run("sweeper", func(_ context.Context, p *handler.Program) error {
		lambda.Start(p.Sweeps())
		return nil
	}))
}
