//go:build unix

package libreoffice

import (
	"os/exec"
	"syscall"
)

// A group is a process group that holds LibreOffice's processes.
//
// Its leader is a shell that waits on a pipe from us, and kills the group when
// the pipe closes. So the group ends even if we are killed. Pdeathsig would reach
// only the launcher, and needs prctl, which sandboxes such as Lambda's refuse.
type group struct{ leader *exec.Cmd }

func startGroup(cmd *exec.Cmd) (*group, error) {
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
	g := &group{leader: leader}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: g.id()}
	if err := cmd.Start(); err != nil {
		g.kill()
		return nil, err
	}
	return g, nil
}

func (g *group) id() int { return g.leader.Process.Pid }

// kill ends every process of the group. Its id cannot have gone to another
// group, because the leader has not been waited for.
func (g *group) kill() {
	_ = syscall.Kill(-g.id(), syscall.SIGKILL)
	_ = g.leader.Wait()
}
