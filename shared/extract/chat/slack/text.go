package slack

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// A block is one piece of a message's layout. It is decoded only if it may say more than the text.
type block []byte

func (b *block) UnmarshalJSON(data []byte) error {
	*b = slices.Clone(data)
	return nil
}

// body returns a message's text, and then whatever else its cards, blocks and comments say.
func (w *workspace) body(r *record) string {
	t := &text{workspace: w}
	t.WriteString(w.resolve(r.Text))
	for _, b := range r.Blocks {
		var typed struct{ Type string }
		// Slack makes the text of a typed message from its rich_text block, so that block only repeats it.
		if r.Text != "" && json.Unmarshal(b, &typed) == nil && typed.Type == "rich_text" {
			continue
		}
		var value any
		if json.Unmarshal(b, &value) == nil {
			t.walk(value)
		}
	}
	t.walk(r.Attachments)
	t.walk(r.Comment)
	if r.File != nil {
		t.walk(r.File.InitialComment)
	}
	return t.String()
}

type text struct {
	*workspace
	strings.Builder
}

// add puts words on a line of their own, unless they have been said.
func (t *text) add(words string) {
	// Searching only the end keeps a huge message from taking quadratic time.
	const reach = 64 << 10
	words = strings.TrimSpace(words)
	if said := t.String(); strings.Contains(said[max(0, len(said)-reach):], words) {
		return
	}
	if t.Len() > 0 {
		t.WriteByte('\n')
	}
	t.WriteString(words)
}

// wordKeys are the keys of cards and blocks whose strings people read, in the order in which they are shown.
func wordKeys() []string {
	return []string{
		"pretext", "service_name", "author_name", "title", "title_link", "text", "comment", "value",
		"url", "from_url", "image_url", "alt_text", "footer", "fallback",
	}
}

func (t *text) walk(value any) {
	switch value := value.(type) {
	case []any:
		for _, element := range value {
			t.walk(element)
		}
	case map[string]any:
		if kind, _ := value["type"].(string); kind == "rich_text_section" || kind == "rich_text_quote" || kind == "rich_text_preformatted" {
			t.add(t.richText(value))
			return
		}
		for _, key := range wordKeys() {
			if words, ok := value[key].(string); ok {
				t.add(t.resolve(words))
			}
		}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			t.walk(value[key])
		}
	}
}

// richText joins the runs of one paragraph.
func (w *workspace) richText(section map[string]any) string {
	var line strings.Builder
	runs, _ := section["elements"].([]any)
	for _, element := range runs {
		run, _ := element.(map[string]any)
		get := func(key string) string {
			s, _ := run[key].(string)
			return s
		}
		switch get("type") {
		case "user":
			line.WriteString(w.reference("@"+get("user_id"), ""))
		case "channel":
			line.WriteString(w.reference("#"+get("channel_id"), ""))
		case "broadcast":
			line.WriteString("@" + get("range"))
		case "emoji":
			line.WriteString(":" + get("name") + ":")
		case "link":
			line.WriteString(w.reference(get("url"), get("text")))
		default:
			line.WriteString(cmp.Or(get("text"), get("fallback")))
		}
	}
	return line.String()
}

var (
	// Slack escapes the angle brackets that people type, so the rest are its own.
	markup    = regexp.MustCompile(`<([@#!][^<>|]+|[a-zA-Z][\w+.-]*:[^<>|]+)(\|[^<>]*)?>`)
	unescaper = strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&")
)

// resolve turns mentions and links into what Slack shows for them.
func (w *workspace) resolve(text string) string {
	if strings.Contains(text, "<") {
		text = markup.ReplaceAllStringFunc(text, func(match string) string {
			target, label, _ := strings.Cut(match[1:len(match)-1], "|")
			return w.reference(target, label)
		})
	}
	return unescaper.Replace(text)
}

func (w *workspace) reference(target, label string) string {
	if id, ok := strings.CutPrefix(target, "@"); ok {
		return "@" + cmp.Or(w.people[id].Display, label, id)
	}
	if id, ok := strings.CutPrefix(target, "#"); ok {
		if listed := w.channels[id]; listed != nil {
			label = cmp.Or(label, listed.Name)
		}
		return "#" + cmp.Or(label, id)
	}
	if command, ok := strings.CutPrefix(target, "!"); ok {
		return cmp.Or(label, "@"+command)
	}
	if label == "" || label == target {
		return target
	}
	// Slack makes a link of an address as it was typed.
	if _, typed, _ := strings.Cut(target, ":"); strings.TrimPrefix(typed, "//") == label {
		return label
	}
	return label + " (" + target + ")"
}
