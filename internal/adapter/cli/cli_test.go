package cli_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/client"
	"github.com/covisit/covisit/internal/adapter/cli"
	"github.com/covisit/covisit/internal/testkit/apitest"
	"github.com/covisit/covisit/internal/testkit/pgtest"
)

const examples = "../../../examples/"

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

// shell runs commands in the test's process, against the server at url.
type shell struct {
	t        *testing.T
	url, key string
	stdin    string
	// isTerminal says that a person types stdin.
	isTerminal bool
}

func start(t *testing.T) *shell {
	t.Helper()
	t.Parallel()
	return &shell{t: t, url: apitest.Start(t, apitest.Options{}).Address()}
}

// in returns the same shell for a subtest.
func (s *shell) in(t *testing.T) *shell {
	t.Helper()
	other := *s
	other.t = t
	return &other
}

// run returns what a command printed to standard output and to standard error, and fails the test unless it exits so.
func (s *shell) run(exitCode int, line string) (stdout, stderr string) {
	s.t.Helper()
	var out, errs strings.Builder
	parser := kong.Must(&cli.Commands{}, kong.BindTo(s.t.Context(), (*context.Context)(nil)),
		kong.Bind(cli.Terminal{
			In: strings.NewReader(s.stdin), Out: &out, Err: &errs,
			InIsTerminal: s.isTerminal, ErrIsTerminal: s.isTerminal,
		}))
	command, err := parser.Parse(append(strings.Fields(line), "--url", s.url, "--key", s.key))
	require.NoError(s.t, err)

	code := 0
	if err := command.Run(); err != nil {
		fmt.Fprintln(&errs, err)
		code = 1
		var coded kong.ExitCoder
		if errors.As(err, &coded) {
			code = coded.ExitCode()
		}
	}

	require.Equal(s.t, exitCode, code, errs.String())
	return out.String(), errs.String()
}

func (s *shell) output(line string) string {
	s.t.Helper()
	stdout, _ := s.run(0, line)
	return stdout
}

func (s *shell) failure(exitCode int, line string) string {
	s.t.Helper()
	_, stderr := s.run(exitCode, line)
	return stderr
}

func TestEachJobGoesFromAFileToATable(t *testing.T) {
	s := start(t)
	require.Contains(t, s.output("import shop ratings "+examples+"ratings.csv"), "Stored 21 of 21 rows")
	s.stdin = `[{"item": "i104", "title": "Tea\u001b[2J"}, {"item": "i101", "title": "绿茶"}]`
	s.output("import shop items")
	require.Equal(t, ""+
		"ITEM  SCORE  SOURCE  TITLE    BECAUSE\n"+
		"i104   33.5  model   Tea\ufffd[2J  绿茶 20; i103 7.5; i102 6\n", s.output("recommend shop u1 -n 1 --explain"))
	require.Equal(t, "ITEM  SCORE  SOURCE\ni103      4  model\n", s.output("similar shop i101 -n 1"))
	_, advice := s.run(0, "recommend shop ..")
	require.Contains(t, advice, "only popular items")

	s.stdin = "绿茶 tea 绿茶 tea"
	s.output("import shop texts - " + examples + "words.txt")
	require.Regexp(t, `^WORD  COUNT .*\n绿茶      3 `, s.output("neighbors shop tea"))
	s.output("import shop restaurants " + examples + "dishes.tsv")
	require.Len(t, strings.Split(s.output("top-restaurants shop"), "\n"), 32)
	s.output("import shop events --no-wait " + examples + "plays.csv")
	var related client.RelatedItems
	require.NoError(t, json.Unmarshal([]byte(s.output("related shop v1 --json")), &related))
	require.Contains(t, s.output("related shop v1"), "\n"+related.Results[0].Item+" ")
	require.Equal(t, "ITEM  PLAYS\nv1        5\n", s.output("trending shop -n 1"))
	require.Regexp(t, `^ITEM  PLAYS  EARLIER_PLAYS  EXPECTED_PLAYS  GROWTH\nv1 +5 +0 +0 +2\n$`,
		s.output("trending shop -n 1 --sort rising --within-seconds 86400"))
	require.Regexp(t, `shop +21 +2 +2 +\d+ +\d+  fresh`, s.output("datasets"))
}

func TestEventsAreImportedWithATypeAndImpressionsExportedApart(t *testing.T) {
	s := start(t)
	s.stdin = "user,item,time,type\nann,tea,0,\nann,jam,0,impression\n"

	require.Contains(t, s.failure(2, "import shop events --type ?"), "--type= cannot be used")
	require.Contains(t, s.output("import shop events --no-wait --type purchase"), "type:type")
	require.Contains(t, s.output("export shop events"), "\nann,tea,1970-01-01T00:00:00Z,,purchase,")
	require.Contains(t, s.output("export shop impressions"), "\nann,jam,1970-01-01T00:00:00Z,,impression,")
}

