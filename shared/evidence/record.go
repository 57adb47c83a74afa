package evidence

import "time"

// A Kind is the broad class of an item, as a reviewer would name it.
type Kind string

// The kinds of the public contract.
const (
	Container    Kind = "container"
	Email        Kind = "email"
	Chat         Kind = "chat"
	Calendar     Kind = "calendar"
	Contact      Kind = "contact"
	Document     Kind = "document"
	Spreadsheet  Kind = "spreadsheet"
	Presentation Kind = "presentation"
	Image        Kind = "image"
	Other        Kind = "other"
)

// Kinds returns every kind, in the order in which people are shown them.
func Kinds() []Kind {
	return []Kind{Email, Chat, Calendar, Contact, Document, Spreadsheet, Presentation, Image, Container, Other}
}

// A Status says where an item stands.
type Status string

// The statuses of the public contract. The first two are open, the rest final.
const (
	Pending     Status = "pending"
	Hashed      Status = "hashed"
	Extracted   Status = "extracted"
	Excepted    Status = "exception"
	Quarantined Status = "quarantined"
	DeadLetter  Status = "dead_letter"
	Missing     Status = "missing"
)

// Open reports whether the item has no outcome yet.
func (s Status) Open() bool { return s == Pending || s == Hashed }

// Integrity is the result of checking a root against the collector's hash list.
type Integrity string

// The integrity results of the public contract.
const (
	Matched    Integrity = "matched"
	Mismatch   Integrity = "mismatch"
	Unlisted   Integrity = "unlisted"
	Unverified Integrity = "unverified"
)

// A Type is what an item's content shows it to be.
type Type struct {
	MediaType string `json:"media_type,omitempty"`
	Kind      Kind   `json:"kind,omitempty"`
}

// Metadata is what a reader learns about an item besides its text and children.
// A zero field is unknown.
type Metadata struct {
	Type
	Pages int64 `json:"pages,omitempty"`
	// HiddenContent is set when the text includes something that the file's own
	// program does not show at first: a comment, a tracked change, a hidden sheet.
	HiddenContent bool `json:"hidden_content,omitempty"`
	// PasswordProtected is set when the native needs a password, whether or not
	// one of the matter's opened it.
	PasswordProtected bool `json:"password_protected,omitempty" since:"2"`
	// Charset names the character set from which the text was decoded. CharsetGuessed
	// is set when the file did not declare it and it was not UTF-8.
	Charset        string `json:"charset,omitempty" since:"2"`
	CharsetGuessed bool   `json:"charset_guessed,omitempty" since:"2"`
	// TimeZoneAssumed is set when a time had no zone that could be known, and was taken as UTC.
	TimeZoneAssumed bool `json:"time_zone_assumed,omitempty" since:"2"`

	// The address fields are written by FormatAddresses.
	EmailFrom      string    `json:"email_from,omitempty"`
	EmailTo        string    `json:"email_to,omitempty"`
	EmailCc        string    `json:"email_cc,omitempty"`
	EmailBcc       string    `json:"email_bcc,omitempty"`
	EmailSubject   string    `json:"email_subject,omitempty"`
	EmailSent      time.Time `json:"email_sent,omitzero"`
	EmailMessageID string    `json:"email_message_id,omitempty"`
	// EmailBodySHA256 covers the body's text with all white space removed.
	EmailBodySHA256 Digest `json:"email_body_sha256,omitempty"`
	// EmailReceived is when the mail reached the mailbox.
	EmailReceived time.Time `json:"email_received,omitzero" since:"2"`
	// EmailInReplyTo and EmailReferences hold ids in angle brackets, with a space between them.
	EmailInReplyTo  string `json:"email_in_reply_to,omitempty" since:"2"`
	EmailReferences string `json:"email_references,omitempty" since:"2"`
	// EmailConversationIndex is Outlook's Thread-Index, in base64.
	EmailConversationIndex string `json:"email_conversation_index,omitempty" since:"2"`
	// EmailFolder is the mailbox folder that held the item, with "/" between levels.
	EmailFolder string `json:"email_folder,omitempty" since:"2"`
	// ChatEvents counts a chat's records, with its joins and notices.
	ChatEvents int64 `json:"chat_events,omitempty" since:"2"`

	Author      string    `json:"author,omitempty"`
	LastSavedBy string    `json:"last_saved_by,omitempty" since:"2"`
	Title       string    `json:"title,omitempty"`
	Created     time.Time `json:"created,omitzero"`
	Modified    time.Time `json:"modified,omitzero"`

	ImageWidth  int64 `json:"image_width,omitempty"`
	ImageHeight int64 `json:"image_height,omitempty"`

	// Extractor is the reader's name and version, as in "pdf/1".
	Extractor string `json:"extractor,omitempty"`
}

