// Package cli holds the commands that call a running server through the Go client.
//
// Commands lists them, and each is a struct whose fields are its arguments and flags. To see how one works, read
// datasets.go: its Run method calls the API inside withSession, and prints the answer with printAnswer. errors.go
// turns every failure into an exit code and a message that says what to do next. itemlists.go has what the commands
// that list items share.
package cli

import (
	"fmt"
	"io"
	"net/url"
	"strings"

	"github.com/covisit/covisit/client"
)

// Commands is for the flag parser to embed. Each command's Run takes a context and a Terminal.
type Commands struct {
	Import         importCommand         `cmd:"" help:"Upload files, and wait for the results."`
	Recommend      recommendCommand      `cmd:"" help:"Recommend items to a user."`
	Similar        similarCommand        `cmd:"" help:"List the items that are rated with an item."`
	Popular        popularCommand        `cmd:"" help:"List the most rated items."`
	Related        relatedCommand        `cmd:"" help:"List the items that are played with an item."`
	Trending       trendingCommand       `cmd:"" help:"List the items that are played most now, or rise fastest."`
	UpNext         upNextCommand         `cmd:"" help:"List what a user might play next."`
	Train          trainCommand          `cmd:"" help:"Train the for-you model on a dataset's events, and score it."`
	ForYou         forYouCommand         `cmd:"" help:"List what a user or a visitor is likely to want next."`
	Again          againCommand          `cmd:"" help:"List what a user is due to buy again."`
	BoughtTogether boughtTogetherCommand `cmd:"" help:"List the items that are bought with an item."`
	Alike          alikeCommand          `cmd:"" help:"List the items that resemble an item in the catalog."`
	Newest         newestCommand         `cmd:"" help:"List the newest items."`
	Scenarios      scenariosCommand      `cmd:"" help:"Save sources and rules under a name, and list their items."`
	Experiments    experimentsCommand    `cmd:"" help:"Compare scenarios by splitting the users between them."`
	Texts          textsCommand          `cmd:"" help:"List the texts, with their properties."`
	Words          wordsCommand          `cmd:"" help:"List the commonest words."`
	Neighbors      neighborsCommand      `cmd:"" help:"List the words that occur near a word."`
	WordPairs      wordPairsCommand      `cmd:"" help:"List the strongest pairs of words."`
	Concordance    concordanceCommand    `cmd:"" help:"List the lines in which a word or a phrase occurs."`
	Ngrams         nGramsCommand         `cmd:"" help:"List the commonest sequences of words."`
	Keywords       keywordsCommand       `cmd:"" help:"List the words that set some texts apart from others."`
	TopRestaurants topRestaurantsCommand `cmd:"" help:"Rank restaurants by the ratings of their dishes."`
	Restaurants    restaurantsCommand    `cmd:"" help:"List the restaurants, or find one by name."`
	Dishes         dishesCommand         `cmd:"" help:"List the dishes, or those that do not count."`
	Tune           tuneCommand           `cmd:"" help:"Find and apply the measure that recommends best."`
	Evaluate       evaluateCommand       `cmd:"" help:"Score the present settings on held-out ratings."`
	Settings       settingsCommand       `cmd:"" help:"Show and change a dataset's settings."`
	Items          itemsCommand          `cmd:"" help:"List, search and show the catalog's items."`
	Users          usersCommand          `cmd:"" help:"List the users."`
	Ratings        ratingsCommand        `cmd:"" help:"List a user's ratings."`
	Events         eventsCommand         `cmd:"" help:"List a user's events, newest first."`
	Merge          mergeCommand          `cmd:"" help:"Merge a visitor's events and ratings into a user's."`
	Export         exportCommand         `cmd:"" help:"Write out data or results."`
	Delete         deleteCommand         `cmd:"" help:"Delete a dataset, or erase a record from one."`
	Datasets       datasetsCommand       `cmd:"" help:"List the datasets."`
	Jobs           jobsCommand           `cmd:"" help:"List builds, trainings and other jobs, newest first."`
	Keys           keysCommand           `cmd:"" help:"List, make and revoke keys."`
	Tokens         tokensCommand         `cmd:"" help:"Make tokens for users' browsers."`
}

