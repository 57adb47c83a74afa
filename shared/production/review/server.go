// Package review serves the page on which a person decides held documents.
package review

import (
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

// A Server serves one reviewer, who is the work list's actor.
type Server struct {
	// Stay keeps the server running when no document is held any more.
	Stay bool

	jobs     *redaction.Jobs
	table    ledger.Table
	listener net.Listener
	token    string

	mu sync.Mutex
	// known has the documents of the page's list, as they last stood.
	known map[evidence.ItemID]*Document
	// saving makes reading a draft's revision and replacing the draft one step.
	saving sync.Mutex
}

// Listen opens a port on loopback, or any free one for 0. The caller must call Serve.
func Listen(m *matter.Matter, p *pipeline.WorkList, port int) (*Server, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
	if err != nil {
		return nil, fmt.Errorf("serving the review page: %w", err)
	}
	return &Server{jobs: redaction.NewJobs(m, p), table: m.Table, listener: listener, token: rand.Text()}, nil
}

// URL returns the page's address. The token is in its fragment, which a browser
// sends to nobody; the page's script presents it with each request.
func (s *Server) URL() string { return fmt.Sprintf("http://%s/#%s", s.listener.Addr(), s.token) }

// Serve answers requests until ctx ends. Unless Stay is set, it also ends once no document is open.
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
		// A failure here is the page's to show, and must not end the review.
		documents, err := s.Documents(ctx)
		was := finished
		finished = !s.Stay && err == nil && !slices.ContainsFunc(documents, func(d Document) bool { return d.Open })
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
	mux.Handle("PUT /api/documents/{id}/draft", s.guarded(s.saveDraft))
	mux.Handle("POST /api/documents/{id}/reopen", s.guarded(s.reopen))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy",
			"default-src 'self'; img-src blob: data:; frame-ancestors 'none'; base-uri 'none'; form-action 'none'")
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
		case errors.Is(err, redaction.ErrOutdated), errors.Is(err, redaction.ErrServed), errors.Is(err, redaction.ErrBusy),
			errors.Is(err, errOtherTab):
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
