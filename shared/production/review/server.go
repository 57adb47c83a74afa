// Package review serves the page on which a person decides held documents.
package review

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"custody/shared/backend/ledger"
	"custody/shared/evidence"
	"custody/shared/matter"
	"custody/shared/pipeline"
	"custody/shared/production/plan"
	"custody/shared/production/redaction"
)

//go:embed page
var page embed.FS

// A Server is one sitting of one reviewer, who is the pipeline's actor.
type Server struct {
	jobs     *redaction.Jobs
	table    ledger.Table
	listener net.Listener
	token    string

	mu sync.Mutex
	// seen has the path of each document that has been held during this sitting.
	seen map[evidence.ItemID]string
}

// Listen opens a port on loopback, or any free one for 0. The caller must call Serve.
func Listen(m *matter.Matter, p *pipeline.WorkList, port int) (*Server, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
	if err != nil {
		return nil, fmt.Errorf("serving the review page: %w", err)
	}
	return &Server{jobs: redaction.NewJobs(m, p), table: m.Table, listener: listener, token: rand.Text(), seen: map[evidence.ItemID]string{}}, nil
}

// URL returns the page's address. The token is in its fragment, which a browser
// sends to nobody; the page's script presents it with each request.
func (s *Server) URL() string { return fmt.Sprintf("http://%s/#%s", s.listener.Addr(), s.token) }

// A Document is a line of the page's list.
type Document struct {
	ID     evidence.ItemID `json:"id"`
	Path   string          `json:"path"`
	State  redaction.State `json:"state"`
	Detail string          `json:"detail"`
	Bates  string          `json:"bates"`
	// Open is set while it is held or being worked on.
	Open bool `json:"open"`
}

// Documents returns every document of this sitting as it now stands, by path.
func (s *Server) Documents(ctx context.Context) ([]Document, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	held, err := s.jobs.Held(ctx)
	if err != nil {
		return nil, err
	}
	jobs := map[evidence.ItemID]*redaction.Job{}
	for _, job := range held {
		jobs[job.ID] = job
		if s.seen[job.ID] == "" {
			item, err := redaction.LoadItem(ctx, s.table, job.Item)
			if err != nil {
				return nil, err
			}
			s.seen[job.ID] = item.Collection + "/" + item.Path
		}
	}
	documents := []Document{}
	for id, path := range s.seen {
		job := jobs[id]
		if job == nil {
			if job, err = s.jobs.Job(ctx, id); err != nil {
				return nil, err
			}
		}
		d := Document{ID: id, Path: path, State: job.State, Detail: job.Detail, Open: job.Open}
		if job.Bates.Prefix != "" {
			d.Bates = job.Bates.Page(0)
		}
		documents = append(documents, d)
	}
	slices.SortFunc(documents, func(a, b Document) int { return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.ID, b.ID)) })
	return documents, nil
}

// Serve answers requests until ctx ends, or no document is open any more.
func (s *Server) Serve(ctx context.Context) error {
	// The page asks more often than this, so it learns of the end before the server goes.
	const pause = 2 * time.Second
	server := &http.Server{Handler: s.handler(), ReadHeaderTimeout: 10 * time.Second}
	defer server.Close()
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(s.listener) }()
	for finished := false; ; {
		select {
		case err := <-failed:
			return err
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pause):
		}
		// A failure here is the page's to show, and must not end the sitting.
		documents, err := s.Documents(ctx)
		was := finished
		finished = err == nil && !slices.ContainsFunc(documents, func(d Document) bool { return d.Open })
		if finished && was {
			return nil
		}
	}
}

func (s *Server) handler() http.Handler {
	files, _ := fs.Sub(page, "page") // fails only for a malformed name
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(files))
	mux.Handle("GET /api/documents", s.guarded(s.list))
	mux.Handle("GET /api/documents/{id}", s.guarded(s.plan))
	mux.Handle("GET /api/documents/{id}/pages/{page}", s.guarded(s.image))
	mux.Handle("POST /api/documents/{id}", s.guarded(s.decide))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", "default-src 'self'; img-src blob: data:; frame-ancestors 'none'; base-uri 'none'; form-action 'none'")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "no-referrer")
		// The pages are not yet redacted, and must not stay in a browser's cache.
		header.Set("Cache-Control", "no-store")
		// Any port is allowed, for the sake of a tunnel. Another name is a site
		// that has pointed its own at this machine.
		if host, _, _ := net.SplitHostPort(r.Host); host != "127.0.0.1" && host != "localhost" {
			http.Error(w, "Use the address that custody review printed.", http.StatusForbidden)
			return
		}
		mux.ServeHTTP(w, r)
	})
}

func (s *Server) guarded(answer func(http.ResponseWriter, *http.Request) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+s.token)) != 1 {
			http.Error(w, "Use the whole address that custody review printed, with the part after #.", http.StatusUnauthorized)
			return
		}
		switch err := answer(w, r); {
		case err == nil:
		case errors.Is(err, ledger.ErrNotFound):
			http.NotFound(w, r)
		case errors.Is(err, redaction.ErrOutdated):
			http.Error(w, err.Error(), http.StatusConflict)
		case errors.Is(err, plan.ErrIncomplete):
			http.Error(w, err.Error(), http.StatusBadRequest)
		default:
			http.Error(w, err.Error(), http.StatusInternalServerError)
		}
	})
}

func writeJSON(w http.ResponseWriter, value any) error {
	w.Header().Set("Content-Type", "application/json")
	return json.NewEncoder(w).Encode(value)
}

func (s *Server) list(w http.ResponseWriter, r *http.Request) error {
	documents, err := s.Documents(r.Context())
	if err != nil {
		return err
	}
	return writeJSON(w, documents)
}

// held returns the job that a request names, and its plan.
func (s *Server) held(r *http.Request) (*redaction.Job, *plan.Plan, error) {
	id := evidence.ItemID(r.PathValue("id"))
	if !id.Valid() {
		return nil, nil, ledger.ErrNotFound
	}
	job, err := s.jobs.Job(r.Context(), id)
	if err != nil {
		return nil, nil, err
	}
	if job.State != redaction.Held {
		return nil, nil, redaction.ErrOutdated
	}
	p, err := s.jobs.Vault.Plan(r.Context(), job)
	return job, p, err
}

func (s *Server) plan(w http.ResponseWriter, r *http.Request) error {
	job, p, err := s.held(r)
	if err != nil {
		return err
	}
	return writeJSON(w, map[string]any{"digest": job.Plan, "plan": p, "held": p.HeldPages()})
}

func (s *Server) image(w http.ResponseWriter, r *http.Request) error {
	_, p, err := s.held(r)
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

func (s *Server) decide(w http.ResponseWriter, r *http.Request) error {
	const maxDecision = 16 << 20
	job, _, err := s.held(r)
	if err != nil {
		return err
	}
	var decision plan.Decision
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxDecision)).Decode(&decision); err != nil {
		return fmt.Errorf("%w: %w", plan.ErrIncomplete, err)
	}
	return s.jobs.Decide(r.Context(), job.ID, decision)
}
