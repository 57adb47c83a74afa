//go:build unix

package libreoffice

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"custody/shared/evidence"
	"custody/shared/testkit/testprog"
)

func conversionOf(dir, source string) Conversion {
	return Conversion{Dir: dir, Extension: "fodt", Filter: "OpenDocument Text Flat XML", To: "html", Write: func(w io.Writer) error {
		_, err := io.WriteString(w, source)
		return err
	}}
}

// standIn puts a script on the PATH in LibreOffice's place. The script first
// starts a child, as the launcher does. The child holds the returned pipe open,
// so the pipe ends when no process is left.
func standIn(t *testing.T, script string) (started, ended <-chan struct{}) {
	t.Helper()
	bin := t.TempDir()
	pipe := filepath.Join(bin, "pipe")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	program := fmt.Sprintf("#!/bin/sh\nexec 3>'%s'\nsleep 600 &\n%s\n", pipe, script)
	if err := os.WriteFile(filepath.Join(bin, "soffice"), []byte(program), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	opened := make(chan struct{})
	closed := make(chan struct{})
	go func() {
		file, err := os.Open(pipe)
		if err != nil {
			return
		}
		defer file.Close()
		close(opened)
		_, _ = io.Copy(io.Discard, file)
		close(closed)
	}()
	return opened, closed
}

func await(t *testing.T, event <-chan struct{}, failure string) {
	t.Helper()
	select {
	case <-event:
	case <-time.After(time.Minute):
		t.Fatal(failure)
	}
}

func TestEveryEndLeavesNoProcess(t *testing.T) {
	cases := []struct {
		name   string
		script string
		time   time.Duration
		memory int64
		code   evidence.Exception
		detail string
	}{
		{name: "success", script: "echo done >document.html"},
		{name: "no result", script: "exit 0", code: evidence.Corrupt, detail: "could not open"},
		{name: "failure", script: "exit 7", code: evidence.Crashed, detail: "exit status 7"},
		{name: "deadline", script: "wait", time: 2 * time.Second, code: evidence.Timeout, detail: "time limit of 2s"},
		{
			name:   "a child past the memory cap",
			script: `(held=$(head -c 30000000 /dev/zero | tr '\0' x); sleep 600; echo "$held") & wait`,
			memory: 16 << 20,
			code:   evidence.Crashed,
			detail: "memory limit of 16 MiB",
		},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			_, ended := standIn(t, c.script)
			conversion := conversionOf(t.TempDir(), "")
			conversion.Time = c.time
			conversion.Memory = c.memory
			_, err := Convert(t.Context(), conversion)
			fault := evidence.FaultOf(err)
			if c.code == "" && err != nil {
				t.Errorf("got %v, want a result", err)
			}
			if c.code != "" && (fault == nil || fault.Code != c.code || !strings.Contains(fault.Detail, c.detail)) {
				t.Errorf("got %v, want %s with %q", err, c.code, c.detail)
			}
			await(t, ended, "a process is still running")
		})
	}
}

func TestCancellingIsNotTheDocumentsFault(t *testing.T) {
	started, ended := standIn(t, "wait")
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		<-started
		cancel()
	}()
	if _, err := Convert(ctx, conversionOf(t.TempDir(), "")); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the context's error", err)
	}
	await(t, ended, "a process is still running")
}

func TestLibreOfficeEndsWhenWeAreKilled(t *testing.T) {
	if dir := os.Getenv("CUSTODY_TEST_CONVERT_IN"); dir != "" {
		_, err := Convert(t.Context(), conversionOf(dir, ""))
		t.Fatalf("the conversion ended by itself: %v", err)
	}
	started, ended := standIn(t, "wait")
	parent := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env = append(os.Environ(), "CUSTODY_TEST_CONVERT_IN="+t.TempDir())
	if err := parent.Start(); err != nil {
		t.Fatal(err)
	}
	await(t, started, "the stand-in did not start")
	_ = parent.Process.Kill()
	_ = parent.Wait()
	await(t, ended, "a process outlived its parent")
}

func TestConvertFetchesNothing(t *testing.T) {
	testprog.Path(t, "soffice")
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer server.Close()
	conversion := conversionOf(t.TempDir(), `<?xml version="1.0" encoding="UTF-8"?>
<office:document xmlns:office="urn:oasis:names:tc:opendocument:xmlns:office:1.0"
 xmlns:text="urn:oasis:names:tc:opendocument:xmlns:text:1.0" xmlns:draw="urn:oasis:names:tc:opendocument:xmlns:drawing:1.0"
 xmlns:svg="urn:oasis:names:tc:opendocument:xmlns:svg-compatible:1.0" xmlns:xlink="http://www.w3.org/1999/xlink"
 office:version="1.2" office:mimetype="application/vnd.oasis.opendocument.text"><office:body><office:text>
<text:p><draw:frame svg:width="1in" svg:height="1in"><draw:image xlink:href="`+server.URL+`/logo.png"/></draw:frame></text:p>
<text:section text:name="linked"><text:section-source xlink:href="`+server.URL+`/terms.odt"/><text:p>Terms</text:p></text:section>
</office:text></office:body></office:document>`)
	conversion.To = "pdf:writer_pdf_Export"
	path, err := Convert(t.Context(), conversion)
	if err != nil {
		t.Fatal(err)
	}
	if pdf, _ := os.ReadFile(path); !strings.HasPrefix(string(pdf), "%PDF-") {
		t.Error("the result is no PDF")
	}
	if requests.Load() != 0 {
		t.Errorf("LibreOffice made %d requests", requests.Load())
	}
}
