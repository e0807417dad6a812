package pgurl

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// These lists hold between them every keyword of libpq's, up to version 18.
var (
	// pgxKeywords are those that pgx honors itself.
	pgxKeywords = []string{
		"host", "port", "dbname", "user", "password", "passfile", "service", "connect_timeout", "target_session_attrs",
		"application_name", "client_encoding", "options", "require_auth", "channel_binding", "krbsrvname",
		"ssl", "sslmode", "sslnegotiation", "sslcert", "sslkey", "sslpassword", "sslcertmode", "sslrootcert", "sslsni",
		"min_protocol_version", "max_protocol_version",
	}

	// addedKeywords are those that this package honors, or refuses some values of.
	addedKeywords = []string{
		"hostaddr", "load_balance_hosts", "fallback_application_name",
		"keepalives", "keepalives_idle", "keepalives_interval", "keepalives_count", "tcp_user_timeout",
		"requiressl", "ssl_min_protocol_version", "ssl_max_protocol_version",
		"gssencmode", "replication", "requirepeer", "sslcrl", "sslcrldir", "scram_client_key", "scram_server_key",
	}

	// ignoredKeywords are obsolete, serve debugging, or tune a way of logging in that covisit lacks. A server that
	// demands such a login refuses the connection.
	ignoredKeywords = []string{
		"authtype", "tty", "sslcompression", "sslkeylogfile", "gsslib", "gssdelegation",
		"oauth_issuer", "oauth_client_id", "oauth_client_secret", "oauth_scope",
	}
)

// keywords holds the values of addedKeywords. An empty value counts as none, as it does for libpq.
type keywords map[string]string

// takeKeywords removes libpq's keywords from the parameters that pgx would send to the server as its settings.
func takeKeywords(params map[string]string) keywords {
	taken := keywords{}
	for _, keyword := range addedKeywords {
		taken[keyword] = params[keyword]
	}

	for _, keyword := range slices.Concat(addedKeywords, ignoredKeywords) {
		delete(params, keyword)
	}
	return taken
}

// refuseUnsupported returns an error for a keyword that covisit cannot honor, and that would not be safe to ignore.
func (k keywords) refuseUnsupported(usesSocket bool) error {
	switch k["gssencmode"] {
	case "", "disable", "prefer":
	case "require":
		return errors.New("gssencmode=require asks for GSSAPI encryption, which covisit lacks: use sslmode=verify-full instead")
	default:
		return errors.New("gssencmode must be disable or prefer")
	}

	for _, keyword := range []string{"sslcrl", "sslcrldir"} {
		if k[keyword] != "" {
			return fmt.Errorf("%s asks for a check of revoked certificates, which covisit cannot make: "+
				"remove it to connect without one", keyword)
		}
	}

	for _, keyword := range []string{"scram_client_key", "scram_server_key"} {
		if k[keyword] != "" {
			return fmt.Errorf("covisit cannot log in with %s: give a password instead", keyword)
		}
	}

	// Only a service file can still have this here, since Parse replaces it in the string itself.
	if strings.HasPrefix(k["requiressl"], "1") {
		return errors.New("requiressl has no effect in a service file: use sslmode=require")
	}

	// libpq too ignores this on TCP.
	if k["requirepeer"] != "" && usesSocket {
		return errors.New("requirepeer asks for a check of who listens on the socket, which covisit cannot make: " +
			"remove it, and keep the socket in a folder that only Postgres can write to")
	}

	if !slices.Contains([]string{"", "0", "false", "off", "no"}, strings.ToLower(k["replication"])) {
		return errors.New("replication asks for a connection that cannot run covisit's queries: remove it")
	}
	return nil
}

// ForLibpq returns a connection string without what libpq would refuse: the keywords of pgx, such as pool_max_conns,
// and the server's settings, such as statement_timeout. The result suits psql, pg_dump and pg_restore.
func ForLibpq(text string) (string, error) {
	given, err := split(text)
	if err != nil {
		return "", err
	}

	known := slices.Concat(pgxKeywords, addedKeywords, ignoredKeywords)
	kept := connString{base: given.base}
	last := map[string]string{}
	for _, s := range given.settings {
		if s.keyword == "database" { // This is pgx's other name for it.
			s.keyword = "dbname"
		}

		last[s.keyword] = s.value
		if slices.Contains(known, s.keyword) {
			kept = kept.with(s.keyword, s.value)
		}
	}

	// The role is the one setting that matters to those programs, since it owns what they restore.
	if role := last["role"]; role != "" {
		escaped := strings.NewReplacer(`\`, `\\`, ` `, `\ `).Replace(role)
		kept = kept.with("options", strings.TrimSpace(last["options"]+" -c role="+escaped))
	}
	return kept.String(), nil
}
