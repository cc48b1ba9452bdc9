package transport

import (
	"context"
	"net/http"
	"runtime/debug"
	"time"

	"github.com/goccy/go-json"

	"github.com/taut-search/taut/cluster/access"
	"github.com/taut-search/taut/compat"
)

// Action is one kind of call. Its messages travel as JSON, but see Bulky.
type Action[Request, Response any] struct{ name string }

// Bulky is a message whose large fields travel as raw bytes. Tag them
// `json:"-"`. The receiver calls Blobs after it has decoded the JSON, so a
// message may have one blob for each element of a slice.
type Bulky interface{ Blobs() []*[]byte }

// None is the message that says nothing.
type None struct{}

type handler struct {
	local  any // the typed function
	remote func(ctx context.Context, parts [][]byte) ([][]byte, error)
}

// NewAction declares an action under a name that no other has.
func NewAction[Request, Response any](name string) Action[Request, Response] {
	return Action[Request, Response]{name}
}

// Handle makes the node answer the action. Calls run concurrently.
func (a Action[Request, Response]) Handle(t *Transport, handle func(context.Context, *Request) (*Response, error)) {
	remote := func(ctx context.Context, parts [][]byte) ([][]byte, error) {
		request, err := decodeMessage[Request](parts)
		if err != nil {
			return nil, err
		}
		response, err := handle(ctx, request)
		if err != nil {
			return nil, err
		}
		return appendMessage(nil, response)
	}
	if _, taken := t.handlers.LoadOrStore(a.name, &handler{handle, remote}); taken {
		panic("BUG: two handlers for " + a.name)
	}
}

func (t *Transport) handler(action string) (*handler, error) {
	if h, ok := t.handlers.Load(action); ok {
		return h.(*handler), nil
	}
	return nil, compat.Errorf(http.StatusInternalServerError, "action_not_found_transport_exception", "No handler for action [%s]", action)
}

// Call runs the action on a node, under ctx's deadline, cancellation and
// Caller. On this node the handler simply gets the request. For another it is
// copied first, so its memory may be reused as soon as Call returns.
func (a Action[Request, Response]) Call(ctx context.Context, t *Transport, nodeID string, request *Request) (*Response, error) {
	if nodeID == t.nodeID {
		return a.callLocal(ctx, t, request)
	}
	head := header{Action: a.name, Caller: CallerOf(ctx)}
	if deadline, ok := ctx.Deadline(); ok {
		head.Timeout = max(time.Until(deadline), 1)
	}
	parts, err := appendMessage(nil, &head)
	if err == nil {
		parts, err = appendMessage(parts, request)
	}
	if err != nil {
		return nil, err
	}
	c, err := t.clientFor(nodeID)
	if err != nil {
		return nil, err
	}
	answer, err := c.roundTrip(ctx, parts)
	if err != nil {
		return nil, err
	}
	if answer.kind != responseFrame {
		return nil, decodeError(answer.parts)
	}
	return decodeMessage[Response](answer.parts)
}

func (a Action[Request, Response]) callLocal(ctx context.Context, t *Transport, request *Request) (_ *Response, err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer t.containPanic(a.name, &err)
	h, err := t.handler(a.name)
	if err != nil {
		return nil, err
	}
	return h.local.(func(context.Context, *Request) (*Response, error))(ctx, request)
}

func appendMessage[Message any](parts [][]byte, message *Message) ([][]byte, error) {
	if message == nil {
		message = new(Message)
	}
	encoded, err := json.Marshal(message)
	if err != nil {
		return nil, err
	}
	parts = append(parts, encoded)
	for _, blob := range blobsOf(message) {
		parts = append(parts, *blob)
	}
	return parts, nil
}

func decodeMessage[Message any](parts [][]byte) (*Message, error) {
	if len(parts) == 0 {
		return nil, errBadFrame
	}
	message := new(Message)
	if err := json.Unmarshal(parts[0], message); err != nil {
		return nil, err
	}
	blobs := blobsOf(message)
	if len(blobs) != len(parts)-1 {
		return nil, errBadFrame
	}
	for i, blob := range blobs {
		if len(parts[i+1]) > 0 {
			*blob = parts[i+1]
		}
	}
	return message, nil
}

func blobsOf(message any) []*[]byte {
	if bulky, ok := message.(Bulky); ok {
		return bulky.Blobs()
	}
	return nil
}

// Caller says on whose behalf a call runs. It follows a request from node to node.
type Caller struct {
	User     string        `json:",omitempty"` // or their API key; it owns the scrolls and tasks that the call starts
	Permit   access.Permit `json:"-"`
	OpaqueID string        `json:",omitempty"` // the client's X-Opaque-Id
}

type callerKey struct{}

// WithCaller returns a context whose calls carry the caller.
func WithCaller(ctx context.Context, caller Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, caller)
}

// CallerOf returns the caller of ctx; the zero Caller is the cluster itself.
func CallerOf(ctx context.Context) Caller {
	caller, _ := ctx.Value(callerKey{}).(Caller)
	return caller
}
