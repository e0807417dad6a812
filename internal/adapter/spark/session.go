package spark

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/covisit/covisit/service"
)

// session runs one build's steps.
type session struct {
	*Cluster
	conn *connection
	// views has the tables that the session knows, with the rows that each had then.
	views map[string]int64
}

// Run fills the step's table.
func (s *session) Run(ctx context.Context, step service.SparkStep) error {
	shape, known := stepShapes[step.Output]
	if !known {
		return fmt.Errorf("no step fills %s", step.Output)
	}
	partitions := int(min(max(step.Pairs/pairsPerTask+1, int64(s.options.Connections)), maxPartitions))
	insert, err := statement(step, partitions, s.options.Connections)
	if err != nil {
		return err
	}
	setup := []string{"SET spark.sql.shuffle.partitions = " + strconv.Itoa(partitions)}
	for _, table := range append(slices.Clone(shape.reads), step.Output) {
		if rows, known := s.views[table]; !known || rows != step.Tables[table].Rows {
			setup, s.views[table] = append(setup, s.view(step, table)), step.Tables[table].Rows
		}
	}
	for _, sql := range setup {
		if err := s.conn.execute(ctx, sql, nil); err != nil {
			return s.explain(err)
		}
	}

	// Spark waits for ever for executors that do not come.
	starved := fmt.Errorf("no task has run on Spark for %s: give the cluster at %s workers, or raise --patience", s.options.Patience, s.Address())
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	idle := time.AfterFunc(s.options.Patience, func() { giveUp(starved) })
	defer idle.Stop()
	watch, done := watchIdling(idle, s.options.Patience), 0.0
	err = s.conn.execute(ctx, insert, func(p progress) {
		watch(p)
		// Stages come to light one by one, and a lost executor undoes some.
		done = max(done, p.stagesDone/float64(max(shape.stages, p.stages+1)))
		step.Progress(done)
	})
	if err != nil && errors.Is(context.Cause(ctx), starved) {
		return starved
	}
	return s.explain(err)
}

// watchIdling returns a function that holds the timer back while tasks run or end. Spark also reports while none does.
func watchIdling(idle *time.Timer, patience time.Duration) func(progress) {
	var last progress
	return func(p progress) {
		if p.running > 0 {
			idle.Stop()
		} else if p != last {
			idle.Reset(patience)
		}
		last = p
	}
}

// Close stops whatever still runs.
func (s *session) Close() { s.conn.close() }

// view returns the SQL that gives a staged table its short name.
func (s *session) view(step service.SparkStep, table string) string {
	staged := step.Tables[table]
	options := map[string]string{
		"url": s.options.JDBC, "driver": "org.postgresql.Driver", "dbtable": staged.Name,
		"fetchsize": "1000", "batchsize": "500", "reWriteBatchedInserts": "true", "ApplicationName": step.Application,
		"logServerErrorDetail": "false", // A job's error is kept, so it must not quote rows that may be erased.
	}
	if staged.Rows > 1 { // Never for writing: given numPartitions, Spark runs a query once more just to count its partitions.
		options["numPartitions"] = strconv.Itoa(s.options.Connections)
		options["partitionColumn"], options["lowerBound"], options["upperBound"] = "number", "0", strconv.FormatInt(staged.Rows, 10)
	}
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(options)) {
		pairs = append(pairs, name+" '"+quoting.Replace(options[name])+"'")
	}
	return "CREATE OR REPLACE TEMPORARY VIEW " + table + " USING jdbc OPTIONS (" + strings.Join(pairs, ", ") + ")"
}

var quoting = strings.NewReplacer(`\`, `\\`, `'`, `\'`)

// remedies go by what the cluster says.
var remedies = [...]struct{ symptom, remedy string }{
	{"org.postgresql.Driver", "put Postgres's JDBC driver on the class path of the Connect server and the executors"},
	{"password", "give the Connect server and the executors a passfile with the role's password"},
	{"permission denied for schema", "grant the role in --jdbc-url USAGE on the schema covisit"},
	{"onnection attempt failed", "set --jdbc-url to an address by which the cluster reaches Postgres"},
	{"Check that the hostname and port", "set --jdbc-url to an address by which the cluster reaches Postgres"},
}

// explain words a failure for the job's error, without the stack traces.
func (c *Cluster) explain(err error) error {
	const longest = 600
	if err == nil {
		return nil
	}
	failure := status.Convert(err)
	message, _, _ := strings.Cut(failure.Message(), "\n")
	message = strings.ToValidUTF8(message[:min(len(message), longest)], "")
	if failure.Code() == codes.Unavailable || failure.Code() == codes.DeadlineExceeded {
		return fmt.Errorf("no Spark cluster answers at %s (%s): start its Connect server, correct covisit-spark's --connect-url, "+
			`or PATCH the settings with {"engine": "local"}`, c.Address(), message)
	}
	for _, known := range remedies {
		if strings.Contains(message, known.symptom) {
			return fmt.Errorf("the cluster says %q: %s", message, known.remedy)
		}
	}
	return fmt.Errorf("the cluster says %q", message)
}
