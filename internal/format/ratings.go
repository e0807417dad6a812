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
	schema: schema{fields: ratingFields, checkDefaultOrder: refuseTimesAsRatings},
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
	ratingUser: {name: "user", required: true, aliases: userAliases},
	ratingItem: {name: "item", required: true, aliases: itemAliases},
	ratingValue: {name: "rating", typed: true, aliases: []string{
		"ratings", "score", "stars", "weight", "value", "preference", "pref", "overall", "bookrating",
		"count", "plays", "playcount", "quantity", "评分",
	}},
	ratingTime: {name: "time", typed: true, aliases: timeAliases},
}

func decodeRating(r *row, rating *Rating) {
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

// refuseTimesAsRatings stops a file of user, item and Unix time, without a header, from loading as huge ratings.
func refuseTimesAsRatings(sample []sampleRow) error {
	var suspects []sampleRow
	for _, r := range sample {
		if len(r.cells) > ratingValue && looksLikeUnixTime(r.cells[ratingValue]) {
			suspects = append(suspects, r)
		}
	}
	if !isMajority(len(suspects), len(sample)) {
		return nil
	}

	return unusable("ambiguous_columns", suspects[0].line,
		"the third column (%s) could hold ratings or Unix times; "+
			"say which with columns=user:1,item:2,time:3 or columns=user:1,item:2,rating:3",
		quote(suspects[0].cells[ratingValue]))
}

// looksLikeUnixTime reports whether text is a number that could be a recent time, in seconds or milliseconds.
func looksLikeUnixTime(text []byte) bool {
	const march1973 = 1e8
	v, err := parseNumber(text)
	return err == nil && v >= march1973 && v < startOfYear10000*1000
}
