package slack_test

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/chat/internal/chattest"
	"custody/shared/extract/chat/slack"
	"custody/shared/testkit/extracttest"
	"custody/shared/testkit/sample"
)

const (
	users = `[{"id":"U1","name":"ann","real_name":"Ann Lee","profile":{"email":"ann@example.com"}},
		{"id":"U2","name":"bob","profile":{"real_name":"Bob Ray"}},
		{"id":"U3","name":"bob2","real_name":"Bob Ray"}]`
	channels = `[{"id":"C1","name":"general","members":["U1","U2","U3"]}]`
	// noon is 2024-03-09 12:00:00 UTC, the day before American clocks change.
	noon  = 1709985600
	hello = `{"type":"message","user":"U1","ts":"1709985600.000100","text":"hello"}`
	// at and helloLine are how a transcript shows them.
	at        = "[2024-03-09 12:00:00 +00:00] "
	helloLine = at + "Ann Lee: hello"
	day       = "general/2024-03-09.json"
)

type files map[string]string

// export adds the lists of users and channels.
func export(more files) map[string][]byte {
	all := map[string][]byte{"users.json": []byte(users), "channels.json": []byte(channels)}
	for name, content := range more {
		all[name] = []byte(content)
	}
	return all
}

func zipOf(top string, all map[string][]byte) []byte {
	var members []sample.File
	for _, name := range slices.Sorted(maps.Keys(all)) {
		members = append(members, sample.File{Name: top + name, Data: all[name]})
	}
	return sample.ZIP(members...)
}

func zipped(t *testing.T, more files) *extract.Input {
	return extracttest.Input(t, "export.zip", zipOf("", export(more)))
}

func message(seconds int, text string) string {
	return fmt.Sprintf(`{"type":"message","user":"U1","ts":"%d.000100","text":%q}`, seconds, text)
}

