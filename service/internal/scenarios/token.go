package scenarios

import (
	"cmp"

	"github.com/covisit/covisit/service/internal/auth"
	"github.com/covisit/covisit/service/internal/problem"
)

// maxTokenOffset bounds the work that a stranger can ask for.
const maxTokenOffset = 1000

var errNotPublic = problem.Errorf(problem.Forbidden, "scenario_not_public",
	`A token may ask only for a scenario that is saved with "public": true, and the dataset has no such one of this name.`)

// limitToToken returns a query as its token may make it, or refuses it. One without a token stays as it is.
func (q Query) limitToToken() (Query, error) {
	switch {
	case q.Token == nil:
		return q, nil
	case q.User != "" && q.User != q.Token.User:
		return q, problem.TokenForbidden("A token may ask only for its own user's list. Leave user out.")
	case q.Explain || q.Candidates != nil:
		return q, problem.TokenForbidden("A token may not use explain or candidates. Ask from the site's own server, with a key.")
	case q.Offset > maxTokenOffset:
		return q, problem.TokenForbidden("A token's offset may be %d at most. Ask from the site's own server, with a key.", maxTokenOffset)
	}

	q.User = q.Token.User

	return q, nil
}

// checkTokenRecords refuses a token's query that would record too many rows of a scenario's list.
func (q Query) checkTokenRecords(sc Scenario) error {
	if q.Token != nil && q.Record && *cmp.Or(q.Limit, sc.Limit) > auth.MaxTokenEvents {
		return problem.TokenForbidden("With record=true, a token's limit may be %d at most. Ask for a page at a time.", auth.MaxTokenEvents)
	}

	return nil
}
