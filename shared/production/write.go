package production

import (
	"cmp"
	"context"
	"errors"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"custody/shared/handover/loadfile"
	"custody/shared/pipeline"
	"custody/shared/production/plan"
	"custody/shared/production/redaction"
	"custody/shared/production/rules"
)

// volume is the volume's name in the Opticon file.
const volume = "REDACTED"

// Write replaces dir's contents with the published documents. Nothing in them
// names an item id or a source's digest, since either lets a secret be guessed.
func (p *Production) Write(ctx context.Context, work *pipeline.WorkList, dir string) (*Summary, error) {
	jobs := redaction.NewJobs(p.Matter, work)
	if err := p.refresh(ctx, jobs); err != nil {
		return nil, err
	}
	if err := p.eachJob(ctx, func(ctx context.Context, d *document) error { return jobs.Vault.Withdraw(ctx, d.job) }); err != nil {
		return nil, err
	}
	published := p.sort()
	return &p.summary, replace(dir, func(staging string) error {
		return errors.Join(writeFile(staging, omittedFile, p.writeOmitted), writeFile(staging, logFile, func(log io.Writer) error {
			return writeFile(staging, datFile, func(dat io.Writer) error {
				return writeFile(staging, optFile, func(opt io.Writer) error {
					w := &writer{p, jobs.Vault, staging, loadfile.NewWriter(log, loadfile.CSV, true), loadfile.NewWriter(dat, loadfile.DAT, true), opt}
					return w.all(ctx, published)
				})
			})
		}))
	})
}

// sort returns the documents that go out, by number, and puts the others in the summary.
func (p *Production) sort() (published []*document) {
	s := &p.summary
	for _, d := range p.documents {
		switch job := d.job; {
		case d.refusal != "":
			s.Refused = append(s.Refused, omit(d.item, d.refusal))
		case job.State == redaction.Published && job.Bates == d.bates:
			published = append(published, d)
		case job.State == redaction.Held:
			s.Held = append(s.Held, omit(d.item, job.Detail))
		case job.State == redaction.Failed && d.speculative && job.Pages == 0 && !job.Lacking:
			s.Unsearched = append(s.Unsearched, omit(d.item, job.Detail))
		case job.State == redaction.Failed:
			s.Failed, s.Lacking = append(s.Failed, omit(d.item, job.Detail)), s.Lacking || job.Lacking
		case job.State != redaction.Clean:
			s.Waiting = append(s.Waiting, omit(d.item, "The redact lane is frozen, or another run has renumbered it."))
		case job.Detail != "":
			s.Unsearched = append(s.Unsearched, omit(d.item, job.Detail))
		}
	}
	slices.SortFunc(published, func(a, b *document) int { return cmp.Compare(a.bates.First, b.bates.First) })
	return published
}

func (p *Production) writeOmitted(w io.Writer) error {
	out, s := loadfile.NewWriter(w, loadfile.CSV, true), &p.summary
	err := out.Write("Path", "Status")
	for _, group := range []struct {
		status string
		of     []Omission
	}{
		{"held for review", s.Held}, {"failed", s.Failed}, {"not finished", s.Waiting}, {"cannot be redacted", s.Refused},
		{"not searched in full", s.Unsearched},
	} {
		for _, omission := range group.of {
			if err == nil {
				err = out.Write(p.Rules.Redact(omission.Path), group.status)
			}
		}
	}
	return errors.Join(err, out.Flush())
}

type writer struct {
	*Production
	vault    redaction.Vault
	dir      string
	log, dat *loadfile.Writer
	opt      io.Writer
}

func logColumns() []string {
	return []string{"BegBates", "Bates", "Page", "Rule", "Reason", "Left", "Top", "Right", "Bottom", "DPI", "FoundBy", "Reviewed"}
}

func (w *writer) all(ctx context.Context, published []*document) error {
	err := errors.Join(
		w.log.Write(logColumns()...),
		w.dat.Write("BegBates", "EndBates", "PageCount", "Redacted", "RedactionReasons", "ImagePath", "TextPath", "DateSent", "DateCreated", "DateModified",
			"Custodian", "FileName", "FilePath", "From", "To", "CC", "BCC", "Subject", "Author", "Title"))
	for i, d := range published {
		if err == nil {
			err = w.document(ctx, loadfile.Folder(int64(i)), d)
		}
	}
	return errors.Join(err, w.log.Flush(), w.dat.Flush())
}

func (w *writer) document(ctx context.Context, folder string, d *document) error {
	burned, err := w.vault.Plan(ctx, d.job)
	if err != nil {
		return err
	}
	first, last := d.bates.Page(0), d.bates.Page(d.job.Pages-1)
	pdf, text := path.Join(imagesFolder, folder, first+".pdf"), path.Join(textFolder, folder, first+".txt")
	w.summary.Documents++
	if w.summary.First == "" {
		w.summary.First = first
	}
	w.summary.Last, w.summary.Pages = last, w.summary.Pages+d.job.Pages
	reasons := plan.Reasons(burned.Pages...)
	fields, err := w.fields(ctx, d, burned)
	if err != nil {
		return err
	}
	return errors.Join(
		writeFile(w.dir, pdf, func(to io.Writer) error { return w.vault.CopyPDF(ctx, to, d.job) }),
		writeFile(w.dir, text, func(to io.Writer) error { return w.vault.CopyText(ctx, to, d.job) }),
		w.boxes(d, burned),
		loadfile.WriteOPT(w.opt, loadfile.Image{Key: first, Volume: volume, Path: pdf, Pages: d.job.Pages}),
		w.dat.Write(append([]string{
			first, last, strconv.Itoa(d.job.Pages), yes(len(reasons) > 0), strings.Join(reasons, "; "), loadfile.WindowsPath(pdf), loadfile.WindowsPath(text),
		}, fields...)...))
}

// fields returns the values that come from the document, redacted.
func (w *writer) fields(ctx context.Context, d *document, burned *plan.Plan) ([]string, error) {
	item := d.item
	values := []string{
		date(item.EmailSent), date(item.Created), date(item.Modified), item.Custodian,
		item.Name, item.Path, item.EmailFrom, item.EmailTo, item.EmailCc, item.EmailBcc, item.EmailSubject, item.Author, item.Title,
	}
	const firstDescriptive = 4
	// No rule describes what a reviewer drew a box over, and it may be the subject.
	drawn := slices.ContainsFunc(burned.Pages, func(page plan.Page) bool {
		return slices.ContainsFunc(page.Boxes, func(b plan.Box) bool { return b.Finder == plan.ByPerson && !b.Rejected })
	})
	for i, value := range values {
		values[i] = w.Rules.Redact(value)
		if drawn && i >= firstDescriptive && value != "" {
			values[i] = rules.Mark
		}
	}
	if item.TextSHA256 == "" {
		return values, nil
	}
	text, err := w.Matter.Text(ctx, item)
	if err != nil {
		return nil, err
	}
	defer text.Close()
	return values, w.Rules.Withhold(values[firstDescriptive:], text)
}

func (w *writer) boxes(d *document, burned *plan.Plan) error {
	for i, page := range burned.Pages {
		for _, box := range page.Boxes {
			if box.Rejected {
				continue
			}
			w.summary.Boxes++
			row := []string{d.bates.Page(0), d.bates.Page(i), strconv.Itoa(i + 1), box.Rule, box.Reason}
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

func date(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339)
}
