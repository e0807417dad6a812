package pgurl

import (
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"
)

// TCP says how the system notices that a connection's other end has vanished.
type TCP struct {
	// KeepAlive applies while no data is in flight.
	KeepAlive net.KeepAliveConfig
	// UserTimeout is how long sent data may go unacknowledged. 0 leaves that to the system, which waits for minutes.
	UserTimeout time.Duration
}

// tcp reads the keywords for TCP. By default, a vanished server is noticed after a minute.
func (k keywords) tcp() (TCP, error) {
	numbers := map[string]int{"keepalives": 1, "keepalives_idle": 30, "keepalives_interval": 10, "keepalives_count": 3}
	for keyword := range numbers {
		if k[keyword] == "" {
			continue
		}

		number, err := k.number(keyword)
		if err != nil {
			return TCP{}, err
		}
		numbers[keyword] = number
	}

	// 0 asks libpq for the system's default, as a negative number does Go.
	orDefault := func(keyword string) int {
		if numbers[keyword] == 0 {
			return -1
		}
		return numbers[keyword]
	}

	tcp := TCP{KeepAlive: net.KeepAliveConfig{
		Enable:   numbers["keepalives"] != 0,
		Idle:     time.Duration(orDefault("keepalives_idle")) * time.Second,
		Interval: time.Duration(orDefault("keepalives_interval")) * time.Second,
		Count:    orDefault("keepalives_count"),
	}}

	switch {
	case k["tcp_user_timeout"] != "":
		milliseconds, err := k.number("tcp_user_timeout")
		if err != nil {
			return TCP{}, err
		}
		tcp.UserTimeout = time.Duration(milliseconds) * time.Millisecond

	case tcp.KeepAlive.Enable && tcp.KeepAlive.Idle > 0 && tcp.KeepAlive.Interval > 0 && tcp.KeepAlive.Count > 0:
		// On Linux a user timeout overrules the count of keepalives, so the default is the time that they take.
		tcp.UserTimeout = tcp.KeepAlive.Idle + time.Duration(tcp.KeepAlive.Count)*tcp.KeepAlive.Interval
	}
	return tcp, nil
}

// number reads a keyword's whole number. One below 0 counts as 0, as it does for libpq.
func (k keywords) number(keyword string) (int, error) {
	number, err := strconv.ParseInt(strings.TrimSpace(k[keyword]), 10, 32)
	if err != nil {
		return 0, fmt.Errorf("%s must be a whole number", keyword)
	}
	return max(int(number), 0), nil
}
