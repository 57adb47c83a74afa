package review

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"custody/shared/evidence"
	"custody/shared/production/redaction"
)

// A Document is a line of the page's list.
type Document struct {
	ID     evidence.ItemID `json:"id"`
	Path   string          `json:"path"`
	State  redaction.State `json:"state"`
	Detail string          `json:"detail"`
	Bates  string          `json:"bates"`
	// Open is set while it is held or being worked on.
	Open   bool `json:"open"`
	Served bool `json:"served"`
	// WasHeld is set if it has been held while this server ran.
	WasHeld bool `json:"was_held"`
}

// Documents returns every document that has a plan, as it now stands. Those that have been
// held come first, and each part is in the order of paths.
func (s *Server) Documents(ctx context.Context) ([]Document, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.known == nil {
		if err := s.findPlanned(ctx); err != nil {
			s.known = nil
			return nil, err
		}
	}
	held, err := s.jobs.Held(ctx)
	if err != nil {
		return nil, err
	}
	current := map[evidence.ItemID]bool{}
	for _, job := range held {
		current[job.ID] = true
		if err := s.note(ctx, job); err != nil {
			return nil, err
		}
	}
	documents := []Document{}
	for id, d := range s.known {
		if d.Open && !current[id] {
			job, err := s.jobs.Job(ctx, id)
			if err == nil {
				err = s.note(ctx, job)
			}
			if err != nil {
				return nil, err
			}
		}
		documents = append(documents, *d)
	}
	slices.SortFunc(documents, func(a, b Document) int {
		switch {
		case a.WasHeld == b.WasHeld:
			return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.ID, b.ID))
		case a.WasHeld:
			return -1
		}
		return 1
	})
	return documents, nil
}

// findPlanned reads every job once. After that, only the open ones are read again.
func (s *Server) findPlanned(ctx context.Context) error {
	s.known = map[evidence.ItemID]*Document{}
	for row, err := range s.table.Rows(ctx, redaction.Class) {
		if err != nil {
			return err
		}
		job, err := redaction.JobOf(row)
		if err == nil && job.Numberable() {
			err = s.note(ctx, job)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// note brings a job's line up to date. The caller holds s.mu.
func (s *Server) note(ctx context.Context, job *redaction.Job) error {
	d := s.known[job.ID]
	if d == nil {
		item, err := redaction.LoadItem(ctx, s.table, job.Item)
		if err != nil {
			return err
		}
		d = &Document{ID: job.ID, Path: item.Collection + "/" + item.Path}
		s.known[job.ID] = d
	}
	d.State, d.Detail = job.State, job.Detail
	d.Open = job.Open
	d.Served = job.Served
	d.WasHeld = d.WasHeld || job.State == redaction.Held
	d.Bates = ""
	if job.Bates.Prefix != "" {
		d.Bates = job.Bates.Page(0)
	}
	return nil
}

func (s *Server) list(w http.ResponseWriter, r *http.Request) error {
	documents, err := s.Documents(r.Context())
	if err != nil {
		return err
	}
	return writeJSON(w, documents)
}
