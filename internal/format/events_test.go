package format_test

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/format"
)

// noon is the clock of these tests: Unix time 1709294400.
func noon() time.Time { return time.Date(2024, time.March, 1, 12, 0, 0, 0, time.UTC) }

// describeEvent writes an event as "user/item@time#id partial", with the time in seconds from noon, and then its details.
func describeEvent(e *format.Event) string {
	text := fmt.Sprintf("%s/%s@%v", e.User, e.Item, e.Time.Sub(noon()).Seconds())
	if e.Time.Year() == 1970 {
		text = fmt.Sprintf("%s/%s@unix %d", e.User, e.Item, e.Time.Unix())
	}
	if len(e.ID) > 0 {
		text += "#" + string(e.ID)
	}
	if e.Partial {
		text += " partial"
	}
	return text + describeDetails(e)
}

func readEventsFrom(r io.Reader, o format.Options) outcome {
	var out outcome
	if o.Now == nil {
		o.Now = noon
	}
	out.layout, out.err = format.ReadEvents(r, o, format.Sink[format.Event]{
		Record: func(_ int, e *format.Event) error {
			out.rows = append(out.rows, describeEvent(e))
			return nil
		},
		Bad: func(e format.RowError) error {
			out.rows = append(out.rows, strings.TrimSpace("bad "+e.Column))
			out.messages = append(out.messages, e.Message)
			return nil
		},
		Ignored: func() { out.rows = append(out.rows, "ignored") },
		Note:    func(note string) { out.notes = append(out.notes, note) },
	})
	return out
}

func readEvents(file string, o format.Options) outcome {
	return readEventsFrom(iotest.HalfReader(strings.NewReader(file)), o)
}

func TestEvents(t *testing.T) {
	t.Parallel()
	runKindCases(t, readEvents, []readCase{
		{name: "pairs are dated now", file: "ann,cats\nbob,dogs\n", want: rows("ann/cats@0", "bob/dogs@0")},
		{
			name: "by position",
			file: "ann,cats,1709294399.5,e1\nbob,dogs,1709294390000,\n",
			want: rows("ann/cats@-0.5#e1", "bob/dogs@-10"),
		},
		{
			name: "aliases",
			file: "Event ID;Video_ID;viewer;played_at\n7;cats;ann;2024-03-01 11:59\n",
			want: rows("ann/cats@-60#7"),
		},
		{name: "id is the event's", file: "id,user_id,item_id\n1,ann,cats\n", want: rows("ann/cats@0#1")},
		{
			name: "a status counts only if named",
			file: "user,item,status,request_id\n-,cats,paused,r\n",
			want: rows("-/cats@0"),
		},
		{name: "an empty time", file: "user,item,time\nann,cats,\n", want: rows("bad time")},
		{name: "a time never set", file: `{"user":"a","item":"b","time":"0001-01-01T00:00:00Z"}`, want: rows("bad time")},
		{name: "five minutes ahead at most", file: "a,b,1709294700\na,b,1709294701\n", want: rows("a/b@300", "bad time")},
		{
			name: "small times without a header",
			file: "a,b,45000\na,c,45001\n",
			want: rows("a/b@unix 45000", "a/c@unix 45001"),
		},
		{
			name: "eight digits without a header", file: "a,b,20240301\n", want: rows("a/b@unix 20240301"),
			options: format.Options{Columns: "user:1,item:2,time:3"},
		},
		{name: "eight digits under a header", file: "user,item,date\na,b,20240301\n", want: rows("bad time")},
		{
			name: "JSON",
			file: `[{"user":1,"item":"b","time":0,"id":null},{"user":1,"item":"b","time":20240301,"id":9},{"user":1,"item":"b"},` +
				`{"user":1,"item":"b","time":null},{"user":1,"id":"b"}]`,
			want: rows("1/b@unix 0", "1/b@unix 20240301#9", "1/b@0", "bad time", "bad item"),
		},
		{
			name:    "a JSON log",
			options: format.Options{Columns: "user:uid,item:uri,time:t,status:s,method:m,id:r", ItemPattern: `^/v/([^?]*)`},
			file: `{"uid":"ann","uri":"/v/a%20b%2541?x","t":"01/Mar/2024:13:00:01 +0100","s":"206","m":"GET","r":"r1","ua":"` + "\xff" + `"}
{"uid":"ann","uri":"/v/c","t":"2024-03-01T12:00:02+00:00","s":304,"m":"GET","r":"-"}
{"uid":"","uri":"/v/c","t":"1709294400.000","s":200,"m":"GET"}
{"uid":"-","uri":"/v/c","t":"1709294400.000","s":200,"m":"GET"}
{"uid":"ann","uri":"/v/c","t":"1709294400.000","s":404,"m":"GET"}
{"uid":"ann","uri":"/v/c","t":"1709294400.000","s":200,"m":"POST"}
{"uid":"ann","uri":"/about","t":"1709294400.000","s":200,"m":"GET"}
{"uid":"ann","uri":"\u0016\u0000` + "\xfc" + `","t":"1709294400.000","s":400,"m":""}
{"uid":"ann","uri":"/v/` + "\xfc" + `","t":"1709294400.000","s":200,"m":"GET"}
{"uid":"ann","uri":"/v/c","t":"1709294400.000","s":"fine","m":"GET"}
{"uid":"ann","uri":"/v/c","t":"1709294400.000","m":"GET"}`,
			want: rows(
				"ann/a b%41@1#r1 partial",
				"ann/c@2",
				"ignored",
				"ignored",
				"ignored",
				"ignored",
				"ignored",
				"ignored",
				"bad item",
				"bad status",
				"bad status",
			),
		},
		{
			name:    "a CSV log with request lines",
			options: format.Options{Columns: "user:ip,item:request", ItemPattern: `[?&]v=([^&]+)`},
			file:    "ip,request\n::1,GET /watch?v=cats HTTP/1.1\n::1,POST /watch?v=cats HTTP/1.1\n",
			want:    rows("::1/cats@0", "ignored"),
		},
		{
			name:    "a status without a pattern",
			options: format.Options{Columns: "user:1,item:2,status:3"},
			file:    "a,b%20,200\na,b,500\n",
			want:    rows("a/b%20@0", "ignored"),
		},
	})
}

