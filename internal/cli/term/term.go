// Package term keeps text from clusters and files from acting on a terminal.
package term

import (
	"strconv"
	"strings"
	"unicode"
)

// Text returns s on one line, with every control character spelt out as an escape.
func Text(s string) string {
	var out strings.Builder
	for _, r := range s {
		if unicode.IsGraphic(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return out.String()
}

// Lines is Text for a message of several lines.
func Lines(s string) string {
	lines := strings.Split(s, "\n")
	for i, line := range lines {
		lines[i] = Text(line)
	}
	return strings.Join(lines, "\n")
}
