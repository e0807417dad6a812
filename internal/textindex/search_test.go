package textindex

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func indexTitles(tb testing.TB, titles ...string) (testSegment, *TitleIndex) {
	tb.Helper()

	segment := newSegment()
	for _, title := range titles {
		segment.items = append(segment.items, item{title: title})
	}

	index, err := NewTitleIndex(tb.Context(), segment.Len(), segment.title, nil)
	require.NoError(tb, err)

	return segment, index
}

// searchTitles returns the titles that match, best first and then by row.
func searchTitles(segment testSegment, index *TitleIndex, query string) []string {
	search := NewSearch(query)
	relevance := func(m Match) float64 { return search.Relevance(m, segment.title(m.Row)) }

	matches := slices.Collect(search.Matches(index, segment.title))
	slices.SortStableFunc(matches, func(a, b Match) int { return cmp.Compare(relevance(b), relevance(a)) })

	var titles []string
	for _, m := range matches {
		titles = append(titles, segment.title(m.Row))
	}

	return titles
}

func TestSearchFindsATitleAsPeopleTypeIt(t *testing.T) {
	for _, c := range []struct {
		title          string
		finds, missing []string
	}{
		{"Amélie", []string{"amelie", "AMÉL", "ame\u0301lie"}, []string{"melie", "amelies"}},
		{"Große Straße", []string{"strasse grosse", "STRAẞE"}, []string{"strase"}},
		{"Smørrebrød på Łódź", []string{"smorrebrod pa lodz"}, nil},
		{"Ærø Œuvre", []string{"aero oeuvre"}, nil},
		{"İstanbul Kırmızı", []string{"istanbul KIRMIZI"}, nil},
		{"Οδυσσεύς Ёлка", []string{"ΟΔΥΣΣΕΥΣ елка"}, nil},
		{"ＳＯＮＹ　ＷＨ－１０００", []string{"sony wh 1000", "ＳＯ"}, nil},
		{"Ocean’s Eleven", []string{"ocean's", "oceans eleven", "ocean", "Ocean´s", "'ocean'"}, []string{"oceanss"}},
		{"Destin d'Amélie", []string{"amelie", "d'amelie", "damelie"}, nil},
		{"Spider-Man", []string{"spider man", "man spider", "spider-man"}, []string{"spiderman", "spider woman"}},
		{"Lego™ Alien³", []string{"lego alien 3"}, []string{"legotm"}},
		{"Hand\u00adschuh", []string{"handschuh"}, []string{"schuh"}},
		{"三国演义", []string{"三", "义", "国演", "国演义", "演义 三国"}, []string{"三演", "义演"}},
		{"北京大 京大学", []string{"京大学"}, []string{"北京大学"}},
		{"iPhone15手机壳", []string{"iphone 机壳", "手机壳iphone15"}, nil},
		{"千と千尋の神隠し", []string{"千尋の", "隠し"}, nil},
		{"ガンダムシリーズ", []string{"ｶﾞﾝﾀﾞﾑ", "がんだむ", "リーズ", "カ\u3099ン"}, []string{"カン"}},
		{"오징어게임", []string{"게임", "\u1100\u1166임"}, nil},
		{"100% cotton", []string{"100%"}, []string{"%", "_", "", "\xff"}},
	} {
		t.Run(c.title, func(t *testing.T) {
			segment, index := indexTitles(t, "", c.title)

			for _, query := range c.finds {
				assert.Equal(t, []string{c.title}, searchTitles(segment, index, query), query)
			}
			for _, query := range c.missing {
				assert.Empty(t, searchTitles(segment, index, query), query)
			}
		})
	}
}

func TestSearchPutsTheBestMatchFirst(t *testing.T) {
	for query, best := range map[string][]string{
		"toy story":  {"Toy Story", "Toy Story (1995)", "Story, Toy (1980)", "Toy Story 2 (1999)", "Toys Story"},
		"The Matrix": {"Matrix, The (1999)", "Matrix Reloaded, The (2003)"},
		"300":        {"300 (2007)", "300: Rise of an Empire (2014)", "3000 Miles (2001)"},
		"2012":       {"2012 (2009)", "Argo (2012)"},
		"seven":      {"Seven (a.k.a. Se7en) (1995)", "Seven Pounds (2008)", "Lucky Seven (2003)"},
		"bora bora":  {"Bora Bora", "Bora"},
		"三国":         {"三国", "三国志", "新三国", "三国演义"},
	} {
		t.Run(query, func(t *testing.T) {
			worstFirst := slices.Clone(best)
			slices.Reverse(worstFirst)
			segment, index := indexTitles(t, worstFirst...)

			assert.Equal(t, best, searchTitles(segment, index, query))
		})
	}
}

