package cli_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnExperimentIsRunAndItsReportsAreRead(t *testing.T) {
	s := startShop(t)
	s.output("scenarios save shop home --source popular -n 2 --fatigue 1:7")
	s.output("scenarios save shop new --source newest -n 3")

	assert.Contains(t, s.output("scenarios items shop home --user zed --record"), "tea")
	assert.NotContains(t, s.output("scenarios items shop home --user zed --record"), "tea")
	assert.Regexp(t, `^DAY +USERS  IMPRESSIONS  CLICKS +CTR  PURCHASES  REVENUE\n(?s:.*)\nall +1 +4 +0  0.0000 +0 +0.00\n$`,
		s.output("scenarios report shop home --from 2020-01-01"))
	assert.Contains(t, s.failure(2, "scenarios report shop home --until soon"), "must be a date")
	assert.Contains(t, s.failure(2, "scenarios save shop home --source popular --fatigue 5"), "5:14")

	started := s.output("experiments start shop spring --scenario home --variant a=home --variant b=new --share a=1 --share b=999")
	assert.Contains(t, started, "a=home (0.1%), b=new (99.9%)  a        ctr")
	assert.Equal(t, started, s.output("experiments shop"))

	_, note := s.run(0, "scenarios items shop home --user zed --record")
	require.Contains(t, note, "its variant b.")
	assert.Regexp(t, `\na +home +0 .* control\nb +new +1 +3 .*\n\nThere is no winner yet`, s.output("experiments report shop spring"))

	s.output("experiments stop shop spring")
	assert.Contains(t, s.output("experiments show shop spring"), "STOPPED_AT")
	s.output("experiments delete shop spring")
	assert.Empty(t, s.output("experiments list shop"))
}
