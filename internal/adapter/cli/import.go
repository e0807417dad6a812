package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/covisit/covisit/client"
)

// listedRows is how many bad rows are shown to a person.
const listedRows = 10

type importCommand struct {
	Dataset string   `arg:"" help:"Made if it does not exist."`
	Kind    string   `arg:"" enum:"ratings,items,texts,restaurants,events" help:"ratings, items, texts, restaurants or events."`
	Files   []string `arg:"" help:"Stored together or not at all. - or none is standard input." name:"file" optional:""`

	Replace        bool   `help:"Replace all of the dataset's data of this kind."`
	DryRun         bool   `help:"Only show how the files would be read."`
	Wait           bool   `default:"true" help:"Wait until the results include the upload." negatable:""`
	OnError        string `help:"What a bad row does." placeholder:"fail|skip"`
	OnRepeat       string `help:"What a repeated rating does to the first." placeholder:"last|sum"`
	Name           string `help:"A text's name, in place of its file's."`
	Records        *bool  `help:"Read texts as JSON records of name and text. The default goes by each file's extension." negatable:""`
	IdempotencyKey string `help:"Makes running the same command again harmless." placeholder:"KEY"`

	Columns    string `group:"Reading" help:"Which column is which, as in user:SessionId,item:2."`
	Encoding   string `group:"Reading" help:"The text's encoding, such as gbk."`
	TimeFormat string `group:"Reading" help:"How times are written, such as %d/%m/%Y."`
	Timezone   string `group:"Reading" help:"The zone of times that name none."`
	Separator  string `group:"Reading" help:"What stands between columns."`
	Header     string `group:"Reading" help:"Whether there is a header row." placeholder:"true|false"`
	Sheet      string `group:"Reading" help:"Which sheet of a workbook to read."`

	Format      string `group:"Access logs" help:"Read events from an access log." placeholder:"nginx"`
	LogFormat   string `group:"Access logs" help:"nginx's log_format. The default is the combined format."`
	ItemPattern string `group:"Access logs" help:"A regular expression over a request's URI, whose first group is the item."`
	UserField   string `group:"Access logs" help:"The variable that identifies a viewer. The default is remote_addr."`
	IDField     string `group:"Access logs" help:"The variable that identifies a line."`
	connection
}

func (importCommand) Help() string {
	return `Examples:

	covisit import shop ratings ratings.csv
	covisit import shop items movies.xlsx --dry-run
	covisit import books texts *.txt
	covisit export books texts --format jsonl | covisit import copy texts --records
	zcat plays.log.gz | covisit import videos events --format nginx --item-pattern '/watch/(\w+)'`
}

// addOptions sets the parameters alike for every kind, and leaves it to the server to refuse those that do not fit.
func (c importCommand) addOptions(_ context.Context, r *http.Request) error {
	query := r.URL.Query()
	for name, value := range map[string]string{
		"on_error": c.OnError, "on_repeat": c.OnRepeat, "name": c.Name, "dry_run": strconv.FormatBool(c.DryRun),
		"columns": c.Columns, "encoding": c.Encoding, "time_format": c.TimeFormat, "timezone": c.Timezone,
		"separator": c.Separator, "header": c.Header, "sheet": c.Sheet,
		"format": c.Format, "log_format": c.LogFormat, "item_pattern": c.ItemPattern, "user_field": c.UserField, "id_field": c.IDField,
		"mode": map[bool]string{true: "replace"}[c.Replace],
		// A wait of no time starts the build at once, and leaves us free to show its progress.
		"wait": strconv.FormatBool(c.Wait), "timeout": "0",
	} {
		if value != "" {
			query.Set(name, value)
		}
	}
	if r.URL.RawQuery = query.Encode(); c.IdempotencyKey != "" {
		r.Header.Set("Idempotency-Key", c.IdempotencyKey)
	}
	// So that a wrong key or name is told before a large file is sent.
	r.Header.Set("Expect", "100-continue")
	return nil
}

func (c importCommand) send(ctx context.Context, s session, contentType string, body io.Reader) (*http.Response, error) {
	switch c.Kind {
	case "ratings":
		return s.api.UploadRatingsWithBody(ctx, c.Dataset, nil, contentType, body, c.addOptions)
	case "items":
		return s.api.UploadItemsWithBody(ctx, c.Dataset, nil, contentType, body, c.addOptions)
	case "texts":
		return s.api.UploadTextsWithBody(ctx, c.Dataset, nil, contentType, body, c.addOptions)
	case "restaurants":
		return s.api.UploadDishesWithBody(ctx, c.Dataset, nil, contentType, body, c.addOptions)
	}
	return s.api.UploadEventsWithBody(ctx, c.Dataset, nil, contentType, body, c.addOptions)
}

