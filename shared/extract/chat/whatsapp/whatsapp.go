// Package whatsapp reads the text that WhatsApp's "Export chat" writes on iOS and
// Android: alone, beside its media in a folder, or with them in a ZIP.
package whatsapp

import (
	"bytes"
	"cmp"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/internal/bundle"
	"custody/shared/internal/charset"
)

const mediaType = "application/x-whatsapp-export"

// Format returns the reader. It must be asked before those of ZIP and of text.
func Format() extract.Format {
	return extract.Format{Name: "whatsapp", Version: 1, Sniff: sniff, Read: read}
}

func sniff(in *extract.Input) (evidence.Type, bool) {
	typ := evidence.Type{MediaType: mediaType, Kind: evidence.Container}
	archive, ok := bundle.OfZIP(in)
	if !ok {
		return typ, isChat(in.Name, in.Head)
	}
	if archive.Damaged() {
		return typ, false
	}
	for f := range archive.Files() {
		if isChatMember(f) {
			return typ, true
		}
	}
	return typ, false
}

// isChatMember opens only the members that are named as chats are. One under another name is still read, as a child.
func isChatMember(f *bundle.File) bool {
	name := path.Base(f.Name)
	return strings.EqualFold(path.Ext(name), ".txt") && isNamedAsChat(name) && isChat(name, f.Head())
}

func isNamedAsChat(name string) bool {
	name = strings.ToLower(name)
	return strings.HasPrefix(name, "_chat") || strings.Contains(name, "whatsapp") || strings.Contains(name, "واتساب")
}

// isChat reports whether a text opens with a stamp, and is not a log that has such stamps too.
func isChat(name string, head []byte) bool {
	opening := bytes.TrimSpace(charset.Narrow(head[:min(len(head), 4*longestStamp)]))
	if _, _, _, ok := cutStamp(string(opening[:min(len(opening), longestStamp)])); !ok {
		return false
	}
	var messages, spoken int
	senders := map[string]bool{}
	signed := isNamedAsChat(name)
	likeLog := strings.EqualFold(path.Ext(name), ".log")
	_ = eachMessage(bytes.NewReader(head), func(m *message) error {
		messages++
		if m.sender != "" {
			spoken++
			senders[m.sender] = true
		}
		notice := messages == 1 && m.sender == "" && (strings.Contains(m.text, "WhatsApp") || strings.Contains(m.text, "end-to-end"))
		signed = signed || notice || m.isWhatsAppsWords() || slices.ContainsFunc(m.references(), isWhatsAppsOwn)
		// iOS always writes seconds, and Android never does.
		likeLog = likeLog || m.stamp.shape.seconds != m.stamp.shape.bracketed || isLogLevel(m.sender)
		return nil
	})
	return signed || !likeLog && messages >= 3 && len(senders) >= 2 && spoken*5 >= messages*4
}

func isWhatsAppsOwn(r reference) bool { return r.certain && (r.named || r.name == "Media omitted") }

func isLogLevel(sender string) bool {
	levels := []string{"trace", "debug", "info", "notice", "warn", "warning", "error", "fatal", "critical", "status"}
	first, _, _ := strings.Cut(strings.ToLower(sender), " ")
	return slices.Contains(levels, first) || strings.ContainsAny(sender, "[]=")
}

func read(in *extract.Input, out extract.Output) error {
	if archive, ok := bundle.OfZIP(in); ok {
		return readZIP(in, archive, out)
	}
	c := &chat{in: in, name: titleOf(in.Name), open: func() (io.ReadCloser, error) { return io.NopCloser(in.Stream()), nil }}
	c.files = func() ([]*bundle.File, error) {
		if bundle.IsNested(in) {
			return nil, nil
		}
		folder, err := bundle.Beside(in)
		if err != nil {
			return nil, err
		}
		return folder.List()
	}
	if err := c.read(out); err != nil {
		return err
	}
	return cmp.Or(c.damage, c.doubt)
}

func readZIP(in *extract.Input, archive *bundle.Bundle, out extract.Output) error {
	files, err := archive.List()
	if err != nil {
		return err
	}
	var fault error
	chats := 0
	for _, f := range files {
		if !isChatMember(f) {
			continue
		}
		chats++
		folder, name := path.Split(f.Name)
		c := &chat{
			in: in, open: f.Open, folder: folder, locator: strconv.Itoa(chats),
			name:  cmp.Or(titleOf(name), titleOf(path.Base(folder)), titleOf(in.Name)),
			files: func() ([]*bundle.File, error) { return files, nil },
		}
		if err := c.read(out); err != nil {
			return err
		}
		// What could be read is in the children, and the damage is the archive's.
		f.Take()
		fault = cmp.Or(c.damage, fault, c.doubt)
	}
	return cmp.Or(archive.Finish(out), fault)
}

// titleOf returns what a file's name says of the chat. On iOS only the name of the ZIP says anything.
func titleOf(name string) string {
	if extension := path.Ext(name); strings.EqualFold(extension, ".txt") || strings.EqualFold(extension, ".zip") {
		name = strings.TrimSuffix(name, extension)
	}
	if name == "." || strings.HasPrefix(name, "_chat") {
		return ""
	}
	return visible(name)
}
