//go:build image

package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"custody/localstack/emulator"
)

// builtImage describes the image that `make test-image` has built and mounted.
func builtImage(t *testing.T) *emulator.Image {
	root := os.Getenv("CUSTODY_TEST_IMAGE_ROOT")
	if root == "" {
		t.Fatal("run this test with make test-image")
	}
	text, err := os.ReadFile(os.Getenv("CUSTODY_TEST_IMAGE_CONFIG"))
	must(t, err)
	var inspected struct {
		OCIv1 struct {
			Config struct {
				User string
				Env  []string
			}
		}
	}
	must(t, json.Unmarshal(text, &inspected))
	config := inspected.OCIv1.Config
	user, err := strconv.Atoi(strings.TrimSpace(string(execute(t, nil, 0, "chroot", root, "/usr/bin/id", "-u", config.User))))
	must(t, err)
	return &emulator.Image{Root: root, User: user, Env: config.Env}
}

// TestImage is what `make test-image` runs.
func TestImage(t *testing.T) {
	image := builtImage(t)

	t.Run("programs are confined as on AWS", func(t *testing.T) {
		const script = `test "$(id -u)" != 0 && test ! -e /dev/shm && touch /tmp/a && find / -xdev -writable ! -type l ! -path /tmp`
		t.Chdir(t.TempDir())
		sandbox := filepath.Join(account.Programs, "sandbox")
		writable := execute(t, image.Env, 0, sandbox, "-root", image.Root, "-user", strconv.Itoa(image.User),
			"/bin/sh", "-c", script+" -print -o ! -readable -prune")
		if len(writable) > 0 {
			t.Errorf("these can be written to:\n%s", writable)
		}
	})

	t.Run("it holds the licences", func(t *testing.T) {
		for name, phrase := range map[string]string{"NOTICES.txt": "go-pdfium", "pdfium/pdfium.txt": "PDFium Authors"} {
			text, err := os.ReadFile(filepath.Join(image.Root, "opt/custody/licenses", name))
			if !strings.Contains(string(text), phrase) {
				t.Errorf("%s does not mention %s (%v)", name, phrase, err)
			}
		}
	})

	t.Run("the long task, OCR and redaction run from it", func(t *testing.T) {
		// The machine's own Tesseract and LibreOffice are out of reach, inside the image.
		d := deploy(t, map[string]string{"LongSize": "1MiB"}, func(options *emulator.Options) { options.Image = image })
		requireLines(t, d.smoke(0, nil, "-only", "task,ocr,redact,export"), `^4 passed`)
	})
}
