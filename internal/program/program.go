// Package program holds what covisit's programs have in common: signals, flags, logging and the version.
// A program's main function calls Run.
package program

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"
)

// Run parses the command line into grammar, which is a struct that kong can fill. It then calls the Run method of the
// chosen command, with a context that ends on SIGINT or SIGTERM. If either step fails, it prints the error and exits.
func Run[G any](grammar *G, options ...kong.Option) {
	ctx, stopCatchingSignals := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stopCatchingSignals) // A second signal then kills the process.

	unsetEmptyVariables()
	options = append(options, kong.BindTo(ctx, (*context.Context)(nil)), kong.ShortUsageOnError(), kong.Exit(exit))
	command := kong.Parse(grammar, options...)

	err := command.Run()
	command.FatalIfErrorf(err)
}

// exit ends the process. For a wrong command line it uses the customary code, in place of kong's own.
func exit(code int) {
	const (
		kongUsageCode      = 80
		customaryUsageCode = 2
	)

	if code == kongUsageCode {
		code = customaryUsageCode
	}
	os.Exit(code)
}

// unsetEmptyVariables keeps an empty environment variable from overriding a flag's default. An empty COVISIT_LISTEN,
// for one, would listen on every interface.
func unsetEmptyVariables() {
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		if value == "" && strings.HasPrefix(name, "COVISIT_") {
			_ = os.Unsetenv(name) // It fails only for a malformed name.
		}
	}
}

// Version returns the version that the linker set or, if that is empty, the one that the go command recorded.
func Version(fromLinker string) string {
	if fromLinker != "" {
		return fromLinker
	}

	if build, ok := debug.ReadBuildInfo(); ok {
		return build.Main.Version
	}
	return ""
}

// LogFlags configure logging. Embed them in a command with the prefix "log-".
type LogFlags struct {
	Level  slog.Level `default:"info" help:"debug (which logs every request), info, warn or error."`
	Format string     `default:"text" enum:"text,json" help:"text or json."`
}

// Logger returns a logger that writes to standard error.
func (f LogFlags) Logger() *slog.Logger {
	options := &slog.HandlerOptions{Level: f.Level}
	if f.Format == "json" {
		return slog.New(slog.NewJSONHandler(os.Stderr, options))
	}
	return slog.New(slog.NewTextHandler(os.Stderr, options))
}
