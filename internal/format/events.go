package format

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"
	"time"
)

// Event is something that one user did with one item. Its bytes are valid only during the callback.
type Event struct {
	User, Item []byte
	ID         []byte    // empty if it has none
	Time       time.Time // in UTC; never zero
	Partial    bool      // it was a range request, answered with status 206

	Type     string // its own or the upload's, in lower case; "" if neither is given
	Value    float64
	HasValue bool
	// These are empty if it has none.
	Session, Order, ListID []byte
}

// ReadEvents streams the events of one file into sink, with errors as for ReadRatings.
// Events without a time share the instant at which the read starts.
func ReadEvents(r io.Reader, o Options, sink Sink[Event]) (Layout, error) {
	events, err := newEventKind(o)
	if err != nil {
		return emptyLayout(), err
	}

	layout, err := events.read(r, o, sink)
	if err == nil {
		err = events.settleUserAgent(&layout)
	}

	_, hasUser := layout.Columns["user"]
	if session, ok := layout.Columns["session"]; ok && !hasUser {
		layout.Columns["user"] = session
		delete(layout.Columns, "session")
	}
	return layout, err
}

// These index eventFields.
const (
	eventUser = iota
	eventItem
	eventTime
	eventID

	eventType
	eventValue
	eventSession
	eventOrder
	eventListID

	// These describe an HTTP request in an access log, and only decide whether it was a play. They stay last
	// because they are cut off the list unless the options say that the file may be a log.
	eventUserAgent
	eventStatus
	eventMethod

	numEventFields
)

// numOrdinaryEventFields is how many fields come before those of an HTTP request, of which eventUserAgent is the first.
const numOrdinaryEventFields = eventUserAgent

var eventFields = []field{
	eventUser: {
		name: "user", required: true, holds: holdsID, standIns: []int{eventSession, eventOrder},
		aliases: userAliases, fallbackAliases: userFallbacks, hints: personHints,
	},
	// aid is OTTO's article, but beside an item it is more likely an app or an account.
	eventItem: {
		name: "item", required: true, holds: holdsID, hints: itemHints,
		aliases: itemAliases, fallbackAliases: slices.Concat(itemFallbacks, []string{"aid"}),
		weakAliases: slices.Concat(weakItemAliases, []string{"aid"}),
	},
	eventTime: {
		name: "time", typed: true, holds: holdsTime, hints: timeHints,
		aliases: slices.Concat(timeAliases, []string{
			"playedat", "viewedat", "watchedat", "occurredat", "eventtimestamp", shipperTime, "播放时间",
		}),
		fallbackAliases: slices.Concat([]string{"timeiso8601", "timelocal"}, timeFallbacks),
	},
	// request_id and uuid are no aliases, because several events may share one and would then count as one.
	eventID: {name: "id", holds: holdsID, aliases: []string{"eventid", "playid", "事件id"}},

	eventType: {name: "type", lenient: true, holds: holdsEventType, aliases: []string{
		"eventtype", "behaviortype", "behaviourtype", "actiontype", "interactiontype", "eventname", "event",
		"behavior", "behaviour", "action", "interaction", "btag", "事件类型", "行为类型", "行为", //nolint:misspell // Files have either spelling.
	}},
	// A price, a quantity or an amount need not be the revenue, and a negative one would make the event negative.
	eventValue: {name: "value", lenient: true, aliases: []string{
		"eventvalue", "revenue", "itemrevenue", "linetotal", "productnetrevenue",
	}},
	// The names that are also the user's come first, since they decide who that is in a file without one.
	eventSession: {name: "session", lenient: true, holds: holdsID, hints: []string{"session"}, aliases: []string{
		"sessionid", "usersession", "visitid", "会话id",
	}},
	eventOrder: {name: "order", lenient: true, holds: holdsID, weakAliases: []string{"order", "invoice"}, aliases: []string{
		"orderid", "transactionid", "invoiceno", "invoiceid", "invoicenumber", "invoice", "orderno", "ordernumber",
		"basketid", "订单id", "订单号", "订单编号",
	}},
	eventListID: {name: "list_id", lenient: true},

	eventStatus: {name: "status", nameOnly: true, typed: true},
	eventMethod: {name: "method", nameOnly: true},
	eventUserAgent: {name: "user_agent", nameOnly: true, lenient: true, alwaysNamed: true, aliases: []string{
		"httpuseragent", "useragent.original", "requestuseragent", "csuseragent", "ua",
	}},
}

