// Package convert lays out Word documents and mail as PDF, with LibreOffice.
package convert

import (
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
)

// ErrMissing means that LibreOffice is not installed.
var ErrMissing = errors.New("LibreOffice is not on the PATH as soffice; install it (Debian: libreoffice-writer, Homebrew: --cask libreoffice).")

// maxText bounds the text of one document, which is held in memory to be matched.
const maxText = 16 << 20

// A Result is a converted document.
type Result struct {
	// Path is the PDF, in the folder that was given.
	Path string
	// Shown is the source's text as the pages should show it. Versions are its
	// other readings: with tracked changes accepted, and with them rejected.
	Shown    string
	Versions []string
}

// profile keeps LibreOffice from running or fetching anything that a document names.
const profile = `<?xml version="1.0" encoding="UTF-8"?>
<oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Office.Common/Security/Scripting"><prop oor:name="BlockUntrustedRefererLinks"><value>true</value></prop></item>
<item oor:path="/org.openoffice.Office.Common/Security/Scripting"><prop oor:name="DisableMacrosExecution"><value>true</value></prop></item>
<item oor:path="/org.openoffice.Office.Common/Security/Scripting"><prop oor:name="DisableActiveContent"><value>true</value></prop></item>
<item oor:path="/org.openoffice.Office.Writer/Content/Update"><prop oor:name="Link"><value>2</value></prop></item>
</oor:items>
`

// toPDF converts the file that write makes, in a process and a profile of its
// own. The filter is named, so that LibreOffice never guesses at another format.
func toPDF(ctx context.Context, dir, extension, filter string, limit time.Duration, write func(io.Writer) error) (string, error) {
	program, err := exec.LookPath("soffice")
	if err != nil {
		return "", ErrMissing
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return "", err
	}
	source, home := filepath.Join(dir, "document."+extension), filepath.Join(dir, "profile")
	if err := os.MkdirAll(filepath.Join(home, "user"), 0o700); err != nil {
		return "", err
	}
	file, err := os.Create(source)
	if err != nil {
		return "", err
	}
	if err := errors.Join(write(file), file.Close(), os.WriteFile(filepath.Join(home, "user", "registrymodifications.xcu"), []byte(profile), 0o600)); err != nil {
		return "", err
	}

	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	homeURL := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(home), "/")}
	cmd := exec.CommandContext(limited, program, "-env:UserInstallation="+homeURL.String(), "--headless", "--norestore", "--nolockcheck",
		"--infilter="+filter, "--convert-to", "pdf:writer_pdf_Export", "--outdir", dir, source)
	cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir, "TMPDIR=" + dir, "TZ=UTC", "LC_ALL=C.UTF-8"}
	for _, name := range []string{"PATH", "LD_LIBRARY_PATH", "SYSTEMROOT"} {
		if value, ok := os.LookupEnv(name); ok {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	killWithChildren(cmd)
	err = cmd.Run()
	output := filepath.Join(dir, "document.pdf")
	_, absent := os.Stat(output)
	switch exit, exited := errors.AsType[*exec.ExitError](err); {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case err != nil && limited.Err() != nil:
		return "", evidence.Timeout.Faultf("LibreOffice was stopped at the time limit of %v.", limit)
	case exited:
		return "", evidence.Crashed.Faultf("LibreOffice failed (%v).", exit)
	case err != nil:
		return "", fmt.Errorf("running LibreOffice: %w", err)
	case errors.Is(absent, fs.ErrNotExist):
		return "", evidence.Corrupt.Faultf("LibreOffice could not open the document; it may be damaged, or LibreOffice Writer not installed.")
	}
	return output, absent
}
