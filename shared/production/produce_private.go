package production

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"custody/shared/backend/store"
	"custody/shared/backend/store/spool"
	"custody/shared/handover/loadfile"
	"custody/shared/internal/filesys"
	"custody/shared/internal/fsync"
	"custody/shared/production/record"
	"custody/shared/production/redaction"
)

// writePrivate writes counsel's tables from the record, and notes in the result what they say.
func (p *producer) writePrivate(ctx context.Context) error {
	logFile := spool.New(p.Matter.Scratch, spool.SHA256)
	defer logFile.Close()
	crossFile := spool.New(p.Matter.Scratch, spool.SHA256)
	defer crossFile.Close()
	log := loadfile.NewWriter(logFile, loadfile.CSV, true)
	cross := loadfile.NewWriter(crossFile, loadfile.CSV, true)
	err := errors.Join(
		log.Write("BegBates", "EndBates", "BegAttach", "EndAttach", "ControlNumber", "Treatment", "Reason",
			"Date", "Custodian", "FileName", "From", "To", "CC", "BCC", "Subject", "Author"),
		cross.Write("BegBates", "EndBates", "ControlNumber", "ItemID", "Treatment", "Outcome", "PageCount", "Note"))
	if err != nil {
		return err
	}
	for d, err := range p.production.ListDocuments(ctx, p.Matter.Derived) {
		if err != nil {
			return err
		}
		p.result.noteOutcome(d)
		err = cross.Write(d.BegBates, d.EndBates, d.ControlNumber, string(d.Item), d.Treatment, string(d.Outcome), strconv.Itoa(d.Pages), d.Note)
		if err == nil && (d.Outcome == record.Withheld || d.Outcome == record.Redacted) {
			err = p.logPrivilege(ctx, log, d)
		}
		if err != nil {
			return err
		}
	}
	if err := errors.Join(log.Flush(), cross.Flush(), logFile.Finish(), crossFile.Finish()); err != nil {
		return err
	}
	if p.result.PrivilegeLog, err = p.keepPrivate(ctx, "privilege-log", logFile); err != nil {
		return err
	}
	p.result.CrossReference, err = p.keepPrivate(ctx, "cross-reference", crossFile)
	return err
}

func (p *producer) logPrivilege(ctx context.Context, log *loadfile.Writer, d *record.Document) error {
	item, err := redaction.LoadItem(ctx, p.Matter.Table, d.Item)
	if err != nil {
		return err
	}
	var date string
	for _, t := range []time.Time{item.EmailSent, item.Modified, item.Created, item.FileModified} {
		if date == "" {
			date = p.agreed.FormatDate(t)
		}
	}
	return log.Write(d.BegBates, d.EndBates, d.BegAttach, d.EndAttach, d.ControlNumber, d.Treatment, d.Reason,
		date, item.Custodian, item.Name, item.EmailFrom, item.EmailTo, item.EmailCc, item.EmailBcc, item.EmailSubject, item.Author)
}

// keepPrivate writes a table and returns its path. It never overwrites one that differs,
// which may be another production's or a draft that counsel has edited.
func (p *producer) keepPrivate(ctx context.Context, stem string, table *spool.Spool) (string, error) {
	if err := filesys.MakePrivate(p.Private); err != nil {
		return "", err
	}
	for attempt := 1; ; attempt++ {
		name := stem + ".csv"
		if attempt > 1 {
			name = stem + "-" + strconv.Itoa(attempt) + ".csv"
		}
		path := filepath.Join(p.Private, name)
		file, err := os.Open(path)
		if errors.Is(err, fs.ErrNotExist) {
			err = writeFile(p.Private, name+".part", func(w io.Writer) error {
				_, err := io.Copy(w, store.Stream(table))
				return err
			})
			if err != nil {
				return "", err
			}
			return path, fsync.Rename(path+".part", path)
		}
		if err != nil {
			return "", err
		}
		digests, _, err := spool.Sum(ctx, spool.SHA256, file)
		_ = file.Close()
		if err != nil || digests.SHA256 == table.Digests.SHA256 {
			return path, err
		}
	}
}
