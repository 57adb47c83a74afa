package testbed

import (
	"archive/zip"
	"bytes"
	_ "embed" // for the saved stack
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"custody/localstack/emulator"
)

// format1 is a stack as release 125e532 left it in that release's emulator. It is never made
// again. It has a closed collection "c" with an export, and a file in "waiting" that has
// been hashed and waits for a list.
//
//	template.yaml   that release's template
//	tables.json     every item of each table, by the table's logical id
//	objects.json    every object of each bucket
//	items.jsonl     what `custody items --text` said
//	key             what `custody key` said
//
//go:embed testdata/format1.zip
var format1 []byte

// Format1Name is that stack's MatterName, on which its id and its signing key depend.
const Format1Name = "released"

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Format1File returns one file of the saved stack.
func Format1File(t testing.TB, name string) []byte {
	t.Helper()
	archive, err := zip.NewReader(bytes.NewReader(format1), int64(len(format1)))
	must(t, err)
	data, err := fs.ReadFile(archive, name)
	must(t, err)
	return data
}

// Format1Template returns the path of a copy of the saved stack's template.
func Format1Template(t testing.TB) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "template.yaml")
	must(t, os.WriteFile(path, Format1File(t, "template.yaml"), 0o600))
	return path
}

// StartFormat1 deploys the saved stack from its own template, with its data and no functions.
// An account can hold it once.
func (a *Account) StartFormat1(t testing.TB) Deployment {
	t.Helper()
	s := a.Start(t, map[string]string{"MatterName": Format1Name}, func(options *emulator.Options) {
		options.Template = Format1Template(t)
		options.Programs = ""
	})
	a.restoreObjects(t, s)
	restoreTables(t, s)
	return s
}

func (a *Account) restoreObjects(t testing.TB, s Deployment) {
	var objects []struct {
		Bucket, Key, Version string
		Metadata             map[string]string
		Body                 []byte
	}
	must(t, json.Unmarshal(Format1File(t, "objects.json"), &objects))
	client := s3.NewFromConfig(s.Administrator(), func(o *s3.Options) { o.UsePathStyle = true })
	for _, object := range objects {
		bucket := s.Stack.Resources[object.Bucket].Name
		input := &s3.PutObjectInput{Bucket: &bucket, Key: &object.Key, Metadata: object.Metadata, Body: bytes.NewReader(object.Body)}
		_, err := client.PutObject(t.Context(), input)
		must(t, err)
		err = a.Services.SetVersion(bucket, object.Key, object.Version)
		if errors.Is(err, errors.ErrUnsupported) {
			t.Skip("an endpoint elsewhere cannot give objects their saved version ids")
		}
		must(t, err)
	}
}

func restoreTables(t testing.TB, s Deployment) {
	var tables map[string][]map[string]struct {
		S, N *string
		B    []byte
	}
	must(t, json.Unmarshal(Format1File(t, "tables.json"), &tables))
	client := dynamodb.NewFromConfig(s.Administrator())
	for id, items := range tables {
		for _, saved := range items {
			item := map[string]types.AttributeValue{}
			for name, value := range saved {
				switch {
				case value.S != nil:
					item[name] = &types.AttributeValueMemberS{Value: *value.S}
				case value.N != nil:
					item[name] = &types.AttributeValueMemberN{Value: *value.N}
				default:
					item[name] = &types.AttributeValueMemberB{Value: value.B}
				}
			}
			_, err := client.PutItem(t.Context(), &dynamodb.PutItemInput{TableName: &s.Stack.Resources[id].Name, Item: item})
			must(t, err)
		}
	}
}
