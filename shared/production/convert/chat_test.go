package convert

import (
	"strings"
	"testing"
)

func TestEmojiAreNamed(t *testing.T) {
	for _, test := range []struct{ name, text, want string }{
		{name: "one", text: "deal 👍", want: "deal {thumbs up sign}"},
		{name: "joined and styled", text: "❤\uFE0F\u200D🔥!", want: "{heavy black heart}{fire}!"},
		{name: "a joiner between letters stays", text: "क्\u200Dष € é", want: "क्\u200Dष € é"},
	} {
		t.Run(test.name, func(t *testing.T) {
			if got := nameEmoji(test.text); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestAWrappedLineCannotPassForAnotherMessage(t *testing.T) {
	opening := "[10:00] Ann: " + strings.Repeat("x", 68)
	got := plainLines(hang(opening + " [10:01] Bob: agreed\n[10:02] Bob: no\n"))
	if want := opening + "\n    [10:01] Bob: agreed\n[10:02] Bob: no"; strings.Join(got, "\n") != want {
		t.Errorf("got %q", got)
	}
}
