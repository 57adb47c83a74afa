// Package check is the other side's verifier of a receipt, a production or an opening.
// It needs only the folder and the matter's public key, and imports nothing that writes one.
package check

import (
	"context"
	"fmt"

	"custody/shared/audit/seal"
	"custody/shared/evidence"
	"custody/shared/internal/disksort"
	"custody/shared/internal/sidecar"
	"custody/shared/proof/census"
)

// Options says what to check a proof against.
type Options struct {
	Key seal.Key
	// Since, unless it is empty, is the folder of an earlier proof, all of whose items
	// must still be accounted for.
	Since string
	// Asked, unless it is nil, names the lines that an opening must reveal.
	Asked *census.Request
	// Bates, unless it is empty, is a page whose document is traced back to its receipt.
	Bates string
	// ProofOnly leaves out a production's own files, for a caller that has only its proof.
	ProofOnly bool
	// Scratch is a folder for temporary files, or empty for the system's.
	Scratch string

	// Problem, unless it is nil, gets each problem as one printable line.
	Problem func(string)
	// Change, unless it is nil, gets each line that is new or different since the earlier proof.
	Change func(Change) error
	// Line, unless it is nil, gets each line in order of token, with what the proof reveals of it.
	Line func(census.Line, Revealed) error
	// File, unless it is nil, gets each file that a production lists, in the order of the list.
	File func(census.File) error
}

// Revealed is what a proof shows of an item beyond its line. Either part may be empty.
type Revealed struct {
	Record *census.Record
	Native evidence.Digest
}

// A Change is a line as it was and as it is. Before is empty for a new item.
type Change struct{ Before, After census.Line }

// A Result is what was found. Nothing in it is to be relied on unless Problems is 0.
type Result struct {
	Problems      int64
	FirstProblems []string

	// Key is the key that it was checked against, and Digest the SHA-256 of its header.
	Key    string
	Header census.Header
	Digest evidence.Digest

	// Received counts the uploaded files by their integrity, and Found the items inside them.
	Received map[evidence.Integrity]int64
	Found    int64
	// Parents counts the items that hold others.
	Parents      int64
	Dispositions map[census.Disposition]int64

	// Production, Since and Chain are nil unless they apply.
	Production *Production
	Since      *Comparison
	Chain      *Chain
	// Opened counts the lines that were opened, and FirstOpened has the first of them.
	Opened      int64
	FirstOpened []OpenedLine
	// NotHeld lists the digests and Message-IDs of Options.Asked that no opened line has.
	NotHeld []string

	Sidecars sidecar.List
}

// An OpenedLine is a line with the record that it commits to.
type OpenedLine struct {
	census.Line
	Record census.Record
	// Earlier holds the records that earlier proofs committed to, where they differ.
	Earlier []census.Record
}

// kept bounds the problems and the opened lines that a Result holds.
const kept = 1000

type checker struct {
	Options
	result Result
	// byToken brings together all that is said about each token: see addFact.
	byToken *disksort.Sorter
	// traced is a file of the document that Options.Bates names.
	traced *census.File
}

func (c *checker) problem(format string, args ...any) {
	line := evidence.Printable(fmt.Sprintf(format, args...))
	c.result.Problems++
	if len(c.result.FirstProblems) < kept {
		c.result.FirstProblems = append(c.result.FirstProblems, line)
	}
	if c.Problem != nil {
		c.Problem(line)
	}
}

// Folder checks the receipt, production or opening in dir. Damage is counted in the
// Result, and checking goes on past it where it can. An error means that there is no verdict.
func Folder(ctx context.Context, dir string, options Options) (*Result, error) {
	c := &checker{Options: options, byToken: disksort.New(options.Scratch)}
	defer c.byToken.Close()
	c.result.Key = options.Key.String()
	c.result.Received = map[evidence.Integrity]int64{}
	c.result.Dispositions = map[census.Disposition]int64{}

	current, err := c.openProof(dir, "")
	if err != nil {
		return nil, err
	}
	if current.header == nil {
		return &c.result, nil
	}
	c.result.Header = *current.header
	c.result.Digest = current.digest
	if err := c.checkUsage(current); err != nil {
		return nil, err
	}
	if err := c.readAll(ctx, current); err != nil {
		return nil, err
	}
	if err := c.checkTokens(ctx); err != nil {
		return nil, err
	}
	c.checkAsked()
	if c.Bates != "" && c.result.Problems == 0 {
		if c.result.Chain, err = c.trace(); err != nil {
			return nil, err
		}
	}
	return &c.result, nil
}

func (c *checker) checkUsage(p *proofFolder) error {
	switch {
	case c.Bates != "" && p.header.Type != census.ProductionType:
		return fmt.Errorf("only a production has Bates numbers, and %s is a matter's %s", p.dir, p.header.Type)
	case c.Asked != nil && p.header.Type != census.OpeningType:
		return fmt.Errorf("only an opening answers a list of lines, and %s is a matter's %s", p.dir, p.header.Type)
	}
	return nil
}

// readAll checks each file by itself, and sorts what they say about tokens.
func (c *checker) readAll(ctx context.Context, current *proofFolder) error {
	c.checkNames(current)
	if err := c.readCensus(ctx, current, lineFact); err != nil {
		return err
	}
	if c.Since != "" {
		if err := c.readEarlier(ctx, current); err != nil {
			return err
		}
	}
	switch {
	case current.header.Type == census.ProductionType:
		return c.checkProduction(ctx, current)
	case current.top != "" && !c.ProofOnly:
		c.problem("%s/ holds a matter's %s, which vouches for none of the files beside it", census.Folder, current.header.Type)
	case current.header.Type == census.OpeningType:
		return c.readOpened(ctx, current)
	}
	return nil
}

func (c *checker) checkAsked() {
	if c.Asked == nil {
		return
	}
	for _, name := range c.Asked.Unanswered() {
		if census.Token(name).Valid() {
			c.problem("line %s was asked for, and is not opened", name)
		} else {
			c.result.NotHeld = append(c.result.NotHeld, name)
		}
	}
}
