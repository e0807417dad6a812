package format

import (
	"regexp"

	"github.com/mileusna/useragent"
)

// A robotJudge tells robots by the User-Agent that they announce themselves with. General programs such as curl are not
// counted among them, because apps and video players are built on the same libraries.
type robotJudge struct {
	// verdicts memoizes isRobot, since a log has few distinct agents.
	verdicts map[string]bool
}

// crawlerWords finds the robots that give neither an address nor "bot" in their name, by which the library knows them.
var crawlerWords = regexp.MustCompile(`(?i)spider|crawler`)

func (j *robotJudge) isRobot(agent []byte) bool {
	// Real agents are shorter. These bound the memo to about 2 MB.
	const maxAgentBytes, maxMemoized = 400, 4096

	agent = firstBytes(agent, maxAgentBytes)
	if verdict, ok := j.verdicts[string(agent)]; ok {
		return verdict
	}

	if j.verdicts == nil || len(j.verdicts) == maxMemoized {
		j.verdicts = map[string]bool{}
	}

	text := string(agent)
	verdict := useragent.Parse(text).Bot || crawlerWords.MatchString(text)
	j.verdicts[text] = verdict
	return verdict
}
