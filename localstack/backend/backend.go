// Package backend provides the services that keep a stack's data: S3, SQS,
// DynamoDB and SSM. They are other people's emulators, run here or elsewhere.
package backend

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"

	"github.com/sivchari/kumo"
	"github.com/versity/versitygw/auth"
	"github.com/versity/versitygw/backend/meta"
	"github.com/versity/versitygw/backend/posix"
	"github.com/versity/versitygw/s3api"
	"github.com/versity/versitygw/s3api/middlewares"

	"custody/localstack/cfn"
)

// Secret goes with every access key.
const Secret = "emulator"

// Services sends each request to the emulator of the service that it is signed
// for, whatever its URL says, and leaves its signature valid.
type Services struct {
	s3, others         *url.URL
	toS3, toEverything http.RoundTripper
	stop               func() error
	// objects is the gateway's folder, or empty for an endpoint elsewhere.
	objects string
}

// Remote returns the services of a LocalStack-compatible endpoint.
func Remote(endpoint string) (*Services, error) {
	at, err := url.Parse(endpoint)
	if err != nil || at.Host == "" || at.Scheme != "http" && at.Scheme != "https" {
		return nil, fmt.Errorf("%q is not an endpoint such as http://127.0.0.1:4566", endpoint)
	}
	return &Services{s3: at, others: at, toS3: transport(), toEverything: transport(), stop: func() error { return nil }}, nil
}

// Start runs versitygw for S3, with its objects under dir, and kumo for the
// rest, in memory. A process can do so once: kumo's state is global, and
// versitygw changes the working directory.
func Start(dir string) (*Services, error) {
	// A socket's path has to be short, which dir may not be.
	private, err := os.MkdirTemp("", "s3")
	if err != nil {
		return nil, err
	}
	socket := filepath.Join(private, "socket")
	gateway, err := startS3(dir, socket)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("starting S3: %w", err), os.RemoveAll(private))
	}
	toS3 := transport()
	toS3.DialContext = func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", socket)
	}
	others := kumo.NewServer()
	return &Services{
		s3: &url.URL{Scheme: "http", Host: "s3"}, toS3: toS3, objects: filepath.Join(dir, "objects"),
		others: &url.URL{Scheme: "http", Host: others.URL[len("http://"):]}, toEverything: transport(),
		stop: func() error {
			others.Close()
			toS3.CloseIdleConnections()
			return errors.Join(gateway.ShutDown(), os.RemoveAll(private))
		},
	}, nil
}

func transport() *http.Transport {
	return &http.Transport{MaxIdleConnsPerHost: 128, DisableCompression: true, ReadBufferSize: 64 << 10, WriteBufferSize: 64 << 10}
}

func startS3(dir, socket string) (*s3api.S3ApiServer, error) {
	objects := filepath.Join(dir, "objects")
	versions := filepath.Join(dir, "versions")
	if err := errors.Join(os.MkdirAll(objects, 0o700), os.MkdirAll(versions, 0o700)); err != nil {
		return nil, err
	}
	if err := (meta.XattrMeta{}).Test(objects); err != nil {
		return nil, fmt.Errorf("%s must be on a file system with extended attributes: %w", dir, err)
	}
	files, err := posix.New(objects, meta.XattrMeta{}, posix.PosixOpts{VersioningDir: versions, NewDirPerm: 0o700})
	if err != nil {
		return nil, err
	}
	started := make(chan error, 2)
	gateway, err := s3api.New(files, middlewares.RootUserConfig{Access: "root", Secret: Secret}, cfn.Region,
		everyone{auth.NewIAMServiceSingle(auth.Account{})}, nil, nil, nil, nil,
		s3api.WithQuiet(), s3api.WithKeepAlive(), s3api.WithConcurrencyLimiter(4096, 4096), s3api.WithMpMaxParts(10_000),
		s3api.WithOnListen(func() { started <- nil }))
	if err != nil {
		return nil, err
	}
	go func() { started <- gateway.ServeMultiPort([]string{socket}) }()
	return gateway, <-started
}

// everyone admits any access key, since permissions are checked before a request gets here.
type everyone struct{ auth.IAMService }

func (everyone) GetUserAccount(access string) (auth.Account, error) {
	return auth.Account{Access: access, Secret: Secret, Role: auth.RoleAdmin}, nil
}

// RoundTrip implements http.RoundTripper.
func (s *Services) RoundTrip(request *http.Request) (*http.Response, error) {
	at := s.others
	via := s.toEverything
	if _, service := Signer(request); service == "s3" {
		at = s.s3
		via = s.toS3
	}
	out := request.Clone(request.Context())
	if out.Host == "" {
		out.Host = out.URL.Host
	}
	out.URL.Scheme = at.Scheme
	out.URL.Host = at.Host
	out.RequestURI = ""
	out.Header.Del("Expect")
	return via.RoundTrip(out)
}

// SetVersion gives a key's newest version this id, so that a saved bucket can be put back as
// it was. S3 itself has no way to, and for an endpoint elsewhere it returns errors.ErrUnsupported.
func (s *Services) SetVersion(bucket, key, version string) error {
	if s.objects == "" {
		return errors.ErrUnsupported
	}
	return meta.XattrMeta{}.StoreAttribute(nil, filepath.Join(s.objects, bucket), key, "version-id", []byte(version))
}

// Close stops what Start started.
func (s *Services) Close() error { return s.stop() }
