// Command custody is the operator's command: it uploads collections, processes
// them in an embedded matter, and reports on, exports and verifies any matter.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"custody/shared/extract/readers"
	"custody/shared/extract/subprocess"
)

func main() {
	if subprocess.Invoked() {
		os.Exit(subprocess.Serve(readers.All()))
	}
	// The help keeps the order of the job.
	cobra.EnableCommandSorting = false
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// After the first signal, a second one ends the process at once.
	context.AfterFunc(ctx, stop)
	os.Exit(execute(ctx, os.Args[1:], os.Stdout, os.Stderr))
}
