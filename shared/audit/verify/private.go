package verify

import (
	"bufio"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base32"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"custody/shared/backend/ledger"
	"custody/shared/backend/store"
	"custody/shared/evidence"
	"custody/shared/internal/disksort"
)

// These objects have no plain digest in the log. The keys and the sums are part of the
// stored format, and are repeated here so that the verifier imports none of the writers.
const (
	proofSecretKey = "secrets/proof-salt"
	rulesSaltKey   = "redact/salt"
	rulesPrefix    = "redact/rules/"
	draftPrefix    = "redact/drafts/"
	readingPrefix  = "redact/readings/"
	childrenPrefix = "children/"
)

// A privateCheck checks what the log cannot name by its SHA-256.
type privateCheck struct {
	*checker
	// secretCheck is from any proof, since all have the same.
	secretCheck string
	// rules has the key of each rules file that is stored, or that a redaction names.
	rules map[string]bool
	// links has a parent's id with a child's. The ledger's come first, with no value.
	// Those of a list of children have its key.
	links *disksort.Sorter
}

func (p *privateCheck) noteEvent(event *ledger.Event) {
	var data struct {
		SecretCheck string `json:"secret_check"`
		Rules       string `json:"rules"`
	}
	// Data of another shape names nothing that is known here.
	_ = json.Unmarshal(event.Data, &data)
	switch {
	case event.Class == "proof" && data.SecretCheck != "":
		p.secretCheck = data.SecretCheck
	case event.Class == "redaction" && data.Rules != "":
		p.rules[rulesPrefix+data.Rules] = true
	}
}

func (p *privateCheck) noteItem(r *evidence.Record) error {
	if r.IsRoot() {
		return nil
	}
	return p.links.Add([]byte(r.ParentID+r.ItemID), nil)
}

// addKey follows the last noteItem. It takes any key of the derived store.
func (p *privateCheck) addKey(ctx context.Context, key string) error {
	under := func(prefix string) bool { return strings.HasPrefix(key, prefix) }
	switch {
	case under(rulesPrefix):
		p.rules[key] = true
	case under(childrenPrefix):
		return p.addChildren(ctx, key)
	case under(store.PasswordPrefix), under(draftPrefix), under(readingPrefix):
		p.checkOwnDigest(ctx, key)
	}
	return ctx.Err()
}

// unreadable reports an object that could not be read, if err says so.
func (p *privateCheck) unreadable(key string, err error) bool {
	switch {
	case err == nil:
		return false
	case isForbidden(err):
		p.Denied++
	case errors.Is(err, store.ErrNotFound):
		p.problem("the stored object %s is missing", key)
	case !errors.Is(err, context.Canceled):
		p.problem("the stored object %s cannot be read: %v", key, err)
	}
	return true
}

// judgeObject gives no digest in its problem, which would let the content be guessed.
func (p *privateCheck) judgeObject(key string, size int, intact bool) {
	if !intact {
		p.problem("the stored object %s was altered", key)
		return
	}
	p.Objects++
	p.Bytes += int64(size)
}

func (p *privateCheck) checkOwnDigest(ctx context.Context, key string) {
	stored, err := store.ReadAll(ctx, p.Data.Derived, key)
	// A draft goes when its review is finished, which may be just now.
	if errors.Is(err, store.ErrNotFound) && strings.HasPrefix(key, draftPrefix) || p.unreadable(key, err) {
		return
	}
	_, checked, err := store.CutDigest(stored)
	if err == nil && !checked {
		p.Undigested++
		return
	}
	p.judgeObject(key, len(stored), err == nil)
}

func (p *privateCheck) addChildren(ctx context.Context, key string) error {
	list, err := p.Data.Derived.Open(ctx, key)
	if p.unreadable(key, err) {
		return nil
	}
	defer list.Close()
	lines := bufio.NewScanner(list)
	for lines.Scan() {
		if err := p.links.Add([]byte(strings.TrimPrefix(key, childrenPrefix)+lines.Text()), []byte(key)); err != nil {
			return err
		}
	}
	if !p.unreadable(key, lines.Err()) {
		p.ChildLists++
	}
	return nil
}

// finish follows the last addKey.
func (p *privateCheck) finish(ctx context.Context) error {
	p.checkProofSecret(ctx)
	p.checkRules(ctx)
	var known, reported string
	for pair, err := range p.links.Sorted() {
		switch list := string(pair.Value); {
		case err != nil:
			return fmt.Errorf("checking the lists of children: %w", err)
		case list == "":
			known = string(pair.Key)
		case string(pair.Key) != known && list != reported:
			reported = list
			p.problem("the stored object %s was altered: it lists an item that did not come out of that parent", list)
		}
	}
	return ctx.Err()
}

func keyedSum(key, data []byte) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write(data)
	return mac.Sum(nil)
}

func (p *privateCheck) checkProofSecret(ctx context.Context) {
	if p.secretCheck == "" {
		return
	}
	secret, err := store.ReadAll(ctx, p.Data.Derived, proofSecretKey)
	if p.unreadable(proofSecretKey, err) {
		return
	}
	const word = "check"
	sum := keyedSum(secret, append(binary.BigEndian.AppendUint64(nil, uint64(len(word))), word...))
	p.judgeObject(proofSecretKey, len(secret), strings.EqualFold(base32.StdEncoding.WithPadding(base32.NoPadding).EncodeToString(sum),
		p.secretCheck))
}

// checkRules checks the salt too, since each file's name is its keyed sum under the salt.
func (p *privateCheck) checkRules(ctx context.Context) {
	if len(p.rules) == 0 {
		return
	}
	salt, err := store.ReadAll(ctx, p.Data.Derived, rulesSaltKey)
	if p.unreadable(rulesSaltKey, err) {
		return
	}
	const nameBytes = 16
	for _, key := range slices.Sorted(maps.Keys(p.rules)) {
		file, err := store.ReadAll(ctx, p.Data.Derived, key)
		switch {
		case p.unreadable(key, err):
		case key != rulesPrefix+hex.EncodeToString(keyedSum(salt, file)[:nameBytes]):
			p.problem("the stored object %s was altered, or else %s was", key, rulesSaltKey)
		default:
			p.judgeObject(key, len(file), true)
		}
	}
}
