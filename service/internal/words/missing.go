package words

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode"

	"github.com/covisit/covisit/internal/property"
	"github.com/covisit/covisit/internal/textindex"
	"github.com/covisit/covisit/internal/tokenize"
	"github.com/covisit/covisit/service/internal/problem"
	"github.com/covisit/covisit/service/internal/sliceutil"
)

// explainMissing returns the error for a word that is not among the counted ones. It says why, and what may have been meant.
func (r wordRules) explainMissing(ctx context.Context, word string, counted iter.Seq2[string, int64]) error {
	normalized := r.tokenizer.Normalize(word)
	concordance := fmt.Sprintf("/concordance?q=%.80s", word)

	if r.stopWords.Has(normalized) {
		return problem.Errorf(problem.NotFound, "word_not_found",
			"%.80q is a stop word, so it is not counted. The settings texts.stop_words and texts.stop_lists name them. "+
				"For its lines, see %s", word, concordance)
	}

	near := nearWords(ctx, normalized, counted)
	detail := describeMissing(word, near)

	switch {
	case strings.Contains(word, tokenize.Wildcard):
		detail += " A * works only in a search for lines, as in " + concordance
	case r.mayBeSeveralWords(ctx, word):
		detail += " It may be read as several words. To keep it whole, add it to the setting texts.dictionary. " +
			"For the lines that have it as a phrase, see " + concordance
	case len(near) == 0:
		detail += " Case matters unless texts.lowercase is set; /words?prefix= lists what there is."
	}

	refusal := problem.Errorf(problem.NotFound, "word_not_found", "%s", detail)
	refusal.Suggestions = near

	return refusal
}

func isHan(r rune) bool { return unicode.Is(unicode.Han, r) }

// mayBeSeveralWords does not load the dictionary of Chinese only to explain an error.
func (r wordRules) mayBeSeveralWords(ctx context.Context, text string) bool {
	if strings.ContainsFunc(text, isHan) {
		return len([]rune(text)) > 1
	}

	words, err := r.tokenizer.QueryWords(ctx, text)

	return err == nil && len(words) > 1
}

func describeMissing(word string, near []string) string {
	message := fmt.Sprintf("No text of this dataset has the word %.80q.", word)
	if len(near) == 0 {
		return message
	}

	quoted := sliceutil.Map(near, func(word string) string { return fmt.Sprintf("%.80q", word) })

	return message + " Did you mean " + strings.Join(quoted, " or ") + "?"
}

// A likeness is how a word resembles another. The lower, the more.
type likeness int

const (
	// Spelled alike, the two differ only in case, accents and the form of apostrophes.
	spelledAlike likeness = iota
	sameLetters
	oneSlipApart
	// A word of Chinese that is not found may have been taken for a part of a longer one.
	containing
	unlike
)

// nearWords returns up to five words that somebody may have meant by one: the most alike first, and then the commonest.
func nearWords(ctx context.Context, wanted string, words iter.Seq2[string, int64]) []string {
	const maxNear = 5

	type candidate struct {
		word     string
		likeness likeness
		count    int64
	}

	var (
		near  []candidate
		seen  int
		judge = newLikenessJudge(wanted)
	)
	for word, count := range words {
		seen++
		if seen%wordsPerCheck == 0 && ctx.Err() != nil {
			break
		}

		if likeness := judge(word); likeness != unlike {
			near = append(near, candidate{word, likeness, count})
			slices.SortStableFunc(near, func(a, b candidate) int {
				return cmp.Or(cmp.Compare(a.likeness, b.likeness), cmp.Compare(b.count, a.count))
			})
			near = near[:min(len(near), maxNear)]
		}
	}

	// A slip is an unlikely reason where the word exists in another spelling.
	if len(near) > 0 && near[0].likeness < oneSlipApart {
		near = slices.DeleteFunc(near, func(c candidate) bool { return c.likeness >= oneSlipApart })
	}

	return sliceutil.Map(near, func(c candidate) string { return c.word })
}

var withoutMarks = strings.NewReplacer("'", "", " ", "")

func newLikenessJudge(wanted string) func(word string) likeness {
	folded := strings.TrimSpace(textindex.Fold(wanted))
	letters := withoutMarks.Replace(folded)
	isChinese := strings.ContainsFunc(wanted, isHan)

	return func(word string) likeness {
		// A word may be as long as a text, and one that is far longer than the wanted one is not worth folding.
		if letters == "" || len(word) > 4*len(wanted)+8 {
			return unlike
		}

		other := textindex.Fold(word)

		switch {
		case other == folded:
			return spelledAlike
		case withoutMarks.Replace(other) == letters:
			return sameLetters
		case isChinese && strings.Contains(word, wanted):
			return containing
		case property.IsMisspelling(folded, other):
			return oneSlipApart
		default:
			return unlike
		}
	}
}
