// Command athena writes the Glue tables and the named queries into template.yaml,
// from the manifest's columns and the SQL files beside it. `make athena` runs it.
package main

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"custody/shared/audit/export"
	"custody/shared/audit/manifest"
	"custody/shared/evidence"
)

//go:embed *.sql
var queries embed.FS

// The lines of the template between which everything is generated.
const (
	opening = "  # From here, make athena writes the template. Edit infra/athena or shared/audit/manifest.\n"
	closing = "  # End of what make athena writes.\n"
)

const tableResource = `
  %sTable:
    Type: AWS::Glue::Table
    Properties:
      CatalogId: !Ref AWS::AccountId
      DatabaseName: !Ref GlueDatabase
      TableInput:
        Name: %s
        TableType: EXTERNAL_TABLE
        Parameters: {EXTERNAL: "TRUE"}
        StorageDescriptor:
          Location: !Sub s3://${ExportsBucket}/%s
          InputFormat: org.apache.hadoop.hive.ql.io.SymlinkTextInputFormat
          OutputFormat: org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat
          SerdeInfo: {SerializationLibrary: org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe}
          NumberOfBuckets: -1
          Columns:
`

const queryResource = `
  %sQuery:
    Type: AWS::Athena::NamedQuery
    Properties:
      Name: %s
      Description: %q
      Database: !Ref GlueDatabase
      WorkGroup: !Ref WorkGroup
      QueryString: |
`

func main() {
	if err := rewrite("template.yaml"); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func rewrite(path string) error {
	old, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	current, err := generate(string(old), queries)
	if err != nil {
		return err
	}
	return os.WriteFile(path, []byte(current), 0o644)
}

// generate returns the template with its generated part up to date.
func generate(template string, sql fs.FS) (string, error) {
	before, rest, _ := strings.Cut(template, opening)
	_, after, found := strings.Cut(rest, closing)
	if !found {
		return "", errors.New("the template lacks the two comments between which the Athena resources go")
	}
	var out strings.Builder
	out.WriteString(before + opening)
	writeTable(&out, "items", export.AthenaItems, manifest.ItemColumns(evidence.Format))
	writeTable(&out, "events", export.AthenaEvents, manifest.EventColumns(evidence.Format))
	files, err := fs.Glob(sql, "*.sql")
	if err != nil {
		return "", err
	}
	for _, file := range files {
		if err := writeQuery(&out, sql, file); err != nil {
			return "", err
		}
	}
	return out.String() + "\n" + closing + after, nil
}

func writeTable(out *strings.Builder, name, prefix string, columns []manifest.Column) {
	fmt.Fprintf(out, tableResource, logicalID("glue-"+name), name, prefix)
	for _, column := range columns {
		fmt.Fprintf(out, "            - {Name: %s, Type: %s}\n", column.Name, column.Type)
	}
}

func writeQuery(out *strings.Builder, sql fs.FS, file string) error {
	data, err := fs.ReadFile(sql, file)
	if err != nil {
		return err
	}
	first, body, _ := strings.Cut(strings.TrimSpace(string(data)), "\n")
	description, described := strings.CutPrefix(first, "-- ")
	if !described || body == "" {
		return fmt.Errorf("%s must be one line of description, after --, and then a query", file)
	}
	name := strings.TrimSuffix(file, ".sql")
	fmt.Fprintf(out, queryResource, logicalID(name), name, description)
	for line := range strings.SplitSeq(body, "\n") {
		out.WriteString(strings.TrimRight("        "+line, " ") + "\n")
	}
	return nil
}

// logicalID turns family-tree into FamilyTree.
func logicalID(name string) string {
	var id strings.Builder
	for _, word := range strings.FieldsFunc(name, func(c rune) bool { return c == '-' || c == '_' }) {
		id.WriteString(strings.ToUpper(word[:1]) + word[1:])
	}
	return id.String()
}