func (c importCommand) upload(ctx context.Context, s session) (report client.Report, err error) {
	if c.Records != nil && c.Kind != "texts" {
		return report, failure{exitUsage, "--records is only for texts; the other kinds are always records"}
	}
	f, err := newForm(s, c.Files, c.Kind == "texts", c.Records)
	if err != nil {
		return report, err
	}
	answer, err := c.send(ctx, s, f.contentType, f.body)
	if err = cmp.Or(f.close(), err); err != nil {
		if f.sent.Load() && !isRefusal(err) {
			err = c.inDoubt(err)
		}
		return report, err
	}
	defer answer.Body.Close()
	body, err := io.ReadAll(answer.Body)
	if err != nil {
		return report, c.inDoubt(err)
	}
	if json.Unmarshal(body, &report) != nil || report.Columns == nil {
		return report, errNotCovisit
	}
	return report, nil
}

// isRefusal is false where the answer was lost: by the network, by a proxy, or between the server and its database.
func isRefusal(err error) bool {
	p, ok := errors.AsType[*client.Problem](err)
	return ok && (p.Status < http.StatusInternalServerError || !slices.Contains([]string{"", "timeout", "database_unavailable"}, p.Code))
}

// inDoubt keeps an upload that may have been stored from passing for one that is safe to send again.
func (c importCommand) inDoubt(err error) error {
	if c.DryRun || c.IdempotencyKey != "" {
		return err
	}
	code := 1
	if errors.Is(err, context.Canceled) {
		code = exitInterrupted
	}
	return failure{code, fmt.Sprintf("the upload was sent, but its outcome is unknown (%s). The rows may be stored: check with `covisit datasets` "+
		"before you send them again. With --idempotency-key, running an import again is harmless", printable(err.Error()))}
}

func (c importCommand) Run(ctx context.Context, t Terminal) error {
	return c.run(t, func(s session) error {
		report, err := c.upload(ctx, s)
		if err != nil {
			return err
		}
		if !s.asJSON {
			s.printReport(report)
		}
		if c.Wait && report.Job != nil {
			if *report.Job, err = s.await(ctx, *report.Job, "building"); cmp.Or(err, unlessDone(*report.Job)) != nil {
				s.note("The rows are stored, but the results do not include them yet.")
				err = cmp.Or(err, unlessDone(*report.Job))
			} else if !s.asJSON {
				s.note("The results are ready. Next: covisit %s", fmt.Sprintf(nextCommand[c.Kind], c.Dataset))
			}
		}
		if s.asJSON {
			return cmp.Or(err, json.NewEncoder(s.Out).Encode(report))
		}
		return err
	})
}

var nextCommand = map[string]string{
	"ratings": "recommend %s USER", "texts": "neighbors %s WORD", "restaurants": "top-restaurants %s", "events": "related %s ITEM",
}

func (s session) printReport(r client.Report) {
	how := []string{r.Format}
	for _, field := range slices.Sorted(maps.Keys(r.Columns)) {
		how = append(how, field+":"+r.Columns[field])
	}
	counts := []string{fmt.Sprintf("%s %d of %d rows", map[bool]string{false: "Stored", true: "Would store"}[orZero(r.DryRun)], r.Stored, r.Rows)}
	for i, n := range [...]int64{r.Duplicates, r.Skipped, r.Ignored} {
		if n > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", n, [...]string{"repeated", "bad and skipped", "ignored"}[i]))
		}
	}
	fmt.Fprintf(s.Out, "%s. Read as %s\n", strings.Join(counts, "; "), printable(strings.Join(how, " ")))
	s.listBadRows(r.Errors)
	for _, note := range r.Notes {
		s.note("%s", note)
	}
}

func (s session) listBadRows(rows []client.RowError) {
	for _, row := range rows[:min(len(rows), listedRows)] {
		s.note("%s:%d: %s", cmp.Or(orZero(row.File), "-"), row.Line, asFlags(row.Message))
	}
	if len(rows) > listedRows {
		s.note("… --json lists the first 100.")
	}
}
