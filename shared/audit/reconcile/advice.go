package reconcile

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"custody/shared/backend/ledger"
	"custody/shared/backend/store"
	"custody/shared/evidence"
)

// Advice is a sentence and a command that can be pasted. A report is part of an export,
// which cannot know where its matter will be kept, so each command has this in that place.
const matterFlag = " --matter MATTER"

// NameMatter makes the commands in Next name a matter, as --matter would.
func (r *Report) NameMatter(name string) {
	for i, next := range r.Next {
		if at := strings.LastIndex(next, matterFlag); at >= 0 {
			r.Next[i] = next[:at] + " --matter " + Quote(name) + next[at+len(matterFlag):]
		}
	}
}

var (
	plainWord = regexp.MustCompile(`^[\pL\pN_./:@+=-]+$`)
	// These mean something between double quotes to a POSIX shell, PowerShell or cmd.
	specialInQuotes = regexp.MustCompile("[\"$`!%“”„]|\\\\\\\\|\\\\$")
)

// Quote makes one word of a command line of s. Double quotes serve every common shell,
// and a word that they cannot hold is quoted for a POSIX one.
func Quote(s string) string {
	switch {
	case plainWord.MatchString(s):
		return s
	case !specialInQuotes.MatchString(s):
		return `"` + s + `"`
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// adviceSeparator lies between the sentence and the command.
const adviceSeparator = ": custody "

func (r *Report) addAdvice(sentence string, words []string, tail string) {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = Quote(word)
	}
	next := sentence + adviceSeparator + strings.Join(quoted, " ") + matterFlag + tail
	if !slices.Contains(r.Next, next) {
		r.Next = append(r.Next, next)
	}
}

func (r *Report) advise(sentence string, words ...string) { r.addAdvice(sentence, words, "") }

// decide advises a command that needs a reason.
func (r *Report) decide(sentence, command string, args ...string) {
	r.addAdvice(sentence, append([]string{command}, args...), ` --reason "WHY"`)
}

// nameOf returns the argument that names an entry: its path where that can be typed, or else its id.
func nameOf(entry Entry) string {
	name := fileName(entry.Collection, entry.Path)
	if entry.Child || entry.Path == "" || strings.HasPrefix(name, "-") || evidence.Printable(name) != name {
		return string(entry.ID)
	}
	return name
}

// names returns the arguments for the entries that a List names.
func names(list List) (all []string) {
	for _, entry := range list.First {
		all = append(all, nameOf(entry))
	}
	return all
}

// listName returns the argument that names just this version of a hash list.
func listName(c *Collection, list HashList) string {
	namesake := func(other HashList) bool { return other.Name == list.Name && other.ID != list.ID }
	if slices.ContainsFunc(c.HashLists, namesake) || evidence.Printable(c.Name+list.Name) != c.Name+list.Name {
		return string(list.ID)
	}
	return store.HashListKey(c.Name, list.Name)
}

func (r *Report) adviseOnQuarantine(c *Collection) {
	var roots List
	for _, entry := range c.Quarantined.First {
		if !entry.Child {
			roots.add(entry)
		}
	}
	if roots.Count == 0 {
		// Their roots have left quarantine.
		words := []string{"retry"}
		for _, name := range names(c.Quarantined) {
			words = append(words, "--item", name)
		}
		r.advise("Extract what was stopped by a quarantine that has ended", words...)
		return
	}
	r.decide("If a file is wrong, put a correct copy at the same path in a FOLDER, and replace it",
		"upload", "FOLDER", "--collection", c.Name, "--replace")
	for _, m := range r.Mismatches.First {
		if m.ID == roots.First[0].ID && m.Settled == "" && m.FileSHA256 != "" {
			r.decide("If a file is right as it is, accept it by its digest", "accept", nameOf(roots.First[0]), "--sha256", string(m.FileSHA256))
		}
	}
	if c.Integrity[evidence.Mismatch] > 0 {
		r.adviseOnWithdrawal(c)
	}
	r.decide("To go on without the quarantined files", "write-off", names(roots)...)
}

func (r *Report) adviseOnMissing(c *Collection) {
	r.advise("Put each missing file at its path in a FOLDER, and upload that", "run", "FOLDER", "--collection", c.Name)
	r.adviseOnWithdrawal(c)
	r.decide("To go on without the missing files", "write-off", names(c.Missing)...)
}

func (r *Report) adviseOnWithdrawal(c *Collection) {
	for _, list := range c.HashLists {
		if list.Counts() {
			r.decide(fmt.Sprintf("If the hash list %q is wrong, withdraw it. The next summary says how to give the corrected one", list.Name),
				"withdraw", listName(c, list))
		}
	}
}

func (r *Report) adviseOnDeadLetters(dead List) {
	r.advise("Put right what the dead letters name, then process them again", "retry")
	r.decide("To go on without the dead letters", "write-off", names(dead)...)
}

func (r *Report) adviseOnUpload(c *Collection, upload Upload) {
	words := []string{"upload", evidence.UnescapeName(upload.Source), "--collection", c.Name}
	if c.Closed {
		words[0] = "run"
	}
	if upload.Custodian != "" {
		words = append(words, "--custodian", upload.Custodian)
	}
	if upload.HashList != "" {
		words = append(words, "--hashlist", evidence.UnescapeName(upload.HashList))
	}
	if upload.ReplaceReason != "" {
		words = append(words, "--replace", "--reason", upload.ReplaceReason)
	}
	r.advise("Unless the upload is still running, finish it", words...)
	r.decide("If the rest of it came another way, or is not wanted", "write-off", string(upload.ID))
}

func (r *Report) adviseOnUnfinished(c Correction) {
	const sentence = "Unless the correction is still running, finish it"
	if c.Kind == ledger.AssignCustodian {
		r.decide(sentence, "assign", c.Subject, "--custodian", c.After)
	} else {
		r.decide(sentence, "withdraw", c.Subject)
	}
}

func (r *Report) adviseOnImbalances() {
	var lost []string
	retry := []string{"retry"}
	for _, entry := range r.Imbalances.First {
		switch entry.Remedy {
		case UploadAgain:
			r.advise("To restore a lost file or list, upload it again, at the same path in a FOLDER",
				"run", "FOLDER", "--collection", entry.Collection)
			lost = append(lost, string(entry.ID))
		case ExtractAgain:
			retry = append(retry, "--item", nameOf(entry))
		default:
			const advice = "A file uploaded a moment ago gets its row shortly, or when its collection is closed again. " +
				"Any other imbalance means that the store or the ledger was changed from outside; " +
				"keep both as they are, and compare them with an earlier export."
			if !slices.Contains(r.Next, advice) {
				r.Next = append(r.Next, advice)
			}
		}
	}
	if len(lost) > 0 {
		r.decide("To go on without what cannot be restored", "write-off", slices.Compact(lost)...)
	}
	if len(retry) > 1 {
		r.advise("Extract again what does not agree with its children", retry...)
	}
}
