package api_test

import (
	"flag"
	"fmt"
	"log"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/apitest"
	"github.com/covisit/covisit/internal/testkit/pgtest"
	"github.com/covisit/covisit/service"
)

func TestMain(m *testing.M) {
	// Defaults that the command line overrides: each run of a property costs a few builds.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "20", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			log.Fatal(err)
		}
	}
	os.Exit(pgtest.Main(m))
}

// shop is the dataset that most tests use.
const shop = "/v1/datasets/shop"

type itemList = service.Ranking[service.ScoredItem]

// startShop starts a server with results for the made-up ratings of testdata/ratings.csv.
func startShop(t *testing.T) *apitest.Server {
	t.Helper()
	s := apitest.Start(t, apitest.Options{})
	upload(t, s, shop+"/ratings?wait=true", testdata(t, "ratings.csv"))
	return s
}

func testdata(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile("testdata/" + name)
	require.NoError(t, err)
	return string(content)
}

func upload(t apitest.T, s *apitest.Server, target, body string) service.Report {
	t.Helper()
	return apitest.OK[service.Report](t, s.Post(t, target, body))
}

// scores spells a list of items as "item=score", followed by the source unless that is the model.
func scores(t apitest.T, a apitest.Answer) []string {
	t.Helper()
	var spelled []string
	for _, row := range apitest.OK[itemList](t, a).Results {
		text := fmt.Sprintf("%s=%v", row.Item, row.Score)
		if row.Source != "" && row.Source != "model" {
			text += " " + row.Source
		}
		spelled = append(spelled, text)
	}
	return spelled
}

// ratings spells a list of ratings as "item=rating".
func ratings(t apitest.T, a apitest.Answer) []string {
	t.Helper()
	var spelled []string
	for _, row := range apitest.OK[service.Ranking[service.Rating]](t, a).Results {
		spelled = append(spelled, fmt.Sprintf("%s=%v", row.Item, row.Rating))
	}
	return spelled
}

func datasetNames(t apitest.T, a apitest.Answer) []string {
	t.Helper()
	var names []string
	for _, dataset := range apitest.OK[service.Listing[service.Dataset]](t, a).Results {
		names = append(names, dataset.Name)
	}
	return names
}

func jobPath(job *service.Job) string { return fmt.Sprint("/v1/jobs/", job.ID) }
