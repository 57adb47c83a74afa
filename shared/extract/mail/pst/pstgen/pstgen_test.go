package pstgen_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"custody/shared/extract/mail/mapi"
	"custody/shared/extract/mail/mapi/mapitest"
	"custody/shared/extract/mail/pst/pstgen"
	"custody/shared/testkit/testprog"
)

// TestOtherReadersAgree keeps the generator and our reader from sharing a mistake.
func TestOtherReadersAgree(t *testing.T) {
	const mails = 21
	for name, options := range map[string]pstgen.Options{
		"ANSI":        {Layout: pstgen.ANSI, Obfuscation: pstgen.Permute},
		"Unicode":     {Layout: pstgen.Unicode, Obfuscation: pstgen.Cyclic, Password: true},
		"large pages": {Layout: pstgen.LargePages},
	} {
		large := strings.Repeat("0123456789abc", 20_000)
		if options.Layout == pstgen.Unicode {
			large = strings.Repeat(large, 33) // past what one XBLOCK lists
		}
		outer := mapitest.Mail("Outer", mapitest.Text(mapi.Body, "Outer words"))
		outer.Attachments = []mapi.Attachment{
			mapitest.File("large.bin", large), mapitest.Attached(mapitest.Mail("Inner", mapitest.Text(mapi.Body, "Inner words"))),
		}
		if options.Layout == pstgen.LargePages {
			// These fill the heap's first block, so that the layout's wider HID is put to the test.
			for i := range 30 {
				outer.Properties = append(mapi.Properties{mapitest.Binary(mapi.ID(0x100+i), large[:3000])}, outer.Properties...)
			}
		}
		other := pstgen.Folder{Name: "Other", Messages: func(yield func(*mapi.Message) bool) { yield(outer) }}
		file, err := pstgen.Bytes(options, append(pstgen.Mailbox(mails), other)...)
		if err != nil {
			t.Fatal(err)
		}
		var attached bytes.Buffer
		if err := pstgen.Mail(20).Attachments[0].Data(&attached); err != nil {
			t.Fatal(err)
		}
		for _, command := range [][]string{{"pffexport", "-q", "-t", "out"}, {"readpst", "-q", "-j", "0", "-S"}} {
			t.Run(name+" by "+command[0], func(t *testing.T) {
				exported := export(t, file, command)
				want := []string{large, attached.String(), "Outer words", "Inner words", "ada@example.com"}
				for i := range mails {
					want = append(want, fmt.Sprintf("Mail number %d.", i))
				}
				for _, text := range want {
					if !strings.Contains(exported, text) {
						t.Errorf("the export lacks %.40q", text)
					}
				}
			})
		}
	}
}

// export runs the command on the file and returns all that it wrote.
func export(t *testing.T, file []byte, command []string) string {
	t.Helper()
	program := testprog.Path(t, command[0])
	path := filepath.Join(t.TempDir(), "a.pst")
	if err := os.WriteFile(path, file, 0o600); err != nil {
		t.Fatal(err)
	}
	run := exec.CommandContext(t.Context(), program, append(command[1:], path)...)
	run.Dir = t.TempDir()
	if output, err := run.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	var all strings.Builder
	written := os.DirFS(run.Dir)
	err := fs.WalkDir(written, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(written, name)
		all.Write(data)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return all.String()
}
