package slack

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/chat/internal/days"
	"custody/shared/extract/chat/rsmf"
	"custody/shared/extract/internal/bundle"
	"custody/shared/internal/charset"
)

// keptType is declared for a file that is kept as it is, so that it is not read as a day again.
const keptType = "application/json; kept=slack"

// A reading is the state of one container, which may hold several exports.
type reading struct {
	in   *extract.Input
	out  extract.Output
	zone *time.Location
	// unread counts the files that could not be read in full, and firstUnread names one.
	unread      int
	firstUnread string
	kept        int
}

// An export is the files under one top folder.
type export struct {
	// lists are the JSON files at the top, by name.
	lists map[string]*bundle.File
	// days are the day files, by their folder.
	days map[string][]*bundle.File
	// others may be what messages refer to, by their name below the top.
	others map[string]*bundle.File
}

func (r *reading) bundle(files *bundle.Bundle) error {
	all, err := files.List()
	if err != nil {
		return err
	}
	for _, top := range slices.Sorted(maps.Keys(exportsIn(files))) {
		if err := r.export(top, exportAt(top, all), usersAbove(top, all)); err != nil {
			return err
		}
	}
	return cmp.Or(files.Finish(r.out), r.fault())
}

func exportAt(top string, all []*bundle.File) *export {
	e := &export{lists: map[string]*bundle.File{}, days: map[string][]*bundle.File{}, others: map[string]*bundle.File{}}
	for _, f := range all {
		name, below := strings.CutPrefix(f.Name, top)
		dayTop, isDay := topOf(f.Name)
		switch {
		case !below:
		case isDay && dayTop == top:
			folder, _, _ := strings.Cut(name, "/")
			e.days[folder] = append(e.days[folder], f)
		case !strings.Contains(name, "/") && path.Ext(name) == ".json":
			e.lists[name] = f
		default:
			e.others[name] = f
		}
	}
	return e
}

// usersAbove finds the organisation's list of users for a workspace under teams/.
func usersAbove(top string, all []*bundle.File) *bundle.File {
	name := path.Join(top, "../../org_users.json")
	if i := slices.IndexFunc(all, func(f *bundle.File) bool { return f.Name == name }); i >= 0 {
		return all[i]
	}
	return nil
}

func (r *reading) export(top string, e *export, orgUsers *bundle.File) error {
	w := newWorkspace(r.zone)
	w.files = e.others
	for _, f := range []*bundle.File{orgUsers, e.lists["org_users.json"], e.lists["users.json"]} {
		r.readList(f, w.addUser)
	}
	for _, list := range conversationLists() {
		r.readList(e.lists[list.name], func(record []byte) error { return w.addChannel(record, list) })
	}
	for _, folder := range slices.Sorted(maps.Keys(e.days)) {
		if err := r.conversation(w, top, folder, e.days[folder]); err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(e.lists)) {
		f := e.lists[name]
		// The upload that became the container has no text, so its content needs a child too.
		isContainer := !f.IsMember() && name == r.in.Name
		if !isContainer && !hasToken(f.Copy) {
			continue
		}
		if err := r.keep(f.Name, f.Modified(), f.Copy); err != nil {
			return err
		}
		if !isContainer {
			f.Take()
		}
	}
	return nil
}

func (r *reading) readList(f *bundle.File, add func(record []byte) error) {
	if f == nil {
		return
	}
	if whole, _ := eachRecord(f.Open, add); !whole {
		r.noteUnread(f.Name)
	}
}

func (r *reading) conversation(w *workspace, top, folder string, files []*bundle.File) error {
	c := w.conversation(folder)
	defer c.Close()
	c.Locator = top + folder
	c.Folder = top + folder
	slices.SortStableFunc(files, func(a, b *bundle.File) int { return cmp.Compare(a.Name, b.Name) })
	for _, f := range files {
		whole, err := eachRecord(f.Open, func(record []byte) error { return w.addRecord(c, record) })
		if err != nil {
			return err
		}
		if !whole {
			r.noteUnread(f.Name)
			if err := r.keep(f.Name, f.Modified(), f.Copy); err != nil {
				return err
			}
		}
	}
	if err := c.Report(r.out); err != nil {
		return err
	}
	for _, f := range files {
		f.Take()
	}
	return nil
}

