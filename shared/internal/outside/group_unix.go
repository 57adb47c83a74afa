//go:build unix

package outside

import (
	"os/exec"
	"sync"
	"syscall"
)

// A Group is a process group that holds a program's processes.
//
// Its leader is a shell that waits on a pipe from us, and kills the group when
// the pipe closes. So the group ends even if we are killed. Pdeathsig would reach
// only the launcher, and needs prctl, which sandboxes such as Lambda's refuse.
type Group struct {
	leader *exec.Cmd
	killed sync.Once
}

// Start starts cmd in a Group of its own, which the caller must Kill.
func Start(cmd *exec.Cmd) (*Group, error) {
	leader := exec.Command("/bin/sh", "-c", "read line; kill -s KILL 0")
	leader.Env = []string{}
	leader.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	// The Cmd holds our end of the pipe until Wait.
	if _, err := leader.StdinPipe(); err != nil {
		return nil, err
	}
	if err := leader.Start(); err != nil {
		return nil, err
	}
	g := &Group{leader: leader}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: g.id()}
	if err := cmd.Start(); err != nil {
		g.Kill()
		return nil, err
	}
	return g, nil
}

func (g *Group) id() int { return g.leader.Process.Pid }

// Kill ends every process of the group, and may be repeated. The group's id cannot
// have gone to another, because the leader has not been waited for.
func (g *Group) Kill() {
	g.killed.Do(func() {
		_ = syscall.Kill(-g.id(), syscall.SIGKILL)
		_ = g.leader.Wait()
	})
}
