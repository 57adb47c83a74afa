package hashlist

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

const someMD5 = "900150983CD24FB0D6963F7D28E17F72"

func TestCheck(t *testing.T) {
	const header = "\r\nAlgorithm       Hash                                 Path\r\n" +
		"---------       ----                                 ----\r\n"
	const whole = "MD5             " + someMD5 + "     C:\\Evidence\\a.txt\r\n"
	cases := []struct {
		name, list string
		// reason is part of the refusal, and empty if the list is accepted.
		reason string
		line   int64
	}{
		{name: "a whole table", list: header + whole},
		{name: "a path cut by PowerShell 7", list: header + whole + "MD5  " + someMD5 + "  C:\\Evidence\\lo…", reason: "Export-Csv", line: 5},
		{name: "a path cut by PowerShell 5", list: header + whole + "MD5  " + someMD5 + "  C:\\Evidence\\l...  ", reason: "Export-Csv",
			line: 5},
		{name: "a cut path and no header", list: whole + "MD5  " + someMD5 + "  C:\\Evidence\\l...", reason: "Export-Csv", line: 2},
		{name: "a cut digest", list: header + "SHA512  " + someMD5 + "AB… C:\\a.txt", reason: "Export-Csv", line: 4},
		{name: "a wrapped path", list: header + whole + "                    ng name.txt", reason: "Export-Csv", line: 5},
		{name: "a cut path after Select", list: "Hash Path\n---- ----\n" + someMD5 + " C:\\lo…", reason: "Export-Csv", line: 3},
		{name: "Format-List", list: "Algorithm : MD5\nHash      : " + someMD5 + "\nPath      : C:\\a.txt", reason: "Export-Csv", line: 2},
		{name: "a name that really ends in dots", list: someMD5 + "  wait...\n"},
		{name: "one bad line among good ones", list: "nonsense\n" + someMD5 + "  a.txt\n"},
		{name: "no list", list: "Dear Ann,\nhello\n", reason: "not a digest", line: 1},
		{name: "empty", reason: "no entries"},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			err := Check("list.txt", strings.NewReader(c.list))
			refusal, refused := errors.AsType[*Refusal](err)
			if c.reason == "" && err != nil {
				t.Errorf("refused: %v", err)
			}
			if c.reason != "" && (!refused || refusal.Line != c.line || !strings.Contains(refusal.Reason, c.reason)) {
				t.Errorf("got %v, want line %d with %q", err, c.line, c.reason)
			}
		})
	}
}

func TestListsAreUnderstood(t *testing.T) {
	const ftk = "MD5,FileNames\n" + someMD5 + ",C:\\E\\a.exe\n" + someMD5 + ",C:\\E\\a.exe.bak\n" + someMD5 + ","
	const hashdeep = "%%%% HASHDEEP-1.0\n%%%% size,md5,filename\n## Invoked from: /e\n## $ hashdeep -c md5 -rb .\n##\n"
	both := []string{"a.exe", "a.exe.bak"}
	cases := []struct {
		name, list      string
		files           []string
		matched, absent []string
		streams         int64
		problems        int
	}{
		{name: "a stream after a backslash", list: ftk + `C:\E\a.exe\Zone.Identifier`, files: both, matched: both, streams: 1},
		{name: "a stream after a colon", list: ftk + `C:\E\a.exe:SmartScreen`, files: both, matched: both, streams: 1},
		{name: "a stream that may hold content", list: ftk + `C:\E\a.exe:ledger`, files: both, matched: both, absent: []string{"a.exe:ledger"}},
		{name: "a file named like a stream", list: ftk + `C:\E\b\SmartScreen`, files: both, matched: both, absent: []string{"b/SmartScreen"}},
		{
			name:    "a stream that was collected",
			list:    ftk + `C:\E\a.exe:Zone.Identifier`,
			files:   append(slices.Clone(both), "a.exe:Zone.Identifier"),
			matched: append(slices.Clone(both), "a.exe:Zone.Identifier"),
		},
		{name: "Select Hash,Path", list: "Hash   Path\n----   ----\n" + someMD5 + ` C:\E\a b`, files: []string{"a b"},
			matched: []string{"a b"}},
		{name: "Select Path,Hash", list: "Path   Hash\n----   ----\nC:\\E\\a b   " + someMD5, files: []string{"a b"}, matched: []string{"a b"}},
		{name: "md5deep -z", list: "         3  " + someMD5 + "  /e/a b", files: []string{"a b"}, matched: []string{"a b"}},
		{name: "md5deep -c -z", list: "         3, " + someMD5 + ",/e/a, b", files: []string{"a, b"}, matched: []string{"a, b"}},
		{
			name: "hashdeep -d",
			list: "<?xml version='1.0'?>\n<dfxml xmloutputversion='1.0'>\n<fileobject>\n<filename>/e/a&amp;b</filename>\n" +
				"<hashdigest type='MD5'>" + someMD5 + "</hashdigest>\n</fileobject>\n</dfxml>\n",
			files:   []string{"a&b"},
			matched: []string{"a&b"},
		},
		{
			name:     "hashdeep -b",
			list:     hashdeep + "3," + someMD5 + ",a\n3," + someMD5 + ",b\n3," + someMD5 + ",c\n3," + someMD5 + ",twin\n",
			files:    []string{"a", "twin", "x/b", "x/twin", "y/z/c"},
			matched:  []string{"a", "x/b", "y/z/c"},
			problems: 1,
		},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			files := func(yield func(string, error) bool) {
				for _, file := range c.files {
					if !yield(file, nil) {
						return
					}
				}
			}
			alignment, err := Align(t.TempDir(), Read("list", strings.NewReader(c.list)), files)
			if err != nil {
				t.Fatal(err)
			}
			defer alignment.Close()
			var matched, absent, problems []string
			for match, err := range alignment.Matches() {
				switch {
				case err != nil:
					t.Fatal(err)
				case match.Problem != "":
					problems = append(problems, match.Problem)
				case match.Absent:
					absent = append(absent, match.File)
				default:
					matched = append(matched, match.File)
				}
			}
			if !slices.Equal(matched, c.matched) || !slices.Equal(absent, c.absent) ||
				len(problems) != c.problems || alignment.Streams != c.streams {
				t.Errorf("matched %q, absent %q, problems %q, %d streams", matched, absent, problems, alignment.Streams)
			}
		})
	}
}
