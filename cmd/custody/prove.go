package main

import (
	"context"

	"github.com/spf13/cobra"

	"custody/shared/matter/host"
	"custody/shared/proof"
	"custody/shared/proof/census"
)

func (a *app) proofOptions(ctx context.Context, s *session) (proof.Options, error) {
	actor, err := s.host.Actor(ctx)
	return proof.Options{Actor: actor, Sealer: a.exportOptions()}, err
}

// proveProduction returns the hook by which a production gets its proof.
func (a *app) proveProduction(s *session) func(ctx context.Context, dir string) error {
	return func(ctx context.Context, dir string) error {
		options, err := a.proofOptions(ctx, s)
		if err != nil {
			return err
		}
		_, err = proof.WriteForProduction(ctx, s.Matter, dir, options)
		return err
	}
}

func (a *app) proveCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "prove --matter M --out DIR", Short: "Write a receipt that can be served, or open some of its lines",
		Long: `Prove writes a receipt: a signed census with one line for each item, which commits to every
item and reveals none. Serve it early, and the other side can check that each later
production still accounts for everything in it.

With --open it also reveals the path, size, digests and Message-ID of the lines that FILE
names, one on each line: a token from the census, an MD5, SHA-1 or SHA-256, or a Message-ID.`,
		Example: `  custody prove --matter ./acme --out ./receipt
  custody prove --matter ./acme --open picked.csv --out ./opening`,
	}
	out := c.Flags().String("out", "", "a new or empty `folder` for the proof")
	open := c.Flags().String("open", "", "a `file` that names the lines to reveal")
	return a.command(c, func(ctx context.Context, _ []string) (err error) {
		if *out == "" {
			return usagef("give --out a new or empty folder for the proof")
		}
		var request *census.Request
		if c.Flags().Changed("open") {
			if request, err = census.ReadRequest(*open); err != nil {
				return err
			}
		}
		return a.with(ctx, host.MustExist, func(s *session) error { return a.prove(ctx, s, *out, request) })
	})
}

func (a *app) prove(ctx context.Context, s *session, dir string, request *census.Request) error {
	if err := s.host.CheckOutput(dir); err != nil {
		return err
	}
	options, err := a.proofOptions(ctx, s)
	if err != nil {
		return err
	}
	var result *proof.Result
	if request == nil {
		result, err = proof.WriteReceipt(ctx, s.Matter, dir, options)
	} else {
		result, err = proof.WriteOpening(ctx, s.Matter, dir, request, options)
	}
	if err != nil {
		return err
	}
	return result.WriteSummary(a.stdout, dir)
}
