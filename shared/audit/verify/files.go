package verify

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"custody/shared/audit/derive"
	"custody/shared/audit/seal"
	"custody/shared/evidence"
	"custody/shared/internal/filesys"
	"custody/shared/internal/sidecar"
	"custody/shared/meter"
)

func required() []string { return append(derive.SingleFiles(), derive.IndexFile, derive.SignatureFile) }

// IsExport reports whether dir is an export, whole or damaged.
func IsExport(dir string) bool {
	top, _ := os.ReadDir(dir)
	return slices.ContainsFunc(top, func(entry fs.DirEntry) bool { return derive.IsExportFile(entry.Name()) })
}

// list finds the export's files. No name from inside a file is ever opened.
func (c *checker) list() error {
	if _, err := os.ReadDir(c.dir); err != nil {
		return fmt.Errorf("reading the export: %w", err)
	}
	if !IsExport(c.dir) {
		return fmt.Errorf("%s is not an export: it has no %s or %s; nor does it hold a proof; "+
			"name a folder that `custody export`, `prove` or `produce` wrote",
			c.dir, derive.SignatureFile, derive.FormatFile)
	}
	err := fs.WalkDir(os.DirFS(c.dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			c.problem("%s: it cannot be read: %v", name, err)
		case filesys.Type(entry).IsRegular() && sidecar.Is(name):
			c.Sidecars.Add(name)
		case filesys.Type(entry).IsRegular():
			c.names = append(c.names, name)
		case !entry.IsDir():
			c.problem("%s: it is a link or a device, and an export holds only plain files", name)
		}
		return nil
	})
	slices.Sort(c.names)
	if c.Problems == 0 && slices.Equal(c.names, []string{seal.CheckpointFile}) {
		return fmt.Errorf("%s holds only a checkpoint, as an automatic export does once a later one has replaced it; "+
			"verify the newest export, and give this folder to --since", c.dir)
	}
	return err
}

func (c *checker) has(name string) bool {
	_, found := slices.BinarySearch(c.names, name)
	return found
}

// parts lists the numbered files under a folder.
func (c *checker) parts(folder string) []string {
	return slices.DeleteFunc(slices.Clone(c.names), func(name string) bool {
		return !strings.HasPrefix(name, folder) || !derive.Numbered(name)
	})
}

// open returns nil for a file that is absent, which checkFiles reports, or that
// cannot be read, which it reports itself.
func (c *checker) open(name string) *os.File {
	if !c.has(name) {
		return nil
	}
	file, err := os.Open(filepath.Join(c.dir, filepath.FromSlash(name)))
	if err != nil {
		c.problem("%s: it cannot be read: %v", name, err)
		return nil
	}
	return file
}

func (c *checker) read(name string, limit int64) ([]byte, bool) {
	file := c.open(name)
	if file == nil {
		return nil, false
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, limit+1))
	if err != nil {
		c.problem("%s: it cannot be read: %v", name, err)
	} else if int64(len(data)) > limit {
		c.problem("%s: it is far larger than it should be", name)
	}
	return data, err == nil && int64(len(data)) <= limit
}

// lines yields a file's lines, and reports what cuts them short.
func (c *checker) lines(name string) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		file := c.open(name)
		if file == nil {
			return
		}
		defer file.Close()
		for line, err := range seal.Lines(file) {
			if err != nil {
				c.problem("%s: %v", name, err)
			}
			if err != nil || !yield(line) {
				return
			}
		}
	}
}

// checkSignature returns what the index's signature says, or nil if that cannot be read.
func (c *checker) checkSignature() (*derive.Statement, error) {
	signed, ok := c.read(derive.SignatureFile, seal.MaxNote)
	if !ok {
		return nil, nil
	}
	statement, ok := derive.ParseStatement(signed)
	if !ok {
		c.problem("%s: it is not the signature of an export's index", derive.SignatureFile)
		return nil, nil
	}
	// A newer format counts only if it is signed, or a forger could escape a verdict by claiming one.
	if c.checkSigned(derive.SignatureFile, signed, statement.Origin) && statement.Format > evidence.Format {
		return nil, &evidence.NewerFormat{What: "export", Found: statement.Format, Known: evidence.Format}
	}
	c.format = min(max(statement.Format, 1), evidence.Format)
	if data, ok := c.read(derive.FormatFile, seal.MaxNote); ok {
		var header derive.Header
		if json.Unmarshal(data, &header) != nil || header.Format != statement.Format || header.Origin != statement.Origin {
			c.problem("%s: it does not give the format and origin that %s does", derive.FormatFile, derive.SignatureFile)
		}
		c.Release = header.Release
	}
	return &statement, nil
}

// maxIndex is room for 150,000 files, and so for billions of items.
const maxIndex = 16 << 20

func (c *checker) readIndex(statement *derive.Statement) map[string]evidence.Digest {
	data, ok := c.read(derive.IndexFile, maxIndex)
	if !ok {
		return nil
	}
	if statement != nil && statement.Index != evidence.SumSHA256(data) {
		c.problem("%s: it was altered, and is not the index that was signed", derive.IndexFile)
	}
	index := map[string]evidence.Digest{}
	number := 0
	for line := range strings.Lines(string(data)) {
		number++
		digest, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "  ")
		if _, repeated := index[name]; repeated || len(digest) != 2*sha256.Size || name == "" {
			c.problem("%s: line %d is unreadable, or repeats a name", derive.IndexFile, number)
		} else {
			index[name] = evidence.Digest(digest)
		}
	}
	return index
}

func (c *checker) checkFiles(ctx context.Context, statement *derive.Statement) error {
	index := c.readIndex(statement)
	expected := slices.AppendSeq(required(), maps.Keys(index))
	expected = append(expected, derive.LogFolder+"000000.jsonl", derive.ItemsFolder+"000000.parquet", derive.EventsFolder+"000000.parquet")
	slices.Sort(expected)
	for _, name := range slices.Compact(expected) {
		if name == derive.SignatureFile && !c.has(name) {
			c.problem("%s: it is missing, so the export was interrupted or its signature was removed", name)
		} else if !c.has(name) {
			c.problem("%s: it is missing", name)
		}
	}
	step := meter.Start(ctx, "Hashing the export", "files", int64(len(c.names)))
	defer step.End()
	for _, name := range c.names {
		if err := ctx.Err(); err != nil {
			return err
		}
		c.Files++
		want, indexed := index[name]
		switch {
		case name == derive.IndexFile || name == derive.SignatureFile:
		case !derive.IsExportFile(name):
			c.problem("%s: it was added, and is no part of an export", name)
		case index == nil:
		case !indexed:
			c.problem("%s: it was added, and is not in the signed index", name)
		default:
			c.checkDigest(name, want)
		}
		step.Add()
	}
	return nil
}

func (c *checker) checkDigest(name string, want evidence.Digest) {
	file := c.open(name)
	if file == nil {
		return
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		c.problem("%s: it cannot be read: %v", name, err)
	} else if got := hex.EncodeToString(hash.Sum(nil)); got != string(want) {
		c.problem("%s: it was altered or swapped: its SHA-256 is %s, and the index has %s", name, got, want)
	}
}
