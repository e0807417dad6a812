package pgurl

import (
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// A connString is a connection string in either of libpq's forms, taken apart so that its settings can be changed.
// pgx has a parser of its own, but gives only what it makes of the settings.
type connString struct {
	// base is a URL up to its query. It is empty for the keyword form.
	base string
	// settings are in their written order, in which the last of a keyword wins.
	settings []setting
}

type setting struct{ keyword, value string }

var (
	// urlBase matches a URL up to its query. A question mark in the user's name or password does not start that.
	urlBase = regexp.MustCompile(`^postgres(?:ql)?://(?:[^@/]*@)?[^?]*`)
	// keywordSetting matches a keyword and its value, which only the last may lack.
	keywordSetting = regexp.MustCompile(`(?s)^([^ \t-\r=]+)` + spaces + `=` + spaces + `(?:` + quoted + `|` + bare + `|$)` + spaces)
	backslashed    = regexp.MustCompile(`(?s)\\(.?)`)
)

// These are the parts of keywordSetting. In both sorts of value, a backslash makes the next character plain.
const (
	spaces = `[ \t-\r]*`
	quoted = `'((?:[^'\\]|\\.)*)'`
	bare   = `((?:[^' \t-\r\\]|\\.?)(?:[^ \t-\r\\]|\\.?)*)`
)

// These errors quote nothing, since any part of a malformed string might be the password.
var (
	errBadQuery    = errors.New("its query must be like keyword=value&keyword=value, with special characters percent-encoded")
	errBadKeywords = errors.New("it must be like postgres://USER:PASSWORD@HOST:5432/DATABASE, or like host=HOST password='PASS WORD'")
)

func split(text string) (connString, error) {
	base := urlBase.FindString(text)
	if base == "" {
		settings, err := splitKeywords(text)
		return connString{settings: settings}, err
	}

	settings, err := splitQuery(strings.TrimPrefix(text[len(base):], "?"))
	return connString{base: base, settings: settings}, err
}

// splitQuery differs from url.ParseQuery as libpq does: it keeps the order, and a plus sign is not a space.
func splitQuery(query string) ([]setting, error) {
	var settings []setting
	for pair := range strings.FieldsFuncSeq(query, func(r rune) bool { return r == '&' }) {
		encodedKeyword, encodedValue, found := strings.Cut(pair, "=")
		keyword, keywordErr := url.PathUnescape(strings.Trim(encodedKeyword, " "))
		value, valueErr := url.PathUnescape(strings.Trim(encodedValue, " "))
		if !found || keywordErr != nil || valueErr != nil {
			return nil, errBadQuery
		}

		settings = append(settings, setting{keyword, value})
	}
	return settings, nil
}

func splitKeywords(text string) ([]setting, error) {
	var settings []setting
	for rest := strings.TrimLeft(text, " \t\n\r\f\v"); rest != ""; {
		match := keywordSetting.FindStringSubmatch(rest)
		if match == nil {
			return nil, errBadKeywords
		}

		keyword, value := match[1], match[2]+match[3] // The value is either quoted or bare.
		settings = append(settings, setting{keyword, backslashed.ReplaceAllString(value, "$1")})
		rest = rest[len(match[0]):]
	}
	return settings, nil
}

// with returns a copy in which a keyword has that value.
func (c connString) with(keyword, value string) connString {
	c.settings = append(slices.Clip(c.settings), setting{keyword, value})
	return c
}

var quotedValueEscaper = strings.NewReplacer(`\`, `\\`, `'`, `\'`)

// String puts the connection string together again, in its own form.
func (c connString) String() string {
	pairs := make([]string, len(c.settings))
	if c.base == "" {
		for i, s := range c.settings {
			pairs[i] = s.keyword + "='" + quotedValueEscaper.Replace(s.value) + "'"
		}
		return strings.Join(pairs, " ")
	}

	if len(pairs) == 0 {
		return c.base
	}

	for i, s := range c.settings {
		pairs[i] = percentEncode(s.keyword) + "=" + percentEncode(s.value)
	}
	return c.base + "?" + strings.Join(pairs, "&")
}

func percentEncode(text string) string {
	return strings.ReplaceAll(url.QueryEscape(text), "+", "%20")
}
