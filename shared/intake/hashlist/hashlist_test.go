package hashlist_test

import (
	"bytes"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha512"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"custody/shared/evidence"
	"custody/shared/intake/hashlist"
)

func read(t testing.TB, name, list string) (entries []hashlist.Entry) {
	t.Helper()
	for entry, err := range hashlist.Read(name, strings.NewReader(list)) {
		if err != nil {
			t.Fatal(err)
		}
		entries = append(entries, entry)
	}
	return entries
}

// fill puts the digests of "x" in place of {md5} and the like.
func fill(list string, hexFormat string) string {
	x := []byte("x")
	sha256 := string(evidence.SumSHA256(x))
	if hexFormat == "%X" {
		sha256 = strings.ToUpper(sha256)
	}
	return strings.NewReplacer("{md5}", fmt.Sprintf(hexFormat, md5.Sum(x)), "{sha1}", fmt.Sprintf(hexFormat, sha1.Sum(x)),
		"{sha256}", sha256, "{sha512}", fmt.Sprintf(hexFormat, sha512.Sum512(x))).Replace(list)
}

type sample struct{ name, list, path, digests string }

func samples() map[string]sample {
	return map[string]sample{
		"sha256sum": {
			list:    "{sha256}  ./a b/é.txt\n",
			path:    "a b/é.txt",
			digests: "{sha256}",
		},
		"md5sum, binary": {
			list:    "{md5} *a\\b.txt\n",
			path:    "a/b.txt",
			digests: "{md5}",
		},
		"sha1sum, escaped": {
			list:    "\\{sha1}  new\\nline\\\\.txt\n",
			path:    "new\nline\\.txt",
			digests: "{sha1}",
		},
		"a name like a tag": {
			list:    "{md5}  # f (1) = 2\n",
			path:    "# f (1) = 2",
			digests: "{md5}",
		},
		"BSD": {
			list:    "MD5 (a (1).txt) = {md5}\n",
			path:    "a (1).txt",
			digests: "{md5}",
		},
		"OpenSSL": {
			list:    "SHA2-256(a.txt)= {sha256}\n",
			path:    "a.txt",
			digests: "{sha256}",
		},
		"BagIt": {
			name:    "manifest-sha512.txt",
			list:    "{sha512}   data/100%25%0A.txt\n",
			path:    "data/100%\n.txt",
			digests: "{sha512}",
		},
		"hashdeep": {
			list:    "%%%% HASHDEEP-1.0\n%%%% size,md5,sha256,filename\n## Invoked from: /mnt\n##\n1,{md5},{sha256},/mnt/a, \"b\".txt\n",
			path:    "/mnt/a, \"b\".txt",
			digests: "{sha256}{md5}",
		},
		"FTK Imager": {
			list:    "MD5,SHA1,FileNames\n\"{md5}\",\"{sha1}\",\"i.E01\\C [NTFS]\\[root]\\a.txt\"\n",
			path:    "i.E01/C [NTFS]/[root]/a.txt",
			digests: "{sha1}{md5}",
		},
		"PowerShell": {
			list:    "#TYPE Microsoft.Powershell.Utility.FileHash\n\"Algorithm\",\"Hash\",\"Path\"\n\"SHA256\",\"{sha256}\",\"C:\\x\\a.txt\"\n",
			path:    "C:/x/a.txt",
			digests: "{sha256}",
		},
		"PowerShell's screen": {
			list:    "\nAlgorithm  Hash  Path\n---------  ----  ----\nMD5  {md5}   C:\\a b.txt  \n",
			path:    "C:/a b.txt",
			digests: "{md5}",
		},
		"semicolons and a title": {
			list:    "sep=;\nCollected files, 3 May;;\n;;\nFile Name;Size;SHA-256 Hash\n\"a;b,c.txt\";1;{sha256}\n;;\n",
			path:    "a;b,c.txt",
			digests: "{sha256}",
		},
		"tabs, folder and name": {
			list:    "Name\tFolder\tChecksum\na.txt\tsmith\\\t{sha1}\n",
			path:    "smith/a.txt",
			digests: "{sha1}",
		},
		"a line break in a value": {
			list:    "path,md5\n\"new\nline\",{md5}\n",
			path:    "new\nline",
			digests: "{md5}",
		},
		"spaces after commas": {
			list:    "path, md5\na.txt, {md5}\npath, md5\n",
			path:    "a.txt",
			digests: "{md5}",
		},
		"no header": {
			list:    "a.txt,{sha256}\n",
			path:    "a.txt",
			digests: "{sha256}",
		},
	}
}

