// Package days cuts a conversation into one RSMF document for each calendar day.
// Events are sorted on disk, so memory does not grow with the conversation.
package days

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"path"
	"strconv"
	"strings"
	"time"

	// A worker's container may have no time zone database of its own.
	_ "time/tzdata"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/chat/rsmf"
	"custody/shared/extract/internal/bundle"
	"custody/shared/internal/disksort"
)

// A day past one of these limits goes on in another document.
const (
	// maxEvents is what Relativity advises.
	maxEvents = 10_000
	// maxBytes of events keeps a transcript within what a production can lay out.
	maxBytes = 8 << 20
)

const undated = "undated"

// Zone returns the matter's zone for chats, which is UTC unless one was set.
func Zone(in *extract.Input) (*time.Location, error) { return time.LoadLocation(in.Chat.Zone) }

// A Conversation gathers events and then reports its days. It must be closed.
type Conversation struct {
	// Header has the conversation's name, platform, type and notes. Its Participants are listed
	// in every document. Anyone else is listed only on the days on which they take part.
	Header rsmf.Conversation
	// Locator is unique among the conversations of one container, and Folder is where their documents lie.
	Locator, Folder string
	// Participant says who has an id.
	Participant func(id string) rsmf.Participant
	// ByTime sorts a day's events by time. Otherwise they keep the order of Add.
	ByTime bool

	events *disksort.Sorter
	// files and ids are each other's inverse.
	files map[string]*bundle.File
	ids   map[*bundle.File]string
}

// An Event is one record of a conversation.
type Event struct {
	rsmf.Event
	// Time is in the zone whose days are meant. It is zero if it is unknown.
	Time time.Time `json:"-"`
	// ParentTime names the Parent, should that lie in another document.
	ParentTime string `json:"parent_time,omitempty"`
}

// Attach adds a file of the export to an event.
func (c *Conversation) Attach(e *Event, f *bundle.File, display string) {
	if c.files == nil {
		c.files = map[string]*bundle.File{}
		c.ids = map[*bundle.File]string{}
	}
	if c.ids[f] == "" {
		id := shortName(path.Base(f.Name))
		for c.files[id] != nil || strings.EqualFold(id, rsmf.ManifestName) {
			id = strconv.Itoa(len(c.files)) + "-" + id
		}
		c.files[id] = f
		c.ids[f] = id
	}
	e.Attachments = append(e.Attachments, rsmf.Attachment{ID: c.ids[f], Display: display})
}

// shortName returns text as one part of a path.
func shortName(text string) string {
	const longest = 200
	runes := []rune(strings.NewReplacer("/", "_", `\`, "_").Replace(strings.Join(strings.Fields(text), " ")))
	return cmp.Or(string(runes[:min(len(runes), longest)]), "_")
}

// Add keeps an event for Report.
func (c *Conversation) Add(e *Event) error {
	if c.events == nil {
		c.events = disksort.New("")
	}
	day := undated
	if !e.Time.IsZero() {
		day = e.Time.Format(time.DateOnly)
		e.Timestamp = e.Time.Format(time.RFC3339Nano)
	}
	var order uint64
	if c.ByTime {
		order = uint64(e.Time.UnixMicro())
	}
	value, err := json.Marshal(e)
	if err != nil {
		return err
	}
	return c.events.Add(binary.BigEndian.AppendUint64([]byte(day), order), value)
}

// Close removes the temporary files.
func (c *Conversation) Close() {
	if c.events != nil {
		_ = c.events.Close()
	}
}

// A document is the events of one day, or of one part of a long day, still encoded.
type document struct {
	day    string
	part   int
	events [][]byte
	size   int
}

// Report gives out a child for each day, and then takes the attached files.
func (c *Conversation) Report(out extract.Output) error {
	if c.events == nil {
		return nil
	}
	var d document
	for pair, err := range c.events.Sorted() {
		if err != nil {
			return err
		}
		day := string(pair.Key[:len(pair.Key)-8])
		if day != d.day || len(d.events) == maxEvents || d.size >= maxBytes {
			if err := c.report(out, &d); err != nil {
				return err
			}
			next := document{day: day, part: 1}
			if day == d.day {
				next.part = d.part + 1
			}
			d = next
		}
		d.events = append(d.events, append([]byte(nil), pair.Value...))
		d.size += len(pair.Value)
	}
	if err := c.report(out, &d); err != nil {
		return err
	}
	for f := range c.ids {
		f.Take()
	}
	return nil
}

func (c *Conversation) report(out extract.Output, d *document) error {
	if len(d.events) == 0 {
		return nil
	}
	when := d.day
	if d.part > 1 {
		when += fmt.Sprintf(" (part %d)", d.part)
	}
	name := shortName(c.Header.Display)
	child := extract.Child{
		Locator:   evidence.CleanText(fmt.Sprintf("chat/%s/%s/%d", c.Locator, d.day, d.part)),
		Path:      strings.TrimPrefix(c.Folder+"/", "/") + name + " " + when + ".rsmf",
		Rendition: true,
	}
	return out.Child(child, func(w io.Writer) error {
		events := make([]Event, len(d.events))
		for i, encoded := range d.events {
			if err := json.Unmarshal(encoded, &events[i]); err != nil {
				return err
			}
		}
		d.events = nil
		return c.compose(name+", "+when, events).Write(w)
	})
}
