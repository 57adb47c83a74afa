package handover_test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"custody/shared/handover"
	"custody/shared/handover/deliveries"
	"custody/shared/handover/handovertest"
	"custody/shared/handover/loadfile/loadfiletest"
	"custody/shared/handover/options"
)

// A fixture is a matter with a folder for its volumes.
type fixture struct {
	*handovertest.Matter
	dir string
}

type item = handovertest.Item

var (
	file    = handovertest.File
	archive = handovertest.Archive
	mail    = handovertest.Mail
)

func (f *fixture) open() *handover.Snapshot {
	history, err := deliveries.Load(f.T.Context(), f.Table)
	f.Must(err)
	c, err := handover.Open(f.T.Context(), f.Matter.Matter, "test", history)
	f.Must(err)
	return c
}

func (f *fixture) order(out string, edits ...func(*options.Options)) handover.Order {
	order := handover.Order{Out: filepath.Join(f.dir, out), Options: options.Default(), Actor: "test"}
	for _, edit := range edits {
		edit(&order.Options)
	}
	return order
}

func (f *fixture) deliver(out string, edits ...func(*options.Options)) *handover.Result {
	f.T.Helper()
	result, err := f.open().Deliver(f.T.Context(), f.order(out, edits...))
	f.Must(err)
	return result
}

func (f *fixture) read(name string) string {
	f.T.Helper()
	data, err := os.ReadFile(filepath.Join(f.dir, filepath.FromSlash(strings.ReplaceAll(name, `\`, "/"))))
	f.Must(err)
	return string(data)
}

type row = map[string]string

// rows reads a load file or a table with the independent parser.
func (f *fixture) rows(name string) []row {
	f.T.Helper()
	parse := loadfiletest.ParseDAT
	if strings.HasSuffix(name, ".csv") {
		parse = loadfiletest.ParseCSV
	}
	lines, err := parse(f.read(name))
	f.Must(err)
	var rows []row
	for _, line := range lines[1:] {
		r := row{}
		for i, heading := range lines[0] {
			r[heading] = line[i]
		}
		rows = append(rows, r)
	}
	return rows
}

// expect compares a load file or a table with want, in the columns that each wanted row has.
func (f *fixture) expect(name string, want ...row) {
	f.T.Helper()
	got := f.rows(name)
	for i := range min(len(got), len(want)) {
		maps.DeleteFunc(got[i], func(column, _ string) bool {
			_, wanted := want[i][column]
			return !wanted
		})
	}
	if !slices.EqualFunc(got, want, maps.Equal) {
		f.T.Fatalf("%s has:\n%q\nwant:\n%q", name, got, want)
	}
}
