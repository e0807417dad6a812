package format

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // timezone= must work where the system has no zone files
)

// A time must lie between these Unix seconds, because RFC 3339 can write no other years.
const (
	startOfYear1     = -62135596800
	startOfYear10000 = 253402300800
)

// maxTimeBytes is the length past which a text is not worth trying against every layout.
const maxTimeBytes = 100

// A timeParser reads the times of one file.
type timeParser struct {
	format string         // time_format=, as given
	zone   *time.Location // timezone=, for times that name no zone

	allowsUnix bool
	layouts    []timeLayout
	lastLayout int // the index of the one that fitted last, which is tried first

	// nativeDates says that the file format has a type for dates, as xlsx and Parquet do. The source writes such
	// cells in a standard way, to which time_format= does not apply.
	nativeDates bool
	// eightDigitsAreUnix says that 20240301 is Unix seconds. Otherwise it is refused, since it could be a date.
	eightDigitsAreUnix bool

	dayOrder
}

func newTimeParser(format, timezone string) (*timeParser, error) {
	zone, err := parseZone(timezone)
	if err != nil {
		return nil, err
	}

	p := &timeParser{format: format, zone: zone}
	switch format {
	case "":
		p.allowsUnix = true
		p.layouts = defaultLayouts
	case "unix", "unix_ms":
		p.allowsUnix = true
	default:
		layout, err := parseTimeFormat(format)
		if err != nil {
			return nil, err
		}
		p.layouts = []timeLayout{layout}
		p.dayOrder = newDayOrder(format)
	}
	return p, nil
}

// ParseTime reads a time as an upload without time_format= and timezone= would.
func ParseTime(text string) (time.Time, error) {
	p := timeParser{zone: time.UTC, allowsUnix: true, layouts: defaultLayouts, eightDigitsAreUnix: true}

	return p.parse([]byte(text))
}

// parseZone parses timezone=, which is an offset or a name. "" is UTC.
func parseZone(name string) (*time.Location, error) {
	// The + of an offset arrives as a space unless the URL escapes it.
	if offset, err := time.Parse("-07:00", strings.Replace(name, " ", "+", 1)); err == nil {
		_, seconds := offset.Zone()
		return time.FixedZone(name, seconds), nil
	}

	zone, err := time.LoadLocation(name)
	if err != nil || zone == time.Local {
		return nil, badOption("invalid_timezone",
			"timezone=%s is unknown; give a name such as Asia/Shanghai or an offset such as -05:00", quote(name))
	}
	return zone, nil
}

// parse returns the time in a cell, in UTC.
func (p *timeParser) parse(text []byte) (time.Time, error) {
	// Ten digits are the commonest spelling, and need none of the checks below.
	if len(text) == len("1700000000") && p.allowsUnix && p.format != "unix_ms" {
		if seconds, ok := parseDigits(text); ok {
			return time.Unix(seconds, 0).UTC(), nil
		}
	}

	var t time.Time
	var isUnix bool
	if p.allowsUnix {
		t, isUnix = p.parseUnix(text)
	}

	if !isUnix {
		var err error
		t, err = p.parseDate(text)
		if err != nil {
			return time.Time{}, err
		}
	} else if p.mustRefuseCompactDate(text) && compactDate.Match(text) {
		return time.Time{}, fmt.Errorf("%s could be a date or a Unix time; say which with time_format=unix, "+
			"time_format=unix_ms or a pattern such as time_format=%%Y%%m%%d or time_format=%%Y%%m%%d%%H%%M", quote(text))
	}

	if t.Unix() < startOfYear1 || t.Unix() >= startOfYear10000 {
		return time.Time{}, fmt.Errorf("the time %s is outside the years 1 to 9999; "+
			"give Unix seconds or milliseconds, or a date", quote(text))
	}
	return t.UTC(), nil
}

// compactDate matches 20240301, 202403011200 and 20240301120000, which as Unix times lie in 1970, 1976 and 2611.
var compactDate = regexp.MustCompile(
	`^(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])(([01]\d|2[0-3])[0-5]\d|\d{6})?$`)

// mustRefuseCompactDate reports whether a number of this length is ambiguous if it matches compactDate.
// Ordinary Unix times have 10 or 13 digits, and so are spared the regular expression.
func (p *timeParser) mustRefuseCompactDate(text []byte) bool {
	switch len(text) {
	case 8:
		return p.format == "" && !p.eightDigitsAreUnix
	case 12, 14:
		return p.format == ""
	default:
		return false
	}
}

