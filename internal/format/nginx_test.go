package format_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/format"
)

func nginx(logFormat string) format.Options {
	return format.Options{Format: "nginx", LogFormat: logFormat, ItemPattern: `^/v/([^?]*)`}
}

func combinedLine(request string, status int) string {
	return fmt.Sprintf(
		`10.0.0.1 - - [01/Mar/2024:13:00:01 +0100] "%s" %03d 612 "https://example.com/" "Mozilla/5.0 (X11; Linux x86_64) \x22Gecko\x22"`+"\n",
		request,
		status,
	)
}

func TestCombinedLog(t *testing.T) {
	t.Parallel()
	play := combinedLine("GET /v/cats HTTP/1.1", 200)
	var cases []readCase
	for line, want := range map[string]string{
		play:            "10.0.0.1/cats@1",
		"\ufeff" + play: "10.0.0.1/cats@1",
		strings.Replace(play, "\n", " \r\n\r\n", 1):                "10.0.0.1/cats@1",
		strings.Replace(play, "- -", "- Ann [x] Lee", 1):           "10.0.0.1/cats@1",
		strings.Replace(play, "X11", "\xff\x00 \\\" ", 1):          "10.0.0.1/cats@1",
		combinedLine("GET http://example.com/v/a HTTP/1.0", 304):   "10.0.0.1/a@1",
		combinedLine(`GET /v/\x22\xE7\x8C\xAB\x5Cx22 HTTP/2`, 206): `10.0.0.1/"猫\x22@1 partial`,
		combinedLine("GET /v/%E7%8C%AB+%2520%?q HTTP/1.1", 200):    "10.0.0.1/猫+%20%@1",
		combinedLine("GET /v/cats HTTP/1.1", 302):                  "ignored",
		combinedLine("GET /v/ HTTP/1.1", 200):                      "ignored",
		combinedLine("GET /about HTTP/1.1", 200):                   "ignored",
		combinedLine("HEAD /v/cats HTTP/1.1", 200):                 "ignored",
		combinedLine(`\x16\x03\x01\x00\xA5`, 400):                  "ignored",
		combinedLine("\xff\x00", 400):                              "ignored",
		combinedLine("-", 0):                                       "ignored",
		combinedLine("", 400):                                      "ignored",
		combinedLine("GET /v/%FF HTTP/1.1", 200):                   "bad item",
		combinedLine("GET /v/%00 HTTP/1.1", 200):                   "bad item",
		strings.Replace(play, "2024", "2025", 1):                   "bad time",
		strings.Replace(play, "\n", ` "10.0.0.2"`, 1):              "10.0.0.1/cats@1",
		strings.Replace(play, "\n", ` "10.0.0.2" 0.003`, 1):        "bad",
		strings.Replace(play, "200", "OK!", 1):                     "bad",
		play[:len(play)-9]:                                         "bad",
	} {
		cases = append(cases, readCase{name: line, file: line, options: nginx(""), want: rows(want)})
	}
	runKindCases(t, readEvents, cases)
}

