package threads

import (
	"cmp"
	"encoding/binary"

	"custody/shared/internal/recordfile"
	"custody/shared/internal/scratch"
)

// A node is one mail's state. It has a fixed size, and refers to other mails by rank, where 0 is none.
type node struct {
	Place   int64
	Content recordfile.Place
	Length  int64
	// Name is the start of the mail's item id.
	Name [16]byte

	// Joined leads towards the first mail of the group, as in any union-find.
	Joined int64
	// Parent is the earlier mail that it answers. Distance is how many mails back its
	// headers name that one, and is 0 if only the text links them.
	Parent, Distance int64
	// Twin is the previous mail with the same Message-ID.
	Twin int64

	Cover  int64
	Reason reason

	// These place the mail in its ThreadID. Starts counts the mails without a parent in a first mail's group.
	ThreadID               recordfile.Place
	Depth, Replies, Starts int64
}

// cachedNodes is how many nodes are held in memory.
const cachedNodes = 1 << 12

// A nodeTable is an array of nodes in a temporary file. It keeps its first error.
type nodeTable struct {
	file   *scratch.File
	count  int64
	cache  []cachedNode
	buffer []byte
	err    error
}

type cachedNode struct {
	node
	rank  int64
	dirty bool
}

func newNodeTable(dir string) (*nodeTable, error) {
	file, err := scratch.New(dir)
	return &nodeTable{file: file, cache: make([]cachedNode, cachedNodes), buffer: make([]byte, binary.Size(node{}))}, err
}

func (t *nodeTable) close() { _ = t.file.Close() }

func (t *nodeTable) add(n node) (rank int64) {
	t.count++
	*t.evict(t.count) = cachedNode{node: n, rank: t.count, dirty: true}
	return t.count
}

func (t *nodeTable) get(rank int64) node { return t.load(rank).node }

// update changes a node. Change must not use the table.
func (t *nodeTable) update(rank int64, change func(*node)) {
	slot := t.load(rank)
	change(&slot.node)
	slot.dirty = true
}

func (t *nodeTable) load(rank int64) *cachedNode {
	if slot := &t.cache[rank%cachedNodes]; slot.rank == rank {
		return slot
	}
	slot := t.evict(rank)
	*slot = cachedNode{rank: rank}
	_, err := t.file.ReadAt(t.buffer, rank*int64(len(t.buffer)))
	if err == nil {
		_, err = binary.Decode(t.buffer, binary.LittleEndian, &slot.node)
	}
	t.err = cmp.Or(t.err, err)
	return slot
}

// evict returns the slot for a rank, once what it holds is safe in the file.
func (t *nodeTable) evict(rank int64) *cachedNode {
	slot := &t.cache[rank%cachedNodes]
	if slot.dirty {
		_, err := binary.Encode(t.buffer, binary.LittleEndian, &slot.node)
		if err == nil {
			_, err = t.file.WriteAt(t.buffer, slot.rank*int64(len(t.buffer)))
		}
		t.err = cmp.Or(t.err, err)
	}
	return slot
}

// first returns the first mail of a mail's group, and shortens the way there for next time.
func (t *nodeTable) first(rank int64) int64 {
	first := rank
	for next := t.get(first).Joined; next != 0; next = t.get(first).Joined {
		first = next
	}
	for rank != first && t.err == nil {
		next := t.get(rank).Joined
		if next != first {
			t.update(rank, func(n *node) { n.Joined = first })
		}
		rank = next
	}
	return first
}

// join puts two mails in one group.
func (t *nodeTable) join(a, b int64) {
	a = t.first(a)
	b = t.first(b)
	if a != b {
		t.update(max(a, b), func(n *node) { n.Joined = min(a, b) })
	}
}
