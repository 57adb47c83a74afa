//go:build linux

// Package stricttest shows that the emulator refuses what AWS would.
package stricttest

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/lambda"

	"custody/localstack/emulator"
	"custody/localstack/testbed"
)

var account testbed.Account

// TestMain makes this program the probe as well, when the emulator starts it as a function.
func TestMain(m *testing.M) {
	switch {
	case len(os.Args) == 2 && os.Args[1] == "hoard":
		hoard()
	case os.Getenv("AWS_LAMBDA_RUNTIME_API") != "":
		lambda.Start(probe)
	default:
		os.Exit(account.Main(m, false))
	}
}

// An order tells the probe what to do.
type order struct {
	// StartChild starts a child, which with Pdeathsig needs prctl.
	StartChild, Pdeathsig bool
	// Hoard starts a child that takes 200 MB.
	Hoard bool
	// Hold names a file to create. The probe then waits until it has been removed.
	Hold       string
	OpenFiles  int
	ReplyBytes int
	Padding    string
}

func probe(o order) (string, error) {
	switch {
	case o.StartChild:
		child := exec.Command("/bin/sh", "-c", ":")
		if o.Pdeathsig {
			child.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
		}
		return "", child.Run()
	case o.Hoard:
		return "", exec.Command("/proc/self/exe", "hoard").Run()
	case o.OpenFiles > 0:
		return "", openAtOnce(o.OpenFiles)
	case o.Hold != "":
		err := os.WriteFile(o.Hold, nil, 0o600)
		for err == nil {
			time.Sleep(20 * time.Millisecond)
			_, err = os.Stat(o.Hold)
		}
	}
	return strings.Repeat("a", o.ReplyBytes), nil
}

func openAtOnce(count int) error {
	for range count {
		file, err := os.Open(os.DevNull)
		if err != nil {
			return err
		}
		defer file.Close()
	}
	return nil
}

func hoard() {
	memory := bytes.Repeat([]byte{1}, 200<<20)
	time.Sleep(time.Minute)
	runtime.KeepAlive(memory)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func probeOptions(t *testing.T, accountConcurrency int) emulator.Options {
	programs := filepath.Join(account.Root, ".local", "probe-programs")
	must(t, emulator.BuildRuntime(t.Context(), account.Root, programs))
	self, err := os.Executable()
	must(t, err)
	for _, name := range []string{"small", "hasty", "reserved"} {
		must(t, os.RemoveAll(filepath.Join(programs, name)))
		must(t, os.Symlink(self, filepath.Join(programs, name)))
	}
	return emulator.Options{
		Template: filepath.Join(account.Root, "localstack", "stricttest", "testdata", "template.yaml"),
		Services: account.Services, Programs: programs, Dir: t.TempDir(), AccountConcurrency: accountConcurrency,
	}
}

func startProbes(t *testing.T) *emulator.Emulator {
	e, err := emulator.Start(t.Context(), probeOptions(t, 1000))
	must(t, err)
	t.Cleanup(func() { _ = e.Close() })
	return e
}

func TestAFunctionIsHeldToLambdasLimits(t *testing.T) {
	e := startProbes(t)
	for _, test := range []struct {
		name, function string
		order          order
		// wantError is part of the invocation's error, and wantOverLimit of what is recorded.
		wantError, wantOverLimit string
	}{
		{name: "an ordinary child starts", function: "SmallFunction", order: order{StartChild: true}},
		{
			name: "a child that needs prctl does not", function: "SmallFunction", order: order{StartChild: true, Pdeathsig: true},
			wantError: "operation not permitted",
		},
		{
			name: "a child's memory counts", function: "SmallFunction", order: order{Hoard: true},
			wantError: "killed", wantOverLimit: "and has 128",
		},
		{
			name: "time runs out", function: "HastyFunction", order: order{Hold: filepath.Join(t.TempDir(), "held")},
			wantError: "timed out",
		},
		{name: "1,000 files can be open", function: "SmallFunction", order: order{OpenFiles: 1000}},
		{name: "1,025 cannot", function: "SmallFunction", order: order{OpenFiles: 1025}, wantError: "too many open files"},
		{name: "a payload of 5 MB passes", function: "ReservedFunction", order: order{Padding: strings.Repeat("a", 5<<20), ReplyBytes: 5 << 20}},
		{
			name: "an event of over 6 MB does not", function: "ReservedFunction", order: order{Padding: strings.Repeat("a", 6<<20)},
			wantError: "may have 6291456", wantOverLimit: "an event for ReservedFunction",
		},
		{name: "nor does such a reply", function: "ReservedFunction", order: order{ReplyBytes: 7 << 20}, wantError: "payload size"},
	} {
		t.Run(test.name, func(t *testing.T) {
			e.ResetUsage()
			_, err := e.Invoke(test.function, test.order)
			if (err == nil) != (test.wantError == "") || err != nil && !strings.Contains(err.Error(), test.wantError) {
				t.Errorf("got the error %v, want %q", err, test.wantError)
			}
			recorded := strings.Join(e.Usage().OverLimit, "\n")
			if (recorded == "") != (test.wantOverLimit == "") || !strings.Contains(recorded, test.wantOverLimit) {
				t.Errorf("recorded %q, want %q", recorded, test.wantOverLimit)
			}
		})
	}
}

func TestAReservationThrottles(t *testing.T) {
	e := startProbes(t)
	held := filepath.Join(t.TempDir(), "held")
	first := make(chan error, 1)
	go func() {
		_, err := e.Invoke("ReservedFunction", order{Hold: held})
		first <- err
	}()
	for _, err := os.Stat(held); err != nil; _, err = os.Stat(held) {
		select {
		case err := <-first:
			t.Fatalf("the first call ended early: %v", err)
		case <-time.After(20 * time.Millisecond):
		}
	}
	if _, err := e.Invoke("ReservedFunction", order{}); !errors.Is(err, emulator.ErrThrottled) {
		t.Errorf("a second call at once gave %v", err)
	}
	if _, err := e.Invoke("SmallFunction", order{}); err != nil {
		t.Errorf("another function gave %v", err)
	}
	must(t, os.Remove(held))
	must(t, <-first)
	if _, err := e.Invoke("ReservedFunction", order{}); err != nil {
		t.Errorf("a call after the first gave %v", err)
	}
}

func TestANewAccountCanReserveNothing(t *testing.T) {
	e, err := emulator.Start(t.Context(), probeOptions(t, 10))
	if err == nil {
		_ = e.Close()
	}
	if err == nil || !strings.Contains(err.Error(), "under 10 unreserved") {
		t.Errorf("got %v", err)
	}
}
