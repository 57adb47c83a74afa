// Package testbed gives each test a stack of its own, in one emulated account.
package testbed

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"custody/localstack/backend"
	"custody/localstack/cfn"
	"custody/localstack/emulator"
	"custody/shared/matter"
	"custody/shared/matter/stack"
)

// An Account is the services that a test binary's stacks share.
type Account struct {
	// Root is the checkout, and Programs is empty unless they have been built.
	Root, Programs string
	Services       *backend.Services
}

// Main is the body of a TestMain one folder below the module. The data is kept
// at CUSTODY_TEST_ENDPOINT if that is set.
func (a *Account) Main(m *testing.M, withPrograms bool) int {
	dir, err := os.MkdirTemp("", "custody-testbed")
	if err == nil {
		defer os.RemoveAll(dir)
		err = a.open(dir, withPrograms)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	defer a.Services.Close()
	return m.Run()
}

func (a *Account) open(dir string, withPrograms bool) (err error) {
	if a.Root, err = filepath.Abs("../.."); err != nil {
		return err
	}
	if withPrograms {
		// Kept between runs, since linking them takes longer than most tests.
		a.Programs = filepath.Join(a.Root, ".local", "test-programs")
		if err := emulator.Build(context.Background(), a.Root, a.Programs); err != nil {
			return err
		}
	}
	if endpoint := os.Getenv("CUSTODY_TEST_ENDPOINT"); endpoint != "" {
		a.Services, err = backend.Remote(endpoint)
	} else {
		a.Services, err = backend.Start(dir)
	}
	return err
}

// A Deployment is an emulator that ends with its test.
type Deployment struct {
	*emulator.Emulator
	// Logs is the folder of the programs' logs.
	Logs string
}

// Start deploys a matter under a new name. The test fails if the policies wrongly refuse
// a call, or if a limit of AWS's is broken, unless it takes that away with ResetUsage.
// Each adjustment may change the emulator's options first.
func (a *Account) Start(t testing.TB, parameters map[string]string, adjustments ...func(*emulator.Options)) Deployment {
	t.Helper()
	options := emulator.Options{
		Template: filepath.Join(a.Root, "template.yaml"), Services: a.Services, Programs: a.Programs,
		Dir: t.TempDir(), Cache: filepath.Join(a.Root, ".local", "test-cache"), Schedule: 500 * time.Millisecond,
		Parameters: map[string]string{
			"MatterName":        "t" + strings.ToLower(rand.Text()[:10]),
			"IngestConcurrency": "3", "OcrConcurrency": "2", "RedactConcurrency": "2", "RetryDelay": "100ms", "Ocr": "off",
		},
	}
	maps.Copy(options.Parameters, parameters)
	for _, adjust := range adjustments {
		adjust(&options)
	}
	e, err := emulator.Start(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	s := Deployment{e, options.Dir}
	t.Cleanup(func() {
		_ = e.Close()
		if refused := s.WrongRefusals(); len(refused) > 0 {
			t.Errorf("the template's policies refused %d calls, first: %s", len(refused), refused[0])
		}
		if over := e.Usage().OverLimit; len(over) > 0 {
			t.Errorf("AWS's limits were broken %d times, first: %s", len(over), over[0])
		}
		if t.Failed() {
			s.showLogs(t)
		}
	})
	return s
}

// privateRead matches the refusals that an auditor's `verify --read-data` is meant to meet.
// It tries every stored object, and reports how many it had no right to read.
var privateRead = regexp.MustCompile(
	`^` + emulator.Auditor + ` .* s3:GetObject on \S*-derived-\d+/(secrets/|passwords/|redact/(salt$|rules/|drafts/|readings/))`)

// WrongRefusals describes each call so far that a policy refused and should have allowed.
func (s Deployment) WrongRefusals() []string {
	return slices.DeleteFunc(s.Usage().Refused, privateRead.MatchString)
}

// Open returns the matter as principal sees it.
func (s Deployment) Open(t testing.TB, principal string) *matter.Matter {
	t.Helper()
	opened, err := stack.New(s.Config(principal), s.Stack.OfType(cfn.Parameter)[0].Properties.Get("Value").String())
	if err != nil {
		t.Fatal(err)
	}
	opened.Scratch = t.TempDir()
	return opened.Matter
}

// showLogs prints the last lines of each log that are not routine.
func (s Deployment) showLogs(t testing.TB) {
	paths, _ := filepath.Glob(filepath.Join(s.Logs, "*.log"))
	for _, path := range paths {
		data, _ := os.ReadFile(path)
		var lines []string
		for line := range strings.Lines(string(data)) {
			if !strings.Contains(line, " RequestId: ") && !strings.Contains(line, `"_aws"`) && !strings.Contains(line, `"level":"INFO"`) {
				lines = append(lines, line)
			}
		}
		if len(lines) > 0 {
			t.Logf("%s ends:\n%s", filepath.Base(path), strings.Join(lines[max(0, len(lines)-12):], ""))
		}
	}
}
