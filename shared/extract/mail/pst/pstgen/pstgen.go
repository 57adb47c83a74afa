// Package pstgen writes PST and OST files for tests and benchmarks. It streams:
// a 2 GB file takes a few megabytes of memory. The files have no allocation maps,
// which only a program that changes them needs, so they are not meant for Outlook.
package pstgen

import (
	"bufio"
	"cmp"
	"io"
	"iter"
	"slices"

	"custody/shared/extract/mail/mapi"
	"custody/shared/extract/mail/mapi/mapitest"
)

// A Layout is a generation of the format.
type Layout int

// The layouts. LargePages is the OST of Outlook 2013, whose blocks are compressed.
const (
	Unicode Layout = iota
	ANSI
	LargePages
)

// An Obfuscation is how the blocks are encoded.
type Obfuscation byte

// The obfuscations of [MS-PST] 2.2.2.6.
const (
	Plain Obfuscation = iota
	Permute
	Cyclic
)

// Options describe the file as a whole.
type Options struct {
	Layout      Layout
	Obfuscation Obfuscation
	// Password makes the file ask for one.
	Password bool
	Names    mapi.Names
}

// A Folder is written below the file's top folder.
type Folder struct {
	Name     string
	Folders  []Folder
	Messages iter.Seq[*mapi.Message]
	// For damaged files: the listing leaves out the last Unlisted messages, lists
	// Phantoms more that do not exist, and the count is too high by Overcount.
	Unlisted, Phantoms, Overcount int
}

// TopFolder is the name of the folder that holds all others.
const TopFolder = "Top of Personal Folders"

const (
	nidMessageStore = 0x21
	nidNameToIDMap  = 0x61
	nidRootFolder   = 0x122
	nidTopFolder    = 0x8022
	// firstMessage lies above every folder, so messages can go into the node tree as they come.
	firstMessage = 0x2000004
	nidStep      = 32
)

type writer struct {
	database
	// early holds the NBTENTRYs below firstMessage.
	early                   []placed
	messages                tree
	nextFolder, nextMessage uint32
}

type placed struct {
	node
	parent uint32
}

// Write writes a file of these folders.
func Write(to io.WriterAt, options Options, folders ...Folder) error {
	const ptypeBBT, ptypeNBT = 0x80, 0x81
	w := writer{messages: tree{ptype: ptypeNBT}, nextFolder: nidTopFolder, nextMessage: firstMessage}
	w.database = database{Options: options, out: bufio.NewWriterSize(io.NewOffsetWriter(to, 0), 256<<10), blocks: tree{ptype: ptypeBBT}}
	w.write(make([]byte, 4096))
	root := Folder{Folders: []Folder{{Name: TopFolder, Folders: folders}}}
	if err := cmp.Or(w.store(), w.folder(root, nidRootFolder, nidRootFolder)); err != nil {
		return err
	}

	nodes := tree{ptype: ptypeNBT}
	slices.SortFunc(w.early, func(a, b placed) int { return cmp.Compare(a.nid, b.nid) })
	for _, n := range w.early {
		w.add(&nodes, w.nbtEntry(n))
	}
	w.endPage(&nodes)
	w.messages.above = append(nodes.above, w.messages.above...)
	nbt := w.root(w.messages)
	bbt := w.root(w.blocks)
	if err := w.out.Flush(); err != nil {
		return err
	}
	_, err := to.WriteAt(w.header(nbt, bbt), 0)
	return err
}

// Bytes is Write to memory.
func Bytes(options Options, folders ...Folder) ([]byte, error) {
	var file memory
	err := Write(&file, options, folders...)
	return file, err
}

type memory []byte

func (m *memory) WriteAt(p []byte, offset int64) (int, error) {
	*m = pad(*m, max(len(*m), int(offset)+len(p)))
	return copy((*m)[offset:], p), nil
}

func (w *writer) nbtEntry(n placed) []byte {
	return pad(add32(w.addIDs(nil, uint64(n.nid), n.bidData, n.bidSub), n.parent), w.pick(16, 32, 32))
}

func (w *writer) earlyProperties(nid, parent uint32, all mapi.Properties) error {
	n, err := (&heap{database: &w.database}).properties(nid, all)
	w.early = append(w.early, placed{n, parent})
	return err
}

