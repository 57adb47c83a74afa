package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"

	"custody/shared/testkit/seccomp"
)

func restrictSystemCalls() error { return seccomp.RefusePrctl() }

// enterImage makes root the read-only root of this thread, with the working folder as
// /tmp, and gives up root's rights. Like Lambda, it provides no /dev/shm.
func enterImage(root string, user int) error {
	if err := os.Chown(".", user, user); err != nil {
		return err
	}
	if err := unix.Unshare(unix.CLONE_NEWNS); err != nil {
		return fmt.Errorf("making a mount namespace: %w", err)
	}
	if err := mountImage(root); err != nil {
		return err
	}
	if err := errors.Join(unix.Chroot(root), unix.Chdir("/")); err != nil {
		return fmt.Errorf("entering %s: %w", root, err)
	}
	if err := errors.Join(syscall.Setgroups(nil), syscall.Setgid(user), syscall.Setuid(user)); err != nil {
		return fmt.Errorf("becoming user %d: %w", user, err)
	}
	return nil
}

func mountImage(root string) error {
	const readOnly = unix.MS_REMOUNT | unix.MS_BIND | unix.MS_RDONLY
	dev := filepath.Join(root, "dev")
	for _, m := range []struct {
		source, target, kind string
		flags                uintptr
	}{
		// Without this, the mounts below would show in the machine's own namespace.
		{target: "/", flags: unix.MS_REC | unix.MS_PRIVATE},
		{source: root, target: root, flags: unix.MS_BIND},
		{target: root, flags: readOnly},
		{source: ".", target: filepath.Join(root, "tmp"), flags: unix.MS_BIND},
		{source: "proc", target: filepath.Join(root, "proc"), kind: "proc"},
		{source: "tmpfs", target: dev, kind: "tmpfs"},
	} {
		if err := unix.Mount(m.source, m.target, m.kind, m.flags, ""); err != nil {
			return fmt.Errorf("mounting %s: %w", m.target, err)
		}
	}
	for _, device := range []string{"null", "zero", "random", "urandom"} {
		target := filepath.Join(dev, device)
		if err := os.WriteFile(target, nil, 0o600); err != nil {
			return err
		}
		if err := unix.Mount("/dev/"+device, target, "", unix.MS_BIND, ""); err != nil {
			return fmt.Errorf("mounting %s: %w", target, err)
		}
	}
	return unix.Mount("", dev, "", readOnly, "")
}
