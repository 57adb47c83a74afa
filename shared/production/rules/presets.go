package rules

import (
	"strings"
	"unicode"
)

const presetNames = "ssn, taxpayer, card, account, phone and email"

// preset returns a ready-made rule, or nil.
func preset(name string) *Rule {
	whole := func(expression string, valid func(string) bool) pattern {
		p := builtIn(expression)
		p.whole, p.valid = true, valid
		return p
	}
	// Bare digits are only known by the words before them.
	const label = `(?:[ .:#]|number|num|no|is|id){0,8}`
	rule := &Rule{ID: name, Reason: "Personal identifier"}
	switch name {
	case "ssn":
		rule.patterns = []pattern{
			whole(`\d{3}-\d{2}-\d{4}|\d{3} \d{2} \d{4}|\d{3}\.\d{2}\.\d{4}`, nil),
			whole(`(?i)(?:ssn|ss#|social security)`+label+`(\d{9})`, nil),
		}
	case "taxpayer":
		rule.patterns = []pattern{
			whole(`\d{2}-\d{7}|9\d{2}[- ]\d{2}[- ]\d{4}`, nil),
			whole(`(?i)(?:f?ein|i?tin|tax(?:payer)?(?: identification)?)`+label+`(\d{9})`, nil),
		}
	case "card":
		rule.Reason = "Financial account"
		rule.patterns = []pattern{
			whole(`\d{13,19}|\d{4}[ -]\d{6}[ -]\d{4,5}`, luhn),
			whole(`\d{4}(?:[ -]\d{4}){3}`, luhn),
			whole(`\d{4}(?:[ -]\d{4}){3}[ -]\d{3}`, luhn),
		}
	case "account":
		rule.Reason = "Financial account"
		rule.patterns = []pattern{
			whole(`(?i)(?:account|acct|a/c|routing|aba)`+label+`(\d(?:[ -]?\d){5,19})`, nil),
			whole(`[A-Z]{2}\d{2}[A-Z0-9]{11,30}`, iban),
			whole(`[A-Z]{2}\d{2} [A-Z0-9]{4}(?: [A-Z0-9]{4}){1,6}(?: [A-Z0-9]{1,3}\b)?`, func(s string) bool { return len(s) >= 18 }),
		}
	case "phone":
		rule.Reason = "Personal contact details"
		rule.patterns = []pattern{
			whole(`(?:\+?1[ .-]?)?(?:\(\d{3}\)[ .-]?|\d{3}[ .-])\d{3}[ .-]\d{4}`, nil),
			whole(`\+\d(?:[ .()-]{0,2}\d){7,14}`, nil),
			whole(`(?i)(?:(?:tele)?phone|tel|mobile|cell|fax)`+label+`(\(?\d(?:[ .()-]{0,2}\d){6,13})`, nil),
		}
	case "email":
		rule.Reason = "Personal contact details"
		rule.patterns = []pattern{builtIn(`[\pL\pN_][\pL\pN._%+'-]*@[\pL\pN-]+(?:\.[\pL\pN-]+)+`)}
	default:
		return nil
	}
	return rule
}

func builtIn(expression string) pattern {
	p, err := compile(expression)
	if err != nil {
		panic(err)
	}
	return p
}

// luhn checks a card number's last digit (ISO/IEC 7812-1).
func luhn(number string) bool {
	sum, double := 0, false
	for i := len(number) - 1; i >= 0; i-- {
		digit := int(number[i]) - '0'
		if digit < 0 || digit > 9 {
			continue
		}
		if double {
			digit = digit*2%10 + digit/5
		}
		sum, double = sum+digit, !double
	}
	return sum%10 == 0
}

// iban checks an IBAN's check digits (ISO 13616).
func iban(number string) bool {
	rest := 0
	for _, c := range strings.ToUpper(number[4:] + number[:4]) {
		if unicode.IsDigit(c) {
			rest = (rest*10 + int(c-'0')) % 97
		} else {
			rest = (rest*100 + int(c-'A') + 10) % 97
		}
	}
	return rest == 1
}
