package production

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strconv"
	"strings"
	"time"

	"custody/shared/handover/loadfile"
	"custody/shared/meter"
	"custody/shared/pipeline"
	"custody/shared/production/plan"
	"custody/shared/production/redaction"
)

// redactedVolume is the volume's name in the Opticon file.
const redactedVolume = "REDACTED"

// Write replaces dir's contents with the published documents. Nothing in them
// names an item id or a source's digest, since either lets a secret be guessed.
func (r *Redaction) Write(ctx context.Context, work *pipeline.WorkList, dir string) (*Summary, error) {
	w := &redactedWriter{Redaction: r, jobs: redaction.NewJobs(r.Matter, work), published: newSorter[candidate](r.Matter.Scratch)}
	defer w.published.Close()
	r.summary = Summary{Continued: r.summary.Continued, counts: map[omitted]int{}}
	r.summary.Rules.add(countBoxes(r.Rules, new(plan.Plan)))
	return &r.summary, replace(dir, func(staging string) error {
		w.dir = staging
		return writeFile(staging, logFile, func(log io.Writer) error {
			if err := writeFile(staging, omittedFile, func(to io.Writer) error { return w.account(ctx, to) }); err != nil {
				return err
			}
			return writeFile(staging, datFile, func(dat io.Writer) error {
				return writeFile(staging, optFile, func(opt io.Writer) error {
					w.log = loadfile.NewWriter(log, loadfile.CSV, true)
					w.dat = loadfile.NewWriter(dat, loadfile.DAT, true)
					w.opt = opt
					return w.writeAll(ctx)
				})
			})
		})
	})
}

type redactedWriter struct {
	*Redaction
	jobs *redaction.Jobs
	// published has the documents that go out, by number.
	published sorter[candidate]
	dir       string
	log, dat  *loadfile.Writer
	opt       io.Writer
}

// account sorts out the documents that go out, and lists the others in to and in the summary.
func (w *redactedWriter) account(ctx context.Context, to io.Writer) error {
	list := loadfile.NewWriter(to, loadfile.CSV, true)
	if err := list.Write("Path", "Status"); err != nil {
		return err
	}
	err := eachInOrder(ctx, meter.Count(ctx, "Writing the production", "documents", 0, w.candidates.All()), w.judge, func(c *candidate) error {
		w.summary.Rules.add(c.boxes)
		w.summary.Lacking = w.summary.Lacking || c.Omitted == failed && c.job.Lacking
		if c.Omitted != "" {
			w.summary.omit(c, w.named != nil)
			return list.Write(w.Rules.Redact(c.path()), string(c.Omitted))
		}
		if c.job.State == redaction.Clean {
			return nil
		}
		return w.published.add(fmt.Sprintf("%020d", c.Bates.First), c)
	})
	return errors.Join(err, list.Flush())
}

// judge reads a candidate's job, and marks it omitted if the job gave nothing to write.
func (w *redactedWriter) judge(ctx context.Context, c *candidate) error {
	if c.Omitted != "" {
		return nil
	}
	job, err := w.jobs.Job(ctx, c.Job)
	if err != nil {
		return err
	}
	c.job = job
	c.Why = job.Detail
	switch {
	case job.State == redaction.Published && job.Bates == c.Bates:
	case job.State == redaction.Held:
		c.Omitted = held
	case job.State == redaction.Failed && c.Speculative && job.Pages == 0 && !job.Lacking:
		c.Omitted = unsearched
	case job.State == redaction.Failed:
		c.Omitted = failed
	case job.State != redaction.Clean:
		c.Omitted, c.Why = waiting, laneStopped
	case job.Detail != "":
		c.Omitted = unsearched
	}
	if job.State != redaction.Published && job.State != redaction.Held {
		return w.jobs.Vault.Withdraw(ctx, job)
	}
	found, err := w.jobs.Vault.Plan(ctx, job)
	if err == nil {
		c.boxes = countBoxes(w.Rules, found)
	}
	return err
}

