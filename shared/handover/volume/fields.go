package volume

import (
	"cmp"
	"crypto/md5"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"custody/shared/evidence"
	"custody/shared/handover/deliveries"
)

// A row is one document on its way into a load file.
type row struct {
	*deliveries.Document
	*evidence.Record
	layout *Layout
	// native and text are relative to the volume. Native is empty if there are no bytes.
	native, text string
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
		{"AllPaths", (*row).allPaths},
		{"FileName", func(r *row) string { return r.Name }},
		{"FileExtension", func(r *row) string { return ownExtension(r.Record) }},
		{"FileType", func(r *row) string { return r.MediaType }},
		{"FileSize", (*row).size},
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
			return when(r.Status != evidence.Extracted, cmp.Or(string(r.Exception), string(r.Status)))
		}},
		{"NativePath", func(r *row) string { return r.layout.path(r.native) }},
		{"TextPath", func(r *row) string { return r.layout.path(r.text) }},
		{"ItemID", func(r *row) string { return string(r.ItemID) }},
	}
}

func optionalFields() []field {
	return []field{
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
	}
}

func when(condition bool, value string) string {
	if !condition {
		return ""
	}
	return value
}

func (r *row) size() string { return when(r.Size != nil, strconv.FormatInt(r.Bytes(), 10)) }

func (r *row) lastModified() time.Time {
	if r.Modified.IsZero() {
		return r.FileModified
	}
	return r.Modified
}

func (r *row) date(t time.Time) string  { return r.layout.format(t, r.layout.date) }
func (r *row) clock(t time.Time) string { return r.layout.format(t, time.TimeOnly) }

// join turns a semicolon within a value into a full-width one, since a platform
// would otherwise split one custodian into two.
func (r *row) join(values []string) string {
	joined := strings.Join(values, ";")
	if strings.Count(joined, ";") < max(1, len(values)) {
		return joined
	}
	r.altered, values = joined, slices.Clone(values)
	for i, value := range values {
		values[i] = strings.ReplaceAll(value, ";", "；")
	}
	return strings.Join(values, ";")
}

func (r *row) allPaths() string {
	if r.MorePaths == 0 {
		return r.join(r.Paths)
	}
	return r.join(append(slices.Clip(r.Paths), fmt.Sprintf("(and %d more in duplicates.csv)", r.MorePaths)))
}

func (r *row) addresses(column string) string {
	var list []string
	for _, address := range evidence.ParseAddresses(column) {
		list = append(list, evidence.FormatAddresses([]evidence.Address{address}))
	}
	return r.join(list)
}

// messageHash is EDRM's Message Identification Hash: the MD5 of the Message-ID
// with its brackets and its case.
func messageHash(messageID string) string {
	if messageID == "" {
		return ""
	}
	return fmt.Sprintf("%x", md5.Sum([]byte(messageID)))
}
