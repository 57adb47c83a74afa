package subprocess

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"custody/shared/extract"
	ht "custody/shared/extract/subprocess/subprocesstest"
	"custody/shared/testkit/seccomp"
)

func TestHelperIgnoresInterrupt(t *testing.T) {
	pool := newPool(t, Config{})
	pid := pidOf(t, pool)
	if err := syscall.Kill(pid, syscall.SIGINT); err != nil || pidOf(t, pool) != pid {
		t.Errorf("the helper did not survive: %v", err)
	}
}

func TestSpinningHelperDiesWithItsParent(t *testing.T) {
	for _, test := range []struct {
		name         string
		refusesPrctl bool
	}{
		{name: "on an ordinary machine"},
		{name: "where prctl is refused", refusesPrctl: true},
	} {
		t.Run(test.name, func(t *testing.T) {
			if os.Getenv("CUSTODY_TEST_PARENT") == "" {
				killParentOfHelper(t)
				return
			}
			if test.refusesPrctl {
				if err := seccomp.RefusePrctl(); err != nil {
					t.Fatal(err)
				}
			}
			startSpinningHelper(t)
		})
	}
}

// startSpinningHelper prints the process id of a helper once it has begun to spin.
func startSpinningHelper(t *testing.T) {
	pool := newPool(t, Config{})
	pid := pidOf(t, pool)
	announce := recorder{onEnd: func() error {
		_, err := fmt.Println(pid)
		return err
	}}
	job := extract.Job{Data: ht.File(ht.Child("a", 1), ht.Spin), Limits: extract.Limits{Time: time.Minute}}
	_, err := pool.Extract(t.Context(), job, &announce)
	t.Fatal(err)
}

// killParentOfHelper runs the test again as the parent, and kills that.
func killParentOfHelper(t *testing.T) {
	parent := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env = append(os.Environ(), "CUSTODY_TEST_PARENT=1")
	stdout, err := parent.StdoutPipe()
	if err != nil || parent.Start() != nil {
		t.Fatal("the parent did not start")
	}
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	_ = parent.Process.Kill()
	_ = parent.Wait()
	pid, err := strconv.Atoi(strings.TrimSpace(line))
	if err != nil {
		t.Fatalf("the parent started no helper: %s", line)
	}
	for deadline := time.Now().Add(30 * time.Second); resident(pid) > 0; time.Sleep(tick) {
		if time.Now().After(deadline) {
			_ = syscall.Kill(pid, syscall.SIGKILL)
			t.Fatal("the helper outlived its parent")
		}
	}
}
