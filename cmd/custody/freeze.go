package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"custody/shared/evidence"
	"custody/shared/matter/host"
	"custody/shared/pipeline"
)

func parseLanes(names []string) (lanes []evidence.Lane, err error) {
	for _, name := range names {
		if !slices.Contains(evidence.Lanes(), evidence.Lane(name)) {
			return nil, usagef("%q is none of the lanes %v", name, evidence.Lanes())
		}
		lanes = append(lanes, evidence.Lane(name))
	}
	return lanes, nil
}

func (a *app) freezeCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "freeze --matter M", Short: "Stop taking work until custody resume",
		Long: "Freeze stops the workers from taking more work. It spends no attempts and loses nothing.",
	}
	names, reason := c.Flags().StringSlice("lane", nil, fmt.Sprintf("freeze only this `lane`, one of %v", evidence.Lanes())), reasonFlag(c)
	return a.command(c, func(ctx context.Context, _ []string) error {
		lanes, err := parseLanes(*names)
		if err != nil {
			return err
		}
		if len(lanes) == 0 {
			lanes = evidence.Lanes()
		}
		return a.operate(ctx, host.MayCreate, func(_ *session, p *pipeline.Operator) error {
			if err := p.Freeze(ctx, lanes, cmp.Or(*reason, "An operator froze it.")); err != nil {
				return err
			}
			_, err := fmt.Fprintf(a.stdout, "Frozen until custody resume: %s.\n", strings.Trim(fmt.Sprint(lanes), "[]"))
			return err
		})
	})
}

func (a *app) resumeCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "resume --matter M", Short: "Lift halts and freezes",
		Long: `Resume lifts every halt and freeze, or those named. Quarantined files stay quarantined.
In an embedded matter it also finishes whatever work an interrupted command left.`,
	}
	names := c.Flags().StringSlice("lane", nil, "lift only this `lane`'s freeze")
	collections := c.Flags().StringArray("collection", nil, "lift only the halt of the collection of this `name`")
	reason, wait := reasonFlag(c), waitFlag(c)
	return a.working(c, func(ctx context.Context, _ []string) error {
		lanes, err := parseLanes(*names)
		if err != nil {
			return err
		}
		return a.act(ctx, *wait, func(ctx context.Context, _ *session, p *pipeline.WorkList) (_ string, err error) {
			if len(lanes)+len(*collections) == 0 {
				lanes = evidence.Lanes()
				if *collections, err = p.Collections(ctx); err != nil {
					return "", err
				}
			}
			lifted, err := p.Operator().Resume(ctx, lanes, *collections, *reason)
			if len(lifted) == 0 {
				return "Nothing was halted or frozen.", err
			}
			return "Resumed " + strings.Join(lifted, ", ") + ".", err
		})
	})
}
