package hashlist_test

import (
	"fmt"
	"strings"
	"testing"

	"custody/shared/intake/hashlist"
)

func TestARowThatStartsWithAHashIsNotDropped(t *testing.T) {
	for list, want := range map[string]string{
		"path,md5\n# by Ada, 3 May\n#1.txt,1.2E+31\n#note\n#,\n": "3  true;",
		"## by Ada, 3 May\n#1.txt," + strings.Repeat("a", 32):    "2 #1.txt false;",
	} {
		got := ""
		for entry, err := range hashlist.Read("list.csv", strings.NewReader(list)) {
			if err != nil {
				t.Fatal(err)
			}
			got += fmt.Sprintf("%d %s %t;", entry.Line, entry.Path, entry.Problem != "")
		}
		if got != want {
			t.Errorf("%q gives %q, want %q", list, got, want)
		}
	}
}
