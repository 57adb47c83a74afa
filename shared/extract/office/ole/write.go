package ole

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"maps"
	"math/bits"
	"slices"
	"strings"
	"unicode/utf16"
)

// Build returns a compound file of these streams. A "/" in a name separates
// storages, and a name that ends in one is an empty storage.
func Build(streams map[string][]byte) []byte {
	root := &Entry{}
	for _, path := range slices.Sorted(maps.Keys(streams)) {
		at := root
		for name := range strings.SplitSeq(strings.TrimSuffix(path, "/"), "/") {
			if at.Child(name) == nil {
				at.children = append(at.children, &Entry{Name: name})
				slices.SortFunc(at.children, func(a, b *Entry) int { return compareNames(a.Name, b.Name) })
			}
			at = at.Child(name)
		}
		if !strings.HasSuffix(path, "/") {
			at.stream = &stream{source: bytes.NewReader(streams[path])}
			at.stream.add(0, int64(len(streams[path])))
		}
	}
	var file bytes.Buffer
	_ = Write(&file, root) // Neither memory source nor buffer can fail.
	return file.Bytes()
}

const (
	sectorSize       = 512
	numbersPerSector = sectorSize / 4
)

// Write streams a storage to w as a compound file of its own. The bytes depend
// only on the names, classes and contents. If the storage is damaged, Write
// writes what is left and returns its Damage.
func Write(w io.Writer, storage *Entry) error {
	var l layout
	l.add(storage)
	l.link(0)
	l.place()

	// The buffer keeps the first error for Flush.
	out := bufio.NewWriterSize(w, 32<<10)
	l.writeTables(out)
	for i := range l.nodes {
		_, _ = out.Write(l.nodes[i].encode(out.AvailableBuffer(), i == 0))
	}
	unused := node{left: noStream, right: noStream, child: noStream}
	for i := len(l.nodes); i%(sectorSize/entrySize) != 0; i++ {
		_, _ = out.Write(unused.encode(out.AvailableBuffer(), false))
	}
	if err := l.writeStreams(out, true, 1<<miniSectorShift); err != nil {
		return err
	}
	pad(out, l.nodes[0].size, sectorSize)
	if err := l.writeStreams(out, false, sectorSize); err != nil {
		return err
	}
	if err := out.Flush(); err != nil {
		return err
	}
	return storage.Damage()
}

type node struct {
	entry                     *Entry
	left, right, child, start uint32
	size                      int64
	red                       bool
}

// A layout puts the sectors in this order: FAT, DIFAT, mini FAT, directory,
// mini stream, large streams. Every chain is one run of sectors.
type layout struct {
	nodes  []node
	header header
	// chains and miniChains are the lengths of the runs, in order.
	chains, miniChains []uint32
}

func (l *layout) add(e *Entry) uint32 {
	l.nodes = append(l.nodes, node{entry: e, left: noStream, right: noStream, child: noStream, size: e.Open().Size()})
	return uint32(len(l.nodes) - 1)
}

func (l *layout) link(id uint32) {
	children := l.nodes[id].entry.Children()
	top := l.balance(children, bits.Len(uint(len(children)+1))-1)
	l.nodes[id].child = top
}

// balance builds a red-black tree in which only the last, incomplete level is red.
func (l *layout) balance(sorted []*Entry, blackLevels int) uint32 {
	if len(sorted) == 0 {
		return noStream
	}
	middle := len(sorted) / 2
	id := l.add(sorted[middle])
	left := l.balance(sorted[:middle], blackLevels-1)
	right := l.balance(sorted[middle+1:], blackLevels-1)
	l.nodes[id].left, l.nodes[id].right, l.nodes[id].red = left, right, blackLevels <= 0
	l.link(id)
	return id
}

func units(size, unit int64) uint32 { return uint32((size + unit - 1) / unit) }

