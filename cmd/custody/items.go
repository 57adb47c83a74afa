package main

import (
	"context"

	"github.com/spf13/cobra"

	"custody/shared/audit/manifest"
	"custody/shared/matter/host"
)

func (a *app) itemsCommand() *cobra.Command {
	c := &cobra.Command{Use: "items --matter M", Short: "Print one line of JSON for each item"}
	text := c.Flags().Bool("text", false, `add each item's text, as "text"`)
	return a.command(c, func(ctx context.Context, _ []string) error {
		return a.with(ctx, host.MustExist, func(s *session) error { return manifest.WriteItems(ctx, a.stdout, s.Matter, *text) })
	})
}
