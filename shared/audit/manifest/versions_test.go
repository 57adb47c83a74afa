package manifest_test

import (
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"custody/shared/audit/export"
	"custody/shared/audit/export/exporttest"
	"custody/shared/audit/manifest"
	"custody/shared/audit/reconcile"
	"custody/shared/audit/verify"
	"custody/shared/backend/ledger"
	"custody/shared/evidence"
)

func TestAnExportIsVerifiedByTheColumnsOfItsOwnFormat(t *testing.T) {
	for _, test := range []struct {
		name     string
		since    int
		problems []string
	}{
		{name: "a column of a later format", since: evidence.Format + 1},
		{
			name: "a column slipped into the export's format", since: evidence.Format,
			problems: []string{"items/000000.parquet: it cannot be read as Parquet: its columns are not those of the format"},
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			matter, dir := exporttest.New(t), t.TempDir()
			matter.Archive("box.zip", "first", "second")
			_, err := export.ToFolder(t.Context(), matter.Matter, dir, export.Options{})
			matter.Must(err)

			manifest.AddItemColumn(t, test.since)
			var problems []string
			options := verify.Options{Key: matter.Key(), Problem: func(line string) { problems = append(problems, line) }}
			_, err = verify.Folder(t.Context(), dir, options)
			matter.Must(err)
			if !slices.Equal(problems, test.problems) {
				t.Errorf("verify found %q, want %q", problems, test.problems)
			}
		})
	}
}

// keysOf lists the JSON keys that a type has in a format, at any depth.
func keysOf(t reflect.Type, format int, prefix string) (keys []string) {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		return keysOf(t.Elem(), format, prefix)
	case reflect.Struct:
		for field := range t.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			switch {
			case !field.IsExported() || name == "-" || evidence.Since(field) > format:
			case field.Anonymous && name == "":
				keys = append(keys, keysOf(field.Type, format, prefix)...)
			default:
				keys = append(keys, prefix+name)
				keys = append(keys, keysOf(field.Type, format, prefix+name+".")...)
			}
		}
	}
	slices.Sort(keys)
	return keys
}

// A key or column that is added without its version changes what a released format means.
func TestEachReleasedFormatKeepsItsKeysAndColumns(t *testing.T) {
	for _, format := range []int{1, 2} {
		var lines []string
		lines = append(lines, keysOf(reflect.TypeFor[ledger.Event](), format, "event: ")...)
		lines = append(lines, keysOf(reflect.TypeFor[reconcile.Report](), format, "reconciliation: ")...)
		for _, column := range manifest.ItemColumns(format) {
			lines = append(lines, "items: "+column.Name+" "+string(column.Type))
		}
		for _, column := range manifest.EventColumns(format) {
			lines = append(lines, "events: "+column.Name+" "+string(column.Type))
		}
		released, err := os.ReadFile(fmt.Sprintf("testdata/format%d.txt", format))
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(strings.Split(strings.TrimSpace(string(released)), "\n"), lines); diff != "" {
			t.Errorf("format %d has changed; give what is new a since tag, as evidence.Format says:\n%s", format, diff)
		}
	}
}

func TestEachColumnIsAsOldAsItsKey(t *testing.T) {
	for format := 1; format <= evidence.Format; format++ {
		// The object version is a key of the record, and no column.
		columns := []string{"version"}
		for _, column := range manifest.ItemColumns(format) {
			columns = append(columns, column.Name)
		}
		slices.Sort(columns)
		if diff := cmp.Diff(keysOf(reflect.TypeFor[evidence.Record](), format, ""), columns); diff != "" {
			t.Errorf("format %d (-keys +columns):\n%s", format, diff)
		}
	}
}
