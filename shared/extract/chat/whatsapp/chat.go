package whatsapp

import (
	"cmp"
	"io"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/chat/internal/days"
	"custody/shared/extract/chat/rsmf"
	"custody/shared/extract/internal/bundle"
)

// A chat is one exported conversation. It is read twice: first to learn how its dates are written.
type chat struct {
	in                    *extract.Input
	name, folder, locator string
	open                  func() (io.ReadCloser, error)
	// files lists what may hold the media. It is called only if a message names a file.
	files func() ([]*bundle.File, error)

	days  days.Conversation
	zone  *time.Location
	order *order
	media map[string]*bundle.File

	// damage is why the chat was not read to its end, and doubt why its times may be wrong.
	damage, doubt error
}

func (c *chat) read(out extract.Output) (err error) {
	if c.zone, err = days.Zone(c.in); err != nil {
		return err
	}
	c.days = days.Conversation{
		Header:      rsmf.Conversation{ID: "whatsapp", Display: cmp.Or(c.name, "WhatsApp chat"), Platform: "whatsapp"},
		Locator:     c.locator,
		Folder:      strings.TrimSuffix(c.folder, "/"),
		Participant: func(name string) rsmf.Participant { return rsmf.Participant{ID: name, Display: name} },
	}
	defer c.days.Close()
	if err := c.survey(); err != nil {
		return err
	}
	if err := c.each(c.add); err != nil {
		return err
	}
	return c.days.Report(out)
}

// each keeps a Fault for the end, so that the messages before it are not lost.
func (c *chat) each(visit func(*message) error) error {
	file, err := c.open()
	if err == nil {
		defer file.Close()
		err = eachMessage(file, visit)
	}
	if evidence.FaultOf(err) != nil {
		c.damage = err
		return nil
	}
	return err
}

func (c *chat) survey() error {
	dates := newSurvey()
	namesFile := false
	var senders []string
	err := c.each(func(m *message) error {
		if m.written != "" {
			dates.add(&m.stamp)
		}
		if m.sender != "" && len(senders) <= 2 && !slices.Contains(senders, m.sender) {
			senders = append(senders, m.sender)
		}
		namesFile = namesFile || slices.ContainsFunc(m.references(), func(r reference) bool { return r.named })
		return nil
	})
	if err != nil {
		return err
	}
	// Between two people, one who is silent for a day still receives the messages. A group's members come and go.
	if len(senders) <= 2 {
		c.days.Header.Participants = senders
	}
	c.settleDates(dates)
	if namesFile {
		return c.findMedia()
	}
	return nil
}

// settleDates says in each document, and in the container's exception, whatever had to be assumed.
func (c *chat) settleDates(dates *survey) {
	notes := &c.days.Header.Custom
	if c.in.Chat.Zone == "" {
		notes.Add(rsmf.UnknownZone, "WhatsApp records none. Times are as the phone showed them, and are taken as UTC.")
	} else {
		notes.Add("Time zone", c.zone.String()+", as set for the matter. WhatsApp records none.")
	}
	var guessed bool
	c.order, guessed = dates.decide(c.in.Chat.DateOrder)
	if guessed {
		notes.Add("Date order", "ambiguous, and read as "+c.order.words+".")
		c.doubt = evidence.Partial.Faultf("The order of day and month is ambiguous, and its dates were read as %s. "+
			"Set chat.date-order with custody config, then run custody retry --item on this file.", c.order.words)
	}
	if dates.hoursInDoubt() {
		notes.Add("Clock", "a word beside the times was not understood, so they may be 12 hours out.")
		c.doubt = cmp.Or(c.doubt, evidence.Partial.Faultf("A word beside its times was not understood, so they may be 12 hours out."))
	}
	if c.order.impossible > 0 {
		c.doubt = evidence.Partial.Faultf("The dates of %d messages could not be read, so those are in a document with no date.",
			c.order.impossible)
	}
}

func (c *chat) findMedia() error {
	files, err := c.files()
	if evidence.FaultOf(err) != nil {
		c.damage = err
	} else if err != nil {
		return err
	}
	c.media = map[string]*bundle.File{}
	for _, f := range files {
		// A message that names a chat must not swallow it.
		name, beside := strings.CutPrefix(f.Name, c.folder)
		anotherChat := isNamedAsChat(name) && strings.HasSuffix(name, ".txt") && !iosName.MatchString(name)
		if beside && name != c.in.Name && !anotherChat {
			c.media[mediaKey(name)] = f
		}
	}
	return nil
}

// mediaKey ignores how accents are encoded, which macOS changes.
func mediaKey(name string) string { return norm.NFC.String(visible(name)) }

func (c *chat) add(m *message) error {
	e := new(days.Event)
	e.Type = rsmf.Message
	e.Participant = m.sender
	e.Body = visible(m.text)
	if m.written != "" {
		e.Time = c.order.date(&m.stamp, c.zone)
	}
	if e.Time.IsZero() {
		e.Custom.Add("Date as written", visible(m.written))
	}
	switch {
	case m.sender == "":
		e.Type = rsmf.Disclaimer
	case saysDeleted(e.Body):
		e.Deleted = true
	case m.isWhatsAppsWords():
		e.Custom.Add("Worded by", "WhatsApp")
	}
	for _, r := range m.references() {
		if f := c.media[mediaKey(r.name)]; f != nil && r.named {
			c.days.Attach(e, f, r.name)
		} else if r.certain {
			e.Custom.Add(rsmf.AbsentFile, r.name)
		}
	}
	return c.days.Add(e)
}
