package convert

import (
	"fmt"
	"image/color"
	"strings"

	"golang.org/x/image/colornames"
	"golang.org/x/net/html"
)

// safeAttributes returns those of an element's attributes that only change how its text looks.
func safeAttributes(node *html.Node) string {
	var out, style strings.Builder
	for _, a := range node.Attr {
		switch a.Key {
		case "colspan", "rowspan", "border", "cellpadding", "start", "type", "size", "dir":
			fmt.Fprintf(&out, ` %s="%s"`, a.Key, html.EscapeString(a.Val))
		case "align":
			style.WriteString(safeDeclaration("text-align", a.Val))
		case "color":
			style.WriteString(safeDeclaration("color", a.Val))
		case "bgcolor":
			style.WriteString(safeDeclaration("background", a.Val))
		case "style":
			for declaration := range strings.SplitSeq(a.Val, ";") {
				property, value, _ := strings.Cut(declaration, ":")
				style.WriteString(safeDeclaration(strings.ToLower(strings.TrimSpace(property)), value))
			}
		}
	}
	if style.Len() > 0 {
		fmt.Fprintf(&out, ` style="%s"`, style.String())
	}
	return out.String()
}

// safeDeclaration returns a CSS declaration, or nothing. Only dark text and light
// backgrounds are kept, so that no combination of the two can hide a word.
func safeDeclaration(property, value string) string {
	const lightestText, darkestBackground = 150, 190
	value = strings.ToLower(strings.TrimSpace(value))
	switch property {
	case "font-weight", "font-style", "text-decoration", "text-align":
		if value != "" && strings.Trim(value, "abcdefghijklmnopqrstuvwxyz0123456789- ") == "" {
			return property + ":" + value + ";"
		}
	case "color":
		if c, ok := parseColour(value); ok && lightness(c) <= lightestText {
			return fmt.Sprintf("color:#%02x%02x%02x;", c.R, c.G, c.B)
		}
	case "background", "background-color":
		if c, ok := parseColour(value); ok && lightness(c) >= darkestBackground {
			return fmt.Sprintf("background:#%02x%02x%02x;", c.R, c.G, c.B)
		}
	}
	return ""
}

func lightness(c color.RGBA) uint8 { return color.GrayModel.Convert(c).(color.Gray).Y }

func parseColour(value string) (color.RGBA, bool) {
	if named, ok := colornames.Map[value]; ok {
		return named, true
	}
	if len(value) == len("#rgb") && value[0] == '#' {
		value = string([]byte{'#', value[1], value[1], value[2], value[2], value[3], value[3]})
	}
	c := color.RGBA{A: 0xff}
	for _, form := range []string{"#%02x%02x%02x", "rgb(%d,%d,%d)"} {
		if _, err := fmt.Sscanf(strings.ReplaceAll(value, " ", ""), form, &c.R, &c.G, &c.B); err == nil {
			return c, true
		}
	}
	return c, false
}