func TestEveryLayoutAsPeopleSaveIt(t *testing.T) {
	utf16 := func(order unicode.Endianness, mark unicode.BOMPolicy) func(string) string {
		return func(s string) string {
			s, _ = unicode.UTF16(order, mark).NewEncoder().String(strings.ReplaceAll(s, "\n", "\r\n"))
			return s
		}
	}
	for layout, s := range samples() {
		for variant, save := range map[string]func(string) string{
			"as it is":        strings.Clone,
			"BOM":             func(s string) string { return "\ufeff" + s },
			"CRLF":            func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
			"CR":              func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
			"no last newline": func(s string) string { return strings.TrimSuffix(s, "\n") },
			"blank lines":     func(s string) string { return "\n \n" + s + "\n\n" },
			"UTF-16LE":        utf16(unicode.LittleEndian, unicode.UseBOM),
			"UTF-16BE":        utf16(unicode.BigEndian, unicode.UseBOM),
			"UTF-16, no BOM":  utf16(unicode.LittleEndian, unicode.IgnoreBOM),
		} {
			for _, hexFormat := range []string{"%x", "%X"} {
				got := read(t, s.name, save(fill(s.list, hexFormat)))
				if len(got) != 1 || got[0].Path != s.path || string(got[0].SHA512+got[0].SHA256+got[0].SHA1+got[0].MD5) != fill(s.digests, "%x") {
					t.Errorf("%s, %s, %s: got %+v", layout, variant, hexFormat, got)
				}
			}
		}
	}
}

func TestAnUnreadableLineIsNamedAndItsNeighboursAreRead(t *testing.T) {
	for _, test := range []struct{ first, bad, last, want string }{
		{"{md5}  a", "not an entry", "{md5}  b", "not a digest"},
		{"{md5}  a", "0123456789abcdef0123  short", "{md5}  b", "20 digits"},
		{"{md5}  a", "{md5}  ", "{md5}  b", "no file name"},
		{"{md5}  a", "SHA3-256 (c) = {sha256}", "{md5}  b", "algorithm"},
		{"{md5}  a", "{md5}  " + strings.Repeat("x", 70_000), "{md5}  b", "too long"},
		{"path,md5\na,{md5}", "c,1.23457E+31", "b,{md5}", "spreadsheet"},
		{"path,md5\na,{md5}", "c,{sha1}", "b,{md5}", "should have 32"},
		{"path,md5\na,{md5}", "c,", "b,{md5}", "no digest"},
		{"md5,path\n{md5},a", "{md5},c, d", "{md5},b", "needs quotes"},
		{"path,md5\na,{md5}", "\"c,{md5}", "\"b\",{md5}", "no digest"},
	} {
		got := read(t, "", fill(test.first+"\n"+test.bad+"\n"+test.last, "%x"))
		line := int64(strings.Count(test.first, "\n") + 2)
		if len(got) != 3 || got[0].Path != "a" || got[2].Path != "b" || got[1].Line != line || !strings.Contains(got[1].Problem, test.want) {
			t.Errorf("%.40q: got %+v, want line %d to say %q", test.bad, got, line, test.want)
		}
	}
}

func TestAFailedReadIsNotTheEndOfTheList(t *testing.T) {
	cut := errors.New("cut")
	for _, head := range []string{"", "ab", fill("{md5}  a\n{md5}  b", "%x")} {
		var last error
		for entry, err := range hashlist.Read("", io.MultiReader(strings.NewReader(head), iotest.ErrReader(cut))) {
			last = err
			if entry.Path == "b" {
				t.Error("a line that was cut short became an entry")
			}
		}
		if !errors.Is(last, cut) {
			t.Errorf("after %q got %v", head, last)
		}
	}
}

func values[T any](all []T) func(func(T, error) bool) {
	return func(yield func(T, error) bool) {
		for _, value := range all {
			if !yield(value, nil) {
				return
			}
		}
	}
}

