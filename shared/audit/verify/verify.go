// Package verify checks an export against a public key from outside it. It trusts
// nothing in the export but what the key vouches for, and derives the rest again.
package verify

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/dustin/go-humanize/english"

	"custody/shared/audit/derive"
	"custody/shared/audit/manifest"
	"custody/shared/audit/reconcile"
	"custody/shared/audit/seal"
	"custody/shared/backend/ledger"
	"custody/shared/evidence"
	"custody/shared/internal/sidecar"
	"custody/shared/matter"
	"custody/shared/meter"
)

// Options says what to check an export against.
type Options struct {
	Key seal.Key
	// Since, unless it is nil, is an earlier checkpoint that the log must extend.
	Since *seal.Checkpoint
	// Data, unless it is nil, is the matter whose stored bytes are hashed again.
	// Without it nothing but the export is read.
	Data *matter.Matter
	// Scratch is a folder for temporary files, or empty for the system's.
	Scratch string
	// Problem, unless it is nil, gets each problem as one printable line.
	Problem func(string)
}

// A Result counts what was checked. The export is sound only if Problems is 0.
type Result struct {
	Problems int64
	Origin   string
	// Release is the build that the export says it was written by. Reworded is set if
	// that is another, whose sentences about the same facts are not this one's.
	Release  string
	Reworded bool
	// Entries is the size of the log, in which an event may be repeated.
	Entries, Events, Items, Files int64
	// Since is the size of the earlier checkpoint, or -1 if none was given.
	Since int64
	// DataRead is set if stored bytes were hashed: Objects of them, Bytes in all.
	DataRead       bool
	Objects, Bytes int64
	// Spare counts the further copies of a file that are lost or damaged while the copy
	// in use is intact. Denied counts the objects that the user has no right to read.
	Spare, Denied int64
	// ChildLists counts the lists of children, which are checked against the ledger. Undigested
	// counts the objects that format 1 stored with no digest, which need only be readable.
	ChildLists, Undigested int64
	// Sidecars are the files that Finder or Explorer left in the export.
	Sidecars sidecar.List
	// Report is the reconciliation as derived again. A sound export can faithfully
	// record a custody problem, or unfinished work.
	Report *reconcile.Report
}

// Summary gives the verdict, in a few lines that each end in a line feed.
func (r *Result) Summary() string {
	if r.Problems == 1 {
		return "Verification FAILED: 1 problem.\n"
	} else if r.Problems > 1 {
		return fmt.Sprintf("Verification FAILED: %d problems.\n", r.Problems)
	}
	text := fmt.Sprintf("Verified: %s, %s and %d files agree with the log signed by %s.\n",
		english.Plural(int(r.Items), "item", ""), english.Plural(int(r.Events), "event", ""), r.Files, r.Origin)
	if r.Reworded {
		text += fmt.Sprintf("Release %.60q words its reconciliation otherwise: the facts in %s were checked, but not its sentences or %s.\n",
			r.Release, derive.ReportFile, derive.ReportTextFile)
	}
	if r.Since >= 0 {
		text += fmt.Sprintf("The %d entries under the earlier checkpoint are intact, and %d follow them.\n", r.Since, r.Entries-r.Since)
	}
	if r.DataRead {
		text += fmt.Sprintf("%d stored objects, %d bytes in all, were read again and have their digests.\n", r.Objects, r.Bytes)
	}
	if r.ChildLists > 0 {
		text += fmt.Sprintf("Each item in %s came out of that parent.\n",
			english.Plural(int(r.ChildLists), "stored list of children", "stored lists of children"))
	}
	if r.Undigested > 0 {
		text += fmt.Sprintf("Note: %s of passwords or OCR can be read, but an earlier release kept no digest to compare.\n",
			english.Plural(int(r.Undigested), "stored object", ""))
	}
	if r.Spare > 0 {
		text += fmt.Sprintf("Note: %s could not be read as uploaded, but the copy in use of each is intact.\n",
			english.Plural(int(r.Spare), "repeated upload", ""))
	}
	if r.Denied > 0 {
		text += fmt.Sprintf("Not checked: %s that only the operator may read, such as passwords and rules.\n",
			english.Plural(int(r.Denied), "stored object", ""))
	}
	return text + r.Sidecars.Note() + "The export records: " + r.Report.Summary() + "\n"
}

type checker struct {
	Options
	Result
	dir string
	// format is the version by whose rules the export is checked.
	format int
	// names lists the export's regular files, in order.
	names []string
}

func (c *checker) problem(format string, args ...any) {
	c.Problems++
	if c.Problem != nil {
		c.Problem(evidence.Printable(fmt.Sprintf(format, args...)))
	}
}

// Folder checks the export in dir. Damage is counted in the Result, and checking
// goes on past it. An error means that there is no verdict.
func Folder(ctx context.Context, dir string, options Options) (*Result, error) {
	c := &checker{Options: options, Result: Result{Origin: options.Key.Origin(), Since: -1}, dir: dir, format: evidence.Format}
	if c.Data != nil && seal.Origin(c.Data) != c.Origin {
		return nil, fmt.Errorf("the key is for %s, and the matter to be read is %s", c.Origin, seal.Origin(c.Data))
	}
	if err := c.list(); err != nil {
		return nil, err
	}
	statement, err := c.checkSignature()
	if err != nil {
		return nil, err
	}
	if err := c.checkFiles(ctx, statement); err != nil {
		return nil, err
	}
	history := derive.NewHistory(c.Scratch)
	defer history.Close()
	if err := c.checkLog(ctx, statement, history); err != nil {
		return nil, err
	}
	if err := c.checkDerived(ctx, history); err != nil {
		return nil, err
	}
	return &c.Result, nil
}

