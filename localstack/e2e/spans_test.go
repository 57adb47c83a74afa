package e2e

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
)

func TestTheFunctionsSendSpansWithoutContent(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	var sent []byte
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mu.Lock()
		defer mu.Unlock()
		if r.Header.Get("Token") == "dummy" {
			sent = append(sent, body...)
		}
	}))
	t.Cleanup(collector.Close)
	holds := func(word string) bool {
		mu.Lock()
		defer mu.Unlock()
		return bytes.Contains(sent, []byte(word))
	}

	d := deploy(t, map[string]string{"OtlpEndpoint": collector.URL, "OtlpHeaders": "token=dummy", "TraceShare": "1"})
	d.process(0, files{"secret-person/secret-name.txt": "secret words"}.write(t))
	await(t, "the spans", func() bool {
		words := []string{"custody-ingest", "batch", "attempt", "extract", "commit", "custody-sealer"}
		return !slices.ContainsFunc(words, func(word string) bool { return !holds(word) })
	})
	if holds("secret") {
		t.Error("a span gives a name or a text away")
	}
}
