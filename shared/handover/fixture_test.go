package handover_test

import (
	"context"
	"crypto/md5"
	"crypto/sha1"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"custody/shared/backend/ledger"
	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/handover"
	"custody/shared/handover/deliveries"
	"custody/shared/handover/loadfile/loadfiletest"
	"custody/shared/handover/options"
	"custody/shared/matter"
)

// A tester is a *testing.T, a *testing.B or a *rapid.T.
type tester interface {
	Helper()
	Fatalf(string, ...any)
	Context() context.Context
}

// A fixture writes a processed matter by hand.
type fixture struct {
	*matter.Matter
	t tester
	// dir holds the volumes.
	dir string
	// records has every item that was added.
	records map[evidence.ItemID]*evidence.Record
}

// An item is a file as the pipeline would have found it. One with no content has no bytes.
type item struct {
	name, content, text string
	evidence.Metadata
	exception evidence.Exception
	children  []item
}

func file(name, content string) item {
	return item{name: name, content: content, text: content, Metadata: evidence.Metadata{Type: evidence.Type{MediaType: "text/plain", Kind: evidence.Document}}}
}

func archive(name string, members ...item) item {
	return item{
		name: name, content: fmt.Sprint(members), children: members,
		Metadata: evidence.Metadata{Type: evidence.Type{MediaType: "application/zip", Kind: evidence.Container}},
	}
}

// mail has bytes that differ with its name, as copies in two mailboxes do.
func mail(name, subject string, year int, attachments ...item) item {
	sent := time.Date(year, time.June, 1, 2, 3, 4, 0, time.UTC)
	return item{
		name: name, content: fmt.Sprint(name, subject, year, attachments), children: attachments,
		text: "From: ada@example.com\nSent: " + sent.Format(time.RFC3339) + "\n\nSent: " + sent.Format(time.RFC3339) + "\n",
		Metadata: evidence.Metadata{
			Type:      evidence.Type{MediaType: "message/rfc822", Kind: evidence.Email},
			EmailFrom: "ada@example.com", EmailSubject: subject, EmailSent: sent, EmailBodySHA256: evidence.SumSHA256([]byte("body")),
		},
	}
}

func (i item) with(edit func(*item)) item {
	edit(&i)
	return i
}

func (i item) failing(exception evidence.Exception) item {
	i.exception, i.text = exception, ""
	return i
}

func (f *fixture) must(err error) {
	if err != nil {
		f.t.Helper()
		f.t.Fatalf("%v", err)
	}
}

func (f *fixture) edit(id evidence.ItemID, edit func(*ledger.Row)) {
	l := ledger.Ledger{Table: f.Table, Actor: "test"}
	_, err := l.Update(f.t.Context(), id, func(row *ledger.Row) (*ledger.Event, error) {
		edit(row)
		return nil, nil
	})
	f.must(err)
}

// collect adds a closed collection, whose first folders are its custodians. A
// root that is there already is processed again.
func (f *fixture) collect(collection string, roots ...item) {
	f.edit(ledger.CollectionID(collection), func(row *ledger.Row) {
		row.Class, row.Collection = ledger.CollectionClass, &ledger.Collection{Name: collection, Closed: true}
	})
	for _, root := range roots {
		id := evidence.RootID(collection, root.name)
		r := &evidence.Record{ItemID: id, RootID: id, FamilyID: id, Collection: collection, Path: root.name, Integrity: evidence.Matched}
		r.Custodian, _, _ = strings.Cut(root.name, "/")
		if earlier := f.records[id]; earlier != nil {
			r.Version = earlier.Version
		} else {
			var err error
			r.Version, err = f.Evidence.Put(f.t.Context(), store.KeyOf(r), strings.NewReader(root.content), store.Notes{})
			f.must(err)
		}
		f.commit(r, root)
	}
}

func (f *fixture) keep(content string) evidence.Digest {
	digest := evidence.SumSHA256([]byte(content))
	f.must(f.Derived.Put(f.t.Context(), store.BlobKey(digest), strings.NewReader(content)))
	return digest
}

func (f *fixture) commit(r *evidence.Record, it item) {
	r.Name, r.Metadata, r.Status = path.Base(it.name), it.Metadata, evidence.Extracted
	if data := []byte(it.content); len(data) > 0 {
		r.Size, r.SHA256 = new(int64(len(data))), f.keep(it.content)
		r.SHA1, r.MD5 = evidence.Digest(fmt.Sprintf("%x", sha1.Sum(data))), evidence.Digest(fmt.Sprintf("%x", md5.Sum(data)))
	}
	if it.text != "" {
		r.TextSHA256 = f.keep(it.text)
	}
	if it.exception != "" {
		r.Status, r.Exception, r.Detail = evidence.Excepted, it.exception, "It failed."
	}
	var list evidence.ChildList
	for n, child := range it.children {
		c := &evidence.Record{
			ItemID: evidence.ChildID(r.ItemID, fmt.Sprint(n)), ParentID: r.ItemID, RootID: r.RootID, FamilyID: r.FamilyID,
			Depth: r.Depth + 1, Position: int64(n + 1), Collection: r.Collection, Custodian: r.Custodian, Path: r.Path + "/" + child.name,
		}
		if r.Kind == evidence.Container && r.FamilyID == r.ItemID {
			c.FamilyID = c.ItemID
		}
		list.Add(c.ItemID)
		f.commit(c, child)
	}
	r.Children, r.ChildrenDigest = &list.Count, list.XOR
	f.edit(r.ItemID, func(row *ledger.Row) { row.Class, row.Item = ledger.ItemClass, &ledger.Item{Record: *r} })
	if f.records != nil {
		f.records[r.ItemID] = r
	}
}

func (f *fixture) open() *handover.Snapshot {
	history, err := deliveries.Load(f.t.Context(), f.Table)
	f.must(err)
	c, err := handover.Open(f.t.Context(), f.Matter, "test", history)
	f.must(err)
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
	f.t.Helper()
	result, err := f.open().Deliver(f.t.Context(), f.order(out, edits...))
	f.must(err)
	return result
}

func (f *fixture) read(name string) string {
	f.t.Helper()
	data, err := os.ReadFile(filepath.Join(f.dir, filepath.FromSlash(strings.ReplaceAll(name, `\`, "/"))))
	f.must(err)
	return string(data)
}

type row = map[string]string

// rows reads a load file or a table with the independent parser.
func (f *fixture) rows(name string) []row {
	f.t.Helper()
	parse := loadfiletest.ParseDAT
	if strings.HasSuffix(name, ".csv") {
		parse = loadfiletest.ParseCSV
	}
	lines, err := parse(f.read(name))
	f.must(err)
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

// expect compares some columns of a load file with lines of values between bars.
func (f *fixture) expect(name, columns string, want ...string) {
	f.t.Helper()
	var got []string
	for _, r := range f.rows(name) {
		var cells []string
		for column := range strings.FieldsSeq(columns) {
			cells = append(cells, strings.ReplaceAll(r[column], "DOC0000000", "#"))
		}
		got = append(got, strings.Join(cells, "|"))
	}
	if got, want := strings.Join(got, "\n"), strings.Join(want, "\n"); got != want {
		f.t.Fatalf("%s has:\n%s\nwant:\n%s", name, got, want)
	}
}
