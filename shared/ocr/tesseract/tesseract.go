// Package tesseract recognises the words in a picture with the Tesseract
// program. The program is only ever shown plain pixels that we wrote, never a
// stranger's file.
package tesseract

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"time"

	"custody/shared/evidence"
	"custody/shared/internal/outside"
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
	// Scratch is the folder for Tesseract's temporary files, by default the user's. On
	// Windows it puts each page in one. Set it before the first Read.
	Scratch string

	path, languages string
	orients         bool
}

// Find returns the Engine for these languages, or for English if none is given.
// The error is a *Missing if the program or one of them is not installed.
func Find(ctx context.Context, languages []string) (*Engine, error) {
	path, err := outside.Program{
		Title: "Tesseract", Command: program, Variable: "CUSTODY_TESSERACT",
		Folders: map[string][]string{
			"darwin": {"/opt/homebrew/bin", "/usr/local/bin", "/opt/local/bin"},
			"windows": {
				`${ProgramFiles}\Tesseract-OCR`, `${ProgramFiles(x86)}\Tesseract-OCR`,
				`${LOCALAPPDATA}\Programs\Tesseract-OCR`, `${LOCALAPPDATA}\Tesseract-OCR`,
			},
		},
		Install: map[string]string{
			"linux":   "Debian: tesseract-ocr",
			"darwin":  "brew install tesseract",
			"windows": "winget install UB-Mannheim.TesseractOCR",
		},
	}.Find()
	if err != nil {
		return nil, &Missing{err.Error() + "."}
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
			return nil, &Missing{fmt.Sprintf("Tesseract lacks the language %q; install it (%s) or change ocr.languages.",
				language, languagePackage(language))}
		}
	}
	e.orients = slices.Contains(installed, orientationData)
	// Only on Windows does reading a page need more than listing the languages did: a temporary file.
	if runtime.GOOS == "windows" {
		if err := e.tryOut(ctx); err != nil {
			return nil, err
		}
	}
	return e, nil
}

func languagePackage(language string) string {
	switch runtime.GOOS {
	case "windows":
		return "run Tesseract's installer again, and choose it under Additional language data"
	case "darwin":
		return "brew install tesseract-lang"
	}
	return "Debian: tesseract-ocr-" + strings.ReplaceAll(language, "_", "-")
}

// tryOut reads a tiny picture, so that a broken installation is not blamed on each page.
func (e *Engine) tryOut(ctx context.Context) error {
	picture := turnedPGM(image.NewGray(image.Rect(0, 0, 64, 64)), 0)
	_, err := e.run(ctx, time.Minute, picture, "stdin", "stdout", "-l", e.languages, "--psm", modePage)
	if evidence.FaultOf(err) != nil {
		return &Missing{fmt.Sprintf("%s cannot read a test picture; check that TEMP names a folder that you can write to, "+
			"or install Tesseract again.", e.path)}
	}
	return err
}

// environment is all that Tesseract inherits. With its own threads it is four
// times slower on a busy machine.
func (e *Engine) environment() []string {
	// Without these Windows offers its own folder, to which an ordinary user cannot write.
	temporary := cmp.Or(e.Scratch, os.TempDir())
	env := []string{"OMP_THREAD_LIMIT=1", "TMP=" + temporary, "TEMP=" + temporary, "TMPDIR=" + temporary}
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
	cmd.Env = e.environment()
	cmd.Stdin = bytes.NewReader(input)
	cmd.Stdout = &output
	cmd.WaitDelay = time.Second
	processes, err := start(cmd)
	if err == nil {
		// The command may be a script that wraps the program.
		stop := context.AfterFunc(limited, processes.Kill)
		err = cmd.Wait()
		stop()
		processes.Kill()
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
