package libreoffice

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// writeProfile makes a profile in which LibreOffice neither runs nor fetches
// anything that a document names. A release ignores a setting that it lacks.
func writeProfile(dir string) error {
	settings := []struct{ path, name, value string }{
		{"Common/Security/Scripting", "BlockUntrustedRefererLinks", "true"},
		{"Common/Security/Scripting", "DisableMacrosExecution", "true"},
		{"Common/Security/Scripting", "DisableActiveContent", "true"},
		// "Never update links" is 0 in Writer and 1 in Calc.
		{"Writer/Content/Update", "Link", "0"},
		{"Calc/Content/Update", "Link", "1"},
	}
	var xcu strings.Builder
	xcu.WriteString(`<?xml version="1.0" encoding="UTF-8"?>` + "\n")
	xcu.WriteString(`<oor:items xmlns:oor="http://openoffice.org/2001/registry">` + "\n")
	for _, setting := range settings {
		fmt.Fprintf(&xcu, `<item oor:path="/org.openoffice.Office.%s"><prop oor:name="%s"><value>%s</value></prop></item>`+"\n",
			setting.path, setting.name, setting.value)
	}
	xcu.WriteString("</oor:items>\n")

	user := filepath.Join(dir, "user")
	if err := os.MkdirAll(user, 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(user, "registrymodifications.xcu"), []byte(xcu.String()), 0o600)
}
