package packed

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/klauspost/compress/zstd"

	"custody/shared/backend/store"
	"custody/shared/backend/store/folder"
)

// A pack of children and text is compressed, in blocks of whole objects. A mail and its
// text are stored together and share most of their words, so a block of mail shrinks to a sixth.
// Evidence is never compressed, so that it can be recovered without Custody.
//
// Each block is a Zstandard frame, behind a skippable frame that holds its length (RFC 8878,
// 3.1.2). An object's place is its block's offset in the pack, shifted by blockBits, plus
// its own offset in the block.

const (
	compressedSuffix = ".zst.pack"
	// No object starts past blockSize in its block, though it may end past it.
	blockBits = 16
	blockSize = 1 << blockBits

	skippableMagic = 0x184D2A50
	blockHeader    = 12
	// maxFrame is ample for a block that does not shrink.
	maxFrame = 2 * (blockSize + maxPacked)
	// cachedBlocks serves readers that go through the objects roughly in the order they were stored.
	cachedBlocks = 32
)

func isCompressed(file string) bool { return strings.HasSuffix(file, compressedSuffix) }

// blocks compresses and expands them. It is safe for concurrent use.
type blocks struct {
	encoder func() (*zstd.Encoder, error)
	decoder func() (*zstd.Decoder, error)

	mu     sync.Mutex
	cache  [cachedBlocks]block
	oldest int
}

type block struct {
	path   string
	offset int64
	data   []byte
}

func newBlocks() *blocks {
	return &blocks{
		encoder: sync.OnceValues(func() (*zstd.Encoder, error) {
			return zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(2*maxPacked))
		}),
		decoder: sync.OnceValues(func() (*zstd.Decoder, error) {
			return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecoderMaxMemory(maxFrame))
		}),
	}
}

// appendBlock adds data to stored as one block.
func (b *blocks) appendBlock(stored, data []byte) ([]byte, error) {
	encoder, err := b.encoder()
	if err != nil {
		return nil, err
	}
	start := len(stored)
	stored = binary.LittleEndian.AppendUint32(stored, skippableMagic)
	stored = binary.LittleEndian.AppendUint32(stored, 4)
	stored = binary.LittleEndian.AppendUint32(stored, 0)
	stored = encoder.EncodeAll(data, stored)
	binary.LittleEndian.PutUint32(stored[start+blockHeader-4:], uint32(len(stored)-start-blockHeader))
	return stored, nil
}

// object returns the size bytes at a place in a pack. They must not be changed.
func (b *blocks) object(path string, at, size int64) ([]byte, error) {
	offset, within := at>>blockBits, at&(blockSize-1)
	data := b.cached(path, offset)
	if data == nil {
		var err error
		if data, err = b.read(path, offset); err != nil {
			return nil, err
		}
		b.remember(block{path, offset, data})
	}
	if size < 0 || within+size > int64(len(data)) {
		return nil, fmt.Errorf("%s: %w", path, store.ErrGarbled)
	}
	return data[within : within+size], nil
}

func (b *blocks) cached(path string, offset int64) []byte {
	b.mu.Lock()
	defer b.mu.Unlock()
	for i := range b.cache {
		if known := &b.cache[i]; known.offset == offset && known.path == path {
			return known.data
		}
	}
	return nil
}

func (b *blocks) remember(read block) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.cache[b.oldest] = read
	b.oldest = (b.oldest + 1) % cachedBlocks
}

func (b *blocks) read(path string, offset int64) ([]byte, error) {
	decoder, err := b.decoder()
	if err != nil {
		return nil, err
	}
	file, err := folder.OpenFile(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	readAt := func(data []byte, at int64) error {
		_, err := file.ReadAt(data, at)
		if errors.Is(err, io.EOF) {
			return cutShort(path)
		}
		return err
	}
	var header [blockHeader]byte
	if err := readAt(header[:], offset); err != nil {
		return nil, err
	}
	length := binary.LittleEndian.Uint32(header[blockHeader-4:])
	if binary.LittleEndian.Uint32(header[:]) != skippableMagic || length > maxFrame {
		return nil, fmt.Errorf("%s: %w", path, store.ErrGarbled)
	}
	frame := make([]byte, length)
	if err := readAt(frame, offset+blockHeader); err != nil {
		return nil, err
	}
	data, err := decoder.DecodeAll(frame, nil)
	if err != nil {
		return nil, fmt.Errorf("%s: %w: %w", path, store.ErrGarbled, err)
	}
	return data, nil
}
