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
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/covisit/covisit/client"
	"github.com/covisit/covisit/internal/format"
)

// maxPrintedBadRows is how many bad rows are listed for a person to read.
const maxPrintedBadRows = 10

type importCommand struct {
	Dataset string   `arg:"" help:"Made if it does not exist."`
	Kind    string   `arg:"" help:"ratings, items, texts, restaurants, shops or events. Without it, the server says what the files hold." optional:""`
	Files   []string `arg:"" help:"Files, zip archives or folders, stored together or not at all. - or none is standard input." name:"file" optional:""`

	Replace        bool   `help:"Replace all of the dataset's data of this kind."`
	DryRun         bool   `help:"Only show how the files would be read."`
	Wait           bool   `default:"true" help:"Wait until the results include the upload." negatable:""`
	OnError        string `help:"What a bad row does." placeholder:"fail|skip"`
	OnRepeat       string `help:"What a repeated rating does to the first." placeholder:"last|latest|sum"`
	Type           string `help:"The type of the events that have none of their own, such as purchase. The default is view."`
	Name           string `help:"A text's name, in place of its file's."`
	Records        *bool  `help:"Read texts as records of name, text and properties, in JSON unless the extension says CSV. The default goes by each file's extension." negatable:""`
	PropertiesOnly bool   `help:"The records have a name and properties, for texts that are stored already."`
	IdempotencyKey string `help:"Makes running the same command again harmless." placeholder:"KEY"`

	Columns           string   `group:"Reading" help:"Which column is which, as in user:SessionId,item:2."`
	Encoding          string   `group:"Reading" help:"The text's encoding, such as gbk."`
	TimeFormat        string   `group:"Reading" help:"How times are written, such as %d/%m/%Y."`
	Timezone          string   `group:"Reading" help:"The zone of times that name none."`
	Separator         string   `group:"Reading" help:"What stands between columns."`
	Header            string   `group:"Reading" help:"Whether there is a header row." placeholder:"true|false"`
	Sheet             string   `group:"Reading" help:"Which sheet of a workbook to read."`
	Include           string   `group:"Reading" help:"Which files of a zip archive or a folder to read, as in ratings*.csv." placeholder:"PATTERN"`
	Layout            string   `group:"Reading" help:"Whether each line is one basket's items, or a user and that user's items." placeholder:"baskets|lists"`
	Missing           []string `group:"Reading" help:"A spelling of an empty cell, such as NA. Repeatable." sep:"none"`
	CategorySeparator string   `group:"Reading" help:"What stands between an item's categories. The default is |."`

	Format       string `group:"Access logs" help:"Read events from an access log." placeholder:"nginx"`
	LogFormat    string `group:"Access logs" help:"nginx's log_format. The default is combined, or the stock nginx.conf's main."`
	ItemPattern  string `group:"Access logs" help:"A regular expression over a request's URI, whose first group is the item."`
	UserField    string `group:"Access logs" help:"The variable that identifies a user. The default is remote_addr."`
	IDField      string `group:"Access logs" help:"The variable that identifies a line."`
	IgnoreRobots bool   `group:"Access logs" help:"Leave out the requests of robots, such as search engines' crawlers."`
	serverFlags

	// inspectedType is the media type that the server has found the only file of texts to be of, or nil.
	inspectedType *string
}

func (importCommand) Help() string {
	return `Examples:

	covisit import shop ratings.csv
	covisit import shop ratings groceries.csv --layout baskets
	covisit import shop items movies.xlsx --dry-run
	covisit import shop events orders.csv --type purchase
	covisit import books texts *.txt
	covisit import books texts about.csv --properties-only
	covisit import news texts articles.csv --columns 'name:id,text:body,*'
	covisit import city shops shops.csv
	covisit export books texts --format jsonl | covisit import copy texts --records
	zcat plays.log.gz | covisit import videos events --format nginx --item-pattern '/watch/(\w+)'`
}

func (c importCommand) Run(ctx context.Context, t Terminal) error {
	if err := c.separateKind(); err != nil {
		return err
	}

	return c.withSession(t, func(s session) error {
		if c.Kind == "" {
			if err := c.findKind(ctx, &s); err != nil {
				return err
			}
		}

		report, err := c.upload(ctx, s)
		if err != nil {
			return err
		}

		if !s.asJSON {
			s.printReport(report)
			return c.waitForResults(ctx, s, &report)
		}

		// The JSON comes last, so that it shows how the build ended. The rows are stored even if that failed.
		waitErr := c.waitForResults(ctx, s, &report)
		printErr := json.NewEncoder(s.Out).Encode(report)
		if waitErr != nil {
			return waitErr
		}
		return printErr
	})
}

