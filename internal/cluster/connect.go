// Package cluster is the client's side of a Temporal server, embedded or not:
// finding it, and starting, watching and stopping a sweep's workflow.
//
// Each start is a [store.Run]. Workers learn of it from the store, and whoever
// first sees its workflow closed records the ending there.
//
// Below it, runner chooses between an embedded and a shared server and follows the run,
// embedded is the server itself, payload defines the messages of workflows and
// activities, and job describes a worker's work.
package cluster

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net"
	"os"
	"slices"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"google.golang.org/grpc"

	"github.com/warpsweep/warpsweep/internal/store"
)

// callTimeout bounds a request to a server that may be down.
const callTimeout = 10 * time.Second

// An Endpoint is where a server is, and the credentials for it.
type Endpoint struct {
	options client.Options
	// served marks the server of `warpsweep serve`.
	served bool
	// The store, or else the key, authenticates to warpsweep's own server.
	store    *store.Store
	writeKey string
}

// At returns the endpoint of a server at an address, with no credentials.
func At(address string) Endpoint { return EndpointOf(client.Options{HostPort: address}) }

// EndpointOf returns the endpoint that the SDK's options describe. It is zero if they have no address.
func EndpointOf(options client.Options) Endpoint {
	options.Namespace = cmp.Or(options.Namespace, client.DefaultNamespace)
	return Endpoint{options: options}
}

// Options is the inverse of [EndpointOf].
func (e Endpoint) Options() client.Options { return e.options }

// WithKey is for the process that runs the server, and so has its write key.
func (e Endpoint) WithKey(writeKey string) Endpoint {
	e.writeKey = writeKey
	return e
}

// For lets a client prove to warpsweep's own server that it can read or write the store.
func (e Endpoint) For(s *store.Store) Endpoint {
	e.store = s
	return e
}

// Recorded returns the endpoint that a run was started on. It carries no
// credentials, since anyone who can write the store could have named it.
func Recorded(run store.Run) Endpoint {
	return Endpoint{options: client.Options{HostPort: run.Address, Namespace: run.Namespace}, served: run.Served}
}

// Configured returns the endpoint that the standard TEMPORAL_* variables and
// temporal.toml describe, at the given address if there is one. It is zero if
// nothing names an address.
func Configured(address string) (Endpoint, error) {
	options, err := envconfig.LoadClientOptions(envconfig.LoadClientOptionsRequest{ConfigFilePath: configFile()})
	if err != nil {
		return Endpoint{}, fmt.Errorf("reading the TEMPORAL_* settings: %w", err)
	}
	options.HostPort = cmp.Or(address, options.HostPort)
	if options.HostPort == "" {
		return Endpoint{}, nil
	}
	if _, port, err := net.SplitHostPort(options.HostPort); err != nil || port == "" {
		return Endpoint{}, fmt.Errorf("%q is not the address of a Temporal server; write HOST:PORT, such as 127.0.0.1:7233", options.HostPort)
	}
	return EndpointOf(options), nil
}

// configFile returns the path of temporal.toml. A user with no home, or with another's, has none.
func configFile() string {
	if path := os.Getenv("TEMPORAL_CONFIG_FILE"); path != "" {
		return path
	}
	path, _ := envconfig.DefaultConfigFilePath()
	if _, err := os.Stat(path); err != nil {
		return os.DevNull
	}
	return path
}

// Served returns the endpoint of the `warpsweep serve` that has the store on this machine, or zero.
func Served(s *store.Store) Endpoint {
	holder, _ := s.Holder()
	if holder.Serving == "" {
		return Endpoint{}
	}
	endpoint := At(holder.Serving)
	endpoint.served = true
	return endpoint
}

// IsZero says that there is no endpoint.
func (e Endpoint) IsZero() bool { return e.options.HostPort == "" }

func (e Endpoint) String() string { return e.options.HostPort }

// A Client is a connection to a server, which outlasts the server's restarts.
type Client struct {
	client.Client
	Endpoint Endpoint
}

// Dial connects, or says why it cannot. The identity names this process in histories.
func (e Endpoint) Dial(ctx context.Context, identity string) (*Client, error) {
	options := e.options
	options.Identity, options.Logger = identity, slog.New(slog.DiscardHandler)
	// The SDK's own reports on its workers cost requests, and its compressors megabytes, for payloads of a few ids.
	options.WorkerHeartbeatInterval = cmp.Or(options.WorkerHeartbeatInterval, -1)
	if options.ConnectionOptions.GrpcCompression == nil {
		options.ConnectionOptions.GrpcCompression = &client.GrpcCompressionNone{}
	}
	ring := &keyring{store: e.store, keys: keys{write: e.writeKey}}
	options.ConnectionOptions.DialOptions = append(slices.Clip(options.ConnectionOptions.DialOptions),
		grpc.WithChainUnaryInterceptor(ignoreLostHeartbeats, ring.intercept))
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	c, err := client.DialContext(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("cannot reach Temporal at %s: %w", e, err)
	}
	return &Client{c, e}, nil
}
