package export

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"strconv"

	"custody/shared/backend/ledger"
	"custody/shared/evidence"
	"custody/shared/internal/disksort"
	"custody/shared/internal/prefetch"
)

// A History takes a log's entries in order, and sorts them by subject and
// sequence number, on disk.
type History struct {
	sorter     *disksort.Sorter
	size       int64
	key, value []byte
}

// NewHistory returns a History whose temporary files go in dir until Close.
func NewHistory(dir string) *History { return &History{sorter: disksort.New(dir)} }

// Close removes the temporary files.
func (h *History) Close() error { return h.sorter.Close() }

// Add takes the log's next entry.
func (h *History) Add(entry []byte) error {
	subject, seq, ok := peek(entry)
	if !ok {
		event, err := ledger.DecodeEvent(entry)
		if _, newer := errors.AsType[*evidence.NewerFormat](err); newer {
			return err
		}
		// An entry that is no event is filed under no subject, for the Derivation to name.
		subject, seq = nil, 0
		if err == nil && event.Subject.Valid() && event.Seq > 0 {
			subject, seq = []byte(event.Subject), event.Seq
		}
	}
	h.key = binary.BigEndian.AppendUint64(append(h.key[:0], subject...), uint64(seq))
	h.value = append(binary.BigEndian.AppendUint64(h.value[:0], uint64(h.size)), entry...)
	h.size++
	return h.sorter.Add(h.key, h.value)
}

// entryStart is how an event of this release's format begins.
var entryStart = fmt.Appendf(nil, `{"format":%d,"subject":"`, evidence.Format)

// peek reads the subject and number from the start of an entry as the ledger
// writes it, which spares decoding each twice. The Derivation checks them.
func peek(entry []byte) (subject []byte, seq int64, ok bool) {
	const idLength = 32
	rest, ok := bytes.CutPrefix(entry, entryStart)
	if !ok || len(rest) < idLength || !evidence.ItemID(rest[:idLength]).Valid() {
		return nil, 0, false
	}
	subject = rest[:idLength]
	rest, ok = bytes.CutPrefix(rest[idLength:], []byte(`","seq":`))
	digits, _, _ := bytes.Cut(rest, []byte(","))
	seq, err := strconv.ParseInt(string(digits), 10, 64)
	return subject, seq, ok && err == nil && seq > 0
}

// A logEntry is one entry of the log, with the event that it holds.
type logEntry struct {
	subject    evidence.ItemID
	seq, index int64
	json       []byte
	// event is nil if the entry is no event.
	event *ledger.Event
}

// places yields the entries by subject and number, repeats in the log's order.
// Their json is valid until the next, and their event is not set.
func (h *History) places() iter.Seq2[logEntry, error] {
	return func(yield func(logEntry, error) bool) {
		for pair, err := range h.sorter.Sorted() {
			if err != nil {
				yield(logEntry{}, err)
				return
			}
			split := len(pair.Key) - 8
			if !yield(logEntry{
				subject: evidence.ItemID(pair.Key[:split]), seq: int64(binary.BigEndian.Uint64(pair.Key[split:])),
				index: int64(binary.BigEndian.Uint64(pair.Value)), json: pair.Value[8:],
			}, nil) {
				return
			}
		}
	}
}

// entries is places with each entry decoded, and the caller's to keep.
func (h *History) entries() iter.Seq2[logEntry, error] {
	return prefetch.Of(func(yield func(logEntry, error) bool) {
		for entry, err := range h.places() {
			entry.json = bytes.Clone(entry.json)
			entry.event, _ = ledger.DecodeEvent(entry.json)
			if !yield(entry, err) {
				return
			}
		}
	})
}
