package mbox

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"custody/shared/testkit/extracttest"
)

const separator = "From ada@example.com Thu Jan  3 10:00:00 2002\n"

func TestMessagesComeOutByteForByte(t *testing.T) {
	inner := "a\n\n" + separator + "Subject: inner\n"
	want := []string{
		"Subject: a\n\nFrom here on\nNote: no split\n",
		"Subject: b\r\n\r\n" + strings.Repeat("long\r\n", 100_000),
		fmt.Sprintf("Content-Length: %d\n\n%s", len(inner), inner),
		"Content-Length: 1\n\n--b\nContent-Type: message/rfc822\n\n" + separator + "Subject: attached\n",
		"Subject: e\n\n>From quoted\n",
	}
	box := strings.ReplaceAll(separator+strings.Join(want, "\n"+separator), ">From", ">>From")
	var got []string
	for _, child := range extracttest.Read(t, Format(), extracttest.Input(t, "Inbox", []byte(box))).Children {
		got = append(got, string(child.Data))
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %.100q", got)
	}
}

func FuzzMailbox(f *testing.F) {
	extracttest.Fuzz(f, Format(), []byte(separator+"Content-Length: 3\n\n>From \n\n"+separator+"A: b\n"))
}

func TestFileNamedAsOneMessage(t *testing.T) {
	const message = separator + "Subject: a\n\nFrom here on\n\n"
	for count, want := range map[int]bool{1: false, 2: true} {
		if _, got := Format().Sniff(extracttest.Input(t, "a.eml", []byte(strings.Repeat(message, count)))); got != want {
			t.Errorf("%d messages: taken for a mailbox is %v", count, got)
		}
	}
}

func TestMacintoshLines(t *testing.T) {
	box := strings.ReplaceAll(strings.Repeat(separator+"Subject: a\n\nb\n\n", 2), "\n", "\r")
	got := extracttest.Read(t, Format(), extracttest.Input(t, "In", []byte(box))).Children
	if len(got) != 2 || string(got[1].Data) != "Subject: a\n\nb\n" || !got[1].Rendition {
		t.Errorf("got %+v", got)
	}
}
