package seal

import (
	"crypto/sha256"
	"math/bits"

	"golang.org/x/mod/sumdb/tlog"
)

// A Tree is the right edge of an RFC 6962 Merkle tree: all that is needed to add
// a leaf or take the root. The zero Tree is empty.
type Tree struct {
	size int64
	// edge[:n] holds the root of each complete subtree, largest first, where n is
	// the number of one bits in size.
	edge [63]tlog.Hash
}

// Size returns the number of leaves.
func (t *Tree) Size() int64 { return t.size }

func (t *Tree) subtrees() []tlog.Hash { return t.edge[:bits.OnesCount64(uint64(t.size))] }

// Add appends one leaf.
func (t *Tree) Add(entry []byte) {
	hash := tlog.RecordHash(entry)
	n := len(t.subtrees())
	for carry := t.size; carry&1 == 1; carry >>= 1 {
		n--
		hash = tlog.NodeHash(t.edge[n], hash)
	}
	t.edge[n] = hash
	t.size++
}

// Root returns the Merkle tree hash of RFC 6962, section 2.1.
func (t *Tree) Root() tlog.Hash {
	subtrees := t.subtrees()
	if len(subtrees) == 0 {
		return sha256.Sum256(nil)
	}
	root := subtrees[len(subtrees)-1]
	for i := len(subtrees) - 2; i >= 0; i-- {
		root = tlog.NodeHash(subtrees[i], root)
	}
	return root
}
