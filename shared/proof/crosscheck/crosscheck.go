// Package crosscheck sets a served proof against a whole export, for a neutral expert.
// It finds what the other side cannot: a census that was false when it was signed.
package crosscheck

import (
	"context"
	"fmt"

	"github.com/dustin/go-humanize/english"

	"custody/shared/audit/derive"
	"custody/shared/audit/seal"
	"custody/shared/evidence"
	"custody/shared/internal/disksort"
	"custody/shared/production/record"
	"custody/shared/proof/census"
	"custody/shared/proof/check"
)

// Options says which key to trust, and where problems go.
type Options struct {
	Key seal.Key
	// Scratch is a folder for temporary files, or empty for the system's.
	Scratch string
	// Problem, unless it is nil, gets each problem as one printable line.
	Problem func(string)
}

// A Result counts what was compared. The proof agrees with the log only if Problems is 0.
type Result struct {
	Problems int64
	Header   census.Header
	// LogSize is how many entries the log had when the census was made.
	LogSize int64
	// Later counts the items that came after that, and Revealed the opened lines and natives.
	Later, Revealed int64
	// Files counts the lines of a production's list of files.
	Files int64
}

// Summary gives the verdict, in lines that each end in a line feed.
func (r *Result) Summary() string {
	if r.Problems > 0 {
		return fmt.Sprintf("Verification FAILED: %s in the proof.\n", english.Plural(int(r.Problems), "problem", ""))
	}
	text := fmt.Sprintf("Proof %d (%s) agrees with the log: it has a line for each item of the first %d entries, %d in all, "+
		"with the place, kind, integrity and disposition on record.\n", r.Header.Number(), r.Header.Type, r.LogSize, r.Header.Lines)
	if r.Files > 0 {
		text += fmt.Sprintf("Its list of %s is the one that the log recorded for %s.\n",
			english.Plural(int(r.Files), "file", ""), r.Header.Volume)
	}
	if r.Revealed > 0 {
		text += fmt.Sprintf("What it reveals of %s is what the log has.\n", english.Plural(int(r.Revealed), "item", ""))
	}
	if r.Later > 0 {
		text += fmt.Sprintf("Not in it: %s that came into the log after it was begun.\n", english.Plural(int(r.Later), "item", ""))
	}
	return text
}

type checker struct {
	Options
	result Result
	// byToken has the served lines beside those that the log gives: see side.
	byToken *disksort.Sorter
	files   fileList
	// produced is the log's record of the production that the proof is of, or nil.
	produced *record.Production
}

func (c *checker) problem(format string, args ...any) {
	c.result.Problems++
	if c.Problem != nil {
		c.Problem(evidence.Printable(fmt.Sprintf(format, args...)))
	}
}

// Folders compares the proof in proofDir with the export in exportDir, which the caller has
// verified with the same key. An error means that there is no verdict.
func Folders(ctx context.Context, exportDir, proofDir string, options Options) (*Result, error) {
	c := &checker{Options: options, byToken: disksort.New(options.Scratch)}
	defer c.byToken.Close()
	c.files.byToken = disksort.New(options.Scratch)
	defer c.files.byToken.Close()
	served, err := check.Folder(ctx, proofDir, check.Options{
		Key: c.Key, Scratch: c.Scratch, ProofOnly: true, Line: c.addServed, File: c.files.addFile,
		Problem: func(line string) { c.problem("%s", line) },
	})
	if err != nil {
		return nil, err
	}
	if served.Problems > 0 {
		return &c.result, nil
	}
	c.result.Header = served.Header

	history := derive.NewHistory(c.Scratch)
	defer history.Close()
	proofs, err := c.readLog(ctx, exportDir, append(served.Header.Earlier, served.Digest), history)
	if err != nil {
		return nil, err
	}
	if c.result.Problems > 0 {
		return &c.result, nil
	}
	if err := c.addLogged(ctx, history, proofs); err != nil {
		return nil, err
	}
	if err := c.compare(ctx); err != nil {
		return nil, err
	}
	return &c.result, c.compareFiles()
}
