// Package cluster holds what the builds that run on a Spark cluster share. Such a build stages its input in Postgres,
// has the cluster fill further staged tables step by step, and copies the last of them to the results. Each model's
// steps are in its own package, and internal/adapter/spark runs them.
package cluster

import (
	"context"
	"fmt"

	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/service/internal/progress"
	"github.com/covisit/covisit/store"
)

// Options say how to reach a cluster.
type Options struct {
	// Connect opens a session on the cluster, for one build.
	Connect func(context.Context) (Session, error)
	// Role is the database role that the cluster connects as, unless that is the service's own.
	Role string
}

// Session runs the steps of one build, one at a time.
type Session interface {
	Run(context.Context, Step) error
	// Close stops whatever still runs.
	Close()
}

// Step asks a cluster to fill one staged table from those before it.
type Step struct {
	// Output is the table's key in Tables.
	Output string
	Tables map[string]store.StagedTable
	// Application is the application_name to connect to Postgres under.
	Application string
	// Pairs is about how many pairs the build counts, with repeats.
	Pairs int64

	// Recipe is for ratings, and keeps at least one neighbor.
	Recipe compute.Recipe
	// Left and Right are how far a word's neighbors reach.
	Left, Right int
	// MinSales is what a dish must sell to count, and Decimals the most places that such a dish's rating has.
	MinSales int64
	Decimals int

	// Progress reports the share of the step that is done.
	Progress func(done float64)
}

// Build is a build with its staged tables and its session on the cluster.
type Build struct {
	*store.Build
	Staged  *store.Staging
	session Session
}

// Start opens a session for a build. It comes before any staging, so that no data is copied for a cluster that is
// not there. The caller must call Close.
func Start(ctx context.Context, b *store.Build, o Options) (*Build, error) {
	session, err := o.Connect(ctx)
	if err != nil {
		return nil, err
	}

	staged := b.Staging()
	staged.Role = o.Role

	return &Build{Build: b, Staged: staged, session: session}, nil
}

// Close ends the session.
func (b *Build) Close() { b.session.Close() }

// Fill has the cluster compute the staged table named output, and seals it against further writes. The step brings
// only the model's own parameters. It moves the build's progress from one share of the whole to another.
func (b *Build) Fill(ctx context.Context, step Step, output string, from, to float64) error {
	step.Output = output
	step.Tables = b.Staged.Tables()
	step.Application = b.Staged.Application()
	step.Pairs = b.Staged.Pairs
	step.Progress = progress.Stage(b.Progress, from, to)

	step.Progress(0)
	if err := b.session.Run(ctx, step); err != nil {
		return fmt.Errorf("compute the %s: %w", output, err)
	}
	step.Progress(1)

	return b.Staged.Seal(ctx, output)
}

// StagedRows returns how many rows a staged table has.
func (b *Build) StagedRows(table string) int64 { return b.Staged.Tables()[table].Rows }
