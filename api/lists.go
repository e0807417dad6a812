package api

import (
	"net/http"
	"strconv"
	"strings"

	"github.com/covisit/covisit/api/internal/oapi"
	"github.com/covisit/covisit/service"
)

// listParams holds the parameters that lists of items share. That of popular items has exactly these.
type listParams = oapi.ListPopularItemsParams

// respondWithList answers with what list returns for the query that a route's parameters make.
func respondWithList[Params, T any](
	w http.ResponseWriter, r *http.Request, dataset string, params Params, list func(service.ItemQuery) (T, error),
) {
	p := sharedParams[listParams](params)

	maxPer, err := parseMaxPer(valueOr(p.MaxPer, nil))
	if err != nil {
		fail(w, r, err)
		return
	}

	answer, err := list(service.ItemQuery{
		Dataset:    dataset,
		Page:       page(p.Limit, p.Offset, defaultLimit),
		Exclude:    valueOr(p.Exclude, nil),
		Categories: valueOr(p.Category, nil),
		Rules: service.Rules{
			Filter:      valueOr(p.Filter, ""),
			Boost:       valueOr(p.Boost, ""),
			MaxPer:      maxPer,
			Fields:      parseFields(valueOr(p.Fields, "")),
			Context:     []byte(valueOr(p.Context, "")),
			SeesPrivate: seesPrivate(r),
		},
	})
	respond(w, r, answer, err)
}

// seesPrivate reports whether the caller may see private properties.
func seesPrivate(r *http.Request) bool { return caller(r).Role.Includes(service.RoleAdmin) }

// parseMaxPer reads values such as brand:2. Of two for one property, the lower holds.
func parseMaxPer(values []string) (maxPer map[string]int, _ error) {
	for _, value := range values {
		// A property's name may hold a colon too.
		colon := strings.LastIndexByte(value, ':')

		most, err := strconv.Atoi(strings.TrimSpace(value[colon+1:]))
		if colon < 0 || err != nil {
			return nil, badParameter("max_per is %.80q, but must be a property and a number of rows, such as brand:2. "+
				"Repeat the parameter for another property.", value)
		}

		name := strings.TrimSpace(value[:colon])
		if earlier, repeated := maxPer[name]; repeated {
			most = min(most, earlier)
		}

		if maxPer == nil {
			maxPer = map[string]int{}
		}
		maxPer[name] = most
	}

	return maxPer, nil
}

// parseFields reads names with commas between them.
func parseFields(list string) []string {
	var names []string
	for name := range strings.SplitSeq(list, ",") {
		if name = strings.TrimSpace(name); name != "" {
			names = append(names, name)
		}
	}

	return names
}
