package emulator

import (
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"custody/localstack/cfn"
)

// An item is DynamoDB's JSON, with the three types that the ledger uses.
type item map[string]struct {
	S *string `json:",omitempty"`
	N *string `json:",omitempty"`
	B []byte  `json:",omitempty"`
}

// size is what DynamoDB bills for.
func (i item) size() int {
	size := 0
	for name, value := range i {
		size += len(name) + len(value.B)
		if value.S != nil {
			size += len(*value.S)
		}
		if value.N != nil {
			size += (len(*value.N)+1)/2 + 1
		}
	}
	return size
}

// only returns the named attributes.
func (i item) only(names []string) item {
	kept := maps.Clone(i)
	for name := range kept {
		if !slices.Contains(names, name) {
			delete(kept, name)
		}
	}
	return kept
}

// describe returns the named attributes in a form that can be compared.
func (i item) describe(names []string) (description string, complete bool) {
	complete = true
	for _, name := range names {
		value, ok := i[name]
		complete = complete && ok
		for _, text := range []*string{value.S, value.N, new(string(value.B))} {
			if text != nil {
				description += fmt.Sprintf("%q", *text)
			}
		}
	}
	return description, complete
}

// units returns the write units of a write of this size.
func units(size int) int64 { return int64(max(1, (size+1023)/1024)) }

// A table follows the writes to a DynamoDB table, to bill them and to keep its
// stream. Emulators do the first not at all, and leave transactions out of the second.
type table struct {
	resource *cfn.Resource
	key      []string
	indexes  map[string]index
	// wanted, unless empty, is the number that an item must have to reach the stream's reader.
	wanted string

	mu     sync.Mutex
	items  map[string]footprint
	bytes  int
	stream []item
}

type index struct{ key, projected []string }

// A footprint is what the cost of replacing an item depends on.
type footprint struct {
	size int
	// entries holds the key and the attributes of the item's entry in each index.
	entries map[string][2]string
}

func newTable(resource *cfn.Resource, input *dynamodb.CreateTableInput) *table {
	names := func(schema []types.KeySchemaElement) (names []string) {
		for _, element := range schema {
			names = append(names, *element.AttributeName)
		}
		return names
	}
	t := &table{resource: resource, key: names(input.KeySchema), indexes: map[string]index{}, items: map[string]footprint{}}
	for _, given := range input.GlobalSecondaryIndexes {
		key := names(given.KeySchema)
		t.indexes[*given.IndexName] = index{key, slices.Concat(t.key, key, given.Projection.NonKeyAttributes)}
	}
	return t
}

// written records an item's new state, and returns the write units that it cost
// in the table and in its indexes, whose entries are taken to be under 1 KB.
func (t *table) written(now item) (tableUnits, indexUnits int64) {
	id, _ := now.describe(t.key)
	after := footprint{size: now.size(), entries: map[string][2]string{}}
	t.mu.Lock()
	defer t.mu.Unlock()
	before := t.items[id]
	for name, index := range t.indexes {
		key, indexed := now.describe(index.key)
		if indexed {
			attributes, _ := now.describe(index.projected)
			after.entries[name] = [2]string{key, attributes}
		}
		old, wasIndexed := before.entries[name]
		if old != after.entries[name] {
			indexUnits++
		}
		if indexed && wasIndexed && old[0] != key {
			indexUnits++
		}
	}
	t.items[id] = after
	t.bytes += after.size - before.size
	if t.resource.Properties.Get("StreamSpecification").Exists() && (t.wanted == "" || now[t.wanted].N != nil) {
		t.stream = append(t.stream, now)
	}
	return units(max(before.size, after.size)), indexUnits
}

var existsFilter = regexp.MustCompile(`^\{"dynamodb":\{"NewImage":\{"(\w+)":\{"N":\[\{"exists":true\}\]\}\}\}\}$`)

// setFilter takes a mapping's filters. It knows only the form that template.yaml uses.
func (t *table) setFilter(filters cfn.Value) error {
	for _, filter := range filters.List() {
		match := existsFilter.FindStringSubmatch(strings.ReplaceAll(filter.Get("Pattern").String(), " ", ""))
		if match == nil || t.wanted != "" {
			return fmt.Errorf("cannot emulate the filter %s", filter.Get("Pattern"))
		}
		t.wanted = match[1]
	}
	return nil
}

// readHalves returns what a read is billed, in halves of a read unit. The items of a query
// or a scan are taken to have the table's mean size, and an index's entries 200 bytes.
func (t *table) readHalves(o operation, scanned int) int64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	var size int
	switch {
	case o.action == "GetItem":
		id, _ := o.Key.describe(t.key)
		size = t.items[id].size
	case o.IndexName != "":
		size = scanned * 200
	default:
		size = scanned * t.bytes / max(len(t.items), 1)
	}
	halves := int64(max(1, (size+4095)/4096))
	if o.ConsistentRead {
		return 2 * halves
	}
	return halves
}

// take removes up to n records from the stream. As Lambda does, it stops short of a
// payload that would be too large.
func (t *table) take(n, payloadBytes int) []item {
	// Binary values grow by a third in JSON, and each record has a frame and its keys.
	const frameBytes = 1 << 10
	t.mu.Lock()
	defer t.mu.Unlock()
	n = min(n, len(t.stream))
	for i, image := range t.stream[:n] {
		payloadBytes -= image.size()*4/3 + frameBytes
		if payloadBytes < 0 {
			n = i
			break
		}
	}
	taken := slices.Clone(t.stream[:n])
	t.stream = slices.Delete(t.stream, 0, n)
	return taken
}

// project cuts the answer to a query down to what the index holds, so that
// nothing comes to rely on an attribute that AWS would leave out.
func (t *table) project(name string, response *http.Response) (*http.Response, error) {
	var page struct {
		Items            []item
		LastEvaluatedKey item `json:",omitempty"`
	}
	if err := decodeResponse(response, &page); err != nil {
		return nil, err
	}
	for i, whole := range page.Items {
		page.Items[i] = whole.only(t.indexes[name].projected)
	}
	return respondJSON(page)
}