// upload sends the files, and returns the server's report without waiting for the build.
func (c importCommand) upload(ctx context.Context, s session) (client.Report, error) {
	files, err := c.files(s)
	if err != nil {
		return client.Report{}, err
	}

	body := newMultipartBody(files, s.bytesBar("uploading", files.totalSize))
	answer, sendErr := c.send(ctx, s, body.contentType, body.reader)
	if sendErr == nil {
		defer answer.Body.Close()
	}

	if err := body.close(); err != nil {
		return client.Report{}, err
	}
	if sendErr != nil {
		if body.allSent.Load() && !isDefiniteRefusal(sendErr) {
			return client.Report{}, c.unknownOutcome(sendErr)
		}
		return client.Report{}, sendErr
	}

	content, err := io.ReadAll(answer.Body)
	if err != nil {
		return client.Report{}, c.unknownOutcome(err)
	}

	// Every report has columns, so JSON without them comes from some other server.
	var report client.Report
	if err := json.Unmarshal(content, &report); err != nil || report.Columns == nil {
		return client.Report{}, errNotCovisit
	}
	return report, nil
}

// files checks the files that the command line names, and the flags that say how to send them.
func (c importCommand) files(s session) (uploadFiles, error) {
	areTexts := c.Kind == "texts"
	if c.Records != nil && !areTexts {
		return uploadFiles{}, exitErrorf(exitUsage, "--records is only for texts; the other kinds are always records")
	}

	paths := c.paths()
	if c.Records != nil && slices.ContainsFunc(paths, isFolder) {
		return uploadFiles{}, exitErrorf(exitUsage, "--records does not go with a folder, whose files go by their extensions")
	}

	totalSize, err := s.checkFiles(paths, c.Include, areTexts)
	if err != nil {
		return uploadFiles{}, err
	}

	stdin := s.In
	if areTexts && c.Records == nil && c.inspectedType == nil && !c.PropertiesOnly && slices.Contains(paths, standardInput) {
		stdin, err = refuseTextRecords(stdin)
		if err != nil {
			return uploadFiles{}, err
		}
	}

	return uploadFiles{paths: paths, stdin: stdin, totalSize: totalSize, typeOf: c.contentType, include: c.Include}, nil
}

// contentType returns the media type to send a file under, or "". Only that tells records of texts from one text.
func (c importCommand) contentType(path string) string {
	switch {
	case c.Records == nil && c.inspectedType != nil:
		return *c.inspectedType
	case c.Records == nil:
		return format.ContentTypeByName(path)
	case *c.Records:
		return cmp.Or(format.ContentTypeByName(path), format.TypeJSON)
	default:
		return ""
	}
}

func (c importCommand) paths() []string {
	if len(c.Files) == 0 {
		return []string{standardInput}
	}
	return c.Files
}

func (c importCommand) send(ctx context.Context, s session, contentType string, body io.Reader) (*http.Response, error) {
	switch c.Kind {
	case "ratings":
		return s.api.UploadRatingsWithBody(ctx, c.Dataset, nil, contentType, body, c.applyFlags)
	case "items":
		return s.api.UploadItemsWithBody(ctx, c.Dataset, nil, contentType, body, c.applyFlags)
	case "texts":
		return s.api.UploadTextsWithBody(ctx, c.Dataset, nil, contentType, body, c.applyFlags)
	case "restaurants":
		return s.api.UploadDishesWithBody(ctx, c.Dataset, nil, contentType, body, c.applyFlags)
	case "shops":
		return s.api.UploadShopsWithBody(ctx, c.Dataset, nil, contentType, body, c.applyFlags)
	default:
		return s.api.UploadEventsWithBody(ctx, c.Dataset, nil, contentType, body, c.applyFlags)
	}
}

// applyFlags sets the request's parameters and headers. It treats every kind alike, and leaves it to the server to
// refuse a parameter that does not fit the kind.
func (c importCommand) applyFlags(_ context.Context, request *http.Request) error {
	query := c.readingParameters()
	setGiven(query, map[string]string{
		"on_error":  c.OnError,
		"on_repeat": c.OnRepeat,
		"name":      c.Name,
		"dry_run":   strconv.FormatBool(c.DryRun),
		"wait":      strconv.FormatBool(c.Wait),
		"timeout":   fmt.Sprint(answerAtOnce),
	})
	if c.Replace {
		query.Set("mode", "replace")
	}
	if c.PropertiesOnly {
		query.Set("properties_only", "true")
	}
	request.URL.RawQuery = query.Encode()

	if c.IdempotencyKey != "" {
		request.Header.Set("Idempotency-Key", c.IdempotencyKey)
	}

	// The server can then refuse a wrong key or name before a large file is sent.
	request.Header.Set("Expect", "100-continue")
	return nil
}

