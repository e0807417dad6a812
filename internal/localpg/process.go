package localpg

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"
)

const (
	// abortSignal is Postgres's "immediate" shutdown, and ends initdb too. Unlike SIGINT, it is
	// never inherited as ignored from a shell that started us in the background.
	abortSignal  = syscall.SIGQUIT
	abortTimeout = 10 * time.Second

	// An error quotes this many of a program's last lines, each cut to maxLineSize bytes.
	tailLines   = 10
	maxLineSize = 1024
)

// process is a child that does not outlive this one.
type process struct {
	cmd  *exec.Cmd
	done chan struct{}
	err  error // Set before done is closed.
}

// startProcess starts cmd, and sends its standard error to the logger.
func startProcess(cmd *exec.Cmd, logger *slog.Logger) (*process, error) {
	name := filepath.Base(cmd.Path)
	output := &logWriter{logger: logger.With("program", name)}
	cmd.Stderr = output
	cmd.WaitDelay = time.Second // The backends of a killed server keep the pipe open, which would hold up Wait.

	p := &process{cmd: cmd, done: make(chan struct{})}
	started := make(chan error)
	go func() {
		// Linux ties a child to the thread that forked it, which must therefore last as long.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(p.done)

		untie, err := startTied(cmd)
		started <- err
		if err != nil {
			return
		}
		defer untie()

		if err := cmd.Wait(); err != nil {
			p.err = fmt.Errorf("%s: %w\n%s", name, err, strings.Join(output.tail, "\n"))
		}
	}()

	if err := <-started; err != nil {
		return nil, err
	}

	return p, nil
}

func (p *process) pid() int { return p.cmd.Process.Pid }

func (p *process) signal(sig syscall.Signal) {
	_ = p.cmd.Process.Signal(sig) // It fails only once the process has ended.
}

// abort ends the process without a checkpoint, and waits for it.
func (p *process) abort() {
	p.signal(abortSignal)

	select {
	case <-p.done:
	case <-time.After(abortTimeout):
		p.signal(syscall.SIGKILL)
		<-p.done
	}
}

// logWriter logs a child's output line by line, and keeps the last lines to explain a failure.
type logWriter struct {
	logger *slog.Logger
	line   []byte // the part of the current line that has come so far
	tail   []string
}

func (w *logWriter) Write(data []byte) (int, error) {
	for part := range bytes.Lines(data) {
		text, complete := bytes.CutSuffix(part, []byte("\n"))
		room := maxLineSize - len(w.line)
		w.line = append(w.line, text[:min(len(text), room)]...)

		if complete && len(w.line) > 0 {
			w.log(string(w.line))
			w.line = w.line[:0]
		}
	}

	return len(data), nil
}

func (w *logWriter) log(line string) {
	// ERROR and FATAL concern one session, whose client is told and knows whether it matters.
	level := slog.LevelDebug
	severity, _, _ := strings.Cut(line, ":")
	switch severity {
	case "WARNING":
		level = slog.LevelWarn
	case "PANIC":
		level = slog.LevelError
	}
	w.logger.Log(context.Background(), level, "embedded Postgres", "line", line)

	w.tail = append(w.tail, line)
	if len(w.tail) > tailLines {
		w.tail = w.tail[1:]
	}
}
