package check_test

import (
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/service/internal/check"
	"github.com/covisit/covisit/service/internal/problem"
)

func TestChecks(t *testing.T) {
	t.Parallel()

	for name, c := range map[string]struct {
		err error
		// says is empty where the value is right.
		says string
	}{
		"the longest name":   {check.DatasetName(strings.Repeat("a", 63)), ""},
		"a longer name":      {check.DatasetName(strings.Repeat("a", 64)), "cannot name a dataset"},
		"a name in capitals": {check.DatasetName("Shop"), "cannot name a dataset"},
		"a name and newline": {check.DatasetName("shop\n"), "cannot name a dataset"},
		"an ID":              {check.ID("user", "Zoë 7"), ""},
		"an empty ID":        {check.ID("user", ""), "user is not an ID"},
		"a choice":           {check.OneOf("mode", "b", "a", "b"), ""},
		"no choice":          {check.OneOf("mode", "", "a", "b"), `mode is "", but must be one of: a, b.`},
		"an optional choice": {check.EmptyOrOneOf("mode", "", "a", "b"), ""},
		"a wrong choice":     {check.EmptyOrOneOf("mode", "c", "a", "b"), `mode is "c"`},
		"the least":          {check.Between("k", 1, 1, 3), ""},
		"the most":           {check.Between("k", 3, 1, 3), ""},
		"past the most":      {check.Between("k", 4, 1, 3), "k is 4, but must be from 1 to 3."},
		"NaN":                {check.Between("share", math.NaN(), 0, 1), "share is NaN"},
		"zero":               {check.NotNegative("count", 0), ""},
		"below zero":         {check.NotNegative("count", -1), "count is -1, but cannot be negative."},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()

			if c.says == "" {
				assert.NoError(t, c.err)
				return
			}

			require.ErrorContains(t, c.err, c.says)
			assert.Equal(t, problem.BadRequest, problem.Explain(c.err).Class)
		})
	}
}
