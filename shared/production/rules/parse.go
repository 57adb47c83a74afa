package rules

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"custody/shared/internal/charset"
)

// MaxFile is the size of the largest rules file.
const MaxFile = 4 << 20

// maxLabel keeps an id or a reason within a page's margin.
const maxLabel = 120

// A Mistake is something wrong in a rules file.
type Mistake struct {
	Line int
	What string
}

func (m *Mistake) Error() string { return fmt.Sprintf("line %d: %s", m.Line, m.What) }

func mistake(at *yaml.Node, format string, args ...any) error {
	return &Mistake{max(at.Line, 1), fmt.Sprintf(format, args...)}
}

// Parse reads a rules file. Its error is a *Mistake.
func Parse(data []byte) (*Set, error) {
	root, err := document(data)
	if err != nil {
		return nil, err
	}
	top, err := fields(root, "the file", "rules", "version")
	if err != nil {
		return nil, err
	}
	if version := top["version"]; version != nil && version.Value != "1" {
		return nil, mistake(version, "this release of Custody reads rules of version 1")
	}
	list := top["rules"]
	if list == nil || list.Kind != yaml.SequenceNode || len(list.Content) == 0 {
		return nil, mistake(cmp.Or(list, root), `"rules:" must be followed by a list of rules, each beginning "- id:" or "- preset:"`)
	}
	set := new(Set)
	for _, node := range list.Content {
		rule, err := parseRule(node)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(set.Rules, func(r *Rule) bool { return r.ID == rule.ID }) {
			return nil, mistake(node, "an earlier rule has the id %q", rule.ID)
		}
		set.Rules = append(set.Rules, rule)
	}
	for i, rule := range set.Rules {
		f := finder{set: set, taken: map[*Rule][]bool{}, text: rule.ID + ";" + rule.Reason}
		f.terms(normalise(f.text), adding)
		if len(f.hits) > 0 {
			return nil, mistake(list.Content[i],
				"this rule's id or reason holds one of the terms to be removed, and ids and reasons are published; reword it")
		}
	}
	return set, nil
}

// ParseNew is Parse for a file that a user has just given. It also refuses terms that were
// pasted one a line without dashes, which YAML joins into one phrase. Earlier releases
// stored such files, so Parse must still read them.
func ParseNew(data []byte) (*Set, error) {
	set, err := Parse(data)
	if err != nil {
		return nil, err
	}
	text, err := io.ReadAll(charset.NewReader(bytes.NewReader(data)))
	if err != nil {
		return nil, err
	}
	// Parse has met any error that these could.
	root, _ := document(data)
	top, _ := fields(root, "the file", "rules", "version")
	for _, rule := range top["rules"].Content {
		values, _ := fields(rule, "a rule", "id", "pattern", "terms", "preset", "reason")
		terms := values["terms"]
		if terms == nil {
			continue
		}
		// One term that is folded over lines is nowhere in the file as it reads.
		for _, term := range append([]*yaml.Node{terms}, terms.Content...) {
			quoted := term.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0
			if term.Kind == yaml.ScalarNode && !quoted && !bytes.Contains(text, []byte(strings.TrimSpace(term.Value))) {
				return nil, mistake(term, `these lines would be read as one phrase; begin each term's line with "- ", or put the phrase on one line`)
			}
		}
	}
	return set, nil
}

// document returns the root of the file's one YAML document.
func document(data []byte) (*yaml.Node, error) {
	if len(data) > MaxFile {
		return nil, &Mistake{1, "a rules file can be at most 4 MiB"}
	}
	if utf16 := bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff")); !utf16 {
		for i, line := range bytes.Split(data, []byte("\n")) {
			if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
				return nil, &Mistake{i + 1, "this is not UTF-8 text; save the file as UTF-8"}
			}
		}
	}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	var root *yaml.Node
	for {
		var next yaml.Node
		switch err := decoder.Decode(&next); {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, &Mistake{1, `the file is empty; it must begin "rules:"`}
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, syntaxMistake(err, data)
		case len(next.Content) == 0 || next.Content[0].Tag == "!!null":
		case root != nil:
			return nil, mistake(&next, `a second document begins here; put all rules in one list`)
		default:
			root = next.Content[0]
		}
	}
}

