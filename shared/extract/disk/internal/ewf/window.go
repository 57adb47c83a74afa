package ewf

// Decoding and hashing are most of the work of reading an image, so they are done
// ahead of the reader, on other goroutines.
const windowSize, windowCount = 1 << 20, 4

// A window is a run of chunks that one goroutine decodes, and then adds to the digests.
type window struct {
	decoder
	// first and end are the numbers of its first chunk and of the one after its last.
	first, end int64
	// run can be read once decoded is closed, and used again once hashed is.
	run             []chunk
	decoded, hashed chan struct{}
}

// extend makes w the last window, and starts work on it, unless the chunks have run out.
func (img *Image) extend(w *window) {
	total := min(img.chunks, (img.size+img.chunkSize-1)/img.chunkSize)
	if img.next == total {
		return
	}
	w.first = img.next
	w.end = min(w.first+int64(len(w.run)), total)
	w.run = w.run[:w.end-w.first]
	w.decoded = make(chan struct{})
	w.hashed = make(chan struct{})
	var earlier chan struct{}
	if n := len(img.windows); n > 0 {
		earlier = img.windows[n-1].hashed
	}
	img.next = w.end
	img.windows = append(img.windows, w)
	go w.work(img.digests, earlier)
}

// work hashes only after earlier is closed, which keeps the media in order.
func (w *window) work(digests []storedDigest, earlier <-chan struct{}) {
	for i := range w.run {
		w.load(&w.run[i], w.first+int64(i))
	}
	close(w.decoded)
	if earlier != nil {
		<-earlier
	}
	for _, digest := range digests {
		for _, c := range w.run {
			digest.sum.Write(c.data)
		}
	}
	close(w.hashed)
}

// advance finishes the present window, and uses it again for the chunks furthest ahead.
func (img *Image) advance() {
	w := img.windows[0]
	<-w.hashed
	for _, c := range w.run {
		if c.damaged {
			if img.damaged == 0 {
				img.firstDamaged = c.number
			}
			img.damaged++
		}
	}
	img.windows = img.windows[1:]
	img.extend(w)
	img.progress()
}

// fromWindows returns a chunk that is in the present window, or that the next begins with, and otherwise nil.
func (img *Image) fromWindows(number int64) *chunk {
	if len(img.windows) > 1 && number == img.windows[1].first {
		img.advance()
	}
	if len(img.windows) == 0 || number < img.windows[0].first || number >= img.windows[0].end {
		return nil
	}
	w := img.windows[0]
	<-w.decoded
	return &w.run[number-w.first]
}

// VerifyTo verifies the windows that end by offset, unless it has already.
func (img *Image) VerifyTo(offset int64) {
	if img.next == 0 {
		const mostChunks = 1024
		length := min(max(1, windowSize/img.chunkSize), mostChunks)
		for range windowCount {
			img.extend(&window{decoder: decoder{layout: &img.layout}, run: make([]chunk, length)})
		}
	}
	for len(img.windows) > 0 && min(img.windows[0].end*img.chunkSize, img.size) <= offset {
		img.advance()
	}
}

// Close waits until nothing is reading the segments.
func (img *Image) Close() {
	for _, w := range img.windows {
		<-w.hashed
	}
}