// store writes the message store, [MS-PST] 2.4.3, and the name map.
func (w *writer) store() error {
	const recordKey, validFolderMask, ipmSubTreeEntryID, pstPassword, nameidBucketCount = 0x0FF9, 0x35DF, 0x35E0, 0x67FF, 0x0001
	const uid = "custody pstgen 1"
	store := mapi.Properties{
		mapitest.Text(mapi.DisplayName, "Personal Folders"), mapitest.Binary(recordKey, uid), mapi.IntProperty(validFolderMask, 1),
		mapitest.Binary(ipmSubTreeEntryID, string(add32([]byte("\x00\x00\x00\x00"+uid), nidTopFolder))),
	}
	if w.Password {
		store = append(store, mapi.IntProperty(pstPassword, 0x5EC12E75))
	}
	names := append(mapitest.NameStreams(w.Names), mapi.IntProperty(nameidBucketCount, 251))
	return cmp.Or(w.earlyProperties(nidMessageStore, 0, store), w.earlyProperties(nidNameToIDMap, 0, names))
}

func (w *writer) folder(f Folder, nid, parent uint32) error {
	var subfolders, messages []uint32
	for _, sub := range f.Folders {
		subfolders = append(subfolders, w.nextFolder)
		w.nextFolder = w.nextFolder + nidStep
		if err := w.folder(sub, subfolders[len(subfolders)-1], nid); err != nil {
			return err
		}
	}
	if f.Messages != nil {
		for m := range f.Messages {
			n, err := w.message(m, w.nextMessage)
			if err != nil {
				return err
			}
			w.add(&w.messages, w.nbtEntry(placed{n, nid}))
			messages = append(messages, n.nid)
			w.nextMessage = n.nid + nidStep
		}
	}
	messages = messages[:len(messages)-f.Unlisted]
	for range f.Phantoms {
		messages = append(messages, w.nextMessage)
		w.nextMessage = w.nextMessage + nidStep
	}
	// The hierarchy, contents and associated contents tables have consecutive types.
	const hierarchyTable, hasSubfolders = 0x0D, 0x360A
	for i, ids := range [][]uint32{subfolders, messages, nil} {
		n, err := w.table(nid&^0x1F|uint32(hierarchyTable+i), ids, nil)
		if err != nil {
			return err
		}
		w.early = append(w.early, placed{node: n})
	}
	return w.earlyProperties(nid, parent, mapi.Properties{
		mapitest.Text(mapi.DisplayName, f.Name), mapi.IntProperty(mapi.ContentCount, uint32(len(messages)+f.Overcount)),
		{ID: hasSubfolders, Type: mapi.Boolean, Data: []byte{byte(min(len(subfolders), 1))}},
	})
}

func (w *writer) message(m *mapi.Message, nid uint32) (node, error) {
	const attachmentTable, recipientTable, firstAttachment = 0x671, 0x692, 0x8025
	h := heap{database: &w.database}
	ids := make([]uint32, len(m.Recipients))
	for i := range ids {
		ids[i] = uint32(i + 1)
	}
	recipients, err := w.table(recipientTable, ids, m.Recipients)
	if err != nil {
		return node{}, err
	}
	h.below = append(h.below, recipients)
	ids = nil
	for i, a := range m.Attachments {
		n, err := w.attachment(a, uint32(firstAttachment+i*nidStep))
		if err != nil {
			return node{}, err
		}
		h.below = append(h.below, n)
		ids = append(ids, n.nid)
	}
	if len(ids) > 0 {
		attachments, err := w.table(attachmentTable, ids, nil)
		if err != nil {
			return node{}, err
		}
		h.below = append(h.below, attachments)
	}
	return h.properties(nid, m.Properties)
}

func (w *writer) attachment(a mapi.Attachment, nid uint32) (node, error) {
	const attachedMessage = 0x200184
	h := heap{database: &w.database}
	data := mapi.Property{ID: mapi.AttachData, Type: mapi.Binary, Source: a.Data}
	object := func(nid uint32, size int) mapi.Property {
		return mapi.Property{ID: mapi.AttachData, Type: mapi.Object, Data: add32(add32(nil, nid), uint32(size))}
	}
	switch {
	case a.Message != nil:
		m, err := a.Message()
		if err != nil {
			return node{}, err
		}
		inner, err := w.message(m, attachedMessage)
		if err != nil {
			return node{}, err
		}
		h.below = append(h.below, inner)
		data = object(inner.nid, 0)
	case a.Data == nil:
		return h.properties(nid, a.Properties)
	case a.Properties.Int(mapi.AttachMethod) == mapi.Storage:
		c := chain{database: &w.database}
		if err := a.Data(&c); err != nil {
			return node{}, err
		}
		whole := c.end()
		data = object(h.subnode(node{bidData: whole.bid}), whole.size)
	}
	return h.properties(nid, append(slices.Clip(a.Properties), data))
}