// syntaxMistake recovers the line, which the library gives only in its message.
func syntaxMistake(err error, data []byte) error {
	m := &Mistake{Line: 1, What: strings.TrimPrefix(err.Error(), "yaml: ")}
	if _, scanErr := fmt.Sscanf(m.What, "line %d:", &m.Line); scanErr == nil {
		_, m.What, _ = strings.Cut(m.What, ": ")
	}
	// These cannot be seen, or show up as a mistake on the next line.
	for i, line := range strings.Split(string(data), "\n") {
		switch indent := len(line) - len(strings.TrimLeft(line, " \t")); {
		case i+1 < m.Line-1 || i+1 > m.Line+1:
		case strings.Contains(line[:indent], "\t"):
			return &Mistake{i + 1, "this line is indented with a tab; YAML needs spaces"}
		case strings.Contains(line, "\u00a0"):
			return &Mistake{i + 1, "this line has a no-break space; type an ordinary one"}
		case strings.HasPrefix(line, "```"):
			return &Mistake{i + 1, "this line is a Markdown fence; remove it"}
		}
	}
	m.What = "this is not valid YAML: " + m.What + " (indent with spaces, and put a pattern in 'single quotes')"
	return m
}

// fields returns the values of a mapping whose keys must be among known.
func fields(node *yaml.Node, what string, known ...string) (map[string]*yaml.Node, error) {
	node = cmp.Or(node.Alias, node)
	if node.Kind != yaml.MappingNode {
		return nil, mistake(node, `%s must be made of "key: value" lines, such as "%s:"`, what, known[0])
	}
	values := map[string]*yaml.Node{}
	for pair := range slices.Chunk(node.Content, 2) {
		key := strings.ToLower(pair[0].Value)
		if !slices.Contains(known, key) {
			return nil, mistake(pair[0], "%s has no key %q; its keys are %s", what, pair[0].Value, strings.Join(known, ", "))
		}
		if values[key] != nil {
			return nil, mistake(pair[0], "%q is given twice", key)
		}
		values[key] = cmp.Or(pair[1].Alias, pair[1])
	}
	return values, nil
}

func parseRule(node *yaml.Node) (*Rule, error) {
	values, err := fields(node, "a rule", "id", "pattern", "terms", "preset", "reason")
	if err != nil {
		return nil, err
	}
	for _, key := range []string{"id", "pattern", "preset", "reason"} {
		if value := values[key]; value != nil && (value.Kind != yaml.ScalarNode || strings.TrimSpace(value.Value) == "") {
			return nil, mistake(value, "%q needs one piece of text after it, in 'single quotes' if it has brackets or #", key)
		}
	}
	rule := new(Rule)
	if name := values["preset"]; name != nil {
		rule = preset(strings.ToLower(strings.TrimSpace(name.Value)))
		if rule == nil {
			return nil, mistake(name, "there is no preset %q; there are %s", name.Value, presetNames)
		}
	}
	if err := cmp.Or(label(&rule.ID, "id", values, node), label(&rule.Reason, "reason", values, node),
		rule.addPattern(values["pattern"]), rule.addTerms(values["terms"])); err != nil {
		return nil, err
	}
	if rule.patterns == nil && rule.terms == nil {
		return nil, mistake(node, `the rule needs "pattern", "terms" or "preset"`)
	}
	rule.Description = describe(values)
	return rule, nil
}