func TestFailuresHaveTheirOwnCodesAndSayWhatToDo(t *testing.T) {
	s := start(t)
	s.stdin = "ann,tea,5\nann,jam,lots\n"
	refusal := s.failure(6, "import shop ratings")
	require.Contains(t, refusal, "-:2: ")
	require.Contains(t, refusal, "--on-error=skip")
	require.Contains(t, s.output("import shop ratings --on-error=skip --dry-run"), "Would store 1 of 2 rows; 1 bad and skipped")
	require.Contains(t, s.failure(5, "recommend shop ann"), "`covisit datasets`")
	stdout, _ := s.run(5, "recommend shop ann --json")
	require.Contains(t, stdout, `"code":"dataset_not_found"`)

	require.Contains(t, s.failure(2, "import shop ratings absent.csv"), "absent.csv")
	require.Contains(t, s.failure(2, "import shop ratings "+t.TempDir()), "has no files")
	require.Contains(t, s.failure(2, "import shop texts cli.go ./cli.go"), "two files are named")
	require.Contains(t, s.failure(2, "recommend shop ann -n 0"), "limit")

	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>") }))
	s.url = other.URL
	require.Contains(t, s.failure(3, "datasets"), "not covisit's")
	other.Close()
	require.Contains(t, s.failure(3, "import shop ratings"), "covisit serve")
}

func TestAQuotedCellIsNotTakenForAdvice(t *testing.T) {
	s := start(t)
	s.stdin = "user,item,rating\nann,tea,5\nann,jam,/find?encoding=gbk\n"

	refusal := s.failure(6, "import shop ratings")
	require.Contains(t, refusal, `-:3: "/find?encoding=gbk" is not`)
	require.NotContains(t, refusal, "--encoding")
	require.Contains(t, refusal, "--on-error=skip")
}

func TestAPageBeyondTheEndDoesNotClaimThatThereIsNothing(t *testing.T) {
	s := start(t)
	s.stdin = "tea and jam"
	s.output("import shop texts")
	s.output("scenarios save shop home --source popular")
	s.key = s.output("keys create admin")

	for _, command := range []string{"datasets", "keys", "scenarios shop", "neighbors shop tea"} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()

			_, note := s.in(t).run(0, command+" --offset 9")
			require.Equal(t, "The list has no rows after --offset.\n", note)
		})
	}
}

func TestAmountsOfMoneyAreNotRounded(t *testing.T) {
	s := start(t)
	s.stdin = "user,item,type,value\nann,sofa,purchase,1249.95\n"
	s.output("import shop events --no-wait")
	s.stdin = "dish_id,restaurant_id,price,rating,sales\nduck,inn,128.75,4,20\n"
	s.output("import shop restaurants")

	require.Contains(t, s.output("events shop ann"), " 1249.95")
	require.Contains(t, s.output("dishes shop"), " 128.75")
}

func TestFoldersOfTextsMayHaveOneName(t *testing.T) {
	s := start(t)
	root := t.TempDir()

	var folders []string
	for _, author := range []string{"ann", "bob"} {
		folder := filepath.Join(root, author, "letters")
		require.NoError(t, os.MkdirAll(folder, 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(folder, author+".txt"), []byte("tea and jam"), 0o600))
		folders = append(folders, folder)
	}

	require.Contains(t, s.output("import shop texts --no-wait "+strings.Join(folders, " ")), "Stored 2 of 2 rows")
}

func TestKeysAreMadeUsedAndRevoked(t *testing.T) {
	s := start(t)
	admin := s.output("keys create admin")
	require.Contains(t, s.failure(4, "datasets"), "COVISIT_KEY")
	s.key = admin
	reader := s.output("keys create read --dataset shop --name storefront")
	s.failure(2, "keys create read --dataset=")
	require.Regexp(t, `\n2 +read +shop +\S+ +storefront\n`, s.output("keys"))
	s.key = reader
	s.failure(4, "import shop ratings "+examples+"ratings.csv")
	s.key = admin
	s.output("keys revoke 2")
	s.failure(5, "keys revoke 2")
}

func TestATokenIsPrintedForAUserOrAVisitor(t *testing.T) {
	s := start(t)
	s.output("import shop ratings " + examples + "ratings.csv")
	s.key = s.output("keys create admin")
	require.Contains(t, s.output("tokens create shop ann --ttl-seconds 600 --json"), `"user":"ann"`)
	s.failure(2, "tokens create shop ann --ttl-seconds 0")

	s.key = s.output("keys create public --dataset shop")
	s.failure(4, "tokens create shop ann")
	s.key = s.output("tokens create shop")
	require.Regexp(t, `^cvt_\S+\n$`, s.output("tokens create shop"), "a visitor's token renews itself")
	s.failure(4, "datasets")
}

