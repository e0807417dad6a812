package faults

import (
	"strings"
	"time"
)

// A fault breaks something under load, and then mends only what an operator would: the process, the disk or the network.
type fault struct {
	name   string
	inject func(*rig)
}

var faults = append([]fault{
	{"kill-upload", func(r *rig) { r.killWhen(r.oneOf(uploadIsWriting, usersAreRewritten)) }},
	{"kill-build", func(r *rig) { r.killWhen(r.oneOf(buildIsWriting, trainingIsWriting)) }},
	{"kill-migration", (*rig).killMigration},
	{"kill-embedded", (*rig).killEmbedded},
	{"kill-one-of-two", (*rig).killOneOfTwo},
	{"postgres-fast", func(r *rig) { r.restartPostgres(r.stopPostgres) }},
	{"postgres-immediate", func(r *rig) { r.restartPostgres(r.crashPostgres) }},
	{"cut-connections", (*rig).cutConnections},
	{"hang-up", (*rig).hangUp},
}, linuxFaults...)

// leadIn is the longest that a load runs before a fault looks for its moment.
const leadIn = 60 * time.Millisecond

var (
	uploadIsWriting = writingTo("user_ratings", "event_batches", "restaurant_dishes", "named_texts", "catalog_items")
	buildIsWriting  = writingTo("rated_items", "counted_words", "ranked_restaurants", "related_lists")

	// These two are too rare to be met by chance among the others.
	trainingIsWriting = writingTo("for_you_parts")
	usersAreRewritten = writingTo("merged_users") + ` AND pid IN (SELECT pid FROM pg_locks WHERE mode = 'RowExclusiveLock'
		AND relation = 'covisit.event_batches'::regclass)`
)

// writingTo returns a query that has a row while some transaction writes to one of the tables.
func writingTo(tables ...string) string {
	qualified := "covisit." + strings.Join(tables, ",covisit.")
	return `SELECT FROM pg_locks WHERE mode = 'RowExclusiveLock' AND relation = ANY ('{` + qualified + `}'::regclass[])`
}

func (r *rig) oneOf(moments ...string) string { return moments[r.random.IntN(len(moments))] }

// killWhen kills the server as soon as a query has a row, and starts another.
func (r *rig) killWhen(moment string) {
	load := r.startLoad(errNoAnswer)
	r.sleepUpTo(leadIn)
	r.await(moment)
	r.killServer()
	load.stop()
	r.startServer()
}

// killMigration starts from an empty database, and kills the server within a random one of its first steps.
func (r *rig) killMigration() {
	r.killServer()
	r.await(`SELECT WHERE NOT EXISTS (SELECT FROM pg_stat_activity WHERE application_name = 'covisit')`)
	r.exec(`DROP SCHEMA covisit CASCADE`)

	migrating := r.launch()
	// A table of an earlier step shows, since that step has committed.
	earlier := []string{"migrations", "river_migration", "river_job", "river_queue", "datasets", "catalog_items", "user_ratings"}
	r.await(`SELECT FROM pg_tables WHERE schemaname = 'covisit' AND tablename = '` + earlier[r.random.IntN(len(earlier))] + `'`)
	r.sleepUpTo(2 * time.Millisecond)
	migrating.Kill()
	if !strings.Contains(migrating.Log(), `"serving"`) {
		r.tally.add("kill-migration, before the server was up")
	}
	r.startServer()
	r.beginWriters()
	load := r.startLoad()
	r.await(buildIsWriting)
	load.stop()
}

// killEmbedded lets a server run the rig's Postgres itself, so that both die.
func (r *rig) killEmbedded() {
	r.stopServers()
	r.stopPostgres()
	r.startServer()
	r.connect()
	r.killWhen(uploadIsWriting)
	r.connect()
}

// killOneOfTwo leaves the other server to take the jobs over. A new one then joins it, and both must answer alike.
func (r *rig) killOneOfTwo() {
	r.startServer()
	load := r.startLoad(errNoAnswer)
	r.sleepUpTo(leadIn)
	r.await(buildIsWriting)
	r.killServer()
	load.stop()

	r.awaitSettled()
	r.await(`SELECT WHERE NOT EXISTS (SELECT FROM covisit.models, pg_sleep(0.05) WHERE input_version <> built_version)`)
	r.startServer()
}

func (r *rig) restartPostgres(stop func()) {
	load := r.startLoad(errUnavailable)
	r.sleepUpTo(leadIn)
	r.await(r.oneOf(uploadIsWriting, buildIsWriting, usersAreRewritten, trainingIsWriting))
	stop()
	r.sleepUpTo(200 * time.Millisecond)
	r.startPostgres()
	load.stop()
}

func (r *rig) cutConnections() {
	load := r.startLoad(errUnavailable)
	r.await(uploadIsWriting)
	for range 1 + r.random.IntN(3) {
		r.sleepUpTo(leadIn)
		r.exec(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = 'covisit'`)
	}
	load.stop()
}
