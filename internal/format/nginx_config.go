package format

import (
	"cmp"
	"regexp"
	"strings"
)

// combinedFormat is the template of nginx's default log format.
const combinedFormat = `$remote_addr - $remote_user [$time_local] "$request" $status $body_bytes_sent ` +
	`"$http_referer" "$http_user_agent"`

// mainFormat is the one that the nginx.conf of nginx.org's packages and images logs in.
const mainFormat = combinedFormat + ` "$http_x_forwarded_for"`

// parseLogFormat parses log_format=. People paste the whole directive from nginx.conf, any tail of it, or the bare
// template, so all of these mean the same:
//
//	log_format main escape=default '$remote_addr ' '"$request"';
//	main '$remote_addr "$request"'
//	$remote_addr "$request"
//
// It returns the bare template, and the escape= setting: default, json or none.
func parseLogFormat(given string) (template, escape string, err error) {
	text := strings.TrimSpace(given)
	if text == "" || text == "combined" {
		return combinedFormat, "default", nil
	}
	if text == "main" {
		return mainFormat, "default", nil
	}

	text, isWholeDirective := cutFormatName(text)
	text, escape, err = cutEscapeOption(text)
	if err != nil {
		return "", "", err
	}

	// Text in double quotes may be nginx.conf's strings, or a bare template whose quotes are logged.
	parts, areStrings := parseConfigStrings(text, isWholeDirective)
	switch {
	case areStrings && (isWholeDirective || text[0] == '\'' || !wouldJoinVariables(parts)):
		template = strings.Join(parts, "")
	case isWholeDirective:
		return "", "", badLogFormat("has a quote that is not closed, or more after its semicolon; " +
			"copy one whole log_format directive from nginx.conf")
	default:
		template = configUnescaper.Replace(text)
	}

	template = strings.TrimRight(template, "\r\n")
	if strings.ContainsAny(template, "\r\n") {
		return "", "", badLogFormat("has a line end in it, but a request must take one line; " +
			"quote each part, as nginx.conf does")
	}
	return template, escape, nil
}

var (
	directiveAndName = regexp.MustCompile(`^log_format\s+\S+\s+`)
	// nameAlone captures the start of what follows the name.
	nameAlone    = regexp.MustCompile(`^[\w.-]+\s+(escape=|')`)
	escapeOption = regexp.MustCompile(`^escape=(\S*)\s*`)
)

// cutFormatName removes "log_format NAME" or "NAME" from the start of text, and reports whether it was the former.
func cutFormatName(text string) (remainder string, isWholeDirective bool) {
	prefix := directiveAndName.FindString(text)
	if prefix != "" {
		return text[len(prefix):], true
	}

	match := nameAlone.FindStringSubmatchIndex(text)
	if match == nil {
		return text, false
	}

	// A bare template may also start with a word and a quote. The word is a name only if nothing but strings follows.
	afterName := text[match[2]:]
	_, areStrings := parseConfigStrings(afterName, false)
	if areStrings || strings.HasPrefix(afterName, "escape=") {
		return afterName, false
	}
	return text, false
}

// cutEscapeOption removes any escape= from the start of text, and returns its value.
func cutEscapeOption(text string) (remainder, escape string, err error) {
	match := escapeOption.FindStringSubmatch(text)
	if match == nil {
		return text, "default", nil
	}

	escape = match[1]
	if escape != "default" && escape != "json" && escape != "none" {
		return "", "", badLogFormat("has escape=%s; give default, json or none", quote(escape))
	}
	return text[len(match[0]):], escape, nil
}

var (
	// configToken has a group for each kind of token in nginx.conf: a string in single quotes, a string in double
	// quotes, a comment or the closing semicolon, and a bare word.
	configToken = regexp.MustCompile(`^(?s:'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)"|(#[^\n]*|;)|([^\s'";][^\s;]*))`)

	configUnescaper = strings.NewReplacer(`\"`, `"`, `\'`, `'`, `\\`, `\`, `\t`, "\t", `\r`, "\r", `\n`, "\n")
)

// parseConfigStrings reads text as nginx reads a directive's arguments, and reports whether text is that and no more.
func parseConfigStrings(text string, allowBareWords bool) (parts []string, ok bool) {
	sawSemicolon := false
	for text != "" {
		match := configToken.FindStringSubmatch(text)
		if match == nil {
			return nil, false
		}
		singleQuoted, doubleQuoted, commentOrSemicolon, bareWord := match[1], match[2], match[3], match[4]
		afterToken := text[len(match[0]):]
		text = strings.TrimSpace(afterToken)

		if commentOrSemicolon != "" {
			sawSemicolon = sawSemicolon || commentOrSemicolon == ";"
			continue
		}

		// The bare templates "$a";"$b" and "$a","$b" fail here.
		touchesNextToken := text == afterToken && text != "" && text[0] != ';'
		if sawSemicolon || touchesNextToken || (bareWord != "" && !allowBareWords) {
			return nil, false
		}
		parts = append(parts, configUnescaper.Replace(cmp.Or(singleQuoted, doubleQuoted, bareWord)))
	}
	return parts, len(parts) > 0
}

var endsInVariable = regexp.MustCompile(`\$(\{\w+\}|\w+)$`)

// wouldJoinVariables reports whether joining the strings would leave two variables with nothing between them.
// Nobody logs that, so "$request" "$status" is a bare template and not two strings.
func wouldJoinVariables(parts []string) bool {
	for i := 1; i < len(parts); i++ {
		if strings.HasPrefix(parts[i], "$") && endsInVariable.MatchString(parts[i-1]) {
			return true
		}
	}
	return false
}

func badLogFormat(format string, args ...any) error {
	return badOption("invalid_log_format", "log_format= "+format, args...)
}
