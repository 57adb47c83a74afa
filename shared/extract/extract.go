// Package extract is the contract between the pipeline and the format readers.
// A reader sees one file's bytes and reports its text, metadata and children.
// It knows no storage, and in production it runs in the helper process.
//
// The reader's side comes first: Format, Output, Child, Input and Siblings. The
// pipeline's side follows, from Extractor on.
package extract

import (
	"context"
	"errors"
	"image"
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

// HeadSize is how much of a file Input.Head holds.
const HeadSize = 8 << 10

// An Input is one file, held locally.
type Input struct {
	io.ReaderAt
	Size int64
	// Head is the first HeadSize bytes, or the whole of a shorter file.
	Head []byte
	// Name is the file's name, without folders.
	Name string
	// Declared is Child.Declared, and empty for a root.
	Declared string
	// Passwords returns the matter's passwords. The call may cost a request, so
	// a reader makes it only once it has met encryption.
	Passwords func() []string
	// Untimed runs start-up work that owes nothing to this file, such as compiling
	// a parser, outside the job's limits of time and memory.
	Untimed func(work func())
	// Parallel runs work that has goroutines of its own on all the cores. A reader otherwise has one.
	Parallel func(work func())
	// Progress gives the reader its whole time again, during long work that yields no child.
	Progress func()
	// Weigh says how many bytes the reader is about to go through, where that may be far more
	// than Size. If those are too many for this lane, the reader returns the error unchanged.
	Weigh func(size int64) error
	// Siblings is never nil.
	Siblings Siblings
	Chat     ChatSettings

	opened map[any]any
}

// ChatSettings supply what a chat export does not say. An empty one is not set.
type ChatSettings struct {
	// Zone is the IANA name of the zone whose days divide a conversation, and of any time that has no zone.
	Zone string
	// DateOrder settles dates that can be read in more than one way.
	DateOrder string
}

// The values of ChatSettings.DateOrder.
const (
	DayFirst   = "dmy"
	MonthFirst = "mdy"
	YearFirst  = "ymd"
)

// NewInput returns the Input for size bytes of r, with no passwords.
func NewInput(r io.ReaderAt, size int64, name string) (*Input, error) {
	head := make([]byte, min(size, HeadSize))
	if n, err := r.ReadAt(head, 0); n < len(head) {
		return nil, err
	}
	return &Input{
		ReaderAt: r, Size: size, Head: head, Name: name,
		Passwords: func() []string { return nil },
		Untimed:   func(work func()) { work() },
		Parallel:  func(work func()) { work() },
		Progress:  func() {},
		Weigh:     func(int64) error { return nil },
		Siblings:  NoSiblings{},
	}, nil
}

// Stream returns a new, unbuffered reader of the whole file.
func (in *Input) Stream() *io.SectionReader { return io.NewSectionReader(in.ReaderAt, 0, in.Size) }

// Once calls open at most once for each Input and type T, so that several Sniff
// functions and then Read can share one parsed directory.
func Once[T any](in *Input, open func(*Input) (T, error)) (T, error) {
	type result struct {
		value T
		err   error
	}
	key := (*T)(nil)
	if got, ok := in.opened[key].(result); ok {
		return got.value, got.err
	}
	value, err := open(in)
	if in.opened == nil {
		in.opened = map[any]any{}
	}
	in.opened[key] = result{value, err}
	return value, err
}

// Siblings gives the reader of an uploaded file the files that were uploaded beside it,
// for a format that comes as a set of files. Names are relative to the file's own
// folder, with "/" between levels, and never lead above it.
//
// The first call makes the file wait until its collection is closed, so a reader makes
// it only once the content calls for it. If an answer changes later, the file is
// extracted again. Calls are made on the goroutine that runs Read. An error that is
// not a Fault is the pipeline's, and the reader returns it unchanged.
type Siblings interface {
	// List returns the names that start with prefix, at any depth and in byte order.
	// Its Faults are ErrNested and ErrTooManySiblings.
	List(prefix string) ([]string, error)
	// Open returns a file that has been hashed and has passed the gate.
	// Its Faults are ErrNested, ErrAbsent and ErrQuarantined.
	Open(name string) (*Sibling, error)
}

// A Sibling is an opened file of a set. It can be read until Close, or until Read returns.
type Sibling struct {
	*Input
	// Join says that the file is nothing but a part of the one being read, whose children
	// stand for all that it holds. Its row then names that file, and has no text.
	Join  func()
	Close func()
}

// The Faults of Siblings.
var (
	ErrAbsent      error = &evidence.Fault{Code: evidence.Corrupt, Detail: "A file that belongs with it was not uploaded."}
	ErrQuarantined error = &evidence.Fault{Code: evidence.Corrupt, Detail: "A file that belongs with it is quarantined or written off."}
	ErrNested      error = &evidence.Fault{
		Code:   evidence.Corrupt,
		Detail: "It is one file of a set, and lies inside another file. Save the whole set to one folder, and upload that.",
	}
	ErrTooManySiblings error = &evidence.Fault{Code: evidence.Limit, Detail: "Its folder holds too many files to be read as one set."}
)

// MaxSiblings is the most names that one call of List gives.
const MaxSiblings = 250_000

// NoSiblings is the Siblings of a file that came out of another.
type NoSiblings struct{}

// List implements Siblings.
func (NoSiblings) List(string) ([]string, error) { return nil, ErrNested }

// Open implements Siblings.
func (NoSiblings) Open(string) (*Sibling, error) { return nil, ErrNested }

// An Extractor runs the readers for the pipeline.
type Extractor interface {
	// Extract reads one file, and blocks while no parser is free.
	//
	// The Result holds what was learnt even when the error is not nil. That error
	// is a *Breakdown if the parser failed, the Receiver's own if that failed,
	// and otherwise a failure of this machine that says nothing of the file.
	Extract(ctx context.Context, job Job, to Receiver) (Result, error)
}

// A Job is one file to extract.
type Job struct {
	// The content is the file at Path if that is set, and otherwise Data.
	Path string
	Data []byte

	Name      string
	Declared  string
	Passwords func() ([]string, error)
	// Folder is nil for a file that came out of another.
	Folder Folder
	// Skip is how many children, from the first, are already stored. They are
	// not reported again, though they count towards Limits.Children.
	Skip int64
	// Off names readers that are switched off. Their files are typed and
	// recorded as unsupported.
	Off    []string
	Limits Limits
	Chat   ChatSettings
	// Nested is set if another job's Receiver may be waiting for this job, which must
	// therefore not wait for that job's parser.
	Nested bool
}

// A Folder is the pipeline's side of Siblings. An error from it ends the Job.
type Folder interface {
	// List returns at most one name more than MaxSiblings.
	List(prefix string) ([]string, error)
	Fetch(name string) (Fetched, error)
}

// Fetched is a Folder's answer for one name.
type Fetched struct {
	Absent, Quarantined bool
	// The content is the file at Path, which lasts as long as the Job, or else Data.
	Path string
	Data []byte
	// Allowance is what the file adds to Limits.Expanded.
	Allowance int64
}

// ErrTooLarge ends a Job that would go through more than Limits.Bytes.
var ErrTooLarge = errors.New("it is too large for the ingest lane")

// A Renderer draws the pages of a PDF or a picture. Package raster is its caller.
type Renderer interface {
	// Render draws one file, and blocks while no parser is free. Of the Job's
	// limits it heeds Memory, and Time, which starts again with each page.
	//
	// The error is an *evidence.Fault if the file cannot be opened or has lost
	// something, a *Breakdown if the parser failed, the PageReceiver's own if
	// that failed, and otherwise a failure of this machine.
	Render(ctx context.Context, job Job, render Render, to PageReceiver) error
}

// A PageReceiver takes the pages of one file in order, on one goroutine.
type PageReceiver interface {
	// Opened comes first, with the number of pages in the document.
	Opened(count int) error
	// BeginPage returns where the page's pixels go: rows without padding, of grey
	// levels or, in colour, of red, green, blue and an unused byte.
	BeginPage(page PageHeader) (io.Writer, error)
	// EndPage completes the page last begun, with its own Fault or nil.
	EndPage(fault *evidence.Fault) error
}

// A PageHeader describes one drawn page. Package raster's Page explains the fields.
type PageHeader struct {
	Index int
	// Size is zero for a page that was passed over or could not be drawn.
	Size       image.Point
	DPI        int
	Guessed    bool
	Turn       int
	Characters []Character
}

// A Character is one character of a PDF page's text, placed on its rendering.
type Character struct {
	Rune rune
	// Box is tight around the glyph. Cell has the font's height and the glyph's
	// advance, so it does not tell one glyph from another of that width. Both
	// are empty if Generated, and may lie off the page.
	Box, Cell image.Rectangle
	// Generated is a space or line end (CR, then LF) that PDFium inferred.
	Generated bool
	// Hyphen is a hyphen at a line's end. Its Rune is '-', and no line end follows.
	Hyphen bool
	// Unmapped means that the font does not say what the glyph is.
	Unmapped bool
}

// A Render says which pages to draw, and how.
type Render struct {
	// From is the first page, counting from 0, and To the one after the last.
	// A To of zero is the document's end.
	From, To int
	// DPI is the resolution of a PDF's pages; zero is 300. A picture keeps its own.
	DPI    int
	Colour bool
	// Characters flattens a PDF's pages and adds their own text, with its boxes.
	Characters bool
	// Unread passes over the pages that do not need OCR. Where only a picture on a
	// page does, the page is drawn without its own text, unless Characters is set.
	Unread bool
	// Pictured passes over a PDF's pages but those that have a picture as well as usable text.
	Pictured bool
}

// End returns the page after the last that is wanted, in a document of count pages.
func (r Render) End(count int) int {
	if r.To > 0 {
		return min(r.To, count)
	}
	return count
}

// Limits bound one Job. Past a count or size, what came out so far is kept and
// the Fault is evidence.Limit. Zero is no limit.
type Limits struct {
	Children int64
	// NoChildren is set at the depth limit: the first child is one too many.
	NoChildren bool
	// Expanded bounds the sum of the sizes of the children not skipped.
	Expanded int64
	Text     int64
	// Bytes bounds what a reader may pass to Input.Weigh. From there on the error is ErrTooLarge.
	Bytes int64
	// Memory bounds the parser's process, in bytes.
	Memory int64
	// Time bounds how long the parser may run without finishing a child. Waiting
	// for the Receiver does not count.
	Time time.Duration
}

// A Receiver takes what comes out of a Job, on one goroutine.
type Receiver interface {
	// Write takes the item's text: valid UTF-8 with no NUL.
	io.Writer
	// BeginChild returns where a child's bytes go. Parent is the type of the
	// file being read.
	BeginChild(parent evidence.Type, child Child) (io.Writer, error)
	// EndChild completes the child last begun, with its own Fault or nil. It is
	// not called if the Job ends in the middle of that child.
	EndChild(fault *evidence.Fault) error
}

// A Result is the outcome of a Job.
type Result struct {
	Metadata evidence.Metadata `json:"metadata"`
	// Fault is nil when the file was read in full.
	Fault *evidence.Fault `json:"fault,omitempty"`
	// Parts names the siblings that the reader joined.
	Parts []string `json:"parts,omitempty"`
}

// A Breakdown is a parser that ran out of time or memory, or crashed. A larger
// machine might do better.
type Breakdown struct {
	// Code is evidence.Timeout or evidence.Crashed.
	Code   evidence.Exception
	Detail string
}

func (b *Breakdown) Error() string { return b.Detail }
