package crosscheck

import (
	"fmt"

	fastjson "github.com/go-json-experiment/json"

	"custody/shared/evidence"
	"custody/shared/internal/disksort"
	"custody/shared/production/record"
	"custody/shared/proof/census"
)

// A fileList turns a production's served list of files back into the one that the log
// recorded, which has an item's id in place of each token.
type fileList struct {
	// byToken has under each token the item's id, and then the files, whose keys go on with their places.
	byToken *disksort.Sorter
	count   int64
}

const placeDigits = 20

func (l *fileList) addFile(file census.File) error {
	l.count++
	return add(l.byToken, fmt.Sprintf("%s %0*d", file.Token, placeDigits, l.count), file)
}

func (l *fileList) addItem(token census.Token, id evidence.ItemID) error {
	if l.count == 0 {
		return nil
	}
	return l.byToken.Add([]byte(token), []byte(id))
}

func (l *fileList) sum(scratch string) (evidence.Digest, error) {
	byPlace := disksort.New(scratch)
	defer byPlace.Close()
	var token census.Token
	var item evidence.ItemID
	for pair, err := range l.byToken.Sorted() {
		if err != nil {
			return "", err
		}
		if census.Token(pair.Key).Valid() {
			token = census.Token(pair.Key)
			item = evidence.ItemID(pair.Value)
			continue
		}
		var served census.File
		if err := fastjson.Unmarshal(pair.Value, &served); err != nil {
			return "", err
		}
		file := record.File{
			Path: served.Path, SHA256: served.SHA256, Role: record.Role(served.Role),
			BegBates: served.BegBates, EndBates: served.EndBates, Outcome: record.Outcome(served.Disposition),
		}
		if served.Token == token {
			file.Item = item
		}
		if err := add(byPlace, string(pair.Key[len(pair.Key)-placeDigits:]), file); err != nil {
			return "", err
		}
	}
	return record.SumServed(func(yield func(*record.File, error) bool) {
		for pair, err := range byPlace.Sorted() {
			file := new(record.File)
			if err == nil {
				err = fastjson.Unmarshal(pair.Value, file)
			}
			if !yield(file, err) || err != nil {
				return
			}
		}
	})
}

// compareFiles sets a production's list of files against the production's own event.
func (c *checker) compareFiles() error {
	volume := c.result.Header.Volume
	if c.result.Header.Type != census.ProductionType {
		return nil
	}
	if c.produced == nil {
		c.problem("the log records no production %.40q", volume)
		return nil
	}
	sum, err := c.files.sum(c.Scratch)
	if err != nil {
		return err
	}
	if sum != c.produced.Served {
		c.problem("%s is not the list of files that the log recorded for %s: a file was added, left out or changed, "+
			"or given other numbers or another item", census.FilesFile, volume)
	}
	c.result.Files = c.files.count
	return nil
}
