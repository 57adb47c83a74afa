package whatsapp_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/chat/internal/chattest"
	"custody/shared/extract/chat/whatsapp"
	"custody/shared/testkit/extracttest"
	"custody/shared/testkit/sample"
)

func input(t *testing.T, lines ...string) *extract.Input {
	return extracttest.Input(t, "_chat.txt", []byte(strings.Join(lines, "\r\n")+"\r\n"))
}

// Each stamp is 27 March 2022, at 21:41 unless it says otherwise.
var stamps = []struct{ name, stamp, clock string }{
	{name: "iOS, American", stamp: "[3/27/22, 9:41:00 PM] "},
	{name: "a narrow space before PM", stamp: "3/27/22, 9:41\u202FPM - "},
	{name: "just after midnight", stamp: "3/27/22, 12:41 AM - ", clock: "00:41"},
	{name: "just after noon", stamp: "3/27/22, 12:41 pm - ", clock: "12:41"},
	{name: "a byte order mark", stamp: "\uFEFF27/03/2022, 21:41 - "},
	{name: "Dutch", stamp: "27-03-2022 21:41 - "},
	{name: "Swedish", stamp: "[2022-03-27 21:41:00] "},
	{name: "Finnish", stamp: "27.3.2022 klo 21.41 - "},
	{name: "German, by the evening", stamp: "27.03.22, 9:41 abends - "},
	{name: "Spanish", stamp: "27/3/22, 9:41 p.\u00A0m. - "},
	{name: "Portuguese", stamp: "27/03/2022 9:41 da noite - "},
	{name: "Canadian French", stamp: "2022-03-27 21 h 41 - "},
	{name: "Bulgarian", stamp: "27.03.22 г., 21:41 ч. - "},
	{name: "Korean", stamp: "2022. 3. 27. 오후 9:41 - "},
	{name: "Chinese", stamp: "2022/3/27 晚上9:41 - "},
	{name: "the time first", stamp: "21:41, 27/03/2022 - "},
	{name: "the time first, with dots", stamp: "[21.41.00 27/03/2022] "},
	{name: "Arabic digits and marks", stamp: "[\u200F٢٧\u200F/٣\u200F/٢٠٢٢، ٩:٤١:٠٠ م] "},
	{name: "Devanagari digits", stamp: "२७/३/२२, २१:४१ - "},
	{name: "the Buddhist calendar", stamp: "[3/27/2565 BE, 21:41:00] "},
	{name: "the Buddhist calendar, short", stamp: "27/3/65 21:41 - "},
	{name: "the Japanese calendar", stamp: "[3/27/R4, 21:41:00] "},
	{name: "the Japanese calendar, year first", stamp: "[R4/03/27 21:41:00] "},
}

func TestStampsInEachLocale(t *testing.T) {
	for _, test := range stamps {
		t.Run(test.name, func(t *testing.T) {
			got := chattest.Read(t, whatsapp.Format(), input(t, test.stamp+"Ann: hi"))
			got.WantText(t, "")
			if test.clock == "" {
				test.clock = "21:41"
			}
			got.WantEvents(t, "[2022-03-27 "+test.clock+":00] Ann: hi")
		})
	}
}

func TestTheOrderOfDayAndMonth(t *testing.T) {
	for _, test := range []struct {
		name, setting string
		dates         []string
		firstDay      string
		ambiguous     bool
	}{
		{name: "a later date proves it", dates: []string{"3/4/22", "3/13/22"}, firstDay: "2022-03-04"},
		{name: "the file outranks the setting", setting: extract.MonthFirst, dates: []string{"3/4/22", "13/4/22"}, firstDay: "2022-04-03"},
		{name: "both orders agree", dates: []string{"4/4/22"}, firstDay: "2022-04-04"},
		{name: "days that follow each other", dates: []string{"3/4/22", "3/5/22"}, firstDay: "2022-03-04", ambiguous: true},
		{name: "nothing to go by", dates: []string{"3/4/22"}, firstDay: "2022-04-03", ambiguous: true},
		{name: "set", setting: extract.MonthFirst, dates: []string{"3/4/22"}, firstDay: "2022-03-04"},
		{name: "a short year first, when set", setting: extract.YearFirst, dates: []string{"22/03/27"}, firstDay: "2022-03-27"},
	} {
		t.Run(test.name, func(t *testing.T) {
			var lines []string
			for _, date := range test.dates {
				lines = append(lines, date+", 10:00 - Ann: hi")
			}
			in := input(t, lines...)
			in.Chat.DateOrder = test.setting
			got := chattest.Read(t, whatsapp.Format(), in)
			if day := got.Days[0].Metadata.EmailSent.Format(time.DateOnly); day != test.firstDay {
				t.Errorf("the first day is %s, want %s", day, test.firstDay)
			}
			inDetail, inText := strings.Contains(got.Detail, "chat.date-order"), strings.Contains(got.Days[0].Text, "Date order: ambiguous")
			if inDetail != test.ambiguous || inText != test.ambiguous {
				t.Errorf("the detail is %q and the text\n%s", got.Detail, got.Days[0].Text)
			}
		})
	}
}