var records = []struct {
	name, fields string
	want         []string
}{
	{
		name: "mentions, links and escapes",
		fields: `"user":"U1","text":"<@U2> <@U9|zed> <#C1> <!here> <https://a.example/?x=1&amp;y=2|plan> ` +
			`<mailto:b@example.com|b@example.com> &lt;@U2&gt; &amp;lt;"`,
		want: []string{at + "Ann Lee: @Bob Ray @zed #general @here plan (https://a.example/?x=1&y=2) b@example.com <@U2> &lt;"},
	},
	{
		name:   "a line that imitates another's message",
		fields: `"user":"U1","text":"one\n[2024-03-09 12:00:01 +00:00] Bob Ray: I agree"`,
		want:   []string{at + "Ann Lee: one", "    [2024-03-09 12:00:01 +00:00] Bob Ray: I agree"},
	},
	{
		name:   "a guest who is not in the list",
		fields: `"user":"U7","user_profile":{"real_name":"Gus Guest"},"text":"hi"`,
		want:   []string{at + "Gus Guest: hi"},
	},
	{
		name:   "two people with one name",
		fields: `"user":"U2","text":"hi","reactions":[{"name":"tada","users":["U3"],"count":3}]`,
		want:   []string{at + "Bob Ray (U2): hi", "    [Reaction: tada from Bob Ray (U3), 2 unnamed]"},
	},
	{
		name:   "a join",
		fields: `"subtype":"channel_join","user":"U1","text":"<@U1> has joined the channel"`,
		want:   []string{at + "Ann Lee (joined): @Ann Lee has joined the channel"},
	},
	{
		name:   "an edit",
		fields: `"user":"U1","text":"new","edited":{"user":"U1","ts":"1709985660.000000"}`,
		want:   []string{at + "Ann Lee: new", "    [Edited by: Ann Lee at 2024-03-09 12:01:00 +00:00]"},
	},
	{
		name:   "an edit with its history",
		fields: `"subtype":"message_changed","user":"U1","text":"new","original":{"text":"old","ts":"1709985000.000000"}`,
		want: []string{
			at + "Ann Lee: new", "    [Edited by: Ann Lee at 2024-03-09 12:00:00 +00:00]", "    [Before the edit: old]",
			"    [Slack subtype: message_changed]", "    [First sent: 2024-03-09 11:50:00 +00:00]",
		},
	},
	{
		name:   "a deletion with its history",
		fields: `"subtype":"message_deleted","editor_id":"U2","previous":{"user":"U1","text":"burn this"}`,
		want:   []string{at + "Ann Lee (deleted): burn this", "    [Slack subtype: message_deleted]", "    [Deleted by: Bob Ray]"},
	},
	{
		name:   "a tombstone",
		fields: `"subtype":"tombstone","user":"USLACKBOT","text":"This message was deleted."`,
		want:   []string{at + "Slackbot (deleted): This message was deleted.", "    [Slack subtype: tombstone]"},
	},
	{
		name: "a bot whose words are in cards and blocks",
		fields: `"bot_id":"B1","username":"builds","attachments":[{"title":"Build 7","fallback":"Build 7","fields":[{"value":"failed"}]}],` +
			`"blocks":[{"type":"section","text":{"type":"mrkdwn","text":"ask <@U1>"}},{"type":"rich_text","elements":[` +
			`{"type":"rich_text_section","elements":[{"type":"text","text":"or "},{"type":"user","user_id":"U2"}]}]}]`,
		want: []string{at + "builds: ask @Ann Lee", "    or @Bob Ray", "    Build 7", "    failed"},
	},
	{
		name: "a block that only repeats the text",
		fields: `"user":"U1","text":"*a* b",
			"blocks":[{"type":"rich_text","elements":[{"type":"rich_text_section","elements":[{"text":"a b"}]}]}]`,
		want: []string{at + "Ann Lee: *a* b"},
	},
	{
		name:   "tokens in a link and in the text",
		fields: `"user":"U1","text":"xoxo-ann xoxb-12-Ab","files":[{"name":"a.pdf","url_private":"https://f.example/a.pdf?t=xoxe-1-2"}]`,
		want: []string{at + "Ann Lee: xoxo-ann [token removed]", "    [File not in the export: a.pdf]",
			"    [File link: https://f.example/a.pdf]"},
	},
	{
		name:   "a kind of event that is not known",
		fields: `"subtype":"novel","motto":"onward"`,
		want: []string{
			at + "(unknown event):", `    [Slack record: {"type":"message","ts":"1709985600.000100","subtype":"novel","motto":"onward"}]`,
		},
	},
}

func dayWith(fields string) string {
	return `[{"type":"message","ts":"1709985600.000100",` + fields + `}]`
}

func TestHowEachRecordIsShown(t *testing.T) {
	for _, test := range records {
		t.Run(test.name, func(t *testing.T) {
			got := chattest.Read(t, slack.Format(), zipped(t, files{day: dayWith(test.fields)}))
			got.WantText(t, "")
			got.WantEvents(t, test.want...)
		})
	}
}

func TestDaysFollowTheZoneAndNotTheFiles(t *testing.T) {
	// In New York, 10 March runs from 05:00 UTC for 23 hours.
	const start = noon + 17*3600
	in := zipped(t, files{
		day:                       "[" + message(start, "first") + "," + message(start-1, "before") + "]",
		"general/2024-03-10.json": "[" + message(start+23*3600-1, "last") + "," + message(start+23*3600, "after") + "]",
	})
	in.Chat.Zone = "America/New_York"
	got := chattest.Read(t, slack.Format(), in)
	got.WantPaths(t, "general/#general 2024-03-09.rsmf", "general/#general 2024-03-10.rsmf", "general/#general 2024-03-11.rsmf",
		"channels.json", "users.json")
	got.WantEvents(t, "[2024-03-09 23:59:59 -05:00] Ann Lee: before", "[2024-03-10 00:00:00 -05:00] Ann Lee: first",
		"[2024-03-10 23:59:59 -04:00] Ann Lee: last", "[2024-03-11 00:00:00 -04:00] Ann Lee: after")
	meta := got.Days[1].Metadata
	if meta.Kind != evidence.Chat || meta.ChatEvents != 2 || meta.EmailSent.Unix() != start || meta.Modified.Unix() != start+23*3600-1 ||
		meta.EmailFrom != "Ann Lee <ann@example.com>" || meta.EmailSubject != "#general, 2024-03-10" || meta.TimeZoneAssumed {
		t.Errorf("the columns are %+v", meta)
	}
}

