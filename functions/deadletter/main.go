// Command deadletter is the function that records what a lane's queue has given up on.
package main

import (
	"context"
	"os"

	"github.com/aws/aws-lambda-go/lambda"

	"custody/functions/internal/handler"
)

func main() {
	os.Exit(handler.Run("deadletter", func(_ context.Context, p *handler.Program) error {
		lambda.Start(p.DeadLetters())
		return nil
	}))
}
