package format_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/format"
)

// shippers have LINE where each puts a line, as a JSON string. Their own times are a minute after noon.
var shippers = map[string]string{
	"Filebeat":      `{"@timestamp":"2024-03-01T12:01:00.000Z","log":{"offset":1},"message":LINE,"agent":{"type":"filebeat"}}`,
	"Logstash":      `{"@timestamp":"2024-03-01T12:01:00Z","event":{"original":LINE},"message":LINE}`,
	"Fluent Bit":    `{"date":1709294460.0,"log":LINE}`,
	"Vector":        `{"file":"/a.log","message":LINE,"source_type":"file","timestamp":"2024-03-01T12:01:00Z"}`,
	"Docker":        `{"log":LINE,"stream":"stdout","time":"2024-03-01T12:01:00Z"}`,
	"Kafka Connect": `{"schema":{"type":"string"},"payload":LINE}`,
}

func ship(t *testing.T, envelope, line string) string {
	t.Helper()

	quoted, err := json.Marshal(line)
	require.NoError(t, err)
	return strings.ReplaceAll(envelope, "LINE", string(quoted))
}

// readEitherWay reads a message as a file and as one of a topic, which must come to the same.
func readEitherWay(t *testing.T, message string, o format.Options) string {
	t.Helper()

	out := readEvents(message+"\n", o)
	require.NoError(t, out.err)
	require.Len(t, out.rows, 1)
	require.Equal(t, out.rows[0], decodeMessage(t, message, o), out.messages)
	return out.rows[0]
}

func decodeMessage(t *testing.T, message string, o format.Options) string {
	t.Helper()

	o.Now = noon
	decoder, err := format.NewEventDecoder(o)
	require.NoError(t, err)

	switch event, bad := decoder.Decode([]byte(message), noon()); {
	case bad != nil:
		return strings.TrimSpace("bad " + bad.Column)
	case event == nil:
		return "ignored"
	default:
		return describeEvent(event)
	}
}

func logLine(agent string) string {
	return `10.0.0.1 - - [01/Mar/2024:12:00:01 +0000] "GET /v/cats HTTP/1.1" 200 5 "-" "` + agent + `"`
}

var videoLog = format.Options{Format: "nginx", ItemPattern: `^/v/(\w+)`}

func TestShippersEnvelopes(t *testing.T) {
	t.Parallel()
	const event = `{"user":"u","item":"a","time":1709294401}`

	for name, envelope := range shippers {
		t.Run(name, func(t *testing.T) {
			t.Parallel()

			assert.Equal(t, "10.0.0.1/cats@1", readEitherWay(t, ship(t, envelope, logLine("curl")+"\n"), videoLog))
			assert.Equal(t, "u/a@1", readEitherWay(t, ship(t, envelope, event), format.Options{}))
			assert.Equal(t, "bad", readEitherWay(t, ship(t, envelope, "nginx has started"), videoLog))

			inDocker := ship(t, envelope, ship(t, shippers["Docker"], logLine("curl")))
			assert.Equal(t, "10.0.0.1/cats@1", readEitherWay(t, inDocker, videoLog))

			jsonLog := ship(t, envelope, `{"ip":"u","uri":"/v/cats","msec":"1709294401.000"}`)
			byColumns := format.Options{Columns: "user:ip,item:uri,time:msec", ItemPattern: videoLog.ItemPattern}
			assert.Equal(t, "u/cats@1", readEitherWay(t, jsonLog, byColumns))
		})
	}

	for name, c := range map[string]struct{ message, want string }{
		"Connect's struct":        {`{"schema":{"type":"struct"},"payload":` + event + `}`, "u/a@1"},
		"Filebeat's json":         {`{"@timestamp":"2024-03-01T12:01:00Z","message":"","json":` + event + `}`, "u/a@1"},
		"only the shipper's time": {ship(t, shippers["Filebeat"], `{"user":"u","item":"a"}`), "u/a@60"},
		"beside @timestamp":       {`{"@timestamp":"2024-03-01T12:01:00Z",` + event[1:], "u/a@1"},
		"@timestamp alone":        {`{"@timestamp":"2024-03-01T12:01:00Z","user":"u","item":"a"}`, "u/a@60"},
		"beside Fluent Bit's":     {`{"date":1709294460.5,` + event[1:], "u/a@1"},
		"beside Vector's":         {`{"item":"a","source_type":"file","time":1709294401,"timestamp":"2024-03-01T12:01:00Z","user":"u"}`, "u/a@1"},
		"two times of its own":    {`{"timestamp":1709294460,` + event[1:], "bad time"},
		"an event with a message": {`{"user":"v","item":"b","message":` + ship(t, "LINE", event) + `}`, "v/b@0"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			assert.Equal(t, c.want, readEitherWay(t, c.message, format.Options{}))
		})
	}

	layout := readEvents(ship(t, shippers["Vector"], `{"user":"u","item":"a","page":2}`), format.Options{}).layout
	assert.Equal(t, map[string]string{"user": "user", "item": "item", "time": "timestamp"}, layout.Columns)
	assert.Equal(t, []string{"page"}, layout.IgnoredColumns)
}

