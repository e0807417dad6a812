package cli_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/client"
)

func TestTheExampleShopIsTrainedAndListed(t *testing.T) {
	s := start(t)
	s.output("import shop events " + examples + "events.csv")

	_, advice := s.run(0, "bought-together shop coffee")
	require.Contains(t, advice, "`covisit train DATASET`")
	require.NotContains(t, s.output("datasets"), "FOR_YOU")

	report, notes := s.run(0, "train shop --budget 10m")
	require.Regexp(t, `^RANKING +HIT_RATE@20 +MRR@20 +NDCG@20\nmodel \(fixed sum\)( +\d\.\d{4}){3}\n(.+\n){2}popular items `, report)
	require.Contains(t, report, "on 48 events of 6 users, with 9 items and 10 orders. Now serving.")
	require.Contains(t, notes, "too little data")

	for line, want := range map[string]string{
		"for-you shop u1 --explain":                   `^ITEM +SCORE +SOURCE +BECAUSE\ngrinder .* model .*kettle`,
		"for-you shop u1 --exclude grinder":           `^ITEM .*\nscale `,
		"for-you shop u1 --include-seen":              `\ncoffee `,
		"for-you shop --event tea --event teapot":     `^ITEM .*\nhoney `,
		"again shop u1":                               `^ITEM .*\ncoffee .* 4 +2025-03-24T08:05:00Z +604800\nfilters .* 1814400\n$`,
		"again shop u1 --exclude coffee":              `^ITEM .*\nfilters .*\n$`,
		"bought-together shop coffee":                 `^ITEM .*\nfilters +5\.822 +4 +0\.6667 +1\.667\ngrinder .*\n$`,
		"bought-together shop coffee --sort lift -n1": `^ITEM .*\n.* 1\.667\n$`,
		"datasets":  `FOR_YOU\nshop +48 +fresh +trained \S+ on 48 events\n$`,
		"jobs shop": `\n\d+ +shop +train +events +done `,
	} {
		t.Run(line, func(t *testing.T) {
			t.Parallel()
			require.Regexp(t, want, s.in(t).output(line))
		})
	}

	require.NotContains(t, s.output("for-you shop u1 --include-seen"), "mug", "u1 has returned it")
	require.NotContains(t, s.output("for-you shop u1 --event grinder:dislike --include-seen"), "grinder")
}

func TestATrainingPrintsItsJobAsJSON(t *testing.T) {
	s := start(t)
	s.stdin = "user,item\nann,tea\n"
	s.output("import shop events")

	var job client.Job
	require.NoError(t, json.Unmarshal([]byte(s.output("train shop --force --json")), &job))
	require.Equal(t, client.JobStateDone, job.State)
	require.Equal(t, "train", job.Type)

	require.Regexp(t, `^Trained in `, s.output("train shop"), "without held-out cases there is no table")
	require.Contains(t, s.failure(2, "train shop --budget 0"), "budget")
	s.failure(5, "train absent")
}

func TestAnEventsTypeFollowsItsLastColon(t *testing.T) {
	s := start(t)
	s.stdin = "user,item,time\nann,sku:1,1700000000\nann,sku:2,1700000060\n..,sku:1,1700000120\n"
	s.output("import shop events")
	s.output("train shop")

	for _, arguments := range []string{"--event sku:1:view", "--event sku:1:", ".."} {
		t.Run(arguments, func(t *testing.T) {
			t.Parallel()
			require.Regexp(t, `^ITEM .*\nsku:2 .* model\n$`, s.in(t).output("for-you shop "+arguments))
		})
	}

	_, advice := s.run(0, "for-you shop --event sku:1")
	require.Contains(t, advice, "One with a colon needs its type")
	require.Contains(t, s.failure(2, "for-you shop --event :cart"), "must start with an item")
	require.Contains(t, s.failure(2, "for-you shop"), "name a user")
}

func TestImpressionsAndMergesAreShown(t *testing.T) {
	s := start(t)
	s.stdin = "user,item,type\nann,tea,view\nguest,jam,impression\nguest,tea,impression\n"
	s.output("import shop events")
	s.output("merge shop guest ann")

	require.Regexp(t, `^DATASET +EVENTS +IMPRESSIONS +RESULTS\nshop +1 +2 +fresh\n$`, s.output("datasets"))
	require.Regexp(t, `\n\d+ +shop +merge .* done `, s.output("jobs"))
	require.Empty(t, s.output("jobs other"))
}
