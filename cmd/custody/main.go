// Command custody is the operator's command: it uploads collections, processes
// them in an embedded matter, and reports on, exports and verifies any matter.
package main

import (
	"context"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"

	"custody/shared/extract/readers"
	"custody/shared/extract/subprocess"
)

func main() {
	if subprocess.Invoked() {
		os.Exit(subprocess.Serve(readers.All()))
	}
	// Together these allow garbage of 12 MiB and half of what is in use: few
	// collections of a small heap, and little waste in a large one. The ballast is
	// never touched, so it takes no real memory.
	debug.SetGCPercent(50)
	ballast := make([]byte, 24<<20)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// After the first signal, a second one ends the process at once.
	context.AfterFunc(ctx, stop)
	status := execute(ctx, os.Args[1:], os.Stdout, os.Stderr)
	runtime.KeepAlive(ballast)
	os.Exit(status)
}