func TestMessagesOfATopic(t *testing.T) {
	t.Parallel()
	const framing = "\x00\x00\x00\x00\x0a"
	byPath := format.Options{Columns: "user:u,item:e.i"}

	assert.Equal(t, "u/a@0", decodeMessage(t, framing+`{"user":"u","item":"a"}`, format.Options{}))
	assert.Equal(t, "10.0.0.1/cats@1", decodeMessage(t, framing+ship(t, shippers["Vector"], logLine("-")), videoLog))
	assert.Equal(t, "bad", decodeMessage(t, framing+"\x02u\x02a", format.Options{}))
	assert.Equal(t, "1/2@0", decodeMessage(t, `{"u":1,"e":[{"i":2}]}`, byPath))
	assert.Equal(t, "bad", decodeMessage(t, `{"u":1,"e":[{"i":2},{"i":3}]}`, byPath))
}

func TestTheStockMainFormat(t *testing.T) {
	t.Parallel()
	file := logLine("curl") + ` "192.0.2.9"` + "\n" + logLine("curl") + "\n" + logLine("curl") + ` "192.0.2.8, 10.0.0.2"` + "\n"

	out := readEvents(file, videoLog)
	assert.Equal(t, rows("10.0.0.1/cats@1", "10.0.0.1/cats@1", "10.0.0.1/cats@1"), out.rows)
	require.Len(t, out.notes, 1)
	assert.Contains(t, out.notes[0], "user_field=http_x_forwarded_for")

	forwarded := videoLog
	forwarded.UserField = "http_x_forwarded_for"
	assert.Equal(t, rows("192.0.2.9/cats@1", "bad", "192.0.2.8, 10.0.0.2/cats@1"), readEvents(file, forwarded).rows)

	unmatched := readEvents(file, format.Options{Format: "nginx", ItemPattern: `^/videos/(\w+)`})
	assert.Equal(t, []string{`No request matches item_pattern=. The first that could be a play is for "/v/cats".`}, unmatched.notes)
}

func TestRobots(t *testing.T) {
	t.Parallel()
	ignoring := videoLog
	ignoring.IgnoreRobots = true

	for agent, isRobot := range map[string]bool{
		"Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)":                           true,
		"Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; GPTBot/1.2; +https://example.com/b)": true,
		"Baiduspider":             true,
		"facebookexternalhit/1.1": true,
		"Mozilla/5.0 (Linux; Android 9; CUBOT P30 Build/PPR1) AppleWebKit/537.36 Chrome/90.0 Mobile Safari/537.36": false,
		"VLC/3.0.18 LibVLC/3.0.18": false,
		"okhttp/4.9":               false,
		"-":                        false,
	} {
		t.Run(agent, func(t *testing.T) {
			t.Parallel()

			assert.Equal(t, isRobot, readEitherWay(t, logLine(agent), ignoring) == "ignored")

			kept := readEvents(logLine(agent), videoLog)
			assert.Equal(t, rows("10.0.0.1/cats@1"), kept.rows)
			assert.Equal(t, isRobot, strings.Contains(strings.Join(kept.notes, ""), "ignore_robots=true"))
		})
	}

	const table = "user,item,http_user_agent\nu,a,bingbot/2.0\nv,b,Mozilla/5.0\n"
	runKindCases(t, readEvents, []readCase{
		{name: "a table", file: table, options: format.Options{IgnoreRobots: true}, want: rows("ignored", "v/b@0")},
		{name: "left out of columns", file: table, options: format.Options{IgnoreRobots: true, Columns: "user:user,item:item"}, want: rows("ignored", "v/b@0")},
		{name: "named", file: "u,a,bingbot/2.0\n", options: format.Options{IgnoreRobots: true, Columns: "user:1,item:2,user_agent:3"}, want: rows("ignored")},
	})

	assert.ErrorContains(t, readEvents("user,item\nu,a\n", format.Options{IgnoreRobots: true}).err, "user agent")

	withoutAgent := ignoring
	withoutAgent.LogFormat = `$remote_addr $msec "$request" $status`
	assert.ErrorContains(t, readEvents("", withoutAgent).err, "http_user_agent")
}