// parseUnix reads Unix seconds or milliseconds. It works on the digits, because a float64 would blur the fraction.
func (p *timeParser) parseUnix(text []byte) (time.Time, bool) {
	const (
		// Without time_format=, a number from here on is milliseconds. As seconds it would be past the year 5000.
		minMilliseconds = 1e11
		// The whole part saturates here, far out of range, so that it cannot overflow.
		maxWhole = 1e17
	)
	digits, negative := bytes.CutPrefix(text, []byte("-"))

	if p.format == "" && (len(text) == 16 || len(text) == 19) && !negative {
		if t, ok := parseFineUnix(text); ok {
			return t, true
		}
	}

	var whole int64
	i := 0
	for ; i < len(digits) && isDigit(digits[i]); i++ {
		whole = min(whole*10+int64(digits[i]-'0'), maxWhole)
	}
	if i == 0 {
		return time.Time{}, false
	}

	var billionths int64
	if i < len(digits) && digits[i] == '.' {
		placeValue := int64(1e8)
		for i++; i < len(digits) && isDigit(digits[i]); i++ {
			billionths += placeValue * int64(digits[i]-'0')
			placeValue /= 10
		}
	}
	if i < len(digits) && (digits[i] == 'e' || digits[i] == 'E') {
		return p.parseScientificUnix(text)
	}
	if i < len(digits) {
		return time.Time{}, false
	}

	seconds, nanoseconds := whole, billionths
	if p.format == "unix_ms" || (p.format == "" && whole >= minMilliseconds) {
		seconds = whole / 1000
		nanoseconds = whole%1000*1e6 + billionths/1000
	}
	if negative {
		return time.Unix(-seconds, -nanoseconds), true
	}
	return time.Unix(seconds, nanoseconds), true
}

// parseFineUnix reads the 16 digits of Unix microseconds, which GA4 writes, or the 19 of nanoseconds, which pandas does.
// It takes only the years 2001 to 2096, since any other number of that length is more likely an ID.
func parseFineUnix(text []byte) (time.Time, bool) {
	if text[0] < '1' || text[0] > '3' {
		return time.Time{}, false
	}

	v, ok := parseDigits(text)
	if !ok {
		return time.Time{}, false
	}

	if len(text) == 16 {
		return time.UnixMicro(v), true
	}
	return time.Unix(0, v), true
}

// parseDigits reads a number of nothing but digits, which the caller knows to fit.
func parseDigits(text []byte) (v int64, ok bool) {
	for _, c := range text {
		if !isDigit(c) {
			return 0, false
		}
		v = v*10 + int64(c-'0')
	}
	return v, true
}

// parseScientificUnix reads the likes of 1.7e9, which is how many JSON writers spell a floating-point time.
func (p *timeParser) parseScientificUnix(text []byte) (time.Time, bool) {
	v, err := parseNumber(text)
	if err != nil {
		return time.Time{}, false
	}

	var buffer [32]byte
	return p.parseUnix(strconv.AppendFloat(buffer[:0], v, 'f', -1, 64))
}

// parseDate reads a time that is not a Unix time.
func (p *timeParser) parseDate(text []byte) (time.Time, error) {
	if p.format == "" && isDayMonthDate(text) {
		return time.Time{}, dayOrderError(text)
	}

	if t, ok := p.tryLayouts(text); ok {
		p.observeFit(t)
		return t, nil
	}
	if p.nativeDates {
		for _, layout := range []string{time.RFC3339, time.DateTime, time.DateOnly} {
			if t, err := time.ParseInLocation(layout, string(text), p.zone); err == nil {
				return t, nil
			}
		}
	}

	if p.format != "" {
		p.observeMisfit(text)
		return time.Time{}, fmt.Errorf("%s does not fit time_format=%s; correct one or the other",
			quote(text), quote(p.format))
	}
	return time.Time{}, fmt.Errorf("%s is not a time in a known spelling; give Unix seconds or one such as "+
		"2024-03-01T12:00:00Z, or describe it with a pattern such as time_format=%%d/%%m/%%Y", quote(text))
}

// tryLayouts starts with the layout that fitted last, since a file mostly keeps to one.
func (p *timeParser) tryLayouts(text []byte) (time.Time, bool) {
	if len(text) > maxTimeBytes || !hasDigit(text) {
		return time.Time{}, false
	}

	for tried := range p.layouts {
		i := (p.lastLayout + tried) % len(p.layouts)
		if t, err := p.layouts[i].parse(text, p.zone); err == nil {
			p.lastLayout = i
			return t, true
		}
	}
	return time.Time{}, false
}

// A timeLayout is a layout of the time package, with what it takes to work around two of that package's habits.
type timeLayout struct {
	layout string
	// impliesUTC says that the layout has a literal UTC, GMT or Z, which the time package takes for mere text.
	impliesUTC bool
	// masksUnderscores says that the layout has underscoreMask for each underscore, and so must the text.
	masksUnderscores bool
}

// underscoreMask stands in for a pattern's underscores. Otherwise _%d would become _2, which is a padded day to Go.
const underscoreMask = "\x1f"

func newTimeLayout(layout string) timeLayout {
	impliesUTC := strings.Contains(layout, "UTC") || strings.Contains(layout, "GMT") ||
		strings.HasSuffix(layout, "Z") || strings.HasSuffix(layout, "z")
	return timeLayout{layout: layout, impliesUTC: impliesUTC}
}

