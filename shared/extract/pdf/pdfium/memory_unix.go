//go:build unix

package pdfium

import (
	"context"
	"sync"
	"unsafe"

	"github.com/samyfodil/wazy/api"
	"golang.org/x/sys/unix"
)

// warmSize is how much of a memory is wiped and kept for the next instance,
// which is cheaper than faulting it in again. Most documents touch no more, and
// the rest goes back to the system. Without it, PDFs under 60 KB take about a
// fifth more processor time.
const warmSize = 5 << 20

// memories supplies linear memories from outside Go's heap. Each is reserved
// whole and opened up as it grows, so growth copies nothing, and only what is
// in use counts towards a process's limits.
type memories struct {
	mu    sync.Mutex
	spare *memory
}

func (m *memories) supply(ctx context.Context) context.Context {
	return api.WithMemoryAllocator(ctx, m)
}

// Allocate implements api.MemoryAllocator.
func (m *memories) Allocate(_, _ uint64) api.LinearMemory {
	m.mu.Lock()
	defer m.mu.Unlock()
	if spare := m.spare; spare != nil {
		m.spare = nil
		return spare
	}
	// After a failure the mapping is empty, and Reallocate refuses.
	mapping, _ := unix.Mmap(-1, 0, maxMemory, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANON)
	return &memory{owner: m, mapping: mapping}
}

type memory struct {
	owner   *memories
	mapping []byte
	// open bytes are writable.
	open uint64
}

func (m *memory) Reallocate(size uint64) []byte {
	if size > uint64(len(m.mapping)) {
		return nil
	}
	if size > m.open {
		if unix.Mprotect(m.mapping[m.open:size], unix.PROT_READ|unix.PROT_WRITE) != nil {
			return nil
		}
		m.open = size
	}
	return m.mapping[:size:size]
}

func (m *memory) Free() {
	m.owner.mu.Lock()
	defer m.owner.mu.Unlock()
	if m.open <= warmSize || m.owner.spare != nil || m.release() != nil {
		_ = unix.Munmap(m.mapping)
		return
	}
	clear(m.mapping[:warmSize])
	m.owner.spare = m
}

// release maps fresh pages over all but the warm ones. Unlike madvise, that
// gives zeros on every system.
func (m *memory) release() error {
	const flags = unix.MAP_PRIVATE | unix.MAP_ANON | unix.MAP_FIXED
	_, err := unix.MmapPtr(-1, 0, unsafe.Pointer(&m.mapping[warmSize]), uintptr(m.open-warmSize), unix.PROT_NONE, flags)
	m.open = warmSize
	return err
}
