// Package emulator runs template.yaml on this machine. Other people's emulators
// keep the data, and the real programs do the work. This package is the glue
// that AWS would supply: one endpoint that checks permissions, bucket events,
// pollers, the stream and the schedule. It holds the programs to AWS's limits, counts
// requests and injects faults.
package emulator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"maps"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"

	"custody/localstack/backend"
	"custody/localstack/cfn"
	"custody/localstack/iam"
)

// The people that the template provides for, as principals. A program's
// principal is the logical id of its role.
const (
	Uploader = "UploaderPolicy"
	Operator = "OperatorPolicy"
	Auditor  = "AuditorPolicy"
)

// Options say what to run. Paths are absolute.
type Options struct {
	Template string
	// Parameters override the template's. MatterName is "local" unless given.
	Parameters map[string]string
	Services   *backend.Services
	// Programs is the folder that Build filled. A function that has no program
	// there is never invoked, and its messages wait.
	Programs string
	// Dir gets each program's log and temporary files.
	Dir string
	// Cache, if given, is where all programs keep PDFium's compiled code, which saves each
	// matter seconds. Otherwise every instance starts with none, as on AWS.
	Cache string
	// Port is the endpoint's, on 127.0.0.1. Zero picks a free one.
	Port int
	// Schedule is the period of every schedule: a second unless given.
	Schedule time.Duration
	// FullWindows lets each batch fill for as long as the template says, and not just a moment.
	FullWindows bool
	// AccountConcurrency is Lambda's limit for the account: 1,000 unless given.
	AccountConcurrency int
	// Image, if given, is where the task and the image functions run from.
	Image *Image
}

// An Emulator is one running stack.
type Emulator struct {
	// URL is the endpoint of every service.
	URL   string
	Stack *cfn.Stack

	options  Options
	policies *iam.Policies
	server   *http.Server
	log      *log.Logger
	// ctx ends when the emulator is closed, and work waits for all that uses it.
	ctx    context.Context
	cancel context.CancelFunc
	work   sync.WaitGroup

	faults    injector
	meter     meter
	objects   objectLocks
	tables    map[string]*table
	functions map[string]*function
	mappings  []*mapping
	tasks     tasks

	concurrency *concurrency
	memory      memoryLimits
	// instances counts those that have been started, of all functions.
	instances atomic.Int64
}

// Start creates the stack's resources and starts its event sources.
func Start(ctx context.Context, options Options) (_ *Emulator, err error) {
	if err := os.MkdirAll(options.Dir, 0o700); err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", options.Port))
	if err != nil {
		return nil, err
	}
	e := &Emulator{URL: "http://" + listener.Addr().String(), options: options}
	e.tasks = tasks{byToken: map[string]string{}, running: map[string]*os.Process{}}
	e.concurrency = newConcurrency(cmp.Or(options.AccountConcurrency, 1000))
	e.log = log.New(appender(filepath.Join(options.Dir, "emulator.log")), "", log.LUTC|log.Ltime|log.Lmicroseconds)
	e.server = &http.Server{Handler: http.HandlerFunc(e.serve), ErrorLog: e.log}
	e.ctx, e.cancel = context.WithCancel(context.WithoutCancel(ctx))
	defer func() {
		if err != nil {
			_ = listener.Close()
			_ = e.Close()
		}
	}()
	parameters := map[string]string{"MatterName": "local", "ImageUri": "none"}
	maps.Copy(parameters, options.Parameters)
	if e.Stack, err = cfn.Load(options.Template, parameters, e.URL); err != nil {
		return nil, err
	}
	if e.policies, err = iam.Read(e.Stack); err != nil {
		return nil, err
	}
	if err := e.provision(ctx); err != nil {
		return nil, err
	}
	sources, err := e.eventSources()
	if err != nil {
		return nil, err
	}
	go func() { _ = e.server.Serve(listener) }()
	e.work.Go(e.enforceMemory)
	for _, run := range sources {
		e.work.Go(run)
	}
	return e, nil
}

// Close stops the endpoint and every process that the emulator started.
func (e *Emulator) Close() error {
	e.cancel()
	err := e.server.Close()
	e.work.Wait()
	return err
}

// Matter returns what --matter calls this stack.
func (e *Emulator) Matter() string { return e.Stack.Outputs.Get("Matter", "Value").String() }

// Env returns the variables with which an SDK or the AWS CLI reaches this
// emulator, and nothing else, as principal.
func (e *Emulator) Env(principal string) []string {
	return []string{
		"AWS_ENDPOINT_URL=" + e.URL, "AWS_REGION=" + cfn.Region, "AWS_DEFAULT_REGION=" + cfn.Region,
		"AWS_ACCESS_KEY_ID=" + principal, "AWS_SECRET_ACCESS_KEY=" + backend.Secret, "AWS_EC2_METADATA_DISABLED=true",
		"AWS_CONFIG_FILE=" + os.DevNull, "AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
	}
}

// Config is Env for clients in this process.
func (e *Emulator) Config(principal string) aws.Config {
	return aws.Config{
		Region: cfn.Region, BaseEndpoint: &e.URL,
		Credentials: credentials.NewStaticCredentialsProvider(principal, backend.Secret, ""),
	}
}

// Administrator is a Config that goes straight to the services: nothing is
// checked, counted or made to fail, and no event follows.
func (e *Emulator) Administrator() aws.Config {
	config := e.Config("root")
	config.HTTPClient = &http.Client{Transport: e.options.Services}
	return config
}

// sleep reports whether the emulator is still running after d.
func (e *Emulator) sleep(d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-e.ctx.Done():
		return false
	}
}

// report logs a failure that is not just the emulator closing.
func (e *Emulator) report(what string, err error) {
	if err != nil && e.ctx.Err() == nil {
		e.log.Printf("%s: %v", what, err)
	}
}

// An appender adds to the file at its path, and holds nothing open.
type appender string

func (a appender) open() (*os.File, error) {
	return os.OpenFile(string(a), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
}

func (a appender) Write(p []byte) (int, error) {
	file, err := a.open()
	if err != nil {
		return 0, err
	}
	n, err := file.Write(p)
	return n, errors.Join(err, file.Close())
}

func (e *Emulator) schedule() time.Duration { return cmp.Or(e.options.Schedule, time.Second) }
