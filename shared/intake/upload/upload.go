// Package upload sends a folder to the evidence store. It needs no access to the
// ledger: what it learns travels with each object, and in a list of its own.
package upload

import (
	"context"
	"errors"
	"os"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/intake/hashlist"
)

const (
	// filesInFlight hides the wait for a sync or a request behind the others.
	filesInFlight = 32
	// smallFile is the size up to which Upload.SmallFiles applies instead.
	smallFile = 32 << 10
)

// An Upload is one folder, or one file, on its way into a collection.
type Upload struct {
	// Dir is the folder or file.
	Dir string
	// Collection is the name of Dir if it is empty.
	Collection string
	// Custodian, if set, is every file's. HashList is the path of the collector's.
	Custodian, HashList string
	OCR                 evidence.OCRChoice
	// ReplaceReason is set when these files replace those at the same paths. It is
	// kept so that an interrupted upload can be repeated as it was begun.
	ReplaceReason string

	// SmallFiles is how many small files may be on their way at once, if that is more than of other files.
	SmallFiles int

	// The functions are optional, and are called from several goroutines.

	// Stored is called for each key once it is in the store. Blocking slows the walk.
	Stored func(ctx context.Context, file Stored) error
	// Restored is called for each key whose damaged bytes have been put back.
	Restored func(ctx context.Context, key string, sha256 evidence.Digest) error
	// Again is called before a key that the store has is uploaded again. If it
	// reports true, a version is added even if the newest has this digest.
	Again func(ctx context.Context, newest store.Object, sha256 evidence.Digest) (bool, error)
	// CustodianOnRecord returns the custodian of a file that the collection has. Where
	// it does not know, the custodian that the file was uploaded with is taken.
	CustodianOnRecord func(ctx context.Context, path string) (custodian string, known bool)

	// Files and Bytes count what has been read so far, Kept those of the files that
	// were in the store already, and NotSent what could not be uploaded.
	Files, Bytes, Kept, NotSent atomic.Int64
	// NotCompared counts what cannot be read now, and keeps an earlier upload's row.
	NotCompared atomic.Int64
	// NoCustodian counts the new files that have no custodian. KeptCustodian counts the files
	// that an earlier upload gave a custodian, where this one names none.
	NoCustodian, KeptCustodian atomic.Int64
	// Namesakes is set when Run has sent every file.
	Namesakes []Namesake

	to        store.Evidence
	awaitList bool
	marks     marks
	// A file holds a place in opened while it is open. One that is not small stays open until it is stored.
	opened chan struct{}
}

// Stored is a key that is in the store.
type Stored struct {
	Listing store.Listing
	// Object is what this upload added, or nil if it was there already.
	Object *store.Object
	// Content is set if the file is small enough to be in memory.
	Content store.Content
}

// Run uploads what the store lacks, so repeating an interrupted Run finishes it.
// Check comes first. Scratch is a folder for temporary files.
func (u *Upload) Run(ctx context.Context, to store.Evidence, scratch string) error {
	u.to = to
	u.opened = make(chan struct{}, filesInFlight)
	if err := u.readLists(ctx); err != nil {
		return err
	}
	hasFiles, err := holdsFiles(ctx, to, u.Collection)
	if err != nil {
		return err
	}
	// A list that comes first lets each file be extracted as it arrives. But a
	// collection that has files may be closed, and would report the rest missing.
	if hasFiles {
		err = u.checkCustodian(ctx)
		if err == nil {
			err = u.checkInterrupted(ctx)
		}
	} else {
		err = u.sendCollectorsList(ctx)
	}
	if err != nil {
		return err
	}

	namesakes, err := u.findNamesakes(ctx)
	if err != nil {
		return err
	}
	// An upload that was interrupted never got as far as naming them.
	sameSource := u.marks.finished > 0 || u.marks.begun > 0 && !u.marks.others

	own := newOwnList(scratch)
	defer own.close()
	err = u.eachFile(ctx, func(ctx context.Context, f found) error {
		entry, err := u.sendFile(ctx, f)
		if err != nil {
			return err
		}
		return own.add(entry)
	})
	if err == nil && hasFiles {
		err = u.sendCollectorsList(ctx)
	}
	if err != nil {
		return err
	}
	u.settleNamesakes(namesakes, sameSource)
	list, err := own.finish()
	if err != nil {
		return err
	}
	defer list.Close()
	sum := list.Digests.SHA256
	if _, err := u.put(ctx, store.HashListKey(u.Collection, hashlist.OwnName(sum)), list, store.Notes{SHA256: sum}); err != nil {
		return err
	}
	return u.markFinished(ctx)
}

