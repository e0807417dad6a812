package program

import (
	"fmt"
	"strconv"
	"time"
)

// Duration is a flag's length of time: 90s, 2m or 1h30m, or a bare number of seconds, as the API takes.
type Duration time.Duration

// UnmarshalText is called by the flag parser.
func (d *Duration) UnmarshalText(text []byte) error {
	withUnit := string(text)
	if _, err := strconv.ParseFloat(withUnit, 64); err == nil {
		withUnit += "s"
	}

	parsed, err := time.ParseDuration(withUnit)
	if err != nil {
		return fmt.Errorf("%q is not a length of time; give seconds, as in 20, or a unit, as in 2m", text)
	}

	*d = Duration(parsed)
	return nil
}
