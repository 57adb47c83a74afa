package ledger

import (
	"encoding/json"
	"fmt"
	"time"

	"custody/shared/evidence"
)

// A Class says what a row is about.
type Class string

// The classes of row that the pipeline keeps. Other packages add their own,
// with their state in Row.Data.
const (
	// ItemClass rows are the items of the manifest.
	ItemClass Class = "item"
	// ExpectedClass rows hold a hash list's entry for a file yet to arrive.
	ExpectedClass   Class = "expected"
	HashListClass   Class = "hashlist"
	CollectionClass Class = "collection"
	MatterClass     Class = "matter"
	// MessageClass rows keep a dead letter that could not be read.
	MessageClass Class = "message"
	// CorrectionClass rows each hold, as their Data, a Correction that is not one item's alone.
	CorrectionClass Class = "correction"
	// BreakerClass rows count recent attempts. They have no events.
	BreakerClass Class = "breaker"
	// SweepClass rows keep what one sweep leaves for the next, without events.
	SweepClass Class = "sweep"
)

// A Row is the present state of one subject. Events are its history.
type Row struct {
	ID    evidence.ItemID `json:"id"`
	Class Class           `json:"class"`
	// Revision counts the writes to the row, and Events the events among them.
	Revision int64 `json:"revision"`
	Events   int64 `json:"events,omitempty"`
	// Writers holds a random mark for each of the last few writes, by which a
	// writer whose reply was lost knows its own.
	Writers []uint32 `json:"writers,omitempty"`

	Work Work `json:"work,omitzero"`

	Item       *Item           `json:"item,omitempty"`
	HashList   *HashList       `json:"hashlist,omitempty"`
	Collection *Collection     `json:"collection,omitempty"`
	Matter     *Matter         `json:"matter,omitempty"`
	Data       json.RawMessage `json:"data,omitempty"`
}

// An Item is a record with the state that the pipeline needs to finish it.
type Item struct {
	Record evidence.Record `json:"record,omitzero"`
	// Received is when the row was registered.
	Received time.Time          `json:"received,omitzero"`
	WantOCR  evidence.OCRChoice `json:"want_ocr,omitempty"`
	// Extraction counts the times that the item's outcome was cleared so that it
	// could be extracted again. It never resets.
	Extraction int64 `json:"extraction,omitempty"`
	// AwaitsParent is set for a child that is to be extracted again, once its
	// parent has given its bytes again.
	AwaitsParent bool `json:"awaits_parent,omitempty"`
	// ReadInFormat is the format whose columns the last extraction filled. Format 1 did not set it.
	ReadInFormat int `json:"read_in_format,omitempty"`
	// UnsupportedBy is the release that last found no reader for the item.
	UnsupportedBy string `json:"unsupported_by,omitempty"`
	// Checkpoint lists the children whose rows are stored and messages sent.
	Checkpoint evidence.ChildList `json:"checkpoint,omitzero"`
	// Expanded is the sum of their sizes.
	Expanded int64 `json:"expanded,omitempty"`
	// Recognised is the OCR lane's checkpoint.
	Recognised OCRProgress `json:"recognised,omitzero"`
	// Set is zero unless the item's reader has asked for the files beside it.
	Set Set `json:"set,omitzero"`

	// Custody is set for a root, Origin for a child.
	Custody *Custody `json:"custody,omitempty"`
	Origin  *Origin  `json:"origin,omitempty"`
}

// OCRProgress is how far OCR has come in a document.
type OCRProgress struct {
	// Next is how many pages are done, and Text the blob that holds their text.
	Next int             `json:"next"`
	Text evidence.Digest `json:"text"`
	// Read counts the pages that were recognised, and Confidence sums that of their Words.
	Read       int   `json:"read"`
	Words      int64 `json:"words"`
	Confidence int64 `json:"confidence"`
	// Failed counts the pages with a fault. The first is FaultPage, counting from 1.
	Failed    int            `json:"failed,omitempty"`
	FaultPage int            `json:"fault_page,omitempty"`
	Fault     evidence.Fault `json:"fault,omitzero"`
}

