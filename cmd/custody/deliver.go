package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"custody/shared/audit/reconcile"
	"custody/shared/evidence"
	"custody/shared/handover"
	"custody/shared/handover/cull"
	"custody/shared/handover/options"
	"custody/shared/handover/report"
	"custody/shared/handover/volume"
	"custody/shared/matter/host"
)

func (a *app) deliverCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "deliver --matter M --out DIR", Short: "Write a volume for a review platform, with counsel's report",
		Long: `Deliver culls the matter by whole families, numbers what is left, and writes a load file, natives,
text and a report. Control numbers never change: the next delivery holds only what is new, with an
overlay for documents whose custodians, hits or threads have changed. A setting that is not given is
as it was last time, and an empty one, as in --terms '', is cleared.

To try settings without fixing any number, use custody report.`,
		Example: `  custody deliver --matter ./acme --out ./vol1 --prefix ACME --time-zone America/New_York
  custody deliver --matter ./acme --out ./vol2 --terms terms.txt --fields full`,
	}
	out := c.Flags().String("out", "", "the `folder` that is to be the volume")
	again := c.Flags().Int("again", 0, "write the earlier delivery with this `number` once more")
	flags := newOptionFlags(c.Flags())
	flags.addThreading()
	flags.addLayout()
	return a.command(c, func(ctx context.Context, _ []string) error {
		if *out == "" {
			return usagef("give --out a folder for the volume")
		}
		if c.Flags().Changed("again") && (*again < 1 || flags.changedBesides("nsrl")) {
			return usagef("--again takes a delivery's number, from 1, and keeps that delivery's settings")
		}
		return a.with(ctx, host.MustExist, func(s *session) error {
			return a.withSnapshot(ctx, s, flags, *out, func(snapshot *handover.Snapshot, o options.Options) error {
				return a.deliver(ctx, s, snapshot, handover.Order{Out: *out, Options: o, Again: *again})
			})
		})
	})
}

func (a *app) deliver(ctx context.Context, s *session, snapshot *handover.Snapshot, order handover.Order) (err error) {
	if order.Actor, err = s.host.Actor(ctx); err != nil {
		return err
	}
	result, err := snapshot.Deliver(ctx, order)
	if errors.Is(err, handover.ErrNotReady) {
		return a.refuseDelivery(snapshot.Reconciliation)
	} else if err != nil {
		if volume.HasKeptFiles(order.Out) {
			fmt.Fprintln(a.stderr, "custody: the volume is not finished. The same command goes on from the files that were written.")
		}
		return err
	}
	if err := s.Seal(ctx); err != nil {
		return err
	}
	_, err = fmt.Fprint(a.stdout, describeDelivery(result, order.Out))
	return err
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
	line := func(applies bool, format string, args ...any) {
		if applies {
			fmt.Fprintln(&b, evidence.Printable(fmt.Sprintf(format, args...)))
		}
	}
	contents := "no new documents"
	if r.Range.Count > 0 {
		contents = fmt.Sprintf("%s, %s", plural(r.Range.Count, "document"), r.Range)
	}
	verb := map[handover.Outcome]string{
		handover.Fresh:    "Delivered",
		handover.Resumed:  "Finished the interrupted",
		handover.Repeated: "Wrote another copy of",
		handover.Present:  "Already delivered",
	}[r.Outcome]
	o := r.Options
	w := &r.Waterfall
	line(true, "%s %s: %s.", verb, r.Volume(), contents)
	line(true, "In the whole matter: %s, and %s for review. Left out: %s.",
		plural(w.Total().Items, "item"), plural(w.Review().Items, "document"), describeLeftOut(w))
	line(true, "Settings: %s.", o.Summary())
	line(r.ZoneAssumed > 0, "Documents whose times had no zone, and were taken as UTC: %d.", r.ZoneAssumed)
	line(r.ChatsZoneAssumed > 0, "Chats among them: %d. To mend those, set chat.zone with custody config, and retry each export.",
		r.ChatsZoneAssumed)
	line(r.SystemFiles != nil, "System files are those on %s.", r.SystemFiles)
	line(o.From+o.To != "" && !o.SkipUndated, "Undated documents are kept.")
	line(r.Unsearchable > 0 && !o.SkipUnsearchable, "Families with no hit that could not be searched in full are kept: %d.", r.Unsearchable)
	line(r.Unsearchable > 0 && o.SkipUnsearchable, "Families with no hit that could not be searched in full are left out: %d.", r.Unsearchable)
	line(r.ListedAndLeftOut > 0, "Families on the list that another step leaves out, or that are opened containers: %d.", r.ListedAndLeftOut)
	line(w.Beyond.Items > 0, "These settings would leave out %s delivered before.", plural(w.Beyond.Items, "document"))
	line(r.Overlaid > 0 && r.Corrected == 0, "The overlay updates %s that gained a custodian.", plural(r.Overlaid, "earlier document"))
	line(r.Corrected > 0, "The overlay updates %s whose custodians, hits or threads have changed.", plural(r.Overlaid, "earlier document"))
	line(r.Superseded > 0, "Some earlier documents have changed since they were delivered; see tables/superseded.csv.")
	line(r.Escaped > 0, "The load files hold %s in an escaped form; see tables/escapes.csv.", plural(r.Escaped, "value"))
	line(r.Outcome == handover.Resumed, "It keeps the settings and the documents that it began with. Deliver again for anything newer.")
	b.WriteString(r.Sidecars)
	line(true, "Load file: %s", filepath.Join(out, volume.LoadFile(r.Delivery)))
	line(true, "Report:    %s", filepath.Join(out, volume.ReportFile))
	return b.String()
}

func describeLeftOut(w *report.Waterfall) string {
	parts := []string{
		plural(w.Fates[cull.Container].Items, "container"),
		plural(w.Fates[cull.System].Items, "system file"),
		plural(w.Fates[cull.Duplicate].Items, "duplicate"),
		humanize.Comma(w.Fates[cull.Outside].Items) + " outside the dates",
		humanize.Comma(w.Fates[cull.Withheld].Items) + " quarantined or missing",
	}
	for _, rare := range []struct {
		fate cull.Fate
		text string
	}{
		{cull.Withdrawn, "withdrawn"},
		{cull.Superseded, "superseded"},
		{cull.Undated, "undated"},
		{cull.Filtered, "of other custodians or kinds"},
		{cull.NotListed, "not on the list"},
		{cull.InlinePicture, "inline"},
		{cull.NoHit, "with no hit"},
		{cull.Covered, "not inclusive"},
	} {
		if count := w.Fates[rare.fate].Items; count > 0 {
			parts = append(parts, humanize.Comma(count)+" "+rare.text)
		}
	}
	return strings.Join(parts, ", ")
}
