package format

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// A date such as 01/03/2024 is in January or in March, depending on the country. This file has the advice on that.

const percentInURL = "(in a URL, % is %25)"

var (
	// dayMonthAmbiguous matches the start of such a date.
	dayMonthAmbiguous = regexp.MustCompile(`^\d\d?[-/.]\d\d?[-/.]\d\d`)
	// dayMonthParts captures its two numbers, the mark between them, its year, and the parts of a clock after it.
	dayMonthParts = regexp.MustCompile(`^(\d\d?)([-/.])(\d\d?)[-/.](\d{4}|\d\d)(?:(,? |T)\d\d?:\d\d(:\d\d)?(?:\.\d+)?( ?[AP]M)?)?$`)
)

// isDayMonthDate reports whether a text starts like such a date.
func isDayMonthDate(text []byte) bool {
	// Those that start with a year, or have the month in letters, are spared the regular expression.
	if len(text) < len("1/2/24") || (isDigit(text[1]) && (isDigit(text[2]) || !isDigit(text[3]))) {
		return false
	}
	return dayMonthAmbiguous.Match(text)
}

// dayMonthPatterns returns the patterns for time_format= that fit such a date: both, unless a number is above 12.
func dayMonthPatterns(text []byte) []string {
	const months = 12

	parts := dayMonthParts.FindStringSubmatch(string(text))
	if parts == nil {
		return nil
	}
	first, mark, second, year, beforeClock, seconds, halfOfDay := parts[1], parts[2], parts[3], parts[4], parts[5], parts[6], parts[7]

	rest := mark + "%Y"
	if len(year) == 2 {
		rest = mark + "%y"
	}

	if beforeClock != "" {
		clock := "%H:%M"
		if halfOfDay != "" {
			clock = "%I:%M"
		}
		if seconds != "" {
			clock += ":%S"
		}
		if halfOfDay != "" {
			clock += strings.TrimRight(halfOfDay, "APM") + "%p"
		}
		rest += beforeClock + clock
	}

	var patterns []string
	if n, _ := strconv.Atoi(second); n <= months {
		patterns = append(patterns, "%d"+mark+"%m"+rest)
	}
	if n, _ := strconv.Atoi(first); n <= months {
		patterns = append(patterns, "%m"+mark+"%d"+rest)
	}
	return patterns
}

func dayOrderError(text []byte) error {
	patterns := dayMonthPatterns(text)
	if len(patterns) == 0 {
		patterns = []string{"%d/%m/%Y", "%m/%d/%Y %H:%M"}
	}

	return fmt.Errorf("%s does not say which number is the day and which the month; "+
		"describe it with a pattern such as time_format=%s %s", quote(text), strings.Join(patterns, " or time_format="), percentInURL)
}

// evidentTimeFormat returns the time_format= that some cells need, or "" if they need none or do not show which.
func evidentTimeFormat(cells [][]byte) string {
	if nearlyAll(cells, func(text []byte) bool { return len(text) == len("20240301") && compactDate.Match(text) }) {
		return "%Y%m%d"
	}

	for _, text := range cells {
		if patterns := dayMonthPatterns(text); len(patterns) == 1 {
			return patterns[0]
		}
	}
	return ""
}

// A dayOrder notices a time_format= that has the day and the month the wrong way round. The dates up to the 12th of each
// month fit it all the same, and would be stored wrongly if the others were merely skipped.
type dayOrder struct {
	// swapped is time_format= with the two exchanged, or "" if it does not have them both as numbers.
	swapped       string
	swappedLayout timeLayout

	// isConfirmed says that some date has fitted only the order that was given.
	isConfirmed bool
	// contradictions counts the dates that fit only the other.
	contradictions int
}

var swapDayAndMonth = strings.NewReplacer("%d", "%m", "%m", "%d")

func newDayOrder(format string) dayOrder {
	if !strings.Contains(format, "%d") || !strings.Contains(format, "%m") || strings.HasPrefix(format, "%Y") {
		return dayOrder{}
	}

	swapped := swapDayAndMonth.Replace(format)
	layout, err := parseTimeFormat(swapped)
	if err != nil {
		return dayOrder{}
	}
	return dayOrder{swapped: swapped, swappedLayout: layout}
}

func (d *dayOrder) observeFit(t time.Time) {
	if d.swapped != "" && !d.isConfirmed {
		d.isConfirmed = t.Day() > 12
	}
}

func (d *dayOrder) observeMisfit(text []byte) {
	if d.swapped == "" || d.isConfirmed {
		return
	}

	if _, err := d.swappedLayout.parse(text, time.UTC); err == nil {
		d.contradictions++
	}
}

func (d *dayOrder) forgetDayOrder() {
	d.isConfirmed = false
	d.contradictions = 0
}

// swapRemedy returns "" unless the dates have shown the order to be wrong. One such date may be a slip.
func (d *dayOrder) swapRemedy() string {
	if d.isConfirmed || d.contradictions < 2 {
		return ""
	}
	return "The dates have the day and the month the other way round, so give time_format=" + d.swapped + " " + percentInURL
}