// readingParameters returns the parameters that say how to read a file.
func (c importCommand) readingParameters() url.Values {
	query := url.Values{"missing": c.Missing}
	setGiven(query, map[string]string{
		"type":               c.Type,
		"columns":            c.Columns,
		"encoding":           c.Encoding,
		"time_format":        c.TimeFormat,
		"timezone":           c.Timezone,
		"separator":          c.Separator,
		"header":             c.Header,
		"sheet":              c.Sheet,
		"include":            c.Include,
		"layout":             c.Layout,
		"category_separator": c.CategorySeparator,
		"format":             c.Format,
		"log_format":         c.LogFormat,
		"item_pattern":       c.ItemPattern,
		"user_field":         c.UserField,
		"id_field":           c.IDField,
	})
	if c.IgnoreRobots {
		query.Set("ignore_robots", "true")
	}
	return query
}

// isDefiniteRefusal reports whether an error proves that an upload was not stored. It does not if the outcome was lost
// on the way: by the network, by a proxy (whose errors have no code), or between the server and its database.
func isDefiniteRefusal(err error) bool {
	problem, ok := errors.AsType[*client.Problem](err)
	if !ok {
		return false
	}
	if problem.Status < http.StatusInternalServerError {
		return true
	}

	return problem.Code != "" && problem.Code != "timeout" && problem.Code != "database_unavailable"
}

// unknownOutcome warns that an upload may have been stored despite its error, so that nobody sends it again blindly.
// Where sending it again is harmless, it returns the error unchanged.
func (c importCommand) unknownOutcome(err error) error {
	if c.DryRun || c.IdempotencyKey != "" {
		return err
	}

	code := exitOther
	if errors.Is(err, context.Canceled) {
		code = exitInterrupted
	}

	return exitErrorf(code, "the upload was sent, but its outcome is unknown (%s). "+
		"The rows may be stored: check with `covisit datasets` before you send them again. "+
		"With --idempotency-key, running an import again is harmless", printable(err.Error()))
}

// nextCommandFormats has, for each kind that is built, the command that shows its results. %s is the dataset.
var nextCommandFormats = map[string]string{
	"ratings":     "recommend %s USER",
	"texts":       "neighbors %[1]s WORD, or covisit concordance %[1]s WORD",
	"restaurants": "top-restaurants %s",
	"events":      "related %[1]s ITEM, or covisit train %[1]s",
}

// waitForResults waits for the report's build, if it has one and --wait is on, and updates the report's job.
func (c importCommand) waitForResults(ctx context.Context, s session, report *client.Report) error {
	if !c.Wait || report.Job == nil {
		return nil
	}

	job, err := s.waitForJob(ctx, *report.Job, "building")
	report.Job = &job
	if err != nil {
		s.notef("The rows are stored, but the results do not include them yet.")
		return err
	}

	if !s.asJSON {
		s.notef("The results are ready. Next: covisit %s", fmt.Sprintf(nextCommandFormats[c.Kind], c.Dataset))
	}
	return nil
}

// printReport says what became of the rows and how the files were read, and then lists bad rows and the server's notes.
func (s session) printReport(report client.Report) {
	verb := "Stored"
	if zeroIfNil(report.DryRun) {
		verb = "Would store"
	}

	counts := fmt.Sprintf("%s %d of %d rows", verb, report.Stored, report.Rows)
	if report.Duplicates > 0 {
		counts += fmt.Sprintf("; %d repeated", report.Duplicates)
	}
	if report.Skipped > 0 {
		counts += fmt.Sprintf("; %d bad and skipped", report.Skipped)
	}
	if report.Ignored > 0 {
		counts += fmt.Sprintf("; %d ignored", report.Ignored)
	}

	readAs := []string{report.Format}
	for _, field := range slices.Sorted(maps.Keys(report.Columns)) {
		readAs = append(readAs, field+":"+report.Columns[field])
	}
	fmt.Fprintf(s.Out, "%s. Read as %s\n", counts, printable(strings.Join(readAs, " ")))

	if len(report.IgnoredColumns) > 0 {
		fmt.Fprintf(s.Out, "Columns not read: %s\n", printable(strings.Join(report.IgnoredColumns, ", ")))
	}

	if len(report.Properties) > 0 {
		var made []string
		for _, name := range slices.Sorted(maps.Keys(report.Properties)) {
			made = append(made, fmt.Sprintf("%s (%s)", name, report.Properties[name]))
		}
		fmt.Fprintf(s.Out, "New properties: %s\n", printable(strings.Join(made, ", ")))
	}

	s.printBadRows(report.Errors)
	s.printNotes(report.Notes)
}

// printBadRows lists the first bad rows as FILE:LINE: MESSAGE, which editors can jump to.
func (s session) printBadRows(rows []client.RowError) {
	for _, row := range rows[:min(len(rows), maxPrintedBadRows)] {
		file := cmp.Or(zeroIfNil(row.File), standardInput)
		s.notef("%s:%d: %s", file, row.Line, inCommandTerms(row.Message))
	}

	if len(rows) > maxPrintedBadRows {
		s.notef("… --json lists the first 100.")
	}
}
