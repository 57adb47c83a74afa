// Package pst reads Outlook's PST and OST files, [MS-PST].
//
// Messages are taken from the node tree rather than from the folders' listings,
// so one that no folder lists still comes out. The listings and counts are then
// checked against what was found.
package pst

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/mail/eml"
	"custody/shared/extract/mail/mapi"
)

// Format returns the reader of PST and OST files.
func Format() extract.Format {
	return extract.Format{Name: "pst", Version: 2, Sniff: sniff, Read: read}
}

func sniff(in *extract.Input) (evidence.Type, bool) {
	if len(in.Head) < wVer || !bytes.HasPrefix(in.Head, []byte("!BDN")) {
		return evidence.Type{}, false
	}
	client := string(in.Head[wMagicClient:wVer])
	return evidence.Type{MediaType: "application/vnd.ms-outlook-pst", Kind: evidence.Container}, client == "SM" || client == "SO"
}

// A mailbox is one reading of a file.
type mailbox struct {
	*file
	out extract.Output
	// reading holds the damage that belongs to no one message.
	reading  *mapi.Reading
	names    mapi.Names
	folders  map[nid]*folder
	renderer mapi.Renderer
	// codePage is that of the last message which stated one.
	codePage int
	reported messageSet
}

// A messageSet holds ids of the message type. Outlook gives them out in
// sequence, so a million take well under a megabyte.
type messageSet map[nid]uint64

// add reports whether id is new to the set.
func (s messageSet) add(id nid) bool {
	index := id >> 5
	word := s[index/64]
	bit := uint64(1) << (index % 64)
	s[index/64] = word | bit
	return word&bit == 0
}

func read(in *extract.Input, out extract.Output) error {
	f, err := open(in)
	if err != nil {
		return err
	}
	b := &mailbox{file: f, out: out, reading: mapi.NewReading(), folders: map[nid]*folder{}, reported: messageSet{}}
	if f.size < f.declaredSize {
		b.reading.Lost("The end of the mailbox", damaged("the file has %d of the %d bytes declared", f.size, f.declaredSize))
	}
	// Read apart, so that a lost message comes first in the Fault.
	naming := mapi.NewReading()
	b.names = f.names(naming)

	var tables []entry
	walk := nodeWalk{
		file: f,
		skip: func(err error) { b.reading.Lost("Part of the mailbox's index", err) },
		visit: func(e entry) error {
			switch e.nid.nidType() {
			case nidTypeNormalMessage:
				return b.message(e)
			case nidTypeNormalFolder:
				b.folder(e.nid)
			case nidTypeContentsTable, nidTypeHierarchy:
				if b.folder(e.nid.withType(nidTypeNormalFolder)) != nil {
					tables = append(tables, e)
				}
			}
			return nil
		},
	}
	if err := walk.from(f.nbt, anyLevel); err != nil {
		return err
	}
	if err := b.reconcile(tables); err != nil {
		return err
	}
	if err := cmp.Or(b.reading.Fault(), naming.Fault()); err != nil || len(b.reported) > 0 {
		return err
	}
	return evidence.Empty.Faultf("The mailbox holds no items, and its folders count none.")
}

func (b *mailbox) message(e entry) error {
	b.reported.add(e.nid)
	if f := b.folder(e.parent); f != nil {
		f.found++
	}
	reading := mapi.NewReading()
	m, err := (&node{file: b.file, entry: e, reading: reading}).message(b.names)
	if err != nil {
		return b.unreadable(e.nid, e.parent, err)
	}
	b.codePage = cmp.Or(m.CodePage(), b.codePage)
	folder := b.path(e.parent)
	child := m.Child(strconv.FormatUint(uint64(e.nid), 10))
	child.Path = folder + child.Path
	child.Folder = strings.TrimSuffix(folder, "/")
	return b.out.Child(child, func(w io.Writer) error { return b.renderer.Render(w, m, folder) })
}

// unreadable gives a row to a message of which nothing can be read.
func (b *mailbox) unreadable(id, folder nid, cause error) error {
	reading := mapi.NewReading()
	reading.Lost("The message", cause)
	child := extract.Child{
		Locator: strconv.FormatUint(uint64(id), 10), Path: fmt.Sprintf("%s[message %d].eml", b.path(folder), id),
		Folder: strings.TrimSuffix(b.path(folder), "/"), Declared: eml.RenditionType, Rendition: true,
	}
	return b.out.Child(child, func(io.Writer) error { return reading.Fault() })
}

// reconcile compares what was found with what the folders list and count.
func (b *mailbox) reconcile(tables []entry) error {
	if b.folders[nidRootFolder] == nil {
		b.reading.Lost("The root folder", damaged("it is not in the index"))
	}
	for _, e := range tables {
		owner := e.nid.withType(nidTypeNormalFolder)
		if err := b.listed(e, func(id nid) error { return b.account(id, owner) }); err != nil {
			return err
		}
	}
	for _, id := range slices.Sorted(maps.Keys(b.folders)) {
		if f := b.folders[id]; f.found < f.declared {
			b.reading.Lost(fmt.Sprintf("Some messages of folder %d", id), damaged("it counts %d and holds %d", f.declared, f.found))
		}
	}
	return nil
}

// account makes sure that something which a folder lists has not gone unseen.
func (b *mailbox) account(id, owner nid) error {
	if id.nidType() == nidTypeNormalFolder {
		if _, err := b.findNode(id); err != nil {
			b.reading.Lost(fmt.Sprintf("Folder %d", id), err)
		}
	}
	if id.nidType() != nidTypeNormalMessage || !b.reported.add(id) {
		return nil
	}
	// In a damaged tree, a search may reach what the walk did not.
	e, err := b.findNode(id)
	if err == nil {
		return b.message(e)
	}
	b.reading.Lost(fmt.Sprintf("Message %d", id), err)
	return b.unreadable(id, owner, err)
}
