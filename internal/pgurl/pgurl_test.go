package pgurl

import (
	"crypto/tls"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// bothForms writes settings such as "a=1 b=2" as keywords and as a URL. No test connects with them.
func bothForms(settings string) []string {
	return []string{settings, "postgresql://?" + strings.ReplaceAll(settings, " ", "&")}
}

func mustParse(t *testing.T, text string) Config {
	t.Helper()
	config, err := Parse(text)
	require.NoError(t, err)
	return config
}

// attempts describes each attempt to connect: its address, and with TLS the name that the server is asked for.
func attempts(conn *pgconn.Config) (described []string) {
	for _, host := range Hosts(conn) {
		for _, attempt := range host {
			text := fmt.Sprintf("%s %d", attempt.Host, attempt.Port)
			if attempt.TLSConfig != nil {
				text += " tls:" + attempt.TLSConfig.ServerName
			}
			described = append(described, text)
		}
	}
	return described
}

func TestWhereAndHowItConnects(t *testing.T) {
	t.Parallel()
	for settings, want := range map[string][]string{
		"host=db hostaddr=192.0.2.1":                     {"192.0.2.1 5432 tls:db", "192.0.2.1 5432"},
		"host=db hostaddr=192.0.2.1 sslmode=verify-full": {"192.0.2.1 5432 tls:db"},
		"hostaddr=192.0.2.1 sslmode=require":             {"192.0.2.1 5432 tls:"},
		"host=/run hostaddr=192.0.2.1 sslmode=require":   {"192.0.2.1 5432 tls:"},
		"hostaddr=192.0.2.1,::1 port=1,2 requiressl=1":   {"192.0.2.1 1 tls:", "::1 2 tls:"},
		"host=a,b hostaddr=,192.0.2.2 sslmode=disable":   {"a 5432", "192.0.2.2 5432"},
		"host=db sslmode=disable requiressl=1":           {"db 5432 tls:db"},
		"host=db requiressl=0 sslmode=verify-full":       {"db 5432 tls:db"},
		"host=db,db hostaddr=192.0.2.1,192.0.2.2 sslmode=allow": {
			"192.0.2.1 5432", "192.0.2.1 5432 tls:db", "192.0.2.2 5432", "192.0.2.2 5432 tls:db",
		},
	} {
		for _, text := range bothForms(settings) {
			t.Run(text, func(t *testing.T) {
				t.Parallel()
				assert.Equal(t, want, attempts(&mustParse(t, text).Pool.ConnConfig.Config))
			})
		}
	}
}

func TestOnlyTheServersSettingsAreSentToIt(t *testing.T) {
	t.Parallel()
	settings := "host=db statement_timeout=5 fallback_application_name=shop keepalives=1 keepalives_idle=1 " +
		"keepalives_interval=1 keepalives_count=1 tcp_user_timeout=1 gssencmode=prefer gsslib=gssapi gssdelegation=0 " +
		"sslcompression=0 sslkeylogfile=log requirepeer=postgres replication=false load_balance_hosts=disable " +
		"ssl_min_protocol_version=TLSv1.2 oauth_issuer=x oauth_client_id=x oauth_client_secret=x oauth_scope=x sslcrl="

	for _, text := range bothForms(settings) {
		t.Run(text, func(t *testing.T) {
			t.Parallel()
			want := map[string]string{"statement_timeout": "5", "application_name": "shop"}
			assert.Equal(t, want, mustParse(t, text).Pool.ConnConfig.RuntimeParams)
		})
	}
}

func TestWhatCannotBeHonoredOrIgnoredIsRefused(t *testing.T) {
	t.Parallel()
	for settings, reason := range map[string]string{
		"gssencmode=require":               "use sslmode=verify-full instead",
		"gssencmode=requier":               "must be disable or prefer",
		"sslcrl=revoked.pem":               "revoked certificates",
		"sslcrldir=revoked":                "revoked certificates",
		"scram_server_key=sesame":          "give a password instead",
		"host=/run requirepeer=postgres":   "who listens on the socket",
		"replication=database":             "cannot run covisit's queries",
		"hostaddr=db":                      "must hold IP addresses",
		"host=a,b hostaddr=192.0.2.1":      "1 addresses for 2 hosts",
		"keepalives_idle=soon":             "keepalives_idle must be a whole number",
		"ssl_min_protocol_version=SSLv3":   "must be TLSv1",
		"ssl_max_protocol_version=TLSv1.1": "is below ssl_min_protocol_version",
		"load_balance_hosts=yes":           "must be disable or random",
		"host=db sslmode=sometimes":        "sslmode is invalid",
	} {
		for _, text := range bothForms("password=sesame " + settings) {
			t.Run(text, func(t *testing.T) {
				t.Parallel()
				_, err := Parse(text)
				require.ErrorContains(t, err, reason)
				assert.NotContains(t, err.Error(), "sesame")
			})
		}
	}
}

func TestAServiceFilesKeywordsCount(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "services")
	const services = "[shop]\nhostaddr=192.0.2.1\nsslmode=require\n[old]\nrequiressl=1\n"
	require.NoError(t, os.WriteFile(file, []byte(services), 0o600))

	config := mustParse(t, "service=shop servicefile="+file)
	assert.Equal(t, []string{"192.0.2.1 5432 tls:"}, attempts(&config.Pool.ConnConfig.Config))

	_, err := Parse("service=old servicefile=" + file)
	assert.ErrorContains(t, err, "use sslmode=require")
}

