package main

import (
	"encoding/json"
	"fmt"
	"runtime"

	"github.com/covisit/covisit/internal/adapter/cli"
	"github.com/covisit/covisit/internal/program"
)

// version is set through the linker by scripts/dist and the Dockerfile. It is empty in other builds.
var version string

type versionCommand struct {
	JSON bool `help:"Print it as JSON."`
}

func (c versionCommand) Run(t cli.Terminal) error {
	name := program.Version(version)
	platform := runtime.GOOS + "/" + runtime.GOARCH

	if c.JSON {
		return json.NewEncoder(t.Out).Encode(map[string]string{
			"version":  name,
			"go":       runtime.Version(),
			"platform": platform,
		})
	}

	_, err := fmt.Fprintln(t.Out, "covisit", name, runtime.Version(), platform)
	return err
}
