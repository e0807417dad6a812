package spark

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"time"

	"github.com/apache/spark-connect-go/spark/client/channel"
	_ "github.com/apache/spark-connect-go/spark/sql/utils" // Registers the protocol's messages.
	"github.com/google/uuid"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
)

const (
	methods        = "/spark.connect.SparkConnectService/"
	releaseTimeout = 5 * time.Second
	// maxAnswerBytes is the server's own limit. An answer has the metrics of the whole plan.
	maxAnswerBytes = 128 << 20
)

// connection is one session of Spark Connect's protocol. spark-connect-go's own sessions can neither report progress
// nor be released, and its message types are internal, so they are taken from the registry by name.
type connection struct {
	grpc    *grpc.ClientConn
	headers metadata.MD
	session request
}

// request has the members of the protocol's requests that we use.
type request struct {
	SessionID   string `json:"session_id"`
	UserContext struct {
		UserID string `json:"user_id"`
	} `json:"user_context"`
	ClientType string `json:"client_type"`
	Plan       struct {
		Command struct {
			SQLCommand struct {
				SQL string `json:"sql"`
			} `json:"sql_command"`
		} `json:"command"`
	} `json:"plan,omitzero"`
}

// progress is how far a statement has got.
type progress struct {
	// stages counts those that have started, and stagesDone sums the share of each that is done.
	stages     int
	stagesDone float64
	running    int64
}

func dial(ctx context.Context, to channel.Builder) (*connection, error) {
	conn, err := to.Build(ctx)
	if err != nil {
		return nil, err
	}
	c := &connection{grpc: conn, headers: metadata.New(to.Headers()), session: request{SessionID: uuid.NewString(), ClientType: "covisit-spark"}}
	c.session.UserContext.UserID = to.User()
	return c, nil
}

// execute runs a command and discards its rows. Report may be nil.
func (c *connection) execute(ctx context.Context, sql string, report func(progress)) error {
	r := c.session
	r.Plan.Command.SQLCommand.SQL = sql
	return c.call(ctx, "ExecutePlan", r, func(answer protoreflect.Message) {
		if update := field(answer, "execution_progress").Message(); update.IsValid() && report != nil {
			report(readProgress(update))
		}
	})
}

// close interrupts the session's statements and frees what it holds. If that fails, the server does so in time.
func (c *connection) close() {
	ctx, cancel := context.WithTimeout(context.Background(), releaseTimeout)
	defer cancel()
	_ = c.call(ctx, "ReleaseSession", c.session, func(protoreflect.Message) {})
	c.grpc.Close()
}

// call sends one request, and passes each answer to receive.
func (c *connection) call(ctx context.Context, method string, r request, receive func(protoreflect.Message)) error {
	question, err := newMessage(method + "Request")
	if err != nil {
		return err
	}
	answer, err := newMessage(method + "Response")
	if err != nil {
		return err
	}
	encoded, err := json.Marshal(r)
	if err != nil {
		return err
	}
	if err := protojson.Unmarshal(encoded, question); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(metadata.NewOutgoingContext(ctx, c.headers))
	defer cancel()
	stream, err := c.grpc.NewStream(ctx, &grpc.StreamDesc{ServerStreams: true}, methods+method, grpc.MaxCallRecvMsgSize(maxAnswerBytes))
	if err != nil {
		return err
	}
	if err := stream.SendMsg(question); err != nil && !errors.Is(err, io.EOF) { // RecvMsg has the cause of an EOF.
		return err
	}
	if err := stream.CloseSend(); err != nil {
		return err
	}
	for {
		if err := stream.RecvMsg(answer); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		receive(answer.ProtoReflect())
	}
}

func newMessage(name string) (proto.Message, error) {
	kind, err := protoregistry.GlobalTypes.FindMessageByName(protoreflect.FullName("spark.connect." + name))
	if err != nil {
		return nil, err
	}
	return kind.New().Interface(), nil
}

func field(m protoreflect.Message, name protoreflect.Name) protoreflect.Value {
	return m.Get(m.Descriptor().Fields().ByName(name))
}

func readProgress(update protoreflect.Message) progress {
	stages := field(update, "stages").List()
	p := progress{running: field(update, "num_inflight_tasks").Int()}
	for i := range stages.Len() {
		stage := stages.Get(i).Message()
		// Each job lists again, under new numbers, the stages whose output it only reuses.
		if done := field(stage, "num_completed_tasks").Int(); done > 0 {
			p.stages++
			p.stagesDone += min(float64(done)/float64(max(field(stage, "num_tasks").Int(), 1)), 1)
		}
	}
	return p
}
