// Package tesseract recognises the words in a picture with the Tesseract
// program. The program is only ever shown plain pixels that we wrote, never a
// stranger's file.
package tesseract

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"custody/shared/evidence"
)

const (
	program = "tesseract"
	// orientationData is listed among the languages, though it is none.
	orientationData = "osd"
)

// A Missing error says what must be installed before anything can be recognised.
type Missing struct{ Detail string }

func (m *Missing) Error() string { return m.Detail }

// An Engine is Tesseract with a choice of languages. It is safe for concurrent use.
type Engine struct {
	path, languages string
	orients         bool
}

// Find returns the Engine for these languages, or for English if none is given.
// The error is a *Missing if the program or one of them is not installed.
func Find(ctx context.Context, languages []string) (*Engine, error) {
	path, err := exec.LookPath(program)
	if err != nil {
		return nil, &Missing{"Tesseract is not on the PATH; install it (Debian: tesseract-ocr, Homebrew: tesseract)."}
	}
	if len(languages) == 0 {
		languages = []string{"eng"}
	}
	e := &Engine{path: path, languages: strings.Join(languages, "+")}
	// Given several languages, Tesseract itself would carry on without a missing one.
	listing, err := e.run(ctx, time.Minute, nil, "--list-langs")
	if fault := evidence.FaultOf(err); fault != nil {
		return nil, &Missing{fmt.Sprintf("%s cannot list its languages; install Tesseract again.", path)}
	} else if err != nil {
		return nil, err
	}
	_, names, _ := strings.Cut(string(listing), "\n")
	installed := strings.Fields(names)
	for _, language := range languages {
		if !slices.Contains(installed, language) {
			return nil, &Missing{fmt.Sprintf("Tesseract lacks the language %q; "+
				"install it (Debian: tesseract-ocr-%s, Homebrew: tesseract-lang) or change ocr.languages.",
				language, strings.ReplaceAll(language, "_", "-"))}
		}
	}
	e.orients = slices.Contains(installed, orientationData)
	return e, nil
}

// environment is all that Tesseract inherits. With its own threads it is four
// times slower on a busy machine.
func environment() []string {
	env := []string{"OMP_THREAD_LIMIT=1"}
	for _, name := range []string{"PATH", "TESSDATA_PREFIX", "LD_LIBRARY_PATH", "SYSTEMROOT"} {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// run returns Tesseract's standard output. Its standard error may quote the
// page, and is dropped.
func (e *Engine) run(ctx context.Context, limit time.Duration, input []byte, args ...string) ([]byte, error) {
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var output bytes.Buffer
	cmd := exec.CommandContext(limited, e.path, args...)
	cmd.Env = environment()
	cmd.Stdin = bytes.NewReader(input)
	cmd.Stdout = &output
	cmd.WaitDelay = time.Second
	err := start(cmd)
	if err == nil {
		err = cmd.Wait()
	}
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil:
		return output.Bytes(), nil
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case limited.Err() != nil:
		return nil, evidence.Timeout.Faultf("Tesseract was stopped at the time limit of %v.", limit)
	case exited && !endedFromOutside(exit):
		return nil, evidence.Crashed.Faultf("Tesseract failed (%v).", exit)
	}
	return nil, fmt.Errorf("running Tesseract: %w", err)
}