func TestAlign(t *testing.T) {
	// Each of want is a file, or "-" and where it is missing, or "?" for ambiguous.
	for name, test := range map[string]struct{ listed, files, want string }{
		"the same paths":            {"a sub/a gone", "a extra sub/a", "a sub/a -gone"},
		"a prefix":                  {"C:/Ev/x C:/Ev/sub/x C:/Ev/y C:/Ev/gone", "sub/x x y", "x sub/x y -gone"},
		"a prefix and a lost twin":  {"/e/x /e/sub/x /e/y", "x y", "x -sub/x y"},
		"two volumes":               {"i/1/[root]/a i/2/[root]/b", "a b", "a b"},
		"made in a subfolder":       {"a b gone", "jones/a smith/a smith/b", "smith/a smith/b -smith/gone"},
		"either of two subfolders":  {"a", "jones/a smith/a", "?"},
		"another custodian's file":  {"smith/a smith/b", "jones/a smith/b", "-smith/a smith/b"},
		"case and Unicode form":     {"DOCS/Cafe\u0301", "docs/café", "docs/café"},
		"files that differ by case": {"a A", "A a", "a A"},
		"a file that is spoken for": {"a A", "a", "a -A"},
		"two files in other cases":  {"ab", "AB Ab", "?"},
		"two lines in other cases":  {"AB Ab", "ab", "? ?"},
		"listed twice":              {"a a", "a", "a a"},
		"Windows-1252":              {`M\xfcller`, "Müller", "Müller"},
		"PowerShell 5.1":            {"C:/M?ller C:/??", "Müller 山田 東京", "Müller ?"},
	} {
		var entries []hashlist.Entry
		for i, path := range strings.Fields(test.listed) {
			entries = append(entries, hashlist.Entry{Line: int64(i + 1), Path: path})
		}
		alignment, err := hashlist.Align(t.TempDir(), values(entries), values(strings.Fields(test.files)))
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for match, err := range alignment.Matches() {
			switch {
			case err != nil:
				t.Fatal(err)
			case strings.Contains(match.Problem, "ambiguous"):
				got = append(got, "?")
			case match.Absent:
				got = append(got, "-"+match.File)
			default:
				got = append(got, match.File)
			}
		}
		alignment.Close()
		if !slices.Equal(got, strings.Fields(test.want)) || alignment.Absent != int64(strings.Count(test.want, "-")) {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestANewerListOfOursIsRefused(t *testing.T) {
	var last error
	for _, last = range hashlist.ReadOwn(strings.NewReader(`{"custody_upload":2}`)) {
		continue
	}
	if last == nil || !strings.Contains(last.Error(), "newer release") {
		t.Errorf("got %v", last)
	}
}

func FuzzRead(f *testing.F) {
	for _, s := range samples() {
		f.Add([]byte(fill(s.list, "%x")))
	}
	f.Add([]byte(`{"custody_upload":1}` + "\n" + `{"path":"a","fault":{"code":"unreadable","detail":"No."}}`))
	f.Fuzz(func(t *testing.T, list []byte) {
		entries := read(t, "manifest-md5.txt", string(list))
		for _, entry := range entries {
			if entry.Problem == "" && (entry.Path == "" || !utf8.ValidString(entry.Path) || entry.Digests == evidence.Digests{}) {
				t.Fatalf("an unusable entry has no problem: %+v", entry)
			}
		}
		alignment, err := hashlist.Align("", values(entries), values([]string{"A.txt", "a.txt", "x/a.txt"}))
		if err != nil {
			t.Fatal(err)
		}
		defer alignment.Close()
		matches := 0
		for range alignment.Matches() {
			matches++
		}
		if matches != len(entries) {
			t.Fatalf("%d entries gave %d matches", len(entries), matches)
		}
		for entry, err := range hashlist.ReadOwn(bytes.NewReader(list)) {
			if err == nil && entry.Path == "" {
				t.Fatal("an entry of ours has no path")
			}
		}
	})
}

func TestBlanksAfterANameAreLeftOutUnlessAFileHasThem(t *testing.T) {
	alignment, err := hashlist.Align("", values(read(t, "", fill("{md5}  a  \n{md5}  b \n", "%x"))), values([]string{"a", "b", "b "}))
	if err != nil {
		t.Fatal(err)
	}
	defer alignment.Close()
	var got []string
	for match := range alignment.Matches() {
		got = append(got, match.File)
	}
	if !slices.Equal(got, []string{"a", "b "}) {
		t.Errorf("got %q", got)
	}
}
