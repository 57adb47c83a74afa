package verify

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"

	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/internal/disksort"
	"custody/shared/meter"
)

// A dataCheck hashes again everything that the matter stores. The claims are sorted
// by object first, so a blob that many items share is read once.
type dataCheck struct {
	*checker
	claims  *disksort.Sorter
	private *privateCheck
}

func newDataCheck(c *checker) *dataCheck {
	private := &privateCheck{checker: c, rules: map[string]bool{}, links: disksort.New(c.Scratch)}
	return &dataCheck{checker: c, claims: disksort.New(c.Scratch), private: private}
}

func (d *dataCheck) close() {
	_ = d.claims.Close()
	_ = d.private.links.Close()
}

// add passes over a claim that has no digest, since there is nothing to compare.
func (d *dataCheck) add(claims ...claim) error {
	for _, c := range claims {
		if c.SHA256 == "" {
			continue
		}
		value, err := json.Marshal(c)
		if err != nil {
			return err
		}
		if err := d.claims.Add([]byte(c.Key+"\x00"+c.Version), value); err != nil {
			return err
		}
	}
	return nil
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
	if err := d.addOtherUploads(ctx); err != nil {
		return err
	}
	if err := d.addListedObjects(ctx); err != nil {
		return err
	}
	if err := d.private.finish(ctx); err != nil {
		return err
	}
	return d.readAll(ctx)
}

func (d *dataCheck) readAll(ctx context.Context) error {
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
	for pair, err := range meter.Count(ctx, "Hashing what the matter stores", "files and texts", 0, d.claims.Sorted()) {
		p := pending{first: !bytes.Equal(pair.Key, key)}
		if err == nil {
			err = json.Unmarshal(pair.Value, &p.claim)
		}
		if err != nil {
			return err
		}
		if p.Unnamed && !p.first {
			// The log names this object, and that claim has been taken.
			continue
		}
		if p.first {
			key = append(key[:0], pair.Key...)
			current = &reading{done: make(chan struct{})}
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

func (d *dataCheck) open(ctx context.Context, c claim) (io.ReadCloser, error) {
	switch {
	case c.Version == "":
		return d.Data.Derived.Open(ctx, c.Key)
	case c.Size != nil:
		return d.Data.Evidence.Open(ctx, store.Object{Key: c.Key, Version: c.Version, Size: *c.Size})
	}
	object, err := d.Data.Evidence.Stat(ctx, c.Key, c.Version)
	if err != nil {
		return nil, err
	}
	return d.Data.Evidence.Open(ctx, object)
}

func (d *dataCheck) hash(ctx context.Context, c claim, result *reading) {
	defer close(result.done)
	r, err := d.open(ctx, c)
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
	switch {
	case errors.Is(p.err, context.Canceled) || errors.Is(p.err, context.DeadlineExceeded):
		return p.err
	case p.Spare && (p.err != nil || p.digest != p.SHA256):
		// This is how a damaged upload looks once the right bytes have been uploaded again.
		d.Spare++
	case onlyForTheOperator(p):
		d.Denied++
	case errors.Is(p.err, store.ErrNotFound):
		d.problem("%s is missing", p.What)
	case p.err != nil:
		// A store may refuse an object just because it is no longer its recorded size.
		d.problem("%s cannot be read: %v", p.What, p.err)
	case p.digest != p.SHA256:
		d.problem("%s was altered: its SHA-256 is %s, and should be %s", p.What, p.digest, p.SHA256)
	case p.Size != nil && p.size != *p.Size:
		d.problem("%s has %d bytes, and the log says %d", p.What, p.size, *p.Size)
	case p.first:
		d.Objects++
		d.Bytes += p.size
	}
	return nil
}

// onlyForTheOperator reports whether the store refused an object that an auditor is not
// meant to read. A refusal of evidence, a child or a text is still a problem.
func onlyForTheOperator(p pending) bool {
	return isForbidden(p.err) && p.Version == "" && !strings.HasPrefix(p.Key, store.BlobKey(""))
}

func isForbidden(err error) bool {
	var refusal interface{ HTTPStatusCode() int }
	return errors.As(err, &refusal) && refusal.HTTPStatusCode() == http.StatusForbidden
}
