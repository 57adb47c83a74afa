package manifest

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"custody/shared/audit/export/exporttest"
	"custody/shared/backend/ledger"
	"custody/shared/backend/store"
	"custody/shared/evidence"
)

// fullRecord has a different value in every field.
func fullRecord() *evidence.Record {
	r := new(evidence.Record)
	for i, f := range reflect.VisibleFields(reflect.TypeOf(*r)) {
		switch v := reflect.ValueOf(r).Elem().FieldByIndex(f.Index); v.Interface().(type) {
		case time.Time:
			v.Set(reflect.ValueOf(time.Date(1700+100*i, 2, 3, 4, 5, 6, 7e6, time.UTC)))
		case *int64:
			v.Set(reflect.ValueOf(new(int64(i))))
		case int64:
			v.SetInt(int64(i))
		case bool:
			v.SetBool(true)
		default:
			if v.Kind() == reflect.String {
				v.SetString(f.Name + " \"é\"\n\x1b\u2028")
			}
		}
	}
	return r
}

func jsonOf(t *testing.T, row Row) (object map[string]any) {
	w := lineWriter{out: bufio.NewWriter(new(bytes.Buffer)), columns: ItemColumns(evidence.Format)}
	if err := w.columnsOf(row, "}"); err != nil || json.Unmarshal(w.line, &object) != nil {
		t.Fatalf("%s: %v", w.line, err)
	}
	return object
}

func TestColumnsAreTheRecordsFields(t *testing.T) {
	codec, record := newItemCodec(), fullRecord()
	row := codec.encode(record)
	var want map[string]any
	if data, err := json.Marshal(record); err != nil || json.Unmarshal(data, &want) != nil {
		t.Fatal(err)
	}
	delete(want, "version")
	if got := jsonOf(t, row.first(len(ItemColumns(evidence.Format)))); !reflect.DeepEqual(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
	if got := codec.decode(row); !reflect.DeepEqual(got, record) {
		t.Errorf("decoded %+v", got)
	}
	sparse := jsonOf(t, codec.encode(&evidence.Record{Size: new(int64(0))}))
	for name, want := range map[string]any{
		"size": 0.0, "depth": 0.0, "ocr": false, "pages": nil, "children": nil, "title": nil, "created": nil,
	} {
		if got, ok := sparse[name]; !ok || got != want {
			t.Errorf("%s is %v, want %v", name, got, want)
		}
	}
}

func parquetOf(t testing.TB, count int) (file []byte, rows []Row) {
	var out bytes.Buffer
	w, codec := NewParquetWriter(&out, ItemColumns(evidence.Format)), newItemCodec()
	for i := range count {
		record := &evidence.Record{Path: fmt.Sprint(i), OCR: i%3 == 0}
		if i%100 == 0 {
			record = fullRecord()
		}
		rows = append(rows, slices.Clone(codec.encode(record).first(len(ItemColumns(evidence.Format)))))
		if err := w.Write(rows[i]); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.Bytes(), rows
}

func TestParquetRoundTrip(t *testing.T) {
	for _, count := range []int{0, 1, groupRows + 1} {
		file, want := parquetOf(t, count)
		var got []Row
		for row, err := range ReadParquet(bytes.NewReader(file), int64(len(file)), ItemColumns(evidence.Format)) {
			if err != nil {
				t.Fatal(err)
			}
			got = append(got, slices.Clone(row))
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%d rows came back as %d others", count, len(got))
		}
		for _, err := range ReadParquet(bytes.NewReader(file), int64(len(file)), EventColumns(evidence.Format)) {
			if err == nil {
				t.Fatal("items were read as events")
			}
		}
	}
}

func FuzzReadParquet(f *testing.F) {
	file, _ := parquetOf(f, 3)
	f.Add(file)
	f.Fuzz(func(_ *testing.T, data []byte) {
		for row, err := range ReadParquet(bytes.NewReader(data), int64(len(data)), ItemColumns(evidence.Format)) {
			if err == nil {
				row.Show(ItemColumns(evidence.Format), "extractor")
			}
		}
	})
}

func TestListOrdersAndInherits(t *testing.T) {
	c := exporttest.New(t)
	c.Root("a.zip b", "sorts between a.zip and its children, by path alone")
	zip := c.Archive("a.zip")
	for _, name := range []string{"mail 2", "mail"} {
		mail := c.Child(zip, name, evidence.Extracted)
		mail.FamilyID = mail.ItemID
		c.Edit(mail.ItemID, "", func(row *ledger.Row) { row.Item.Record = *mail })
		c.Child(mail, "attachment", evidence.Extracted)
	}
	c.Edit(zip.ItemID, "", func(row *ledger.Row) { row.Item.Record.Status = evidence.Quarantined })
	c.Edit(evidence.RootID("acme", "expected"), "", func(row *ledger.Row) { row.Class, row.Item = ledger.ExpectedClass, new(ledger.Item) })
	var got []string
	for r, err := range List(t.Context(), c.Matter) {
		c.Must(err)
		got = append(got, fmt.Sprint(r.Path, ":", r.Status, ":", r.Integrity))
	}
	want := []string{
		"a.zip:quarantined:matched", "a.zip/mail:quarantined:matched", "a.zip/mail/attachment:quarantined:matched",
		"a.zip/mail 2:quarantined:matched", "a.zip/mail 2/attachment:quarantined:matched", "a.zip b:extracted:matched",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestTextIsStreamedAndChecked(t *testing.T) {
	c := exporttest.New(t)
	long := strings.Repeat("É\"€\\😀\n\x01", 20_000)
	for i := range 2 * openAhead {
		c.Root(fmt.Sprintf("%02d", i), fmt.Sprint(i))
	}
	root := c.Root("long", long)
	c.Edit(c.Root("none", "").ItemID, "", func(row *ledger.Row) { row.Item.Record.TextSHA256 = "" })
	var out bytes.Buffer
	c.Must(WriteItems(t.Context(), &out, c.Matter, true))
	var texts []any
	for line := range bytes.Lines(out.Bytes()) {
		var item map[string]any
		c.Must(json.Unmarshal(line, &item))
		texts = append(texts, item["text"])
	}
	if len(texts) != 2*openAhead+2 || texts[17] != "17" || texts[2*openAhead] != long || texts[2*openAhead+1] != nil {
		t.Errorf("got %.20q", texts)
	}
	c.Must(c.Derived.Put(t.Context(), store.BlobKey(root.TextSHA256), strings.NewReader("other")))
	if err := WriteItems(t.Context(), &out, c.Matter, true); err == nil || !strings.Contains(err.Error(), `"long"`) {
		t.Errorf("an altered text gave %v", err)
	}
}
