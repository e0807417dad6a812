package main

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/covisit/covisit/internal/adapter/kafka"
	"github.com/covisit/covisit/service"
)

type kafkaFlags struct {
	Brokers []string `help:"Follow a topic on these brokers." placeholder:"HOST:PORT"`
	Topic   string   `help:"The topic to follow."`
	Dataset string   `help:"The dataset that takes its events."`
	Group   string   `help:"The consumer group. The default is covisit-DATASET."`

	Format      string `help:"What a message is: json (the default) or nginx."`
	LogFormat   string `help:"nginx's log_format. The default is the combined format."`
	ItemPattern string `help:"A regular expression over a request's URI, whose first group is the item."`
	UserField   string `help:"The nginx variable that identifies a viewer. The default is remote_addr."`
	IDField     string `help:"The nginx variable that identifies a line."`
	Columns     string `help:"Where a message has its fields, as in an upload's columns=."`
	TimeFormat  string `help:"How times are written, as in an upload's time_format=."`
	Timezone    string `help:"The zone of times that name none."`
	Encoding    string `help:"The messages' encoding. The default is UTF-8."`

	TLS          bool   `help:"Connect with TLS. A CA or a client certificate implies it."`
	TLSCA        string `help:"PEM file of the authorities to trust, in place of the system's." name:"tls-ca" placeholder:"FILE"`
	TLSCert      string `help:"PEM file of the client certificate." placeholder:"FILE"`
	TLSKey       string `help:"PEM file of that certificate's key." placeholder:"FILE"`
	SASL         string `help:"Log in with PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512." placeholder:"MECHANISM"`
	SASLUser     string `help:"The user to log in as."`
	SASLPassword string `help:"That user's password. The variable keeps it out of the process list."`
}

func (f kafkaFlags) given() bool { return !reflect.ValueOf(f).IsZero() }

// connection checks what can be checked before the database is up.
func (f kafkaFlags) connection() (c kafka.Connection, err error) {
	if !f.given() {
		return c, nil
	}
	for _, broker := range f.Brokers {
		if strings.Contains(broker, "://") {
			return c, errors.New("--kafka-brokers takes HOST:PORT with no scheme; see --kafka-tls and --kafka-sasl")
		}
		if broker = strings.TrimSpace(broker); broker != "" {
			c.Brokers = append(c.Brokers, broker)
		}
	}
	err = need("following a topic", flagSet{"brokers": strings.Join(c.Brokers, ","), "topic": f.Topic, "dataset": f.Dataset})
	if err != nil {
		return c, err
	}
	if f.TLSCert+f.TLSKey != "" {
		if err := need("a client certificate", flagSet{"tls-cert": f.TLSCert, "tls-key": f.TLSKey}); err != nil {
			return c, err
		}
	}
	if f.TLS || f.TLSCA+f.TLSCert != "" {
		if c.TLS, err = (kafka.TLSFiles{CA: f.TLSCA, Cert: f.TLSCert, Key: f.TLSKey}).Load(); err != nil {
			return c, err
		}
	}
	if f.SASL+f.SASLUser+f.SASLPassword != "" {
		if err := need("a SASL login", flagSet{"sasl": f.SASL, "sasl-user": f.SASLUser, "sasl-password": f.SASLPassword}); err != nil {
			return c, err
		}
		c.SASL, err = kafka.Login(f.SASL, f.SASLUser, f.SASLPassword)
	}
	return c, err
}

// flagSet maps the names of flags, without "--kafka-", to their values.
type flagSet map[string]string

// need names those of the flags that are empty.
func need(purpose string, flags flagSet) error {
	var missing []string
	for name, value := range flags {
		if value == "" {
			missing = append(missing, "--kafka-"+name)
		}
	}
	if len(missing) == 0 {
		return nil
	}
	slices.Sort(missing)
	return fmt.Errorf("%s also needs %s", purpose, strings.Join(missing, " and "))
}

func (f kafkaFlags) reader(svc *service.Service, c kafka.Connection, log *slog.Logger, registry prometheus.Registerer) (*kafka.Reader, error) {
	if f.Format == "json" {
		f.Format = "" // An upload has no name for its default.
	}
	feed, err := svc.Feed(service.FeedOptions{Dataset: f.Dataset, Topic: f.Topic, Reading: service.Reading{
		Format: f.Format, LogFormat: f.LogFormat, ItemPattern: f.ItemPattern, UserField: f.UserField, IDField: f.IDField,
		Columns: f.Columns, TimeFormat: f.TimeFormat, Timezone: f.Timezone, Encoding: f.Encoding,
	}})
	if err != nil {
		return nil, fmt.Errorf("check the --kafka- flags, which are named after an upload's parameters: %w", err)
	}
	return kafka.New(feed, kafka.Options{
		Connection: c, Topic: f.Topic, Group: cmp.Or(f.Group, "covisit-"+f.Dataset), Logger: log, Registry: registry,
	})
}
