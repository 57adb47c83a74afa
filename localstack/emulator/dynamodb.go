package emulator

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"maps"
	"net/http"

	"custody/localstack/cfn"
)

// An operation is the part of a DynamoDB request that acts on one table.
type operation struct {
	TableName, IndexName string
	Item, Key            item
	ConsistentRead       bool
	expressions
	action string
}

// pageSize stands for DynamoDB's pages of 1 MB, which emulators do not keep to.
const pageSize = 1000

func (e *Emulator) routeDynamoDB(x *exchange) error {
	var input struct {
		operation
		TransactItems []map[string]operation
	}
	if err := x.decode(&input); err != nil {
		return err
	}
	var operations []operation
	switch x.Operation {
	case "GetItem", "PutItem", "UpdateItem", "DeleteItem", "Query", "Scan":
		input.action = x.Operation
		operations = append(operations, input.operation)
	case "TransactWriteItems":
		for _, entry := range input.TransactItems {
			for verb, o := range entry {
				o.action = verb + "Item"
				operations = append(operations, o)
			}
		}
	default:
		return x.unknown()
	}
	for _, o := range operations {
		if err := e.admitOperation(x, o); err != nil {
			return err
		}
	}
	if err := e.checkTransaction(operations); err != nil {
		return e.invalid(x, "ValidationException", "%v", err)
	}
	x.answer = func() (*http.Response, error) { return e.answerDynamoDB(x, operations) }
	return nil
}

func (e *Emulator) admitOperation(x *exchange, o operation) error {
	resource := cfn.ARN("dynamodb", "table/"+o.TableName)
	if o.IndexName != "" {
		resource += "/index/" + o.IndexName
	}
	var attributes []string
	for _, names := range []iter.Seq[string]{maps.Keys(o.Item), maps.Keys(o.Key), maps.Values(o.ExpressionAttributeNames)} {
		for name := range names {
			attributes = append(attributes, "dynamodb:Attributes", name)
		}
	}
	x.need("dynamodb:"+o.action, resource, attributes...)
	t := e.tables[o.TableName]
	if t == nil {
		return e.deny(x.Principal, x.needs[len(x.needs)-1])
	}
	x.needKey(t.resource.Properties.Get("SSESpecification", "KMSMasterKeyId"), "kms:Decrypt")
	if err := errors.Join(t.checkItem(o.Item), t.checkItem(o.Key), o.check()); err != nil {
		return e.invalid(x, "ValidationException", "%v", err)
	}
	return nil
}

func (e *Emulator) answerDynamoDB(x *exchange, operations []operation) (*http.Response, error) {
	if x.Operation == "Scan" {
		fields := map[string]any{"Limit": pageSize}
		if err := x.decode(&fields); err != nil {
			return nil, err
		}
		x.body, _ = json.Marshal(fields)
	}
	response, err := e.forward(x.request, x.body)
	if err != nil {
		return nil, err
	}
	if x.Operation == "GetItem" || x.Operation == "Query" || x.Operation == "Scan" {
		if err := e.billRead(x, operations[0], response); err != nil {
			return nil, err
		}
	}
	if x.Operation == "Query" && operations[0].IndexName != "" && response.StatusCode == http.StatusOK {
		return e.tables[operations[0].TableName].project(operations[0].IndexName, response)
	}
	for _, o := range operations {
		if o.action != "PutItem" && o.action != "UpdateItem" {
			continue
		}
		t := e.tables[o.TableName]
		applied := response.StatusCode == http.StatusOK
		if applied && o.action == "UpdateItem" {
			if o.Item, err = e.readBack(x, o); err != nil {
				_ = response.Body.Close()
				return nil, err
			}
		}
		// A write whose condition fails is billed too.
		units := units(o.Item.size())
		var indexUnits int64
		if applied {
			units, indexUnits = t.written(o.Item)
		}
		if x.Operation == "TransactWriteItems" {
			units *= 2
		}
		e.meter.add(x.Principal, "dynamodb:WriteUnits", units+indexUnits)
	}
	return response, nil
}

// billRead counts a read's units, and leaves its response as it was.
func (e *Emulator) billRead(x *exchange, o operation, response *http.Response) error {
	var page struct{ Count, ScannedCount int }
	if o.action != "GetItem" {
		body, err := io.ReadAll(response.Body)
		if err = errors.Join(err, response.Body.Close()); err != nil {
			return err
		}
		response.Body = io.NopCloser(bytes.NewReader(body))
		// A refusal has no counts, and is billed as an empty read.
		_ = json.Unmarshal(body, &page)
	}
	scanned := page.Count
	if o.action == "Scan" {
		scanned = page.ScannedCount
	}
	e.meter.add(x.Principal, "dynamodb:ReadHalfUnits", e.tables[o.TableName].readHalves(o, scanned))
	return nil
}

// readBack returns an item as an update left it.
func (e *Emulator) readBack(x *exchange, o operation) (item, error) {
	request := x.request.Clone(e.ctx)
	request.Header.Set("X-Amz-Target", "DynamoDB_20120810.GetItem")
	body, _ := json.Marshal(map[string]any{"TableName": o.TableName, "Key": o.Key, "ConsistentRead": true})
	response, err := e.forward(request, body)
	if err != nil {
		return nil, err
	}
	var output struct{ Item item }
	err = decodeResponse(response, &output)
	return output.Item, err
}

func decodeResponse(response *http.Response, into any) error {
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	return json.Unmarshal(body, into)
}
