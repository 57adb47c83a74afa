package slack

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"custody/shared/extract/chat/internal/days"
	"custody/shared/extract/chat/rsmf"
)

// A record is one element of a day file.
type record struct {
	Type    string `json:"type"`
	Subtype string `json:"subtype"`
	// TS is the time in seconds, and the message's id within its conversation.
	TS       json.Number `json:"ts"`
	ThreadTS string      `json:"thread_ts"`

	User        string  `json:"user"`
	UserProfile profile `json:"user_profile"`
	BotID       string  `json:"bot_id"`
	BotProfile  profile `json:"bot_profile"`
	Username    string  `json:"username"`

	Text string `json:"text"`
	// Attachments are previews of links and bots' cards, and not files.
	Attachments []any   `json:"attachments"`
	Blocks      []block `json:"blocks"`
	Comment     any     `json:"comment"`
	Files       []file  `json:"files"`
	File        *file   `json:"file"`

	Edited *struct {
		User string      `json:"user"`
		TS   json.Number `json:"ts"`
	} `json:"edited"`
	Reactions []struct {
		Name  string   `json:"name"`
		Users []string `json:"users"`
		Count int      `json:"count"`
	} `json:"reactions"`

	// A workspace that retains history has records of changes, with the message before and after.
	EditorID        string  `json:"editor_id"`
	OriginalTS      string  `json:"original_ts"`
	Message         *record `json:"message"`
	Original        *record `json:"original"`
	Previous        *record `json:"previous"`
	PreviousMessage *record `json:"previous_message"`
}

type file struct {
	ID         string `json:"id"`
	Name       string `json:"name"`
	Title      string `json:"title"`
	Mode       string `json:"mode"`
	Permalink  string `json:"permalink"`
	URLPrivate string `json:"url_private"`
	// A snippet, a post or a forwarded mail has some or all of its text here.
	Preview        string `json:"preview"`
	PlainText      string `json:"plain_text"`
	InitialComment any    `json:"initial_comment"`
}

// time returns the zero time for anything but seconds since 1970.
func (w *workspace) time(ts string) time.Time {
	const year9000 = 221_845_392_000
	whole, fraction, _ := strings.Cut(ts, ".")
	seconds, err := strconv.ParseInt(whole, 10, 64)
	if err != nil || seconds <= 0 || seconds > year9000 {
		return time.Time{}
	}
	micros, _ := strconv.ParseUint((fraction + "000000")[:6], 10, 32)
	return time.Unix(seconds, int64(micros)*1000).In(w.zone)
}

func (w *workspace) format(ts, layout string) string {
	if t := w.time(ts); !t.IsZero() {
		return t.Format(layout)
	}
	return ""
}

const readableTime = "2006-01-02 15:04:05 -07:00"

func (w *workspace) addRecord(c *days.Conversation, data []byte) error {
	var r record
	misread := decode(data, &r)
	e := &days.Event{Time: w.time(string(r.TS))}
	e.ID = string(r.TS)
	e.Type = r.eventType()
	e.Participant = w.author(&r)
	e.Body = w.body(&r)
	if r.ThreadTS != "" && r.ThreadTS != e.ID {
		e.Parent = r.ThreadTS
		e.ParentTime = w.format(r.ThreadTS, readableTime)
	}
	switch e.Type {
	case rsmf.Unknown:
		// Nobody knows where such a record keeps its words, so all of it is shown.
		e.Custom.Add("Slack record", string(data))
	case rsmf.Message, rsmf.Disclaimer:
		e.Custom.Add("Slack subtype", r.Subtype)
	}
	w.addHistory(e, &r)
	for _, reaction := range r.Reactions {
		e.Reactions = append(e.Reactions, rsmf.Reaction{Value: cmp.Or(reaction.Name, "?"), Count: reaction.Count, Participants: reaction.Users})
	}
	if r.File != nil {
		r.Files = append(r.Files, *r.File)
	}
	for i := range r.Files {
		w.addFile(c, e, &r.Files[i])
	}
	if e.Time.IsZero() {
		misread = errMisread
	}
	return cmp.Or(c.Add(e), misread)
}

func (r *record) eventType() string {
	if r.Type != "message" && r.Type != "" {
		return rsmf.Unknown
	}
	switch r.Subtype {
	case "channel_join", "group_join":
		return rsmf.Join
	case "channel_leave", "group_leave":
		return rsmf.Leave
	case "", "bot_message", "me_message", "thread_broadcast", "reply_broadcast", "file_share", "file_comment", "file_mention",
		"tombstone", "message_changed", "message_deleted", "slackbot_response":
		return rsmf.Message
	}
	if r.Text == "" {
		return rsmf.Unknown
	}
	// Changes of topic, pins, reminders and the like all describe themselves.
	return rsmf.Disclaimer
}

func (w *workspace) author(r *record) string {
	if r.User != "" {
		w.meet(r.User, cmp.Or(r.UserProfile.display(), r.BotProfile.Name, r.Username))
		return r.User
	}
	if r.BotID == "" && r.Username == "" {
		return ""
	}
	// One bot may post under many names.
	id := strings.TrimSpace(r.BotID + " " + r.Username)
	w.meet(id, cmp.Or(r.Username, r.BotProfile.Name))
	return id
}

// addHistory notes edits and deletions.
func (w *workspace) addHistory(e *days.Event, r *record) {
	e.Deleted = r.Subtype == "tombstone" || r.Subtype == "message_deleted"
	if r.Message != nil {
		e.Participant = cmp.Or(e.Participant, w.author(r.Message))
		e.Body = cmp.Or(e.Body, w.body(r.Message))
		r.Files = append(r.Files, r.Message.Files...)
	}
	before := cmp.Or(r.Original, r.Previous, r.PreviousMessage)
	if before == nil {
		if r.Edited != nil {
			editor := cmp.Or(r.Edited.User, e.Participant, "unknown")
			e.Edits = []rsmf.Edit{{Participant: editor, Timestamp: w.format(string(r.Edited.TS), time.RFC3339)}}
		}
		return
	}
	e.Participant = cmp.Or(e.Participant, w.author(before))
	e.Custom.Add("First sent", w.format(cmp.Or(string(before.TS), r.OriginalTS), readableTime))
	if e.Deleted && e.Body == "" {
		e.Body = w.body(before)
		r.Files = append(r.Files, before.Files...)
		if r.EditorID != "" {
			e.Custom.Add("Deleted by", w.participant(r.EditorID).Display)
		}
		return
	}
	editor := cmp.Or(r.EditorID, e.Participant, "unknown")
	e.Edits = []rsmf.Edit{{Participant: editor, Timestamp: w.format(e.ID, time.RFC3339), Previous: w.body(before), New: e.Body}}
}

// addFile attaches a file if the export holds it. Slack's own exports hold only links.
func (w *workspace) addFile(c *days.Conversation, e *days.Event, f *file) {
	name := cmp.Or(f.Name, f.Title, strings.TrimSpace("file "+f.ID))
	if f.Title != name {
		e.Custom.Add("File title", f.Title)
	}
	e.Custom.Add("File text", cmp.Or(f.PlainText, f.Preview))
	if held := w.files["__uploads/"+f.ID+"/"+f.Name]; held != nil {
		c.Attach(e, held, name)
		return
	}
	e.Custom.Add(rsmf.AbsentFile, name)
	e.Custom.Add("File link", cmp.Or(f.Permalink, f.URLPrivate))
	if f.Mode == "tombstone" {
		e.Custom.Add("File status", "deleted")
	}
}
