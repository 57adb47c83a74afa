package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"custody/shared/analysis/search"
	"custody/shared/analysis/search/query"
	"custody/shared/audit/reconcile"
	"custody/shared/evidence"
	"custody/shared/handover"
	"custody/shared/handover/options"
	"custody/shared/handover/report"
	"custody/shared/matter/host"
)

func (a *app) searchCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "search --matter M ('QUERY' | --terms FILE --out DIR)", Short: "Run search terms, and write a hit report",
		Long: `Search runs terms in dtSearch's syntax over the documents that the culling settings leave for review.
With one query it prints each hit among the words around it. With --out it writes a hit report: a page
and tables that can go to the other side, and a folder named private that names the documents.
It changes nothing in the matter. A setting that is not given is as it was for the last delivery.

  price fixing            a phrase              contract*  sm?th  n===   wildcards
  a AND b OR c            a AND (b OR c)        apply~                   other forms of a word
  a W/5 b   a PRE/5 b     within 5 words        app%ly                   one character may differ
  a AND NOT b             a NOT W/5 b`,
		Example: `  custody search --matter ./acme 'price W/5 fix*'
  custody search --matter ./acme --terms terms.txt --out ./hits --from 2021-01-01`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 1 {
				return fmt.Errorf("put the whole query in quotes, as in '%s'", strings.Join(args, " "))
			}
			return nil
		},
	}
	out := c.Flags().String("out", "", "a `folder` for the hit report")
	flags := newOptionFlags(c.Flags())
	c.Flag("terms").Usage = "a `file` of search terms, one a line"
	return a.command(c, func(ctx context.Context, args []string) error {
		if (len(args) == 1) == (flags.termsFile != "") {
			return usagef("give either one query, or --terms a file of them")
		}
		if flags.termsFile != "" && *out == "" {
			return usagef("give --out a folder for the hit report")
		}
		list := new(search.List)
		for _, text := range args {
			term, err := query.Parse(text)
			if err != nil {
				return usagef("the query cannot be understood: %w", err)
			}
			list.Terms = append(list.Terms, term)
		}
		return a.with(ctx, host.MustExist, func(s *session) error {
			return a.withSnapshot(ctx, s, flags, *out, func(snapshot *handover.Snapshot, o options.Options) error {
				if *out == "" {
					return a.printHits(ctx, snapshot, o, list.Terms[0])
				}
				return a.saveHitReport(ctx, snapshot, o, cmp.Or(flags.terms, list), *out)
			})
		})
	})
}

func (a *app) printHits(ctx context.Context, snapshot *handover.Snapshot, o options.Options, term *query.Term) error {
	fmt.Fprintln(a.stderr, "Searching for", evidence.Printable(term.String()))
	out := bufio.NewWriter(a.stdout)
	hits, err := snapshot.Find(ctx, o, term, func(hit handover.Hit) error {
		r := hit.Record
		fmt.Fprintln(out, cmp.Or(hit.Number, string(r.ItemID)), evidence.Printable(r.Collection+"/"+r.Path))
		for _, excerpt := range hit.Excerpts {
			fmt.Fprintln(out, "   ", evidence.Printable(excerpt))
		}
		if hit.More > 0 {
			fmt.Fprintf(out, "    and %s\n", plural(hit.More, "more hit"))
		}
		return out.Flush()
	})
	if err != nil {
		return err
	}
	return a.summariseSearch(a.stderr, snapshot.Reconciliation, o, hits)
}

func (a *app) saveHitReport(ctx context.Context, snapshot *handover.Snapshot, o options.Options, list *search.List, out string) error {
	hits, err := snapshot.SaveHitReport(ctx, o, list, out)
	if err != nil {
		return err
	}
	fmt.Fprintf(a.stdout, "%10s %12s %10s  %s\n", "Documents", "With family", "Unique", "Term, as understood")
	for i, c := range hits.All.Terms {
		fmt.Fprintf(a.stdout, "%10s %12s %10s  %s\n",
			humanize.Comma(c.Documents), humanize.Comma(c.WithFamily), humanize.Comma(c.Unique), evidence.Printable(list.Terms[i].String()))
	}
	status := a.summariseSearch(a.stdout, snapshot.Reconciliation, o, hits)
	_, err = fmt.Fprintln(a.stdout, "Report:", filepath.Join(out, report.HitsPage))
	return cmp.Or(err, status)
}

// summariseSearch says what was searched, and returns the command's exit status.
func (a *app) summariseSearch(w io.Writer, state *reconcile.Report, o options.Options, hits *report.Hits) error {
	all := hits.All
	o.Terms = nil
	o.InclusiveOnly = false
	fmt.Fprintf(w, "Hits in %s of %s, and %s with their families. Not fully searchable: %s.\nSettings: %s.\n",
		humanize.Comma(all.Any.Documents), plural(all.Searched, "document"), humanize.Comma(all.Any.WithFamily),
		humanize.Comma(all.Unsearchable), evidence.Printable(o.Summary()))
	if state.State == reconcile.Done || state.State == reconcile.InReview {
		return nil
	}
	fmt.Fprintln(a.stderr, "custody: some of the matter may not have been searched.", state.Summary())
	if state.State == reconcile.Problem {
		return exitCustody
	}
	return exitFailure
}
