//go:build spark

package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/store"
)

func example(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile("../../examples/" + name)
	require.NoError(t, err)
	return string(content)
}

// oddDishes has means that tie only as decimals, means that differ past a float's last digit, and huge sales.
const oddDishes = `restaurant_id,dish_id,rating,sales
b,1,4.6,10
b,2,4.8,10
a,1,4.7,20
c,1,4.7,21
d,1,4.700000000000001,20
d,2,4.7,20
d,3,4.7,20
e,1,0.30000000000000004,1000000000000
f,1,0,5
f,2,1e-300,1
o'; DROP TABLE menus; --,1,5,100
`

// The tests of faults kill executors, so no other may run beside them.
func TestBothEnginesStoreTheSameResults(t *testing.T) {
	ratings := madeUpRatings(150, 60, 300) // The heavy user takes several tiles.
	var prose strings.Builder
	for i := range 1500 { // One scope of it takes several runs.
		fmt.Fprintf(&prose, "the w%d %s%c", i*i%301, oddIDs[i%len(oddIDs)], " \n"[i%7/6])
	}
	prose.WriteString("-- The -- end ?")

	// Where there is a list, the server must also answer the same from it.
	cases := []struct{ name, kind, file, settings, list string }{
		{"example", "ratings", example(t, "ratings.csv"), `{}`, "/users/u1/recommendations?include_seen=true"},
		{"count", "ratings", ratings, `{"ratings": {"neighbors": 5, "min_rating": 2, "min_support": 2}}`, ""},
		{"cosine", "ratings", ratings, `{"ratings": {"measure": "cosine"}}`, "/items/Z/similar"},
		{"jaccard", "ratings", ratings, `{"ratings": {"measure": "jaccard", "neighbors": 7}}`, ""},
		{"lift", "ratings", ratings, `{"ratings": {"measure": "lift", "min_support": 3}}`, ""},
		{"llr", "ratings", ratings, `{"ratings": {"measure": "llr"}}`, ""},
		{"nothing", "ratings", ratings, `{"ratings": {"min_rating": 6, "neighbors": 1}}`, ""},
		{"words", "texts", example(t, "words.txt"), `{}`, "/word-pairs"},
		{"hadoop", "texts", prose.String(), `{"texts": {"tokenizer": "hadoop", "scope": "document", "direction": "left", "window": 3,
			"lowercase": true, "stop_words": ["w1", "x');"]}}`, "/word-pairs"},
		{"dishes", "restaurants", example(t, "dishes.tsv"), `{}`, "/top-restaurants"},
		{"decimals", "restaurants", oddDishes, `{"restaurants": {"exclude": ["o'; DROP TABLE menus; --"]}}`, "/top-restaurants?rank_by=bayesian"},
	} // The tests of faults build rp3.

	r := newRig(t)
	// The cluster's role has nothing but what each build grants it.
	role := r.database.Path[1:]
	password, _ := r.database.User.Password()
	r.exec(`CREATE ROLE ` + role + ` LOGIN PASSWORD '` + password + `'; GRANT USAGE ON SCHEMA covisit TO ` + role)
	r.startWorker("--jdbc-url=jdbc:postgresql://" + r.database.Host + r.database.Path + "?sslmode=disable&user=" + role)

	t.Run("case", func(t *testing.T) {
		for _, c := range cases {
			t.Run(c.name, func(t *testing.T) {
				t.Parallel()
				r := &rig{T: t, server: r.server, database: r.database, sql: connect(t, r.database.String())}
				local, spark := c.name, c.name+"-spark"
				r.patch(spark, `{"engine": "spark"}`)
				for _, dataset := range []string{local, spark} {
					r.patch(dataset, c.settings)
					r.await(r.upload(dataset, c.kind, c.file), store.JobDone)
				}
				r.requireSameResults(local, spark)
				if c.list != "" {
					require.NotEmpty(t, r.list(local, c.list))
					assert.Equal(t, r.list(local, c.list), r.list(spark, c.list))
				}
			})
		}
	})

	r.patch("digits", `{"engine": "spark"}`)
	failed := r.await(r.upload("digits", "restaurants", oddDishes+"g,1,1e-40,10\n"), store.JobFailed)
	assert.Contains(t, *failed.Error, "more digits than Spark can sum exactly")
	r.awaitNoStaging()
	r.requireNoPassword()
}

func (r *rig) list(dataset, path string) []json.RawMessage {
	r.Helper()
	return decode[struct{ Results []json.RawMessage }](r, r.call(http.MethodGet, "/v1/datasets/"+dataset+path, "")).Results
}
