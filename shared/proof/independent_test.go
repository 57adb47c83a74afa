package proof_test

// This file follows "Verifying" in docs/expert/proof-format.md, and imports the standard library
// alone. The other tests require it to reach the same verdict as package check.

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base32"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

type plainLine struct {
	parent, integrity, disposition, commitment string
	depth, children                            int
}

type plainProof struct {
	Type     string   `json:"type"`
	Earlier  []string `json:"earlier"`
	Lines    int      `json:"lines"`
	Census   string   `json:"census_sha256"`
	Files    string   `json:"files_sha256"`
	Opened   string   `json:"opened_sha256"`
	digest   string
	lines    map[string]plainLine
	own, top map[string][]byte
}

type plainOpening struct {
	ContentSalt string `json:"content_salt"`
	RecordSalt  string `json:"record_salt"`
	Record      struct {
		ItemID                              string `json:"item_id"`
		MessageID                           string `json:"message_id"`
		Collection, Path, SHA256, SHA1, MD5 string
		Size                                int
	}
}

func hexSum(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

func fieldHash(fields ...string) string {
	sum := sha256.New()
	for _, field := range fields {
		sum.Write(binary.BigEndian.AppendUint64(nil, uint64(len(field))))
		sum.Write([]byte(field))
	}
	return strings.ToLower(strings.TrimRight(base32.StdEncoding.EncodeToString(sum.Sum(nil)), "="))
}

func (o plainOpening) commitment(token string) string {
	r := o.Record
	size := strconv.Itoa(r.Size)
	record := fieldHash("record", token, o.RecordSalt, r.ItemID, r.Collection, r.Path, size, r.SHA256, r.SHA1, r.MD5, r.MessageID)
	return fieldHash("line", fieldHash("content", token, o.ContentSalt, r.SHA256), record)
}

// verifyIndependently returns the number of lines with each disposition.
func verifyIndependently(dir, key, since string) (map[string]int64, error) {
	p, err := readPlainProof(dir, key)
	if err != nil {
		return nil, err
	}
	earlier := &plainProof{}
	if since != "" {
		if earlier, err = readPlainProof(since, key); err != nil {
			return nil, err
		}
		if err := p.checkSince(earlier); err != nil {
			return nil, err
		}
	}
	counts := map[string]int64{}
	for _, line := range p.lines {
		counts[line.disposition]++
	}
	return counts, errors.Join(p.checkNames(), p.checkTree(), p.checkFiles(), p.checkOpened(earlier))
}

func readPlainProof(dir, key string) (*plainProof, error) {
	p := &plainProof{own: map[string][]byte{}, top: map[string][]byte{}}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || path.Base(name) == ".DS_Store" {
			return err
		}
		data, err := fs.ReadFile(os.DirFS(dir), name)
		if inner, ok := strings.CutPrefix(name, "proof/"); ok {
			p.own[inner] = data
		} else {
			p.top[name] = data
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if len(p.own) == 0 {
		p.own = p.top
		p.top = nil
	}
	if err := p.checkSignature(key); err != nil {
		return nil, err
	}
	if err := json.Unmarshal(p.own["proof.json"], p); err != nil {
		return nil, err
	}
	return p, p.readCensus()
}

// checkSignature is step 1.
func (p *plainProof) checkSignature(key string) error {
	parts := strings.SplitN(key, "+", 3)
	public, err := base64.StdEncoding.DecodeString(parts[2])
	if err != nil {
		return err
	}
	p.digest = hexSum(p.own["proof.json"])
	text := "custody proof 1\n" + parts[0] + "\n" + p.digest + "\n"
	encoded, ok := strings.CutPrefix(string(p.own["proof.sig"]), text+"\n— "+parts[0]+" ")
	signature, err := base64.StdEncoding.DecodeString(strings.TrimSpace(encoded))
	if !ok || err != nil || len(signature) != 68 || !ed25519.Verify(public[1:], []byte(text), signature[4:]) {
		return errors.New("step 1: the key did not sign this header")
	}
	return nil
}

// checkNames is step 2.
func (p *plainProof) checkNames() error {
	want := map[string][]string{
		"receipt":    {"census.csv", "proof.json", "proof.sig"},
		"production": {"census.csv", "files.jsonl", "proof.json", "proof.sig"},
		"opening":    {"census.csv", "opened.jsonl", "proof.json", "proof.sig"},
	}
	switch {
	case !slices.Equal(slices.Sorted(maps.Keys(p.own)), want[p.Type]) || p.top != nil && p.Type != "production":
		return errors.New("step 2: the folder does not have the files of its type")
	case p.Type == "production" && hexSum(p.own["files.jsonl"]) != p.Files, p.Type == "opening" && hexSum(p.own["opened.jsonl"]) != p.Opened:
		return errors.New("step 2: a list does not have its digest")
	}
	return nil
}

// readCensus is step 3.
func (p *plainProof) readCensus() error {
	known := strings.Fields(`produced redacted withheld not_produced duplicate system_file outside_dates undated no_hit filtered
		covered inline_picture container exception withdrawn superseded not_delivered missing list_corrected`)
	rows := strings.Fields(string(p.own["census.csv"]))
	if hexSum(p.own["census.csv"]) != p.Census || len(rows) != p.Lines+1 {
		return errors.New("step 3: the census is not the header's")
	}
	p.lines = map[string]plainLine{}
	previous := ""
	for _, row := range rows[1:] {
		f := strings.Split(row, ",")
		if len(f) != 8 || f[0] <= previous || !slices.Contains(known, f[6]) {
			return fmt.Errorf("step 3: %s", row)
		}
		previous = f[0]
		depth, depthErr := strconv.Atoi(f[2])
		children, childrenErr := strconv.Atoi(f[3])
		if err := errors.Join(depthErr, childrenErr); err != nil {
			return err
		}
		p.lines[f[0]] = plainLine{parent: f[1], depth: depth, children: children, integrity: f[5], disposition: f[6], commitment: f[7]}
	}
	return nil
}

// checkTree is steps 4 and 5.
func (p *plainProof) checkTree() error {
	children := map[string]int{}
	for token, line := range p.lines {
		children[line.parent]++
		if line.parent == "" && line.depth == 0 {
			continue
		}
		parent, found := p.lines[line.parent]
		setAside := line.disposition == "superseded" || line.disposition == "withdrawn"
		if !found || line.depth != parent.depth+1 || line.integrity != parent.integrity && !setAside {
			return fmt.Errorf("step 4: %s", token)
		}
	}
	for token, line := range p.lines {
		if children[token] != line.children {
			return fmt.Errorf("step 5: %s", token)
		}
	}
	return nil
}

var placeOfRole = map[string]*regexp.Regexp{
	"image":     regexp.MustCompile(`^IMAGES/.*\.(pdf|tif|jpg)$`),
	"text":      regexp.MustCompile(`^TEXT/.*\.txt$`),
	"native":    regexp.MustCompile(`^NATIVES/`),
	"load_file": regexp.MustCompile(`^[^/]*\.(dat|opt)$`),
}

// checkFiles is steps 6 and 7.
func (p *plainProof) checkFiles() error {
	unlisted := maps.Clone(p.top)
	for text := range bytes.Lines(p.own["files.jsonl"]) {
		var file struct {
			Path, SHA256, Role, Token, Disposition string
			Native                                 map[string]string
		}
		if err := json.Unmarshal(text, &file); err != nil {
			return err
		}
		data, present := unlisted[file.Path]
		delete(unlisted, file.Path)
		line, found := p.lines[file.Token]
		content := fieldHash("content", file.Token, file.Native["content_salt"], hexSum(data))
		switch {
		case !present || hexSum(data) != file.SHA256:
			return fmt.Errorf("step 6: %s is absent or altered", file.Path)
		case placeOfRole[file.Role] == nil || !placeOfRole[file.Role].MatchString(file.Path):
			return fmt.Errorf("step 6: %s cannot have its role", file.Path)
		case file.Role == "load_file" && file.Token+file.Disposition != "":
			return fmt.Errorf("step 6: the load file %s is said to be of a document", file.Path)
		case file.Role != "load_file" && !found, file.Disposition != "" && file.Disposition != line.disposition:
			return fmt.Errorf("step 6: %s does not fit its line", file.Path)
		case file.Role == "native" && fieldHash("line", content, file.Native["record_hash"]) != line.commitment:
			return fmt.Errorf("step 7: %s", file.Path)
		}
	}
	if len(unlisted) > 0 {
		return errors.New("step 6: a file was added")
	}
	return nil
}

// checkOpened is step 8, and the last part of step 9.
func (p *plainProof) checkOpened(earlier *plainProof) error {
	for text := range bytes.Lines(p.own["opened.jsonl"]) {
		var opened struct {
			Token string
			plainOpening
			Earlier []plainOpening
		}
		if err := json.Unmarshal(text, &opened); err != nil {
			return err
		}
		now := p.lines[opened.Token].commitment
		if opened.commitment(opened.Token) != now {
			return fmt.Errorf("step 8: %s", opened.Token)
		}
		then, existed := earlier.lines[opened.Token]
		opensThen := func(o plainOpening) bool {
			same := o.Record.ItemID == opened.Record.ItemID && o.Record.Collection == opened.Record.Collection
			return same && o.commitment(opened.Token) == then.commitment
		}
		if existed && then.commitment != now && !slices.ContainsFunc(opened.Earlier, opensThen) {
			return fmt.Errorf("step 9: the earlier commitment of %s is not opened", opened.Token)
		}
	}
	return nil
}

// checkSince is step 9.
func (p *plainProof) checkSince(earlier *plainProof) error {
	chain := strings.Join(append(p.Earlier, p.digest), " ")
	if !strings.HasPrefix(chain, strings.Join(append(earlier.Earlier, earlier.digest), " ")) {
		return errors.New("step 9: it does not follow from the earlier proof")
	}
	neverCame := func(line plainLine) bool {
		return line.disposition == "missing" || line.disposition == "list_corrected"
	}
	for token, before := range earlier.lines {
		after, found := p.lines[token]
		if !found || after.parent != before.parent || neverCame(after) && !neverCame(before) {
			return fmt.Errorf("step 9: %s", token)
		}
	}
	return nil
}
