//go:build unix

// Command emulator is `make local-up` and `make local-down`.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"

	"custody/localstack/backend"
	"custody/localstack/emulator"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "emulator:", err)
		os.Exit(1)
	}
}

func run() error {
	// AWS's defaults suit a fleet and an outage. Here someone is waiting.
	parameters := map[string]string{
		"IngestConcurrency": strconv.Itoa(2 * runtime.NumCPU()), "OcrConcurrency": "2", "RedactConcurrency": "2",
		"RetryDelay": "1s", "Attempts": "5", "Ocr": "off",
	}
	root := flag.String("root", ".", "the checkout")
	endpoint := flag.String("endpoint", "", "a LocalStack-compatible `URL` to keep the data in")
	port := flag.Int("port", 0, "the port on 127.0.0.1; a free one by default")
	flag.Func("set", "a template parameter, as `Name=value`", func(text string) error {
		name, value, ok := strings.Cut(text, "=")
		parameters[name] = value
		if !ok {
			return errors.New("give Name=value")
		}
		return nil
	})
	flag.Parse()
	checkout, err := filepath.Abs(*root)
	if err != nil {
		return err
	}
	local := state(filepath.Join(checkout, ".local"))
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	switch flag.Arg(0) {
	case "up":
		return local.up(ctx, checkout, os.Args[1:len(os.Args)-flag.NArg()])
	case "down":
		return local.down()
	case "serve":
		return local.serve(ctx, *endpoint, emulator.Options{
			Template: filepath.Join(checkout, "template.yaml"), Parameters: parameters, Port: *port, Schedule: 2 * time.Second,
		})
	}
	return errors.New("usage: emulator [flags] up | down | serve")
}

// serve runs the emulator until ctx ends.
func (s state) serve(ctx context.Context, endpoint string, options emulator.Options) error {
	lock, err := s.claim()
	if err != nil {
		return err
	}
	defer lock.Close()
	// Queues and tables do not outlive the process, so objects must not either.
	if err := os.RemoveAll(s.path("data")); err != nil {
		return err
	}
	defer os.RemoveAll(s.path("data"))
	if endpoint == "" {
		options.Services, err = backend.Start(s.path("data"))
	} else {
		options.Services, err = backend.Remote(endpoint)
	}
	if err != nil {
		return err
	}
	defer options.Services.Close()
	options.Programs = s.path("programs")
	options.Dir = s.path("logs")
	e, err := emulator.Start(ctx, options)
	if err != nil {
		return err
	}
	defer e.Close()
	if err := s.writeEnv(e); err != nil {
		return err
	}
	defer os.Remove(s.path("env"))
	<-ctx.Done()
	return nil
}
