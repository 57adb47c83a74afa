package upload

import (
	"encoding/json"
	"errors"
	"sync"

	"custody/shared/backend/store/spool"
	"custody/shared/intake/hashlist"
	"custody/shared/internal/disksort"
)

// An ownList gathers what an upload met. It is sorted by path, so that the same
// folder gives the same list, which can be read beside the store's listing.
type ownList struct {
	scratch string
	mu      sync.Mutex
	entries *disksort.Sorter
}

func newOwnList(scratch string) *ownList {
	return &ownList{scratch: scratch, entries: disksort.New(scratch)}
}

func (l *ownList) add(entry hashlist.OwnEntry) error {
	line, err := json.Marshal(entry)
	if err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.entries.Add([]byte(entry.Path), append(line, '\n'))
}

func (l *ownList) finish() (*spool.Spool, error) {
	list := spool.New(l.scratch, spool.SHA256)
	err := json.NewEncoder(list).Encode(hashlist.NewOwnHeader())
	for pair, sortErr := range l.entries.Sorted() {
		if err = errors.Join(err, sortErr); err != nil {
			break
		}
		_, err = list.Write(pair.Value)
	}
	if err = errors.Join(err, list.Finish()); err != nil {
		return nil, errors.Join(err, list.Close())
	}
	return list, nil
}

func (l *ownList) close() { l.entries.Close() }