// Terminal is where a command reads and writes. Results go to Out, and all else to Err.
type Terminal struct {
	In       io.Reader
	Out, Err io.Writer
	// InIsTerminal says that In is a keyboard, so that no file can be expected from it.
	InIsTerminal bool
	// ErrIsTerminal says that a person is watching Err, and so turns progress bars on.
	ErrIsTerminal bool
}

// serverFlags are the flags that every command has.
type serverFlags struct {
	URL  string `default:"http://localhost:8080" env:"COVISIT_URL" group:"Server" help:"The server to call."`
	Key  string `env:"COVISIT_KEY" group:"Server" help:"The key to call it with."`
	JSON bool   `group:"Server" help:"Print the server's answer as JSON."`
}

// pageFlags are the flags of every command that prints a list.
type pageFlags struct {
	Limit  *int `help:"How many rows." placeholder:"N" short:"n"`
	Offset *int `help:"How many rows to skip." placeholder:"N"`
}

// whyEmpty returns what to say of an empty page: the reason for an empty list, unless rows were skipped.
func (f pageFlags) whyEmpty(reason string) string {
	if zeroIfNil(f.Offset) > 0 {
		return "The list has no rows after --offset."
	}
	return reason
}

// idInQuery stands in a route's path for an ID that is sent in the query, where even "." and ".." are safe.
const idInQuery = "-"

// session is what a running command works with: the terminal, and a client for the server.
type session struct {
	Terminal
	url    string
	api    *client.ClientWithResponses
	asJSON bool
}

// withSession calls work with a session for the flags' server, and rewords its error for the command line.
func (f serverFlags) withSession(t Terminal, work func(session) error) error {
	server := f.URL
	if !strings.Contains(server, "://") {
		server = "http://" + server
	}

	api, err := client.New(server, client.Options{Key: strings.TrimSpace(f.Key)})
	if err != nil {
		return exitErrorf(exitUsage, "%v", err)
	}

	s := session{Terminal: t, url: server, api: api, asJSON: f.JSON}
	if err := work(s); err != nil {
		return s.explain(err)
	}
	return nil
}

// printAnswer prints an answer's body as it came under --json, and otherwise passes its decoded form to printText.
// The client leaves decoded nil if the answer was not JSON.
func printAnswer[T any](s session, body []byte, decoded *T, printText func(T)) error {
	if decoded == nil {
		return errNotCovisit
	}

	if s.asJSON {
		_, err := s.Out.Write(body)
		return err
	}

	printText(*decoded)
	return nil
}

// notef prints a line to Err, where it stays out of results that are piped on.
func (s session) notef(format string, args ...any) {
	fmt.Fprintln(s.Err, printable(fmt.Sprintf(format, args...)))
}

// printNotes prints the advice that came with an answer.
func (s session) printNotes(notes []string) {
	for _, note := range notes {
		s.notef("%s", inCommandTerms(note))
	}
}

// noteOtherPages says how much of a list a page is, unless it is all. things is the plural for its rows.
func (s session) noteOtherPages(shown int, total int64, things string) {
	if total > int64(shown) {
		s.notef("That is %d of %d %s. --limit and --offset show others.", shown, total, things)
	}
}

// nilIfZero returns nil for a flag that was not given, so that the server's default holds.
func nilIfZero[T comparable](flag T) *T {
	var zero T
	if flag == zero {
		return nil
	}
	return &flag
}

// setGiven sets the parameters that are not empty.
func setGiven(query url.Values, parameters map[string]string) {
	for name, value := range parameters {
		if value != "" {
			query.Set(name, value)
		}
	}
}

// zeroIfNil reads an optional field of an answer.
func zeroIfNil[T any](field *T) T {
	if field == nil {
		var zero T
		return zero
	}
	return *field
}
