//go:build !linux

package localpg

import (
	"fmt"
	"os/exec"
	"syscall"
)

// startTied starts cmd so that it is aborted when this process dies. Only Linux has a signal for
// that; here a shell waits on a pipe that the kernel closes with us.
func startTied(cmd *exec.Cmd) (untie func(), err error) {
	//nolint:noctx // untie ends it.
	watchdog := exec.Command("/bin/sh", "-c", `read -r pid && { read -r _; kill -s QUIT "$pid"; }`)
	watchdog.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	pipe, err := watchdog.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := watchdog.Start(); err != nil {
		return nil, err
	}

	untie = func() {
		_ = watchdog.Process.Kill()
		_ = watchdog.Wait()
	}

	if err := cmd.Start(); err != nil {
		untie()
		return nil, err
	}
	fmt.Fprintln(pipe, cmd.Process.Pid)

	return untie, nil
}
