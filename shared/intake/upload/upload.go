// Package upload sends a folder to the evidence store. It needs no access to the
// ledger: what it learns travels with each object, and in a list of its own.
package upload

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/intake/hashlist"
)

// filesInFlight hides the wait for a sync or a request behind the others.
const filesInFlight = 32

// An Upload is one folder on its way into a collection.
type Upload struct {
	Dir string
	// Collection is the folder's name if it is empty.
	Collection string
	// Custodian, if set, is every file's. HashList is the path of the collector's.
	Custodian, HashList string
	// OCR is store.Notes.OCR.
	OCR string

	// Stored, if set, is called for each key once it is in the store, from several
	// goroutines. The object is nil if it was there already. Blocking slows the walk.
	Stored func(ctx context.Context, listing store.Listing, object *store.Object) error

	// Files and Bytes count what has been read so far, Kept those of the files that
	// were in the store already, and NotSent what could not be uploaded.
	Files, Bytes, Kept, NotSent atomic.Int64
	// NotCompared counts what cannot be read now, and keeps an earlier upload's row.
	NotCompared atomic.Int64

	to        store.Evidence
	awaitList bool
}

// Check finds what is wrong with the arguments before anything is stored, and
// settles the collection's name.
func (u *Upload) Check() error {
	info, err := os.Stat(u.Dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("the folder %q does not exist", u.Dir)
	case err == nil && !info.IsDir():
		return fmt.Errorf("%q is not a folder; give the folder that holds the collection", u.Dir)
	case err == nil:
		var dir *os.File
		if dir, err = os.Open(u.Dir); err == nil {
			err = dir.Close()
		}
	}
	if err != nil {
		return fmt.Errorf("the folder %q cannot be read: %w", u.Dir, cause(err))
	}
	if u.Collection == "" {
		abs, err := filepath.Abs(u.Dir)
		if err != nil {
			return err
		}
		u.Collection = filepath.Base(abs)
	}
	u.Collection = evidence.EscapeName(u.Collection)
	if name := u.Collection; strings.Contains(name, "/") || len(name) > 255 || strings.Trim(name, `.\`) == "" ||
		name == store.Loose || name+"/" == store.HashListPrefix {
		return fmt.Errorf("%q cannot name a collection; give --collection a name with no slash", name)
	}
	return u.checkList()
}

func (u *Upload) checkList() error {
	if u.HashList == "" {
		return nil
	}
	if info, err := os.Stat(u.HashList); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("the hash list %q is not a regular file", u.HashList)
	}
	file, err := os.Open(u.HashList)
	if err != nil {
		return fmt.Errorf("the hash list %q cannot be read: %w", u.HashList, cause(err))
	}
	defer file.Close()
	why := "it has no entries"
	first := true
	for entry, err := range hashlist.Read(u.listName(), file) {
		if err != nil {
			return fmt.Errorf("the hash list %q cannot be read: %w", u.HashList, cause(err))
		}
		if entry.Problem == "" {
			return nil
		}
		if first {
			why, first = fmt.Sprintf("line %d: %s", entry.Line, entry.Problem), false
		}
	}
	return fmt.Errorf("%q is not a hash list that Custody can read (%s)", u.HashList, why)
}

func (u *Upload) listName() string { return evidence.EscapeName(filepath.Base(u.HashList)) }

// cause drops the operation and path that the caller's message has already given.
func cause(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return failure.Err
	}
	return err
}

// Run uploads what the store lacks, so repeating an interrupted Run finishes it.
// Check comes first. Scratch is a folder for temporary files.
func (u *Upload) Run(ctx context.Context, to store.Evidence, scratch string) error {
	u.to, u.awaitList = to, u.HashList != ""
	for listing, err := range to.List(ctx, store.HashListKey(u.Collection, ""), "") {
		if err != nil {
			return err
		}
		_, name, _ := store.SplitKey(listing.Key)
		u.awaitList = u.awaitList || name != "" && !hashlist.IsOwn(name)
	}
	// A list that comes first lets each file be extracted as it arrives. But a
	// collection that has files may be closed, and would report the rest missing.
	listFirst := true
	for _, err := range to.List(ctx, store.EvidenceKey(u.Collection, ""), "") {
		listFirst = false
		if err != nil {
			return err
		}
		break
	}
	if listFirst {
		if err := u.sendCollectorsList(ctx); err != nil {
			return err
		}
	}

	own := newOwnList(scratch)
	defer own.close()
	group, walking := errgroup.WithContext(ctx)
	found := make(chan found)
	group.Go(func() error {
		defer close(found)
		return walk(walking, u.Dir, "", found)
	})
	for range filesInFlight {
		group.Go(func() error {
			for f := range found {
				entry, err := u.sendFile(walking, f)
				if err == nil {
					err = own.add(entry)
				}
				if err != nil {
					return err
				}
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}

	if !listFirst {
		if err := u.sendCollectorsList(ctx); err != nil {
			return err
		}
	}
	list, err := own.finish()
	if err != nil {
		return err
	}
	defer list.Close()
	sum := list.Digests.SHA256
	_, err = u.put(ctx, store.HashListKey(u.Collection, hashlist.OwnName(sum)), list, store.Notes{SHA256: sum})
	return err
}

func (u *Upload) sendCollectorsList(ctx context.Context) error {
	if u.HashList == "" {
		return nil
	}
	file, err := os.Open(u.HashList)
	if err != nil {
		return err
	}
	defer file.Close()
	content, notes, err := read(ctx, file)
	if err == nil {
		_, err = u.put(ctx, store.HashListKey(u.Collection, u.listName()), content, notes)
	}
	return err
}

// put stores content, unless the key's newest version is that already.
func (u *Upload) put(ctx context.Context, key string, content store.Content, notes store.Notes) (kept bool, err error) {
	newest, err := u.to.Stat(ctx, key, "")
	isNew := errors.Is(err, store.ErrNotFound)
	if err != nil && !isNew {
		return false, err
	}
	listing := store.Listing{Key: key}
	var object *store.Object
	kept = !isNew && newest.Notes.SHA256 == notes.SHA256
	if !kept {
		object = &store.Object{Key: key, Size: content.Size(), Notes: notes}
		if object.Version, err = u.to.Put(ctx, key, content, notes); err != nil {
			return false, err
		}
		listing.Versions = []string{object.Version}
	}
	if u.Stored == nil {
		return kept, nil
	}
	if !isNew {
		if listing.Versions, err = u.to.Versions(ctx, key); err != nil {
			return kept, err
		}
	}
	return kept, u.Stored(ctx, listing, object)
}
