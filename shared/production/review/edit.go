package review

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"custody/shared/backend/ledger"
	"custody/shared/evidence"
	"custody/shared/production/plan"
	"custody/shared/production/redaction"
)

// maxRequest bounds a draft or a decision.
const maxRequest = 16 << 20

var errOtherTab = errors.New("the document has been changed in another tab since it was shown here")

// A draft is a reviewer's unfinished work on one plan.
type draft struct {
	Plan evidence.Digest `json:"plan"`
	// Revision counts the saves. A tab that has not seen the latest may neither save nor finish.
	Revision int `json:"revision"`
	// Work is the page's own state, which the server does not read.
	Work json.RawMessage `json:"work,omitempty"`
}

func (s *Server) draftOf(ctx context.Context, job *redaction.Job) (saved draft, err error) {
	data, err := s.jobs.Vault.Draft(ctx, job)
	if err != nil || data == nil || job.State != redaction.Held {
		return draft{}, err
	}
	err = json.Unmarshal(data, &saved)
	return saved, err
}

// job returns the job that a request names, if it has a plan.
func (s *Server) job(r *http.Request) (*redaction.Job, error) {
	id := evidence.ItemID(r.PathValue("id"))
	if !id.Valid() {
		return nil, ledger.ErrNotFound
	}
	job, err := s.jobs.Job(r.Context(), id)
	if err == nil && !job.Numberable() {
		return nil, redaction.ErrOutdated
	}
	return job, err
}

func (s *Server) plan(w http.ResponseWriter, r *http.Request) error {
	ctx := r.Context()
	job, err := s.job(r)
	if err != nil {
		return err
	}
	p, err := s.jobs.Vault.Plan(ctx, job)
	if err != nil {
		return err
	}
	saved, err := s.draftOf(ctx, job)
	if err != nil {
		return err
	}
	set, err := s.jobs.Vault.Rules(ctx, job.Rules)
	if err != nil {
		return err
	}
	item, err := redaction.LoadItem(ctx, s.table, job.Item)
	if err != nil {
		return err
	}
	rules := map[string]string{}
	for _, rule := range set.Rules {
		rules[rule.ID] = rule.Description
	}
	type field struct {
		Name  string `json:"name"`
		Value string `json:"value"`
	}
	var fields []field
	for i, value := range plan.FieldValues(item) {
		fields = append(fields, field{plan.Fields()[i], value})
	}
	return writeJSON(w, map[string]any{
		"digest": job.Plan, "plan": p, "held": p.HeldPages(), "editable": job.State == redaction.Held, "served": job.Served,
		"draft": saved, "rules": rules, "fields": fields,
	})
}

func (s *Server) image(w http.ResponseWriter, r *http.Request) error {
	job, err := s.job(r)
	if err != nil {
		return err
	}
	p, err := s.jobs.Vault.Plan(r.Context(), job)
	if err != nil {
		return err
	}
	index, err := strconv.Atoi(r.PathValue("page"))
	if err != nil || index < 0 || index >= len(p.Pages) {
		return ledger.ErrNotFound
	}
	file, err := s.jobs.Vault.PagePNG(r.Context(), &p.Pages[index])
	if err == nil {
		w.Header().Set("Content-Type", "image/png")
		_, err = w.Write(file)
	}
	return err
}

// change reads a request into body, and calls apply if the tab has seen the latest draft of the held plan.
func (s *Server) change(w http.ResponseWriter, r *http.Request, body any, seen func() draft, apply func(*redaction.Job) error) error {
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxRequest)).Decode(body); err != nil {
		return fmt.Errorf("%w: %w", plan.ErrIncomplete, err)
	}
	s.saving.Lock()
	defer s.saving.Unlock()
	job, err := s.job(r)
	if err != nil {
		return err
	}
	if job.State != redaction.Held || job.Plan != seen().Plan {
		return redaction.ErrOutdated
	}
	saved, err := s.draftOf(r.Context(), job)
	if err != nil {
		return err
	}
	if saved.Revision != seen().Revision {
		return errOtherTab
	}
	return apply(job)
}

func (s *Server) saveDraft(w http.ResponseWriter, r *http.Request) error {
	var sent draft
	return s.change(w, r, &sent, func() draft { return sent }, func(job *redaction.Job) error {
		sent.Revision++
		data, err := json.Marshal(sent)
		if err != nil {
			return err
		}
		// A reload must not cut short the save that it follows.
		return s.jobs.Vault.SaveDraft(context.WithoutCancel(r.Context()), job, data)
	})
}

func (s *Server) decide(w http.ResponseWriter, r *http.Request) error {
	var sent struct {
		plan.Decision
		Revision int `json:"revision"`
	}
	seen := func() draft { return draft{Plan: sent.Plan, Revision: sent.Revision} }
	return s.change(w, r, &sent, seen, func(job *redaction.Job) error { return s.jobs.Decide(r.Context(), job.ID, sent.Decision) })
}

func (s *Server) reopen(_ http.ResponseWriter, r *http.Request) error {
	job, err := s.job(r)
	if err != nil {
		return err
	}
	if err := s.jobs.Reopen(r.Context(), job.ID); err != nil {
		return err
	}
	// The index of open rows may lag, and the server must not end meanwhile.
	s.mu.Lock()
	defer s.mu.Unlock()
	if d := s.known[job.ID]; d != nil {
		d.Open = true
	}
	return nil
}
