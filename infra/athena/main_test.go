package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/parquet-go/parquet-go"

	"custody/shared/audit/export"
	"custody/shared/audit/export/exporttest"
	"custody/shared/backend/store"
)

func template(t *testing.T) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("..", "..", "template.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestTheTemplateIsUpToDate(t *testing.T) {
	if current, err := generate(template(t), queries); err != nil || current != template(t) {
		t.Errorf("the columns or the queries differ from those in template.yaml; run make athena (%v)", err)
	}
}

// This goes the way that Athena does, from a table's location through the list
// that an export leaves there to the schema in a Parquet file.
func TestGlueAndParquetSchemasAreEqual(t *testing.T) {
	c := exporttest.New(t)
	c.Archive("a.zip", "b.txt")
	_, err := export.ToMatter(t.Context(), c.Matter, export.Options{})
	c.Must(err)
	read := func(key string) string {
		data, err := store.ReadAll(t.Context(), c.Exports, key)
		c.Must(err)
		return string(data)
	}
	hiveTypes := map[string]string{
		"STRING": "string", "INT(64,true)": "bigint", "BOOLEAN": "boolean", "TIMESTAMP(isAdjustedToUTC=true,unit=MILLIS)": "timestamp",
	}
	tables := regexp.MustCompile(` Location: .*\}/(.*)\n(?:.*\n)+?.*Columns:\n((?: +- .*\n)+)`).FindAllStringSubmatch(template(t), -1)
	if len(tables) != 2 {
		t.Fatalf("the template has %d tables", len(tables))
	}
	for _, table := range tables {
		content := read(strings.TrimPrefix(strings.Fields(read(table[1] + "symlink.txt"))[0], c.ExportsURL))
		file, err := parquet.OpenFile(strings.NewReader(content), int64(len(content)))
		c.Must(err)
		var stored []string
		for _, field := range file.Schema().Fields() {
			stored = append(stored, "{Name: "+field.Name()+", Type: "+hiveTypes[field.Type().String()]+"}")
		}
		if declared := regexp.MustCompile(`\{.*\}`).FindAllString(table[2], -1); !slices.Equal(declared, stored) {
			t.Errorf("at %s Glue declares\n%v\nand Parquet has\n%v", table[1], declared, stored)
		}
	}
}

func TestWhatCannotBeGeneratedIsRefused(t *testing.T) {
	if _, err := generate("Resources:\n", queries); err == nil {
		t.Error("a template without the markers was accepted")
	}
	_, err := generate(opening+closing, fstest.MapFS{"bare.sql": {Data: []byte("SELECT *\nFROM items\n")}})
	if err == nil || !strings.Contains(err.Error(), "bare.sql") {
		t.Errorf("a query without a description gave %v", err)
	}
}