func (k *eventKind) decodeEvent(r *row, event *Event) {
	*event = Event{Type: k.defaultType}
	if r.export != nil {
		event.Type = cmp.Or(k.defaultType, r.export.eventType)
		r.ignored = r.lacksExportRecord(eventItem)
	}

	if k.plays != nil {
		event.Partial = k.plays.apply(r)
	}
	if k.robots != nil && !r.ignored {
		k.judgeUser(r)
	}
	if r.ignored || r.rejection != nil {
		return
	}

	if hasDetails(r) {
		k.decodeDetails(r, event)
	}

	if r.hasValue(eventUser) {
		event.User = r.id(eventUser)
	} else {
		event.User = k.decodeMissingUser(r, event)
	}
	event.Item = r.id(eventItem)
	event.Time = k.decodeTime(r)
	if r.hasValue(eventID) {
		event.ID = r.id(eventID)
	}

	if event.Time.After(k.latestAllowed) {
		k.rejectIfInFuture(r, event.Time)
	}
}

// maxClockSkew is how far a sender's clock may run ahead of ours.
const maxClockSkew = 5 * time.Minute

// An eventKind is the kind for events. Unlike the other kinds it is made for each read, because it depends on the
// options and on the clock.
type eventKind struct {
	kind[Event]
	plays *playFilter // nil unless the rows are HTTP requests
	log   *nginxLog   // nil unless format=nginx
	// robots is nil unless the rows are HTTP requests, or ignoresRobots is set.
	robots        *robotJudge
	ignoresRobots bool
	usersSeen     int

	now           func() time.Time
	defaultTime   time.Time // of an event without one
	latestAllowed time.Time // as of the last look at the clock

	// A log repeats the same second many times over, so the last time that was parsed is memoized.
	lastTimeText []byte
	lastTime     time.Time

	defaultType string            // the parsed type=
	types       map[string]string // memoizes ParseEventType
	userBuffer  []byte            // backs the user of an event whose row names none
}

func newEventKind(o Options) (*eventKind, error) {
	if err := checkLogOptions(o); err != nil {
		return nil, err
	}

	k := &eventKind{now: o.Now}
	if k.now == nil {
		k.now = time.Now
	}
	k.defaultTime = k.now().UTC()
	k.latestAllowed = k.defaultTime.Add(maxClockSkew)

	if o.Type != "" {
		var err error
		k.defaultType, err = ParseEventType(o.Type)
		if err != nil {
			return nil, badOption("invalid_type", "type= cannot be used: %v", err)
		}
	}

	// An ordinary file's "status" column may mean anything, so it must not be taken for an HTTP status.
	mayBeLog := o.Columns != "" || o.Format != ""
	fields := eventFields[:numOrdinaryEventFields]
	if mayBeLog {
		fields = eventFields
	} else if o.IgnoreRobots {
		fields = eventFields[:eventStatus]
	}

	k.ignoresRobots = o.IgnoreRobots
	if o.IgnoreRobots || o.ItemPattern != "" {
		k.robots = &robotJudge{}
	}

	k.kind = kind[Event]{
		schema: schema{
			fields:              fields,
			smallNumbersAreUnix: true,
			openText:            k.openLogOrText,
			itemLines:           &itemLineFields{user: eventUser, item: eventItem, order: eventOrder},
			ownID:               eventID,
			worthNoting:         eventTime,
			exports:             eventExports,
			noteOnLayout:        k.noteOnLayout,
		},
		decode: k.decodeEvent,
	}

	if mayBeLog {
		if err := k.configureLog(o); err != nil {
			return nil, err
		}
	}
	return k, nil
}

// configureLog prepares for reading an access log, as far as the options say that the file is one.
func (k *eventKind) configureLog(o Options) error {
	k.schema.findsRequired = o.Format == formatNginx

	chosen, err := k.schema.parseColumns(o.Columns)
	if err != nil {
		return err
	}

	if o.Format == formatNginx {
		k.log, err = newNginxLog(o, chosen.choices)
		if err != nil {
			return err
		}
	}

	if o.ItemPattern == "" && len(chosenRequestFields(chosen.choices)) == 0 {
		return nil
	}
	k.schema.allowInvalidUTF8 = true
	k.plays, err = newPlayFilter(o.ItemPattern, chosen.choices)
	return err
}

// openLogOrText opens an nginx log if the options say so.
func (k *eventKind) openLogOrText(lines *lineReader, rs *readState) (source, error) {
	if k.log != nil {
		return &nginxSource{log: k.log, lines: lines}, nil
	}
	return openText(lines, rs)
}