// Custody is what is known of a root's uploads and what they should hold.
type Custody struct {
	// Uploads are the object's versions, oldest first. Record.Version is one.
	Uploads []Upload `json:"uploads,omitempty"`
	// Source is the SHA-256 that `custody upload` took of the pinned version.
	Source    evidence.Digest `json:"source,omitempty"`
	AwaitList bool            `json:"await_list,omitempty"`
	// Listed holds the hash list entries that name this file.
	Listed []Listed `json:"listed,omitempty"`
	// Closed is set once the collection has been closed with this file in it,
	// and HasList if the collector had sent any list by then.
	Closed  bool `json:"closed,omitempty"`
	HasList bool `json:"has_list,omitempty"`
	// NotSent is why `custody upload` could not send the file.
	NotSent *evidence.Fault `json:"not_sent,omitempty"`
	// AbsentAt is the last of Collection.Closes at which a collector's list
	// named this path and no file had it.
	AbsentAt int64 `json:"absent_at,omitempty"`
	// Accepted is the SHA-256 that an operator accepted in spite of the lists.
	Accepted evidence.Digest `json:"accepted,omitempty"`
	// Assigned is set once an operator has named the custodian, which no upload then changes.
	Assigned bool `json:"assigned,omitempty"`
	// Replacement is an upload that an operator has announced, to take the pinned one's place.
	Replacement *Replacement `json:"replacement,omitempty"`
	// Replaced holds the digests of the uploads that were replaced in that way.
	// A hash list's entry for one of those says nothing about the present file.
	Replaced []evidence.Digests `json:"replaced,omitempty"`
	// ReadBy is in the order of the other roots' ids. Like a Set's slice, it is never edited in place.
	ReadBy []Reading `json:"read_by,omitempty"`
}

// A Replacement names the bytes that are to replace a root, and who decided that.
type Replacement struct {
	SHA256 evidence.Digest `json:"sha256"`
	Decision
}

// An Upload is one version of a root's object.
type Upload struct {
	Version string `json:"version"`
	// SHA256 is empty until this version has been compared with the pinned one.
	SHA256 evidence.Digest `json:"sha256,omitempty"`
	// Rejected is set once an operator has accepted another version.
	Rejected bool `json:"rejected,omitempty"`
}

// Listed is one hash list's entry for a file.
type Listed struct {
	List evidence.ItemID `json:"list"`
	Name string          `json:"name"`
	Line int64           `json:"line"`
	// Own is set for the list that `custody upload` made.
	Own bool `json:"own,omitempty"`
	// Self is the list's own SHA-256, if the file has the list's name and so may be it.
	Self evidence.Digest `json:"self,omitempty"`
	evidence.Digests
}

// Place says where the entry is, as in `line 2 of the hash list "sums"`.
func (l Listed) Place() string { return fmt.Sprintf("line %d of the hash list %q", l.Line, l.Name) }

// Origin is what a child's parent said of it.
type Origin struct {
	Declared string `json:"declared,omitempty"`
	Folder   string `json:"folder,omitempty"`
	// Fault is set if the parent could not give all of the child's bytes.
	Fault *evidence.Fault `json:"fault,omitempty"`
	// Allowance is the child's share of its root's expansion limit.
	Allowance int64 `json:"allowance,omitempty"`
	// Extraction is the parent's Item.Extraction when it last listed this child.
	Extraction int64 `json:"extraction,omitempty"`
}

