package ewf

import (
	"cmp"
	"io"
	"slices"
	"sort"

	"custody/shared/evidence"
	"custody/shared/extract"
)

// An Image is the media of an opened image. It is not safe for concurrent use, and must be closed.
type Image struct {
	layout
	identifier [16]byte
	// incomplete says why the tables stop short of the media's end.
	incomplete error
	// unread holds what the imager could not read, in order.
	unread []span

	verifier
	progress func()

	// cache holds a few chunks that were wanted away from the verifier's place, each in the slot for its number.
	cache   []chunk
	decoder decoder
}

// A layout says where the chunks are. It does not change once the image is open.
type layout struct {
	size, sectorSize, chunkSize int64
	// tables give the places of that many chunks, from the first.
	tables []table
	chunks int64
}

type span struct{ start, end int64 }

// A table is a "table" section, with its spare copy if it has one.
type table struct {
	segment            *extract.Input
	body, spare        *io.SectionReader
	base, first, count int64
}

func (img *Image) begin() {
	const cacheSize = 4 << 20
	img.cache = make([]chunk, min(max(2, cacheSize/img.chunkSize), 1024))
	img.decoder.layout = &img.layout
	slices.SortFunc(img.unread, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	for i := 1; i < len(img.unread); i++ {
		img.unread[i].end = max(img.unread[i].end, img.unread[i-1].end)
	}
}

// Size returns the length of the media, whether or not all of it is there.
func (img *Image) Size() int64 { return img.size }

// SectorSize returns the length of the media's sectors.
func (img *Image) SectorSize() int64 { return img.sectorSize }

// ReadAt implements io.ReaderAt, and treats damage as package volume says.
func (img *Image) ReadAt(p []byte, offset int64) (done int, damage error) {
	for done < len(p) {
		at := offset + int64(done)
		if at < 0 || at >= img.size {
			return done, io.EOF
		}
		if at/img.chunkSize >= img.chunks {
			return done, evidence.Corrupt.Faultf("Some of its data is in a part of the image that is absent or cannot be read.")
		}
		c := img.chunk(at / img.chunkSize)
		done += copy(p[done:], c.data[at%img.chunkSize:])
		if c.damaged {
			damage = evidence.Corrupt.Faultf("Some of its data is in a damaged chunk of the image, and has been given as zeros.")
		}
	}
	i := sort.Search(len(img.unread), func(i int) bool { return img.unread[i].end > offset })
	if damage == nil && i < len(img.unread) && img.unread[i].start < offset+int64(done) {
		damage = evidence.Corrupt.Faultf("Some of its data is in sectors that the imager could not read.")
	}
	return done, damage
}

// chunk returns one chunk of the media, which is valid until the next call.
func (img *Image) chunk(number int64) *chunk {
	if c := img.fromWindows(number); c != nil {
		return c
	}
	c := &img.cache[number%int64(len(img.cache))]
	if c.data == nil || c.number != number {
		img.decoder.load(c, number)
	}
	return c
}
