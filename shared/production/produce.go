package production

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"custody/shared/evidence"
	"custody/shared/handover/deliveries"
	"custody/shared/handover/options"
	"custody/shared/handover/volume"
	"custody/shared/production/convert"
	"custody/shared/production/pageimage"
	"custody/shared/production/prodlist"
	"custody/shared/production/record"
	"custody/shared/production/redaction"
)

// Options are what `custody produce` is asked for.
type Options struct {
	// List is the production list.
	List io.Reader
	// RulesFile is nil if there are no rules. They apply to the documents that the list says to redact.
	RulesFile []byte
	// Start is the lowest number that a page may have.
	Start  redaction.Bates
	Images pageimage.Format
	// DrawSpreadsheets sends them as images, and not as natives.
	DrawSpreadsheets bool
	// AddFields names further fields of the load file. It is also counsel's consent to those
	// that tell of other items, or of a redacted document's file.
	AddFields []string
	// Replace issues new images for documents that were produced under the same prefix.
	Replace bool
	// Out is the folder to be served, and Private the one that counsel keeps.
	Out, Private string
	// Prove, unless it is nil, writes proof/ in dir. It is called when the served files are
	// all in dir, checked and recorded, and before they are moved into Out.
	Prove func(ctx context.Context, dir string) error
}

// A Refusal is a request that cannot be carried out as it stands. No work was started.
type Refusal struct{ Why string }

func (r *Refusal) Error() string { return r.Why }

func refusef(format string, args ...any) error { return &Refusal{fmt.Sprintf(format, args...)} }

// ErrDiffers means that a finished production, written again, would not be what was served.
var ErrDiffers = errors.New("the matter has changed since, so no true copy can be written; `custody produce --replace` issues new images")

// A document is one member of a family that is being produced.
type document struct {
	record.Document
	// Delivered is the document's row in its delivery, with the item as it now stands.
	Delivered *deliveries.Document
	// HeadPath is the path of the head of its family.
	HeadPath string
	// Layout is nil except for mail and HTML.
	Layout *convert.Layout
	// HoldsHidden is set if a descendant does not go out whole, and UnderHidden if an
	// ancestor is withheld, redacted or not on the list.
	HoldsHidden, UnderHidden bool
	// Earlier is what a replacement replaces.
	Earlier *record.Document

	// Job is the id of its redaction.Job or redaction.Imaging.
	Job evidence.ItemID
	// Wait says why it is not ready, and Detail adds the job's own words.
	Wait   Wait
	Detail string
	// Drawn is how many pages the job has. Index and PageIndex count the documents and pages before it.
	Drawn            int
	Index, PageIndex int64

	// The rest is set when its files are written.
	files  []*record.File
	fields []string
	boxes  map[string]int
}

func (d *document) item() *evidence.Record { return d.Delivered.Record }

// fail makes the document a placeholder.
func (d *document) fail(format string, args ...any) {
	d.Outcome = record.Failed
	d.Note = fmt.Sprintf(format, args...)
}

// A producer is one call of Produce.
type producer struct {
	Runner
	Options
	jobs    *redaction.Jobs
	rules   redaction.RulesID
	request evidence.Digest
	// redacts is set if the list has the treatment redact.
	redacts bool

	deliveries deliveries.History
	agreed     options.Options
	layout     *volume.Layout
	columns    []column
	zone       *time.Location

	// earlier has the finished productions before this one. Production is set early
	// if this call repeats a finished one, and otherwise once there are numbers.
	earlier    []*record.Production
	production *record.Production
	replaces   []int

	entries   sorter[prodlist.Entry]
	documents selection[document]
	count     int
	// keptContainers are the withheld or redacted items whose contents are families of their own.
	keptContainers []*evidence.Record
	// begun has, for each item, the jobs on which a reviewer has worked.
	begun  map[evidence.ItemID][]evidence.ItemID
	result Result
}

// Produce writes a production. Nothing is numbered or written until every document is
// drawn and reviewed; until then the Result says what is awaited. A mistake in the list
// is a *prodlist.Mistake or a *Refusal.
func Produce(ctx context.Context, runner Runner, o Options) (*Result, error) {
	p := &producer{Runner: runner, Options: o, jobs: redaction.NewJobs(runner.Matter, runner.WorkList)}
	p.entries = newSorter[prodlist.Entry](p.Matter.Scratch)
	p.documents.dir = p.Matter.Scratch
	defer p.entries.Close()
	defer func() { _ = p.documents.Close() }()

	present, err := p.prepare(ctx)
	if err != nil {
		return nil, err
	}
	if present {
		p.result.Present = true
		err = checkFiles(ctx, p.Out, p.production.ListFiles(ctx, p.Matter.Derived))
	} else {
		err = p.build(ctx)
	}
	if err != nil || !p.result.Ready() {
		return &p.result, err
	}
	p.result.Production = p.production
	if err := p.writePrivate(ctx); err != nil {
		return nil, err
	}
	if !present {
		err = p.publish(ctx)
	}
	return &p.result, err
}

