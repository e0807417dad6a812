package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"net/url"
	"strings"

	"github.com/covisit/covisit/api"
	"github.com/covisit/covisit/service"
)

const (
	// minAdminKeyLength is the length below which an admin key gets a warning that it could be guessed.
	minAdminKeyLength = 16
	maxRateLimit      = 1e9
)

// accessFlags say who may call the server, and how.
type accessFlags struct {
	AdminKey    string   `help:"A key that may do everything. The variable keeps it out of the process list." placeholder:"KEY"`
	Insecure    bool     `help:"Serve beyond loopback even if there is no key. Anybody who can connect can then do anything."`
	KeylessHost []string `help:"A name, beside localhost, by which a server without keys may be called." placeholder:"NAME"`
	CORSOrigin  []string `help:"An origin whose pages may call the API, such as https://shop.example." placeholder:"ORIGIN"`
	RateLimit   float64  `help:"Requests a second for each key, on this server. The default is no limit." placeholder:"N"`

	ConsoleImages []string `help:"An origin from which the console may load a catalog's images, such as https://cdn.example, or * for any." placeholder:"ORIGIN"`

	TokenRateLimit      float64        `default:"10" help:"Requests a second for each user with a token, in bursts of five seconds' worth. 0 is no limit."`
	NewVisitorRateLimit float64        `default:"10" help:"Tokens a second that each address gets with public keys, in bursts of ten seconds' worth. 0 is no limit."`
	TrustedProxy        []proxyNetwork `help:"The address or network of a proxy whose X-Forwarded-For is believed, such as 10.0.0.0/8." placeholder:"ADDRESS"`

	TLSCert string `and:"tls" help:"Serve HTTPS with this PEM certificate chain." placeholder:"FILE"`
	TLSKey  string `and:"tls" help:"PEM file of that certificate's key." placeholder:"FILE"`
}

// Validate is called by the flag parser.
func (f accessFlags) Validate() error {
	return cmp.Or(
		checkOrigins("--cors-origin", f.CORSOrigin),
		checkImageOrigins(f.ConsoleImages),
		checkRateLimit("--rate-limit", f.RateLimit),
		checkRateLimit("--token-rate-limit", f.TokenRateLimit),
		checkRateLimit("--new-visitor-rate-limit", f.NewVisitorRateLimit),
	)
}

func checkRateLimit(flag string, perSecond float64) error {
	inRange := perSecond >= 0 && perSecond <= maxRateLimit // This is false for NaN too.
	if !inRange {
		return fmt.Errorf("%s must be a number of requests a second, or 0 for no limit", flag)
	}

	return nil
}

// A proxyNetwork is a flag's value: a network, or one address.
type proxyNetwork struct{ prefix netip.Prefix }

// UnmarshalText is called by the flag parser.
func (n *proxyNetwork) UnmarshalText(text []byte) error {
	address, err := netip.ParseAddr(string(text))
	if err == nil {
		n.prefix = netip.PrefixFrom(address.Unmap(), address.Unmap().BitLen())
		return nil
	}

	n.prefix, err = netip.ParsePrefix(string(text))
	if err != nil {
		return fmt.Errorf("%q must be an IP address or a network, such as 127.0.0.1 or 10.0.0.0/8", text)
	}
	return nil
}

// isOrigin reports whether text is a URL of only a scheme and a host, as a browser's Origin header is.
func isOrigin(text string) bool {
	parsed, err := url.Parse(text)
	return err == nil && parsed.Host != "" && text == parsed.Scheme+"://"+parsed.Host
}

func checkOrigins(flag string, origins []string) error {
	for _, origin := range origins {
		if origin != "*" && !isOrigin(origin) {
			return fmt.Errorf("%s is %q, but must be a scheme and a host with nothing after, such as https://shop.example", flag, origin)
		}
	}

	return nil
}

// checkImageOrigins also refuses a semicolon or a quote. url.Parse allows those in a host, but they would end a
// directive of the console's content security policy.
func checkImageOrigins(origins []string) error {
	for _, origin := range origins {
		if strings.ContainsAny(origin, `;'"`) {
			return fmt.Errorf("--console-images is %q, but must not have a semicolon or a quote", origin)
		}
	}

	return checkOrigins("--console-images", origins)
}

// tlsConfig loads the server's certificate. It returns nil if there is none, for plain HTTP.
func (f accessFlags) tlsConfig() (*tls.Config, error) {
	if f.TLSCert == "" {
		return nil, nil //nolint:nilnil // http.Server also takes a nil configuration to mean no TLS.
	}

	certificate, err := tls.LoadX509KeyPair(f.TLSCert, f.TLSKey)
	if err != nil {
		return nil, fmt.Errorf("read --tls-cert and --tls-key: %w", err)
	}
	return &tls.Config{Certificates: []tls.Certificate{certificate}}, nil
}

// storeAdminKey stores the key that --admin-key gives, if it gives one.
func (f accessFlags) storeAdminKey(ctx context.Context, svc *service.Service, log *slog.Logger) error {
	secret := strings.TrimSpace(f.AdminKey) // A secret from a file often ends in a newline.
	if secret == "" {
		return nil
	}

	if len(secret) < minAdminKeyLength {
		log.WarnContext(ctx, "the admin key is short enough to guess; make one with: openssl rand -hex 24")
	}
	return svc.SetAdminKey(ctx, secret)
}

// checkExposure refuses to serve a network while no key exists, unless --insecure allows that.
func (f accessFlags) checkExposure(ctx context.Context, svc *service.Service, address net.Addr, log *slog.Logger) error {
	if isLoopback(address) {
		return nil
	}

	// A caller without a key is let in only while no key exists.
	_, err := svc.Authenticate(ctx, "")
	if err != nil {
		if service.Explain(err).Class == service.Unauthorized {
			return nil
		}
		return fmt.Errorf("read the keys: %w", err)
	}

	if !f.Insecure {
		return fmt.Errorf("refusing to serve on %s without a key: "+
			"set COVISIT_ADMIN_KEY, listen on 127.0.0.1, or pass --insecure", address)
	}

	log.WarnContext(ctx, "serving without a key: anybody who can connect can read and delete everything")
	return nil
}

// apiOptions returns the API's options that concern access, for a server that listens on address.
func (f accessFlags) apiOptions(address net.Addr) api.Options {
	// To the flags 0 is no limit, and to these options it would be the default.
	const noLimit = -1

	options := api.Options{
		KeylessHosts:        f.KeylessHost,
		CORSOrigins:         f.CORSOrigin,
		RateLimit:           f.RateLimit,
		TokenRateLimit:      cmp.Or(f.TokenRateLimit, noLimit),
		NewVisitorRateLimit: cmp.Or(f.NewVisitorRateLimit, noLimit),
	}
	for _, proxy := range f.TrustedProxy {
		options.TrustedProxies = append(options.TrustedProxies, proxy.prefix)
	}

	if isLoopback(address) {
		return options
	}

	if !f.Insecure {
		// Revoking the last key must not open the server to the network.
		options.RequireKey = true
	} else if options.KeylessHosts == nil {
		options.KeylessHosts = []string{"*"}
	}
	return options
}

func isLoopback(address net.Addr) bool {
	return address.(*net.TCPAddr).IP.IsLoopback()
}
