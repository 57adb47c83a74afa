package verify

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/internal/disksort"
)

// A dataCheck hashes again what the matter stores for each item. Objects are
// sorted first, so a blob that many items share is read once.
type dataCheck struct {
	*checker
	objects *disksort.Sorter
}

// A claim is what the log says of one stored object.
type claim struct {
	Item evidence.Record
	Text bool
}

func newDataCheck(c *checker) *dataCheck { return &dataCheck{c, disksort.New(c.Scratch)} }

func (d *dataCheck) close() { _ = d.objects.Close() }

func (d *dataCheck) add(r *evidence.Record) error {
	if d.Data == nil {
		return nil
	}
	item := evidence.Record{
		ItemID: r.ItemID, ParentID: r.ParentID, Collection: r.Collection, Path: r.Path, Version: r.Version,
		Size: r.Size, Digests: evidence.Digests{SHA256: r.SHA256}, TextSHA256: r.TextSHA256,
	}
	var err error
	switch {
	case r.SHA256 == "" || r.Size == nil:
	case !r.IsRoot():
		err = d.file(store.BlobKey(r.SHA256), claim{Item: item})
	case r.Version != "":
		err = d.file("root/"+string(r.ItemID), claim{Item: item})
	}
	if err == nil && r.TextSHA256 != "" {
		err = d.file(store.BlobKey(r.TextSHA256), claim{Item: item, Text: true})
	}
	return err
}

func (d *dataCheck) file(key string, c claim) error {
	value, err := json.Marshal(c)
	if err != nil {
		return err
	}
	return d.objects.Add([]byte(key), value)
}

// A reading is the result of hashing one object. Its fields are set once done is closed.
type reading struct {
	done   chan struct{}
	digest evidence.Digest
	size   int64
	err    error
}

// A pending claim waits for its object's reading, which others may share.
type pending struct {
	claim
	*reading
	first bool
}

// readAhead is how many objects are read at once.
const readAhead = 8

func (d *dataCheck) run(ctx context.Context) error {
	d.DataRead = d.Data != nil
	if !d.DataRead {
		return nil
	}
	ctx, cancel := context.WithCancel(ctx)
	var queue []pending
	defer func() {
		cancel()
		for _, p := range queue {
			<-p.done
		}
	}()
	var key []byte
	var current *reading
	for pair, err := range d.objects.Sorted() {
		p := pending{first: !bytes.Equal(pair.Key, key)}
		if err == nil {
			err = json.Unmarshal(pair.Value, &p.claim)
		}
		if err != nil {
			return err
		}
		if p.first {
			key, current = append(key[:0], pair.Key...), &reading{done: make(chan struct{})}
			go d.hash(ctx, p.claim, current)
		}
		p.reading = current
		queue = append(queue, p)
		if len(queue) >= readAhead {
			if err := d.judge(queue[0]); err != nil {
				return err
			}
			queue = queue[1:]
		}
	}
	for _, p := range queue {
		if err := d.judge(p); err != nil {
			return err
		}
	}
	return nil
}

func (d *dataCheck) hash(ctx context.Context, c claim, result *reading) {
	defer close(result.done)
	open := d.Data.Content
	if c.Text {
		open = d.Data.Text
	}
	r, err := open(ctx, &c.Item)
	if err != nil {
		result.err = err
		return
	}
	defer r.Close()
	hash := sha256.New()
	result.size, result.err = io.Copy(hash, r)
	result.digest = evidence.DigestOf(hash)
}

func (d *dataCheck) judge(p pending) error {
	<-p.done
	what, want := "content", p.Item.SHA256
	if p.Text {
		what, want = "text", p.Item.TextSHA256
	}
	what = fmt.Sprintf("the stored %s of item %s (%q)", what, p.Item.ItemID, p.Item.Collection+"/"+p.Item.Path)
	switch {
	case errors.Is(p.err, context.Canceled) || errors.Is(p.err, context.DeadlineExceeded):
		return p.err
	case errors.Is(p.err, store.ErrNotFound):
		d.problem("%s is missing", what)
	case p.err != nil:
		// A store may refuse an object just because it is no longer its recorded size.
		d.problem("%s cannot be read: %v", what, p.err)
	case p.digest != want:
		d.problem("%s was altered: its SHA-256 is %s, and the log has %s", what, p.digest, want)
	case !p.Text && p.size != p.Item.Bytes():
		d.problem("%s has %d bytes, and the log says %d", what, p.size, p.Item.Bytes())
	case p.first:
		d.Objects++
		d.Bytes += p.size
	}
	return nil
}
