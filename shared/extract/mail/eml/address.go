package eml

import (
	"strings"

	"custody/shared/evidence"
)

// A mailbox is one entry of an address list (RFC 5322, section 3.4), as written.
type mailbox struct {
	phrase, angle, comment string
	quoted                 bool
	// end is the separator that followed, or 0.
	end byte
}

// appendAddresses parses an address list. Whatever is not an address is kept as a name.
func appendAddresses(all []evidence.Address, list string) []evidence.Address {
	var group, surname string
	for list != "" {
		var box mailbox
		box, list = cutMailbox(list)
		a := box.address()
		if box.end == ':' {
			// The name of a group is kept only if the group has no members.
			all = appendName(all, group)
			group = a.Name + a.Email
			continue
		}
		if a != (evidence.Address{}) {
			group = ""
		}
		// In `Lay, Kenneth <kl@example.com>` the comma belongs to the name.
		if surname != "" && !box.quoted && a.Name != "" && box.angle != "" {
			a.Name = surname + ", " + a.Name
			all = all[:len(all)-1]
		}
		surname = ""
		if box.end == ',' && a.Email == "" && !box.quoted && !strings.Contains(box.phrase, "=?") && !strings.Contains(a.Name, " ") {
			surname = a.Name
		}
		if a != (evidence.Address{}) {
			all = append(all, a)
		}
		if box.end == ';' {
			all = appendName(all, group)
			group = ""
		}
	}
	return appendName(all, group)
}

func appendName(all []evidence.Address, name string) []evidence.Address {
	if name == "" {
		return all
	}
	return append(all, evidence.Address{Name: name})
}

func cutMailbox(s string) (box mailbox, rest string) {
	var room [128]byte
	phrase := room[:0]
	for s != "" && box.end == 0 {
		length := 1
		switch c := s[0]; c {
		case '"':
			length = closing(s, '"')
			if length == 0 {
				length = 1
				break
			}
			if strings.HasPrefix(s[length:], "@") {
				phrase = append(phrase, s[:length]...)
				break
			}
			for i := 1; i < length-1; i++ {
				if s[i] == '\\' {
					i++
				}
				phrase = append(phrase, s[i])
			}
			box.quoted = true
		case '(':
			length = closing(s, ')')
			if length == 0 {
				length = 1
				phrase = append(phrase, c)
			} else if box.angle == "" && strings.HasPrefix(strings.TrimLeft(s[length:], " \t"), "<") {
				phrase = append(phrase, s[:length]...)
			} else {
				box.comment = s[1 : length-1]
			}
		case '<':
			if box.angle != "" {
				box.phrase = string(phrase)
				return box, s
			}
			length = closing(s, '>')
			if length == 0 {
				length = 1
			} else {
				box.angle = strings.Trim(s[:length], "<> \t")
			}
		case ',', ';':
			box.end = c
		case ':':
			if box.angle == "" && (len(s) == 1 || strings.IndexByte(" \t;", s[1]) >= 0 || strings.Contains(s[:min(len(s), maxWord)], ";")) {
				box.end = c
			} else {
				phrase = append(phrase, c)
			}
		default:
			if c == '=' {
				_, length = cutWord(s)
				length = max(length, 1)
			}
			phrase = append(phrase, s[:length]...)
		}
		s = s[length:]
	}
	box.phrase = string(phrase)
	return box, s
}

// closing returns the length of the bracketed text that s starts with, or 0.
func closing(s string, closer byte) int {
	depth := 1
	for i := 1; i < min(len(s), maxWord/4); i++ {
		switch s[i] {
		case '\\':
			i++
		case closer:
			depth--
			if depth == 0 {
				return i + 1
			}
		case s[0]:
			depth++
		}
	}
	return 0
}

func (box mailbox) address() evidence.Address {
	name := strings.TrimSpace(decodeWords(box.phrase))
	email := box.angle
	if email == "" && strings.Contains(name, "@") {
		// The whole address may have been encoded, or may lack its brackets.
		if i := strings.LastIndexAny(name, " \t<") + 1; strings.Contains(name[i:], "@") && name[0] != '"' {
			name, email = strings.TrimRight(name[:i], " \t<"), strings.TrimSuffix(name[i:], ">")
		} else if !box.quoted {
			name, email = "", name
		}
	}
	comment := strings.TrimSpace(decodeWords(box.comment))
	if name == "" {
		name = comment
	} else if comment != "" {
		name += " (" + comment + ")"
	}
	return evidence.Address{Name: name, Email: email}
}
