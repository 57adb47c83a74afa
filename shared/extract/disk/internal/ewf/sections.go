// Package ewf reads the media in an Expert Witness (E01) image, and verifies it.
//
// An image is one or more segment files, each a chain of sections. The media is cut
// into chunks, which are found through the "table" sections.
package ewf

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"strings"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/archive/splitpart"
	"custody/shared/extract/disk/internal/volume"
)

// Signature starts every segment.
const Signature = "EVF\x09\r\n\xff\x00"

type fileHeader struct {
	Signature     [8]byte
	_             uint8
	SegmentNumber uint16
	_             uint16
}

// A descriptor starts each section. Its Size counts the descriptor too.
type descriptor struct {
	Type       [16]byte
	Next, Size uint64
	_          [40]byte
	Checksum   uint32
}

// volumeSection is the start of a "volume", "disk" or "data" section.
type volumeSection struct {
	_                                           uint32
	ChunkCount, SectorsPerChunk, BytesPerSector uint32
	SectorCount                                 uint64
	_                                           [40]byte
	SetIdentifier                               [16]byte
}

type tableHeader struct {
	EntryCount uint32
	_          uint32
	BaseOffset uint64
	_          uint32
	Checksum   uint32
}

// digestSection is a "digest" section. A "hash" section starts with the MD5 alone.
type digestSection struct {
	MD5  [16]byte
	SHA1 [20]byte
}

// errorHeader starts an "error2" section, which lists the sectors that the imager could not read.
type errorHeader struct {
	EntryCount uint32
	_          [512]byte
	Checksum   uint32
}

type errorEntry struct{ FirstSector, SectorCount uint32 }

// decodeChecked fills a structure that ends in the Adler-32 of the rest of it, and reports whether that is right.
func decodeChecked(r io.ReaderAt, at int64, structure any) bool {
	p := make([]byte, binary.Size(structure))
	if n, _ := r.ReadAt(p, at); n < len(p) || !checked(p) {
		return false
	}
	_, _ = binary.Decode(p, binary.LittleEndian, structure)
	return true
}

// extension returns "E01" to "E99", and then "EAA" to "ZZZ", with the first letter of the first segment's.
func extension(name string, number int) string {
	letter := byte('E')
	if own := name[min(len(splitpart.Stem(name)), len(name)):]; len(own) == 3 && strings.Contains("EeSs", own[:1]) {
		letter = own[0]
	}
	if number < 100 {
		return fmt.Sprintf("%c%02d", letter, number)
	}
	number -= 100
	return fmt.Sprintf("%c%c%c", rune(letter)+rune(number/(26*26)), 'A'+rune(number/26%26), 'A'+rune(number%26))
}

// Open reads the sections of in and of the segments that follow it. If the image is only
// incomplete, Verify says so, and what comes before the break can be read.
func Open(in *extract.Input) (*Image, error) {
	var header fileHeader
	if err := volume.Decode(in, 0, &header); err != nil {
		return nil, evidence.Corrupt.Faultf("The image is cut short.")
	}
	if header.SegmentNumber != 1 {
		return nil, splitpart.Later(in, splitpart.Stem(in.Name)+extension(in.Name, 1))
	}
	img := &Image{progress: in.Progress}
	set := splitpart.New(in, splitpart.Stem(in.Name), func(number int) string { return extension(in.Name, number) })
	var stored int64
	segment := in
	for number := 1; ; number++ {
		stored += segment.Size
		more, err := img.readSegment(segment, number)
		if more {
			segment, err = set.Open(number + 1)
		}
		if err != nil && evidence.FaultOf(err) == nil {
			return nil, err
		}
		if err != nil || !more {
			img.incomplete = err
			return img, img.settle(stored)
		}
	}
}

// settle checks the sections against each other, given the size of all the segments.
func (img *Image) settle(stored int64) error {
	// Deflate cannot do better, so such tables must give the same bytes over and over.
	const bestRatio = 1100
	switch {
	case img.chunkSize == 0 && img.incomplete != nil:
		return img.incomplete
	case img.chunkSize == 0:
		return evidence.Corrupt.Faultf("The image does not say how large its media is.")
	case (img.chunks-1)*img.chunkSize/bestRatio > stored:
		return evidence.Corrupt.Faultf("The image lists more data than it could hold.")
	case img.incomplete == nil && img.chunks*img.chunkSize < img.size:
		img.incomplete = evidence.Corrupt.Faultf("The image holds only the first %d of its media's %d bytes.", img.chunks*img.chunkSize, img.size)
	}
	img.begin()
	return nil
}

