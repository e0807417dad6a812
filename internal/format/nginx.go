package format

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// formatNginx is the one value that format= takes.
const formatNginx = "nginx"

// checkLogOptions refuses the parameters that would have no effect, with format=nginx or without it.
func checkLogOptions(o Options) error {
	switch o.Format {
	case "":
		return checkOptionsWithoutNginx(o)
	case formatNginx:
		return checkOptionsWithNginx(o)
	default:
		return badOption("invalid_format",
			"format=%s is unknown; give format=nginx for an access log, and leave it out for any other file",
			quote(o.Format))
	}
}

type parameter struct{ name, value string }

func checkOptionsWithoutNginx(o Options) error {
	onlyForNginx := []parameter{{"log_format", o.LogFormat}, {"user_field", o.UserField}, {"id_field", o.IDField}}
	for _, p := range onlyForNginx {
		if p.value != "" {
			return badOption("invalid_format", "%s= is for an nginx log; "+
				"add format=nginx, or name the columns of a JSON or CSV file with columns=", p.name)
		}
	}

	if o.ItemPattern != "" && o.Columns == "" {
		return badOption("invalid_format",
			"item_pattern= is for an access log; add format=nginx or, for a JSON or CSV log, name its columns, "+
				"as in columns=user:remote_addr,item:request_uri,time:msec,status:status,method:request_method")
	}
	return nil
}

func checkOptionsWithNginx(o Options) error {
	notForNginx := []parameter{
		{"separator", o.Separator},
		{"time_format", o.TimeFormat},
		{"sheet", o.Sheet},
	}
	for _, p := range notForNginx {
		if p.value != "" {
			return badOption("invalid_format", "%s= does not go with format=nginx; "+
				"describe the lines with log_format=, or leave format= out for a JSON or CSV log", p.name)
		}
	}

	if o.ItemPattern == "" {
		return badOption("invalid_item_pattern", "format=nginx needs item_pattern=, "+
			"a regular expression over the URI whose first group is the item, such as %s", exampleItemPattern)
	}
	return nil
}

// An nginxSource is the source for an nginx log.
type nginxSource struct {
	log   *nginxLog
	lines *lineReader
}

func (n *nginxSource) next(r *row) error {
	for {
		line, size, err := n.lines.peekLine()
		if err != nil {
			return err
		}
		r.line = n.lines.line
		n.lines.consumeLine(size)

		if len(bytes.TrimSpace(line)) > 0 {
			n.log.parseLine(r, bytes.TrimPrefix(line, []byte(utf8BOM))) // Joined files may each have a BOM.
			return nil
		}
	}
}

func (n *nginxSource) layout() Layout {
	parser := n.log.parsers[0]
	label := func(v *logVariable) string { return "$" + strings.Replace(v.name, uriWithArgs, "uri$is_args$args", 1) }

	layout := Layout{Format: formatNginx, Columns: map[string]string{}}
	for f, v := range parser.variableOfField {
		if v != nil {
			layout.Columns[eventFields[f].name] = label(v)
		}
	}

	for i := range parser.scanner.variables {
		if v := &parser.scanner.variables[i]; v != parser.args && !slices.Contains(parser.variableOfField[:], v) {
			layout.IgnoredColumns = AppendIgnored(layout.IgnoredColumns, label(v))
		}
	}
	return layout
}

// An nginxLog reads lines by the format that they fit. Without log_format=, that is either of nginx's two usual ones.
type nginxLog struct {
	// parsers has the one that fitted last first.
	parsers []*nginxParser
}

// newNginxLog returns a log for the options, of which choices is the parsed columns=.
func newNginxLog(o Options, choices []columnChoice) (*nginxLog, error) {
	template, escape, err := parseLogFormat(o.LogFormat)
	if err != nil {
		return nil, err
	}

	var log nginxLog
	parser, err := newNginxParser(template, escape, o, choices)
	if err == nil {
		log.parsers = append(log.parsers, parser)
	}

	// The options may name the variable that only this format has.
	if strings.TrimSpace(o.LogFormat) == "" {
		if parser, err := newNginxParser(mainFormat, escape, o, choices); err == nil {
			log.parsers = append(log.parsers, parser)
		}
	}

	if len(log.parsers) == 0 {
		return nil, err
	}
	return &log, nil
}