func (c *checker) checkLog(ctx context.Context, statement *derive.Statement, history *derive.History) error {
	step := meter.Start(ctx, "Checking the log", "events", 0)
	defer step.End()
	var tree, earlier seal.Tree
	for _, name := range c.parts(derive.LogFolder) {
		err := c.eachLine(name, func(entry []byte) error {
			step.Add()
			tree.Add(entry)
			if c.Options.Since != nil && tree.Size() == c.Options.Since.Size {
				earlier = tree
			}
			err := history.Add(entry)
			if _, newer := errors.AsType[*evidence.NewerFormat](err); newer {
				// The export's format is one that we know, so an event of a newer one is damage.
				err = history.Add(nil)
			}
			return errors.Join(err, ctx.Err())
		})
		if err != nil {
			return err
		}
	}
	c.Entries = tree.Size()
	c.checkCheckpoint(&tree)
	if statement != nil && statement.Size != tree.Size() {
		c.problem("%s: it is for a log of %d entries, and the log has %d", derive.SignatureFile, statement.Size, tree.Size())
	}
	if since := c.Options.Since; since != nil {
		c.Result.Since = since.Size
		c.checkSigned("the earlier checkpoint", since.Signed, since.Origin)
		if since.Size > tree.Size() {
			c.problem("the earlier checkpoint covers %d entries, and this log has only %d: history was removed, or this export is the older one",
				since.Size, tree.Size())
		} else if !since.Covers(&earlier) {
			c.problem("history was rewritten: the log's first %d entries are not those of the earlier checkpoint", since.Size)
		}
	}
	return nil
}

func (c *checker) checkCheckpoint(tree *seal.Tree) {
	signed, ok := c.read(seal.CheckpointFile, seal.MaxNote)
	if !ok {
		return
	}
	checkpoint, err := seal.ParseCheckpoint(signed)
	if err != nil {
		c.problem("%s: %v", seal.CheckpointFile, err)
		return
	}
	c.checkSigned(seal.CheckpointFile, signed, checkpoint.Origin)
	switch {
	case tree.Size() < checkpoint.Size:
		c.problem("the log was shortened: it has %d entries, and its checkpoint covers %d", tree.Size(), checkpoint.Size)
	case tree.Size() > checkpoint.Size:
		c.problem("the log was added to: it has %d entries, and its checkpoint covers %d", tree.Size(), checkpoint.Size)
	case !checkpoint.Covers(tree):
		c.problem("the log was altered: its entries do not give the checkpoint's root hash")
	}
}

func (c *checker) checkSigned(what string, signed []byte, origin string) bool {
	if err := c.Key.Check(signed); err != nil {
		c.problem("%s: %v", what, err)
		return false
	}
	if origin != c.Origin {
		c.problem("%s: it is about the log %q, and the key is for %q", what, origin, c.Origin)
	}
	return origin == c.Origin
}

func (c *checker) checkDerived(ctx context.Context, history *derive.History) error {
	events := c.parquetTable(derive.EventsFolder, manifest.EventColumns(c.format), eventKey)
	defer events.close()
	items := c.parquetTable(derive.ItemsFolder, manifest.ItemColumns(c.format), itemKey)
	defer items.close()
	letters := c.newTable(derive.DeadLettersFile, c.lines(derive.DeadLettersFile), describeDeadLetters())
	defer letters.close()
	data := newDataCheck(c)
	defer data.close()

	observed := [2]io.Reader{}
	for i, name := range []string{derive.ObservedLedgerFile, derive.ObservedStoreFile} {
		observed[i] = bytes.NewReader(nil)
		if file := c.open(name); file != nil {
			defer file.Close()
			observed[i] = file
		}
	}
	derivation := derive.Derivation{
		Format: c.format, Scratch: c.Scratch, History: history, Ledger: observed[0], Store: observed[1],
		Event: func(row manifest.Row) error { return events.expect(row) }, DeadLetter: letters.expect,
		Item: func(row manifest.Row) error {
			// Finishing the events now keeps one reader in memory at a time.
			return errors.Join(events.finish(), items.expect(row))
		},
		Last: func(event *ledger.Event) error { return data.addEvent(ctx, event) },
		Flaw: func(detail string) { c.problem("%s", detail) },
	}
	var err error
	if c.Report, err = derivation.Run(ctx); err != nil {
		return err
	}
	if err := errors.Join(events.finish(), items.finish(), letters.finish()); err != nil {
		return err
	}
	c.Events = events.expected
	c.Items = items.expected
	if err := c.checkReport(); err != nil {
		return err
	}
	return data.run(ctx)
}

// eachLine calls f with each line of a file. Only f's error is returned.
func (c *checker) eachLine(name string, f func([]byte) error) error {
	for line := range c.lines(name) {
		if err := f(line); err != nil {
			return err
		}
	}
	return nil
}

func sizeOf(file *os.File) (int64, error) {
	info, err := file.Stat()
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}