func TestLogFormatsAsPeoplePasteThem(t *testing.T) {
	t.Parallel()
	const spaced = `ann 1709294401.000 "GET /v/cats HTTP/1.1" 200`
	var cases []readCase
	for logFormat, line := range map[string]string{
		`$remote_addr $msec "$request" $status`:                                                  spaced,
		`${remote_addr} ${MSEC} "$request" $status;`:                                             spaced,
		`'$remote_addr $msec "$request" $status'`:                                                spaced,
		`"$remote_addr $msec " "\"$request\" $status";`:                                          spaced,
		`main '$remote_addr $msec "$request" $status';`:                                          spaced,
		`escape=none $remote_addr $msec "$request" $status`:                                      spaced,
		`log_format v escape=json '$remote_addr $msec "$request" ' $status;`:                     spaced,
		"  log_format  main  '$remote_addr $msec ' # who's there\r\n\t'\"$request\" $status';\n": spaced,
		`"$remote_addr" "$msec" "$request" "$status"`:                                            `"ann" "1709294401.000" "GET /v/cats HTTP/1.1" "200"`,
		`"$remote_addr";"$msec";"$request";$status;`:                                             `"ann";"1709294401.000";"GET /v/cats HTTP/1.1";200;`,
		`$remote_addr\t$time_iso8601\t$request_method\t$request_uri\t$status`:                    "ann\t2024-03-01T07:00:01-05:00\tGET\t/v/cats?x\t200",
		`$time_local $request $status $upstream_addr $remote_addr`:                               "01/Mar/2024:12:00:01 +0000 GET /v/cats HTTP/1.1 200 a:1, b:2 ann",
		`$remote_addr $msec $request_method $scheme://$host$request_uri $status`:                 "ann 1709294401.000 GET https://example.com/v/cats 200",
		`$remote_addr $msec $request_method $uri$is_args$args $status`:                           "ann 1709294401.000 GET /v/cats- 200",
		`escape=json '$remote_addr $msec "$request" $status $http_referer'`:                      spaced + " ",
		`escape=none '$remote_addr "$http_user_agent" $msec "$request" $status'`:                 `ann "a" b\" 1709294401.000 "GET /v/cats HTTP/1.1" 200`,
		`escape=json '{"ua":"$http_user_agent","a":"$remote_addr","t":$msec,"r":"$request","s":$status}'`: `{"ua":"\",\"a\":\"\\","a":"\u0061nn",` +
			`"t":1709294401.000,"r":"GET /v/cats HTTP/1.1","s":200}`,
	} {
		cases = append(cases, readCase{name: logFormat, file: line, options: nginx(logFormat), want: rows("ann/cats@1")})
	}
	runKindCases(t, readEvents, cases)
}

func TestViewersIDsAndDecodedPaths(t *testing.T) {
	t.Parallel()
	o := nginx(`$msec $status $request_method "$uri" "$args" $cookie_uid $request_id`)
	o.UserField, o.IDField, o.ItemPattern = "$cookie_uid", "request_id", `^/v/(.+)`
	out := readEvents(`1709294400.250 200 GET "/v/a %41" "-" ann r1
1709294400.250 200 GET "/v/a%41" "q=%41" ann -
1709294400.250 200 GET "/v/a" "-" - r3
`, o)
	require.NoError(t, out.err)
	require.Equal(t, rows("ann/a %41@0.25#r1", "ann/a%41?q=A@0.25", "ignored"), out.rows)
	require.Equal(t, format.Layout{Format: "nginx", Encoding: "utf-8", Columns: map[string]string{
		"user":   "$cookie_uid",
		"item":   "$uri",
		"time":   "$msec",
		"id":     "$request_id",
		"status": "$status",
		"method": "$request_method",
	}, IgnoredColumns: []string{}}, out.layout)
}

func TestALongCompressedLogWithJunk(t *testing.T) {
	t.Parallel()
	var file bytes.Buffer
	packer := gzip.NewWriter(&file)
	_, err := io.WriteString(
		packer,
		strings.Repeat(combinedLine("\xfc\x00", 400)+combinedLine("GET /v/a HTTP/1.1", 200), 500),
	)
	require.NoError(t, err)
	require.NoError(t, packer.Close())
	out := readEvents(file.String(), nginx(""))
	require.NoError(t, out.err)
	require.Equal(t, strings.Repeat("ignored10.0.0.1/a@1", 500), strings.Join(out.rows, ""))
	require.Equal(t, "gzip", out.layout.Compression)
}