// loneDay reads a day file that came out of an archive by itself, so that it is at least dated and readable.
func (r *reading) loneDay() error {
	w := newWorkspace(r.zone)
	c := &days.Conversation{Header: w.header("unknown", "Slack conversation", ""), Participant: w.participant, ByTime: true}
	defer c.Close()
	open := func() (io.ReadCloser, error) { return io.NopCloser(r.in.Stream()), nil }
	whole, err := eachRecord(open, func(record []byte) error { return w.addRecord(c, record) })
	if err != nil {
		return err
	}
	if err := c.Report(r.out); err != nil {
		return err
	}
	if !whole {
		r.noteUnread(r.in.Name)
		err = r.keep(r.in.Name, time.Time{}, func(w io.Writer) error {
			_, err := io.Copy(w, r.in.Stream())
			return err
		})
	}
	return cmp.Or(err, r.fault(), evidence.Partial.Faultf(
		"It is one day of a Slack export, read without the names of its users and channel. Upload the export as a whole ZIP or a folder."))
}

// errMisread is for a record that was used, although some of it was not understood.
var errMisread = errors.New("the record was not understood in full")

// eachRecord calls add for each element of a JSON array, and reports whether all was understood.
// Its error is one from add, other than errMisread.
func eachRecord(open func() (io.ReadCloser, error), add func(record []byte) error) (whole bool, err error) {
	file, err := open()
	if err != nil {
		// A failure of the pipeline's own ends the job whether or not it is passed on.
		return false, nil //nolint:nilerr // The caller keeps the file, whose row gives the reason.
	}
	defer file.Close()
	decoder := json.NewDecoder(charset.NewRawReader(file))
	if start, err := decoder.Token(); err != nil || start != json.Delim('[') {
		// Some tools write null for an empty list.
		return err == nil && start == nil && atEnd(decoder), nil
	}
	whole = true
	var record json.RawMessage
	for decoder.More() && decoder.Decode(&record) == nil {
		err := add(withoutTokens(record))
		if errors.Is(err, errMisread) {
			whole = false
		} else if err != nil {
			return false, err
		}
	}
	end, _ := decoder.Token()
	return whole && end == json.Delim(']') && atEnd(decoder), nil
}

// atEnd also makes a ZIP's member be checked against its checksum.
func atEnd(decoder *json.Decoder) bool {
	_, err := decoder.Token()
	return errors.Is(err, io.EOF)
}

// keep makes a child of a file as it is, but for its access tokens.
func (r *reading) keep(name string, modified time.Time, content func(io.Writer) error) error {
	r.kept++
	child := extract.Child{
		Locator: fmt.Sprintf("kept/%d", r.kept), Path: name, Modified: modified, Declared: keptType, Rendition: hasToken(content),
	}
	return r.out.Child(child, func(w io.Writer) error {
		filter := tokenFilter{to: w}
		err := content(&filter)
		return cmp.Or(filter.flush(), err)
	})
}

func (r *reading) noteUnread(name string) {
	r.unread++
	r.firstUnread = cmp.Or(r.firstUnread, name)
}

func (r *reading) fault() error {
	if r.unread == 0 {
		return nil
	}
	return evidence.Partial.Faultf("%d of its files could not be read in full, and each is kept as an item. The first is %.200q.",
		r.unread, r.firstUnread)
}

func (w *workspace) header(id, display, conversationType string) rsmf.Conversation {
	header := rsmf.Conversation{ID: id, Display: display, Platform: "slack", Type: conversationType}
	header.Custom.Add("Time zone", w.zone.String())
	return header
}
