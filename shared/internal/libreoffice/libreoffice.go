// Package libreoffice runs one conversion in LibreOffice, an optional outside
// program. Each conversion has a deadline, a memory cap and a profile of its
// own, fetches nothing that the document names, and leaves no process behind.
package libreoffice

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"custody/shared/evidence"
	"custody/shared/internal/outside"
)

// ErrMissing means that LibreOffice is not installed.
var ErrMissing = errors.New("LibreOffice is not installed")

// A missingError is ErrMissing, with what the user can do about it.
type missingError struct{ error }

func (missingError) Is(target error) bool { return target == ErrMissing }

// The limits of a Conversion that sets none.
const (
	DefaultTime   = 5 * time.Minute
	DefaultMemory = 2 << 30
)

// A Conversion is one document to be converted.
type Conversion struct {
	// Dir is a scratch folder for this conversion alone. It receives the source,
	// the profile and the result, and the caller removes it.
	Dir string
	// Write streams the source. Convert returns its error unchanged.
	Write func(io.Writer) error
	// Extension is the source's, without the dot.
	Extension string
	// Filter names the import filter, such as "MS Word 2007 XML". Without one,
	// LibreOffice chooses by the content.
	Filter string
	// To is the argument of --convert-to: the result's extension, then optionally
	// the export filter and its options, as in "pdf:writer_pdf_Export".
	To string
	// Time is the deadline, and Memory the most bytes that LibreOffice may hold.
	Time   time.Duration
	Memory int64
}

// Find returns the path of LibreOffice's launcher, or ErrMissing.
func Find() (string, error) { return find("writer") }

// find is Find, with advice that installs this module.
func find(module string) (string, error) {
	program, err := outside.Program{
		Title: "LibreOffice", Command: "soffice", Variable: "CUSTODY_LIBREOFFICE",
		Folders: map[string][]string{
			"linux":  {"/opt/libreoffice*/program"},
			"darwin": {"/Applications/LibreOffice.app/Contents/MacOS", "${HOME}/Applications/LibreOffice.app/Contents/MacOS"},
			"windows": {
				`${ProgramFiles}\LibreOffice\program`, `${ProgramFiles(x86)}\LibreOffice\program`,
				`${USERPROFILE}\scoop\apps\libreoffice\current\LibreOffice\program`,
			},
		},
		Install: map[string]string{
			"linux":   "Debian: libreoffice-" + module,
			"darwin":  "brew install --cask libreoffice",
			"windows": "winget install TheDocumentFoundation.LibreOffice",
		},
	}.Find()
	if err != nil {
		return "", missingError{err}
	}
	return program, nil
}

// Require returns ErrMissing, with what to do about it, unless LibreOffice is installed with a
// module: "writer", "calc", "impress" or "draw". Linux distributions package each of them apart.
func Require(module string) error {
	program, err := find(module)
	if err != nil {
		return err
	}
	program, err = filepath.EvalSymlinks(program)
	if err != nil {
		return missingError{err}
	}
	registry := filepath.Join(filepath.Dir(program), "..", "share", "registry")
	if _, err := os.Stat(filepath.Join(registry, "main.xcd")); err != nil {
		// An installation that is laid out otherwise came whole, from LibreOffice's own installer.
		return nil
	}
	if _, err := os.Stat(filepath.Join(registry, module+".xcd")); err != nil {
		return missingError{fmt.Errorf("LibreOffice lacks its %s module; install it (Debian: libreoffice-%[1]s)", module)}
	}
	return nil
}

// Convert returns the path of the result, which is in the conversion's folder.
//
// What may be the document's fault is an *evidence.Fault: Timeout at the
// deadline, Crashed at the memory cap or if LibreOffice fails, and Corrupt if it
// cannot open the document. Any other error is the machine's or the context's.
func Convert(ctx context.Context, c Conversion) (string, error) {
	program, err := Find()
	if err != nil {
		return "", err
	}
	dir, err := filepath.Abs(c.Dir)
	if err != nil {
		return "", err
	}
	profile := filepath.Join(dir, "profile")
	if err := writeProfile(profile); err != nil {
		return "", err
	}
	// The source has a folder of its own, since the result may have the same extension.
	source := filepath.Join(dir, "source", "document."+c.Extension)
	if err := writeSource(source, c.Write); err != nil {
		return "", err
	}

	profileURL := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(profile), "/")}
	args := []string{"-env:UserInstallation=" + profileURL.String(), "--headless", "--norestore", "--nolockcheck"}
	if c.Filter != "" {
		args = append(args, "--infilter="+c.Filter)
	}
	cmd := exec.Command(program, append(args, "--convert-to", c.To, "--outdir", dir, source)...)
	cmd.Dir = dir
	cmd.Env = environment(dir)
	if err := run(ctx, cmd, cmp.Or(c.Time, DefaultTime), cmp.Or(c.Memory, DefaultMemory)); err != nil {
		return "", err
	}

	// LibreOffice exits with status 0 even when it could not open the source.
	extension, _, _ := strings.Cut(c.To, ":")
	result := filepath.Join(dir, "document."+extension)
	_, err = os.Stat(result)
	if errors.Is(err, fs.ErrNotExist) {
		return "", evidence.Corrupt.Faultf(
			"LibreOffice could not open the document; it may be damaged, or the part of LibreOffice that reads it not installed.")
	}
	return result, err
}

func writeSource(path string, write func(io.Writer) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	err = write(file)
	return cmp.Or(err, file.Close())
}

// environment holds no credentials, and keeps temporary files inside dir.
func environment(dir string) []string {
	env := []string{"TZ=UTC", "LC_ALL=C.UTF-8", "HOME=" + dir, "TMPDIR=" + dir, "TMP=" + dir, "TEMP=" + dir}
	for _, name := range []string{"PATH", "LD_LIBRARY_PATH", "SYSTEMROOT", "USERPROFILE", "APPDATA", "LOCALAPPDATA"} {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// run waits for cmd within the limits. However it ends, so does every process
// that cmd started: soffice is only a launcher.
func run(ctx context.Context, cmd *exec.Cmd, limit time.Duration, memory int64) error {
	processes, err := outside.Start(cmd)
	if err != nil {
		return fmt.Errorf("starting LibreOffice: %w", err)
	}
	var waitErr error
	exited := make(chan struct{})
	go func() {
		waitErr = cmd.Wait()
		close(exited)
	}()
	stopped := watch(ctx, processes, exited, limit, memory)
	processes.Kill()
	<-exited

	if stopped != nil {
		return stopped
	}
	if exit, ok := errors.AsType[*exec.ExitError](waitErr); ok {
		return evidence.Crashed.Faultf("LibreOffice failed (%v).", exit)
	}
	if waitErr != nil {
		return fmt.Errorf("running LibreOffice: %w", waitErr)
	}
	return nil
}

// watch returns nil once the launcher has exited, or else the reason to stop it.
func watch(ctx context.Context, processes *outside.Group, exited <-chan struct{}, limit time.Duration, memory int64) error {
	deadline := time.NewTimer(limit)
	defer deadline.Stop()
	sample := time.NewTicker(time.Second / 5)
	defer sample.Stop()
	for {
		select {
		case <-exited:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-deadline.C:
			return evidence.Timeout.Faultf("LibreOffice was stopped at the time limit of %v.", limit)
		case <-sample.C:
			if processes.Memory() > memory {
				return evidence.Crashed.Faultf("LibreOffice was stopped at the memory limit of %d MiB.", memory>>20)
			}
		}
	}
}