// A Record is everything that the manifest says about one item. Its JSON keys
// are the column names, and an absent key is null, false or 0. See Format for
// the since tags.
type Record struct {
	ItemID   ItemID `json:"item_id"`
	ParentID ItemID `json:"parent_id,omitempty"`
	RootID   ItemID `json:"root_id"`
	FamilyID ItemID `json:"family_id"`
	// Depth is 0 for a root. Position counts a parent's children from 1.
	Depth    int64 `json:"depth,omitempty"`
	Position int64 `json:"position,omitempty"`
	// Generation counts the corrected uploads accepted for the root. A
	// descendant of an earlier generation came out of bytes that were rejected.
	Generation int64 `json:"generation,omitempty"`

	Collection string `json:"collection"`
	Custodian  string `json:"custodian,omitempty"`
	Path       string `json:"path"`
	Name       string `json:"name"`
	// Version is the object version that every read of a root names.
	Version string `json:"version,omitempty"`
	// These are the dates that the file system or the container gave the file.
	FileModified time.Time `json:"file_modified,omitzero"`
	FileCreated  time.Time `json:"file_created,omitzero" since:"2"`
	FileAccessed time.Time `json:"file_accessed,omitzero" since:"2"`

	Size *int64 `json:"size,omitempty"`
	Digests

	Status    Status    `json:"status"`
	Exception Exception `json:"exception,omitempty"`
	Detail    string    `json:"detail,omitempty"`
	Integrity Integrity `json:"integrity,omitempty"`
	// WrittenOff holds the operator's reason for giving up on the file.
	WrittenOff string `json:"written_off,omitempty"`
	// Withdrawn holds the operator's reason for taking back the item's collection.
	// The item stays on the record, and goes into no later search, delivery or production.
	Withdrawn string `json:"withdrawn,omitempty" since:"2"`
	// Retired is set for a child that its parent, extracted again, no longer lists,
	// and for what came out of that child.
	Retired bool `json:"retired,omitempty" since:"2"`
	// PartOf is set for a root that was read as a part of another, which has the set's members as its children.
	PartOf ItemID `json:"part_of,omitempty" since:"2"`

	Children       *int64 `json:"children,omitempty"`
	ChildrenDigest Digest `json:"children_digest,omitempty"`
	TextSHA256     Digest `json:"text_sha256,omitempty"`
	OCR            bool   `json:"ocr,omitempty"`
	// OCRConfidence is the mean word confidence, from 0 to 100.
	OCRConfidence *int64 `json:"ocr_confidence,omitempty"`
	// Rendition is set when the bytes are Custody's, as for a message out of a PST.
	Rendition bool `json:"rendition,omitempty"`
	// Inline is set for a picture that its parent shows as part of its own body.
	Inline bool `json:"inline,omitempty" since:"2"`

	Metadata
}

// IsRoot reports whether the item was uploaded rather than found inside another.
func (r *Record) IsRoot() bool { return r.ParentID == "" }

// Bytes returns the item's size, or 0 when that is unknown.
func (r *Record) Bytes() int64 {
	if r.Size == nil {
		return 0
	}
	return *r.Size
}

// Inherit gives a descendant what it owes to the present state of its root.
// The ledger and the log hold each item's own record and every listing applies
// this rule, so one write to a root reaches all its descendants at once.
func (r *Record) Inherit(root *Record) { r.InheritInFormat(root, Format) }

// InheritInFormat is Inherit by the rules of a format, for verifying an export.
func (r *Record) InheritInFormat(root *Record, format int) {
	r.Integrity = root.Integrity
	if format >= 2 {
		r.Custodian = root.Custodian
		r.Withdrawn = root.Withdrawn
	}
	switch {
	case r.Generation != root.Generation:
		r.Status, r.Exception = Quarantined, ""
		r.Integrity = Mismatch
		r.Detail = "It came out of an upload that was later replaced."
		r.WrittenOff = "Replaced by a corrected upload."
	case root.Status == Quarantined:
		r.Status, r.Exception = Quarantined, ""
		r.Detail = "It came out of a quarantined file."
		r.WrittenOff = root.WrittenOff
	}
}
