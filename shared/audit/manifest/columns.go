// Package manifest defines the columns of the items and the events, once for
// JSON lines and Parquet, and the order in which items are listed.
package manifest

import (
	"maps"
	"slices"
	"strconv"

	"custody/shared/backend/ledger"
	"custody/shared/evidence"
)

// A Type is a column's type, under the name that Glue and Hive give it.
type Type string

// The types. A Timestamp is UTC, to the millisecond.
const (
	String    Type = "string"
	Bigint    Type = "bigint"
	Boolean   Type = "boolean"
	Timestamp Type = "timestamp"
)

// A Column is one column of a table. Any may be null.
type Column struct {
	Name string
	Type Type
}

// ItemColumns returns the columns that the items have in a format, in order.
func ItemColumns(format int) []Column { return itemTable.columns(format) }

// EventColumns returns the columns that the events have in a format, in order.
func EventColumns(format int) []Column { return eventTable.columns(format) }

// A table lists the columns that each format added, from format 1 on. So a
// format's columns are always the first of the next one's.
type table[T any] []func(*T) []field

var (
	itemTable  = table[evidence.Record]{itemFields1, itemFields2}
	eventTable = table[flatEvent]{eventFields1}
)

// fields binds the columns of a format to the fields of value.
func (t table[T]) fields(value *T, format int) []field {
	var all []field
	for _, added := range t[:min(format, len(t))] {
		all = append(all, added(value)...)
	}
	return all
}

func (t table[T]) columns(format int) []Column { return columnsOf(t.fields(new(T), format)) }

func itemFields1(r *evidence.Record) []field {
	return []field{
		{"item_id", (*string)(&r.ItemID)},
		{"parent_id", (*string)(&r.ParentID)},
		{"root_id", (*string)(&r.RootID)},
		{"family_id", (*string)(&r.FamilyID)},
		{"depth", (*count)(&r.Depth)},
		{"position", &r.Position},
		{"generation", (*count)(&r.Generation)},
		{"collection", &r.Collection},
		{"custodian", &r.Custodian},
		{"path", &r.Path},
		{"name", &r.Name},
		{"file_modified", &r.FileModified},
		{"size", &r.Size},
		{"sha256", (*string)(&r.SHA256)},
		{"sha1", (*string)(&r.SHA1)},
		{"md5", (*string)(&r.MD5)},
		{"sha512", (*string)(&r.SHA512)},
		{"media_type", &r.MediaType},
		{"kind", (*string)(&r.Kind)},
		{"status", (*string)(&r.Status)},
		{"exception", (*string)(&r.Exception)},
		{"detail", &r.Detail},
		{"integrity", (*string)(&r.Integrity)},
		{"written_off", &r.WrittenOff},
		{"children", &r.Children},
		{"children_digest", (*string)(&r.ChildrenDigest)},
		{"text_sha256", (*string)(&r.TextSHA256)},
		{"pages", &r.Pages},
		{"ocr", &r.OCR},
		{"ocr_confidence", &r.OCRConfidence},
		{"rendition", &r.Rendition},
		{"hidden_content", &r.HiddenContent},
		{"email_from", &r.EmailFrom},
		{"email_to", &r.EmailTo},
		{"email_cc", &r.EmailCc},
		{"email_bcc", &r.EmailBcc},
		{"email_subject", &r.EmailSubject},
		{"email_sent", &r.EmailSent},
		{"email_message_id", &r.EmailMessageID},
		{"email_body_sha256", (*string)(&r.EmailBodySHA256)},
		{"author", &r.Author},
		{"title", &r.Title},
		{"created", &r.Created},
		{"modified", &r.Modified},
		{"image_width", &r.ImageWidth},
		{"image_height", &r.ImageHeight},
		{"extractor", &r.Extractor},
	}
}

