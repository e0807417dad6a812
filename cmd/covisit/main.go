// Command covisit runs the covisit service, and calls it.
//
// This package is the serve command: serve.go wires the parts of a server together, and the other files each hold a
// group of its flags. The commands that call a running server are in internal/adapter/cli.
package main

import (
	"log/slog"
	"os"
	"strings"
	_ "time/tzdata" // timezone= must work where the system has no zone files.

	"github.com/alecthomas/kong"
	"golang.org/x/term"

	"github.com/covisit/covisit/internal/adapter/cli"
	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/internal/program"
)

type commands struct {
	Serve serveCommand `cmd:"" help:"Run the service."`
	cli.Commands
	LibpqURL libpqURLCommand `cmd:"" name:"libpq-url" help:"Print the database's URL as psql and pg_dump take it."`
	Version  versionCommand  `cmd:"" help:"Print the version."`
}

func main() {
	// This comes before the flags are parsed, since a file that one of them names may be a pipe.
	if err := memory.RestartUnderDataLimit(); err != nil {
		slog.Warn("the limit on data will also count memory that has been freed", "error", err)
	}

	if len(os.Args) == 1 {
		os.Args = append(os.Args, "--help")
	}

	terminal := cli.Terminal{
		In:            os.Stdin,
		Out:           os.Stdout,
		Err:           os.Stderr,
		InIsTerminal:  isTerminal(os.Stdin),
		ErrIsTerminal: isTerminal(os.Stderr),
	}

	program.Run(&commands{},
		kong.Name("covisit"),
		kong.Description("covisit answers \"what goes with what\". Start with `covisit serve --demo`."),
		kong.Bind(terminal),
		kong.PostBuild(bindServeFlagsToEnv),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}),
	)
}

func isTerminal(file *os.File) bool {
	return term.IsTerminal(int(file.Fd()))
}

// bindServeFlagsToEnv lets an environment variable stand in for each flag of serve: COVISIT_DATA_DIR for --data-dir.
// The other commands get none, because a forgotten variable such as COVISIT_REPLACE could destroy data.
func bindServeFlagsToEnv(parser *kong.Kong) error {
	for _, command := range parser.Model.Children {
		if command.Name != "serve" {
			continue
		}

		for _, flag := range command.Flags {
			if len(flag.Envs) > 0 {
				continue // Its tag names its variables.
			}

			flag.Envs = []string{"COVISIT_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))}
			flag.Tag.Envs = flag.Envs
		}
	}

	return nil
}
