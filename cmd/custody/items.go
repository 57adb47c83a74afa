package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"custody/shared/audit/manifest"
	"custody/shared/evidence"
	"custody/shared/handover/lookup"
	"custody/shared/matter/host"
)

func (a *app) itemsCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "items --matter M", Short: "Print one line of JSON for each item",
		Long: `Items prints every column of every item. Each filter can be given several times, for the items that have
any of its values. An item must pass all the filters that are given.`,
		Example: `  custody items --matter ./acme --custodian smith --exception encrypted`,
	}
	flags := c.Flags()
	text := flags.Bool("text", false, `add each item's text, as "text"`)
	out := flags.String("out", "", "write to this `file`, as UTF-8 whatever the console's code page")
	var filter lookup.Filter
	flags.StringArrayVar(&filter.Collections, "collection", nil, "only the items of the collection with this `name`")
	flags.StringArrayVar(&filter.Custodians, "custodian", nil, "only the items of the custodian with this `name`")
	flags.StringArrayVar(&filter.Paths, "path", nil, "only the items at or below this `path`")
	flags.StringSliceVar(&filter.Families, "family", nil, "only the members of the family with this `id`")
	flags.StringSliceVar(&filter.Kinds, "kind", nil, "only the items of this `kind`, such as email")
	flags.StringSliceVar(&filter.Statuses, "status", nil, "only the items with this `status`, such as quarantined")
	flags.StringSliceVar(&filter.Exceptions, "exception", nil, "only the items with this exception `code`, such as encrypted")
	return a.command(c, func(ctx context.Context, _ []string) error {
		if err := filter.Validate(); err != nil {
			return usageError{err}
		}
		return a.with(ctx, host.MustExist, func(s *session) error {
			if *out == "" {
				return a.writeItems(ctx, s, a.stdout, &filter, *text)
			}
			if err := checkOutput(s, *out); err != nil {
				return err
			}
			file, err := os.Create(*out)
			if err != nil {
				return err
			}
			return errors.Join(a.writeItems(ctx, s, file, &filter, *text), file.Close())
		})
	})
}

func (a *app) writeItems(ctx context.Context, s *session, w io.Writer, filter *lookup.Filter, text bool) error {
	if filter.Empty() {
		return manifest.WriteItems(ctx, w, s.Matter, text)
	}
	found := false
	err := manifest.WriteSome(ctx, w, s.Matter, text, func(r *evidence.Record) bool {
		keep := filter.Keeps(r)
		found = found || keep
		return keep
	})
	if err == nil && !found {
		fmt.Fprintln(a.stderr, "No item passes the filters.")
	}
	return err
}
