package nsrl

import (
	"bytes"
	"crypto/md5"
	"crypto/sha1"
	"database/sql"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"custody/shared/evidence"
)

func digests(content string) evidence.Digests {
	data := []byte(content)
	return evidence.Digests{
		SHA256: evidence.SumSHA256(data), SHA1: evidence.Digest(fmt.Sprintf("%x", sha1.Sum(data))),
		MD5: evidence.Digest(fmt.Sprintf("%x", md5.Sum(data))),
	}
}

// expand fills in {a.md5} and the like, in upper case as the NSRL has them.
func expand(text string) string {
	for _, name := range []string{"a", "b", "c", "x"} {
		d := digests(name)
		for algorithm, digest := range map[string]evidence.Digest{"md5": d.MD5, "sha1": d.SHA1, "sha256": d.SHA256} {
			text = strings.ReplaceAll(text, "{"+name+"."+algorithm+"}", strings.ToUpper(string(digest)))
		}
	}
	return text
}

// search returns which of the files a, b and c are on the list.
func search(t *testing.T, path string) (string, *Info, error) {
	t.Helper()
	s, err := Open(path, t.TempDir())
	if err != nil {
		return "", nil, err
	}
	defer s.Close()
	for _, name := range []string{"a", "b", "c"} {
		if err := s.Ask(evidence.ItemID(name), digests(name)); err != nil {
			t.Fatal(err)
		}
	}
	found := map[string]bool{}
	info, err := s.Run(t.Context(), func(id evidence.ItemID) error {
		found[string(id)] = true
		return nil
	})
	return strings.Join(slices.Sorted(maps.Keys(found)), ""), info, err
}

func file(t testing.TB, text string) string {
	path := filepath.Join(t.TempDir(), "list")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

const legacy = `"SHA-1","MD5","CRC32","FileName","FileSize","ProductCode","OpSystemCode","SpecialCode"` + "\r\n" +
	`"{a.sha1}","{a.md5}","00000000","a "stray, quote.dll",1,1,"WIN",""` + "\r\n" +
	`"{x.sha1}","{x.md5}","00000000","{b.sha256}",1,1,"WIN",""` + "\r\n" +
	`"{c.sha1}","{c.md5}","00000000","c` + "\xe9" + `.dll",1,1,"WIN",""` + "\r\n"

func texts() map[string]string {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(expand("{a.md5}\r\n{c.sha1}\r\n"))
	return map[string]string{
		"legacy":        legacy,
		"semicolons":    "\uFEFFName;MD5 Hash\n\"{b.md5};x\";{a.md5}\n;;\nc;{c.md5}",
		"a weaker one":  "sha256\tmd5\n{a.sha256}\t{b.md5}\n\t{c.md5}\n",
		"plain":         "# Known files\n\n{a.sha256}\n  {x.sha1}\n" + string(digests("c").MD5),
		"one heading":   "MD5\r{a.md5}\r{c.md5}\r",
		"sha256sum":     "{a.sha256}  {b.md5}\n\\{c.sha256} *c\\nd\n",
		"BSD":           "MD5 (a) = {a.md5}\nSHA2-256(c d)= {c.sha256}\n",
		"hashdeep":      "%%%% HASHDEEP-1.0\n%%%% size,md5,filename\n## $ hashdeep\n1,{a.md5},a\n1,{c.md5},c,d\n",
		"Get-FileHash":  "#TYPE FileHashInfo\n\"Algorithm\",\"Hash\",\"Path\"\n\"MD5\",\"{a.md5}\",\"a\"\n\"SHA1\",\"{c.sha1}\",\"c\"\n",
		"UTF-16 of old": wide,
	}
}

func TestText(t *testing.T) {
	for name, text := range texts() {
		text = expand(text)
		found, info, err := search(t, file(t, text))
		if err != nil || found != "ac" || info.Ignored != 0 || info.SHA256 != evidence.SumSHA256([]byte(text)) {
			t.Errorf("%s: found %q in %v, %v", name, found, info, err)
		}
	}
}

func TestALineWithoutADigestIsReported(t *testing.T) {
	found, info, err := search(t, file(t, expand("{a.md5}\n{b.md5}0\n1.2E+31\n")))
	if err != nil || found != "a" || !strings.Contains(info.String(), "no digest: 2, from line 2") {
		t.Errorf("found %q in %v, %v", found, info, err)
	}
}

func TestWhatIsNoListIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"": "holds no MD5", "Dear Sir,\n": "holds no MD5", "PK\x03\x04": "unpack it", "SQLite format 3\x00 and no more": "not an RDS v3",
		strings.Repeat("a", longestLine+1): "line 1 is longer",
	} {
		if _, _, err := search(t, file(t, text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: got %v, want %q", text, err, want)
		}
	}
}

