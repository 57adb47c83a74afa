package upload

import (
	"context"
	"os"
	"slices"
	"strings"

	"custody/shared/backend/store"
	"custody/shared/evidence"
)

// A Namesake is a folder of the source whose name is taken for its files' custodian,
// and which a collection had already. It may be the same person's, or another's.
type Namesake struct{ Folder, Collection string }

// findNamesakes looks before any file is sent. An uploader cannot read the ledger, so
// it goes by the keys of the store, with a few listings for each collection.
func (u *Upload) findNamesakes(ctx context.Context) (found []Namesake, err error) {
	if u.Custodian != "" {
		return nil, nil
	}
	// A single file has no folders, and the walk reports a folder that cannot be read.
	entries, _ := os.ReadDir(exactPath(u.Dir))
	var folders []string
	for _, entry := range entries {
		if entry.IsDir() {
			folders = append(folders, evidence.EscapeName(entry.Name())+"/")
		}
	}
	slices.Sort(folders)
	for after := ""; len(folders) > 0; {
		key, err := firstKey(ctx, u.to, "", after)
		if err != nil || key == "" {
			return found, err
		}
		collection, _, inFolder := strings.Cut(key, "/")
		if !inFolder {
			after = key
			continue
		}
		// The character after the slash is 0, so this passes over the whole collection.
		after = collection + "0"
		if collection+"/" == store.HashListPrefix {
			continue
		}
		held, err := u.foldersHeld(ctx, collection, folders)
		if err != nil {
			return nil, err
		}
		found = append(found, held...)
	}
	return nil, nil
}

func firstKey(ctx context.Context, in store.Evidence, prefix, after string) (string, error) {
	for listing, err := range in.List(ctx, prefix, after) {
		return listing.Key, err
	}
	return "", nil
}

// foldersHeld steps through the folders and the collection together. Both are in byte order.
func (u *Upload) foldersHeld(ctx context.Context, collection string, folders []string) (held []Namesake, err error) {
	prefix := store.EvidenceKey(collection, "")
	var key string
	for _, folder := range folders {
		if key < prefix+folder {
			if key, err = firstKey(ctx, u.to, prefix, prefix+folder); err != nil || key == "" {
				return held, err
			}
		}
		if !strings.HasPrefix(key, prefix+folder) {
			continue
		}
		object, err := u.to.Stat(ctx, key, "")
		if err != nil {
			return nil, err
		}
		if name := strings.TrimSuffix(folder, "/"); object.Notes.Custodian == "" || object.Notes.Custodian == name {
			held = append(held, Namesake{Folder: name, Collection: collection})
		}
	}
	return held, nil
}

// settleNamesakes leaves out the collection's own folders if this upload replaces them, or
// repeats one from the same path. Another disk at that path has no file in common with it.
func (u *Upload) settleNamesakes(found []Namesake, sameSource bool) {
	own := u.ReplaceReason != "" || sameSource && (u.Kept.Load() > 0 || u.Files.Load() == 0)
	u.Namesakes = slices.DeleteFunc(found, func(n Namesake) bool { return own && n.Collection == u.Collection })
}
