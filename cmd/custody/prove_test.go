package main

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"custody/shared/evidence"
	"custody/shared/testkit/sample"
)

// plantedMail returns a mail in which every name and word holds mark, with an attachment of which the same holds for attached.
func plantedMail(mark, attached string, year int) []byte {
	const layout = "From: MARK-from@example.com\r\nTo: MARK-to@example.com\r\nSubject: MARK-subject\r\nMessage-ID: <MARK@example.com>\r\n" +
		"Date: 3 May %d 10:00:00 +0000\r\nMIME-Version: 1.0\r\nContent-Type: multipart/mixed; boundary=b\r\n\r\n" +
		"--b\r\nContent-Type: text/plain\r\n\r\nMARK-text\r\n--b\r\nContent-Type: text/csv\r\nContent-Transfer-Encoding: base64\r\n" +
		"Content-Disposition: attachment; filename=\"%s.csv\"\r\n\r\n%s\r\n--b--\r\n"
	content := base64.StdEncoding.EncodeToString([]byte("word,count\r\n" + attached + "-text,1\r\n"))
	return fmt.Appendf(nil, strings.ReplaceAll(layout, "MARK", mark), year, attached, content)
}

// Package proof has the property test of a proof's own files. This is the same check of
// everything that the real commands serve, load files and text included.
func TestNothingServedTellsOfWhatWasWithheldOrCulled(t *testing.T) {
	dir := t.TempDir()
	path := func(name string) string { return filepath.Join(dir, name) }
	must(t, sample.Write(path("collection"),
		sample.File{Name: "ann/1.eml", Data: plantedMail("open", "open", 2021)},
		sample.File{Name: "b-xyzzy/xyzzy-withheld.eml", Data: plantedMail("xyzzy-withheld", "xyzzy-withheld", 2021)},
		sample.File{Name: "c-xyzzy/xyzzy-unlisted.eml", Data: plantedMail("xyzzy-unlisted", "xyzzy-unlisted", 2021)},
		sample.File{Name: "d-xyzzy/xyzzy-culled.eml", Data: plantedMail("xyzzy-culled", "xyzzy-culled", 2001)},
	))
	const list = "ControlNumber,Treatment\nDOC00000001,produce\nDOC00000002,native\nDOC00000003,withhold\n"
	must(t, os.WriteFile(path("list.csv"), []byte(list), 0o600))
	matter := "--matter=" + path("matter")
	custody(t, "run", path("collection"), matter, "--ocr", "off")
	custody(t, "prove", matter, "--out", path("served/receipt"))
	custody(t, "deliver", matter, "--out", path("review"), "--from", "2020-01-01")
	custody(t, "produce", matter, "--list", path("list.csv"), "--prefix", "ABC", "--out", path("served/abc"), "--private", path("private"))

	forbidden := []string{"xyzzy"}
	for line := range strings.Lines(custody(t, "items", matter)) {
		var r evidence.Record
		if json.Unmarshal([]byte(line), &r) == nil && strings.Contains(r.Path, "xyzzy") {
			forbidden = append(forbidden, string(r.ItemID), string(r.SHA256), string(r.SHA1), string(r.MD5), string(r.TextSHA256))
		}
	}
	var served strings.Builder
	must(t, fs.WalkDir(os.DirFS(path("served")), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path("served/" + name))
		served.WriteString(strings.ToLower(name + string(data)))
		return err
	}))
	if len(forbidden) != 1+6*5 || !strings.Contains(served.String(), "open-subject") {
		t.Fatalf("the test found %d values to look for, or not the produced mail", len(forbidden))
	}
	for _, value := range forbidden {
		if strings.Contains(served.String(), value) {
			t.Errorf("%q is served", value)
		}
	}
}