func TestDatabase(t *testing.T) {
	const rows = `('{a.sha256}', '{a.sha1}'), ('{x.sha256}', '{x.sha1}'), (lower('{c.sha256}'), '{c.sha1}');`
	for name, test := range map[string]struct {
		schema  string
		indexed bool
	}{
		"minimal":  {`CREATE TABLE FILE (sha256 VARCHAR, sha1 VARCHAR, PRIMARY KEY (sha256, sha1)); INSERT INTO FILE VALUES ` + rows, true},
		"no index": {`CREATE TABLE FILE (sha256, sha1); INSERT INTO FILE VALUES ` + rows, false},
		"a view": {`CREATE TABLE M (h, sha1); CREATE VIEW FILE AS SELECT upper(h) AS sha256, sha1 FROM M; INSERT INTO M VALUES ` +
			rows, false},
	} {
		path := filepath.Join(t.TempDir(), "RDS #1.db")
		db, err := sql.Open("sqlite", path)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := db.Exec(`PRAGMA synchronous = OFF; CREATE TABLE VERSION (version); INSERT INTO VERSION VALUES ('2025.03.1');` +
			expand(test.schema)); err != nil {
			t.Fatal(err)
		}
		if indexed, err := hasIndex(t.Context(), db); err != nil || indexed != test.indexed {
			t.Errorf("%s: indexed is %v, %v", name, indexed, err)
		}
		db.Close()
		if found, info, err := search(t, path); err != nil || found != "ac" || info.Version != "2025.03.1" {
			t.Errorf("%s: found %q in %v, %v", name, found, info, err)
		}
	}
}

func FuzzText(f *testing.F) {
	for _, text := range texts() {
		f.Add([]byte(expand(text)))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		var p parser
		for rest := text; len(rest) > 0; {
			n, line, _ := splitLines(rest, true)
			rest = rest[n:]
			if digest, _ := p.parse(line); digest != nil && !bytes.Contains(bytes.ToLower(line), fmt.Appendf(nil, "%x", digest)) {
				t.Fatalf("%q does not hold %x", line, digest)
			}
		}
	})
}

func BenchmarkLegacy(b *testing.B) {
	var list strings.Builder
	list.WriteString(legacy[:strings.Index(legacy, "\n")+1])
	const entries = 200_000
	for i := range entries {
		d := digests(fmt.Sprint(i))
		fmt.Fprintf(&list, "%q,%q,\"00000000\",\"library%d.dll\",4096,1,\"WIN\",\"\"\r\n", d.SHA1, d.MD5, i)
	}
	path := file(b, list.String())
	for b.Loop() {
		s, err := Open(path, b.TempDir())
		if err != nil {
			b.Fatal(err)
		}
		if info, err := s.Run(b.Context(), nil); err != nil || info.Entries != entries {
			b.Fatal(info, err)
		}
		s.Close()
	}
	b.ReportMetric(float64(entries*b.N)/b.Elapsed().Seconds(), "entries/s")
}
