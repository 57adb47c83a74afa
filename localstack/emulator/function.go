package emulator

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"custody/localstack/cfn"
)

// A function runs its program in as many instances as it has calls at once.
type function struct {
	*cfn.Resource
	// program is a file name in Options.Programs, and role a principal.
	program, role string

	mu      sync.Mutex
	idle    []*instance
	started int
}

// An instance is a Runtime Interface Emulator, which takes one call at a time.
type instance struct {
	url  string
	stop context.CancelFunc
	// exited is closed once the process has gone.
	exited chan struct{}
}

// command prepares a program with nothing of this process's environment but its
// PATH. Its output goes to a log that the returned function closes.
func (e *Emulator) command(ctx context.Context, program, accessKey, path string, args ...string) (*exec.Cmd, func(), error) {
	home := filepath.Join(e.options.Dir, "instances", accessKey)
	if err := os.MkdirAll(home, 0o700); err != nil {
		return nil, nil, err
	}
	output, err := appender(filepath.Join(e.options.Dir, program+".log")).open()
	if err != nil {
		return nil, nil, err
	}
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = home, output, output
	cmd.Env = append(e.Env(accessKey), "PATH="+os.Getenv("PATH"), "HOME="+home, "TMPDIR="+home)
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, 10*time.Second
	return cmd, func() { _, _ = output.Close(), os.RemoveAll(home) }, nil
}

func (e *Emulator) startInstance(f *function, accessKey string) (*instance, error) {
	front, back, err := freeAddresses()
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(e.ctx)
	// The shell leaves the program's process id where kill can find it.
	cmd, clean, err := e.command(ctx, f.program, accessKey, filepath.Join(e.options.Programs, runtimeEmulator),
		"--log-level=error", "--runtime-interface-emulator-address="+front, "--runtime-api-address="+back,
		"/bin/sh", "-c", `echo $$ > pid; exec "$0"`, filepath.Join(e.options.Programs, f.program))
	if err != nil {
		stop()
		return nil, err
	}
	cmd.Env = append(cmd.Env, "AWS_LAMBDA_FUNCTION_NAME="+f.Name,
		"AWS_LAMBDA_FUNCTION_TIMEOUT="+f.Properties.Get("Timeout").String(),
		"AWS_LAMBDA_FUNCTION_MEMORY_SIZE="+f.Properties.Get("MemorySize").String())
	variables := f.Properties.Get("Environment", "Variables")
	for _, name := range variables.Keys() {
		cmd.Env = append(cmd.Env, name+"="+variables.Get(name).String())
	}
	if err := cmd.Start(); err != nil {
		stop()
		clean()
		return nil, err
	}
	in := &instance{url: "http://" + front + "/2015-03-31/functions/function/invocations", stop: stop, exited: make(chan struct{})}
	e.work.Go(func() {
		_ = cmd.Wait()
		clean()
		close(in.exited)
	})
	for {
		select {
		case <-in.exited:
			return nil, fmt.Errorf("%s did not start; see %s.log", runtimeEmulator, f.program)
		case <-time.After(10 * time.Millisecond):
		}
		if conn, err := net.Dial("tcp", front); err == nil {
			return in, conn.Close()
		}
	}
}

// freeAddresses returns two loopback addresses that nothing listens on. Their
// ports are below those that systems hand out, so they stay free until bound.
func freeAddresses() (string, string, error) {
	var found []string
	for range 100 {
		listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", 12_000+rand.N(20_000)))
		if err != nil {
			continue
		}
		defer listener.Close()
		found = append(found, listener.Addr().String())
		if len(found) == 2 {
			return found[0], found[1], nil
		}
	}
	return "", "", errors.New("no loopback port is free")
}

func (e *Emulator) instanceOf(f *function) (*instance, error) {
	f.mu.Lock()
	if last := len(f.idle) - 1; last >= 0 {
		defer f.mu.Unlock()
		in := f.idle[last]
		f.idle = f.idle[:last]
		return in, nil
	}
	f.started++
	accessKey := fmt.Sprint(f.role, ".", f.started)
	f.mu.Unlock()
	return e.startInstance(f, accessKey)
}

// invoke calls a function and returns its result.
func (e *Emulator) invoke(f *function, event any) ([]byte, error) {
	payload, err := json.Marshal(event)
	if err != nil {
		return nil, err
	}
	in, err := e.instanceOf(f)
	if err != nil {
		return nil, err
	}
	start := time.Now()
	result, err := in.call(e.ctx, payload)
	e.meter.add(f.role, "lambda:Invoke", 1)
	e.meter.add(f.role, "lambda:Milliseconds", time.Since(start).Milliseconds()+1)
	if err != nil {
		in.stop()
		return nil, err
	}
	f.mu.Lock()
	f.idle = append(f.idle, in)
	f.mu.Unlock()
	// A handler's error comes back as a success, with these fields.
	var failure struct{ ErrorType, ErrorMessage string }
	if json.Unmarshal(result, &failure) == nil && failure.ErrorType != "" {
		return nil, errors.New(failure.ErrorMessage)
	}
	return result, nil
}

// call returns an error if the program crashed or ran out of time.
func (in *instance) call(ctx context.Context, payload []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, in.url, bytes.NewReader(payload))
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	result, err := io.ReadAll(response.Body)
	if err == nil && (response.StatusCode != http.StatusOK || !json.Valid(result)) {
		err = fmt.Errorf("%s: %s", response.Status, result)
	}
	return result, err
}

// kill ends the program that has just called with this access key, if it is a function's.
func (e *Emulator) kill(accessKey string) bool {
	text, err := os.ReadFile(filepath.Join(e.options.Dir, "instances", filepath.Base(accessKey), "pid"))
	pid, _ := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil || pid <= 1 {
		return false
	}
	process, err := os.FindProcess(pid)
	if err != nil || process.Kill() != nil {
		return false
	}
	e.meter.fault("Kill")
	return true
}
