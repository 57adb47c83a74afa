package volume

import (
	"cmp"
	"crypto/md5"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"custody/shared/analysis/duplicates"
	"custody/shared/evidence"
	"custody/shared/handover/deliveries"
	"custody/shared/handover/loadfile"
	"custody/shared/handover/options"
)

// A row is one document on its way into a load file.
type row struct {
	*deliveries.Document
	*evidence.Record
	layout *Layout
	// native and text are relative to the volume. Native is empty if there are no bytes.
	native, text string
	// headPath is the path of the head of its family.
	headPath string
	// altered is set by a field whose value needed an escape.
	altered string
}

// A field is a column that a load file can have.
type field struct {
	name  string
	value func(*row) string
}

func defaultFields() []field {
	return []field{
		{"ControlNumber", func(r *row) string { return r.Number }},
		{"ParentID", func(r *row) string { return r.Parent }},
		{"BegAttach", func(r *row) string { return r.Begin }},
		{"EndAttach", func(r *row) string { return r.End }},
		{"AttachmentIDs", func(r *row) string { return r.join(r.Attachments) }},
		{"Custodian", func(r *row) string { return r.Custodian }},
		{"AllCustodians", func(r *row) string { return r.join(r.Custodians) }},
		{"FilePath", func(r *row) string { return r.Path }},
		{"AllPaths", func(r *row) string { return r.joinSome(r.Paths, r.MorePaths) }},
		{"FileName", func(r *row) string { return r.Name }},
		{"FileExtension", func(r *row) string { return ownExtension(r.Record) }},
		{"FileType", func(r *row) string { return r.MediaType }},
		{"FileSize", func(r *row) string { return optionalNumber(r.Size) }},
		{"MD5", func(r *row) string { return string(r.MD5) }},
		{"SHA1", func(r *row) string { return string(r.SHA1) }},
		{"SHA256", func(r *row) string { return string(r.SHA256) }},
		{"MIH", func(r *row) string { return messageHash(r.EmailMessageID) }},
		{"From", func(r *row) string { return r.addresses(r.EmailFrom) }},
		{"To", func(r *row) string { return r.addresses(r.EmailTo) }},
		{"CC", func(r *row) string { return r.addresses(r.EmailCc) }},
		{"BCC", func(r *row) string { return r.addresses(r.EmailBcc) }},
		{"Subject", func(r *row) string { return r.EmailSubject }},
		{"DateSent", func(r *row) string { return r.date(r.EmailSent) }},
		{"TimeSent", func(r *row) string { return r.clock(r.EmailSent) }},
		{"TimeZone", func(r *row) string { return r.layout.zone.String() }},
		{"MessageID", func(r *row) string { return r.EmailMessageID }},
		{"Author", func(r *row) string { return r.Author }},
		{"Title", func(r *row) string { return r.Title }},
		{"DateCreated", func(r *row) string { return r.date(r.Created) }},
		{"DateModified", func(r *row) string { return r.date(r.lastModified()) }},
		{"PageCount", func(r *row) string { return when(r.Pages > 0, strconv.FormatInt(r.Pages, 10)) }},
		{"Exception", func(r *row) string {
			return cmp.Or(when(r.Withdrawn != "", "withdrawn"), duplicates.Outcome(r.Record))
		}},
		{"NativePath", func(r *row) string { return r.layout.path(r.native) }},
		{"TextPath", func(r *row) string { return r.layout.path(r.text) }},
		{"ItemID", func(r *row) string { return string(r.ItemID) }},
	}
}