func randomWord(random *rand.Rand) string {
	alphabet := [][]rune{[]rune("abc"), []rune("山水火")}[random.IntN(2)]

	letters := make([]rune, 1+random.IntN(5))
	for i := range letters {
		letters[i] = alphabet[random.IntN(len(alphabet))]
	}

	return string(letters)
}

func randomWords(random *rand.Rand, count int) []string {
	words := make([]string, count)
	for i := range words {
		words[i] = randomWord(random)
	}

	return words
}

func TestSearchEqualsTryingEveryTitle(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))

	titles := make([]string, 1500)
	for i := range titles {
		titles[i] = strings.Join(randomWords(random, random.IntN(5)), " ") + " (" + randomWord(random) + ")"
	}
	segment, index := indexTitles(t, titles...)

	naiveFinds := func(title, wanted string) bool {
		if wanted[0] > 'z' {
			return strings.Contains(title, wanted)
		}

		return strings.Contains(" "+title, " "+wanted) || strings.Contains(title, "("+wanted)
	}

	matched := 0
	for range 100 {
		words := randomWords(random, 1+random.IntN(3))

		var want, got []int32
		for row, title := range titles {
			if !slices.ContainsFunc(words, func(w string) bool { return !naiveFinds(title, w) }) {
				want = append(want, int32(row))
			}
		}

		search := NewSearch(strings.Join(words, " "))
		for match := range search.Matches(index, segment.title) {
			got = append(got, match.Row)
			require.LessOrEqual(t, search.Relevance(match, titles[match.Row]), match.Bound, "%q in %q", words, titles[match.Row])
		}

		require.Equal(t, want, got, words)
		matched += len(got)
	}

	assert.Greater(t, matched, 1000)
}

func TestIndexesReserveWhatTheyKeepAndStopWhenRefused(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))

	segment := newSegment()
	for range 2000 {
		segment.items = append(segment.items, item{title: strings.Join(randomWords(random, 4), " ")})
	}

	type sized interface{ Bytes() int }

	for name, build := range map[string]func(reserve func(int64) error) (sized, error){
		"titles": func(reserve func(int64) error) (sized, error) {
			return NewTitleIndex(t.Context(), segment.Len(), segment.title, reserve)
		},
		"terms": func(reserve func(int64) error) (sized, error) {
			return new(Corpus).Update(t.Context(), asSegments(segment), reserve)
		},
	} {
		t.Run(name, func(t *testing.T) {
			errFull := errors.New("full")
			reserved, most := int64(0), int64(1<<30)
			reserve := func(bytes int64) error {
				if bytes > 0 && reserved+bytes > most {
					return errFull
				}
				reserved += bytes

				return nil
			}

			index, err := build(reserve)
			require.NoError(t, err)
			assert.InEpsilon(t, index.Bytes(), reserved, 0.01)

			reserved, most = 0, reserved/2
			_, err = build(reserve)
			assert.ErrorIs(t, err, errFull)
		})
	}
}

func TestTextsSortWithoutRegardToCaseOrAccents(t *testing.T) {
	sorted := []string{"10 hats", "apple", "Apple pie à la mode", "apple pie b", "Éclair", "eclairs", "ZEBRA", "Яблоко", "山"}

	for i, a := range sorted {
		for j, b := range sorted {
			assert.Equal(t, cmp.Compare(i, j), CompareTexts(a, b), "%q and %q", a, b)
			assert.Contains(t, []int{0, cmp.Compare(i, j)}, cmp.Compare(TextOrder(a), TextOrder(b)), "%q and %q", a, b)
		}
	}

	assert.Zero(t, CompareTexts("Große Café", "grosse cafe"))
	assert.Equal(t, TextOrder("Große Café"), TextOrder("grosse cafe"))
}
