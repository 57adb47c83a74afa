package upload

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"sync"

	"github.com/djherbis/times"

	"custody/shared/backend/store"
	"custody/shared/backend/store/spool"
	"custody/shared/evidence"
	"custody/shared/intake/hashlist"
	"custody/shared/internal/filesys"
)

// readOnce is the size up to which a file is held in memory, not read twice.
const readOnce = 256 << 10

// sendFile uploads one thing that the walk found. What is wrong with the source
// is in the entry, and an error is the store's.
func (u *Upload) sendFile(ctx context.Context, f found) (hashlist.OwnEntry, error) {
	entry := hashlist.OwnEntry{Path: f.path, Custodian: evidence.CleanText(u.Custodian), Fault: f.fault}
	if entry.Fault == nil {
		sum, err := u.transfer(ctx, f)
		entry.Fault = evidence.FaultOf(err)
		if err != nil && entry.Fault == nil {
			return entry, err
		}
		entry.SHA256 = sum
	}
	if entry.Fault == nil {
		return entry, nil
	}
	count := &u.NotSent
	if key := store.EvidenceKey(u.Collection, f.path); len(key) <= store.MaxKey {
		if _, err := u.to.Stat(ctx, key, ""); err == nil {
			count = &u.NotCompared
		} else if !errors.Is(err, store.ErrNotFound) {
			return entry, err
		}
	}
	count.Add(1)
	return entry, nil
}

func (u *Upload) transfer(ctx context.Context, f found) (evidence.Digest, error) {
	key := store.EvidenceKey(u.Collection, f.path)
	if len(key) > store.MaxKey {
		return "", evidence.Limit.Faultf("Its path takes %d bytes with the collection's name, and a key holds %d.", len(key), store.MaxKey)
	}
	u.opened <- struct{}{}
	file, err := openSource(f.source)
	closeFile := sync.OnceFunc(func() {
		_ = file.Close()
		<-u.opened
	})
	defer closeFile()
	if err == nil && !f.typed {
		err = checkName(file)
	}
	if err != nil {
		return "", unreadable(err)
	}
	content, notes, err := read(ctx, file)
	if err != nil {
		return "", err
	}
	if content.Size() <= smallFile {
		closeFile()
	}
	notes.Custodian = evidence.CleanText(u.Custodian)
	notes.AwaitList = u.awaitList
	notes.OCR = string(u.OCR)
	result, err := u.put(ctx, key, content, notes)
	if err != nil {
		return "", err
	}
	u.Files.Add(1)
	u.Bytes.Add(content.Size())
	if result.kept {
		u.Kept.Add(1)
	}
	switch {
	case notes.Custodian != "":
	case result.isNew && evidence.FolderCustodian(f.path) == "":
		u.NoCustodian.Add(1)
	case !result.isNew && result.earlier.Notes.Custodian != "":
		u.KeptCustodian.Add(1)
	}
	return notes.SHA256, nil
}

// unreadable returns the file's fault, unless it is the machine that has failed.
func unreadable(err error) error {
	if store.Exhausted(err) {
		return err
	}
	if errors.Is(err, io.EOF) {
		return evidence.Unreadable.Faultf("It became shorter while it was being read.")
	}
	return evidence.Unreadable.Faultf("It could not be read: %v.", cause(err))
}

// read takes a file's dates and digest, and returns it as content to store.
func read(ctx context.Context, file *os.File) (store.Content, store.Notes, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, store.Notes{}, unreadable(err)
	}
	if fault := notAFile(file.Name(), filesys.TypeOf(info)); fault != nil {
		return nil, store.Notes{}, fault
	}
	content := source{file, info.Size()}
	notes := datesOf(file, info)
	if content.size <= readOnce {
		// One byte more shows a file that is longer than it says.
		data := make([]byte, content.size+1)
		if n, err := file.ReadAt(data, 0); int64(n) < content.size || err != nil && !errors.Is(err, io.EOF) {
			return nil, notes, unreadable(err)
		} else if int64(n) > content.size {
			return nil, notes, errGrew()
		}
		notes.SHA256 = evidence.SumSHA256(data[:content.size])
		return store.Bytes(data[:content.size]), notes, nil
	}
	digests, _, err := spool.Sum(ctx, spool.SHA256, store.Stream(content))
	if n, _ := file.ReadAt(make([]byte, 1), content.size); n > 0 && err == nil {
		err = errGrew()
	}
	notes.SHA256 = digests.SHA256
	return content, notes, err
}

// datesOf returns the dates that the file system keeps. It comes before any read, which may change the last.
func datesOf(file *os.File, info fs.FileInfo) store.Notes {
	dates, err := times.StatFile(file)
	if err != nil {
		// Only the date of creation needs more than the ordinary status of a file.
		dates = times.Get(info)
	}
	notes := store.Notes{Modified: evidence.CleanTime(info.ModTime()), Accessed: evidence.CleanTime(dates.AccessTime())}
	// A file system that keeps no such date may give the start of 1970 for it.
	if dates.HasBirthTime() && dates.BirthTime().Unix() > 0 {
		notes.Created = evidence.CleanTime(dates.BirthTime())
	}
	return notes
}

func errGrew() error { return evidence.Unreadable.Faultf("It grew while it was being read.") }

// A source marks its own errors, so that they can be told from the store's.
type source struct {
	file *os.File
	size int64
}

func (s source) Size() int64 { return s.size }

func (s source) ReadAt(p []byte, off int64) (int, error) {
	n, err := s.file.ReadAt(p, off)
	if err != nil && off+int64(n) < s.size {
		return n, unreadable(err)
	}
	return n, err
}
