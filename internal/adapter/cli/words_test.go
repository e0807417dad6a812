package cli_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAFolderOfTextsIsDescribedAndStudied(t *testing.T) {
	s := start(t)

	folder := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(folder, "a.txt"), []byte("The white\nwhale, the white whale."), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(folder, "b.txt"), []byte("A grey whale"), 0o600))
	s.output("import books texts " + folder)

	s.stdin = "file,year\na.txt,1851\nb.txt,1950\n"
	assert.Contains(t, s.output("import books --properties-only"), "year (number)")

	// Standard input has no extension, so the inspection says that it is records.
	s.stdin = "name,text,year\nc,white sails,2000\n"
	assert.Contains(t, s.output("import books"), "Read as csv")

	assert.Equal(t, "NAME   BYTES  YEAR\nb.txt     12  1950\nc         11  2000\n", s.output("texts books --filter text.year>1900"))
	assert.Equal(t, ""+
		"TEXT   OFFSET  YEAR        LEFT  MATCH        RIGHT\n"+
		"a.txt       4  1851         The  white whale  , the white\n"+
		"a.txt      21  1851  whale, the  white whale  .\n", s.output("concordance books white whale --width 2 --fields year"))

	assert.Equal(t, "WORD   COUNT\nwhale      3\n", s.output("words books --prefix wh -n 1"))
	assert.Equal(t, "WORDS       COUNT  TEXTS\ngrey whale      1      1\n", s.output("ngrams books gr* * --length 2"))
	assert.Regexp(t, `\nsails +1 +0 `, s.output("keywords books --filter text.year==2000"))
	assert.Regexp(t, `\ngrey +1 `, s.output("neighbors books whale --window 1 --direction left"))
	assert.NotRegexp(t, `\nsails +white `, s.output("word-pairs books --no-mirrored -n 100"))
	assert.Equal(t, "words,count,texts\nwhite|sails,1,1\n", s.output("export books ngrams --length 2 -q sails"))

	assert.Contains(t, s.failure(5, "neighbors books Whale"), `Did you mean "whale"?`)
	assert.Contains(t, s.failure(2, "keywords books"), "--reference=")
}

func TestShopsAreImportedAndRestaurantsRankedByThem(t *testing.T) {
	s := start(t)

	s.stdin = "dish_id,restaurant_id,rating,sales\na,1,4,10\nb,1,5,1\na,2,3,10\na,3,5,10\n"
	s.output("import town restaurants")

	s.stdin = "店铺id,店铺名称,city\n1,青竹小馆,Lyon\n2,南岸面坊,Brest\n3,Le Phare,Brest\n"
	assert.Contains(t, s.failure(6, "import town restaurants"), "as shops")
	assert.Contains(t, s.output("import town"), "city (text)")

	assert.Equal(t, ""+
		"CITY   RANK  ID  RATING  DISHES  SALES  NAME\n"+
		"Brest     1  3        5       1     10  Le Phare\n"+
		"Lyon      1  1        4       1     10  青竹小馆\n", s.output("top-restaurants town --group-by city -n 1"))
	assert.Regexp(t, `\n2 .* 南岸面坊 +Brest\n$`, s.output("restaurants town -q 面"))
	assert.Regexp(t, `\n1 +b +5 +1 +low_sales +青竹小馆\n$`, s.output("dishes town --filtered low_sales"))
	assert.Contains(t, s.output("export town top-restaurants --rank-by bayesian --prior 0 --group-by city"), "2,2,南岸面坊,3,1,10,Brest\n")
}
