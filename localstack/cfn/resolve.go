package cfn

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"regexp"
	"strings"
)

// A resolver evaluates intrinsic functions. It keeps its first error and carries on.
type resolver struct {
	template Value
	endpoint string
	stack    *Stack
	visiting map[string]bool
	err      error
}

func (r *resolver) fail(format string, args ...any) {
	r.err = cmp.Or(r.err, fmt.Errorf(format, args...))
}

func (r *resolver) condition(name string) bool {
	if !r.template.Get("Conditions", name).Exists() {
		r.fail("there is no condition %s", name)
	}
	return r.resolve(r.template.Get("Conditions", name)).String() == "true"
}

func (r *resolver) resource(id string) *Resource {
	if resource := r.stack.Resources[id]; resource != nil {
		return resource
	}
	entry := r.template.Get("Resources", id)
	resource := &Resource{ID: id, Type: entry.Get("Type").String(), Entry: entry}
	switch condition := entry.Get("Condition").String(); {
	case !entry.Exists() || condition != "" && !r.condition(condition):
		r.fail("%s is referred to and does not exist", id)
		return resource
	case r.visiting[id]:
		r.fail("%s depends on itself", id)
		return resource
	}
	r.visiting[id] = true
	for _, earlier := range entry.Get("DependsOn").Strings() {
		r.resource(r.declarer(earlier))
	}
	properties := entry.Get("Properties").raw
	if resource.Type == Function {
		properties = merge(r.template.Get("Globals", "Function").raw, properties)
	}
	resource.Properties = r.resolve(Value{properties})
	r.name(resource)
	r.stack.Resources[id] = resource
	return resource
}

// declarer returns the function that SAM makes a resource from, if id is a function's id
// followed by the name of one of its events. Any other id it returns as it is.
func (r *resolver) declarer(id string) string {
	resources := r.template.Get("Resources")
	for _, function := range resources.Keys() {
		if event, ok := strings.CutPrefix(id, function); ok && resources.Get(function, "Properties", "Events", event).Exists() {
			return function
		}
	}
	return id
}

// merge lays own over global, as SAM does.
func merge(global, own any) any {
	under, _ := global.(map[string]any)
	over, ok := own.(map[string]any)
	if !ok || under == nil {
		return own
	}
	merged := maps.Clone(under)
	for key, value := range over {
		merged[key] = merge(under[key], value)
	}
	return merged
}

func (r *resolver) resolve(v Value) Value {
	switch raw := v.raw.(type) {
	case []any:
		list := []any{}
		for _, element := range raw {
			if resolved := r.resolve(Value{element}); resolved.Exists() {
				list = append(list, resolved.raw)
			}
		}
		return Value{list}
	case map[string]any:
		fields := map[string]any{}
		for key, field := range raw {
			if len(raw) == 1 && (key == "Ref" || strings.HasPrefix(key, "Fn::")) {
				return r.call(key, Value{field})
			}
			if resolved := r.resolve(Value{field}); resolved.Exists() {
				fields[key] = resolved.raw
			}
		}
		return Value{fields}
	}
	return v
}

func (r *resolver) call(function string, argument Value) Value {
	args := append(argument.List(), Value{}, Value{}, Value{})
	switch function {
	case "Ref", "Fn::GetAtt":
		return r.lookUp(strings.Join(argument.Strings(), "."))
	case "Fn::Sub":
		return Value{r.substitute(args[0].String(), args[1])}
	case "Fn::If":
		if r.condition(args[0].String()) {
			return r.resolve(args[1])
		}
		return r.resolve(args[2])
	case "Fn::Equals":
		return Value{fmt.Sprint(r.resolve(args[0]).String() == r.resolve(args[1]).String())}
	case "Fn::Not":
		return Value{fmt.Sprint(r.resolve(args[0]).String() != "true")}
	case "Fn::Join":
		return Value{strings.Join(r.resolve(args[1]).Strings(), args[0].String())}
	case "Fn::Split":
		var parts []any
		for part := range strings.SplitSeq(r.resolve(args[1]).String(), args[0].String()) {
			parts = append(parts, part)
		}
		return Value{parts}
	case "Fn::GetAZs":
		return Value{[]any{Region + "a", Region + "b"}}
	case "Fn::Select":
		if list, i := r.resolve(args[1]).List(), args[0].Int(); i < len(list) {
			return list[i]
		}
	}
	r.fail("cannot evaluate %s", function)
	return Value{}
}

