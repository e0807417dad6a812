package kafka

import (
	"crypto/tls"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/covisit/covisit/internal/adapter/kafka/kafkatest"
	"github.com/covisit/covisit/internal/testkit/proctest"
)

func TestEachSASLMechanism(t *testing.T) {
	t.Parallel()
	for _, mechanism := range []string{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"} {
		t.Run(mechanism, func(t *testing.T) {
			t.Parallel()
			cluster := kafkatest.Start(t, 1, kfake.EnableSASL(), kfake.Superuser(mechanism, "ann", "sesame"))
			login := func(password string) Connection {
				sasl, err := Login(mechanism, "ann", password)
				require.NoError(t, err)
				return Connection{SASL: sasl}
			}
			cluster.Produce(0, plays(0, 10), login("sesame").options()...)
			refused := startReader(t, cluster, nil, login("barley"))
			startReader(t, cluster, refused.server, login("sesame")).awaitEvents(cluster, 10)
			refused.awaitLog("SASL")
			assert.Zero(t, refused.logged("barley"))
		})
	}
}

func TestTLSChecksBothSides(t *testing.T) {
	t.Parallel()
	cert, key := proctest.Certificate(t)
	load := func(files TLSFiles) Connection {
		config, err := files.Load()
		require.NoError(t, err)
		return Connection{TLS: config}
	}

	full := load(TLSFiles{CA: cert, Cert: cert, Key: key})
	cluster := kafkatest.Start(t, 1, kfake.TLS(&tls.Config{
		Certificates: full.TLS.Certificates, ClientCAs: full.TLS.RootCAs, ClientAuth: tls.RequireAndVerifyClientCert,
	}))

	cluster.Produce(0, plays(0, 10), full.options()...)

	f := startReader(t, cluster, nil, full)
	distrustful := startReader(t, cluster, f.server, load(TLSFiles{Cert: cert, Key: key}))
	anonymous := startReader(t, cluster, f.server, load(TLSFiles{CA: cert}))
	f.awaitEvents(cluster, 10)
	distrustful.awaitLog("unknown authority")
	anonymous.awaitLog(f.brokerOutage.startMessage)
}
