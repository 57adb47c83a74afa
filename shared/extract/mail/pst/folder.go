package pst

import (
	"bytes"
	"fmt"

	"custody/shared/extract/mail/mapi"
)

const (
	// lostFolder stands first in the path of what has no way up to the root folder.
	lostFolder = "[no folder]/"
	// maxFolders is far above what Outlook can open, and bounds the one table
	// that grows with the file.
	maxFolders = 200_000
	// maxFolderDepth also ends a loop of parents.
	maxFolderDepth = 300
	maxNameBytes   = 512
)

// A folder is what is kept of a Folder object, [MS-PST] 2.4.4.
type folder struct {
	// name is decoded from displayName when first needed, as an ANSI file
	// states a code page only in its messages.
	name        string
	displayName mapi.Property
	parent      nid
	// declared is the folder's own count of its messages, and found is ours.
	declared, found int64
}

// folder returns the folder with this id, or nil if the file has none.
func (b *mailbox) folder(id nid) *folder {
	if known := b.folders[id]; known != nil || id.nidType() != nidTypeNormalFolder {
		return known
	}
	e, err := b.findNode(id)
	if err != nil {
		return nil
	}
	if len(b.folders) == maxFolders {
		b.reading.Lost("Some folders", mapi.PastLimit(maxFolders, "folders"))
		return nil
	}
	properties, err := (&node{file: b.file, entry: e, reading: b.reading.Nested()}).properties()
	if err != nil {
		b.reading.Lost(fmt.Sprintf("Folder %d", id), err)
	}
	f := &folder{parent: e.parent, declared: properties.Int(mapi.ContentCount)}
	if p := properties.Find(mapi.DisplayName); p != nil {
		f.displayName = mapi.Property{ID: p.ID, Type: p.Type, Data: bytes.Clone(p.Data[:min(len(p.Data), maxNameBytes)])}
	}
	b.folders[id] = f
	return f
}

// path returns the names from the root down to the folder, each followed by "/".
func (b *mailbox) path(id nid) string {
	path := ""
	for range maxFolderDepth {
		if id == nidRootFolder {
			return path
		}
		f := b.folder(id)
		if f == nil {
			break
		}
		if f.name == "" {
			holder := mapi.Message{Properties: mapi.Properties{f.displayName}, Reading: b.reading.Nested(), InheritedCodePage: b.codePage}
			f.name = mapi.PathPart(holder.Text(mapi.DisplayName), fmt.Sprintf("[folder %d]", id))
			f.displayName = mapi.Property{}
		}
		path = f.name + "/" + path
		id = f.parent
	}
	return lostFolder + path
}

// listed visits the ids in one of a folder's tables. Only an error of visit is
// returned; damage is noted.
func (b *mailbox) listed(e entry, visit func(nid) error) error {
	if e.bidData == 0 {
		return nil
	}
	var stopped error
	t, err := (&node{file: b.file, entry: e, reading: b.reading.Nested()}).table()
	if err == nil {
		err = t.rows(func(row []byte) error {
			stopped = visit(nid(u32(row)))
			return stopped
		})
	}
	if err != nil && stopped == nil {
		b.reading.Lost(fmt.Sprintf("The listing of folder %d", e.nid.withType(nidTypeNormalFolder)), err)
	}
	return stopped
}
