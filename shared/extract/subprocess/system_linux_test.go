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
)

func TestHelperIgnoresInterrupt(t *testing.T) {
	pool := newPool(t, Config{})
	pid := pidOf(t, pool)
	if err := syscall.Kill(pid, syscall.SIGINT); err != nil || pidOf(t, pool) != pid {
		t.Errorf("the helper did not survive: %v", err)
	}
}

func TestSpinningHelperDiesWithItsParent(t *testing.T) {
	if os.Getenv("CUSTODY_TEST_PARENT") != "" {
		pool := newPool(t, Config{})
		pid := pidOf(t, pool)
		announce := recorder{onEnd: func() error { _, err := fmt.Println(pid); return err }}
		_, err := pool.Extract(t.Context(), extract.Job{Data: ht.File(ht.Child("a", 1), ht.Spin), Limits: extract.Limits{Time: time.Minute}}, &announce)
		t.Fatal(err)
	}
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
		t.Fatal(err)
	}
	for deadline := time.Now().Add(30 * time.Second); resident(pid) > 0; time.Sleep(tick) {
		if time.Now().After(deadline) {
			_ = syscall.Kill(pid, syscall.SIGKILL)
			t.Fatal("the helper outlived its parent")
		}
	}
}