// readSegment reports whether another segment follows.
func (img *Image) readSegment(segment *extract.Input, number int) (more bool, err error) {
	var header fileHeader
	if volume.Decode(segment, 0, &header) != nil || string(header.Signature[:]) != Signature || int(header.SegmentNumber) != number {
		return false, evidence.Corrupt.Faultf("The part %q is not segment %d of an image.", segment.Name, number)
	}
	damaged := evidence.Corrupt.Faultf("The segment %q is damaged or cut short, and nothing after that place can be read.", segment.Name)
	// tableLost is set after a "table" section that only its spare copy can stand in for.
	tableLost := false
	for at := int64(binary.Size(header)); ; {
		var d descriptor
		if !decodeChecked(segment, at, &d) {
			return false, damaged
		}
		kind := string(bytes.TrimRight(d.Type[:], "\x00"))
		start := at + int64(binary.Size(d))
		switch {
		case tableLost && kind != "table2":
			return false, damaged
		case kind == "next" || kind == "done":
			return kind == "next", nil
		case d.Next < uint64(start) || d.Next > uint64(segment.Size):
			return false, damaged
		}
		at = int64(d.Next)
		body := io.NewSectionReader(segment, start, at-start)
		sound := true
		switch kind {
		case "volume", "disk":
			sound = img.readVolume(body)
		case "data":
			if !img.sameSet(body) {
				return false, evidence.Corrupt.Faultf("The segment %q belongs to another image.", segment.Name)
			}
		case "table":
			tableLost = !img.addTable(segment, body)
		case "table2":
			if tableLost {
				sound = img.addTable(segment, body)
				tableLost = false
			} else if n := len(img.tables); n > 0 {
				img.tables[n-1].spare = body
			}
		case "hash", "digest":
			sound = img.readDigests(body, kind == "digest")
		case "error2":
			sound = img.readErrors(body)
		}
		if !sound {
			return false, damaged
		}
	}
}

// shortVolume is the size of the volume section in SMART's images, which counts sectors in 32 bits and has no identifier.
const shortVolume = 94

func (img *Image) readVolume(body *io.SectionReader) bool {
	const longVolume, largestChunk, mostSectors = 1052, 16 << 20, 1 << 44
	p := make([]byte, min(body.Size(), longVolume))
	if n, _ := body.ReadAt(p, 0); n != longVolume && n != shortVolume || !checked(p) || img.chunkSize != 0 {
		return false
	}
	var v volumeSection
	_, _ = binary.Decode(p, binary.LittleEndian, &v)
	if len(p) == shortVolume {
		v.SectorCount = uint64(uint32(v.SectorCount))
		clear(v.SetIdentifier[:])
	}
	chunkSize := uint64(v.SectorsPerChunk) * uint64(v.BytesPerSector)
	if chunkSize == 0 || chunkSize > largestChunk || v.BytesPerSector > 64<<10 || v.SectorCount > mostSectors {
		return false
	}
	img.chunkSize = int64(chunkSize)
	img.sectorSize = int64(v.BytesPerSector)
	img.size = int64(v.SectorCount) * img.sectorSize
	img.identifier = v.SetIdentifier
	return true
}

func (img *Image) sameSet(body io.ReaderAt) bool {
	var v volumeSection
	var none [16]byte
	return volume.Decode(body, 0, &v) != nil || v.SetIdentifier == none || img.identifier == none || v.SetIdentifier == img.identifier
}

func (img *Image) addTable(segment *extract.Input, body *io.SectionReader) bool {
	const mostEntries, mostChunks = 1 << 22, 1 << 32
	var h tableHeader
	if !decodeChecked(body, 0, &h) || h.BaseOffset > uint64(segment.Size) {
		return false
	}
	count := int64(h.EntryCount)
	if count > mostEntries || img.chunks+count > mostChunks || int64(binary.Size(h))+count*entrySize > body.Size() {
		return false
	}
	img.tables = append(img.tables, table{segment: segment, body: body, base: int64(h.BaseOffset), first: img.chunks, count: count})
	img.chunks += count
	return true
}

// readDigests does not heed the section's checksum, since a damaged digest will differ from the media's.
func (img *Image) readDigests(body io.ReaderAt, hasSHA1 bool) bool {
	var d digestSection
	if volume.Decode(body, 0, &d) != nil {
		return false
	}
	img.expect("MD5", d.MD5[:])
	if hasSHA1 {
		img.expect("SHA-1", d.SHA1[:])
	}
	return true
}

func (img *Image) readErrors(body *io.SectionReader) bool {
	const mostErrors = 1 << 20
	var h errorHeader
	if !decodeChecked(body, 0, &h) || len(img.unread)+int(min(h.EntryCount, mostErrors)) >= mostErrors {
		return false
	}
	entries := make([]errorEntry, h.EntryCount)
	if volume.Decode(body, int64(binary.Size(h)), entries) != nil {
		return false
	}
	for _, entry := range entries {
		start := int64(entry.FirstSector) * img.sectorSize
		img.unread = append(img.unread, span{start: start, end: start + int64(entry.SectorCount)*img.sectorSize})
	}
	return true
}
