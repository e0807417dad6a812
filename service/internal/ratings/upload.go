package ratings

import (
	"cmp"
	"context"
	"encoding/json"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/internal/format"
	"github.com/covisit/covisit/service/internal/check"
	"github.com/covisit/covisit/service/internal/ingest"
	"github.com/covisit/covisit/service/internal/problem"
	"github.com/covisit/covisit/service/internal/settings"
	"github.com/covisit/covisit/service/internal/spool"
	"github.com/covisit/covisit/store"
)

// Upload is an upload of ratings.
type Upload struct {
	ingest.Upload
	// OnRepeat is "last" (the default), "latest" or "sum": what a second rating of an item by a user does to the first.
	OnRepeat string
}

// repeatRule says what a second rating of an item by a user does to the first.
type repeatRule string

const (
	keepLast   repeatRule = "last"
	keepLatest repeatRule = "latest"
	sumAll     repeatRule = "sum"
)

// Upload stores ratings and has the results rebuilt.
func (s *Service) Upload(ctx context.Context, u Upload) (ingest.Report, error) {
	if err := check.EmptyOrOneOf("on_repeat", u.OnRepeat, string(keepLast), string(sumAll), string(keepLatest)); err != nil {
		return ingest.Report{}, err
	}

	rules := uploadRules{
		onRepeat:     cmp.Or(repeatRule(u.OnRepeat), keepLast),
		maxUserItems: s.uploader.Limits().UserItems,
	}

	put := func(ctx context.Context, to store.Upload, users iter.Seq2[store.UserRatings, error]) (store.Receipt, error) {
		merging := s.uploader.NewMergeReservation()
		defer merging.Release()

		merge := func(stored []store.Rating, uploaded store.UserRatings) ([]store.Rating, error) {
			if err := merging.Grow(ctx, mergingBytes(stored)); err != nil {
				return nil, err
			}

			return rules.mergeWithStored(stored, uploaded)
		}

		return s.store.PutRatings(ctx, store.RatingsUpload{
			Upload:      to,
			Users:       ingest.ReleasingBetween(users, merging),
			Merge:       merge,
			AdviseFirst: adviseTuning,
		})
	}

	return ingest.RunGrouped(ctx, s.uploader, u.Upload, ingest.GroupedSpec[format.Rating, store.UserRatings]{
		Input: ingest.Input[format.Rating]{
			Kind:    store.KindRatings,
			Read:    format.ReadRatings,
			Variant: string(rules.onRepeat),

			ExpectsRepeats: u.OnRepeat != "",
			OnRepeats: "repeat a user and an item, and only the last of each was kept. " +
				"To add them up, give on_repeat=sum, or upload them to …/events.",
		},
		Pack:   packRating,
		Unpack: rules.unpackUser,
		Check:  rules.check,
		Store:  put,
	})
}

// tuningNote is in the report of a dataset's first ratings. The console knows it by its first words.
const tuningNote = "Plain counts, the default measure, mostly recommend what is popular. To find a measure that suits " +
	"these ratings, POST …/tune or run `covisit tune`."

// adviseTuning returns tuningNote, unless the dataset's settings show that somebody has chosen another measure.
func adviseTuning(overrides json.RawMessage) (string, error) {
	current, err := settings.Resolve(overrides)
	if err != nil {
		return "", err
	}

	if current.Ratings.Measure != compute.Count {
		return "", nil
	}

	return tuningNote, nil
}

// mergingBytes returns about how much memory a user's stored ratings take until their chunk has been written again: as
// arrays, and encoded in a message.
func mergingBytes(stored []store.Rating) int64 {
	const bytesPerRating, copiesOfItem = 128, 3

	var size int64
	for _, rating := range stored {
		size += bytesPerRating + copiesOfItem*int64(len(rating.Item))
	}

	return size
}

// packRating groups ratings by user and keys them by item. unpackUser reads the fields back in the same order.
func packRating(r *format.Rating, payload spool.Payload) (group, key []byte, packed spool.Payload) {
	payload = payload.Float(r.Value)
	if !r.Time.IsZero() {
		payload = payload.Int(r.Time.UnixMicro())
	}

	return r.User, r.Item, payload
}

// uploadRules say how the ratings of one upload become each user's stored row.
type uploadRules struct {
	onRepeat     repeatRule
	maxUserItems int
}