// holdsFiles reports whether anything has been uploaded to a collection.
func holdsFiles(ctx context.Context, in store.Evidence, collection string) (bool, error) {
	for _, err := range in.List(ctx, store.EvidenceKey(collection, ""), "") {
		return err == nil, err
	}
	return false, nil
}

// readLists learns whether the collector has sent a list, and how earlier uploads of this source ended.
func (u *Upload) readLists(ctx context.Context) error {
	u.awaitList = u.HashList != ""
	if err := u.marks.reset(u.Dir); err != nil {
		return err
	}
	for listing, err := range u.to.List(ctx, store.HashListKey(u.Collection, ""), "") {
		if err != nil {
			return err
		}
		_, name, _ := store.SplitKey(listing.Key)
		u.awaitList = u.awaitList || name != "" && !hashlist.IsOwn(name)
		u.marks.note(name)
	}
	return nil
}

// eachFile walks the source, and does job for several of its files at a time.
func (u *Upload) eachFile(ctx context.Context, job func(context.Context, found) error) error {
	group, ctx := errgroup.WithContext(ctx)
	files := make(chan found)
	group.Go(func() error {
		defer close(files)
		return walkSource(ctx, u.Dir, files)
	})
	for range max(filesInFlight, u.SmallFiles) {
		group.Go(func() error {
			for f := range files {
				if err := job(ctx, f); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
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
func (u *Upload) put(ctx context.Context, key string, content store.Content, notes store.Notes) (result putResult, err error) {
	result.earlier, err = u.to.Stat(ctx, key, "")
	result.isNew = errors.Is(err, store.ErrNotFound)
	if !result.isNew && err == nil {
		result.kept, err = u.compare(ctx, result.earlier, content, notes.SHA256)
	}
	if !result.isNew && err != nil {
		return result, err
	}
	listing := store.Listing{Key: key}
	var object *store.Object
	if !result.kept {
		if _, _, isList := store.SplitKey(key); !isList {
			if err := u.markBegun(ctx); err != nil {
				return result, err
			}
		}
		object = &store.Object{Key: key, Size: content.Size(), Notes: notes}
		if object.Version, err = u.to.Put(ctx, key, content, notes); err != nil {
			return result, err
		}
		listing.Versions = []string{object.Version}
	}
	if u.Stored == nil {
		return result, nil
	}
	if !result.isNew {
		if listing.Versions, err = u.to.Versions(ctx, key); err != nil {
			return result, err
		}
	}
	stored := Stored{Listing: listing, Object: object}
	if content.Size() <= readOnce {
		stored.Content = content
	}
	return result, u.Stored(ctx, stored)
}

type putResult struct {
	// isNew is set if the store did not have the key, and kept if it had these bytes under it.
	isNew, kept bool
	earlier     store.Object
}

// compare reports whether a key's newest version can stand for content. It first
// restores any version that should have these bytes and has lost them.
func (u *Upload) compare(ctx context.Context, newest store.Object, content store.Content, sha256 evidence.Digest) (bool, error) {
	if restorer, ok := u.to.(store.Restorer); ok {
		restored, err := restorer.Restore(ctx, newest.Key, sha256, content)
		if restored && err == nil && u.Restored != nil {
			err = u.Restored(ctx, newest.Key, sha256)
		}
		if err != nil {
			return false, err
		}
	}
	if u.Again != nil {
		if add, err := u.Again(ctx, newest, sha256); add || err != nil {
			return false, err
		}
	}
	return newest.Notes.SHA256 == sha256, nil
}