func TestTheZoneIsStatedOrSet(t *testing.T) {
	for _, test := range []struct {
		zone, says, sent string
		assumed          bool
	}{
		{says: "Time zone unknown", sent: "2022-03-27T00:30:00Z", assumed: true},
		{zone: "Asia/Tokyo", says: "[2022-03-27 00:30:00 +09:00]", sent: "2022-03-26T15:30:00Z"},
	} {
		t.Run(test.says, func(t *testing.T) {
			in := input(t, "27/03/2022, 00:30 - Ann: hi")
			in.Chat.Zone = test.zone
			got := chattest.Read(t, whatsapp.Format(), in)
			got.WantPaths(t, "WhatsApp chat 2022-03-27.rsmf")
			meta := got.Days[0].Metadata
			if meta.EmailSent.UTC().Format(time.RFC3339) != test.sent || meta.TimeZoneAssumed != test.assumed ||
				!strings.Contains(got.Days[0].Text, test.says) {
				t.Errorf("got %+v and\n%s", meta, got.Days[0].Text)
			}
		})
	}
}

func TestTimesInDoubtAreReported(t *testing.T) {
	for _, test := range []struct{ name, line, detail, event string }{
		{"the Persian calendar", "1401/1/7, 21:41 - Ann: hi", "no date", "[no date] Ann: hi\n    [Date as written: 1401/1/7, 21:41]"},
		{"an unknown word", "27/03/2022, 9:41 jioni - Ann: hi", "12 hours out", "[2022-03-27 09:41:00] Ann: hi"},
	} {
		t.Run(test.name, func(t *testing.T) {
			got := chattest.Read(t, whatsapp.Format(), input(t, test.line))
			got.WantEvents(t, test.event)
			if got.Exception != evidence.Partial || !strings.Contains(got.Detail, test.detail) {
				t.Errorf("got %s: %s", got.Exception, got.Detail)
			}
		})
	}
}

var android = []string{
	`27/03/2022, 10:05 - Ann changed the subject to "Plan: B"`,
	"27/03/2022, 10:00 - Ann: two",
	"lines: here",
	"[09:00, 26/03/2022] Eve: pasted from the web",
	"28/03/2022, 08:00 - \u202A+1 555 0100\u202C: This message was deleted",
	"27/03/2022, 10:07 - Ann: see a.pdf (the new one)",
	"27/03/2022, 10:08 - Ann: <Media omitted>",
}

func TestMessagesKeepTheirLinesAndOrder(t *testing.T) {
	plain := []byte(strings.Join(android, "\n"))
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(plain)
	for name, data := range map[string][]byte{"UTF-8": plain, "saved as UTF-16": wide,
		"after a blank line": append([]byte("\r\n"), plain...)} {
		t.Run(name, func(t *testing.T) {
			got := chattest.Read(t, whatsapp.Format(), extracttest.Input(t, "renamed.txt", data))
			got.WantEvents(t,
				`[2022-03-27 10:05:00] (notice): Ann changed the subject to "Plan: B"`,
				"[2022-03-27 10:00:00] Ann: two", "    lines: here", "    [09:00, 26/03/2022] Eve: pasted from the web",
				"[2022-03-27 10:07:00] Ann: see a.pdf (the new one)",
				"[2022-03-27 10:08:00] Ann: <Media omitted>", "    [File not in the export: Media omitted]",
				"[2022-03-28 08:00:00] +1 555 0100 (deleted): This message was deleted")
		})
	}
}

