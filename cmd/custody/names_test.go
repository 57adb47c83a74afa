package main

import "testing"

func TestItemNames(t *testing.T) {
	for name, c := range map[string]struct {
		typed, want string
		separator   rune
	}{
		"typed on Windows":        {typed: `box\okafor\archive.pst`, separator: '\\', want: "box/okafor/archive.pst"},
		"copied, with an escape":  {typed: `box/caf\xe9.txt`, separator: '\\', want: `box/caf\xe9.txt`},
		"a backslash in its name": {typed: `a\b`, separator: '/', want: `a\b`},
	} {
		t.Run(name, func(t *testing.T) {
			if got := itemName(c.typed, c.separator); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}
