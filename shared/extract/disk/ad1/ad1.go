// Package ad1 reads the logical images of FTK Imager. The format has no published
// specification, so its layout is that of real files.
//
// Each segment starts with a header. The rest of them, end to end, is the image, in which
// every address is an offset. Items form a tree, through their first child and next sibling.
package ad1

import (
	"bytes"
	"cmp"
	"io"
	"strconv"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/archive/splitpart"
	"custody/shared/extract/disk/internal/volume"
)

const (
	segmentSignature  = "ADSEGMENTEDFILE\x00"
	imageSignature    = "ADLOGICALIMAGE\x00\x00"
	segmentHeaderSize = 512
)

type segmentHeader struct {
	Signature     [16]byte
	_             [8]byte
	Number, Count uint32
}

type imageHeader struct {
	Signature [16]byte
	Version   uint32
	_         uint32
	ChunkSize uint32
	_         uint64
	FirstItem address
}

// An address is 0 where there is nothing.
type address uint64

// offset keeps sums of a few addresses from overflowing.
func (a address) offset() int64 { return int64(min(a, 1<<60)) }

// Format returns the AD1 reader.
func Format() extract.Format {
	sniff := func(in *extract.Input) (evidence.Type, bool) {
		return evidence.Type{MediaType: "application/x-ad1", Kind: evidence.Container}, bytes.HasPrefix(in.Head, []byte(segmentSignature))
	}
	return extract.Format{Name: "ad1", Version: 1, Sniff: sniff, Read: read}
}

type reader struct {
	in    *extract.Input
	out   extract.Output
	image *splitpart.Joined
	imageHeader
	// seen holds the address of each item so far.
	seen   map[address]bool
	files  int64
	damage error
	// inflater is reused for every chunk.
	inflater io.ReadCloser
}

func (r *reader) note(fault error) { r.damage = cmp.Or(r.damage, fault) }

func read(in *extract.Input, out extract.Output) error {
	const largestChunk = 16 << 20
	r := &reader{in: in, out: out, seen: map[address]bool{}}
	if err := r.joinSegments(); err != nil {
		return err
	}
	err := volume.Decode(r.image, 0, &r.imageHeader)
	switch {
	case err != nil || string(r.Signature[:]) != imageSignature || r.ChunkSize == 0 || r.ChunkSize > largestChunk:
		return evidence.Corrupt.Faultf("The image's header is damaged.")
	case r.Version != 3 && r.Version != 4:
		return evidence.Unsupported.Faultf("It is an AD1 of version %d. Ask the collector for its files, as a folder or a ZIP.", r.Version)
	}
	if err := r.walk(r.FirstItem, "", 0); err != nil {
		return err
	}
	if r.damage == nil && r.files == 0 {
		return evidence.Empty.Faultf("The image holds no files.")
	}
	return r.damage
}

// absent stands in for a segment that cannot be had.
type absent struct{}

func (absent) ReadAt([]byte, int64) (int, error) {
	return 0, evidence.Corrupt.Faultf("Some of its data is in a part of the image that is absent or cannot be read.")
}

// joinSegments leaves room for a segment that is absent, since all but the last have one size.
func (r *reader) joinSegments() error {
	const mostSegments = 1 << 16
	var first segmentHeader
	if volume.Decode(r.in, 0, &first) != nil || r.in.Size < segmentHeaderSize || first.Count > mostSegments {
		return evidence.Corrupt.Faultf("The image's header is damaged.")
	}
	stem := splitpart.Stem(r.in.Name)
	if first.Number != 1 {
		return splitpart.Later(r.in, stem+"ad1")
	}
	body := func(segment io.ReaderAt, size int64) *io.SectionReader {
		return io.NewSectionReader(segment, segmentHeaderSize, size-segmentHeaderSize)
	}
	set := splitpart.New(r.in, stem, func(number int) string { return "ad" + strconv.Itoa(number) })
	r.image = new(splitpart.Joined)
	r.image.Append(body(r.in, r.in.Size))
	for number := uint32(2); number <= first.Count; number++ {
		segment, err := set.Open(int(number))
		if err == nil {
			err = r.checkSegment(segment, segmentHeader{Signature: first.Signature, Number: number, Count: first.Count})
		}
		switch {
		case err == nil:
			r.image.Append(body(segment, segment.Size))
		case evidence.FaultOf(err) == nil:
			return err
		default:
			r.note(err)
			r.image.Append(body(absent{}, r.in.Size))
		}
	}
	return nil
}

func (r *reader) checkSegment(segment *extract.Input, want segmentHeader) error {
	var header segmentHeader
	switch {
	case volume.Decode(segment, 0, &header) != nil || header != want || segment.Size < segmentHeaderSize:
		return evidence.Corrupt.Faultf("The part %q is not segment %d of this image.", segment.Name, want.Number)
	case want.Number < want.Count && segment.Size != r.in.Size:
		return evidence.Corrupt.Faultf("The part %q is not as long as the first, so one of them is cut short.", segment.Name)
	}
	return nil
}
