package verify_test

// This verifier follows docs/expert/log-format.md step by step, with the standard
// library alone. It shares no code with the product, so it fails if the two part.

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"custody/shared/evidence"
)

func openNote(key string, note []byte) ([]string, error) {
	fields := strings.SplitN(strings.TrimSpace(key), "+", 3)
	origin := fields[0]
	public, _ := base64.StdEncoding.DecodeString(fields[2])
	id := sha256.Sum256(append([]byte(origin+"\n"), public...))
	text, signatures, _ := strings.Cut(string(note), "\n\n")
	for line := range strings.Lines(signatures) {
		encoded, ours := strings.CutPrefix(strings.TrimSuffix(line, "\n"), "\u2014 "+origin+" ")
		raw, _ := base64.StdEncoding.DecodeString(encoded)
		if ours && len(raw) == 68 && bytes.Equal(raw[:4], id[:4]) && ed25519.Verify(public[1:], []byte(text+"\n"), raw[4:]) {
			return strings.Split(text, "\n"), nil
		}
	}
	return nil, errors.New("no good signature")
}

func treeHash(entries []string) [32]byte {
	switch len(entries) {
	case 0:
		return sha256.Sum256(nil)
	case 1:
		return sha256.Sum256([]byte("\x00" + entries[0]))
	}
	k := 1
	for 2*k < len(entries) {
		k *= 2
	}
	left := treeHash(entries[:k])
	right := treeHash(entries[k:])
	return sha256.Sum256(slices.Concat([]byte{1}, left[:], right[:]))
}

func independentLog(export fs.FS, key string) (entries []string, err error) {
	files := map[string][]byte{}
	if err := fs.WalkDir(export, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name], err = fs.ReadFile(export, name)
		}
		return err
	}); err != nil {
		return nil, err
	}
	var index string
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if name != "index.sha256" && name != "index.sig" {
			index += fmt.Sprintf("%x  %s\n", sha256.Sum256(files[name]), name)
		}
		for line := range strings.Lines(string(files[name])) {
			if strings.HasPrefix(name, "log/") {
				entries = append(entries, strings.TrimSuffix(line, "\n"))
			}
		}
	}
	origin, _, _ := strings.Cut(key, "+")
	size := fmt.Sprint(len(entries))
	root := treeHash(entries)
	for _, want := range [][]string{
		{"index.sig", "custody export 2", origin, size, fmt.Sprintf("%x", sha256.Sum256([]byte(index)))},
		{"checkpoint", origin, size, base64.StdEncoding.EncodeToString(root[:])},
	} {
		name := want[0]
		want = want[1:]
		if lines, err := openNote(key, files[name]); err != nil || !slices.Equal(lines, want) || index != string(files["index.sha256"]) {
			return nil, fmt.Errorf("%s says %q, not %q: %w", name, lines, want, err)
		}
	}
	return entries, nil
}

type plainRecord struct {
	Parent     string `json:"parent_id"`
	Digest     string `json:"children_digest"`
	Path       string
	Status     string
	Children   int
	Generation int
}

func independentVerify(export fs.FS, key string) (paths []string, err error) {
	entries, err := independentLog(export, key)
	if err != nil {
		return nil, err
	}
	events := map[string]map[int]string{}
	last := map[string]int{}
	items := map[string]*plainRecord{}
	for _, entry := range entries {
		var event struct {
			Subject string
			Seq     int
			Record  *plainRecord
		}
		if err := json.Unmarshal([]byte(entry), &event); err != nil {
			return nil, err
		}
		if events[event.Subject] == nil {
			events[event.Subject] = map[int]string{}
		}
		if earlier, repeated := events[event.Subject][event.Seq]; repeated && earlier != entry {
			return nil, errors.New("a conflict")
		}
		events[event.Subject][event.Seq] = entry
		if event.Seq > last[event.Subject] {
			last[event.Subject], items[event.Subject] = event.Seq, event.Record
		}
	}
	for id, item := range items {
		if len(events[id]) != last[id] {
			return nil, errors.New("a gap")
		}
		if item == nil {
			continue
		}
		var xor [32]byte
		count := 0
		for childID, child := range items {
			if child != nil && child.Parent == id && child.Generation == item.Generation {
				count++
				for i, b := range sha256.Sum256([]byte(childID)) {
					xor[i] ^= b
				}
			}
		}
		if item.Status == "extracted" && (count != item.Children || count > 0 && fmt.Sprintf("%x", xor) != item.Digest) {
			return nil, errors.New("other children")
		}
		paths = append(paths, item.Path)
	}
	slices.Sort(paths)
	return paths, nil
}

func TestAVerifierWrittenFromTheDocs(t *testing.T) {
	s := newScene(t)
	paths, err := independentVerify(os.DirFS(s.dir), s.Key().String())
	if want := []string{"dead.txt", "x.zip", "x.zip/first", "x.zip/second", "x.zip/third"}; err != nil || !slices.Equal(paths, want) {
		t.Fatal(paths, err)
	}
	for says, damage := range map[string]func(*scene){
		"index.sig says":  func(s *scene) { s.write("extra", "") },
		"checkpoint says": func(s *scene) { s.editLog(replacing("reset", "fine!")); s.signIndex(evidence.Format) },
		"a gap":           func(s *scene) { s.forgeLog(dropping(`"path":"x.zip"`)) },
		"other children":  func(s *scene) { s.forgeLog(dropping("x.zip/first")) },
	} {
		s := newScene(t)
		damage(s)
		if _, err := independentVerify(os.DirFS(s.dir), s.Key().String()); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("want %q, got %v", says, err)
		}
	}
}
