package spool

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"hash"
	"sync"
	"sync/atomic"

	"custody/shared/evidence"
	"custody/shared/internal/bufpool"
)

// Algorithms says which digests to take. Each includes those before it.
type Algorithms int

// The sets of digests.
const (
	SHA256     Algorithms = 1
	Three      Algorithms = 3
	WithSHA512 Algorithms = 4
)

const (
	chunkSize = bufpool.Max
	// soloChunks is how many chunks the reader hashes itself. Only on a longer
	// stream do more cores repay the handing over.
	soloChunks = 16
	// chunksInFlight lets the fast digests run ahead while MD5 has a core.
	chunksInFlight = 8
)

func newHashes(want Algorithms) []hash.Hash {
	hashes := make([]hash.Hash, want)
	for i := range hashes {
		hashes[i] = [...]func() hash.Hash{sha256.New, sha1.New, md5.New, sha512.New}[i]()
	}
	return hashes
}

func digests(hashes []hash.Hash) evidence.Digests {
	var d evidence.Digests
	for i, h := range hashes {
		*[...]*evidence.Digest{&d.SHA256, &d.SHA1, &d.MD5, &d.SHA512}[i] = evidence.DigestOf(h)
	}
	return d
}

// hashers takes the digests of a stream of chunks. For a long one, each digest
// has a goroutine of its own.
type hashers struct {
	hashes []hash.Hash
	chunks int
	feeds  []chan *sharedChunk
	free   chan []byte
	group  sync.WaitGroup
}

type sharedChunk struct {
	data    []byte
	readers atomic.Int32
}

func (h *hashers) spread() {
	h.free = make(chan []byte, chunksInFlight)
	for range chunksInFlight - 1 {
		h.free <- bufpool.Get(chunkSize)[:0]
	}
	for _, digest := range h.hashes {
		feed := make(chan *sharedChunk, chunksInFlight)
		h.feeds = append(h.feeds, feed)
		h.group.Go(func() {
			for chunk := range feed {
				digest.Write(chunk.data)
				if chunk.readers.Add(-1) == 0 {
					h.free <- chunk.data[:0]
				}
			}
		})
	}
}

// swap takes a chunk to hash and returns an empty one.
func (h *hashers) swap(data []byte) []byte {
	h.chunks++
	if h.chunks <= soloChunks {
		for _, digest := range h.hashes {
			digest.Write(data)
		}
		return data[:0]
	}
	if h.feeds == nil {
		h.spread()
	}
	chunk := &sharedChunk{data: data}
	chunk.readers.Store(int32(len(h.feeds)))
	for _, feed := range h.feeds {
		feed <- chunk
	}
	return <-h.free
}

func (h *hashers) finish() evidence.Digests {
	for _, feed := range h.feeds {
		close(feed)
	}
	h.group.Wait()
	for len(h.free) > 0 {
		bufpool.Put(<-h.free)
	}
	return digests(h.hashes)
}
