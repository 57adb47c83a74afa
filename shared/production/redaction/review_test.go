package redaction_test

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"custody/shared/pipeline"
	"custody/shared/production/redaction"
	"custody/shared/production/review"
)

// serve starts a review, and returns its address and a wait for its end.
func (b *bench) serve() (url string, wait func() error) {
	server, err := review.Listen(b.Matter, pipeline.New(b.Matter, pipeline.Config{Actor: "reviewer@example"}), 0)
	must(b.t, err)
	ctx, cancel := context.WithTimeout(b.t.Context(), patience)
	b.t.Cleanup(cancel)
	ended := make(chan error, 1)
	go func() { ended <- server.Serve(ctx) }()
	return server.URL(), func() error { return <-ended }
}

func TestReviewInABrowser(t *testing.T) {
	const name = "<b>memo & notes.pdf"
	b := newBench(t, map[string][]byte{name: smallPDF(
		"About Bluebrid and "+ssn+" today\nThe Bluebirds sing in spring\n\nMarguerite will call", "Nothing is here", "Later 987-65-432l again")})
	if s := b.redact(); len(s.Held) != 1 || s.Documents > 0 {
		t.Fatalf("got %+v", s)
	}
	url, wait := b.serve()
	page := newBrowser(t, url)
	page.see("c/" + name)
	page.see("3 boxes to decide")
	page.press("a")
	page.press("r")
	page.drag("overlay", 0.02, 0.63, 0.25, 0.85)
	page.see("Drawn by you")
	page.screenshot("held")
	page.press("f")
	page.see("Not finished: this document had 1 box to decide")
	page.until("document.getElementById('page').value == 3")
	page.press("a")
	page.press("f")
	page.see("Being redacted")
	must(t, b.drain())
	page.see("Published as ABC000001")
	page.screenshot("published")
	must(t, wait())

	if s := b.redact(); s.Documents != 1 || s.Boxes != 4 {
		t.Fatalf("got %+v", s)
	}
	b.judge([]string{"Bluebrid", "123-", "6789", "987-", "Marguerite", "memo"},
		[]string{"About", "today", "Bluebirds sing", "will call", "again"})
	rejected := 0
	for _, event := range b.events(redaction.EventBox) {
		var box redaction.BoxRecord
		must(t, json.Unmarshal(event.Data, &box))
		if box.Reviewer != "reviewer@example" {
			t.Errorf("got %s", event.Data)
		}
		if box.Rejected {
			rejected++
		}
	}
	if rejected != 1 {
		t.Errorf("%d boxes are logged as rejected", rejected)
	}
}

func TestReviewNeedsItsToken(t *testing.T) {
	b := newBench(t, map[string][]byte{"a.pdf": smallPDF("About Bluebrid")})
	b.redact()
	job, _, _ := b.held()
	url, _ := b.serve()
	base, token, _ := strings.Cut(url, "#")
	if !strings.HasPrefix(base, "http://127.0.0.1:") {
		t.Fatalf("it listens at %s", base)
	}
	document := "api/documents/" + string(job.ID)
	for _, c := range []struct {
		method, path, token, host string
		want                      int
	}{
		{"GET", document + "/pages/0", token, "", http.StatusOK},
		{"GET", document + "/pages/0", "", "", http.StatusUnauthorized},
		{"GET", document, token[1:], "", http.StatusUnauthorized},
		{"GET", "api/documents", "", "", http.StatusUnauthorized},
		{"POST", document, "", "", http.StatusUnauthorized},
		// Only the header differs: the request goes to our own server.
		{"GET", document, token, "elsewhere.invalid:80", http.StatusForbidden},
		{"GET", document + "/pages/1", token, "", http.StatusNotFound},
		{"POST", document, token, "", http.StatusBadRequest},
	} {
		request, err := http.NewRequestWithContext(t.Context(), c.method, base+c.path, nil)
		must(t, err)
		request.Host = c.host
		request.Header.Set("Authorization", "Bearer "+c.token)
		response, err := new(http.Transport).RoundTrip(request)
		must(t, err)
		response.Body.Close()
		if response.StatusCode != c.want {
			t.Errorf("%+v: got %s", c, response.Status)
		}
	}
}
