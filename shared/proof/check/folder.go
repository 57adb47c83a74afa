package check

import (
	"bufio"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"custody/shared/audit/seal"
	"custody/shared/evidence"
	"custody/shared/internal/filesys"
	"custody/shared/internal/sidecar"
	"custody/shared/proof/census"
)

// IsProof reports whether dir is a receipt, an opening or a production, whole or damaged.
func IsProof(dir string) bool {
	return hasProofFiles(dir) || hasProofFiles(filepath.Join(dir, census.Folder))
}

func hasProofFiles(dir string) bool {
	return slices.ContainsFunc(census.Files(), func(name string) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return err == nil
	})
}

// A proofFolder is where one proof's own files are.
type proofFolder struct {
	dir string
	// top is the production's folder, or empty if the proof stands alone.
	top string
	// label goes before a file's name in a problem.
	label string
	// header is nil unless the key vouches for it.
	header *census.Header
	digest evidence.Digest
}

// openProof finds a proof and checks its signature. A production may be named by its
// own folder or by its proof's.
func (c *checker) openProof(dir, label string) (*proofFolder, error) {
	p := &proofFolder{dir: dir, label: label}
	inner := filepath.Join(dir, census.Folder)
	switch {
	case hasProofFiles(inner):
		p.dir = inner
		p.top = dir
		p.label += census.Folder + "/"
	case !hasProofFiles(dir):
		if _, err := os.Stat(dir); err != nil {
			return nil, err
		}
		return nil, fmt.Errorf("%s is not a receipt, a production or an opening: it has no %s", dir, census.SignatureFile)
	}
	signed, err := c.checkSignature(p)
	if err != nil || signed == nil {
		return p, err
	}
	c.readHeader(p, signed)
	if p.header != nil && p.header.Type == census.ProductionType && p.top == "" {
		absolute, err := filepath.Abs(dir)
		if err != nil {
			return nil, err
		}
		if filepath.Base(absolute) == census.Folder {
			p.top = filepath.Dir(absolute)
		}
	}
	return p, nil
}

// open reports why a file of the proof cannot be read, and then returns nil.
func (c *checker) open(p *proofFolder, name string) *os.File {
	path := filepath.Join(p.dir, name)
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		c.problem("%s%s: it is missing", p.label, name)
		return nil
	case err == nil && !filesys.TypeOf(info).IsRegular():
		c.problem("%s%s: it is not a plain file", p.label, name)
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		c.problem("%s%s: it cannot be read: %v", p.label, name, err)
		return nil
	}
	return file
}

func (c *checker) read(p *proofFolder, name string, limit int64) ([]byte, bool) {
	file := c.open(p, name)
	if file == nil {
		return nil, false
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, limit+1))
	switch {
	case err != nil:
		c.problem("%s%s: it cannot be read: %v", p.label, name, err)
	case int64(len(data)) > limit:
		c.problem("%s%s: it is far larger than it should be", p.label, name)
	default:
		return data, true
	}
	return nil, false
}

// checkSignature returns nil unless the key signed the proof.
func (c *checker) checkSignature(p *proofFolder) (*census.Signed, error) {
	note, ok := c.read(p, census.SignatureFile, seal.MaxNote)
	if !ok {
		return nil, nil
	}
	if err := c.Key.Check(note); err != nil {
		c.problem("%s%s: %v", p.label, census.SignatureFile, err)
		return nil, nil
	}
	signed, ok := census.ParseSigned(seal.NoteLines(note))
	switch {
	case !ok:
		c.problem("%s%s: it is not the signature of a proof", p.label, census.SignatureFile)
	case signed.Format > census.Format:
		return nil, &evidence.NewerFormat{What: "proof", Found: signed.Format, Known: census.Format}
	case signed.Origin != c.Key.Origin():
		c.problem("%s%s: it is about the matter %q, and the key is for %q", p.label, census.SignatureFile, signed.Origin, c.Key.Origin())
	default:
		return &signed, nil
	}
	return nil, nil
}

// maxHeader is room for more than 100,000 earlier proofs.
const maxHeader = 8 << 20

func (c *checker) readHeader(p *proofFolder, signed *census.Signed) {
	data, ok := c.read(p, census.HeaderFile, maxHeader)
	if !ok {
		return
	}
	p.digest = evidence.SumSHA256(data)
	header := new(census.Header)
	err := census.Decode(data, header)
	switch {
	case p.digest != signed.Header:
		c.problem("%s%s: it was altered, and is not the header that was signed", p.label, census.HeaderFile)
	case err != nil:
		c.problem("%s%s: it cannot be read: %v", p.label, census.HeaderFile, err)
	case header.Format != signed.Format || header.Origin != signed.Origin:
		c.problem("%s%s: it does not give the format and origin that %s does", p.label, census.HeaderFile, census.SignatureFile)
	case !slices.Contains([]census.Type{census.ReceiptType, census.ProductionType, census.OpeningType}, header.Type):
		c.problem("%s%s: %.40q is not a type of proof", p.label, census.HeaderFile, header.Type)
	default:
		p.header = header
	}
}

// checkNames finds whatever has been added among the proof's own files.
func (c *checker) checkNames(p *proofFolder) {
	expected := []string{census.SignatureFile, census.HeaderFile, census.CensusFile}
	switch p.header.Type {
	case census.ProductionType:
		expected = append(expected, census.FilesFile)
	case census.OpeningType:
		expected = append(expected, census.OpenedFile)
	}
	entries, err := os.ReadDir(p.dir)
	if err != nil {
		c.problem("%s cannot be listed: %v", p.dir, err)
	}
	for _, entry := range entries {
		switch {
		case slices.Contains(expected, entry.Name()):
		case filesys.Type(entry).IsRegular() && sidecar.Is(entry.Name()):
			c.result.Sidecars.Add(p.label + entry.Name())
		default:
			c.problem("%s%s: it was added, and is no part of the proof", p.label, entry.Name())
		}
	}
}

// maxLine leaves room for an opened item's path, which has no fixed limit.
const maxLine = 16 << 20

// eachLine gives each line of a file to use, with its number, and then checks the digest
// of the very bytes that it read.
func (c *checker) eachLine(ctx context.Context, p *proofFolder, name string, want evidence.Digest, use func(int64, []byte) error) error {
	file := c.open(p, name)
	if file == nil {
		return nil
	}
	defer file.Close()
	sum := sha256.New()
	scanner := bufio.NewScanner(io.TeeReader(file, sum))
	scanner.Buffer(make([]byte, 64<<10), maxLine)
	for number := int64(1); scanner.Scan(); number++ {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := use(number, scanner.Bytes()); err != nil {
			return err
		}
	}
	if err := scanner.Err(); err != nil {
		c.problem("%s%s: it cannot be read: %v", p.label, name, err)
	} else if got := evidence.DigestOf(sum); got != want {
		c.problem("%s%s: it was altered, or saved again by a program: its SHA-256 is %s, and the signed header has %s", p.label, name, got, want)
	}
	return nil
}
