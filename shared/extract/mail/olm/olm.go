// Package olm reads the archives of Outlook for Mac: a ZIP with an XML file for
// each message, and one for each folder of contacts, appointments, tasks or notes.
// Each item becomes the same EML rendition as an item of a PST.
package olm

import (
	"cmp"
	"fmt"
	"io"
	"path"
	"strings"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/internal/bundle"
	"custody/shared/extract/mail/mapi"
)

const (
	messagesFolder    = "com.microsoft.__Messages/"
	attachmentsFolder = "com.microsoft.__Attachments/"
)

// Format returns the reader. It must be asked before that of ZIP.
func Format() extract.Format {
	return extract.Format{Name: "olm", Version: 1, Sniff: sniff, Read: read}
}

func sniff(in *extract.Input) (evidence.Type, bool) {
	typ := evidence.Type{MediaType: "application/x-outlook-olm", Kind: evidence.Container}
	archive, ok := bundle.OfZIP(in)
	if !ok {
		return typ, false
	}
	// An archive of contacts or calendars alone has no folder of messages.
	named := strings.EqualFold(path.Ext(in.Name), ".olm")
	for f := range archive.Files() {
		if mayHoldItems(f.Name) && (named || strings.Contains(f.Name, messagesFolder)) {
			return typ, true
		}
	}
	return typ, false
}

func mayHoldItems(name string) bool {
	inStore := strings.HasPrefix(name, "Local/") || strings.HasPrefix(name, "Accounts/") || strings.Contains(name, messagesFolder)
	return inStore && path.Ext(name) == ".xml" && !strings.Contains(name, attachmentsFolder)
}

// A mailbox is one reading of an archive.
type mailbox struct {
	out      extract.Output
	members  map[string]*bundle.File
	renderer mapi.Renderer
	// reading holds the damage that belongs to no one item.
	reading *mapi.Reading
}

func read(in *extract.Input, out extract.Output) error {
	archive, _ := bundle.OfZIP(in)
	files, err := archive.List()
	if err != nil {
		return err
	}
	b := &mailbox{out: out, members: make(map[string]*bundle.File, len(files)), reading: mapi.NewReading()}
	for _, f := range files {
		b.members[f.Name] = f
	}
	for i, f := range files {
		if mayHoldItems(f.Name) {
			if err := b.file(i, f); err != nil {
				return err
			}
		}
	}
	return cmp.Or(archive.Finish(out), b.reading.Fault())
}

// file reports the items of one XML file. Unless they are all of it, it stays to become a child too.
func (b *mailbox) file(index int, f *bundle.File) error {
	folder := strings.Trim(strings.Replace(path.Dir(f.Name)+"/", messagesFolder, "", 1), "/")
	count := 0
	for item, err := range items(f) {
		if err != nil {
			b.reading.Lost(fmt.Sprintf("%.200q", f.Name), err)
			return nil
		}
		count++
		m := b.message(item)
		child := m.Child(fmt.Sprintf("item/%d/%d", index, count))
		child.Path = folder + "/" + child.Path
		child.Folder = folder
		if err := b.out.Child(child, func(w io.Writer) error { return b.renderer.Render(w, m, folder) }); err != nil {
			return err
		}
	}
	if count > 0 {
		f.Take()
	}
	return nil
}
