package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"custody/shared/evidence"
	"custody/shared/extract/image/raster"
	"custody/shared/extract/readers"
	"custody/shared/matter/host"
	"custody/shared/matter/settings"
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

func (a *app) configCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "config [NAME=VALUE]... --matter M", Short: "Show or change limits, timeouts and thresholds", Args: cobra.ArbitraryArgs,
		Long:    "Config shows the matter's settings, or changes them with an audit event. Workers follow within seconds.",
		Example: "  custody config parser.time=5m readers.off=rar --matter ./acme",
	}
	reset := c.Flags().StringSlice("reset", nil, "put the setting of this `name` back to its default")
	asJSON := c.Flags().Bool("json", false, "show the settings as JSON")
	return a.command(c, func(ctx context.Context, args []string) error {
		changes, err := parseChanges(args, *reset)
		if err != nil {
			return usageError{err}
		}
		changing := len(changes)+len(*reset) > 0
		show := func(p *pipeline.WorkList) error {
			controls, err := p.Controls(ctx)
			if err != nil {
				return err
			}
			list := slices.DeleteFunc(controls.Settings.List(), func(s settings.Setting) bool {
				_, changed := changes[s.Name]
				return changing && !changed && !slices.Contains(*reset, s.Name)
			})
			return a.showSettings(list, *asJSON)
		}
		if !changing {
			return a.with(ctx, host.MustExist, func(s *session) error { return show(s.reader()) })
		}
		return a.operate(ctx, host.MayCreate, func(_ *session, p *pipeline.Operator) error {
			if err := p.Configure(ctx, changes, *reset); err != nil {
				return err
			}
			return show(p.WorkList)
		})
	})
}

func parseChanges(args, reset []string) (map[string]string, error) {
	changes := map[string]string{}
	for _, arg := range args {
		name, value, ok := strings.Cut(arg, "=")
		if !ok {
			return nil, fmt.Errorf("%q is not NAME=VALUE", arg)
		}
		changes[strings.TrimSpace(name)] = value
	}
	trial, err := settings.Embedded().With(changes)
	if err != nil {
		return nil, err
	}
	for _, name := range reset {
		if !slices.ContainsFunc(trial.List(), func(s settings.Setting) bool { return s.Name == name }) {
			return nil, fmt.Errorf("there is no setting %q", name)
		}
	}
	// Drawing pages is no reader, but it can be switched off in the same way.
	known := []string{raster.Name}
	for _, format := range readers.All() {
		known = append(known, format.Name)
	}
	slices.Sort(known)
	for _, name := range trial.ReadersOff {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("there is no reader %q; the readers are %s", name, strings.Join(slices.Compact(known), ", "))
		}
	}
	return changes, nil
}

func (a *app) showSettings(list []settings.Setting, asJSON bool) error {
	if asJSON {
		values := map[string]string{}
		for _, setting := range list {
			values[setting.Name] = setting.Value.String()
		}
		encoder := json.NewEncoder(a.stdout)
		encoder.SetIndent("", "  ")
		return encoder.Encode(values)
	}
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	for _, setting := range list {
		fmt.Fprintf(table, "%s=%s\t%s\n", setting.Name, setting.Value, setting.Meaning)
	}
	return table.Flush()
}
