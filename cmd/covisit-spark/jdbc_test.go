package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheClustersURLFollowsLibpqsKeywords(t *testing.T) {
	const base = "postgres://ann@db.example/shop?"
	for name, c := range map[string]struct{ given, want string }{
		"keywords that do not concern it": {
			base + "keepalives=1&gssencmode=disable&pool_max_conns=4",
			"db.example:5432/shop?sslmode=prefer&user=ann",
		},
		"an address beside the name": {
			base + "hostaddr=192.0.2.1",
			"192.0.2.1:5432/shop?sslmode=prefer&user=ann",
		},
		"a name that the certificate must have": {
			base + "hostaddr=192.0.2.1&sslmode=verify-full",
			"db.example:5432/shop?sslmode=verify-full&user=ann",
		},
		"an address alone": {
			"hostaddr=2001:db8::1 dbname=shop user=ann requiressl=1",
			"[2001:db8::1]:5432/shop?sslmode=require&user=ann",
		},
		"a standby": {
			"postgres://ann@one.example,two.example:6432/shop?target_session_attrs=read-write",
			"one.example:5432,two.example:6432/shop?sslmode=prefer&targetServerType=primary&user=ann",
		},
		"channel binding": {
			base + "sslmode=require&channel_binding=require",
			"db.example:5432/shop?channelBinding=require&sslmode=require&user=ann",
		},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := jdbcURL(c.given)
			require.NoError(t, err)
			assert.Equal(t, "jdbc:postgresql://"+c.want, got)
		})
	}

	_, err := jdbcURL(base + "gssencmode=require")
	assert.ErrorContains(t, err, "GSSAPI encryption")
}
