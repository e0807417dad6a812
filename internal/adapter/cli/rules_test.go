package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// startShop starts a server with a small made-up shop. Its ratings and plays are the same, and by either the items'
// order of popularity is tea, jam, saw, axe.
func startShop(t *testing.T) *shell {
	t.Helper()
	s := start(t)

	s.stdin = "item,title,price,brand,产地\n" +
		"tea,Green tea,3.25,own,杭州\n" +
		"jam,Green jam,1234.56,own,\"\x1b[2J\"\n" +
		"saw,Green saw,20,acme,\n" +
		"axe,Green axe,35,acme,\n"
	require.Contains(t, s.output("import shop items"), "New properties: brand (text), price (number), 产地 (text)\n")

	s.stdin = "user,item,time\n"
	for row := range strings.FieldsSeq("a,tea a,jam a,saw a,axe b,tea b,jam b,saw b,axe c,tea c,jam c,saw d,tea d,jam e,tea") {
		s.stdin += row + ",1700000100\n"
	}
	_, advice := s.run(0, "import shop ratings")
	require.Contains(t, advice, "ratings, run `covisit tune`.")
	s.output("import shop events")

	s.stdin = ""
	return s
}

func TestEveryListOfItemsTakesTheRules(t *testing.T) {
	s := startShop(t)
	s.output("settings set shop events.purchase_types=view")
	s.output("train shop")

	for _, command := range []string{
		"for-you shop e", "for-you shop --event tea", "again shop a", "bought-together shop tea",
		"recommend shop e", "similar shop tea", "popular shop", "ratings shop a",
		"related shop tea", "trending shop", "trending shop --sort rising --within-seconds 60", "up-next shop e", "alike shop tea", "newest shop",
	} {
		t.Run(command, func(t *testing.T) {
			s := s.in(t)

			// The filter leaves saw and axe, the boost puts axe first, and the cap keeps only that.
			rules := ` --filter item.price>context.least&&item.price<max(1,100) --context {"least":10,"x":1}` +
				` --boost item.id=="axe"?100:1 --max-per brand:1 --fields price,brand`
			assert.Regexp(t, `^ITEM .* PRICE  BRAND.*\naxe .* 35  acme.*\n$`, s.output(command+rules))

			stdout, why := s.run(0, command+" --filter item.price<0")
			assert.Empty(t, stdout)
			assert.Regexp(t, "^No item passes the filter[^\n]*\n$", why)

			assert.Contains(t, s.failure(2, command+" --filter item.prise<1"), `"price"`)
		})
	}
}

func TestTheCatalogIsListedAndShownAsText(t *testing.T) {
	s := startShop(t)

	stdout, more := s.run(0, "items shop --sort -price --filter item.brand=='own' --fields 产地,price")
	require.Equal(t, ""+
		"ITEM  TITLE      产地    PRICE\n"+
		"jam   Green jam  \ufffd[2J  1234.56\n"+
		"tea   Green tea  杭州     3.25\n", stdout)
	require.Empty(t, more)

	_, more = s.run(0, "items shop -q gre -n 1")
	require.Contains(t, more, "1 of 4 items")

	_, more = s.run(0, "items shop --offset 4")
	require.Contains(t, more, "no rows after --offset")

	require.Regexp(t, `\ntitle +Green saw\n(.*\n)*price +20\n$`, s.output("items show shop saw"))
	s.failure(5, "items show shop nothing")
}

func TestAScenarioIsSavedShownListedAndDeleted(t *testing.T) {
	s := startShop(t)
	s.output("scenarios save shop home --source recommendations,popular --filter item.price<context.most --max-per brand:1 " +
		"--pin axe:1 --fields price -n 3")
	require.Regexp(t, `\nhome +recommendations,popular +brand:1 +axe:1 +item.price<context.most\n`, s.output("scenarios shop"))

	const visit = ` --user e --context {"most":2000}`
	list := s.output("scenarios items shop home" + visit)
	require.Regexp(t, `^ITEM .* PRICE\naxe .* pin .* 35\njam .* recommendations .* 1234.56\n`, list)
	require.Contains(t, s.output(`export shop scenario --name home --context {"most":2000}`), "\ne,jam,")

	shown := s.output("scenarios show shop home")
	require.Contains(t, shown, `"filter": "item.price<context.most"`)

	s.stdin = shown
	require.Equal(t, list, s.output("scenarios rank shop"+visit))
	s.output("scenarios save shop copy --pin saw:1")
	require.Regexp(t, `\nsaw .* pin .*\njam `, s.output("scenarios items shop copy"+visit))

	file := filepath.Join(t.TempDir(), "home.json")
	require.NoError(t, os.WriteFile(file, []byte("\ufeff"+shown), 0o600))
	require.Equal(t, list, s.output("scenarios rank shop "+file+visit))

	require.Regexp(t, `^ITEM.*\njam .*\naxe .*\n$`, s.output("scenarios rank shop --source similar --item tea --candidate axe --candidate jam"))

	s.output("scenarios delete shop home")
	require.Contains(t, s.failure(5, "scenarios show shop home"), "`covisit scenarios`")
}

func TestAScenariosListTakesACategory(t *testing.T) {
	s := startShop(t)
	s.stdin = "item,categories\nsaw,tools\n"
	s.output("import shop items")
	s.output("scenarios save shop home --source popular")

	require.Regexp(t, `^ITEM.*\nsaw .*\n$`, s.output("scenarios items shop home --category tools"))
	require.Regexp(t, `^ITEM.*\nsaw .*\n$`, s.output("scenarios rank shop --source popular --category tools"))
}

func TestOfTwoCapsOnAPropertyTheLowerHolds(t *testing.T) {
	s := startShop(t)
	s.output("scenarios save shop home --source popular --max-per brand:1 --max-per brand:3")

	require.Contains(t, s.output("scenarios show shop home"), `"brand": 1`)
}

func TestABadScenarioIsNotSaved(t *testing.T) {
	s := startShop(t)

	require.Contains(t, s.failure(2, "scenarios save shop home"), "standard input is empty")
	require.Contains(t, s.failure(2, "scenarios save shop home absent.json"), "absent.json")
	require.Contains(t, s.failure(2, "scenarios save shop home --source popular --pin tea"), "--pin")
	require.Contains(t, s.failure(2, "scenarios save shop home --source popular --max-per brand"), "--max-per")

	s.stdin = `{"sources": ["popular"], "fliter": "item.price < 5"}`
	require.Contains(t, s.failure(6, "scenarios save shop home"), "fliter")

	require.Empty(t, s.output("scenarios shop"))
}
