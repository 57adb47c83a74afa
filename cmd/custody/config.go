package main

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"custody/shared/extract/image/raster"
	"custody/shared/extract/readers"
	"custody/shared/matter/host"
	"custody/shared/matter/settings"
	"custody/shared/pipeline"
)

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