func (l *layout) place() {
	var mini, large uint32
	for i := range l.nodes {
		switch n := &l.nodes[i]; {
		case n.size >= miniStreamCutoff:
			large += units(n.size, sectorSize)
		case n.size > 0:
			n.start = mini
			l.miniChains = append(l.miniChains, units(n.size, 1<<miniSectorShift))
			mini += units(n.size, 1<<miniSectorShift)
		case n.entry.IsStream():
			n.start = endOfChain
		}
	}
	root := &l.nodes[0]
	root.size = int64(mini) << miniSectorShift
	h := &l.header
	*h = header{
		Signature: [8]byte([]byte(signature)), MinorVersion: 0x3e, MajorVersion: 3, ByteOrder: 0xfffe,
		SectorShift: 9, MiniSectorShift: miniSectorShift, MiniStreamCutoff: miniStreamCutoff,
		MiniFATSectors: units(int64(mini), numbersPerSector), FirstDIFATSector: endOfChain,
	}
	directory := units(int64(len(l.nodes))*entrySize, sectorSize)
	content := h.MiniFATSectors + directory + units(root.size, sectorSize) + large
	for h.FATSectors*numbersPerSector < content+h.FATSectors+h.DIFATSectors {
		h.FATSectors++
		h.DIFATSectors = units(max(int64(h.FATSectors)-int64(len(h.DIFAT)), 0), numbersPerSector-1)
	}
	if h.DIFATSectors > 0 {
		h.FirstDIFATSector = h.FATSectors
	}

	next := h.FATSectors + h.DIFATSectors
	take := func(length uint32) uint32 {
		if length == 0 {
			return endOfChain
		}
		l.chains = append(l.chains, length)
		next += length
		return next - length
	}
	h.FirstMiniFATSector = take(h.MiniFATSectors)
	h.FirstDirectorySector = take(directory)
	root.start = take(units(root.size, sectorSize))
	for i := 1; i < len(l.nodes); i++ {
		if n := &l.nodes[i]; n.size >= miniStreamCutoff {
			n.start = take(units(n.size, sectorSize))
		}
	}
}

func (l *layout) writeTables(out *bufio.Writer) {
	h := &l.header
	put := func(n uint32) { _, _ = out.Write(binary.LittleEndian.AppendUint32(out.AvailableBuffer(), n)) }
	putChains := func(at uint32, lengths []uint32) {
		for _, length := range lengths {
			for end := at + length - 1; at < end; at++ {
				put(at + 1)
			}
			put(endOfChain)
			at++
		}
		for ; at%numbersPerSector != 0; at++ {
			put(freeSect)
		}
	}
	fatSector := func(i uint32) uint32 {
		if i < h.FATSectors {
			return i
		}
		return freeSect
	}

	for i := range h.DIFAT {
		h.DIFAT[i] = fatSector(uint32(i))
	}
	_ = binary.Write(out, binary.LittleEndian, h)
	for range h.FATSectors {
		put(fatSect)
	}
	for range h.DIFATSectors {
		put(difSect)
	}
	putChains(h.FATSectors+h.DIFATSectors, l.chains)
	for i := range h.DIFATSectors {
		for j := range uint32(numbersPerSector - 1) {
			put(fatSector(uint32(len(h.DIFAT)) + i*(numbersPerSector-1) + j))
		}
		if i+1 < h.DIFATSectors {
			put(h.FATSectors + i + 1)
		} else {
			put(endOfChain)
		}
	}
	putChains(0, l.miniChains)
}

func (l *layout) writeStreams(out *bufio.Writer, small bool, unit int64) error {
	for _, n := range l.nodes[1:] {
		if n.size > 0 && small == (n.size < miniStreamCutoff) {
			if _, err := io.CopyN(out, n.entry.Open(), n.size); err != nil {
				return err
			}
			pad(out, n.size, unit)
		}
	}
	return nil
}

func pad(out *bufio.Writer, size, unit int64) {
	for ; size%unit != 0; size++ {
		_ = out.WriteByte(0)
	}
}

func (n *node) encode(to []byte, root bool) []byte {
	le := binary.LittleEndian
	raw := append(to, make([]byte, entrySize)...)
	le.PutUint32(raw[atLeft:], n.left)
	le.PutUint32(raw[atRight:], n.right)
	le.PutUint32(raw[atChild:], n.child)
	if n.entry == nil {
		return raw
	}
	name := n.entry.Name
	switch {
	case root:
		name = "Root Entry"
		raw[atObjectType] = rootObject
	case n.entry.IsStream():
		raw[atObjectType] = streamObject
	default:
		raw[atObjectType] = storageObject
	}
	wide := utf16.Encode([]rune(name))
	wide = wide[:min(len(wide), atNameLength/2-1)]
	for i, unit := range wide {
		le.PutUint16(raw[2*i:], unit)
	}
	le.PutUint16(raw[atNameLength:], uint16(2*len(wide)+2))
	if !n.red {
		raw[atColor] = 1
	}
	copy(raw[atCLSID:], n.entry.CLSID[:])
	le.PutUint32(raw[atStart:], n.start)
	le.PutUint64(raw[atStreamSize:], uint64(n.size))
	return raw
}
