package emulator

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// An Image is a container image, unpacked. Running one needs root.
type Image struct {
	// Root is the folder that holds its files.
	Root string
	// User is the id that its programs run under.
	User int
	// Env holds its own variables, as NAME=VALUE.
	Env []string
}

// A launch says how to start one instance of a function, or one task.
type launch struct {
	// program is a file name in Options.Programs, and names the log.
	program string
	// entryPoint is the program's path in the image, if the template runs it from there.
	entryPoint string
	args       []string
	accessKey  string
	// starter, if there is one, is a command that runs the rest of its arguments.
	starter []string
}

// home returns the private folder of the instance or task that has this access key.
func (e *Emulator) home(accessKey string) string {
	return filepath.Join(e.options.Dir, "instances", filepath.Base(accessKey))
}

// command prepares a program to run in the sandbox, with nothing of this process's
// environment but its PATH. Call the returned function once the program has gone.
func (e *Emulator) command(ctx context.Context, l launch) (cmd *exec.Cmd, cleanUp func(), err error) {
	home := e.home(l.accessKey)
	if err := os.MkdirAll(home, 0o700); err != nil {
		return nil, nil, err
	}
	output, err := appender(filepath.Join(e.options.Dir, l.program+".log")).open()
	if err != nil {
		return nil, nil, err
	}
	args := append(l.starter, filepath.Join(e.options.Programs, sandbox))
	env := e.Env(l.accessKey)
	if image := e.options.Image; image != nil && l.entryPoint != "" {
		args = append(args, "-root", image.Root, "-user", strconv.Itoa(image.User), l.entryPoint)
		env = append(env, image.Env...)
	} else {
		args = append(args, filepath.Join(e.options.Programs, l.program))
		env = append(env, "PATH="+os.Getenv("PATH"), "HOME="+home, "TMPDIR="+home, "CUSTODY_CACHE="+e.options.Cache)
	}
	args = append(args, l.args...)

	cmd = exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Dir = home
	cmd.Env = env
	cmd.Stdout = output
	cmd.Stderr = output
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 10 * time.Second
	return cmd, func() {
		_ = output.Close()
		_ = os.RemoveAll(home)
	}, nil
}

// pidOf returns the process id of the program that has this access key, or 0.
func (e *Emulator) pidOf(accessKey string) int {
	text, _ := os.ReadFile(filepath.Join(e.home(accessKey), "pid"))
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil || pid <= 1 {
		return 0
	}
	return pid
}

// kill ends the function that has just called with this access key. Tasks are spared:
// a test ends those with SignalTasks.
func (e *Emulator) kill(accessKey string) bool {
	if e.tasks.has(accessKey) || !killProcess(e.pidOf(accessKey)) {
		return false
	}
	e.meter.fault("Kill")
	return true
}

func killProcess(pid int) bool {
	if pid == 0 {
		return false
	}
	process, err := os.FindProcess(pid)
	return err == nil && process.Kill() == nil
}