func TestLogParametersThatCannotWork(t *testing.T) {
	t.Parallel()
	line := combinedLine("GET /v/cats HTTP/1.1", 200)
	for message, o := range map[string]format.Options{
		"format=\"apache\" is unknown":   {Format: "apache"},
		"needs item_pattern=":            {Format: "nginx"},
		"has no group":                   {Format: "nginx", ItemPattern: "/v/.+"},
		"not a regular expression":       {Format: "nginx", ItemPattern: "(a"},
		"columns= does not go":           {Format: "nginx", ItemPattern: "(a)", Columns: "user:1,item:2"},
		`no "$cookie_uid" for the user`:  {Format: "nginx", ItemPattern: "(a)", UserField: "cookie_uid"},
		`no "$request_id" for the line`:  {Format: "nginx", ItemPattern: "(a)", IDField: "request_id"},
		"log_format= is for an nginx":    {LogFormat: "$status"},
		"user_field= is for an nginx":    {UserField: "uid", Columns: "user:a,item:b"},
		"item_pattern= is for an access": {ItemPattern: "(a)"},
		"$time_local for the time":       nginx("$remote_addr $request $status"),
		"$uri for the URI":               nginx("$remote_addr $msec $status"),
		"$request for the method":        nginx("$remote_addr $msec $request_uri $status"),
		`"$status" for the status`:       nginx("$remote_addr $msec $request"),
		"between $remote_addr and $host": nginx("$remote_addr$host $msec $request $status"),
		"no variable's name":             nginx("${status $msec"),
		"give default, json or none":     nginx("escape=xml '$status'"),
		"not closed":                     nginx("log_format main '$status"),
		"has a line end":                 nginx("$status\n$msec"),
		"more than 200 variables":        nginx(strings.Repeat("$a ", 201)),
	} {
		t.Run(message, func(t *testing.T) {
			t.Parallel()
			requireRefusal(t, readEvents(line, o).err, format.BadOption, message)
		})
	}
	requireRefusal(t, readEvents(line, format.Options{}).err, format.Unusable, "give format=nginx")
}

func TestALineWithEndlessReadingsIsGivenUp(t *testing.T) {
	t.Parallel()
	out := readEvents(
		strings.Repeat("a ", 100_000),
		nginx(strings.Repeat("$http_x ", 50)+"$remote_addr $request $msec $status"),
	)
	require.Equal(t, rows("bad"), out.rows)
}

func FuzzLogFormat(f *testing.F) {
	f.Add("", combinedLine("GET /v/a%20b HTTP/1.1", 200))
	f.Add(
		`log_format a escape=json '$remote_addr "$request" ' "$status$msec"; # b`,
		`a "GET /v/\ud83d\ude00 HTTP/1.1" 2001.5`,
	)
	f.Add(
		`$remote_addr $time_local $request_method $host$uri$is_args$args $status;`,
		"a 01/Mar/2024:12:00:00 +0000 GET h/v/a?b 200",
	)
	f.Fuzz(func(t *testing.T, logFormat, line string) {
		d, err := format.NewEventDecoder(nginx(logFormat))
		if err != nil {
			requireRefusal(t, err, format.BadOption, "log_format=")
			return
		}
		if event, _ := d.Decode([]byte(line), noon()); event != nil {
			require.NoError(t, format.CheckID(string(event.User)))
			require.NoError(t, format.CheckID(string(event.Item)))
			require.False(t, event.Time.IsZero())
		}
	})
}

// FuzzLogLine writes a line as nginx would, whatever a client sent, and expects the play back.
func FuzzLogLine(f *testing.F) {
	f.Add(`a "b" \x22%41`, `Ann [01/Mar/2024:13:00:01 +0100] `, `" 200 "\`)
	f.Fuzz(func(t *testing.T, item, name, agent string) {
		escape := func(value string) (logged string) {
			var b strings.Builder
			for _, c := range []byte(value) {
				if c < ' ' || c > '~' || c == '"' || c == '\\' {
					fmt.Fprintf(&b, `\x%02X`, c)
				} else {
					b.WriteByte(c)
				}
			}
			return b.String()
		}
		if format.CheckID(item) != nil || len(name) > 100 {
			return
		}
		out := readEvents(fmt.Sprintf(`::1 - %s [01/Mar/2024:12:00:00 +0000] "GET /v/%s HTTP/1.1" 200 1 "-" "%s"`,
			escape(name), url.PathEscape(item), escape(agent)), nginx(""))
		require.Equal(t, rows("::1/"+item+"@0"), out.rows, out.messages)
	})
}
