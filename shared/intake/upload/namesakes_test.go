package upload

import (
	"os"
	"slices"
	"testing"

	"custody/shared/backend/store/memstore"
)

func TestFoldersOfOneNameAreNeverJoinedInSilence(t *testing.T) {
	inFirst := []Namesake{{Folder: "Work", Collection: "c"}}
	for _, test := range []struct {
		name           string
		firstCustodian string
		second         func(t *testing.T, first string) *Upload
		want           []Namesake
	}{
		{name: "the same folder again", second: func(_ *testing.T, first string) *Upload { return &Upload{Dir: first} }},
		{
			name: "another folder of that name", want: inFirst,
			second: func(t *testing.T, _ string) *Upload {
				return &Upload{Dir: folder(t, "Art/x", "Work b/y", "Work/bob.txt")}
			},
		},
		{
			name: "another folder with the very same file", want: inFirst,
			second: func(t *testing.T, _ string) *Upload { return &Upload{Dir: folder(t, "Work/ann.txt")} },
		},
		{
			name: "another collection", want: inFirst,
			second: func(t *testing.T, _ string) *Upload { return &Upload{Dir: folder(t, "Work/bob.txt"), Collection: "d"} },
		},
		{
			name: "another disk at the same path", want: inFirst,
			second: func(t *testing.T, first string) *Upload {
				must(t, os.RemoveAll(first))
				must(t, os.Rename(folder(t, "Work/bob.txt"), first))
				return &Upload{Dir: first}
			},
		},
		{name: "other names", second: func(t *testing.T, _ string) *Upload { return &Upload{Dir: folder(t, "Wor/a", "Works/b")} }},
		{
			name:   "a custodian is named",
			second: func(t *testing.T, _ string) *Upload { return &Upload{Dir: folder(t, "Work/bob.txt"), Custodian: "Bob"} },
		},
		{
			name: "the first had a custodian named", firstCustodian: "Ann",
			second: func(t *testing.T, _ string) *Upload { return &Upload{Dir: folder(t, "Work/bob.txt")} },
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			to := new(memstore.Evidence)
			must(t, send(t, to, &Upload{Dir: folder(t, "Other/a"), Collection: "b"}))
			first := folder(t, "Home/a", "Work/ann.txt", "top.txt")
			must(t, send(t, to, &Upload{Dir: first, Custodian: test.firstCustodian}))
			second := test.second(t, first)
			must(t, send(t, to, second))
			if !slices.Equal(second.Namesakes, test.want) {
				t.Errorf("got %v, want %v", second.Namesakes, test.want)
			}
		})
	}
}
