package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"custody/shared/audit/reconcile"
	"custody/shared/evidence"
	"custody/shared/handover"
	"custody/shared/handover/cull"
	"custody/shared/handover/deliveries"
	"custody/shared/handover/options"
	"custody/shared/handover/volume"
	"custody/shared/matter/host"
)

func (a *app) deliverCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "deliver --matter M --out DIR", Short: "Write a volume for a review platform, with counsel's report",
		Long: `Deliver culls the matter by whole families, numbers what is left, and writes a load file, natives,
text and a report. Control numbers never change: the next delivery holds only what is new, with an
overlay for documents that gained a custodian. A setting that is not given is as it was last time.

To try settings without fixing any number, use custody report.`,
		Example: `  custody deliver --matter ./acme --out ./vol1 --prefix ACME --time-zone America/New_York
  custody deliver --matter ./acme --out ./vol2`,
	}
	out := c.Flags().String("out", "", "the `folder` that is to be the volume")
	again := c.Flags().Int("again", 0, "write the earlier delivery with this `number` once more")
	flags := newOptionFlags(c.Flags())
	flags.addLayout()
	return a.command(c, func(ctx context.Context, _ []string) error {
		if *out == "" {
			return usagef("give --out a folder for the volume")
		}
		if c.Flags().Changed("again") && (*again < 1 || flags.changedBesides("nsrl")) {
			return usagef("--again takes a delivery's number, from 1, and keeps that delivery's settings")
		}
		return a.with(ctx, host.MustExist, func(s *session) error {
			hand, agreed, err := a.openSnapshot(ctx, s, flags)
			if err != nil {
				return err
			}
			actor, err := s.host.Actor(ctx)
			if err != nil {
				return err
			}
			result, err := hand.Deliver(ctx, handover.Order{Out: *out, Options: agreed, Again: *again, Actor: actor})
			switch {
			case errors.Is(err, handover.ErrNotReady):
				return a.refuseDelivery(hand.Reconciliation)
			case errors.Is(err, handover.ErrUnknown):
				return usageError{err}
			case errors.Is(err, volume.ErrDamaged), errors.Is(err, deliveries.ErrDamaged):
				fmt.Fprintln(a.stderr, "custody:", oneLine(err))
				return exitCustody
			case err == nil:
				err = s.Seal(ctx)
			}
			if err != nil {
				return err
			}
			_, err = fmt.Fprint(a.stdout, describeDelivery(result, *out))
			return err
		})
	})
}

// openSnapshot reconciles the matter, and lays the flags over its last delivery's options.
func (a *app) openSnapshot(ctx context.Context, s *session, flags *optionFlags) (*handover.Snapshot, options.Options, error) {
	history, err := deliveries.Load(ctx, s.Table)
	if err != nil {
		return nil, options.Options{}, err
	}
	agreed, err := flags.over(history.Options())
	if err != nil {
		return nil, agreed, usageError{err}
	}
	hand, err := handover.Open(ctx, s.Matter, s.host.Title(), history)
	return hand, agreed, err
}

func (a *app) refuseDelivery(report *reconcile.Report) error {
	fmt.Fprintln(a.stderr, "custody: the matter cannot be delivered.", report.Summary())
	for _, line := range append(report.Problems, report.Next...) {
		fmt.Fprintln(a.stderr, "  -", evidence.Printable(line))
	}
	if report.State == reconcile.Problem {
		return exitCustody
	}
	return exitFailure
}

func describeDelivery(r *handover.Result, out string) string {
	var b strings.Builder
	line := func(format string, args ...any) { fmt.Fprintln(&b, evidence.Printable(fmt.Sprintf(format, args...))) }
	contents := "no new documents"
	if r.Range.Count > 0 {
		contents = fmt.Sprintf("%s, %s", plural(r.Range.Count, "document"), r.Range)
	}
	verb := map[handover.Outcome]string{
		handover.Fresh: "Delivered", handover.Resumed: "Finished the interrupted", handover.Repeated: "Wrote another copy of", handover.Present: "Already delivered",
	}[r.Outcome]
	line("%s %s: %s.", verb, r.Volume(), contents)
	fates := r.Waterfall.Fates
	line("In the whole matter: %s, and %s for review. Left out: %s, %s, %s, %s outside the dates, %s quarantined or missing.",
		plural(r.Waterfall.Total().Items, "item"), plural(r.Waterfall.Review().Items, "document"), plural(fates[cull.Container].Items, "container"),
		plural(fates[cull.System].Items, "system file"), plural(fates[cull.Duplicate].Items, "duplicate"),
		humanize.Comma(fates[cull.Outside].Items), humanize.Comma(fates[cull.Withheld].Items))
	if r.SystemFiles != nil {
		line("System files are those on %s.", r.SystemFiles)
	}
	if r.Options.From+r.Options.To != "" {
		line("Undated documents are kept.")
	}
	if r.Overlaid > 0 {
		line("The overlay updates %s that gained a custodian.", plural(r.Overlaid, "earlier document"))
	}
	if r.Superseded > 0 {
		line("Some earlier documents have changed since they were delivered; see tables/superseded.csv.")
	}
	if r.Escaped > 0 {
		line("The load files hold %s in an escaped form; see tables/escapes.csv.", plural(r.Escaped, "value"))
	}
	if r.Outcome == handover.Resumed {
		line("It keeps the settings and the documents that it began with. Deliver again for anything newer.")
	}
	line("Load file: %s", filepath.Join(out, volume.LoadFile(r.Delivery)))
	line("Report:    %s", filepath.Join(out, volume.ReportFile))
	return b.String()
}