// A HashList is the state of one version of one hash list.
type HashList struct {
	Collection string `json:"collection"`
	Name       string `json:"name"`
	Version    string `json:"version"`
	// Own is set for the list that `custody upload` made.
	Own    bool            `json:"own,omitempty"`
	Size   int64           `json:"size"`
	SHA256 evidence.Digest `json:"sha256,omitempty"`

	// Loaded is set once the list has been read to its end. Settled is set once
	// every entry has a row or a Problem, which may have to wait for the
	// collection to be closed.
	Loaded  bool `json:"loaded,omitempty"`
	Settled bool `json:"settled,omitempty"`
	// Entries is how many entries the list holds. When it is settled they are
	// Applied to a root row or ambiguous.
	Entries int64 `json:"entries"`
	Applied int64 `json:"applied"`
	// Absent is how many of the applied entries named no uploaded file.
	Absent int64 `json:"absent,omitempty"`
	// Streams counts the lines for Windows' notes about a file that were not
	// collected. They are not among the Entries.
	Streams int64 `json:"streams,omitempty" since:"2"`
	// Cursor is the last line applied by a load that ran out of time.
	Cursor int64 `json:"cursor,omitempty"`
	// Problems names each line that is unreadable or ambiguous. Line 0 is the
	// list as a whole.
	Problems []Problem `json:"problems,omitempty"`
	// WrittenOff holds the operator's reason for going on in spite of them.
	WrittenOff string `json:"written_off,omitempty"`
	// Withdrawn holds the operator's reason for taking the list back. It then counts for no file.
	Withdrawn string `json:"withdrawn,omitempty" since:"2"`
	// Lost is set once an operator has written off the stored list itself.
	Lost bool `json:"lost,omitempty" since:"2"`
	// Mark is set if this is no list of files, but what `custody upload` stores as it begins or finishes.
	Mark *evidence.UploadMark `json:"mark,omitempty" since:"2"`
}

// Counts reports whether this is a collector's list that has not been withdrawn.
func (l *HashList) Counts() bool { return !l.Own && l.Withdrawn == "" }

// A Problem is a run of lines in a hash list that could not be used.
type Problem struct {
	Line int64 `json:"line"`
	// Through is the last line of the run, if it has more than one.
	Through int64  `json:"through,omitempty"`
	Reason  string `json:"reason"`
}

// A Collection is the state of one delivery of files.
type Collection struct {
	Name   string `json:"name"`
	Closed bool   `json:"closed"`
	// Closes counts the times that an operator has closed it.
	Closes int64 `json:"closes,omitempty"`
	// Halted says why extraction has stopped, and is empty while it runs.
	Halted string `json:"halted,omitempty"`
	// Withdrawn holds the operator's reason for taking the whole collection back.
	Withdrawn string `json:"withdrawn,omitempty" since:"2"`
}

// A Matter holds what an operator has set for the whole matter.
type Matter struct {
	// Settings holds the values changed through `custody config`, by name.
	Settings map[string]string `json:"settings,omitempty"`
	// Frozen says why each frozen lane is frozen.
	Frozen map[evidence.Lane]string `json:"frozen,omitempty"`
	// Resumes counts the times that a freeze was lifted. Failures from before
	// the last one no longer count towards a breaker.
	Resumes int64 `json:"resumes,omitempty"`
}

// A Message is the Data of a MessageClass row.
type Message struct {
	Lane evidence.Lane `json:"lane"`
	// Body is the message, byte for byte. JSON cannot hold one that is not UTF-8,
	// and then BodyBase64 has the bytes.
	Body       string `json:"body"`
	BodyBase64 []byte `json:"body_base64,omitempty"`
	Reason     string `json:"reason"`
	WrittenOff string `json:"written_off,omitempty"`
}

// MatterID returns the id of the matter's own row.
func MatterID() evidence.ItemID { return evidence.DeriveID("matter") }

// CollectionID returns the id of a collection's row.
func CollectionID(name string) evidence.ItemID { return evidence.DeriveID("collection", name) }

// HashListID returns the id of the row for one version of a hash list.
func HashListID(collection, name, version string) evidence.ItemID {
	return evidence.DeriveID("hashlist", collection, name, version)
}