// parseLine fills a row from one line of the log, which may be in envelopes, or rejects it.
func (l *nginxLog) parseLine(r *row, line []byte) {
	for range maxEnvelopes + 1 {
		// A loose format could fit the text of an envelope, and a format of JSON could have a key such as "message".
		logsJSON := bytes.HasPrefix(l.parsers[0].scanner.prefix, []byte("{"))
		if logsJSON && l.tryParsers(r, line) {
			return
		}

		content := openEnvelope(line)
		if content == nil {
			break
		}
		line = content
	}

	if !l.tryParsers(r, line) {
		r.reject("", l.parsers[0].mismatchMessage(line))
	}
}

func (l *nginxLog) tryParsers(r *row, line []byte) (fits bool) {
	for i, parser := range l.parsers {
		if !parser.parseLine(r, line) {
			continue
		}

		if i > 0 {
			l.parsers[0], l.parsers[i] = parser, l.parsers[0]
		}
		return true
	}
	return false
}

// An nginxParser turns the lines of an nginx log into rows of eventFields. The item's cell gets the whole URI, from
// which a playFilter then takes the item.
type nginxParser struct {
	scanner         *logScanner
	variableOfField [numEventFields]*logVariable // nil for a field that is not read
	args            *logVariable                 // the query string, if the URI is $uri and the log has both
	forwardedFor    *logVariable                 // nil unless the log has it, and the user is the default one

	unsetIsDash bool // a variable without a value is logged as -, and not as nothing
	isUsual     bool // the format is nginx's combined or main

	cellBuffer []byte // backs those of the current row's cells that are not just slices of the line
}

func newNginxParser(template, escape string, o Options, choices []columnChoice) (*nginxParser, error) {
	details, err := detailBindings(choices)
	if err != nil {
		return nil, err
	}

	scanner, err := newLogScanner(template, escape != "none")
	if err != nil {
		return nil, err
	}
	p := &nginxParser{scanner: scanner, unsetIsDash: escape == "default", isUsual: template == combinedFormat || template == mainFormat}

	bindings := []fieldBinding{
		{eventTime, "the time", []string{"msec", "time_iso8601", "time_local"}},
		{eventItem, "the URI", []string{"request_uri", "request", uriWithArgs, "uri"}},
		{eventMethod, "the method", []string{"request_method", "request"}},
		{eventStatus, "the status", []string{"status"}},
		{eventUser, "the user (user_field=)", []string{variableName(cmp.Or(o.UserField, "remote_addr"))}},
	}
	if o.IDField != "" {
		bindings = append(bindings, fieldBinding{eventID, "the line's ID (id_field=)", []string{variableName(o.IDField)}})
	}
	for _, b := range slices.Concat(bindings, details) {
		if err := p.bind(b); err != nil {
			return nil, err
		}
	}

	// Without ignore_robots=, the agent only goes into a note, as the forwarded address does.
	if p.variableOfField[eventUserAgent] == nil {
		err := p.bind(fieldBinding{eventUserAgent, "telling robots (ignore_robots=)", []string{"http_user_agent"}})
		if err != nil && o.IgnoreRobots {
			return nil, err
		}
	}
	if i := scanner.indexOfFirst("http_x_forwarded_for"); i >= 0 && o.UserField == "" {
		p.forwardedFor = &scanner.variables[i]
	}

	// $uri lacks the query string, in which the item may be.
	if p.variableOfField[eventItem].name == "uri" {
		i := scanner.indexOfFirst("args", "query_string")
		if i >= 0 {
			p.args, err = scanner.separableVariable(i)
		}
	}
	return p, err
}

// detailBindings returns the variables that columns= gives for an event's details, such as its session.
func detailBindings(choices []columnChoice) ([]fieldBinding, error) {
	var bindings []fieldBinding
	for f, choice := range choices {
		if !choice.isSet() {
			continue
		}

		field := &eventFields[f]
		if !field.lenient || choice.name == "" {
			return nil, badOption("invalid_format", "columns= does not go with format=nginx, except to name the variables "+
				"for type, value, session, order and list_id, as in columns=session:cookie_sid; "+
				"describe the lines with log_format=, or leave format= out for a JSON or CSV log")
		}
		bindings = append(bindings, fieldBinding{f, "the " + field.name + " (columns=)", []string{variableName(choice.name)}})
	}
	return bindings, nil
}

