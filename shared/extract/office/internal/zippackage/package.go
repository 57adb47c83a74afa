// Package zippackage reads a document that is stored as the members of a ZIP, and
// accounts for each of them: what the reader does not take becomes a child.
package zippackage

import (
	"bytes"
	"io"
	"strings"

	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/extract/archive/zipdir"
	"custody/shared/extract/office/internal/xmlscan"
)

// A ZIP past these limits is no document, and is left to the ZIP reader.
const (
	maxParts = 100_000
	maxNames = 16 << 20
)

// A Part is one file of a Package.
type Part = zipdir.Member

// A Package is a document's ZIP directory.
type Package struct {
	Parts  []*Part
	byName map[string]*Part
	// pieces lists, under its first piece, all the pieces of a part that is stored in several.
	pieces map[*Part][]*Part
	damage error
}

var errNoPackage = &evidence.Fault{Code: evidence.Corrupt, Detail: "The file is not a ZIP package."}

// Is reports whether head begins as a package does.
func Is(head []byte) bool { return bytes.HasPrefix(head, []byte("PK")) }

// Open returns in's package, which is parsed once for each Input.
func Open(in *extract.Input) (*Package, error) {
	if !Is(in.Head) {
		return nil, errNoPackage
	}
	return extract.Once(in, open)
}

func open(in *extract.Input) (*Package, error) {
	archive, err := zipdir.Open(in)
	if err != nil {
		return nil, err
	}
	p := &Package{byName: map[string]*Part{}, pieces: map[*Part][]*Part{}}
	names := 0
	for part := range archive.Members() {
		names += len(part.Name)
		if names > maxNames || len(p.Parts) == maxParts {
			return nil, evidence.Limit.Faultf("The package has too many parts.")
		}
		if !part.IsDir() {
			p.Parts = append(p.Parts, part)
			if p.Find(part.Name) == nil {
				p.byName[key(part.Name)] = part
			}
		}
	}
	p.damage = archive.Damage()
	p.joinPieces()
	return p, nil
}

func key(name string) string { return strings.ToLower(strings.TrimPrefix(name, "/")) }

// Find returns the first part of that name, in any case, or nil.
func (p *Package) Find(name string) *Part { return p.byName[key(name)] }

// Broken reports whether the ZIP's own structure is damaged.
func (p *Package) Broken() bool { return p.damage != nil }

// Peek scans as much of a part as can be read, without accounting for it or reporting damage.
func (p *Package) Peek(part *Part, read func(*xmlscan.Scanner)) {
	if part == nil || part.Encrypted() {
		return
	}
	if stream, err := p.open(part); err == nil {
		defer stream.Close()
		_ = xmlscan.Scan(stream, read)
	}
}

// Head returns as much of a part's first limit bytes as can be read, for Sniff.
func (p *Package) Head(part *Part, limit int64) []byte {
	if part == nil || part.Encrypted() {
		return nil
	}
	stream, err := p.open(part)
	if err != nil {
		return nil
	}
	defer stream.Close()
	head, _ := io.ReadAll(io.LimitReader(stream, limit)) // Reading reports the damage.
	return head
}