func optionalFields() []field {
	fields := []field{
		{"Collection", func(r *row) string { return r.Collection }},
		{"Kind", func(r *row) string { return string(r.Kind) }},
		{"TimeCreated", func(r *row) string { return r.clock(r.Created) }},
		{"TimeModified", func(r *row) string { return r.clock(r.lastModified()) }},
		{"ExceptionDetail", func(r *row) string { return r.Detail }},
		{"Integrity", func(r *row) string { return string(r.Integrity) }},
		{"HiddenContent", func(r *row) string { return when(r.HiddenContent, "Y") }},
		{"OCR", func(r *row) string { return when(r.OCR, "Y") }},
		{"Rendition", func(r *row) string { return when(r.Rendition, "Y") }},
		{"Undated", func(r *row) string { return when(r.Undated, "Y") }},
		{"Replaces", func(r *row) string { return r.Replaces }},

		{"AllSources", func(r *row) string { return r.joinSome(r.Sources, r.MoreSources) }},
		{"AttachmentNames", func(r *row) string { return r.join(r.AttachmentNames) }},
		{"AttachmentCount", func(r *row) string { return strconv.Itoa(len(r.Attachments)) }},
		{"FolderPath", (*row).folderPath},
		{"MailFolder", func(r *row) string { return r.EmailFolder }},
		{"InReplyTo", func(r *row) string { return r.EmailInReplyTo }},
		{"ConversationIndex", func(r *row) string { return r.EmailConversationIndex }},
		{"LastSavedBy", func(r *row) string { return r.LastSavedBy }},
		{"OCRConfidence", func(r *row) string { return optionalNumber(r.OCRConfidence) }},
		{"PasswordProtected", func(r *row) string { return when(r.PasswordProtected || r.Exception == evidence.Encrypted, "Y") }},
		{"Inline", func(r *row) string { return when(r.Inline, "Y") }},

		{"DateReceived", func(r *row) string { return r.date(r.EmailReceived) }},
		{"TimeReceived", func(r *row) string { return r.clock(r.EmailReceived) }},
		{"FamilyDate", func(r *row) string { return r.date(r.FamilyDate) }},
		{"DateTimeSent", func(r *row) string { return r.dateTime(r.EmailSent) }},
		{"DateTimeReceived", func(r *row) string { return r.dateTime(r.EmailReceived) }},
		{"DateTimeFamily", func(r *row) string { return r.dateTime(r.FamilyDate) }},
		{"DateTimeCreated", func(r *row) string { return r.dateTime(r.Created) }},
		{"DateTimeModified", func(r *row) string { return r.dateTime(r.Modified) }},
		{"FileSystemCreated", func(r *row) string { return r.dateTime(r.FileCreated) }},
		{"FileSystemModified", func(r *row) string { return r.dateTime(r.FileModified) }},
		{"FileSystemAccessed", func(r *row) string { return r.dateTime(r.FileAccessed) }},
	}
	for _, name := range options.AnalysedFields() {
		fields = append(fields, field{name, func(r *row) string { return r.join(r.Values(name)) }})
	}
	return fields
}

func when(condition bool, value string) string {
	if !condition {
		return ""
	}
	return value
}

func optionalNumber(n *int64) string {
	if n == nil {
		return ""
	}
	return strconv.FormatInt(*n, 10)
}

// folderPath is where a platform files the document. An attachment goes in the folder
// of its family's head, since a platform would make a folder of each mail otherwise.
func (r *row) folderPath() string {
	return loadfile.WindowsPath(path.Dir(r.Collection + "/" + r.headPath))
}

func (r *row) lastModified() time.Time {
	if r.Modified.IsZero() {
		return r.FileModified
	}
	return r.Modified
}

func (r *row) date(t time.Time) string  { return r.layout.format(t, r.layout.date) }
func (r *row) clock(t time.Time) string { return r.layout.format(t, time.TimeOnly) }

func (r *row) dateTime(t time.Time) string {
	return r.layout.format(t, r.layout.date+" "+time.TimeOnly)
}

// join turns a semicolon within a value into a full-width one, since a platform
// would otherwise split one custodian into two.
func (r *row) join(values []string) string {
	joined := strings.Join(values, ";")
	if strings.Count(joined, ";") < max(1, len(values)) {
		return joined
	}
	r.altered = joined
	values = slices.Clone(values)
	for i, value := range values {
		values[i] = strings.ReplaceAll(value, ";", "；")
	}
	return strings.Join(values, ";")
}

// joinSome joins the first values of a list that has more.
func (r *row) joinSome(values []string, more int64) string {
	if more == 0 {
		return r.join(values)
	}
	return r.join(append(slices.Clip(values), fmt.Sprintf("(and %d more in duplicates.csv)", more)))
}

func (r *row) addresses(column string) string {
	var list []string
	for _, address := range evidence.ParseAddresses(column) {
		list = append(list, evidence.FormatAddresses([]evidence.Address{address}))
	}
	return r.join(list)
}

// messageHash is EDRM's Message Identification Hash: the MD5 of the Message-ID
// with its brackets and its case. A comment or a second id may follow it in the field.
func messageHash(messageID string) string {
	id, _, _ := strings.Cut(messageID, ">")
	id = strings.TrimSpace(id[strings.IndexByte(id, '<')+1:])
	if id == "" {
		return ""
	}
	return fmt.Sprintf("%x", md5.Sum([]byte("<"+id+">")))
}