// variableName returns the name in $name, ${name} or name.
func variableName(given string) string { return strings.ToLower(strings.Trim(given, "${} ")) }

// A fieldBinding lists the variables that can fill a field.
type fieldBinding struct {
	field     int
	purpose   string   // for messages
	variables []string // the best first
}

// bind gives a field the best of its variables that the log has.
func (p *nginxParser) bind(b fieldBinding) error {
	i := p.scanner.indexOfFirst(b.variables...)
	if i < 0 {
		return p.missingVariable(b)
	}

	variable, err := p.scanner.separableVariable(i)
	if err != nil {
		return err
	}
	p.variableOfField[b.field] = variable
	return nil
}

func (p *nginxParser) missingVariable(b fieldBinding) error {
	names := quote("$" + b.variables[0])
	if len(b.variables) > 1 {
		realNames := slices.DeleteFunc(b.variables, func(name string) bool { return name == uriWithArgs })
		names = "$" + strings.Join(realNames, " or $")
	}

	if p.isUsual {
		return badOption("invalid_log_format",
			"the combined format has no %s for %s; give the log's own log_format=, or name another variable",
			names, b.purpose)
	}
	return badLogFormat("has no %s for %s; "+
		"give the whole format as nginx.conf has it, and log that variable if it does not", names, b.purpose)
}

// parseLine fills a row from one line of the log, if that fits the format.
func (p *nginxParser) parseLine(r *row, line []byte) (fits bool) {
	if !p.scanner.scan(line) {
		return false
	}

	p.cellBuffer = p.cellBuffer[:0]
	for f, v := range &p.variableOfField {
		if v != nil {
			r.cells[f] = cell{text: p.unescape(v.value), present: true}
		}
	}
	p.normalizeURI(&r.cells[eventItem])

	if p.forwardedFor != nil && !isUnset(p.forwardedFor.value) {
		r.markOdd(oddProxy, eventUser, p.forwardedFor.value)
	}
	return true
}

func (p *nginxParser) mismatchMessage(line []byte) string {
	expected := "log_format="
	remedy := "give the format that nginx wrote it in"
	if p.isUsual {
		expected = "the combined format, nor the stock nginx.conf's main"
		remedy = "if nginx.conf has a format of its own, even one that only adds a field, give it as log_format="
	}
	return fmt.Sprintf("the line %s does not fit %s; %s", quote(line), expected, remedy)
}

// normalizeURI makes a cell hold the path and the query, whichever variable it came from. nginx percent-decodes $uri
// but nothing else, so it also notes how much of the cell is decoded.
func (p *nginxParser) normalizeURI(uri *cell) {
	switch p.variableOfField[eventItem].name {
	case "request":
		_, uri.text = splitRequestLine(uri.text)

	case uriWithArgs:
		path, _, hasQuery := bytes.Cut(uri.text, []byte("?"))
		uri.decodedBytes = len(path)
		if !hasQuery && p.unsetIsDash {
			uri.text = bytes.TrimSuffix(uri.text, []byte("-")) // That dash is the unset $args.
		}

	case "uri":
		uri.decodedBytes = len(uri.text)
		if p.args != nil && !isUnset(p.args.value) {
			query := p.unescape(p.args.value)
			start := len(p.cellBuffer)
			p.cellBuffer = append(p.cellBuffer, uri.text...)
			p.cellBuffer = append(p.cellBuffer, '?')
			p.cellBuffer = append(p.cellBuffer, query...)
			uri.text = p.cellBuffer[start:]
		}
	}
}

func (p *nginxParser) unescape(value []byte) []byte {
	if !p.scanner.escaped || bytes.IndexByte(value, '\\') < 0 {
		return value
	}

	start := len(p.cellBuffer)
	p.cellBuffer = appendUnescaped(p.cellBuffer, value)
	return p.cellBuffer[start:]
}
