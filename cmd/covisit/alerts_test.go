package main

import (
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/adapter/kafka/kafkatest"
	"github.com/covisit/covisit/internal/testkit/proctest"
)

func TestAlertsNameOnlyMetricsThatAreExposed(t *testing.T) {
	t.Parallel()
	s := proctest.Start(t, following(t, kafkatest.Start(t, 1), "--redis-url", proctest.NewRedis(t).Start().URL))
	uploadExample(t, s)
	_, metrics := s.Do(http.MethodGet, "/metrics", nil)

	rules, err := os.ReadFile("../../examples/alerts.yml")
	require.NoError(t, err)
	selectors := regexp.MustCompile(`(covisit_\w+)(?:\{(\w+=)~?("\w+")?)?`).FindAllStringSubmatch(string(rules), -1)
	require.GreaterOrEqual(t, len(selectors), strings.Count(string(rules), "- alert:")-1) // One is on Prometheus's own "up".
	for _, selector := range selectors {
		name, label := selector[1], selector[2]+selector[3]
		assert.Regexp(t, `(?m)^`+name+`[{ ].*`+label, metrics)
	}
}
