package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"custody/shared/handover"
	"custody/shared/handover/volume"
	"custody/shared/matter/host"
)

func (a *app) reportCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "report --matter M [--out DIR]", Short: "Write counsel's report, and deliver nothing",
		Long: `Report writes the page that a delivery with these settings would have, less the control numbers
that it would give. It changes nothing in the matter. It exits 3 on a custody problem, which the
page then names.`,
		Example: `  custody report --matter ./acme --out ./report --from 2021-01-01 --to 2023-12-31`,
	}
	out := c.Flags().String("out", "", "a `folder` for the page and its tables, or an .html file (default: the page to standard output)")
	flags := newOptionFlags(c.Flags())
	return a.command(c, func(ctx context.Context, _ []string) error {
		return a.with(ctx, host.MustExist, func(s *session) error {
			hand, agreed, err := a.openSnapshot(ctx, s, flags)
			if err != nil {
				return err
			}
			file, tables, err := prepareReport(*out)
			if err != nil {
				return err
			}
			// A page is short however large the matter, and half of one would mislead.
			var page bytes.Buffer
			if err := replaceTables(tables, func(dir string) error { return hand.Report(ctx, agreed, &page, dir) }); errors.Is(err, handover.ErrUnknown) {
				return usageError{err}
			} else if err != nil {
				return err
			}
			if file == "" {
				_, err = page.WriteTo(a.stdout)
			} else if err = os.WriteFile(file, page.Bytes(), 0o666); err == nil {
				_, err = fmt.Fprintln(a.stdout, file)
			}
			if err != nil {
				return err
			}
			fmt.Fprintln(a.stderr, hand.Reconciliation.Summary())
			return statusOf(hand.Reconciliation)
		})
	})
}

// prepareReport makes the folders that --out asks for, and returns where the page
// and the tables go.
func prepareReport(out string) (page, tables string, err error) {
	if out == "" {
		return "", "", nil
	}
	page, folder := out, filepath.Dir(out)
	if extension := strings.ToLower(filepath.Ext(out)); extension != ".html" && extension != ".htm" {
		page, tables = filepath.Join(out, volume.ReportFile), filepath.Join(out, volume.TablesFolder)
		folder = tables
	}
	if filepath.Base(page) == volume.ReportFile && volume.Finished(filepath.Dir(page)) {
		return "", "", fmt.Errorf("%q is a delivered volume, whose own report must stay as it is; choose another folder", filepath.Dir(page))
	}
	return page, tables, os.MkdirAll(folder, 0o777)
}

// replaceTables changes a folder's tables only if write succeeds, since empty ones
// beside an earlier page would pass for a matter without exceptions.
func replaceTables(folder string, write func(dir string) error) error {
	if folder == "" {
		return write("")
	}
	staging, err := os.MkdirTemp(folder, "unfinished-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(staging)
	if err := write(staging); err != nil {
		return err
	}
	tables, err := os.ReadDir(staging)
	for _, table := range tables {
		err = errors.Join(err, os.Rename(filepath.Join(staging, table.Name()), filepath.Join(folder, table.Name())))
	}
	return err
}