// prepare reads the list and finds the finished production that it repeats, if any.
// It reports whether Out holds that production already.
func (p *producer) prepare(ctx context.Context) (present bool, err error) {
	folder, err := inspectFolder(p.Out)
	if err != nil {
		return false, err
	}
	if p.AddFields, err = askedFields(p.AddFields); err != nil {
		return false, err
	}
	if p.deliveries, err = deliveries.Load(ctx, p.Matter.Table); err != nil {
		return false, err
	}
	if len(p.deliveries) == 0 {
		return false, refusef("a production list names control numbers, and this matter has none yet; run `custody deliver` first")
	}
	if p.RulesFile != nil {
		if p.rules, err = p.jobs.Vault.KeepRules(ctx, p.RulesFile); err != nil {
			return false, err
		}
	}
	if p.redacts, err = p.readList(); err != nil {
		return false, err
	}
	if p.earlier, err = record.History(ctx, p.Matter); err != nil {
		return false, err
	}
	// To replace the same redactions again, into a new folder, is to correct them again.
	if correcting := p.Replace && p.redacts && folder.empty; !correcting {
		if err := p.findRepeated(); err != nil {
			return false, err
		}
	}
	if folder.loadFile != "" && (p.production == nil || p.production.LoadFile() != folder.loadFile) {
		return false, refusef("%q holds another production (%s); give --out a new or empty folder", p.Out, folder.loadFile)
	}
	p.agreed = p.deliveries.Options()
	if err := p.chooseColumns(); err != nil {
		return false, err
	}
	p.zone, err = p.agreed.Zone()
	return folder.loadFile != "", err
}

// readList sorts the list's entries, identifies the request, and reports whether any entry is to be redacted.
func (p *producer) readList() (redacts bool, err error) {
	var heading string
	for _, spec := range p.deliveries.Options().Fields {
		if given, field := options.SplitField(spec); strings.EqualFold(field, "ControlNumber") {
			heading = given
		}
	}
	for entry, err := range prodlist.Read(p.List, heading) {
		if err == nil {
			err = p.entries.add(numberKey(entry.ControlNumber), &entry)
		}
		if err != nil {
			return false, err
		}
	}
	// The order of the rows, and a row that is given twice, make no difference.
	sum := sha256.New()
	fmt.Fprintln(sum, p.Start.Prefix, p.Start.First, p.Images, p.DrawSpreadsheets, p.Replace, p.rules, p.AddFields)
	for same, err := range groups(p.entries.all(), func(e *prodlist.Entry) string { return numberKey(e.ControlNumber) }) {
		if err != nil {
			return false, err
		}
		first := same[0]
		for _, e := range same[1:] {
			if e.Treatment != first.Treatment || e.Legend != first.Legend || e.Reason != first.Reason {
				what := fmt.Sprintf("%s is also on line %d, with other values", e.ControlNumber, first.Line)
				return false, &prodlist.Mistake{Line: e.Line, What: what}
			}
		}
		fmt.Fprintf(sum, "%q %s %q %q\n", numberKey(first.ControlNumber), first.Treatment, first.Legend, first.Reason)
		redacts = redacts || first.Treatment == prodlist.Redact
	}
	p.request = evidence.DigestOf(sum)
	return redacts, nil
}

// findRepeated goes back to the time of a finished production that had the same request.
func (p *producer) findRepeated() error {
	for i, finished := range slices.Backward(p.earlier) {
		later := p.earlier[i+1:]
		if finished.Request != p.request || p.Replace && len(later) > 0 {
			continue
		}
		for _, other := range later {
			if slices.Contains(other.Replaces, finished.Number) {
				return refusef("this list was produced as %s, and %s has replaced some of its images; a new copy would disclose them again",
					finished.Volume(), other.Volume())
			}
		}
		p.production = finished
		p.earlier = p.earlier[:i]
		p.deliveries = p.deliveries[:min(finished.Deliveries, len(p.deliveries))]
		p.result.Repeated = true
		return nil
	}
	return nil
}

// build takes the production as far as its record, unless some document is not ready.
func (p *producer) build(ctx context.Context) error {
	if err := p.selectDocuments(ctx); err != nil {
		return err
	}
	if err := p.draw(ctx); err != nil || !p.result.Ready() {
		return err
	}
	if err := p.number(ctx); err != nil {
		return err
	}
	if err := p.burn(ctx); err != nil || !p.result.Ready() {
		return err
	}
	err := p.writeAndRecord(ctx)
	if errors.Is(err, ErrDiffers) {
		return errors.Join(err, os.RemoveAll(p.staging()))
	}
	return err
}

// publish proves the production, and only then lets its folder look finished.
func (p *producer) publish(ctx context.Context) error {
	markServed := func(ctx context.Context, d *document) error {
		if d.Outcome != record.Redacted {
			return nil
		}
		return p.jobs.MarkServed(ctx, d.Job)
	}
	if err := p.documents.update(ctx, markServed, nil); err != nil {
		return err
	}
	if p.Matter.Seal != nil {
		if err := p.Matter.Seal(ctx); err != nil {
			return err
		}
	}
	if p.Prove != nil {
		if err := p.Prove(ctx, p.staging()); err != nil {
			return fmt.Errorf("writing the proof of %s: %w", p.production.Volume(), err)
		}
	}
	return moveUp(p.Out, p.production.LoadFile())
}