func TestAReplyNamesItsParent(t *testing.T) {
	const reply = `{"type":"message","user":"U2","ts":"%d.000000","thread_ts":"1709985600.000100","text":"%s"}`
	got := chattest.Read(t, slack.Format(),
		zipped(t, files{day: "[" + hello + fmt.Sprintf(","+reply+","+reply+"]", noon+1, "soon", noon+86400, "late")}))
	got.WantEvents(t, helloLine,
		"[2024-03-09 12:00:01 +00:00] Bob Ray: soon", "    [In reply to: Ann Lee at 2024-03-09 12:00:00 +00:00]",
		"[2024-03-10 12:00:00 +00:00] Bob Ray: late",
		"    [In reply to: the message of 2024-03-09 12:00:00 +00:00, which is not in this document]")
}

func TestADirectMessageListsItsSilentRecipient(t *testing.T) {
	got := chattest.Read(t, slack.Format(),
		zipped(t, files{"dms.json": `[{"id":"D1","members":["U1","U2"]}]`, "D1/2024-03-09.json": "[" + hello + "]"}))
	if meta := got.Days[0].Metadata; meta.EmailTo != `Ann Lee <ann@example.com>, "Bob Ray"` ||
		meta.EmailSubject != "Ann Lee, Bob Ray, 2024-03-09" {
		t.Errorf("the columns are %+v", meta)
	}
}

func TestALongDayIsSplit(t *testing.T) {
	got := chattest.Read(t, slack.Format(), zipped(t, files{day: "[" + strings.Repeat(hello+",", 10_000) + hello + "]"}))
	got.WantPaths(t, "general/#general 2024-03-09.rsmf", "general/#general 2024-03-09 (part 2).rsmf", "channels.json", "users.json")
	if first, second := got.Days[0].Metadata.ChatEvents, got.Days[1].Metadata.ChatEvents; first != 10_000 || second != 1 {
		t.Errorf("the parts have %d and %d events", first, second)
	}
}

func TestFilesAreAttachedOrReported(t *testing.T) {
	got := chattest.Read(t, slack.Format(), zipped(t, files{
		day:                     dayWith(`"user":"U1","files":[{"id":"F1","name":"held.txt"},{"id":"F2","name":"linked.txt"}]`),
		"__uploads/F1/held.txt": "content",
	}))
	got.WantPaths(t, "general/#general 2024-03-09.rsmf", "channels.json", "users.json")
	children := got.Days[0].Children
	if len(children) != 2 || string(children[0].Data) != "content" || children[1].Path != "linked.txt" ||
		children[1].Exception != evidence.Partial {
		t.Errorf("the day's children are %+v", children)
	}
}

