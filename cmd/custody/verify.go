package main

import (
	"bytes"
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"custody/shared/audit/seal"
	"custody/shared/audit/verify"
	"custody/shared/matter/host"
	"custody/shared/proof/census"
	"custody/shared/proof/check"
	"custody/shared/proof/crosscheck"
)

// verifyFlags are the flags of `custody verify`.
type verifyFlags struct {
	keyFile, since string
	// These are for an export.
	readData bool
	proof    string
	// These are for a receipt, a production or an opening.
	out, changes, bates, asked string
}

func (a *app) verifyCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "verify DIR --key FILE", Short: "Check a receipt, production, opening or export against a public key, offline",
		Args: arguments("the folder to check"),
		Long: `Verify checks a folder against the matter's public key, names each problem, and exits 3 on
any. It needs no network and no matter, unless --read-data asks it to hash what is stored again.

For a receipt, a production or an opening it prints a statement of what was received and what
became of it. For an export it checks the signatures, the log's tree, every file and every row.`,
		Example: `  custody verify ./production --key acme.key --since ./receipt --out statement.html
  custody verify ./production --key acme.key --bates ABC000012
  custody verify ./opening --key acme.key --since ./production --asked picked.csv
  custody verify ./export --key acme.key --since ./earlier/checkpoint
  custody verify ./export --key acme.key --proof ./production
  custody verify ./export --key acme.key --matter ./acme --read-data`,
	}
	var f verifyFlags
	c.Flags().StringVar(&f.keyFile, "key", "", "the `file` that holds what custody key printed")
	c.Flags().StringVar(&f.since, "since", "", "an `earlier` proof, or export's checkpoint, whose history must be intact")
	c.Flags().StringVar(&f.out, "out", "", "for a proof: also write the statement to this HTML `file`")
	c.Flags().StringVar(&f.changes, "changes", "", "for a proof, with --since: list each changed line in this CSV `file`")
	c.Flags().StringVar(&f.bates, "bates", "", "for a production: trace the document with this Bates `number` back to its receipt")
	c.Flags().StringVar(&f.asked, "asked", "", "for an opening: the `file` that names the lines which were asked for")
	c.Flags().StringVar(&f.proof, "proof", "", "for an export: the `folder` of a receipt, production or opening that must agree with its log")
	c.Flags().BoolVar(&f.readData, "read-data", false, "for an export: hash everything that the matter stores again")
	return a.command(c, func(ctx context.Context, args []string) error {
		switch {
		case f.keyFile == "":
			return usagef("give --key the file that holds the matter's public key")
		case f.readData != (a.matterName != ""):
			return usagef("--read-data and --matter go together")
		}
		key, err := seal.ReadKeyFile(f.keyFile)
		if err != nil {
			return err
		}
		// An export that has had a proof's files put into it is still an export, and a damaged one.
		if check.IsProof(args[0]) && !verify.IsExport(args[0]) {
			return a.verifyProof(ctx, args[0], key, f)
		}
		return a.verifyExport(ctx, args[0], key, f)
	})
}

func (a *app) printProblem(line string) { fmt.Fprintln(a.stdout, line) }

func (a *app) verifyExport(ctx context.Context, dir string, key seal.Key, f verifyFlags) error {
	if verify.IsExport(dir) && f.out+f.changes+f.bates+f.asked != "" {
		return usagef("--out, --changes, --bates and --asked are for a receipt, a production or an opening, and %s is an export", dir)
	}
	options := verify.Options{Key: key, Problem: a.printProblem}
	var proofs []string
	if f.proof != "" {
		proofs = append(proofs, f.proof)
	}
	if f.since != "" && check.IsProof(f.since) {
		proofs = append(proofs, f.since)
	} else if f.since != "" {
		checkpoint, err := seal.ReadCheckpointFile(f.since)
		if err != nil {
			return err
		}
		options.Since = &checkpoint
	}
	if !f.readData {
		return a.checkExport(ctx, dir, options, proofs)
	}
	return a.with(ctx, host.Unchecked, func(s *session) error {
		options.Data = s.Matter
		return a.checkExport(ctx, dir, options, proofs)
	})
}

func (a *app) checkExport(ctx context.Context, dir string, options verify.Options, proofs []string) error {
	result, err := verify.Folder(ctx, dir, options)
	if err != nil {
		return err
	}
	// Nothing is called verified until everything has been.
	summary := result.Summary()
	problems := result.Problems
	for _, proof := range proofs {
		if problems > 0 {
			break
		}
		agreement, err := crosscheck.Folders(ctx, dir, proof, crosscheck.Options{Key: options.Key, Problem: a.printProblem})
		if err != nil {
			return err
		}
		problems = agreement.Problems
		if problems > 0 {
			summary = ""
		}
		summary += agreement.Summary()
	}
	fmt.Fprint(a.stdout, summary)
	if problems > 0 {
		return exitCustody
	}
	return nil
}

func (a *app) verifyProof(ctx context.Context, dir string, key seal.Key, f verifyFlags) (err error) {
	switch {
	case f.readData || f.proof != "":
		return usagef("--read-data and --proof are for an export, and %s is not one", dir)
	case f.changes != "" && f.since == "":
		return usagef("--changes needs --since")
	}
	for _, output := range []string{f.out, f.changes} {
		if err := check.CheckOutput(output, dir, f.since); err != nil {
			return err
		}
	}
	options := check.Options{Key: key, Since: f.since, Bates: f.bates, Problem: a.printProblem}
	if f.asked != "" {
		if options.Asked, err = census.ReadRequest(f.asked); err != nil {
			return err
		}
	}
	result, err := check.FolderWithChanges(ctx, dir, options, f.changes)
	if err != nil {
		return err
	}
	statement := result.Statement()
	if err := statement.WriteText(a.stdout); err != nil {
		return err
	}
	if f.out != "" {
		var page bytes.Buffer
		if err := statement.WriteHTML(&page); err != nil {
			return err
		}
		if err := os.WriteFile(f.out, page.Bytes(), 0o644); err != nil {
			return err
		}
	}
	if result.Problems > 0 {
		return exitCustody
	}
	return nil
}
