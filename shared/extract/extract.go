// Package extract is the contract between the pipeline and the format readers.
// A reader sees one file's bytes and reports its text, metadata and children.
// It knows no storage, and in production it runs in the helper process.
package extract

import (
	"io"
	"time"

	"custody/shared/evidence"
)

// A Format is one reader.
type Format struct {
	// Name is what the extractor column and `custody config` call the reader.
	Name string
	// Version rises whenever the same bytes would give another result.
	Version int

	// Sniff reports whether the content is of this format, and its type. Most
	// files are not, so it should decide that from Input.Head alone. The name
	// may only break a tie between readings that the content allows.
	Sniff func(in *Input) (evidence.Type, bool)

	// Read reports the file's content to out, the same on every call and every
	// machine. It returns nil only if nothing was left out.
	//
	// What is wrong with the document is an *evidence.Fault. After damage a
	// reader carries on where it can and returns the Fault at the end; Corrupt
	// becomes Partial when some text or a child came out. Any other error, or a
	// panic, is a defect of ours and ends as the exception "crashed".
	Read func(in *Input, out Output) error
}

// An Output receives what a reader finds.
type Output interface {
	// Writer and StringWriter take the item's own text, in UTF-8, without that of
	// its children. Writes are buffered, so small ones are cheap. Their errors
	// may be ignored: the first is kept and decides the outcome.
	io.Writer
	io.StringWriter

	// Meta returns the item's metadata, for the reader to fill in. Its Type is
	// what Sniff gave. A reader that learns better may change it before the
	// first child.
	Meta() *evidence.Metadata

	// Child reports a file inside this one, whose bytes write streams to w.
	//
	// An error from write is the child's: it gets a row with that Fault, or with
	// Corrupt if the error is none, and keeps what was written. Child then
	// returns nil, and the reader goes on to the siblings. An error from Child
	// itself ends the reading, and the reader returns it unchanged.
	//
	// When work resumes from a checkpoint, write is not called for the children
	// that are already stored. So the reader's own outcome must not rest on it.
	// Calls do not nest, and write must not write the parent's text.
	Child(child Child, write func(w io.Writer) error) error
}

// A Child describes a file found inside another.
type Child struct {
	// Locator is the format's own address of the child (directory index, MIME
	// part path, node id). It is unique in the parent and the same on every read.
	Locator string `json:"locator"`
	// Path is the child's folders and name inside the parent, joined by "/".
	// It is only ever text: it need not be unique or safe.
	Path     string    `json:"path"`
	Modified time.Time `json:"modified,omitzero"`
	Created  time.Time `json:"created,omitzero"`
	Accessed time.Time `json:"accessed,omitzero"`
	// Folder is the folder of a mailbox that holds the child. It becomes the
	// child's EmailFolder, in place of any that the child names itself.
	Folder string `json:"folder,omitempty"`
	// Size is the length that the parent declares, or 0. It only serves to refuse
	// a child past the expansion limit before its bytes are read.
	Size int64 `json:"size,omitempty"`
	// Declared is the media type that the parent gives the child, with its charset
	// parameter if it has one. It reaches the child's reader as Input.Declared.
	Declared string `json:"declared,omitempty"`
	// Rendition is set when the reader composed the bytes itself.
	Rendition bool `json:"rendition,omitempty"`
	// Inline is set for a picture that the parent shows as part of its own body.
	Inline bool `json:"inline,omitempty"`
}
