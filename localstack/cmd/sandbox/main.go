//go:build unix

// Command sandbox is how the emulator starts a function or a task. It takes on the
// restrictions that AWS would impose, and then becomes the program.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"syscall"
)

func main() {
	fmt.Fprintln(os.Stderr, "sandbox:", run())
	os.Exit(1)
}

// run returns only if the program did not start.
func run() error {
	root := flag.String("root", "", "the `folder` of an unpacked image, to be the read-only root")
	user := flag.Int("user", 0, "with -root, the `id` of the user and group to run as")
	flag.Parse()
	if flag.NArg() == 0 {
		return errors.New("usage: sandbox [-root FOLDER -user ID] PROGRAM [ARGUMENT]...")
	}
	// The emulator reads this to kill the program, since the Runtime Interface Emulator starts it.
	if err := os.WriteFile("pid", []byte(strconv.Itoa(os.Getpid())), 0o600); err != nil {
		return err
	}
	// A mount namespace belongs to one thread, which must be the one that starts the program.
	runtime.LockOSThread()
	if *root != "" {
		if err := enterImage(*root, *user); err != nil {
			return err
		}
	}
	// This is Lambda's limit. A task has more, and is held to it all the same.
	const openFiles = 1024
	if err := syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: openFiles, Max: openFiles}); err != nil {
		return err
	}
	if err := restrictSystemCalls(); err != nil {
		return err
	}
	return syscall.Exec(flag.Arg(0), flag.Args(), os.Environ())
}
