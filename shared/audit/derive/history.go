package derive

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
)

// A History takes a log's entries in order, and sorts them by subject and
// sequence number, on disk.
type History struct {
	sorter     *disksort.Sorter
	size       int64
	key, value []byte
}

// In the sorter, the key is a subject and then its sequence number, and the value is the
// entry's index and then its bytes. Both numbers take numberBytes.
const numberBytes = 8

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
		subject = nil
		seq = 0
		if err == nil && event.Subject.Valid() && event.Seq > 0 {
			subject = []byte(event.Subject)
			seq = event.Seq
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

// An Entry is one entry of the log, with the event that it holds.
type Entry struct {
	// Subject is empty, and Event nil, if the entry is no event.
	Subject evidence.ItemID
	Seq     int64
	// Index is the entry's place in the log, from 0.
	Index int64
	JSON  []byte
	Event *ledger.Event
}

// Places yields the entries by subject and number, and repeats in the log's order.
// An entry's JSON is valid until the next is yielded, and its Event is not set.
func (h *History) Places() iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		for pair, err := range h.sorter.Sorted() {
			if err != nil {
				yield(Entry{}, err)
				return
			}
			split := len(pair.Key) - numberBytes
			entry := Entry{
				Subject: evidence.ItemID(pair.Key[:split]),
				Seq:     int64(binary.BigEndian.Uint64(pair.Key[split:])),
				Index:   int64(binary.BigEndian.Uint64(pair.Value)),
				JSON:    pair.Value[numberBytes:],
			}
			if !yield(entry, nil) {
				return
			}
		}
	}
}

// Entries is Places with each entry decoded. The caller may keep what it yields.
func (h *History) Entries() iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		for entry, err := range h.Places() {
			entry.JSON = bytes.Clone(entry.JSON)
			entry.Event, _ = ledger.DecodeEvent(entry.JSON)
			if !yield(entry, err) || err != nil {
				return
			}
		}
	}
}