func (l timeLayout) parse(text []byte, zone *time.Location) (time.Time, error) {
	if l.masksUnderscores {
		text = bytes.ReplaceAll(text, []byte("_"), []byte(underscoreMask))
	}
	if l.impliesUTC {
		zone = time.UTC
	}
	return time.ParseInLocation(l.layout, string(text), zone)
}

// defaultLayouts are the spellings that need no time_format=, because they cannot be misread.
// The time package takes a fraction after any seconds.
var defaultLayouts = makeDefaultLayouts()

func makeDefaultLayouts() []timeLayout {
	var layouts []timeLayout

	// ISO 8601 and its relatives.
	for _, clock := range []string{"T15:04:05", " 15:04:05", "T15:04", " 15:04"} {
		for _, zone := range []string{"Z07:00", "", "Z0700", "Z07", " Z07:00", " Z0700", " UTC"} {
			layouts = append(layouts, newTimeLayout("2006-01-02"+clock+zone))
		}
	}

	// Logs that are anonymized keep only the hour.
	layouts = append(layouts, newTimeLayout("2006-01-02 15"), newTimeLayout("2006-01-02T15"))

	// What people write, with the year first or the month in letters.
	dates := []string{
		"2006-1-2", "2006/1/2", "2006.1.2", "2006年1月2日", "2 Jan 2006", "2 January 2006", "2-Jan-2006",
		"Jan 2, 2006", "January 2, 2006", "Jan 2 2006", "January 2 2006", "Mon, 2 Jan 2006", "Monday, January 2, 2006",
	}
	clocks := []string{
		"", " 15:04:05", " 15:04", " 3:04:05 PM", " 3:04 PM", ", 15:04:05", ", 15:04", ", 3:04:05 PM", ", 3:04 PM",
		" 15:04:05 Z0700", " 15:04:05Z07:00", " 15:04:05 UTC", " 15:04:05 GMT",
	}
	for _, date := range dates {
		for _, clock := range clocks {
			layouts = append(layouts, newTimeLayout(date+clock))
		}
	}

	// What particular programs write.
	for _, layout := range []string{
		time.ANSIC, time.RubyDate, "Mon Jan _2 15:04:05 UTC 2006", "2/Jan/2006:15:04:05 Z0700",
		"2006-01-02 15:04:05 -0700 UTC", "2006-01-02t15:04:05z", "20060102T150405Z0700", "20060102T150405",
	} {
		layouts = append(layouts, newTimeLayout(layout))
	}
	return layouts
}

// strftimeToLayout translates a strftime pattern, so that the time package does the parsing. That package refuses
// 30 February, and a year of two digits for %Y, where strptime parsers tend to read them as some other date.
var strftimeToLayout = strings.NewReplacer(
	// Numbers with nothing between them must be padded with zeros. These come first, so that they win.
	"%Y%m%d", "20060102", "%d%m%Y", "02012006", "%m%d%Y", "01022006", "%H%M%S", "150405", "%H%M", "1504",
	"%Y", "2006", "%y", "06", "%m", "1", "%d", "2", "%b", "Jan", "%B", "January", "%a", "Mon", "%A", "Monday",
	"%H", "15", "%I", "3", "%M", "04", "%S", "05", "%p", "PM", "%z", "Z0700", "%:z", "Z07:00",
	"%F", "2006-01-02", "%T", "15:04:05",
	".%f", "", // The time package takes a fraction after the seconds without being told.
)

// parseTimeFormat parses a time_format= that is a strftime pattern or a Go layout.
func parseTimeFormat(format string) (timeLayout, error) {
	translated := strftimeToLayout.Replace(format)
	isPattern := translated != format

	l := newTimeLayout(translated)
	if isPattern && strings.Contains(translated, "_") {
		l.layout = strings.ReplaceAll(translated, "_", underscoreMask)
		l.masksUnderscores = true
	}

	hasUnknownDirective := strings.Contains(l.layout, "%")
	hasZoneName := strings.Contains(l.layout, "MST") // The time package would read a name that it does not know as UTC.
	if hasUnknownDirective || hasZoneName || !hasYearMonthAndDay(l.layout) {
		return timeLayout{}, badOption("invalid_time_format", "time_format=%s does not describe a date; "+
			"give unix, unix_ms or a pattern with year, month and day, such as %s (in a URL, %% is %%25)",
			quote(format), "%d/%m/%Y %H:%M:%S")
	}
	return l, nil
}

// hasYearMonthAndDay reports whether a date survives being written in a layout and read back.
func hasYearMonthAndDay(layout string) bool {
	date := time.Date(2021, time.November, 23, 0, 0, 0, 0, time.UTC)
	parsed, err := time.Parse(layout, date.Format(layout))
	return err == nil && parsed.Equal(date)
}
