// Command smoke is `make smoke`. It takes a throwaway stack through everything that an
// emulator cannot show, on made-up files, and says for each step whether it passed.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"
)

// The exit statuses, which mean what the custody command's do.
const (
	passed      = 0
	couldNotRun = 1
	wrongUsage  = 2
	stepFailed  = 3
)

func main() { os.Exit(run()) }

func run() int {
	s := &smoke{}
	flag.StringVar(&s.custodyPath, "custody", "bin/custody", "the custody `program`")
	flag.IntVar(&s.loadItems, "items", 2000, "how many mails to time")
	flag.DurationVar(&s.patience, "patience", 20*time.Minute, "how long a step may take")
	only := flag.String("only", "", "the `steps` to take, separated by commas")
	everything := flag.Bool("all", false, "take the steps that need AWS itself, although AWS_ENDPOINT_URL is set")
	flag.Parse()
	s.name = strings.TrimPrefix(flag.Arg(0), "aws://")
	s.emulated = os.Getenv("AWS_ENDPOINT_URL") != "" && !*everything
	chosen, err := choose(s.steps(), *only)
	if flag.NArg() != 1 || s.name == "" || s.loadItems < 1 {
		err = errors.New("name a throwaway matter, as in: make smoke MATTER=trial ITEMS=2000")
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "make smoke:", err)
		return wrongUsage
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := s.open(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "make smoke:", err)
		return couldNotRun
	}
	defer os.RemoveAll(s.scratch)
	return s.take(ctx, chosen)
}

// choose returns the steps that a list names, or all of them if it is empty.
func choose(steps []step, list string) ([]step, error) {
	if list == "" {
		return steps, nil
	}
	var chosen []step
	for name := range strings.SplitSeq(list, ",") {
		i := slices.IndexFunc(steps, func(s step) bool { return s.name == name })
		if i < 0 {
			return nil, fmt.Errorf("there is no step %q; docs/aws/deploy.md lists them", name)
		}
		chosen = append(chosen, steps[i])
	}
	return chosen, nil
}

// take runs each step, prints its verdict, and returns the exit status.
func (s *smoke) take(ctx context.Context, steps []step) int {
	verdicts := map[string]string{}
	counts := map[string]int{}
	for _, step := range steps {
		start := time.Now()
		verdict, note := s.attempt(ctx, step, verdicts)
		if ctx.Err() != nil {
			fmt.Fprintln(os.Stderr, "make smoke: interrupted during the step", step.name)
			return couldNotRun
		}
		verdicts[step.name] = verdict
		counts[verdict]++
		fmt.Printf("%s  %-9s %s (%.0f s)\n", verdict, step.name, step.shows, time.Since(start).Seconds())
		for line := range strings.Lines(strings.TrimSpace(note)) {
			fmt.Println("      " + strings.TrimSpace(line))
		}
	}
	fmt.Printf("%d passed, %d failed, %d skipped.\n", counts[pass], counts[fail], counts[skip])
	if counts[fail] > 0 {
		return stepFailed
	}
	return passed
}

// The verdicts.
const (
	pass = "pass"
	fail = "FAIL"
	skip = "skip"
)

func (s *smoke) attempt(ctx context.Context, step step, earlier map[string]string) (verdict, note string) {
	if step.needsAWS && s.emulated {
		return skip, "AWS_ENDPOINT_URL is set, and the emulator has no such service."
	}
	if before, taken := earlier[step.after]; taken && before != pass {
		return skip, fmt.Sprintf("It builds on the step %s.", step.after)
	}
	patience := s.patience + step.extraTime
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("gave up after %v", patience))
	defer cancel()
	note, err := step.run(ctx, s.runName+"-"+step.name)
	if err != nil {
		return fail, fmt.Sprintf("%v\nLook at: %s", err, step.lookAt)
	}
	return pass, note
}
