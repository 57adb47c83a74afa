package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"custody/shared/audit/reconcile"
	"custody/shared/audit/seal"
	"custody/shared/backend/ledger"
	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/meter"
	"custody/shared/release"
)

// An exitStatus ends a command that has already said what it had to.
type exitStatus int

const (
	exitFailure exitStatus = 1
	exitUsage   exitStatus = 2
	exitCustody exitStatus = 3
	exitReview  exitStatus = 4
)

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// A usageError is a command line that makes no sense.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// An app is one invocation. Results go to stdout, and progress to stderr.
type app struct {
	stdout io.Writer
	stderr *screen
	// toTerminal is set if a person is reading stdout.
	toTerminal bool
	// started is set once the command line has been accepted.
	started bool

	matterName  string
	verbose     bool
	workers     int
	logPath     string
	metricsAddr string
}

func execute(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	a := &app{stdout: stdout, stderr: newScreen(stderr), toTerminal: isTerminal(stdout)}
	if a.toTerminal {
		a.stdout = sharedOutput{screen: a.stderr, out: stdout}
	}
	root := a.rootCommand()
	root.SetArgs(args)
	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	if _, usage := errors.AsType[usageError](err); usage || !a.started {
		fmt.Fprintf(stderr, "custody: %s; see %s --help\n", oneLine(err), command.CommandPath())
		return int(exitUsage)
	}
	switch {
	case ctx.Err() != nil:
		fmt.Fprintln(stderr, "custody: interrupted; nothing is lost, and the same command carries on")
	case errors.Is(err, seal.ErrLedgerBehind):
		fmt.Fprintf(stderr, "custody: %s, so matter.db was deleted, changed or put back from an older copy; "+
			"restore the newest matter.db, or the whole matter from one copy\n", oneLine(err))
		return int(exitCustody)
	case errors.Is(err, seal.ErrDamaged), errors.Is(err, ledger.ErrDamaged):
		fmt.Fprintf(stderr, "custody: %s\n", oneLine(err))
		return int(exitCustody)
	case store.Exhausted(err):
		first, _, _ := strings.Cut(err.Error(), "\n")
		fmt.Fprintf(stderr, "custody: this machine is short of open files or memory (%s); "+
			"raise the limit (ulimit -n) or lower --workers, and run the same command again\n", evidence.Printable(first))
	case errors.Is(err, store.ErrDisk):
		first, _, _ := strings.Cut(err.Error(), "\n")
		fmt.Fprintf(stderr, "custody: %s; check that the matter's disk is connected, has room and can be written to, "+
			"and that no sync or backup program holds its files, and run the same command again\n", evidence.Printable(first))
	case store.Full(err):
		first, _, _ := strings.Cut(err.Error(), "\n")
		fmt.Fprintf(stderr, "custody: out of disk space, or unable to write (%s); make room and run the same command again\n", first)
	default:
		fmt.Fprintf(stderr, "custody: %s\n", oneLine(err))
	}
	return int(exitFailure)
}

// oneLine joins the parts of an error, leaving out those that repeat.
func oneLine(err error) string {
	var line string
	for part := range strings.Lines(err.Error()) {
		part = strings.TrimSpace(part)
		if !strings.Contains(line, part) {
			line += "; " + part
		}
	}
	return evidence.Printable(strings.TrimPrefix(line, "; "))
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:     "custody",
		Version: release.Version(),
		Long: `Custody hashes every file of a collection, opens its containers, extracts text and
metadata, and leaves a signed record from which anyone can check that nothing was lost.

A matter is one legal case: a folder on this machine, or aws://NAME for a deployed stack.
The commands are in the order of the job, and custody status always names the next step.

Exit status: 0 done and accounted for, 1 could not run, 2 wrong usage,
3 a custody problem, 4 documents are held for review.`,
		Example: `  custody run ./collection --matter ./acme
  custody search 'price W/5 fix*' --matter ./acme
  custody deliver --matter ./acme --out ./vol1
  custody produce --matter ./acme --list responsive.csv --prefix ACME --out ./prod1`,
		SilenceErrors: true, SilenceUsage: true,
		CompletionOptions: cobra.CompletionOptions{HiddenDefaultCmd: true},
		RunE: func(command *cobra.Command, _ []string) error {
			command.SetOut(a.stderr)
			return errors.Join(command.Help(), exitUsage)
		},
	}
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Receive:", []*cobra.Command{a.runCommand(), a.uploadCommand(), a.closeCommand()}},
		{"Process:", []*cobra.Command{a.statusCommand(), a.retryCommand()}},
		{"Correct:", []*cobra.Command{a.assignCommand(), a.withdrawCommand(), a.acceptCommand(), a.writeOffCommand()}},
		{"Search and cull:", []*cobra.Command{a.itemsCommand(), a.showCommand(), a.searchCommand(), a.reportCommand()}},
		{"Deliver to your own review:", []*cobra.Command{a.deliverCommand()}},
		{"Produce to the other side:", []*cobra.Command{a.produceCommand(), a.reviewCommand(), a.redactCommand()}},
		{"Prove:", []*cobra.Command{a.proveCommand(), a.keyCommand(), a.verifyCommand(), a.exportCommand()}},
		{"Operate:", []*cobra.Command{a.configCommand(), a.freezeCommand(), a.resumeCommand()}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, command := range group.commands {
			command.GroupID = group.title
			root.AddCommand(command)
		}
	}
	return root
}

// command completes a command that takes --matter.
func (a *app) command(c *cobra.Command, run func(ctx context.Context, args []string) error) *cobra.Command {
	c.Flags().StringVar(&a.matterName, "matter", "", "the matter: a `folder`, or aws://NAME")
	if c.Args == nil {
		c.Args = arguments()
	}
	c.RunE = func(c *cobra.Command, args []string) error {
		a.started = true
		ctx := meter.With(c.Context(), new(meter.Meter))
		defer a.stderr.showSteps(ctx)()
		return run(ctx, args)
	}
	return c
}

// arguments requires one argument for each name.
func arguments(names ...string) cobra.PositionalArgs {
	return func(c *cobra.Command, args []string) error {
		switch {
		case len(args) < len(names):
			return fmt.Errorf("%s needs %s", c.Name(), names[len(args)])
		case len(args) > len(names):
			return fmt.Errorf("%s does not take the argument %q", c.Name(), args[len(names)])
		}
		return nil
	}
}

// statusOf turns a report into the command's exit status.
func statusOf(report *reconcile.Report) error {
	switch report.State {
	case reconcile.Problem:
		return exitCustody
	case reconcile.InReview:
		return exitReview
	}
	return nil
}