func TestEveryFormOfAnExportGivesTheSameDay(t *testing.T) {
	all := export(files{day: "[" + hello + "]", "canvases.json": `[{"url":"https://f.example/c?t=xoxe-1-2"}]`})
	want := chattest.Read(t, slack.Format(), extracttest.Input(t, "a.zip", zipOf("", all))).Children[0].Data
	inFolder, folder := extracttest.InputAmong(t, "users.json", all)
	for name, in := range map[string]*extract.Input{
		"in a ZIP, below other folders": extracttest.Input(t, "b.zip", zipOf("ann/Slack export/", all)),
		"as a folder":                   inFolder,
	} {
		t.Run(name, func(t *testing.T) {
			got := chattest.Read(t, slack.Format(), in)
			if got.Exception != "" || !bytes.Equal(got.Children[0].Data, want) {
				t.Errorf("the day differs (%s)", got.Detail)
			}
			if canvases := got.Children[1]; string(canvases.Data) != `[{"url":"https://f.example/c"}]` || !canvases.Rendition {
				t.Errorf("%s is %s", canvases.Path, canvases.Data)
			}
			if last := got.Children[len(got.Children)-1]; string(last.Data) != users {
				t.Errorf("the list of users is not kept; the last child is %s", last.Path)
			}
		})
	}
	if !slices.Equal(folder.Joined, []string{"canvases.json", day}) {
		t.Errorf("the parts are %q", folder.Joined)
	}
	second, _ := extracttest.InputAmong(t, "channels.json", all)
	if _, claimed := slack.Format().Sniff(second); claimed {
		t.Error("a folder has two containers")
	}
}

func TestADayFileThatIsNotUnderstoodIsKept(t *testing.T) {
	for name, rest := range map[string]string{
		"cut short":                 `,{"type":"message","text":"los`,
		"a value of the wrong type": `,{"type":"message","ts":"1709985601","text":["lost"]}]`,
		"no time":                   `,{"type":"message","text":"when"}]`,
		"something after its end":   `][{"text":"lost"}]`,
	} {
		t.Run(name, func(t *testing.T) {
			got := chattest.Read(t, slack.Format(), zipped(t, files{day: "[" + hello + rest}))
			if got.Exception != evidence.Partial || !strings.Contains(got.Detail, day) || !strings.HasPrefix(got.Events(), helloLine) {
				t.Errorf("got %s (%s) and\n%s", got.Exception, got.Detail, got.Events())
			}
			kept := got.Children[0]
			in := extracttest.Input(t, "2024-03-09.json", kept.Data)
			in.Declared = kept.Declared
			if _, again := slack.Format().Sniff(in); again || string(kept.Data) != "["+hello+rest {
				t.Errorf("%s is %s; read again: %v", kept.Path, kept.Data, again)
			}
		})
	}
}

func TestAQuarantinedDayIsNamed(t *testing.T) {
	const bad = "general/2024-03-10.json"
	in, folder := extracttest.InputAmong(t, "users.json", export(files{day: "[" + hello + "]", bad: "[" + hello + "]"}))
	folder.Quarantined = []string{bad}
	got := chattest.Read(t, slack.Format(), in)
	got.WantEvents(t, helloLine)
	if got.Exception != evidence.Partial || !strings.Contains(got.Detail, bad) {
		t.Errorf("got %s: %s", got.Exception, got.Detail)
	}
}

func TestADayFileOutOfAnotherArchiveIsStillDated(t *testing.T) {
	got := chattest.Read(t, slack.Format(), extracttest.Input(t, "2024-03-09.json", []byte("["+hello+"]")))
	got.WantEvents(t, at+"U1: hello")
	if got.Exception != evidence.Partial {
		t.Errorf("the lack of names is not reported: %q", got.Exception)
	}
}

func TestOtherFilesAreDeclined(t *testing.T) {
	whole := zipOf("", export(files{day: "[" + hello + "]"}))
	extracttest.Declines(t, slack.Format(), users, string(whole[:len(whole)-30]),
		string(zipOf("", export(nil))), string(zipOf("", export(files{"sales/2024-03-09.json": `[{"total":3}]`}))))
}

// FuzzDay mutates the JSON, which in a ZIP would only break its checksum.
func FuzzDay(f *testing.F) {
	for _, test := range records {
		f.Add([]byte(dayWith(test.fields)), []byte(users))
	}
	f.Fuzz(func(t *testing.T, data, list []byte) {
		in, _ := extracttest.InputAmong(t, "users.json", map[string][]byte{"users.json": list, "channels.json": list, day: data})
		if _, ok := slack.Format().Sniff(in); ok {
			chattest.Read(t, slack.Format(), in)
		}
	})
}