func (r *resolver) substitute(text string, variables Value) string {
	return regexp.MustCompile(`\$\{[^}]*\}`).ReplaceAllStringFunc(text, func(match string) string {
		name := match[2 : len(match)-1]
		if literal, ok := strings.CutPrefix(name, "!"); ok {
			return "${" + literal + "}"
		}
		if variables.Get(name).Exists() {
			return r.resolve(variables.Get(name)).String()
		}
		return r.lookUp(name).String()
	})
}

// lookUp evaluates a parameter, Resource or Resource.Attribute.
func (r *resolver) lookUp(name string) Value {
	if value, ok := r.stack.Parameters[name]; ok {
		return Value{value}
	}
	switch name {
	case "AWS::NoValue":
		return Value{}
	case "AWS::AccountId":
		return Value{Account}
	case "AWS::Region":
		return Value{Region}
	case "AWS::Partition":
		return Value{"aws"}
	}
	id, attribute, _ := strings.Cut(name, ".")
	switch resource := r.resource(id); attribute {
	case "":
		return Value{resource.Ref}
	case "Arn":
		return Value{resource.ARN}
	case "StreamArn":
		return Value{resource.StreamARN()}
	case "Value":
		return resource.Properties.Get("Value")
	case "QueueName", "GroupId", "TopicName":
		return Value{resource.Name}
	}
	r.fail("cannot evaluate %s", name)
	return Value{}
}

// The resource types that the emulator acts on.
const (
	Bucket         = "AWS::S3::Bucket"
	BucketPolicy   = "AWS::S3::BucketPolicy"
	Queue          = "AWS::SQS::Queue"
	QueuePolicy    = "AWS::SQS::QueuePolicy"
	Table          = "AWS::DynamoDB::Table"
	Key            = "AWS::KMS::Key"
	Parameter      = "AWS::SSM::Parameter"
	Role           = "AWS::IAM::Role"
	ManagedPolicy  = "AWS::IAM::ManagedPolicy"
	Function       = "AWS::Serverless::Function"
	Cluster        = "AWS::ECS::Cluster"
	TaskDefinition = "AWS::ECS::TaskDefinition"
)

// ARN returns the ARN of a regional resource.
func ARN(service, resource string) string {
	return "arn:aws:" + service + ":" + Region + ":" + Account + ":" + resource
}

// StreamARN returns the ARN of a table's stream.
func (r *Resource) StreamARN() string { return r.ARN + "/stream/2000-01-01T00:00:00.000" }

// name gives a resource its Name, Ref and ARN.
func (r *resolver) name(resource *Resource) {
	resource.Name = r.stack.Parameters["MatterName"] + "-" + resource.ID
	named := func(property string) string {
		resource.Name = cmp.Or(resource.Properties.Get(property).String(), resource.Name)
		return resource.Name
	}
	switch resource.Type {
	case Bucket:
		resource.ARN = "arn:aws:s3:::" + named("BucketName")
	case Queue:
		resource.ARN = ARN("sqs", named("QueueName"))
		resource.Ref = r.endpoint + "/" + Account + "/" + resource.Name
	case Table:
		resource.ARN = ARN("dynamodb", "table/"+named("TableName"))
	case Key:
		resource.Name = fmt.Sprintf("%.16x", sha256.Sum256([]byte(resource.Name)))
		resource.ARN = ARN("kms", "key/"+resource.Name)
	case Parameter:
		resource.ARN = ARN("ssm", "parameter"+named("Name"))
	case Role:
		resource.ARN = "arn:aws:iam::" + Account + ":role/" + resource.Name
	case Function:
		resource.ARN = ARN("lambda", "function:"+named("FunctionName"))
	case Cluster:
		resource.ARN = ARN("ecs", "cluster/"+named("ClusterName"))
	case TaskDefinition:
		resource.ARN = ARN("ecs", "task-definition/"+named("Family")+":1")
		resource.Ref = resource.ARN
	case "AWS::Glue::Database":
		resource.Name = resource.Properties.Get("DatabaseInput", "Name").String()
		resource.ARN = ARN("glue", "database/"+resource.Name)
	case "AWS::Athena::NamedQuery":
		// Its own name is not unique: Athena gives it an id.
		resource.ARN = ARN("other", resource.Name)
	case "AWS::Logs::LogGroup":
		resource.ARN = ARN("logs", "log-group:"+named("LogGroupName")+":*")
	default:
		named("Name")
		resource.ARN = ARN("other", resource.Name)
	}
	resource.Ref = cmp.Or(resource.Ref, resource.Name)
}