func describe(values map[string]*yaml.Node) string {
	var parts []string
	for _, key := range []string{"preset", "pattern", "terms"} {
		node := values[key]
		if node == nil {
			continue
		}
		text := node.Value
		for _, item := range node.Content {
			text += ", " + cmp.Or(item.Alias, item).Value
		}
		parts = append(parts, key+": "+strings.TrimPrefix(text, ", "))
	}
	return strings.Join(parts, "; ")
}

func label(to *string, key string, values map[string]*yaml.Node, rule *yaml.Node) error {
	if value := values[key]; value != nil {
		*to = strings.Join(strings.Fields(value.Value), " ")
		if utf8.RuneCountInString(*to) > maxLabel {
			return mistake(value, "%q can be at most %d characters", key, maxLabel)
		}
	}
	if *to == "" {
		return mistake(rule, "the rule needs %q", key)
	}
	return nil
}

func (r *Rule) addPattern(node *yaml.Node) error {
	if node == nil {
		return nil
	}
	source := strings.TrimRight(node.Value, "\n")
	// Each of these would compile, and then never match.
	if strings.ContainsFunc(source, unicode.IsControl) {
		return mistake(node, `the pattern holds a line break, tab or control character, as \b and \t become in double quotes; `+
			`put it on one line in 'single quotes'`)
	}
	if strings.ContainsAny(source, "‘’“”") || source != normaliseSigns(source) {
		return mistake(node,
			"the pattern holds a curly quote, long dash or special space, and is matched against text with plain ones; type those")
	}
	if node.Style&yaml.DoubleQuotedStyle == 0 && regexp.MustCompile(`(^|[^\\])\\\\[dsw][{+*]`).MatchString(source) {
		return mistake(node, `the pattern has a doubled backslash, which outside double quotes looks for a backslash; write \d, not \\d`)
	}
	if _, err := syntax.Parse(source, syntax.Perl); err != nil {
		return mistake(node, "the pattern is not valid (%s); the syntax is RE2, which has no look-around or back-references",
			strings.TrimPrefix(err.Error(), "error parsing regexp: "))
	}
	compiled, err := compile("(?m)" + source)
	if err != nil {
		return mistake(node, "the pattern is not valid: %v", err)
	}
	if compiled.MatchString("") {
		return mistake(node, "the pattern matches even an empty text; use + where it has * or ?")
	}
	r.patterns = append(r.patterns, compiled)
	return nil
}

// normaliseSigns makes plain the dashes and spaces of a pattern, unless it has a
// class of characters, where they may stand beside the plain ones.
func normaliseSigns(source string) string {
	if strings.Contains(source, "[") {
		return source
	}
	return strings.Map(func(r rune) rune {
		if r >= utf8.RuneSelf && unicode.In(r, unicode.Pd, unicode.Zs, unicode.Cf) {
			return ' '
		}
		return r
	}, source)
}

func (r *Rule) addTerms(node *yaml.Node) error {
	if node == nil {
		return nil
	}
	list := node.Content
	if node.Kind == yaml.ScalarNode {
		list = []*yaml.Node{node}
		if strings.ContainsAny(node.Value, ",;\n") || strings.Contains(node.Value, " - ") {
			return mistake(node, `"terms" takes a list, such as [one, two]; a term with a comma goes in quotes inside it`)
		}
	}
	if node.Kind == yaml.MappingNode || len(list) == 0 {
		return mistake(node, `"terms" takes a list, such as [one, two]`)
	}
	for _, item := range list {
		item = cmp.Or(item.Alias, item)
		term := strings.Join(strings.Fields(normalise(item.Value).folded().text), " ")
		if item.Kind != yaml.ScalarNode || term == "" {
			return mistake(item, "each term must be a piece of text; put one with a colon in 'single quotes'")
		}
		if first, _ := utf8.DecodeRuneInString(item.Value); first == '‘' || first == '“' {
			return mistake(item, "the term is in curly quotes, which would be looked for too; use straight ones")
		}
		r.terms = append(r.terms, term)
	}
	return nil
}