func (r uploadRules) unpackUser(group spool.Group, previous store.UserRatings) (store.UserRatings, int) {
	clear(previous.Ratings) // Old items would keep earlier users' records from being freed.

	ratings := slices.Grow(previous.Ratings[:0], len(group.Records))
	for _, record := range group.Records {
		rating := store.Rating{Item: record.Key, Value: record.Fields.Float()}
		if record.Fields != "" {
			rating.Time = time.UnixMicro(record.Fields.Int()).UTC()
		}

		ratings = append(ratings, rating)
	}

	ratings = r.onRepeat.collapse(ratings)

	return store.UserRatings{User: group.ID, Ratings: ratings}, len(ratings)
}

// mergeWithStored returns the ratings that a user has after the upload.
func (r uploadRules) mergeWithStored(stored []store.Rating, uploaded store.UserRatings) ([]store.Rating, error) {
	merged := store.UserRatings{User: uploaded.User, Ratings: r.onRepeat.merge(stored, uploaded.Ratings)}

	// A user who is past a limit that has been lowered can still change a rating, though not add one.
	if len(merged.Ratings) == len(stored) {
		return merged.Ratings, r.checkSums(merged)
	}

	return merged.Ratings, r.check(merged)
}

func (r uploadRules) check(user store.UserRatings) error {
	if len(user.Ratings) > r.maxUserItems {
		return problem.Errorf(problem.TooLarge, "too_many_items",
			"The user %.80q would have %d items, past the limit of %d (--max-user-items), so nothing was stored. "+
				"Leave that user out: it is often a crawler, or a stand-in for everybody who was not logged in.",
			user.User, len(user.Ratings), r.maxUserItems)
	}

	return r.checkSums(user)
}

// checkSums refuses a sum that is too large to be uploaded as a rating. An export that held it could not be
// uploaded again.
func (r uploadRules) checkSums(user store.UserRatings) error {
	if r.onRepeat != sumAll {
		return nil
	}

	for _, rating := range user.Ratings {
		if err := format.CheckRating(rating.Value); err != nil {
			return problem.Errorf(problem.Unusable, "bad_rows",
				"The ratings of %.80q by %.80q add up to too much, so nothing was stored: %v.", rating.Item, user.User, err)
		}
	}

	return nil
}

// merge returns one rating for each item, in order of item. Earlier and later go by arrival, and not
// by the ratings' own times.
func (rule repeatRule) merge(earlier, later []store.Rating) []store.Rating {
	all := slices.Concat(earlier, later)
	slices.SortStableFunc(all, func(a, b store.Rating) int { return strings.Compare(a.Item, b.Item) })

	return rule.collapse(all)
}

// collapse leaves one rating for each run of ratings of the same item. It works in place.
func (rule repeatRule) collapse(ratings []store.Rating) []store.Rating {
	kept := ratings[:0]
	for _, rating := range ratings {
		last := len(kept) - 1
		if last >= 0 && kept[last].Item == rating.Item {
			kept[last] = rule.combine(kept[last], rating)
		} else {
			kept = append(kept, rating)
		}
	}
	clear(ratings[len(kept):])

	return kept
}

// combine returns what is left of two ratings of one item. A sum has the later of the two times. A rating without a time
// is older than any with one.
func (rule repeatRule) combine(first, second store.Rating) store.Rating {
	if rule == keepLatest && first.Time.After(second.Time) {
		return first
	}
	if rule != sumAll {
		return second
	}

	sum := second
	sum.Value = addDecimals(first.Value, second.Value)
	if first.Time.After(second.Time) {
		sum.Time = first.Time
	}

	return sum
}

// addDecimals adds as on paper, so that 0.1 + 0.2 is 0.3 and not the float next to it. It rounds the sum to the 15
// significant digits that a float64 always holds, counted from the largest number involved.
func addDecimals(a, b float64) float64 {
	sum := a + b
	if sum == math.Trunc(sum) {
		return sum
	}

	largest := max(math.Abs(a), math.Abs(b), math.Abs(sum))
	decimals := max(0, 14-int(math.Floor(math.Log10(largest))))

	// What FormatFloat writes always parses.
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(sum, 'f', decimals, 64), 64)

	return rounded
}
