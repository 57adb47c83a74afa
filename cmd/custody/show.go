package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"unicode"

	"github.com/spf13/cobra"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"

	"custody/shared/analysis"
	"custody/shared/evidence"
	"custody/shared/handover/lookup"
	"custody/shared/matter/host"
	"custody/shared/production"
)

func (a *app) showCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "show NAME --matter M [--text | --native FILE]", Short: "Show one item: its fields, family and history",
		Long: `Show finds one item by its id, its path (with or without its collection), its control number or any of
its Bates numbers. It changes nothing in the matter.`,
		Example: `  custody show ACME00000042 --matter ./acme
  custody show smith/inbox.pst --matter ./acme --native ./inbox.pst`,
		Args: arguments("the item's id, path, control number or Bates number"),
	}
	text := c.Flags().Bool("text", false, "print its text, and nothing else")
	native := c.Flags().String("native", "", "write its bytes to this new `file`")
	c.MarkFlagsMutuallyExclusive("text", "native")
	return a.command(c, func(ctx context.Context, args []string) error {
		if c.Flags().Changed("native") && *native == "" {
			return usagef("give --native a file to write")
		}
		return a.with(ctx, host.MustExist, func(s *session) error {
			if err := checkOutput(s, *native); err != nil {
				return err
			}
			item, err := findItem(ctx, s, args[0])
			switch {
			case err != nil:
			case *text:
				err = a.showText(ctx, s, item)
			case *native != "":
				a.warnOfStatus(item)
				err = item.SaveNative(ctx, *native)
			default:
				err = item.Describe(ctx, a.stdout)
			}
			return a.routeHandover(err)
		})
	})
}

func findItem(ctx context.Context, s *session, name string) (*lookup.Item, error) {
	item, err := lookup.Find(ctx, s.Matter, name)
	if !errors.Is(err, lookup.ErrNotFound) {
		return item, err
	}
	id, batesErr := production.FindBates(ctx, s.Matter, name)
	if errors.Is(batesErr, production.ErrNoSuchBates) {
		return nil, err
	} else if batesErr != nil {
		return nil, batesErr
	}
	return lookup.Find(ctx, s.Matter, string(id))
}

func (a *app) showText(ctx context.Context, s *session, item *lookup.Item) error {
	a.warnOfStatus(item)
	if item.TextSHA256 == "" {
		fmt.Fprintln(a.stderr, "The item has no text.")
	}
	return analysis.ReadText(ctx, s, item.Record, func(text io.Reader) error {
		if a.toTerminal {
			// A document must not be able to command the terminal.
			text = transform.NewReader(text, runes.Remove(runes.Predicate(isCommand)))
		}
		_, err := io.Copy(a.stdout, text)
		return err
	})
}

func isCommand(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }

// warnOfStatus says why an item's text or bytes may not be what they seem.
func (a *app) warnOfStatus(item *lookup.Item) {
	if item.Status != evidence.Extracted {
		fmt.Fprintln(a.stderr, evidence.Printable(fmt.Sprintf("The item's status is %s. %s", item.Status, item.Detail)))
	}
	if item.Withdrawn != "" {
		fmt.Fprintln(a.stderr, "The item's collection has been withdrawn.")
	}
}
