package spark

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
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
	methodPrefix   = "/spark.connect.SparkConnectService/"
	releaseTimeout = 5 * time.Second
	// maxResponseBytes matches the server's own limit. Responses can be large, since they have the whole plan's metrics.
	maxResponseBytes = 128 << 20
)

// connection is one session of the Spark Connect protocol.
//
// It calls gRPC directly, because the sessions of spark-connect-go can neither report progress nor be released. That
// module keeps its message types internal, so they are looked up in the protobuf registry and used by reflection.
type connection struct {
	grpc    *grpc.ClientConn
	headers metadata.MD
	// base has the fields that every request of the session carries.
	base request
}

// request has those fields of the protocol's requests that are used here. It becomes a message by way of JSON.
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
	// stagesStarted counts the stages in which a task has finished.
	stagesStarted int
	// stagesDone adds up, over those stages, the share of each one's tasks that have finished.
	stagesDone   float64
	runningTasks int64
}

func dial(ctx context.Context, target channel.Builder) (*connection, error) {
	conn, err := target.Build(ctx)
	if err != nil {
		return nil, err
	}

	base := request{SessionID: uuid.NewString(), ClientType: "covisit-spark"}
	base.UserContext.UserID = target.User()

	return &connection{grpc: conn, headers: metadata.New(target.Headers()), base: base}, nil
}

// execute runs a statement and discards its rows. onProgress may be nil.
func (c *connection) execute(ctx context.Context, sql string, onProgress func(progress)) error {
	r := c.base
	r.Plan.Command.SQLCommand.SQL = sql

	return c.call(ctx, "ExecutePlan", r, func(response protoreflect.Message) {
		update := field(response, "execution_progress").Message()
		if update.IsValid() && onProgress != nil {
			onProgress(readProgress(update))
		}
	})
}

// close interrupts the session's statements and frees what it holds. If that fails, the server does so in time.
func (c *connection) close() {
	ctx, cancel := context.WithTimeout(context.Background(), releaseTimeout)
	defer cancel()

	_ = c.call(ctx, "ReleaseSession", c.base, func(protoreflect.Message) {})
	c.grpc.Close()
}

// call sends one request to a method, and passes each response to onResponse. It returns gRPC's errors unwrapped,
// because Cluster.explain quotes their messages to the user.
func (c *connection) call(ctx context.Context, method string, r request, onResponse func(protoreflect.Message)) error {
	message, err := r.toMessage(method + "Request")
	if err != nil {
		return err
	}
	response, err := newMessage(method + "Response")
	if err != nil {
		return err
	}

	ctx, cancel := context.WithCancel(metadata.NewOutgoingContext(ctx, c.headers))
	defer cancel()

	description := &grpc.StreamDesc{ServerStreams: true}
	stream, err := c.grpc.NewStream(ctx, description, methodPrefix+method, grpc.MaxCallRecvMsgSize(maxResponseBytes))
	if err != nil {
		return err
	}

	// io.EOF says only that the stream has ended. RecvMsg then returns the cause.
	if err := stream.SendMsg(message); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if err := stream.CloseSend(); err != nil {
		return err
	}

	for {
		err := stream.RecvMsg(response)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}

		onResponse(response.ProtoReflect())
	}
}

// toMessage converts the request to the protocol's message of this name.
func (r request) toMessage(name string) (proto.Message, error) {
	message, err := newMessage(name)
	if err != nil {
		return nil, err
	}

	encoded, err := json.Marshal(r)
	if err != nil {
		return nil, fmt.Errorf("encoding a %s: %w", name, err)
	}
	if err := protojson.Unmarshal(encoded, message); err != nil {
		return nil, fmt.Errorf("filling in a %s: %w", name, err)
	}

	return message, nil
}

// newMessage returns an empty message of the protocol's type of this name.
func newMessage(name string) (proto.Message, error) {
	messageType, err := protoregistry.GlobalTypes.FindMessageByName(protoreflect.FullName("spark.connect." + name))
	if err != nil {
		return nil, fmt.Errorf("looking up the message %s: %w", name, err)
	}
	return messageType.New().Interface(), nil
}

// field reads a message's field by its name in the protocol.
func field(message protoreflect.Message, name protoreflect.Name) protoreflect.Value {
	return message.Get(message.Descriptor().Fields().ByName(name))
}

// readProgress sums up an ExecutionProgress message.
func readProgress(update protoreflect.Message) progress {
	p := progress{runningTasks: field(update, "num_inflight_tasks").Int()}

	stages := field(update, "stages").List()
	for i := range stages.Len() {
		stage := stages.Get(i).Message()

		// Each of Spark's jobs lists again, under new numbers, the stages whose output it only reuses. No task of those
		// ever finishes, so skipping such stages counts each real one once.
		finished := field(stage, "num_completed_tasks").Int()
		if finished <= 0 {
			continue
		}

		total := max(field(stage, "num_tasks").Int(), 1)
		p.stagesStarted++
		p.stagesDone += min(float64(finished)/float64(total), 1)
	}

	return p
}
