package main

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"time"
)

// start sets the ingest function beside an empty handler, from exec until each
// asks the runtime for its first event.
func start(b *bench) error {
	programs := []string{"./functions/ingest", "./tools/bench/emptyhandler"}
	times := make([][]time.Duration, len(programs))
	for i, program := range programs {
		if out, err := exec.Command("go", "build", "-ldflags", "-s -w", "-o", b.path(fmt.Sprint(i)), program).CombinedOutput(); err != nil {
			return fmt.Errorf("%w\n%s", err, out)
		}
	}
	for range 41 {
		for i := range programs {
			took, err := b.timeStart(b.path(fmt.Sprint(i)))
			if err != nil {
				return err
			}
			times[i] = append(times[i], took)
		}
	}
	var medians []float64
	for _, all := range times {
		slices.Sort(all)
		medians = append(medians, all[len(all)/2].Seconds()*1000)
	}
	fmt.Printf("The ingest function starts in %.1f ms and an empty handler in %.1f ms: %.2f times as long.\n",
		medians[0], medians[1], medians[0]/medians[1])
	return nil
}

func (b *bench) timeStart(program string) (time.Duration, error) {
	runtime, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return 0, err
	}
	defer runtime.Close()
	command := exec.Command(program)
	command.Stdout = os.Stderr
	command.Env = []string{
		"AWS_LAMBDA_RUNTIME_API=" + runtime.Addr().String(), "AWS_ENDPOINT_URL=http://" + runtime.Addr().String(),
		"AWS_REGION=us-east-1", "AWS_ACCESS_KEY_ID=none", "AWS_SECRET_ACCESS_KEY=none", "AWS_EC2_METADATA_DISABLED=true",
		`CUSTODY_STACK={"format":1,"id":"bench"}`, "TMPDIR=" + b.dir,
	}
	began := time.Now()
	if err := errors.Join(runtime.SetDeadline(began.Add(time.Minute)), command.Start()); err != nil {
		return 0, err
	}
	connection, err := runtime.Accept()
	took := time.Since(began)
	_ = command.Process.Kill()
	_ = command.Wait()
	if err != nil {
		return 0, err
	}
	return took, connection.Close()
}
