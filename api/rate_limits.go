package api

import (
	"hash/maphash"
	"math"
	"net/http"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/time/rate"

	"github.com/covisit/covisit/service"
)

const (
	defaultTokenRateLimit      = 10
	defaultNewVisitorRateLimit = 10

	// These say how many seconds' worth of requests may come in a burst.
	keyBurstSeconds        = 1
	tokenBurstSeconds      = 5
	newVisitorBurstSeconds = 10

	// maxBuckets bounds the memory of one limit, to about 6 MB. The bucket that has been idle longest makes room, and it
	// has filled up again unless thousands of other callers come each second.
	maxBuckets = 1 << 15
)

// rateLimits are those of one server.
type rateLimits struct {
	byKey, byUser, byAddress *rateLimit
	trustedProxies           []netip.Prefix
}

func newRateLimits(o Options) rateLimits {
	return rateLimits{
		byKey:          newRateLimit(o.RateLimit, keyBurstSeconds),
		byUser:         newRateLimit(o.TokenRateLimit, tokenBurstSeconds),
		byAddress:      newRateLimit(o.NewVisitorRateLimit, newVisitorBurstSeconds),
		trustedProxies: o.TrustedProxies,
	}
}

// charge counts a request against its caller's limits, and refuses one that is past any.
func (l rateLimits) charge(r *http.Request, key service.Key) error {
	now := time.Now()

	// The bucket is the user's and not the token's, so that a new token does not fill it.
	if key.Token != nil {
		if !l.byUser.allow(key.Token.Dataset+" "+key.Token.User, now) {
			return refusal(service.TooFrequent, "rate_limited",
				"This user is past the limit of %v requests a second (--token-rate-limit). Slow down.", l.byUser.perSecond)
		}
		return nil
	}

	// The address comes first, so that one client cannot use up the limit of a key that all visitors share.
	if key.Role == service.RolePublic && !l.byAddress.allow(clientNetwork(r, l.trustedProxies), now) {
		return refusal(service.TooFrequent, "rate_limited",
			"This address is past the limit of %v new visitors a second (--new-visitor-rate-limit). "+
				"Slow down. Behind a proxy, the server needs --trusted-proxy to tell addresses apart.", l.byAddress.perSecond)
	}

	if !l.byKey.allow(strconv.FormatInt(key.ID, 10), now) {
		return refusal(service.TooFrequent, "rate_limited",
			"This key is past its limit of %v requests a second (--rate-limit). Slow down.", l.byKey.perSecond)
	}
	return nil
}

// A rateLimit has a bucket of requests for each recent caller of one sort.
type rateLimit struct {
	// perSecond is 0 or less for no limit.
	perSecond float64
	burst     int
	seed      maphash.Seed

	mu sync.Mutex
	// buckets goes by a hash of the caller's name, which may be long.
	buckets *simplelru.LRU[uint64, *rate.Limiter]
}

func newRateLimit(perSecond, burstSeconds float64) *rateLimit {
	buckets, _ := simplelru.NewLRU[uint64, *rate.Limiter](maxBuckets, nil) // It fails only for a size below 1.

	return &rateLimit{
		perSecond: perSecond,
		burst:     int(min(math.Ceil(perSecond*burstSeconds), math.MaxInt32)),
		seed:      maphash.MakeSeed(),
		buckets:   buckets,
	}
}

// allow takes a request from a caller's bucket, and reports whether there was one.
func (l *rateLimit) allow(caller string, now time.Time) bool {
	if l.perSecond <= 0 {
		return true
	}

	hash := maphash.String(l.seed, caller)

	l.mu.Lock()
	defer l.mu.Unlock()

	bucket, known := l.buckets.Get(hash)
	if !known {
		bucket = rate.NewLimiter(rate.Limit(l.perSecond), l.burst)
		l.buckets.Add(hash, bucket)
	}
	return bucket.AllowN(now, 1)
}

// clientNetwork names where a request comes from: an IPv4 address, or the /64 that one IPv6 customer has at least.
func clientNetwork(r *http.Request, trustedProxies []netip.Prefix) string {
	client := parseAddress(r.RemoteAddr)

	// Each proxy appends the address that called it. So the header is read from its end, and only as far as trusted
	// proxies have written it: the rest is the client's word.
	forwarded := strings.Join(r.Header.Values("X-Forwarded-For"), ",")
	for slices.ContainsFunc(trustedProxies, func(proxies netip.Prefix) bool { return proxies.Contains(client) }) {
		comma := strings.LastIndexByte(forwarded, ',')

		previous := parseAddress(strings.TrimSpace(forwarded[comma+1:]))
		if !previous.IsValid() {
			break
		}

		client = previous
		forwarded = forwarded[:max(comma, 0)]
	}

	if client.Is6() {
		return netip.PrefixFrom(client, 64).Masked().String()
	}
	return client.String()
}

// parseAddress reads an IP address that may have a port. It returns the zero address for any other text.
func parseAddress(text string) netip.Addr {
	address, err := netip.ParseAddr(text)
	if err != nil {
		withPort, _ := netip.ParseAddrPort(text)
		address = withPort.Addr()
	}
	return address.Unmap().WithZone("")
}
