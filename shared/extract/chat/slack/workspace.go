package slack

import (
	"cmp"
	"encoding/json"
	"net/mail"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"custody/shared/extract/chat/internal/days"
	"custody/shared/extract/chat/rsmf"
	"custody/shared/extract/internal/bundle"
)

// A workspace knows the names behind the ids in messages.
type workspace struct {
	zone   *time.Location
	people map[string]rsmf.Participant
	// channels is keyed by id, and byFolder by the name of a conversation's folder.
	channels, byFolder map[string]*channel
	files              map[string]*bundle.File
}

func newWorkspace(zone *time.Location) *workspace {
	return &workspace{
		zone:     zone,
		people:   map[string]rsmf.Participant{"USLACKBOT": {ID: "USLACKBOT", Display: "Slackbot"}},
		channels: map[string]*channel{},
		byFolder: map[string]*channel{},
	}
}

type profile struct {
	RealName    string `json:"real_name"`
	DisplayName string `json:"display_name"`
	Name        string `json:"name"`
	Email       string `json:"email"`
}

func (p *profile) display() string { return cmp.Or(p.RealName, p.DisplayName, p.Name) }

func (w *workspace) addUser(record []byte) error {
	var user struct {
		profile
		ID      string  `json:"id"`
		Profile profile `json:"profile"`
	}
	err := decode(record, &user)
	person := rsmf.Participant{ID: user.ID, Display: cmp.Or(user.RealName, user.Profile.display(), user.Name)}
	// RSMF's schema takes nothing but an address here.
	if address, err := mail.ParseAddress(user.Profile.Email); err == nil {
		person.Email = address.Address
	}
	w.people[user.ID] = person
	return err
}

// decode fills in as much of value as it can.
func decode(record []byte, value any) error {
	if json.Unmarshal(record, value) != nil {
		return errMisread
	}
	return nil
}

// meet notes the name that a message gives for someone who is not in the list of users.
func (w *workspace) meet(id, name string) {
	if id != "" && name != "" && w.people[id].Display == "" {
		w.people[id] = rsmf.Participant{ID: id, Display: name}
	}
}

func (w *workspace) participant(id string) rsmf.Participant {
	person := w.people[id]
	person.ID = id
	person.Display = cmp.Or(person.Display, id)
	return person
}

// A conversationList is one of the files that list conversations.
type conversationList struct {
	name            string
	direct, private bool
}

func conversationLists() []conversationList {
	return []conversationList{
		{name: "channels.json"},
		{name: "groups.json", private: true},
		{name: "mpims.json", direct: true},
		{name: "dms.json", direct: true},
	}
}

type channel struct {
	ID      string   `json:"id"`
	Name    string   `json:"name"`
	Members []string `json:"members"`
	list    conversationList
}

func (w *workspace) addChannel(record []byte, list conversationList) error {
	c := &channel{list: list}
	err := decode(record, c)
	if !list.direct {
		// They are the members on the day of the export, who may never have seen an old message.
		c.Members = nil
	}
	w.channels[c.ID] = c
	w.byFolder[norm.NFC.String(cmp.Or(c.Name, c.ID))] = c
	return err
}

func (w *workspace) conversation(folder string) *days.Conversation {
	c := &days.Conversation{Participant: w.participant, ByTime: true}
	// macOS takes the accents in a folder's name apart.
	listed := cmp.Or(w.byFolder[norm.NFC.String(folder)], w.channels[folder])
	name := cmp.Or(folder, "unknown")
	switch {
	case listed == nil:
		c.Header = w.header(name, name, "")
	case listed.list.direct:
		var names []string
		for _, id := range listed.Members {
			names = append(names, w.participant(id).Display)
		}
		c.Header = w.header(cmp.Or(listed.ID, name), cmp.Or(strings.Join(names, ", "), name), rsmf.Direct)
		c.Header.Participants = listed.Members
	default:
		c.Header = w.header(cmp.Or(listed.ID, name), "#"+cmp.Or(listed.Name, name), rsmf.Channel)
		if listed.list.private {
			c.Header.Custom.Add("Visibility", "private")
		}
	}
	return c
}
