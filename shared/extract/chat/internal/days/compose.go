package days

import (
	"cmp"
	"strconv"

	"custody/shared/extract/chat/rsmf"
)

// compose makes a document in which every reference resolves, as RSMF requires.
func (c *Conversation) compose(subject string, events []Event) *rsmf.Document {
	d := &rsmf.Document{Subject: subject}
	d.Events = make([]rsmf.Event, 0, len(events))
	present := make(map[string]int, len(events))
	for i := range events {
		e := &events[i]
		present[e.ID]++
		if n := present[e.ID]; n > 1 && e.ID != "" {
			e.ID += "-" + strconv.Itoa(n)
		}
	}
	attached := map[string]bool{}
	for i := range events {
		e := &events[i]
		e.Conversation = c.Header.ID
		if e.Parent != "" && present[e.Parent] == 0 {
			// The parent's words are not repeated: that day may be withheld or redacted.
			e.Custom.Add("In reply to", "the message of "+cmp.Or(e.ParentTime, e.Parent)+", which is not in this document")
			e.Parent = ""
		}
		for _, attachment := range e.Attachments {
			if !attached[attachment.ID] {
				attached[attachment.ID] = true
				d.Files = append(d.Files, rsmf.File{ID: attachment.ID, Copy: c.files[attachment.ID].Copy})
			}
		}
		d.Events = append(d.Events, e.Event)
	}
	header := c.Header
	header.Participants = participantsOf(d.Events, c.Header.Participants)
	d.Conversations = []rsmf.Conversation{header}
	d.Participants = []rsmf.Participant{}
	for _, id := range header.Participants {
		d.Participants = append(d.Participants, c.Participant(id))
	}
	return d
}

// participantsOf lists those who take part in events, in order, and then the other members.
func participantsOf(events []rsmf.Event, members []string) []string {
	ids := []string{}
	listed := map[string]bool{"": true}
	list := func(some ...string) {
		for _, id := range some {
			if !listed[id] {
				listed[id] = true
				ids = append(ids, id)
			}
		}
	}
	for i := range events {
		list(events[i].Participant)
		for _, edit := range events[i].Edits {
			list(edit.Participant)
		}
		for _, reaction := range events[i].Reactions {
			list(reaction.Participants...)
		}
	}
	list(members...)
	return ids
}
