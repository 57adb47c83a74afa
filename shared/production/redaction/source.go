package redaction

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"

	"custody/shared/analysis"
	"custody/shared/backend/store/spool"
	"custody/shared/evidence"
	"custody/shared/extract"
	"custody/shared/internal/libreoffice"
	"custody/shared/ocr/tesseract"
	"custody/shared/pipeline"
	"custody/shared/production/convert"
	"custody/shared/production/imagepdf"
)

// dpi is the resolution at which a PDF is drawn.
const dpi = 300

// A source is an item in a form that the renderer can draw.
type source struct {
	job extract.Job
	// converted is nil for a PDF or a picture.
	converted *convert.Result
	content   *spool.Spool
	dir       string
}

// loadCurrent returns an item, unless its bytes are no longer the ones that were asked for.
func loadCurrent(ctx context.Context, a *pipeline.Attempt, id evidence.ItemID, sha256 evidence.Digest) (*evidence.Record, error) {
	item, err := LoadItem(ctx, a.Matter.Table, id)
	if err == nil && (item.Status == evidence.Quarantined || item.SHA256 != sha256) {
		return nil, evidence.Unreadable.Faultf("The document has been quarantined or replaced.")
	}
	return item, err
}

// openSource fetches an item and converts it if it needs that. The caller closes the source.
func openSource(ctx context.Context, a *pipeline.Attempt, item *evidence.Record, layout evidence.Digest) (*source, error) {
	content, err := a.Content(ctx, item)
	if err != nil {
		return nil, err
	}
	s := &source{content: content, job: extract.Job{
		Passwords: func() ([]string, error) { return a.Passwords(ctx) },
		Limits:    extract.Limits{Memory: a.Settings.ParserMemory, Time: a.Settings.ParserTime},
	}}
	if convert.RouteOf(item) == convert.Direct {
		s.job.Path, s.job.Data = content.Location()
		return s, nil
	}
	if err := s.convert(ctx, a, item, layout); err != nil {
		s.close()
		return nil, err
	}
	s.job.Path = s.converted.Path
	return s, nil
}

func (s *source) convert(ctx context.Context, a *pipeline.Attempt, item *evidence.Record, layout evidence.Digest) (err error) {
	defer a.Time("convert")()
	if s.dir, err = os.MkdirTemp(a.Matter.Scratch, "redact"); err != nil {
		return err
	}
	document := &convert.Source{Item: item, Content: s.content, Dir: s.dir, Time: a.Settings.ParserTime, Memory: a.Settings.ParserMemory}
	if layout != "" {
		data, err := Vault{a.Matter.Derived}.fetch(ctx, layoutPrefix, layout)
		if err == nil {
			err = json.Unmarshal(data, &document.Layout)
		}
		if err != nil {
			return err
		}
	}
	// Pages are kept for good, so any that were laid out from a damaged text would outlive its repair.
	var failure error
	err = analysis.ReadSecretText(ctx, a.Matter, item, func(text io.Reader) error {
		document.Text = text
		s.converted, failure = convert.ToPDF(ctx, document)
		return nil
	})
	return cmp.Or(err, failure)
}

func (s *source) close() {
	_ = s.content.Close()
	if s.dir != "" {
		_ = os.RemoveAll(s.dir)
	}
}

// keepLayout stores a mail's layout for the workers. A nil layout has no digest.
func (v Vault) keepLayout(ctx context.Context, layout *convert.Layout) (evidence.Digest, error) {
	if layout == nil {
		return "", nil
	}
	data, err := json.Marshal(layout)
	if err != nil {
		return "", err
	}
	return v.keep(ctx, layoutPrefix, data)
}

// isLacking reports whether an error is for want of an outside program.
func isLacking(err error) bool {
	_, noTesseract := errors.AsType[*tesseract.Missing](err)
	return noTesseract || errors.Is(err, libreoffice.ErrMissing)
}

// isFinal reports whether another attempt would end with the same error.
func isFinal(err error) bool {
	return isLacking(err) || evidence.FaultOf(err) != nil || errors.Is(err, imagepdf.ErrWrong)
}
