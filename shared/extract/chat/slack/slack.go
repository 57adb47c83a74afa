// Package slack reads Slack's export of a workspace: lists of users and
// conversations, and a folder for each conversation with a JSON file for each day.
package slack

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/chat/internal/days"
	"custody/shared/extract/internal/bundle"
	"custody/shared/internal/charset"
)

const mediaType = "application/x-slack-export"

// Format returns the reader. It must be asked before those of ZIP and of text.
func Format() extract.Format {
	return extract.Format{Name: "slack", Version: 1, Sniff: sniff, Read: read}
}

// landmarks are the files that show a folder to be the top of an export. In an
// uploaded folder, the first that is there becomes the container.
func landmarks() []string { return []string{"users.json", "org_users.json", "channels.json"} }

var dayName = regexp.MustCompile(`^\d{4}-\d\d-\d\d\.json$`)

// topOf returns the folder above a day file's own, with its last "/".
func topOf(name string) (top string, isDay bool) {
	folder, base := path.Split(name)
	if folder == "" || !dayName.MatchString(base) {
		return "", false
	}
	top, _ = path.Split(strings.TrimSuffix(folder, "/"))
	return top, true
}

// isArrayWith reports whether head starts a JSON array, and has the key and one of the others.
func isArrayWith(head []byte, key string, others ...string) bool {
	head = bytes.TrimSpace(charset.Narrow(head))
	has := func(key string) bool { return bytes.Contains(head, []byte(`"`+key+`"`)) }
	return bytes.HasPrefix(head, []byte("[")) && has(key) && slices.ContainsFunc(others, has)
}

func isLandmark(head []byte) bool {
	return isArrayWith(head, "id", "name", "real_name", "profile")
}

func isDay(head []byte) bool { return isArrayWith(head, "ts", "message", "user", "subtype") }

func sniff(in *extract.Input) (evidence.Type, bool) {
	typ := evidence.Type{MediaType: mediaType, Kind: evidence.Container}
	if archive, ok := bundle.OfZIP(in); ok {
		return typ, !archive.Damaged() && len(exportsIn(archive)) > 0
	}
	if bundle.IsNested(in) {
		return typ, in.Declared != keptType && dayName.MatchString(in.Name) && isDay(in.Head)
	}
	rank := slices.Index(landmarks(), in.Name)
	if rank < 0 || !isLandmark(in.Head) {
		return typ, false
	}
	folder, err := extract.Once(in, bundle.Beside)
	if err != nil {
		// Read gives the reason, where the content leaves no doubt that this is Slack's.
		return typ, isArrayWith(in.Head, "id", "team_id", "is_general")
	}
	for f := range folder.Files() {
		if slices.Contains(landmarks()[:rank], f.Name) && isLandmark(f.Head()) {
			return typ, false
		}
	}
	return typ, exportsIn(folder)[""]
}

// exportsIn returns the folders that have a landmark, and day files of Slack's below it.
func exportsIn(files *bundle.Bundle) map[string]bool {
	// A few day files are tried, since the first may be empty or damaged.
	const mostTried = 8
	tried := map[string]int{}
	for f := range files.Files() {
		if folder, base := path.Split(f.Name); slices.Contains(landmarks(), base) && (f.IsMember() || folder == "") {
			tried[folder] = 0
		}
	}
	tops := map[string]bool{}
	if len(tried) == 0 {
		return tops
	}
	for f := range files.Files() {
		top, named := topOf(f.Name)
		if tries, marked := tried[top]; named && marked && !tops[top] && tries < mostTried {
			tried[top]++
			if isDay(f.Head()) {
				tops[top] = true
			}
		}
	}
	return tops
}

func read(in *extract.Input, out extract.Output) error {
	zone, err := days.Zone(in)
	if err != nil {
		return err
	}
	r := &reading{in: in, out: out, zone: zone}
	if archive, ok := bundle.OfZIP(in); ok {
		return r.bundle(archive)
	}
	if bundle.IsNested(in) {
		return r.loneDay()
	}
	folder, err := extract.Once(in, bundle.Beside)
	if err != nil {
		return err
	}
	return r.bundle(folder)
}