func TestTheClockIsReadAgainDuringALongUpload(t *testing.T) {
	t.Parallel()
	now := noon().Add(-time.Hour)
	advance := func() time.Time {
		now = now.Add(time.Hour)
		return now
	}

	out := readEvents("a,b,1709298000\n", format.Options{Now: advance})
	require.Equal(t, rows("a/b@3600"), out.rows, out.messages)
}

func TestEventDecoder(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		options  format.Options
		messages [][2]string
	}{
		"JSON": {format.Options{Limits: format.Limits{LineBytes: 200, Nesting: 2}}, [][2]string{
			{`{"user":"ann","video_id":7,"time":1709294401,"id":"e"}` + "\r\n", "ann/7@1#e"},
			{"\ufeff{\n\"user\": \"bob\",\n\"item\": \"b\"\n}", "bob/b@-60"},
			{`{"user":"ann","item":"b","time":20240301}`, "ann/b@unix 20240301"},
			{`{"user":"ann","item":"b","time":1809294400}`, "five minutes ahead"},
			{`{"user":"ann","item":"` + "\xff" + `"}`, "not valid UTF-8"},
			{`{"user":"ann"}`, "no key for the item"},
			{`{"user":"ann",`, "not valid JSON"},
			{`{"user":"a","item":"b"}{}`, "more follows"},
			{`[{"user":"a"}]`, "not a JSON object"},
			{`{"user":"a","item":"b","x":[[[1]]]}`, "nested deeper"},
			{strings.Repeat("x", 201), "longer than the limit"},
			{"", "ignored"},
			{`{"user":"a","item":"b"}`, "a/b@-60"},
		}},
		"GBK": {format.Options{Encoding: "gbk"}, [][2]string{
			{"{\"user\":\"a\",\"item\":\"\xff\"}", "not valid in the encoding"},
			{"{\"user\":\"a\",\"item\":\"\xc3\xa8\"}", "a/猫@-60"},
		}},
		"nginx": {nginx(""), [][2]string{
			{combinedLine("GET /v/cats HTTP/1.1", 206), "10.0.0.1/cats@1 partial"},
			{combinedLine("GET /v/cats HTTP/1.1", 404), "ignored"},
			{strings.Repeat(combinedLine("GET /v/cats HTTP/1.1", 200), 2), "several lines"},
			{"hello", "log_format="},
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c.options.Now = noon
			d, err := format.NewEventDecoder(c.options)
			require.NoError(t, err)

			// One decoder reads them all, so that nothing may be left over from one message to the next.
			for _, m := range c.messages {
				message, want := m[0], m[1]
				event, bad := d.Decode([]byte(message), noon().Add(-time.Minute))
				switch {
				case bad != nil:
					assert.Contains(t, bad.Message, want, message)
					assert.Nil(t, event)
				case event != nil:
					assert.Equal(t, want, describeEvent(event), message)
				default:
					assert.Equal(t, "ignored", want, message)
				}
			}
		})
	}
}

func TestEventDecoderRefusesBadOptions(t *testing.T) {
	t.Parallel()
	for name, o := range map[string]format.Options{
		"columns by position":     {Columns: "user:1,item:2"},
		"a log without a pattern": {Format: "nginx"},
		"unknown encoding":        {Encoding: "klingon"},
		"unknown zone":            {Timezone: "Mars"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, err := format.NewEventDecoder(o)
			requireRefusal(t, err, format.BadOption, "=")
		})
	}
}

func requireRefusal(t *testing.T, err error, kind format.ErrorKind, message string) {
	t.Helper()
	var refusal *format.Error
	require.ErrorAs(t, err, &refusal, message)
	require.Equal(t, kind, refusal.Kind, refusal.Message)
	require.Contains(t, refusal.Message, message)
}

func BenchmarkEvents(b *testing.B) {
	for _, c := range []readCase{
		{name: "json", file: `{"user":"u123","item":"v456","time":1709294400}` + "\n"},
		{name: "csv", file: "u123,v456,1709294400\n"},
		{name: "nginx", file: combinedLine("GET /v/cats?from=home HTTP/1.1", 200), options: nginx("")},
	} {
		for _, lines := range []int{1, 100_000} {
			b.Run(fmt.Sprint(c.name, "/lines=", lines), func(b *testing.B) {
				file := strings.Repeat(c.file, lines)
				b.ReportAllocs()
				for b.Loop() {
					_, err := format.ReadEvents(strings.NewReader(file), c.options, format.Sink[format.Event]{
						Record: func(int, *format.Event) error { return nil },
						Bad:    func(e format.RowError) error { return fmt.Errorf("bad row: %v", e) },
					})
					require.NoError(b, err)
				}
			})
		}
		if c.name == "csv" {
			continue
		}
		b.Run(c.name+"/message", func(b *testing.B) {
			d, err := format.NewEventDecoder(c.options)
			require.NoError(b, err)
			message := []byte(c.file)
			b.ReportAllocs()
			for b.Loop() {
				if event, bad := d.Decode(message, noon()); event == nil {
					b.Fatal(cmp.Or(bad, &format.RowError{Message: "ignored"}))
				}
			}
		})
	}
}
