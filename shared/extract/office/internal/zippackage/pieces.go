package zippackage

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"custody/shared/evidence"
)

// joinPieces makes each interleaved part (ECMA-376 Part 2, 7.2.4) findable under its own name.
// Printer drivers store the parts of an XPS file so: "name/[0].piece", "name/[1].last.piece".
func (p *Package) joinPieces() {
	for _, first := range p.Parts {
		name, ok := strings.CutSuffix(key(first.Name), "/[0].piece")
		if !ok {
			name, ok = strings.CutSuffix(key(first.Name), "/[0].last.piece")
		}
		if !ok || p.byName[name] != nil {
			continue
		}
		p.byName[name] = first
		for i := 0; ; i++ {
			if piece := p.Find(fmt.Sprintf("%s/[%d].piece", name, i)); piece != nil {
				p.pieces[first] = append(p.pieces[first], piece)
				continue
			}
			if last := p.Find(fmt.Sprintf("%s/[%d].last.piece", name, i)); last != nil {
				p.pieces[first] = append(p.pieces[first], last)
			} else if p.damage == nil {
				p.damage = evidence.Corrupt.Faultf("The package has lost a piece of its part %q.", name)
			}
			break
		}
	}
}

// open returns the bytes of a part, with those of its later pieces.
func (p *Package) open(part *Part) (io.ReadCloser, error) {
	stream, err := part.Open()
	if pieces := p.pieces[part]; err == nil && len(pieces) > 1 {
		return &pieceReader{ReadCloser: stream, rest: pieces[1:]}, nil
	}
	return stream, err
}

// A pieceReader keeps one piece open at a time.
type pieceReader struct {
	io.ReadCloser
	rest []*Part
}

func (r *pieceReader) Read(b []byte) (int, error) {
	for {
		n, err := r.ReadCloser.Read(b)
		if !errors.Is(err, io.EOF) || len(r.rest) == 0 {
			return n, err
		}
		next, err := r.rest[0].Open()
		if err != nil {
			return n, err
		}
		r.Close()
		r.ReadCloser = next
		r.rest = r.rest[1:]
		if n > 0 {
			return n, nil
		}
	}
}
