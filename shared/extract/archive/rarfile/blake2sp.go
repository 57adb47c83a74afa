package rarfile

import (
	"encoding/binary"
	"math/bits"
)

// BLAKE2sp deals a text's blocks out to eight BLAKE2s leaves in turn, and hashes
// their digests in a root. x/crypto's BLAKE2s cannot be given a tree's
// parameters, so the function of RFC 7693 is written out here.
const (
	blakeLeaves    = 8
	blakeBlockSize = 64
	blakeSize      = 32
)

type blake2sp struct {
	leaves  [blakeLeaves]blakeNode
	written uint64
}

func newBLAKE2sp() *blake2sp {
	b := new(blake2sp)
	for i := range b.leaves {
		b.leaves[i] = newBlakeNode(uint32(i), 0)
	}
	return b
}

func (b *blake2sp) Write(p []byte) (int, error) {
	size := len(p)
	for len(p) > 0 {
		n := min(len(p), blakeBlockSize-int(b.written%blakeBlockSize))
		b.leaves[b.written/blakeBlockSize%blakeLeaves].write(p[:n])
		b.written += uint64(n)
		p = p[n:]
	}
	return size, nil
}

// sum ends the hash, and returns its digest.
func (b *blake2sp) sum() []byte {
	root := newBlakeNode(0, 1)
	for i := range b.leaves {
		root.write(b.leaves[i].sum(i == blakeLeaves-1))
	}
	return root.sum(true)
}

// A blakeNode is one BLAKE2s hash in the tree.
type blakeNode struct {
	state [8]uint32
	// block holds back the latest bytes, because the last block is compressed differently.
	block   [blakeBlockSize]byte
	held    int
	written uint64
}

var blakeIV = [8]uint32{0x6A09E667, 0xBB67AE85, 0x3C6EF372, 0xA54FF53A, 0x510E527F, 0x9B05688C, 0x1F83D9AB, 0x5BE0CD19}

// blakeSigma is the order in which each round takes a block's words (section 2.7).
var blakeSigma = [10][16]uint8{
	{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15},
	{14, 10, 4, 8, 9, 15, 13, 6, 1, 12, 0, 2, 11, 7, 5, 3},
	{11, 8, 12, 0, 5, 2, 15, 13, 10, 14, 3, 6, 7, 1, 9, 4},
	{7, 9, 3, 1, 13, 12, 11, 14, 2, 6, 5, 10, 4, 0, 15, 8},
	{9, 0, 5, 7, 2, 4, 10, 15, 14, 1, 11, 12, 6, 8, 3, 13},
	{2, 12, 6, 10, 0, 11, 8, 3, 4, 13, 7, 5, 15, 14, 1, 9},
	{12, 5, 1, 15, 14, 13, 4, 10, 0, 7, 6, 3, 9, 2, 8, 11},
	{13, 11, 7, 14, 12, 1, 3, 9, 5, 0, 15, 4, 8, 6, 2, 10},
	{6, 15, 14, 9, 11, 3, 0, 8, 12, 2, 13, 7, 1, 4, 10, 5},
	{10, 2, 8, 4, 7, 6, 1, 5, 15, 11, 9, 14, 3, 12, 13, 0},
}

// newBlakeNode returns the node at an offset in the tree's leaves (depth 0), or its root (depth 1).
func newBlakeNode(offset, depth uint32) blakeNode {
	const treeDepth = 2
	n := blakeNode{state: blakeIV}
	n.state[0] ^= blakeSize | blakeLeaves<<16 | treeDepth<<24
	n.state[2] ^= offset
	n.state[3] ^= depth<<16 | blakeSize<<24
	return n
}

func (n *blakeNode) write(p []byte) {
	for len(p) > 0 {
		if n.held == blakeBlockSize {
			n.compress(false, false)
			n.held = 0
		}
		copied := copy(n.block[n.held:], p)
		n.held += copied
		n.written += uint64(copied)
		p = p[copied:]
	}
}

func (n *blakeNode) sum(lastNode bool) (digest []byte) {
	clear(n.block[n.held:])
	n.compress(true, lastNode)
	for _, word := range n.state {
		digest = binary.LittleEndian.AppendUint32(digest, word)
	}
	return digest
}

// compress is the function F of section 3.2.
func (n *blakeNode) compress(lastBlock, lastNode bool) {
	var m, v [16]uint32
	for i := range m {
		m[i] = binary.LittleEndian.Uint32(n.block[4*i:])
	}
	copy(v[:8], n.state[:])
	copy(v[8:], blakeIV[:])
	v[12] ^= uint32(n.written)
	v[13] ^= uint32(n.written >> 32)
	if lastBlock {
		v[14] = ^v[14]
	}
	if lastNode {
		v[15] = ^v[15]
	}
	for round := range blakeSigma {
		s := &blakeSigma[round]
		v[0], v[4], v[8], v[12] = mix(v[0], v[4], v[8], v[12], m[s[0]], m[s[1]])
		v[1], v[5], v[9], v[13] = mix(v[1], v[5], v[9], v[13], m[s[2]], m[s[3]])
		v[2], v[6], v[10], v[14] = mix(v[2], v[6], v[10], v[14], m[s[4]], m[s[5]])
		v[3], v[7], v[11], v[15] = mix(v[3], v[7], v[11], v[15], m[s[6]], m[s[7]])
		v[0], v[5], v[10], v[15] = mix(v[0], v[5], v[10], v[15], m[s[8]], m[s[9]])
		v[1], v[6], v[11], v[12] = mix(v[1], v[6], v[11], v[12], m[s[10]], m[s[11]])
		v[2], v[7], v[8], v[13] = mix(v[2], v[7], v[8], v[13], m[s[12]], m[s[13]])
		v[3], v[4], v[9], v[14] = mix(v[3], v[4], v[9], v[14], m[s[14]], m[s[15]])
	}
	for i := range n.state {
		n.state[i] ^= v[i] ^ v[i+8]
	}
}

// mix is the function G of section 3.1.
func mix(a, b, c, d, x, y uint32) (uint32, uint32, uint32, uint32) {
	a += b + x
	d = bits.RotateLeft32(d^a, -16)
	c += d
	b = bits.RotateLeft32(b^c, -12)
	a += b + y
	d = bits.RotateLeft32(d^a, -8)
	c += d
	b = bits.RotateLeft32(b^c, -7)
	return a, b, c, d
}