func TestTLSVersionsHoldForEveryHost(t *testing.T) {
	t.Parallel()
	config := mustParse(t, "host=a,b sslmode=require ssl_min_protocol_version=TLSv1.3 ssl_max_protocol_version=tlsv1.3")
	hosts := Hosts(&config.Pool.ConnConfig.Config)
	require.Len(t, hosts, 2)

	for _, host := range hosts {
		assert.EqualValues(t, tls.VersionTLS13, host[0].TLSConfig.MinVersion)
		assert.EqualValues(t, tls.VersionTLS13, host[0].TLSConfig.MaxVersion)
	}
}

func TestBalancedHostsAreShuffledWhole(t *testing.T) {
	t.Parallel()
	pool := mustParse(t, "host=a,b load_balance_hosts=random").Pool

	orders := map[string]bool{}
	for range 100 {
		conn := pool.ConnConfig.Copy()
		require.NoError(t, pool.BeforeConnect(t.Context(), conn))
		orders[strings.Join(attempts(&conn.Config), ", ")] = true
	}

	assert.Equal(t, map[string]bool{
		"a 5432 tls:a, a 5432, b 5432 tls:b, b 5432": true,
		"b 5432 tls:b, b 5432, a 5432 tls:a, a 5432": true,
	}, orders)
}

func TestTheKeywordsForTCP(t *testing.T) {
	t.Parallel()
	const s = time.Second
	for settings, want := range map[string]TCP{
		"host=db":      {net.KeepAliveConfig{Enable: true, Idle: 30 * s, Interval: 10 * s, Count: 3}, 60 * s},
		"keepalives=0": {net.KeepAliveConfig{Idle: 30 * s, Interval: 10 * s, Count: 3}, 0},

		"keepalives_idle=5 keepalives_interval=2 keepalives_count=4": {
			net.KeepAliveConfig{Enable: true, Idle: 5 * s, Interval: 2 * s, Count: 4}, 13 * s,
		},
		"keepalives_idle=0 tcp_user_timeout=9000": {
			net.KeepAliveConfig{Enable: true, Idle: -s, Interval: 10 * s, Count: 3}, 9 * s,
		},
	} {
		for _, text := range bothForms(settings) {
			t.Run(text, func(t *testing.T) {
				t.Parallel()
				assert.Equal(t, want, mustParse(t, text).TCP)
			})
		}
	}
}

func TestOnlyTheKeywordSizesThePool(t *testing.T) {
	t.Parallel()
	assert.Zero(t, mustParse(t, "password=pool_max_conns").Pool.MaxConns)
	assert.EqualValues(t, 3, mustParse(t, "pool_max_conns=3").Pool.MaxConns)
}

// pgx's own parser is the reference for the syntax.
func TestAStringMeansTheSameOncePutTogetherAgain(t *testing.T) {
	t.Parallel()
	starts := []string{"host=db password=", "password = ", "postgres://db/x?password=", "postgres://ann:", "postgres://db?a="}
	pieces := []string{"a", "é", " ", "\t", "'", `\`, "=", "&", "?", "@", "/", "+", "%", "%20", "%26", "#", " b=", "&b=", "@db/x"}

	rapid.Check(t, func(t *rapid.T) {
		text := rapid.SampledFrom(starts).Draw(t, "start") +
			strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 6).Draw(t, "pieces"), "")
		want, err := pgconn.ParseConfig(text)
		if err != nil {
			return
		}

		parts, err := split(text)
		require.NoError(t, err)
		got, err := pgconn.ParseConfig(parts.String())
		require.NoError(t, err)

		assert.Equal(t, want.Password, got.Password)
		assert.Equal(t, want.Host, got.Host)
		assert.Equal(t, want.Database, got.Database)
		assert.Equal(t, want.RuntimeParams, got.RuntimeParams)
	})
}

func TestForLibpqKeepsOnlyWhatThatKnows(t *testing.T) {
	t.Parallel()
	for given, want := range map[string]string{
		"postgres://ann:a?b@db/shop?pool_max_conns=4":                       "postgres://ann:a?b@db/shop",
		"postgres://db?statement_timeout=5&keepalives=1&password=a+b%20c":   "postgres://db?keepalives=1&password=a%2Bb%20c",
		`database=shop default_query_exec_mode=exec password='it\'s so'`:    `dbname='shop' password='it\'s so'`,
		"postgres://db?role=owner&sslcrl=revoked.pem&pool_ping_timeout=10s": "postgres://db?sslcrl=revoked.pem&options=-c%20role%3Downer",
	} {
		t.Run(given, func(t *testing.T) {
			t.Parallel()
			got, err := ForLibpq(given)
			require.NoError(t, err)
			assert.Equal(t, want, got)
		})
	}
}
