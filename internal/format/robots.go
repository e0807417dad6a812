package format

import (
	"cmp"
	"regexp"

	"github.com/mileusna/useragent"
)

// A robotJudge tells robots by the User-Agent that they announce themselves with. General programs such as curl are not
// counted among them, because apps and video players are built on the same libraries.
type robotJudge struct {
	// names memoizes identify, since a log has few distinct agents.
	names map[string][]byte
}

// crawlerWords finds the robots that give no address, by which the library knows most.
var crawlerWords = regexp.MustCompile(`(?i)spider|crawler|bot/\d`)

// identify returns a robot's name, or nil for any other agent.
func (j *robotJudge) identify(agent []byte) []byte {
	// Real agents are shorter. These bound the memo to about 2 MB.
	const maxAgentBytes, maxMemoized = 400, 4096

	agent = firstBytes(agent, maxAgentBytes)
	if name, ok := j.names[string(agent)]; ok {
		return name
	}

	if j.names == nil || len(j.names) == maxMemoized {
		j.names = map[string][]byte{}
	}

	text := string(agent)
	parsed := useragent.Parse(text)

	var name []byte
	if parsed.Bot || crawlerWords.MatchString(text) {
		name = []byte(cmp.Or(parsed.Name, text))
	}

	j.names[text] = name
	return name
}
