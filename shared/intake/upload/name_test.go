package upload

import "testing"

func TestVerbatimPaths(t *testing.T) {
	for name, c := range map[string]struct{ path, want string }{
		"a drive":          {path: `C:\box\memo.`, want: `\\?\C:\box\memo.`},
		"a share":          {path: `\\nas\cases\note `, want: `\\?\UNC\nas\cases\note `},
		"a device's path":  {path: `\\.\E:\box`, want: `\\?\E:\box`},
		"verbatim already": {path: `\\?\UNC\nas\cases`, want: `\\?\UNC\nas\cases`},
	} {
		t.Run(name, func(t *testing.T) {
			if got := verbatim(c.path); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestNamesThatWindowsConfuses(t *testing.T) {
	for name, c := range map[string]struct {
		a, b string
		want bool
	}{
		"the same name":     {a: "memo", b: "memo"},
		"another case":      {a: "Müller", b: "MÜLLER", want: true},
		"another hard link": {a: "memo", b: "copy"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := differsOnlyInCase(c.a, c.b); got != c.want {
				t.Errorf("got %v", got)
			}
		})
	}
}
