// Package handovertest writes a processed matter by hand, for the tests of culling and delivery.
package handovertest

import (
	"context"
	"crypto/md5"
	"crypto/sha1"
	"fmt"
	"path"
	"strings"
	"testing"
	"time"

	"custody/shared/backend/ledger"
	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/matter"
	"custody/shared/matter/mattertest"
)

// A Tester is a *testing.T, a *testing.B or a *rapid.T.
type Tester interface {
	Helper()
	Fatalf(string, ...any)
	Context() context.Context
}

// A Matter is filled in by hand, with no pipeline.
type Matter struct {
	*matter.Matter
	T Tester
	// Records, unless it is nil, gathers every item that is added.
	Records map[evidence.ItemID]*evidence.Record
}

// New returns an empty Matter in memory.
func New(t *testing.T) *Matter {
	return &Matter{Matter: mattertest.New(t), T: t, Records: map[evidence.ItemID]*evidence.Record{}}
}

// An Item is a file as the pipeline would have found it. One with no content has no bytes.
type Item struct {
	Name, Content, Text string
	evidence.Metadata
	Exception evidence.Exception
	Inline    bool
	Children  []Item
}

// File returns a plain text file.
func File(name, content string) Item {
	return Item{
		Name: name, Content: content, Text: content,
		Metadata: evidence.Metadata{Type: evidence.Type{MediaType: "text/plain", Kind: evidence.Document}},
	}
}

// Archive returns a ZIP.
func Archive(name string, members ...Item) Item {
	return Item{
		Name: name, Content: fmt.Sprint(members), Children: members,
		Metadata: evidence.Metadata{Type: evidence.Type{MediaType: "application/zip", Kind: evidence.Container}},
	}
}

// Mail has bytes that differ with its name, as copies in two mailboxes do.
func Mail(name, subject string, year int, attachments ...Item) Item {
	sent := time.Date(year, time.June, 1, 2, 3, 4, 0, time.UTC)
	return Item{
		Name: name, Content: fmt.Sprint(name, subject, year, attachments), Children: attachments,
		Text: "From: ada@example.com\nSent: " + sent.Format(time.RFC3339) + "\n\nSent: " + sent.Format(time.RFC3339) + "\n",
		Metadata: evidence.Metadata{
			Type:      evidence.Type{MediaType: "message/rfc822", Kind: evidence.Email},
			EmailFrom: "ada@example.com", EmailSubject: subject, EmailSent: sent, EmailBodySHA256: evidence.SumSHA256([]byte("body")),
		},
	}
}

// With returns an edited copy.
func (i Item) With(edit func(*Item)) Item {
	edit(&i)
	return i
}

// Failing returns a copy that has an exception and no text.
func (i Item) Failing(exception evidence.Exception) Item {
	i.Exception = exception
	i.Text = ""
	return i
}

// Must ends the test on an error.
func (f *Matter) Must(err error) {
	if err != nil {
		f.T.Helper()
		f.T.Fatalf("%v", err)
	}
}

// Edit changes a row, with no event.
func (f *Matter) Edit(id evidence.ItemID, edit func(*ledger.Row)) {
	l := ledger.Ledger{Table: f.Table, Actor: "test"}
	_, err := l.Update(f.T.Context(), id, func(row *ledger.Row) (*ledger.Event, error) {
		edit(row)
		return nil, nil
	})
	f.Must(err)
}

// Collect adds a closed collection, whose first folders are its custodians. A
// root that is there already is processed again.
func (f *Matter) Collect(collection string, roots ...Item) {
	f.Edit(ledger.CollectionID(collection), func(row *ledger.Row) {
		row.Class, row.Collection = ledger.CollectionClass, &ledger.Collection{Name: collection, Closed: true}
	})
	for _, root := range roots {
		id := evidence.RootID(collection, root.Name)
		r := &evidence.Record{ItemID: id, RootID: id, FamilyID: id, Collection: collection, Path: root.Name, Integrity: evidence.Matched}
		r.Custodian, _, _ = strings.Cut(root.Name, "/")
		if earlier := f.Records[id]; earlier != nil {
			r.Version = earlier.Version
		} else {
			var err error
			r.Version, err = f.Evidence.Put(f.T.Context(), store.KeyOf(r), strings.NewReader(root.Content), store.Notes{})
			f.Must(err)
		}
		f.commit(r, root)
	}
}

func (f *Matter) keep(content string) evidence.Digest {
	digest := evidence.SumSHA256([]byte(content))
	f.Must(f.Derived.Put(f.T.Context(), store.BlobKey(digest), strings.NewReader(content)))
	return digest
}

func (f *Matter) commit(r *evidence.Record, it Item) {
	r.Name = path.Base(it.Name)
	r.Metadata = it.Metadata
	r.Inline = it.Inline
	r.Status = evidence.Extracted
	if data := []byte(it.Content); len(data) > 0 {
		r.Size, r.SHA256 = new(int64(len(data))), f.keep(it.Content)
		r.SHA1, r.MD5 = evidence.Digest(fmt.Sprintf("%x", sha1.Sum(data))), evidence.Digest(fmt.Sprintf("%x", md5.Sum(data)))
	}
	if it.Text != "" {
		r.TextSHA256 = f.keep(it.Text)
	}
	if it.Exception != "" {
		r.Status, r.Exception, r.Detail = evidence.Excepted, it.Exception, "It failed."
	}
	var list evidence.ChildList
	for n, child := range it.Children {
		c := &evidence.Record{
			ItemID: evidence.ChildID(r.ItemID, fmt.Sprint(n)), ParentID: r.ItemID, RootID: r.RootID, FamilyID: r.FamilyID,
			Depth: r.Depth + 1, Position: int64(n + 1), Collection: r.Collection, Custodian: r.Custodian, Path: r.Path + "/" + child.Name,
		}
		if r.Kind == evidence.Container && r.FamilyID == r.ItemID {
			c.FamilyID = c.ItemID
		}
		list.Add(c.ItemID)
		f.commit(c, child)
	}
	r.Children, r.ChildrenDigest = &list.Count, list.XOR
	f.Edit(r.ItemID, func(row *ledger.Row) { row.Class, row.Item = ledger.ItemClass, &ledger.Item{Record: *r} })
	if f.Records != nil {
		f.Records[r.ItemID] = r
	}
}
