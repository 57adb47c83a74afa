package seal

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/tlog"

	"custody/shared/backend/ledger"
	"custody/shared/backend/store"
	"custody/shared/evidence"
)

// Format is the version of the stored segments.
const Format = 1

const (
	segments    = "segments/"
	checkpoints = "checkpoints/"
	lastNumber  = 999_999_999_999
)

// keyOf names segment or checkpoint n, counted from 1. The names count down,
// because a store lists upwards only: the newest is then the first key listed.
// The slashes keep each directory of an embedded matter to 1,000 files.
func keyOf(kind string, n int64) string {
	digits := fmt.Sprintf("%012d", lastNumber-n)
	return kind + digits[:6] + "/" + digits[6:9] + "/" + digits[9:]
}

// newest returns the highest number in use, or 0.
func newest(ctx context.Context, blobs store.Blobs, kind string) (int64, error) {
	for key, err := range blobs.Keys(ctx, kind, "") {
		if err != nil {
			return 0, fmt.Errorf("listing the log: %w", err)
		}
		// A file manager may leave files of its own in a matter's folder.
		down, err := strconv.ParseInt(strings.ReplaceAll(key[len(kind):], "/", ""), 10, 64)
		if err == nil && down >= 0 && keyOf(kind, lastNumber-down) == key {
			return lastNumber - down, nil
		}
	}
	return 0, nil
}

// A header is the first line of a segment. It holds the tree as it stood before
// the segment, so that an appender needs no earlier one.
type header struct {
	Format int         `json:"format"`
	First  int64       `json:"first"`
	Count  int64       `json:"count"`
	Edge   []tlog.Hash `json:"edge"`
}

// encodeSegment returns the segment that extends tree by entries, and extends it.
func encodeSegment(tree *Tree, entries []ledger.Entry) ([]byte, error) {
	data, err := json.Marshal(header{Format, tree.Size(), int64(len(entries)), tree.subtrees()})
	if err != nil {
		return nil, err
	}
	size := 1
	for _, entry := range entries {
		if len(entry.JSON) == 0 || len(entry.JSON) >= maxLine || bytes.IndexByte(entry.JSON, '\n') >= 0 {
			return nil, fmt.Errorf("event %d of %s cannot be sealed: it is not one line of less than 1 GiB", entry.Seq, entry.Subject)
		}
		size += len(entry.JSON) + 1
	}
	data = append(slices.Grow(data, size), '\n')
	for _, entry := range entries {
		data = append(append(data, entry.JSON...), '\n')
		tree.Add(entry.JSON)
	}
	return data, nil
}

// ErrDamaged means that the stored log contradicts itself or the matter's key.
var ErrDamaged = errors.New("the sealed log is damaged")

func damaged(key, format string, args ...any) error {
	return fmt.Errorf("%w: %s: %s", ErrDamaged, key, fmt.Sprintf(format, args...))
}

// readSegment returns the trees before and after segment n, as its header and entries give them.
// Each, unless it is nil, sees every entry.
func readSegment(ctx context.Context, blobs store.Blobs, n int64, each func([]byte) error) (before, after Tree, err error) {
	return readSegmentFrom(n, func() (io.ReadCloser, error) { return blobs.Open(ctx, keyOf(segments, n)) }, each)
}

// readSegmentFrom is readSegment for a segment that open gives.
func readSegmentFrom(n int64, open func() (io.ReadCloser, error), each func([]byte) error) (before, after Tree, err error) {
	key := keyOf(segments, n)
	r, err := open()
	if err != nil {
		return before, after, fmt.Errorf("reading the log: %w", err)
	}
	defer r.Close()
	var head *header
	for line, err := range Lines(r) {
		switch {
		case errors.Is(err, ErrLine):
			return before, after, damaged(key, "%v", err)
		case err != nil:
			return before, after, fmt.Errorf("reading the log: %w", err)
		case head == nil:
			head = new(header)
			err := json.Unmarshal(line, head)
			if head.Format > Format {
				return before, after, &evidence.NewerFormat{What: "log", Found: head.Format, Known: Format}
			}
			// No log comes near 2^62 entries, and the bound keeps the size from overflowing.
			before.size = head.First
			if err != nil || head.First < 0 || head.First > 1<<62 || len(head.Edge) != len(before.subtrees()) {
				return before, after, damaged(key, "its header cannot be read")
			}
			copy(before.edge[:], head.Edge)
			after = before
		default:
			after.Add(line)
			if each != nil {
				if err := each(line); err != nil {
					return before, after, err
				}
			}
		}
	}
	if head == nil || after.size-before.size != head.Count {
		return before, after, damaged(key, "it does not hold as many entries as it declares")
	}
	return before, after, nil
}

const maxLine = 1 << 30

// ErrLine means that a file does not divide into lines.
var ErrLine = errors.New("a line has no end")

// Lines yields each line of r without its line feed, and otherwise unchanged. A
// line is valid until the next. An error ends the sequence.
func Lines(r io.Reader) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		in := bufio.NewReaderSize(r, 32<<10)
		var long []byte
		for {
			line, err := in.ReadSlice('\n')
			if len(long) > 0 || errors.Is(err, bufio.ErrBufferFull) {
				long = append(long, line...)
				line = long
			}
			switch {
			case err == nil:
				if !yield(line[:len(line)-1], nil) {
					return
				}
				long = long[:0]
			case errors.Is(err, bufio.ErrBufferFull) && len(long) < maxLine:
			case err == io.EOF && len(line) == 0:
				return
			case err == io.EOF || errors.Is(err, bufio.ErrBufferFull):
				yield(nil, ErrLine)
				return
			default:
				yield(nil, err)
				return
			}
		}
	}
}
