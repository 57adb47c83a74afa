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
	"path/filepath"
	"sync"
	"time"

	"custody/localstack/cfn"
)

// A function runs its program in as many instances as it has calls at once.
type function struct {
	*cfn.Resource
	// program is a file name in Options.Programs, and role a principal.
	program, role string

	mu   sync.Mutex
	idle []*instance
}

// An instance is a Runtime Interface Emulator, which takes one call at a time.
type instance struct {
	url, accessKey string
	stop           context.CancelFunc
	// exited is closed once the process has gone.
	exited chan struct{}
}

func (e *Emulator) startInstance(f *function, accessKey string) (*instance, error) {
	front, back, err := freeAddresses()
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(e.ctx)
	l := launch{program: f.program, accessKey: accessKey, starter: []string{
		filepath.Join(e.options.Programs, runtimeEmulator),
		"--log-level=error", "--runtime-interface-emulator-address=" + front, "--runtime-api-address=" + back,
	}}
	if entryPoint := f.Properties.Get("ImageConfig", "EntryPoint"); entryPoint.Exists() {
		l.entryPoint = entryPoint.Strings()[0]
	}
	cmd, cleanUp, err := e.command(ctx, l)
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
		cleanUp()
		return nil, err
	}
	in := &instance{
		url: "http://" + front + "/2015-03-31/functions/function/invocations", accessKey: accessKey,
		stop: stop, exited: make(chan struct{}),
	}
	e.work.Go(func() {
		_ = cmd.Wait()
		cleanUp()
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
	f.mu.Unlock()
	return e.startInstance(f, fmt.Sprint(f.role, ".", e.instances.Add(1)))
}

// Invoke calls the function that has this logical id, and returns its result.
func (e *Emulator) Invoke(id string, event any) ([]byte, error) {
	return e.invoke(e.functions[e.Stack.Resources[id].Name], event)
}

// invoke calls a function and returns its result.
func (e *Emulator) invoke(f *function, event any) ([]byte, error) {
	payload, err := json.Marshal(event)
	if err != nil {
		return nil, err
	}
	if len(payload) > maxPayloadBytes {
		message := fmt.Sprintf("an event for %s has %d bytes, and may have %d", f.ID, len(payload), maxPayloadBytes)
		e.overLimit(message)
		return nil, errors.New(message)
	}
	if !e.concurrency.acquire(f) {
		e.meter.add(f.role, "lambda:Throttles", 1)
		return nil, ErrThrottled
	}
	defer e.concurrency.release(f)
	in, err := e.instanceOf(f)
	if err != nil {
		return nil, err
	}
	start := time.Now()
	lift := e.memory.impose(in.accessKey, f.Properties.Get("MemorySize").Int())
	result, err := in.call(e.ctx, payload)
	lift()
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
