// Command covisit runs the covisit service, and calls it.
package main

import (
	"os"
	"strings"
	_ "time/tzdata" // timezone= must work where the system has no zone files.

	"github.com/alecthomas/kong"
	"golang.org/x/term"

	"github.com/covisit/covisit/internal/adapter/cli"
	"github.com/covisit/covisit/internal/program"
)

type commands struct {
	Serve serveCommand `cmd:"" help:"Run the service."`
	cli.Commands
	Version versionCommand `cmd:"" help:"Print the version."`
}

func main() {
	if len(os.Args) == 1 {
		os.Args = append(os.Args, "--help")
	}
	program.Run(&commands{},
		kong.Name("covisit"),
		kong.Description("covisit answers \"what goes with what\". Start with `covisit serve --demo`."),
		kong.Bind(cli.Terminal{In: os.Stdin, Out: os.Stdout, Err: os.Stderr, Interactive: isTerminal(os.Stderr), Typed: isTerminal(os.Stdin)}),
		kong.PostBuild(giveServeVariables),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}),
	)
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// giveServeVariables makes each flag of serve a variable too. For the other commands, a stray COVISIT_REPLACE would be a trap.
func giveServeVariables(k *kong.Kong) error {
	for _, command := range k.Model.Children {
		for _, flag := range command.Flags {
			if command.Name == "serve" && len(flag.Envs) == 0 {
				flag.Envs = []string{"COVISIT_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))}
				flag.Tag.Envs = flag.Envs
			}
		}
	}
	return nil
}
