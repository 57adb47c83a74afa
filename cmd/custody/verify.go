package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"custody/shared/audit/seal"
	"custody/shared/audit/verify"
	"custody/shared/matter/host"
)

func (a *app) verifyCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "verify DIR --key FILE", Short: "Check an export against a public key, offline", Args: arguments("the export's folder"),
		Long: `Verify checks an export's signature, its log's tree, every file and every row, and names each
problem. It needs no network and no matter, unless --read-data asks it to hash the stored
evidence again. It exits 3 on any problem.`,
		Example: `  custody verify ./export --key acme.key
  custody verify ./export --key acme.key --since ./earlier/checkpoint
  custody verify ./export --key acme.key --matter ./acme --read-data`,
	}
	keyFile := c.Flags().String("key", "", "the `file` that holds what custody key printed")
	since := c.Flags().String("since", "", "an earlier export's `checkpoint`, whose history must be intact")
	readData := c.Flags().Bool("read-data", false, "hash the matter's stored evidence again")
	return a.command(c, func(ctx context.Context, args []string) (err error) {
		switch {
		case *keyFile == "":
			return usagef("give --key the file that holds the matter's public key")
		case *readData != (a.matterName != ""):
			return usagef("--read-data and --matter go together")
		}
		options := verify.Options{Problem: func(line string) { fmt.Fprintln(a.stdout, line) }}
		if options.Key, err = seal.ReadKeyFile(*keyFile); err != nil {
			return err
		}
		if *since != "" {
			checkpoint, err := seal.ReadCheckpointFile(*since)
			if err != nil {
				return err
			}
			options.Since = &checkpoint
		}
		check := func() error {
			result, err := verify.Folder(ctx, args[0], options)
			if err != nil {
				return err
			}
			fmt.Fprint(a.stdout, result.Summary())
			if result.Problems > 0 {
				return exitCustody
			}
			return nil
		}
		if !*readData {
			return check()
		}
		return a.with(ctx, host.Unchecked, func(s *session) error {
			options.Data = s.Matter
			return check()
		})
	})
}