func logColumns() []string {
	return []string{"BegBates", "Bates", "Page", "Rule", "Reason", "Left", "Top", "Right", "Bottom", "DPI", "FoundBy", "Reviewed"}
}

func metadataColumns() []string {
	return append([]string{"DateSent", "DateCreated", "DateModified", "Custodian"}, plan.Fields()...)
}

func (w *redactedWriter) writeAll(ctx context.Context) error {
	own := []string{"BegBates", "EndBates", "PageCount", "Redacted", "RedactionReasons", "ImagePath", "TextPath"}
	if err := errors.Join(w.log.Write(logColumns()...), w.dat.Write(append(own, metadataColumns()...)...)); err != nil {
		return err
	}
	for c, err := range w.published.all() {
		if err == nil {
			err = w.writeDocument(ctx, c)
		}
		if err != nil {
			return err
		}
	}
	return errors.Join(w.log.Flush(), w.dat.Flush())
}

func (w *redactedWriter) writeDocument(ctx context.Context, c *candidate) error {
	job, err := w.jobs.Job(ctx, c.Job)
	if err != nil {
		return err
	}
	if job.Bates != c.Bates {
		return fmt.Errorf("another command has renumbered %s; run this one again", c.name())
	}
	burned, err := w.jobs.Vault.Plan(ctx, job)
	if err != nil {
		return err
	}
	item := c.Item
	metadata := []string{w.date(item.EmailSent), w.date(item.Created), w.date(item.Modified), item.Custodian}
	metadata = append(metadata, plan.FieldValues(item)...)
	if err := redactFields(ctx, w.Matter, item, w.Rules, burned, metadataColumns(), metadata); err != nil {
		return err
	}

	first, last := c.Bates.Page(0), c.Bates.Page(job.Pages-1)
	folder := loadfile.Folder(int64(w.summary.Documents))
	pdf := path.Join(imagesFolder, folder, first+".pdf")
	text := path.Join(textFolder, folder, first+".txt")
	w.summary.Documents++
	w.summary.Pages += job.Pages
	w.summary.Last = last
	if w.summary.First == "" {
		w.summary.First = first
	}
	reasons := plan.Reasons(burned.Pages...)
	row := []string{
		first, last, strconv.Itoa(job.Pages), yes(len(reasons) > 0), strings.Join(reasons, "; "),
		loadfile.WindowsPath(pdf), loadfile.WindowsPath(text),
	}
	return errors.Join(
		writeFile(w.dir, pdf, func(to io.Writer) error { return w.jobs.Vault.CopyPDF(ctx, to, job) }),
		writeFile(w.dir, text, func(to io.Writer) error {
			return copyRedactedText(ctx, to, w.Matter, item, w.zone, w.Rules, job, burned)
		}),
		w.logBoxes(c.Bates, burned),
		loadfile.WriteOPT(w.opt, loadfile.Image{Key: first, Volume: redactedVolume, Path: pdf, Pages: job.Pages}),
		w.dat.Write(append(row, metadata...)...))
}

func (w *redactedWriter) logBoxes(bates redaction.Bates, burned *plan.Plan) error {
	for i, page := range burned.Pages {
		for _, box := range page.Boxes {
			if box.Rejected {
				continue
			}
			w.summary.Boxes++
			row := []string{bates.Page(0), bates.Page(i), strconv.Itoa(i + 1), box.Rule, box.Reason}
			for _, side := range box.Applied {
				row = append(row, strconv.Itoa(side))
			}
			if err := w.log.Write(append(row, strconv.Itoa(page.DPI), string(box.Finder), yes(box.Reviewer != ""))...); err != nil {
				return err
			}
		}
	}
	return nil
}

func yes(so bool) string {
	if so {
		return "Yes"
	}
	return "No"
}

func (w *redactedWriter) date(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.In(w.zone).Format(time.RFC3339)
}
