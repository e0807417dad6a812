package api

import (
	"net/http"
	"net/netip"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// burst returns how many requests a caller may make at one moment.
func burst(l *rateLimit, caller string, at time.Time) (allowed int) {
	for allowed < 1000 && l.allow(caller, at) {
		allowed++
	}
	return allowed
}

func TestTheDefaultRateLimits(t *testing.T) {
	t.Parallel()
	limits, now := newRateLimits(Options{}.withDefaults()), time.Now()

	assert.Equal(t, 50, burst(limits.byUser, "ann", now))
	assert.Equal(t, 10, burst(limits.byUser, "ann", now.Add(time.Second)))
	assert.Equal(t, 50, burst(limits.byUser, "bob", now))
	assert.Equal(t, 100, burst(limits.byAddress, "192.0.2.1", now))
	assert.Equal(t, 1000, burst(limits.byKey, "1", now), "a key has no limit")
}

func TestACrowdNeitherGrowsTheBucketsNorRefillsABusyCallers(t *testing.T) {
	t.Parallel()
	limit, now := newRateLimit(1, 1), time.Now()

	allowed := 0
	for i := range 2 * maxBuckets {
		limit.allow(strconv.Itoa(i), now)
		if i%1000 == 0 {
			allowed += burst(limit, "busy", now)
		}
	}

	assert.Equal(t, 1, allowed)
	assert.Equal(t, maxBuckets, limit.buckets.Len())
}

func TestTheClientIsTheLastAddressThatNoTrustedProxyHas(t *testing.T) {
	t.Parallel()
	trusted := []netip.Prefix{netip.MustParsePrefix("10.0.0.0/8")}

	for name, c := range map[string]struct {
		peer      string
		forwarded []string
		want      string
	}{
		"a stranger's header": {"192.0.2.1:80", []string{"192.0.2.2"}, "192.0.2.1"},
		"no header":           {"10.0.0.1:80", nil, "10.0.0.1"},
		"one proxy":           {"10.0.0.1:80", []string{"192.0.2.9, 192.0.2.2"}, "192.0.2.2"},
		"two proxies":         {"10.0.0.1:80", []string{"192.0.2.9", "192.0.2.2:443", "10.0.0.2"}, "192.0.2.2"},
		"only proxies":        {"10.0.0.1:80", []string{"10.0.0.2"}, "10.0.0.2"},
		"no address":          {"10.0.0.1:80", []string{"192.0.2.9, unix:"}, "10.0.0.1"},
		"IPv4 within IPv6":    {"[::ffff:10.0.0.1]:80", []string{"::ffff:192.0.2.2"}, "192.0.2.2"},
		"IPv6":                {"[2001:db8:1:2:3:4:5:6]:80", nil, "2001:db8:1:2::/64"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := &http.Request{RemoteAddr: c.peer, Header: http.Header{"X-Forwarded-For": c.forwarded}}

			assert.Equal(t, c.want, clientNetwork(r, trusted))
		})
	}
}
