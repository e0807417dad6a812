package main

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/twmb/franz-go/pkg/sasl"

	"github.com/covisit/covisit/internal/adapter/kafka"
	"github.com/covisit/covisit/service"
)

// kafkaFlags say which topic to follow, how to read its messages, and how to reach its brokers.
type kafkaFlags struct {
	Brokers []string `help:"Follow a topic on these brokers." placeholder:"HOST:PORT"`
	Topic   string   `help:"The topic to follow."`
	Dataset string   `help:"The dataset that takes its events."`
	Group   string   `help:"The consumer group. The default is covisit-DATASET."`

	Format       string `help:"What a message is: json (the default) or nginx."`
	LogFormat    string `help:"nginx's log_format. The default is combined, or the stock nginx.conf's main."`
	ItemPattern  string `help:"A regular expression over a request's URI, whose first group is the item."`
	UserField    string `help:"The nginx variable that identifies a user. The default is remote_addr."`
	IDField      string `help:"The nginx variable that identifies a line."`
	IgnoreRobots bool   `help:"Leave out the requests of robots, such as search engines' crawlers."`
	Columns      string `help:"Where a message has its fields, as in an upload's columns=."`
	Type         string `help:"The type of the events that have none of their own. The default is view."`
	TimeFormat   string `help:"How times are written, as in an upload's time_format=."`
	Timezone     string `help:"The zone of times that name none."`
	Encoding     string `help:"The messages' encoding. The default is UTF-8."`

	TLS          bool   `help:"Connect with TLS. A CA or a client certificate implies it."`
	TLSCA        string `help:"PEM file of the authorities to trust, in place of the system's." name:"tls-ca" placeholder:"FILE"`
	TLSCert      string `help:"PEM file of the client certificate." placeholder:"FILE"`
	TLSKey       string `help:"PEM file of that certificate's key." placeholder:"FILE"`
	SASL         string `help:"Log in with PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512." placeholder:"MECHANISM"`
	SASLUser     string `help:"The user to log in as."`
	SASLPassword string `help:"That user's password. The variable keeps it out of the process list."`
}

// anySet reports whether any of the flags was given, and so whether the server is to follow a topic.
func (f kafkaFlags) anySet() bool {
	return !reflect.ValueOf(f).IsZero()
}

// connection checks the flags that can be checked before the database is up, and returns how to reach the brokers.
func (f kafkaFlags) connection() (kafka.Connection, error) {
	brokers, err := f.brokerAddresses()
	if err != nil {
		return kafka.Connection{}, err
	}

	err = requireKafkaFlags("following a topic",
		flagValue{"brokers", strings.Join(brokers, ",")},
		flagValue{"dataset", f.Dataset},
		flagValue{"topic", f.Topic},
	)
	if err != nil {
		return kafka.Connection{}, err
	}
	connection := kafka.Connection{Brokers: brokers}

	if f.TLS || f.TLSCA != "" || f.TLSCert != "" || f.TLSKey != "" {
		connection.TLS, err = f.tlsConfig()
		if err != nil {
			return kafka.Connection{}, err
		}
	}

	if f.SASL != "" || f.SASLUser != "" || f.SASLPassword != "" {
		connection.SASL, err = f.saslMechanism()
		if err != nil {
			return kafka.Connection{}, err
		}
	}

	return connection, nil
}

// brokerAddresses returns the brokers without the spaces and empty entries that a list in a variable may have.
func (f kafkaFlags) brokerAddresses() ([]string, error) {
	var addresses []string
	for _, broker := range f.Brokers {
		if strings.Contains(broker, "://") {
			return nil, errors.New("--kafka-brokers takes HOST:PORT with no scheme; see --kafka-tls and --kafka-sasl")
		}

		address := strings.TrimSpace(broker)
		if address != "" {
			addresses = append(addresses, address)
		}
	}

	return addresses, nil
}

func (f kafkaFlags) tlsConfig() (*tls.Config, error) {
	if f.TLSCert != "" || f.TLSKey != "" {
		err := requireKafkaFlags("a client certificate", flagValue{"tls-cert", f.TLSCert}, flagValue{"tls-key", f.TLSKey})
		if err != nil {
			return nil, err
		}
	}

	return kafka.TLSFiles{CA: f.TLSCA, Cert: f.TLSCert, Key: f.TLSKey}.Load()
}

func (f kafkaFlags) saslMechanism() (sasl.Mechanism, error) {
	err := requireKafkaFlags("a SASL login",
		flagValue{"sasl", f.SASL},
		flagValue{"sasl-password", f.SASLPassword},
		flagValue{"sasl-user", f.SASLUser},
	)
	if err != nil {
		return nil, err
	}

	return kafka.Login(f.SASL, f.SASLUser, f.SASLPassword)
}

// flagValue is a flag's name, without "--kafka-", and its value.
type flagValue struct {
	name, value string
}

// requireKafkaFlags returns an error that names those of the flags that are empty, and the purpose that needs them.
func requireKafkaFlags(purpose string, flags ...flagValue) error {
	var missing []string
	for _, flag := range flags {
		if flag.value == "" {
			missing = append(missing, "--kafka-"+flag.name)
		}
	}

	if len(missing) > 0 {
		return fmt.Errorf("%s also needs %s", purpose, strings.Join(missing, " and "))
	}
	return nil
}

// feed returns the service's feed for the topic's messages. The service checks the flags that say how to read them.
func (f kafkaFlags) feed(svc *service.Service) (*service.Feed, error) {
	format := f.Format
	if format == "json" {
		format = "" // To the service, JSON is the default and has no name.
	}

	feed, err := svc.Feed(service.FeedOptions{
		Dataset: f.Dataset,
		Topic:   f.Topic,
		Reading: service.Reading{
			Format:       format,
			LogFormat:    f.LogFormat,
			ItemPattern:  f.ItemPattern,
			UserField:    f.UserField,
			IDField:      f.IDField,
			IgnoreRobots: f.IgnoreRobots,
			Columns:      f.Columns,
			Type:         f.Type,
			TimeFormat:   f.TimeFormat,
			Timezone:     f.Timezone,
			Encoding:     f.Encoding,
		},
	})
	if err != nil {
		return nil, fmt.Errorf("check the --kafka- flags, which are named after an upload's parameters: %w", err)
	}
	return feed, nil
}

func (f kafkaFlags) consumerGroup() string {
	return cmp.Or(f.Group, "covisit-"+f.Dataset)
}
