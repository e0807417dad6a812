package api

import (
	"net/http"
	"strconv"
	"strings"

	"github.com/covisit/covisit/service"
)

// listParams are the parameters that every list of items takes. The generated code repeats them in a type for each route.
type listParams struct {
	limit, offset     *int
	exclude, category *[]string
	filter, boost     *string
	maxPer            *[]string
	fields, context   *string
}

// respondWithList answers with what list returns for the query that the parameters make.
func respondWithList[T any](
	w http.ResponseWriter, r *http.Request, dataset string, p listParams, list func(service.ItemQuery) (T, error),
) {
	maxPer, err := parseMaxPer(valueOr(p.maxPer, nil))
	if err != nil {
		fail(w, r, err)
		return
	}

	answer, err := list(service.ItemQuery{
		Dataset:    dataset,
		Page:       page(p.limit, p.offset, defaultLimit),
		Exclude:    valueOr(p.exclude, nil),
		Categories: valueOr(p.category, nil),
		Rules: service.Rules{
			Filter:      valueOr(p.filter, ""),
			Boost:       valueOr(p.boost, ""),
			MaxPer:      maxPer,
			Fields:      parseFields(valueOr(p.fields, "")),
			Context:     []byte(valueOr(p.context, "")),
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
