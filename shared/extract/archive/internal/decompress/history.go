package decompress

// A history is the sliding window of an LZ77 decoder, which starts as zeros.
type history struct {
	// The length of ring is a power of two.
	ring    []byte
	written int64
	// match is what is left to give of the run that lies distance bytes back.
	match, distance int
}

func (h *history) add(b byte) {
	h.ring[h.written&int64(len(h.ring)-1)] = b
	h.written++
}

// repeat gives as much of the match as fits in p, and returns how much that was.
func (h *history) repeat(p []byte) int {
	p = p[:min(len(p), h.match)]
	ring := h.ring
	mask := int64(len(h.ring) - 1)
	at := h.written
	for i := range p {
		p[i] = ring[(at-int64(h.distance))&mask]
		ring[at&mask] = p[i]
		at++
	}
	h.written = at
	h.match = h.match - len(p)
	return len(p)
}
