package vault

import (
	"cmp"
	"io"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/internal/bundle"
	"custody/shared/extract/text/xmltext"
)

// readMetadata looks for every listed message in the mailboxes at or below the metadata's folder.
// Its text is the result, and then that of any XML.
func readMetadata(in *extract.Input, out extract.Output) error {
	summary, fault := audit(in)
	if fault != nil && evidence.FaultOf(fault) == nil {
		return fault
	}
	out.WriteString(summary)
	err := xmltext.Format().Read(in, out)
	if err != nil && evidence.FaultOf(err) == nil {
		return err
	}
	return cmp.Or(fault, err)
}

func audit(in *extract.Input) (summary string, err error) {
	if bundle.IsNested(in) {
		return "", evidence.Partial.Faultf("It is Vault's metadata, and lies inside another file, so no message was checked against it. " +
			"Save the export's files to one folder, and upload that.")
	}
	folder, err := bundle.Beside(in)
	if err != nil {
		return "", err
	}
	x := newIndex()
	x.load(in.Name, streamOf(in))
	for f := range folder.Files() {
		switch {
		case hasExtension(f, ".mbox"):
			x.search(f, in.Progress)
		case hasExtension(f, ".zip"):
			x.searchZIP(in, f.Name)
		}
	}
	return x.balance(folder)
}

// search checks a mailbox's messages. Those that cannot be read stay absent, which balance reports.
func (x *index) search(f *bundle.File, progress func()) {
	if !isMailbox(f.Head()) {
		return
	}
	mailbox, err := f.Open()
	if err != nil {
		return
	}
	defer mailbox.Close()
	for s := newSplitter(mailbox); s.next != ""; progress() {
		name := s.next
		sums, _ := s.copyMessage(io.Discard)
		_ = x.check(name, sums)
	}
}

func (x *index) searchZIP(in *extract.Input, name string) {
	sibling, err := in.Siblings.Open(name)
	if err != nil {
		return
	}
	defer sibling.Close()
	archive, ok := bundle.OfZIP(sibling.Input)
	if !ok {
		return
	}
	for f := range archive.Files() {
		if hasExtension(f, ".mbox") {
			x.search(f, in.Progress)
		}
	}
}