var withMedia = []struct{ name, chat, held, absent string }{
	{
		name: "iOS", held: "00000001-Caf\u00E9 plan.txt", absent: "00000002-PHOTO.jpg",
		chat: "\u200E[27.03.22, 10:00:00] Ann: plan.txt \u200E<Anhang: 00000001-Caf\u00E9 plan.txt>\r\n" +
			"\u200E[27.03.22, 10:00:01] Ann: \u200E< pièce jointe\u00A0: 00000002-PHOTO.jpg >\r\n",
	},
	{
		name: "iOS, exported without one file's name", held: "00000001-a.txt", absent: "image omitted",
		chat: "[27.03.22, 10:00:00] Ann: <attached: 00000001-a.txt>\r\n\u200E[27.03.22, 10:00:01] Ann: \u200Eimage omitted\r\n",
	},
	{
		name: "Android, in a language that is not known", held: "plan (2).txt", absent: "IMG-20220327-WA0001.jpg",
		chat: "27.03.22, 10:00 - Ann: plan (2).txt (tiedosto liitetty)\ncaption\n" +
			"27.03.22, 10:01 - Ann: IMG-20220327-WA0001.jpg (tiedosto liitetty)\n",
	},
}

func TestMediaAreAttachedOrReported(t *testing.T) {
	for _, test := range withMedia {
		t.Run(test.name, func(t *testing.T) {
			stored := strings.ReplaceAll(test.held, "\u00E9", "e\u0301")
			archive := sample.ZIP(sample.File{Name: "Ann/_chat.txt", Data: []byte(test.chat)},
				sample.File{Name: "Ann/" + stored, Data: []byte("content")}, sample.File{Name: "Ann/other.txt", Data: []byte("other")})
			zipped := chattest.Read(t, whatsapp.Format(), extracttest.Input(t, "export.zip", archive))
			zipped.WantPaths(t, "Ann/Ann 2022-03-27.rsmf", "Ann/other.txt")

			in, folder := extracttest.InputAmong(t, "_chat.txt",
				map[string][]byte{"_chat.txt": []byte(test.chat), stored: []byte("content"), "other.txt": []byte("other")})
			for _, got := range []chattest.Export{zipped, chattest.Read(t, whatsapp.Format(), in)} {
				day := got.Days[0]
				if !slices.Equal(day.ChildPaths(), []string{test.held, test.absent}) || string(day.Children[0].Data) != "content" ||
					day.Children[1].Exception != evidence.Partial {
					t.Errorf("the day's children are %+v", day.Children)
				}
			}
			if !slices.Equal(folder.Joined, []string{stored}) {
				t.Errorf("the parts are %q", folder.Joined)
			}
		})
	}
}

func TestADamagedAttachmentGivesItsDayAnException(t *testing.T) {
	archive := sample.ZIP(sample.File{Name: "00000001-a.txt", Data: sample.Prose(1, 4000)},
		sample.File{Name: "_chat.txt", Data: []byte(withMedia[1].chat)})
	archive[bytes.Index(archive, []byte("PK\x07\x08"))-200] ^= 0xFF
	got := chattest.Read(t, whatsapp.Format(), extracttest.Input(t, "export.zip", archive))
	if got.Children[0].Exception != evidence.Partial || got.Days[0].Metadata.ChatEvents != 2 {
		t.Errorf("the day is %q, with %d events", got.Children[0].Exception, got.Days[0].Metadata.ChatEvents)
	}
}

func TestLogsAndNotesAreDeclined(t *testing.T) {
	extracttest.Declines(t, whatsapp.Format(),
		"[2022-03-27 10:00:00] INFO: up\n[2022-03-27 10:00:01] ERROR: down\n[2022-03-27 10:00:02] INFO: up\n",
		"2022-03-27 10:00:00 - web: up\n2022-03-27 10:00:01 - db: up\n2022-03-27 10:00:02 - web: down\n",
		"27/03/2022, 10:00 - met Ann\n28/03/2022, 10:00 - met Bob\n29/03/2022, 10:00 - note: nobody\n",
		"10.0.0.1 - - [27/Mar/2022:10:00:00] GET /\n")
}

func FuzzChat(f *testing.F) {
	for _, test := range stamps {
		f.Add([]byte(test.stamp + "Ann: hi\n" + test.stamp + "Bob left"))
	}
	for _, test := range withMedia {
		f.Add([]byte(test.chat))
	}
	f.Add([]byte(strings.Join(android, "\n")))
	f.Fuzz(func(t *testing.T, data []byte) {
		in, _ := extracttest.InputAmong(t, "_chat.txt", map[string][]byte{"_chat.txt": data, "00000001-a.txt": []byte("a")})
		if _, ok := whatsapp.Format().Sniff(in); ok {
			chattest.Read(t, whatsapp.Format(), in)
		}
	})
}