// optionFlags set the options of a delivery, each only if it is given.
type optionFlags struct {
	set   *pflag.FlagSet
	given options.Options
	apply map[string]func(*options.Options)
}

// bindOption declares a flag for the option that field picks out.
func bindOption[T any](f *optionFlags, declare func(*T, string, T, string), name, usage string, field func(*options.Options) *T) {
	declare(field(&f.given), name, *field(&f.given), usage)
	f.apply[name] = func(t *options.Options) { *field(t) = *field(&f.given) }
}

// newOptionFlags declares the flags that decide what is culled.
func newOptionFlags(set *pflag.FlagSet) *optionFlags {
	f := &optionFlags{set: set, given: options.Default(), apply: map[string]func(*options.Options){}}
	bindOption(f, set.StringVar, "dedupe", "the `scope` of duplicates: global, custodian or none", func(t *options.Options) *string { return (*string)(&t.Dedupe) })
	bindOption(f, set.StringSliceVar, "custodian-order", "the `custodians` whose copy is kept first, separated by commas", func(t *options.Options) *[]string { return &t.Custodians })
	bindOption(f, set.StringVar, "nsrl", "a `file` of known system files: RDS v3, NSRLFile.txt or plain digests", func(t *options.Options) *string { return &t.SystemFiles })
	bindOption(f, set.StringVar, "from", "the first day to keep, as `YYYY-MM-DD`; undated documents are kept", func(t *options.Options) *string { return &t.From })
	bindOption(f, set.StringVar, "to", "the last day to keep, as `YYYY-MM-DD`", func(t *options.Options) *string { return &t.To })
	bindOption(f, set.StringVar, "time-zone", "the matter's time `zone`, such as America/New_York", func(t *options.Options) *string { return &t.TimeZone })
	return f
}

// addLayout declares the flags that decide how a volume is written.
func (f *optionFlags) addLayout() {
	set := f.set
	bindOption(f, set.StringVar, "prefix", "the `letters` before each control number", func(t *options.Options) *string { return &t.Prefix })
	bindOption(f, set.StringVar, "format", "the load file's `format`: dat or csv", func(t *options.Options) *string { return (*string)(&t.Format) })
	bindOption(f, set.StringSliceVar, "fields", "the `columns` in order, each Field or Heading=Field; default stands for the usual 35", func(t *options.Options) *[]string { return &t.Fields })
	bindOption(f, set.BoolVar, "bom", "begin the load file with a byte order mark; --bom=false for Nuix", func(t *options.Options) *bool { return &t.BOM })
	bindOption(f, set.StringVar, "date-format", "the `order` of YYYY, MM and DD", func(t *options.Options) *string { return &t.DateFormat })
	bindOption(f, set.StringVar, "path-prefix", "the `text` before each native's and text's path", func(t *options.Options) *string { return &t.PathPrefix })
}

func (f *optionFlags) changedBesides(allowed string) bool {
	for name := range f.apply {
		if name != allowed && f.set.Changed(name) {
			return true
		}
	}
	return false
}

// over returns t with the flags that were given.
func (f *optionFlags) over(t options.Options) (_ options.Options, err error) {
	for name, apply := range f.apply {
		if f.set.Changed(name) {
			apply(&t)
		}
	}
	// The next delivery may be run from another folder.
	if t.SystemFiles != "" {
		if t.SystemFiles, err = filepath.Abs(t.SystemFiles); err != nil {
			return t, err
		}
	}
	_, err = volume.NewLayout(t)
	return t, err
}

func (a *app) deliverCommands() []*cobra.Command {
	return []*cobra.Command{a.itemsCommand(), a.reportCommand(), a.deliverCommand()}
}
