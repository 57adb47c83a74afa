package upload

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/intake/hashlist"
	"custody/shared/internal/filesys"
)

// Check finds what is wrong with the arguments before anything is stored, and
// settles the collection's name.
func (u *Upload) Check() error {
	info, err := os.Stat(exactPath(u.Dir))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("the folder %q does not exist", u.Dir)
	case err == nil && !info.IsDir() && !filesys.TypeOf(info).IsRegular():
		return fmt.Errorf("%q is neither a folder nor a file; give the folder that holds the collection", u.Dir)
	case err == nil:
		var source *os.File
		if source, err = os.Open(exactPath(u.Dir)); err == nil {
			err = source.Close()
		}
	}
	if err != nil {
		return fmt.Errorf("%q cannot be read: %w", u.Dir, cause(err))
	}
	if u.Collection == "" {
		abs, err := filepath.Abs(u.Dir)
		if err != nil {
			return err
		}
		u.Collection = filepath.Base(abs)
	}
	u.Collection = evidence.EscapeName(u.Collection)
	if !validCollection(u.Collection) {
		return fmt.Errorf("%q cannot name a collection; give --collection a name with no slash", u.Collection)
	}
	return u.checkList()
}

func validCollection(name string) bool {
	reserved := name == store.Loose || name+"/" == store.HashListPrefix
	return !reserved && !strings.Contains(name, "/") && len(name) <= 255 && strings.Trim(name, `.\`) != ""
}

func (u *Upload) checkList() error {
	if u.HashList == "" {
		return nil
	}
	if info, err := os.Stat(u.HashList); err == nil && !filesys.TypeOf(info).IsRegular() {
		return fmt.Errorf("the hash list %q is not a regular file", u.HashList)
	}
	file, err := os.Open(u.HashList)
	if err == nil {
		defer file.Close()
		err = hashlist.Check(u.listName(), file)
	}
	if refusal, ok := errors.AsType[*hashlist.Refusal](err); ok {
		return fmt.Errorf("%q is not a hash list that Custody can read (%w)", u.HashList, refusal)
	}
	if err != nil {
		return fmt.Errorf("the hash list %q cannot be read: %w", u.HashList, cause(err))
	}
	return nil
}

func (u *Upload) listName() string { return evidence.EscapeName(filepath.Base(u.HashList)) }

// cause drops the operation and path that the caller's message has already given.
func cause(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return failure.Err
	}
	return err
}

// A CustodianConflict refuses an upload that names one custodian for files that the
// collection has under another. Nothing has been stored.
type CustodianConflict struct {
	Collection, Named string
	// Files counts them. Path is the first in byte order, and OnRecord its custodian.
	Files          int64
	Path, OnRecord string
}

func (c *CustodianConflict) Error() string {
	onRecord := fmt.Sprintf("the custodian %q", c.OnRecord)
	if c.OnRecord == "" {
		onRecord = "no custodian"
	}
	others := ""
	if c.Files > 1 {
		others = fmt.Sprintf(" (and %d more of these paths under other custodians)", c.Files-1)
	}
	return fmt.Sprintf("collection %q already has %q with %s%s, so nothing was uploaded for %q",
		c.Collection, c.Path, onRecord, others, c.Named)
}

// checkCustodian looks at every path before any file is sent. Two people's folders
// often have one name, and the second's files would be taken for copies of the first's.
func (u *Upload) checkCustodian(ctx context.Context) error {
	if u.Custodian == "" {
		return nil
	}
	var mu sync.Mutex
	conflict := &CustodianConflict{Collection: u.Collection, Named: evidence.CleanText(u.Custodian)}
	err := u.eachFile(ctx, func(ctx context.Context, f found) error {
		onRecord, exists, err := u.custodianOf(ctx, f.path)
		if !exists || onRecord == conflict.Named {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		conflict.Files++
		if conflict.Path == "" || f.path < conflict.Path {
			conflict.Path, conflict.OnRecord = f.path, onRecord
		}
		return nil
	})
	if err == nil && conflict.Files > 0 {
		return conflict
	}
	return err
}

func (u *Upload) custodianOf(ctx context.Context, path string) (custodian string, exists bool, err error) {
	key := store.EvidenceKey(u.Collection, path)
	if len(key) > store.MaxKey {
		return "", false, nil
	}
	object, err := u.to.Stat(ctx, key, "")
	if errors.Is(err, store.ErrNotFound) {
		return "", false, nil
	}
	if err != nil {
		return "", false, err
	}
	if u.CustodianOnRecord != nil {
		if custodian, known := u.CustodianOnRecord(ctx, path); known {
			return custodian, true, nil
		}
	}
	if object.Notes.Custodian == "" {
		// A later upload that names nobody leaves the file the custodian of its first.
		versions, err := u.to.Versions(ctx, key)
		if err == nil && len(versions) > 1 {
			object, err = u.to.Stat(ctx, key, versions[0])
		}
		if err != nil {
			return "", false, err
		}
	}
	if object.Notes.Custodian != "" {
		return object.Notes.Custodian, true, nil
	}
	return evidence.FolderCustodian(path), true, nil
}
