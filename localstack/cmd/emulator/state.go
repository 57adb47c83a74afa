//go:build unix

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"custody/localstack/emulator"
)

// A state is the folder .local.
type state string

func (s state) path(name string) string { return filepath.Join(string(s), name) }

var errRunning = errors.New("the emulator is running")

// claim takes the lock that a server holds for its whole life, and writes this
// process's id there. An id is trusted only while its lock is held.
func (s state) claim() (*os.File, error) {
	if err := os.MkdirAll(string(s), 0o700); err != nil {
		return nil, err
	}
	lock, err := os.OpenFile(s.path("pid"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err = syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		err = errRunning
	} else if err == nil {
		err = os.WriteFile(s.path("pid"), []byte(strconv.Itoa(os.Getpid())), 0o600)
	}
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return lock, nil
}

func (s state) running() (bool, error) {
	lock, err := s.claim()
	if errors.Is(err, errRunning) {
		return true, nil
	} else if err != nil {
		return false, err
	}
	return false, lock.Close()
}

// up starts `serve` in the background with these flags, and waits until it answers.
func (s state) up(ctx context.Context, checkout string, flags []string) error {
	if running, err := s.running(); running {
		return s.confirmFlags(flags)
	} else if err != nil {
		return err
	}
	if err := errors.Join(os.RemoveAll(s.path("env")), os.RemoveAll(s.path("logs")), os.Mkdir(s.path("logs"), 0o700)); err != nil {
		return err
	}
	if err := os.WriteFile(s.path("flags"), []byte(strings.Join(flags, " ")), 0o600); err != nil {
		return err
	}
	fmt.Fprintln(os.Stderr, "Building the functions...")
	if err := emulator.Build(ctx, checkout, s.path("programs")); err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	output, err := os.Create(s.path("logs/services.log"))
	if err != nil {
		return err
	}
	defer output.Close()
	server := exec.Command(self, append(flags[:len(flags):len(flags)], "serve")...)
	server.Stdout = output
	server.Stderr = output
	server.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := server.Start(); err != nil {
		return err
	}
	exited := make(chan error, 1)
	go func() { exited <- server.Wait() }()
	for {
		select {
		case <-ctx.Done():
			return errors.Join(context.Cause(ctx), server.Process.Signal(syscall.SIGTERM))
		case <-exited:
			said, _ := os.ReadFile(output.Name())
			_, cause, _ := strings.Cut(string(said), "emulator: ")
			return fmt.Errorf("did not start (see .local/logs/services.log): %s", strings.TrimSpace(cause))
		case <-time.After(50 * time.Millisecond):
		}
		if _, err := os.Stat(s.path("env")); err == nil {
			fmt.Print("The emulator is running, with its logs in .local/logs. Try:\n\n" +
				"  . .local/env\n  bin/custody run FOLDER --matter \"$CUSTODY_MATTER\"\n")
			return nil
		}
	}
}

// confirmFlags refuses flags that the emulator that is running was not started with.
func (s state) confirmFlags(flags []string) error {
	// An emulator that left no such file is taken to have had no flags.
	started, _ := os.ReadFile(s.path("flags"))
	if len(flags) > 0 && strings.Join(flags, " ") != string(started) {
		return errors.New("it is already running with another endpoint or other parameters; run make local-down first")
	}
	fmt.Println("The emulator is already running. Reach it with: . .local/env")
	return nil
}

func (s state) down() error {
	running, err := s.running()
	if err != nil {
		return err
	}
	if !running {
		fmt.Println("The emulator is not running.")
		return os.RemoveAll(s.path("env"))
	}
	text, err := os.ReadFile(s.path("pid"))
	pid, _ := strconv.Atoi(string(text))
	if err != nil || pid <= 1 {
		return fmt.Errorf("%s does not hold the emulator's process id", s.path("pid"))
	}
	if err := syscall.Kill(pid, syscall.SIGTERM); err != nil {
		return err
	}
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if running, err := s.running(); !running {
			fmt.Println("The emulator has stopped.")
			return err
		}
	}
	return fmt.Errorf("process %d has not stopped", pid)
}

// writeEnv writes the shell's exports, all at once because `up` watches for them.
func (s state) writeEnv(e *emulator.Emulator) error {
	script := "unset AWS_PROFILE AWS_DEFAULT_PROFILE AWS_SESSION_TOKEN\n"
	bucket := e.Stack.Outputs.Get("EvidenceBucket", "Value").String()
	for _, variable := range append(e.Env(emulator.Operator), "CUSTODY_MATTER="+e.Matter(), "CUSTODY_BUCKET="+bucket) {
		script += "export " + variable + "\n"
	}
	if err := os.WriteFile(s.path("env.new"), []byte(script), 0o600); err != nil {
		return err
	}
	return os.Rename(s.path("env.new"), s.path("env"))
}