func TestTuningShowsEachMeasureAndWhatServes(t *testing.T) {
	s := start(t)
	for n := range 600 {
		s.stdin += fmt.Sprintf("u%d,g%d-%d\n", n%100, n%5, n*n/7%11)
	}

	s.output("import shop ratings")
	table := s.output("tune shop --measure cosine --k 5 --budget 600")
	for _, part := range []string{"NDCG@5", "\nbefore (count) ", "\ncosine ", "\npopular items ", "Now serving: {"} {
		require.Equal(t, 1, strings.Count(table, part), "%s in %s", part, table)
	}

	require.Regexp(t, `^MEASURE +NDCG@5 .*\n\w+ .*\npopular items .*\n\nScored \d+ users .*split: random`,
		s.output("evaluate shop --k 5 --holdout 0.3"))
}

func TestAnExportIsWholeOrLeavesTheOldFile(t *testing.T) {
	s := start(t)
	file := filepath.Join(t.TempDir(), "ratings.parquet")
	s.output("import shop ratings " + examples + "ratings.csv")
	s.output("export shop ratings -o " + file)
	require.Contains(t, s.output("import copy ratings "+file), "Read as parquet")
	require.Equal(t, s.output("export shop cooccurrence --format hadoop"), s.output("export copy cooccurrence --format hadoop"))
	whole, err := os.ReadFile(file)
	require.NoError(t, err)

	breaking := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, strings.Repeat("u1,i1\n", 10_000))
		panic(http.ErrAbortHandler)
	}))
	defer breaking.Close()
	s.url = breaking.URL
	require.Contains(t, s.failure(3, "export shop ratings -o "+file), "cut short")
	left, err := os.ReadFile(file)
	require.NoError(t, err)
	require.Equal(t, whole, left)
	require.NoFileExists(t, file+".partial")
}

func TestAnExportRespectsTheFilesNameAndMode(t *testing.T) {
	s := start(t)
	dir := t.TempDir()
	s.output("import shop ratings --no-wait " + examples + "ratings.csv")
	for _, name := range []string{"r.json", "r.tsv", "r.jsonl.gz"} {
		s.failure(2, "export shop ratings -o "+filepath.Join(dir, name))
	}

	private := filepath.Join(dir, "r.PARQUET")
	require.NoError(t, os.WriteFile(private, nil, 0o600))
	s.output("export shop ratings -o " + private)
	require.Contains(t, s.output("import copy ratings --dry-run "+private), "Read as parquet")
	info, err := os.Stat(private)
	require.NoError(t, err)
	require.Equal(t, os.FileMode(0o600), info.Mode())

	all, err := os.Create(filepath.Join(dir, "all.csv"))
	require.NoError(t, err)
	defer all.Close()
	fmt.Fprintln(all, "earlier")
	s.output(fmt.Sprint("export shop ratings -o /dev/fd/", all.Fd()))
	content, err := os.ReadFile(all.Name())
	require.NoError(t, err)
	require.Equal(t, "earlier\n"+s.output("export shop ratings -o /dev/stdout"), string(content))
}

func TestPipedRecordsOfTextsNeedAFlag(t *testing.T) {
	s := start(t)
	s.stdin = "tea and jam"
	s.output("import a texts --no-wait - " + examples + "words.txt")
	s.stdin = s.output("export a texts --format jsonl")
	require.Contains(t, s.failure(2, "import b texts"), "--records")
	require.Contains(t, s.output("import b texts --no-records --dry-run"), "1 of 1 rows")
	s.output("import b texts --records --no-wait")
	require.Equal(t, s.stdin, s.output("export b texts --format jsonl"))
}

func TestAnImportSaysWhatItKnowsOfItsRows(t *testing.T) {
	t.Parallel()
	answering := func(t *testing.T, answer func(http.ResponseWriter)) *shell {
		t.Helper()
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			answer(w)
		}))
		t.Cleanup(server.Close)
		return &shell{t: t, url: server.URL, stdin: "ann,v1\n"}
	}

	for name, answer := range map[string]func(http.ResponseWriter){
		"the connection breaks": func(http.ResponseWriter) { panic(http.ErrAbortHandler) },
		"a proxy times out":     func(w http.ResponseWriter) { w.WriteHeader(http.StatusGatewayTimeout) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()

			s := answering(t, answer)
			require.Regexp(t, "outcome is unknown.*--idempotency-key", s.failure(1, "import tv events"))
			s.failure(3, "import tv events --idempotency-key k")
		})
	}

	t.Run("the build fails", func(t *testing.T) {
		t.Parallel()

		s := answering(t, func(w http.ResponseWriter) {
			fmt.Fprint(w, `{"stored": 1, "columns": {}, "job": {"id": "7", "state": "failed"}}`)
		})
		stdout, _ := s.run(1, "import tv events --json")
		require.Contains(t, stdout, `"stored":1`)
	})
}
