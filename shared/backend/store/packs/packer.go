package packs

import (
	"context"
	"fmt"
	"io"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"custody/shared/backend/store"
	"custody/shared/evidence"
)

const (
	// A pack is stored once it has fullBlobs or fullBytes.
	fullBlobs = 128
	fullBytes = 8 << 20
	// It is stored sooner if no blob has come for quietTime, which means that every
	// writer is waiting, and at the latest after longestWait.
	quietTime   = 50 * time.Millisecond
	longestWait = time.Second
	// heldBytes bounds the copies of blobs that wait to be stored.
	heldBytes = 8 * fullBytes
	// writeTime bounds a pack's write, which no one writer's context may cancel.
	writeTime = 2 * time.Minute
)

// A packer gathers the blobs that are written at about the same time.
type packer struct {
	objects Objects
	room    *semaphore.Weighted

	mu sync.Mutex
	// open is the pack that takes the next blob, or nil.
	open *openPack
}

type openPack struct {
	entries []entry
	body    []byte
	// offsets says where each blob starts in body.
	offsets map[evidence.Digest]int64
	// added is signalled for each blob, and closed when the pack is full.
	added chan struct{}

	// stored is closed once the fields below it are set.
	stored chan struct{}
	name   evidence.Digest
	start  int64
	err    error
}

func newPacker(objects Objects) *packer {
	return &packer{objects: objects, room: semaphore.NewWeighted(heldBytes)}
}

// add returns a blob's place once the pack that holds it is durable.
func (p *packer) add(ctx context.Context, blob evidence.Digest, content store.Content) (Place, error) {
	size := content.Size()
	if err := p.room.Acquire(ctx, size); err != nil {
		return Place{}, err
	}
	// The caller may give up, and release content, while others still wait for the pack.
	data := make([]byte, size)
	if _, err := io.ReadFull(store.Stream(content), data); err != nil {
		p.room.Release(size)
		return Place{}, fmt.Errorf("reading the blob %s: %w", blob, err)
	}
	pack, offset := p.join(ctx, blob, data)
	select {
	case <-pack.stored:
		return Place{Pack: pack.name, Offset: pack.start + offset, Size: size}, pack.err
	case <-ctx.Done():
		return Place{}, context.Cause(ctx)
	}
}

// join puts a blob in the open pack, and returns that with the blob's offset in its body.
func (p *packer) join(ctx context.Context, blob evidence.Digest, data []byte) (*openPack, int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.open == nil {
		p.open = &openPack{offsets: map[evidence.Digest]int64{}, added: make(chan struct{}, 1), stored: make(chan struct{})}
		go p.store(context.WithoutCancel(ctx), p.open)
	}
	pack := p.open
	offset, repeated := pack.offsets[blob]
	if repeated {
		p.room.Release(int64(len(data)))
		return pack, offset
	}
	offset = int64(len(pack.body))
	pack.offsets[blob] = offset
	pack.entries = append(pack.entries, entry{blob, int64(len(data))})
	pack.body = append(pack.body, data...)
	if len(pack.entries) == fullBlobs || len(pack.body) >= fullBytes {
		p.open = nil
		close(pack.added)
		return pack, offset
	}
	select {
	case pack.added <- struct{}{}:
	default:
	}
	return pack, offset
}

// store waits for a pack to fill or fall quiet, and then writes it.
func (p *packer) store(ctx context.Context, pack *openPack) {
	latest := time.After(longestWait)
	for filling := true; filling; {
		select {
		case _, filling = <-pack.added:
		case <-time.After(quietTime):
			filling = false
		case <-latest:
			filling = false
		}
	}
	p.mu.Lock()
	if p.open == pack {
		p.open = nil
	}
	p.mu.Unlock()

	ctx, cancel := context.WithTimeout(ctx, writeTime)
	defer cancel()
	pack.name, pack.start, pack.err = write(ctx, p.objects, pack.entries, store.Bytes(pack.body))
	p.room.Release(int64(len(pack.body)))
	pack.body = nil
	close(pack.stored)
}
