package zipdir

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strings"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/archive/splitpart"
)

// A ZIP is split in one of two ways. 7-Zip cuts a whole archive into "name.zip.001" and so on.
// The format's own way (8.5) gives "name.z01" and so on, and last "name.zip", which has
// the directory. Each of its offsets then counts from the start of a part, or "disk".

// mostDisks is as many as a member's header can number.
const mostDisks = 1<<16 - 1

// disks says where each part of a split archive starts in their concatenation.
type disks struct {
	starts []int64
	// absent lists the parts that are left out, in order.
	absent []uint32
}

// place moves a member's offset into the concatenation, or says that some of it is in an absent part.
func (d *disks) place(m *Member) {
	if int(m.disk) >= len(d.starts) {
		m.elsewhere = true
		return
	}
	m.offset += d.starts[m.disk]
	for _, disk := range d.absent {
		if disk >= m.disk {
			m.elsewhere = m.offset+localSize+m.packed > d.starts[disk]
			return
		}
	}
}

func namedZIP(name string) bool {
	name = strings.ToLower(name)
	return strings.HasSuffix(name, ".zip") || strings.HasSuffix(name, ".zipx")
}

// lastDisk returns the number that a part's end record gives it, which is 0 for a whole archive.
// Unlike findEnd it does not need the directory, which may begin in an earlier part.
func lastDisk(in *extract.Input) uint32 {
	const endSize, commentLengthAt, reach = 22, 20, 66 << 10
	if !namedZIP(in.Name) {
		return 0
	}
	from := max(in.Size-reach, 0)
	tail := record(in, from, "", int(in.Size-from))
	at := bytes.LastIndex(tail, []byte(endSignature))
	if at < 0 || len(tail)-at < endSize {
		return 0
	}
	if int(binary.LittleEndian.Uint16(tail[at+commentLengthAt:])) != len(tail)-at-endSize {
		return 0
	}
	return readEnd(in, from+int64(at), tail[at+len(endSignature):]).disk
}

func openPieces(in *extract.Input, set *splitpart.Set) (*Archive, error) {
	whole, next, err := set.All()
	if err != nil {
		return nil, err
	}
	archive, err := openJoined(in, whole)
	if err == nil && !archive.end.found {
		archive.note(next)
	}
	return archive, err
}

func openJoined(first *extract.Input, whole *splitpart.Joined) (*Archive, error) {
	in, err := whole.As(first)
	if err != nil {
		return nil, err
	}
	end, _ := findEnd(in)
	return &Archive{in: in, end: end}, nil
}

func openDisks(in *extract.Input, last uint32) (*Archive, error) {
	letters := "z"
	if strings.HasSuffix(strings.ToLower(in.Name), ".zipx") {
		letters = "zx"
	}
	set := splitpart.New(in, splitpart.Stem(in.Name), func(number int) string { return fmt.Sprintf("%s%02d", letters, number) })
	whole, layout := new(splitpart.Joined), new(disks)
	var lacking error
	for disk := range last {
		layout.starts = append(layout.starts, whole.Size())
		part, err := set.Open(int(disk) + 1)
		switch {
		case err == nil:
			whole.Append(part.Stream())
		case evidence.FaultOf(err) == nil:
			return nil, err
		default:
			layout.absent = append(layout.absent, disk)
			if lacking == nil {
				lacking = err
			}
		}
	}
	layout.starts = append(layout.starts, whole.Size())
	whole.Append(in.Stream())

	archive, err := openJoined(in, whole)
	if err != nil {
		return nil, err
	}
	archive.disks = layout
	archive.damage = lacking
	if lacking == nil {
		archive.end.disk = 0
	}
	return archive, nil
}
