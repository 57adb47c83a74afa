package pipeline

import (
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"custody/shared/backend/ledger"
	"custody/shared/backend/queue"
	"custody/shared/backend/store"
)

// S3 charges as much for listing one key's versions as for storing the file, and no more
// for listing a thousand. The keys of one batch were uploaded at about the same time, so
// they usually sort near each other.

const (
	// listedAtOnce keys fit in one page of S3's, with room for the key that ends the last.
	listedAtOnce = 990
	// worthListing is the fewest keys that a page must serve for the next to be tried.
	worthListing = 3
)

// listVersions returns the versions of as many of the messages' keys as a few listings
// give. It only saves requests: a key that it leaves out is asked about by itself.
func (w *Worker) listVersions(ctx context.Context, messages []queue.Message) map[string][]string {
	var keys []string
	for _, message := range messages {
		if message.Key != "" {
			keys = append(keys, message.Key)
		}
	}
	slices.Sort(keys)
	keys = slices.Compact(keys)

	versions := map[string][]string{}
	// One key by itself, such as a hash list's, is no sign that the others are scattered.
	for misses := 0; len(keys) >= worthListing && misses < 2; {
		passed, err := w.listPage(ctx, keys, versions)
		if err != nil {
			w.config.Log.Warn("listing a batch's keys failed", "stage", "register", "error", err)
			break
		}
		if passed < worthListing {
			misses++
		}
		keys = keys[max(passed, 1):]
	}
	return versions
}

// listPage lists the store from the first of the sorted keys, adds those that it meets to
// versions, and returns how many of the keys it has passed.
func (w *Worker) listPage(ctx context.Context, keys []string, versions map[string][]string) (passed int, _ error) {
	// A key sorts after every shorter one that it starts with.
	_, last := utf8.DecodeLastRuneInString(keys[0])
	after := keys[0][:len(keys[0])-last]
	seen := 0
	for listing, err := range w.matter.Evidence.List(ctx, sharedFolder(keys[0], keys[len(keys)-1]), after) {
		if err != nil {
			return 0, err
		}
		position, wanted := slices.BinarySearch(keys, listing.Key)
		passed = position
		if wanted {
			versions[listing.Key] = listing.Versions
			passed++
		}
		seen++
		if passed == len(keys) || seen == listedAtOnce {
			return passed, nil
		}
	}
	return len(keys), nil
}

// sharedFolder returns the longest prefix of both keys that ends in a slash, or "".
func sharedFolder(a, b string) string {
	for {
		a = a[:strings.LastIndexByte(a, '/')+1]
		if strings.HasPrefix(b, a) {
			return a
		}
		a = a[:len(a)-1]
	}
}

// receiveVersions is receiveKey for a key whose versions may have been listed since its event came.
func (in *Intake) receiveVersions(ctx context.Context, key string, versions []string) ([]*ledger.Row, error) {
	if len(versions) == 0 {
		return in.receiveKey(ctx, key)
	}
	in.noteUpload(ctx)
	rows, _, err := in.register(ctx, store.Listing{Key: key, Versions: versions}, nil)
	return rows, err
}
