// Package vault reads Google Vault's export of Gmail: mailboxes, and beside them
// an XML file that gives each message's MD5 and labels, and a CSV file of counts.
//
// A mailbox is read against the metadata, which finds a message that differs or
// is not listed. The metadata is read against the mailboxes, which finds a
// message that is absent. So neither outcome rests on the other.
package vault

import (
	"bytes"
	"cmp"
	"io"
	"path"
	"strings"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/internal/bundle"
)

// Format returns the reader. It must be asked before those of ZIP, MBOX and XML.
func Format() extract.Format {
	return extract.Format{Name: "vault", Version: 1, Sniff: sniff, Read: read}
}

const (
	zipType     = "application/zip"
	mailboxType = "application/mbox"
	// checkedType is declared for metadata that was checked by the ZIP which holds it.
	checkedType = "application/xml; checked=vault"
)

func sniff(in *extract.Input) (evidence.Type, bool) {
	if archive, ok := bundle.OfZIP(in); ok {
		holdsMailbox := false
		for f := range archive.Files() {
			holdsMailbox = holdsMailbox || isMailboxFile(f)
		}
		claimed := holdsMailbox && !archive.Damaged() && len(metadataFor(in)) > 0
		return evidence.Type{MediaType: zipType, Kind: evidence.Container}, claimed
	}
	if isMailbox(in.Head) {
		return evidence.Type{MediaType: mailboxType, Kind: evidence.Container}, len(metadataFor(in)) > 0
	}
	return evidence.Type{MediaType: "application/xml", Kind: evidence.Document}, in.Declared != checkedType && isMetadata(in.Head)
}

func isMailbox(head []byte) bool {
	_, ok := separator(head)
	return ok
}

func hasExtension(f *bundle.File, extension string) bool {
	return strings.EqualFold(path.Ext(f.Name), extension)
}

func isMailboxFile(f *bundle.File) bool { return hasExtension(f, ".mbox") && isMailbox(f.Head()) }

func isMetadata(head []byte) bool {
	return bytes.HasPrefix(bytes.TrimLeft(head, "\uFEFF \t\r\n"), []byte("<")) && bytes.Contains(head, []byte("<Root DataInterchangeType")) &&
		bytes.Contains(head, []byte("<ExternalFile")) && bytes.Contains(head, []byte(".mbox"))
}

// metadataFor returns the metadata in a ZIP, or else that which was uploaded in the same folder as in.
func metadataFor(in *extract.Input) []*bundle.File {
	found, _ := extract.Once(in, func(in *extract.Input) (found []*bundle.File, _ error) {
		search := func(files *bundle.Bundle) {
			for f := range files.Files() {
				if hasExtension(f, ".xml") && (f.IsMember() || !strings.Contains(f.Name, "/")) && isMetadata(f.Head()) {
					found = append(found, f)
				}
			}
		}
		if archive, ok := bundle.OfZIP(in); ok {
			search(archive)
		}
		if found != nil {
			return found, nil
		}
		// If the folder cannot be listed, the metadata's own row says so.
		folder, err := bundle.Beside(in)
		if err == nil {
			search(folder)
		}
		return found, err
	})
	return found
}

func read(in *extract.Input, out extract.Output) error {
	if out.Meta().Kind != evidence.Container {
		return readMetadata(in, out)
	}
	index := newIndex()
	for _, f := range metadataFor(in) {
		index.load(f.Name, f.Open)
	}
	r := &reading{index: index, out: out}
	archive, ok := bundle.OfZIP(in)
	if !ok {
		return cmp.Or(r.mailbox(in.Stream(), ""), r.fault())
	}
	for f := range archive.Files() {
		if isMailboxFile(f) {
			if err := r.member(f); err != nil {
				return err
			}
		}
	}
	if !metadataFor(in)[0].IsMember() {
		return cmp.Or(archive.Finish(out), r.fault())
	}
	for _, f := range metadataFor(in) {
		r.mailboxes++
		child := extract.Child{Locator: r.locator("metadata"), Path: f.Name, Modified: f.Modified(), Declared: checkedType}
		if err := out.Child(child, f.Copy); err != nil {
			return err
		}
		f.Take()
	}
	summary, imbalance := index.balance(archive)
	out.WriteString(summary)
	return cmp.Or(archive.Finish(out), imbalance, r.fault())
}

func streamOf(in *extract.Input) func() (io.ReadCloser, error) {
	return func() (io.ReadCloser, error) { return io.NopCloser(in.Stream()), nil }
}
