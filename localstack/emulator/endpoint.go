package emulator

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"io"
	"maps"
	"net/http"
	"strings"

	"custody/localstack/backend"
	"custody/localstack/cfn"
	"custody/localstack/iam"
)

// A Call is one request to the endpoint.
type Call struct {
	Principal string
	// Service and Operation are as in "s3" and "GetObject".
	Service, Operation string
	// Resource is an ARN. An object's ends with its key.
	Resource string
}

// An exchange is a Call with what it takes to answer it.
type exchange struct {
	Call
	request *http.Request
	// body is the request's, except for S3, which streams.
	body  []byte
	needs []iam.Request
	// answer carries the call out.
	answer func() (*http.Response, error)
}

// need adds a permission. Context alternates condition keys and their values.
func (x *exchange) need(action, resource string, context ...string) {
	// The endpoint speaks plain HTTP, and stands for one that speaks TLS.
	keys := map[string][]string{"aws:securetransport": {"true"}}
	for i := 0; i < len(context); i += 2 {
		key := strings.ToLower(context[i])
		keys[key] = append(keys[key], context[i+1])
	}
	x.needs = append(x.needs, iam.Request{Action: action, Resource: resource, Context: keys})
	if x.Resource == "" {
		x.Resource = resource
	}
}

// needKey adds what a service asks of the key that encrypts a resource, if one does.
func (x *exchange) needKey(key cfn.Value, actions ...string) {
	for _, action := range actions {
		if key.Exists() {
			x.need(action, key.String(), "kms:ViaService", x.Service+"."+cfn.Region+".amazonaws.com")
		}
	}
}

// A refusal is an error as AWS would send it.
type refusal struct {
	status        int
	code, message string
}

func (r *refusal) Error() string { return r.code + ": " + r.message }

func (e *Emulator) serve(w http.ResponseWriter, request *http.Request) {
	accessKey, service := backend.Signer(request)
	// A function's access key is its role, a dot, and the number of its instance.
	principal, _, _ := strings.Cut(accessKey, ".")
	x := &exchange{Call: Call{Principal: principal, Service: service}, request: request}
	var response *http.Response
	err := e.admit(x)
	if err == nil {
		response, err = e.carryOut(x, accessKey) //nolint:bodyclose // It is closed below, as a refusal is.
	}
	if err != nil {
		// A client that is still sending would see a broken connection, not the answer.
		_, _ = io.Copy(io.Discard, request.Body)
		response = x.refuse(err)
	}
	defer response.Body.Close()
	maps.Copy(w.Header(), response.Header)
	w.WriteHeader(response.StatusCode)
	if _, err := io.Copy(w, response.Body); err != nil {
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	}
}

// admit works out what a request asks for, and whether its principal may have it.
func (e *Emulator) admit(x *exchange) (err error) {
	if !e.policies.Knows(x.Principal) {
		return &refusal{http.StatusForbidden, "InvalidAccessKeyId",
			"the access key must be the logical id of a role or managed policy in the template, such as " + Operator}
	}
	if x.Service != "s3" {
		if x.body, err = io.ReadAll(io.LimitReader(x.request.Body, 16<<20)); err != nil {
			return err
		}
		_, x.Operation, _ = strings.Cut(x.request.Header.Get("X-Amz-Target"), ".")
	}
	x.answer = func() (*http.Response, error) { return e.forward(x.request, x.body) }
	route, ok := map[string]func(*exchange) error{
		"s3": e.routeS3, "dynamodb": e.routeDynamoDB, "sqs": e.routeSQS, "ssm": e.routeSSM,
		"kms": e.routeKMS, "sts": e.routeSTS, "lambda": e.routeLambda, "ecs": e.routeECS,
	}[x.Service]
	if !ok {
		return x.unknown()
	}
	if err := route(x); err != nil {
		return err
	}
	for _, need := range x.needs {
		if !e.policies.Allows(x.Principal, need) {
			return e.deny(x.Principal, need)
		}
	}
	return nil
}

func (e *Emulator) deny(principal string, need iam.Request) error {
	message := fmt.Sprintf("%s is not authorized to perform %s on %s", principal, need.Action, need.Resource)
	e.meter.refused(message)
	e.log.Print(message)
	return &refusal{http.StatusForbidden, "AccessDenied", message}
}

func (x *exchange) unknown() error {
	return &refusal{http.StatusBadRequest, "NotImplemented",
		fmt.Sprintf("the emulator does not answer this %s request %s", x.Service, x.Operation)}
}

// forward passes a request on to the services, with body unless that is nil.
func (e *Emulator) forward(request *http.Request, body []byte) (*http.Response, error) {
	if body != nil {
		// A write must run to its end if its caller dies, or its event would be lost.
		request = request.Clone(e.ctx)
		request.Body = io.NopCloser(bytes.NewReader(body))
		request.ContentLength = int64(len(body))
	}
	return e.options.Services.RoundTrip(request)
}

func (x *exchange) refuse(err error) *http.Response {
	why, ok := errors.AsType[*refusal](err)
	if !ok {
		why = &refusal{http.StatusInternalServerError, "InternalError", err.Error()}
	}
	detail := fmt.Sprintf("<Error><Code>%s</Code><Message>%s</Message></Error>", why.code, html.EscapeString(why.message))
	switch x.Service {
	case "s3":
		return respond(why.status, "application/xml", []byte(detail))
	case "sts":
		return respond(why.status, "text/xml", []byte("<ErrorResponse>"+detail+"</ErrorResponse>"))
	}
	body, _ := json.Marshal(map[string]string{"__type": why.code, "message": why.message})
	return respond(why.status, "application/json", body)
}

func respond(status int, mediaType string, body []byte) *http.Response {
	return &http.Response{StatusCode: status, Header: http.Header{"Content-Type": {mediaType}}, Body: io.NopCloser(bytes.NewReader(body))}
}

func respondJSON(value any) (*http.Response, error) {
	body, err := json.Marshal(value)
	return respond(http.StatusOK, "application/json", body), err
}

// decode reads a JSON request.
func (x *exchange) decode(into any) error {
	if err := json.Unmarshal(x.body, into); err != nil {
		return &refusal{http.StatusBadRequest, "SerializationException", err.Error()}
	}
	return nil
}