func itemFields2(r *evidence.Record) []field {
	return []field{
		{"file_created", &r.FileCreated},
		{"file_accessed", &r.FileAccessed},
		{"inline", &r.Inline},
		{"password_protected", &r.PasswordProtected},
		{"charset", &r.Charset},
		{"charset_guessed", &r.CharsetGuessed},
		{"time_zone_assumed", &r.TimeZoneAssumed},
		{"email_received", &r.EmailReceived},
		{"email_in_reply_to", &r.EmailInReplyTo},
		{"email_references", &r.EmailReferences},
		{"email_conversation_index", &r.EmailConversationIndex},
		{"email_folder", &r.EmailFolder},
		{"last_saved_by", &r.LastSavedBy},
		{"withdrawn", &r.Withdrawn},
		{"retired", &r.Retired},
		{"part_of", (*string)(&r.PartOf)},
		{"chat_events", &r.ChatEvents},
	}
}

// A flatEvent is an event with the parts of its state that queries group by.
type flatEvent struct {
	ledger.Event
	record       evidence.Record
	index        int64
	attempts     int64
	stages, data string
}

func eventFields1(e *flatEvent) []field {
	return []field{
		{"subject", (*string)(&e.Subject)},
		{"seq", (*count)(&e.Seq)},
		{"log_index", (*count)(&e.index)},
		{"class", (*string)(&e.Class)},
		{"event_type", (*string)(&e.Type)},
		{"event_time", &e.Time},
		{"actor", &e.Actor},
		{"detail", &e.Detail},
		{"attempts", (*count)(&e.attempts)},
		{"received", &e.Received},
		{"stages", &e.stages},
		{"collection", &e.record.Collection},
		{"path", &e.record.Path},
		{"version", &e.record.Version},
		{"size", &e.record.Size},
		{"sha256", (*string)(&e.record.SHA256)},
		{"status", (*string)(&e.record.Status)},
		{"exception", (*string)(&e.record.Exception)},
		{"integrity", (*string)(&e.record.Integrity)},
		{"data", &e.data},
	}
}

// An EventEncoder makes rows of events.
type EventEncoder struct {
	flat   flatEvent
	fields []field
	row    Row
}

// NewEventEncoder returns an encoder for the columns of a format.
func NewEventEncoder(format int) *EventEncoder {
	c := new(EventEncoder)
	c.fields = eventTable.fields(&c.flat, format)
	return c
}

// Row returns the row of the event at index in the log. It is valid until the next.
func (c *EventEncoder) Row(event *ledger.Event, index int64) Row {
	c.flat = flatEvent{
		Event: *event, index: index, attempts: int64(event.Attempts),
		stages: stagesJSON(event.Stages), data: string(event.Data),
	}
	switch r := &c.flat.record; {
	case event.Record != nil:
		*r = *event.Record
	case event.HashList != nil:
		list := event.HashList
		r.Collection, r.Path, r.Version, r.Size, r.SHA256 = list.Collection, list.Name, list.Version, &list.Size, list.SHA256
	case event.Collection != nil:
		r.Collection = event.Collection.Name
	}
	c.row = encode(c.row[:0], c.fields)
	return c.row
}

func stagesJSON(stages map[string]int64) string {
	if len(stages) == 0 {
		return ""
	}
	var scratch [128]byte
	out := append(scratch[:0], '{')
	for _, name := range slices.Sorted(maps.Keys(stages)) {
		out = append(appendEscaped(append(out, '"'), []byte(name)), '"', ':')
		out = append(strconv.AppendInt(out, stages[name], 10), ',')
	}
	out[len(out)-1] = '}'
	return string(out)
}

// An itemCodec turns records into rows and back. Its rows end with the object
// version, which is no column: each backend has its own, and the events give it.
type itemCodec struct {
	record evidence.Record
	fields []field
	row    Row
}

func newItemCodec() *itemCodec {
	c := new(itemCodec)
	c.fields = append(itemTable.fields(&c.record, evidence.Format), field{"version", &c.record.Version})
	return c
}

// encode returns a row that is valid until the next call.
func (c *itemCodec) encode(record *evidence.Record) Row {
	c.record = *record
	c.row = encode(c.row[:0], c.fields)
	return c.row
}

// decode returns a record that the caller owns.
func (c *itemCodec) decode(row Row) *evidence.Record {
	c.record = evidence.Record{}
	decode(row, c.fields)
	return new(c.record)
}
