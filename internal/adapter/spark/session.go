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
	cluster *Cluster
	conn    *connection
	// viewRows has each table that the session has a view of, with the rows that the table had when the view was made.
	viewRows map[string]int64
}

// Run fills the step's table.
func (s *session) Run(ctx context.Context, step service.SparkStep) error {
	spec, ok := stepSpecs[step.Output]
	if !ok {
		return fmt.Errorf("no step fills %s", step.Output)
	}

	connections := s.cluster.options.Connections
	partitions := shufflePartitions(step.Pairs, connections)
	insert, err := insertStatement(step, partitions, connections)
	if err != nil {
		return err
	}

	if err := s.conn.execute(ctx, "SET spark.sql.shuffle.partitions = "+strconv.Itoa(partitions), nil); err != nil {
		return s.cluster.explain(err)
	}

	for _, table := range slices.Concat(spec.inputs, []string{step.Output}) {
		if err := s.ensureView(ctx, step, table); err != nil {
			return s.cluster.explain(err)
		}
	}

	return s.runInsert(ctx, insert, spec.stages, step.Progress)
}

// Close stops whatever still runs.
func (s *session) Close() {
	s.conn.close()
}

// ensureView makes a staged table known to Spark under its short name. A view says how to split the table's rows among
// readers, so it is made again when their number has changed.
func (s *session) ensureView(ctx context.Context, step service.SparkStep, table string) error {
	rows := step.Tables[table].Rows
	if known, ok := s.viewRows[table]; ok && known == rows {
		return nil
	}

	if err := s.conn.execute(ctx, s.viewStatement(step, table), nil); err != nil {
		return err
	}

	s.viewRows[table] = rows
	return nil
}

// stringEscaper escapes text for a string literal of Spark SQL.
var stringEscaper = strings.NewReplacer(`\`, `\\`, `'`, `\'`)

// viewStatement returns the SQL that makes a view of a staged table, which Spark reads and writes through JDBC.
func (s *session) viewStatement(step service.SparkStep, table string) string {
	staged := step.Tables[table]
	options := map[string]string{
		"url":                   s.cluster.options.JDBCURL,
		"driver":                "org.postgresql.Driver",
		"dbtable":               staged.Name,
		"fetchsize":             "1000",
		"batchsize":             "500",
		"reWriteBatchedInserts": "true",
		"ApplicationName":       step.Application,

		// A job's error is kept, so it must not quote rows that a user may later erase.
		"logServerErrorDetail": "false",
	}

	// A table that is yet to be written is empty, and must get no numPartitions. With it, Spark would run the query
	// once more, only to count its partitions.
	if staged.Rows > 1 {
		options["numPartitions"] = strconv.Itoa(s.cluster.options.Connections)
		options["partitionColumn"] = "number"
		options["lowerBound"] = "0"
		options["upperBound"] = strconv.FormatInt(staged.Rows, 10)
	}

	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(options)) {
		pairs = append(pairs, name+" '"+stringEscaper.Replace(options[name])+"'")
	}
	return "CREATE OR REPLACE TEMPORARY VIEW " + table + " USING jdbc OPTIONS (" + strings.Join(pairs, ", ") + ")"
}

// runInsert runs a step's statement, and reports the share of it that is done. Spark would wait for ever for executors
// that do not come, so this gives up once no task has run for the idle timeout.
func (s *session) runInsert(ctx context.Context, insert string, expectedStages int, report func(float64)) error {
	timeout := s.cluster.options.IdleTimeout
	errIdle := fmt.Errorf("no task has run on Spark for %s: give the cluster at %s workers, or raise --patience",
		timeout, s.cluster.Address())

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)

	idle := startIdleTimer(timeout, func() { cancel(errIdle) })
	defer idle.stop()

	var shareDone float64
	err := s.conn.execute(ctx, insert, func(p progress) {
		idle.observe(p)

		// Spark reveals its stages one by one, so at least one more is assumed to follow. A lost executor undoes some
		// work, but the reported share never falls.
		stages := max(expectedStages, p.stagesStarted+1)
		shareDone = max(shareDone, p.stagesDone/float64(stages))
		report(shareDone)
	})
	if err == nil {
		return nil
	}

	if errors.Is(context.Cause(ctx), errIdle) {
		return errIdle
	}
	return s.cluster.explain(err)
}

// idleTimer fires once a statement has had no running task, and has made no progress, for a whole timeout.
type idleTimer struct {
	timer   *time.Timer
	timeout time.Duration
	last    progress
}

func startIdleTimer(timeout time.Duration, onIdle func()) *idleTimer {
	return &idleTimer{timer: time.AfterFunc(timeout, onIdle), timeout: timeout}
}

// observe takes a report of progress. Spark sends them even while nothing happens, so only a changed one counts.
func (t *idleTimer) observe(p progress) {
	if p.runningTasks > 0 {
		t.timer.Stop()
	} else if p != t.last {
		t.timer.Reset(t.timeout)
	}

	t.last = p
}

func (t *idleTimer) stop() {
	t.timer.Stop()
}

// maxMessageBytes is how much of the cluster's message a job's error quotes.
const maxMessageBytes = 600

// remedies pair a piece of the cluster's message with what the operator can do about it. The first that fits is used.
var remedies = [...]struct{ symptom, remedy string }{
	{"org.postgresql.Driver", "put Postgres's JDBC driver on the class path of the Connect server and the executors"},
	{"password", "give the Connect server and the executors a passfile with the role's password"},
	{"permission denied for schema", "grant the role in --jdbc-url USAGE on the schema covisit"},
	{"onnection attempt failed", "set --jdbc-url to an address by which the cluster reaches Postgres"},
	{"Check that the hostname and port", "set --jdbc-url to an address by which the cluster reaches Postgres"},
}

// explain turns an error of the cluster into one for the job, which has no stack trace and, if one is known, a remedy.
func (c *Cluster) explain(err error) error {
	grpcStatus := status.Convert(err)
	firstLine, _, _ := strings.Cut(grpcStatus.Message(), "\n")
	message := strings.ToValidUTF8(firstLine[:min(len(firstLine), maxMessageBytes)], "")

	if grpcStatus.Code() == codes.Unavailable || grpcStatus.Code() == codes.DeadlineExceeded {
		return fmt.Errorf("no Spark cluster answers at %s (%s): start its Connect server, "+
			`correct covisit-spark's --connect-url, or PATCH the settings with {"engine": "local"}`, c.Address(), message)
	}

	for _, known := range remedies {
		if strings.Contains(message, known.symptom) {
			return fmt.Errorf("the cluster says %q: %s", message, known.remedy)
		}
	}
	return fmt.Errorf("the cluster says %q", message)
}
