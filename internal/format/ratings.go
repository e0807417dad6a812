package format

import (
	"fmt"
	"io"
	"math"
	"time"
)

// Rating is what one user thinks of one item.
type Rating struct {
	User, Item []byte    // valid only during the callback
	Value      float64   // 1 if the file has no ratings
	Time       time.Time // in UTC; zero if there is none
}

// ReadRatings streams the ratings of one file into sink. A file that cannot be read gives an *Error; an error of r
// or of the sink is returned as it is. An empty file has no rows and is no error.
func ReadRatings(r io.Reader, o Options, sink Sink[Rating]) (Layout, error) {
	return ratingKind.read(r, o, sink)
}

var ratingKind = kind[Rating]{
	schema: schema{
		fields:       ratingFields,
		key:          []int{ratingUser, ratingItem},
		itemLines:    &itemLineFields{user: ratingUser, item: ratingItem, order: -1},
		worthNoting:  ratingValue,
		exports:      ratingExports(),
		noteOnLayout: noteEventTypes,
	},
	decode: decodeRating,
}

// These index ratingFields.
const (
	ratingUser = iota
	ratingItem
	ratingValue
	ratingTime
)

var ratingFields = []field{
	ratingUser: {name: "user", required: true, holds: holdsID, aliases: userAliases, fallbackAliases: userFallbacks, hints: userHints},
	ratingItem: {name: "item", required: true, holds: holdsID, aliases: itemAliases, fallbackAliases: itemFallbacks, hints: itemHints},
	ratingValue: {
		name: "rating", typed: true, holds: holdsRating,
		aliases: []string{
			"ratings", "score", "stars", "weight", "value", "preference", "pref", "overall", "bookrating",
			"count", "plays", "playcount", "quantity", "评分",
		},
		fallbackAliases: []string{"eventvalue", "userrating", "starrating", "reviewscore", "打分"},
		hints:           []string{"rating", "score", "stars", "star", "grade", "评分", "打分", "星级", "quantity", "qty", "数量"},
	},
	ratingTime: {name: "time", typed: true, holds: holdsTime, aliases: timeAliases, fallbackAliases: timeFallbacks, hints: timeHints},
}

func decodeRating(r *row, rating *Rating) {
	r.dropUnreadableFallback(ratingValue, checkNumberCell)
	r.dropUnreadableFallback(ratingTime, checkOptionalTimeCell)

	rating.User = r.id(ratingUser)
	rating.Item = r.id(ratingItem)

	rating.Value = 1
	if r.has(ratingValue) {
		rating.Value = r.number(ratingValue)
		r.check(ratingValue, CheckRating(rating.Value))
	}

	rating.Time = r.optionalTime(ratingTime)
}

// maxRating keeps sums of ratings finite, and whole ratings exact.
const maxRating = 1e15

// CheckRating says why v cannot be a rating, if it cannot.
func CheckRating(v float64) error {
	if math.Abs(v) <= maxRating {
		return nil
	}
	return fmt.Errorf("the rating %v is out of range; give a finite number between -1e15 and 1e15", v)
}

// noteEventTypes points out a column of types, by which some of the rows may be dislikes or returns.
func noteEventTypes(layout Layout, rs *readState) {
	for _, name := range layout.IgnoredColumns {
		if eventFields[eventType].hasName(foldName(name)) {
			rs.note("The column %s was not read, so every row counts as a rating, even a view, a dislike or a return. "+
				"To keep their types, upload the file to …/events.", quote(name))
			return
		}
	}
}
