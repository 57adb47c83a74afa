package emulator

import (
	"crypto/ed25519"
	"crypto/sha256"
	"crypto/x509"
	"fmt"
	"net/http"
	"path"
	"strings"

	"custody/localstack/cfn"
)

func (e *Emulator) routeSQS(x *exchange) error {
	var input queueRequest
	if err := x.decode(&input); err != nil {
		return err
	}
	if err := input.check(); err != nil {
		return e.invalid(x, "InvalidParameterValue", "%v", err)
	}
	name := path.Base(input.QueueURL)
	action := strings.TrimSuffix(x.Operation, "Batch")
	x.need("sqs:"+action, cfn.ARN("sqs", name))
	if queue := e.Stack.Find(cfn.Queue, name); queue != nil {
		x.needKey(queue.Properties.Get("KmsMasterKeyId"), map[string][]string{
			"SendMessage": {"kms:GenerateDataKey", "kms:Decrypt"}, "ReceiveMessage": {"kms:Decrypt"},
		}[action]...)
	}
	return nil
}

func (e *Emulator) routeSSM(x *exchange) error {
	var input struct{ Name string }
	if err := x.decode(&input); err != nil {
		return err
	}
	// A matter that is not deployed has no policy either, so whoever asks for one
	// is taken to have the wide rights of someone who deploys.
	if x.Operation != "GetParameter" || e.Stack.Find(cfn.Parameter, input.Name) != nil {
		x.need("ssm:"+x.Operation, cfn.ARN("ssm", "parameter"+input.Name))
	}
	return nil
}

func (e *Emulator) routeSTS(x *exchange) error {
	x.Operation = "GetCallerIdentity"
	if !strings.Contains(string(x.body), "Action="+x.Operation) {
		return x.unknown()
	}
	x.answer = func() (*http.Response, error) {
		return respond(http.StatusOK, "text/xml", fmt.Appendf(nil,
			"<GetCallerIdentityResponse><GetCallerIdentityResult><Arn>arn:aws:iam::%[1]s:user/%[2]s</Arn>"+
				"<UserId>%[2]s</UserId><Account>%[1]s</Account></GetCallerIdentityResult></GetCallerIdentityResponse>",
			cfn.Account, x.Principal)), nil
	}
	return nil
}

// routeKMS signs with Ed25519, which no emulator does. The key follows from its
// ARN, so it survives a restart and is no secret.
func (e *Emulator) routeKMS(x *exchange) error {
	var input struct {
		KeyID, MessageType, SigningAlgorithm string
		Message                              []byte
	}
	if err := x.decode(&input); err != nil {
		return err
	}
	key := e.Stack.Find(cfn.Key, input.KeyID)
	if key == nil || key.Properties.Get("KeySpec").String() != "ECC_NIST_EDWARDS25519" {
		return &refusal{http.StatusBadRequest, "NotFoundException", "the stack has no Ed25519 key " + input.KeyID}
	}
	x.need("kms:"+x.Operation, key.ARN)
	seed := sha256.Sum256([]byte(key.ARN))
	private := ed25519.NewKeyFromSeed(seed[:])
	x.answer = func() (*http.Response, error) {
		switch {
		case x.Operation == "GetPublicKey":
			public, err := x509.MarshalPKIXPublicKey(private.Public())
			if err != nil {
				return nil, err
			}
			return respondJSON(map[string]any{"KeyId": key.ARN, "PublicKey": public})
		case x.Operation != "Sign":
			return nil, x.unknown()
		case input.SigningAlgorithm != "ED25519_SHA_512" || input.MessageType != "RAW" || len(input.Message) > 4096:
			return nil, e.invalid(x, "ValidationException", "Sign takes ED25519_SHA_512 and a RAW message of up to 4,096 bytes")
		}
		return respondJSON(map[string]any{"KeyId": key.ARN, "Signature": ed25519.Sign(private, input.Message)})
	}
	return nil
}