// judgeUser marks a robot's row as ignored, or else as odd.
func (k *eventKind) judgeUser(r *row) {
	// A note needs only a sample of a long log, which spares it a tenth of its time.
	const allJudged, oneIn = 10_000, 16

	k.usersSeen++
	isSkipped := !k.ignoresRobots && k.usersSeen > allJudged && k.usersSeen%oneIn != 0
	if isSkipped || !r.hasValue(eventUserAgent) {
		return
	}

	if name := k.robots.identify(r.cells[eventUserAgent].text); name != nil {
		r.ignored = k.ignoresRobots
		r.markOdd(oddRobot, eventUserAgent, name)
	}
}

// settleUserAgent refuses a file in which ignore_robots= had no user agent to go by. Without that option, the agent has
// had no say in what is stored, and so is listed among the columns that were not read.
func (k *eventKind) settleUserAgent(layout *Layout) error {
	name := eventFields[eventUserAgent].name
	label, hasAgent := layout.Columns[name]

	switch {
	case k.ignoresRobots && !hasAgent && len(layout.Columns) > 0:
		return unusable("missing_column", 0, "ignore_robots=true goes by the user agent, but the file has no column or key "+
			"such as http_user_agent; name it in columns= as user_agent, or leave ignore_robots out")
	case !k.ignoresRobots && hasAgent:
		delete(layout.Columns, name)
		layout.IgnoredColumns = AppendIgnored(layout.IgnoredColumns, label)
	}
	return nil
}

func (k *eventKind) noteOnLayout(layout Layout, rs *readState) {
	if rs.records > 0 {
		noteUntypedOrders(layout, rs)
	} else if k.plays != nil && k.plays.unmatched != "" {
		rs.note("No request matches item_pattern=. The first that could be a play is for %s.", quote(k.plays.unmatched))
	}
}

// noteUntypedOrders points out orders and baskets that have been read as views.
func noteUntypedOrders(layout Layout, rs *readState) {
	_, hasOrder := layout.Columns["order"]
	_, hasType := layout.Columns["type"]

	if (hasOrder || rs.Layout == layoutBaskets) && !hasType && rs.Type == "" && rs.export == nil {
		rs.note("The events are in orders but have no type, so they are views. If they are purchases, upload them with type=purchase.")
	}
}

// isWorthMemoizing reports whether to keep a time's text for the next row. Unix seconds are quicker to parse again. And the
// meaning of eight digits changes once the file is known to have a header.
func isWorthMemoizing(text []byte) bool {
	switch {
	case len(text) > len("1700000000"):
		return true
	case len(text) <= len("20240301"):
		return false
	default:
		return !isDigit(text[2]) || !isDigit(text[4]) // It is a date, such as 01/03/2024 or 2024-03-01.
	}
}

func (k *eventKind) decodeTime(r *row) time.Time {
	r.dropUnreadableFallback(eventTime, checkTimeCell)
	if !r.has(eventTime) {
		return k.defaultTime
	}

	text := r.trimmed(eventTime)
	if len(text) == 0 {
		r.reject("time",
			"the time is empty; give one such as 2024-03-01T12:00:00Z, or leave out the column or key to mean now")
		return time.Time{}
	}

	isMemoized := isWorthMemoizing(text)
	if isMemoized && bytes.Equal(text, k.lastTimeText) {
		return k.lastTime
	}

	t, err := r.times.parse(text)
	if err != nil {
		r.check(eventTime, err)
		return time.Time{}
	}
	if t.IsZero() {
		r.reject("time", fmt.Sprintf("%s is what programs write for a time that was never set; "+
			"give the event's time, or leave out the column or key to mean now", quote(text)))
		return time.Time{}
	}

	if isMemoized {
		k.lastTimeText = append(k.lastTimeText[:0], text...)
		k.lastTime = t
	}
	return t
}

// rejectIfInFuture judges a time that is past latestAllowed. The clock may have moved on during a long upload, so
// it is read again first. Reading it for every row would be slow.
func (k *eventKind) rejectIfInFuture(r *row, t time.Time) {
	k.latestAllowed = k.now().Add(maxClockSkew)
	if t.After(k.latestAllowed) {
		r.reject("time", fmt.Sprintf("the time %s is more than five minutes ahead of the server's clock; "+
			"correct the sender's clock, or give timezone= or time_format= if it was misread", t.Format(time.RFC3339)))
	}
}
