package btm

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/waybill/waybill/internal/xml"
)

var (
	databasePattern = regexp.MustCompile(`(?i)(?:^|;)\s*(?:database|initial catalog)\s*=\s*["']?([^;"']*)`)
	serverPattern   = regexp.MustCompile(`(?i)(?:^|;)\s*(?:data source|dsn)\s*=\s*["']?([^;"']*)`)
)

// connection finds the named connection that a connection string stands for. The string may hold a password, so
// messages show only the name.
func (m *Map) connection(text string) (string, error) {
	wanted := strings.TrimSpace(text)
	if strings.ContainsAny(text, "=:") {
		match := databasePattern.FindStringSubmatch(text)
		if match == nil {
			match = serverPattern.FindStringSubmatch(text)
		}
		if match == nil {
			return "", errors.New(
				"a database look-up's connection string names no database; replace it with the name of a connection")
		}
		wanted = strings.TrimSpace(match[1])
	}
	if slices.Contains(m.connections, wanted) {
		return wanted, nil
	}
	if i := slices.IndexFunc(m.connections, func(name string) bool { return strings.EqualFold(name, wanted) }); i >= 0 {
		return m.connections[i], nil
	}
	return "", &missingConnectionError{wanted}
}

type missingConnectionError struct{ name string }

func (e *missingConnectionError) Error() string {
	return fmt.Sprintf("a database look-up needs a connection named %q; add one under connections in waybill.yaml",
		e.name)
}

// tokenPattern finds the texts, brackets and commas of an XPath expression, and where a look-up's arguments start.
var tokenPattern = regexp.MustCompile(`"[^"]*"|'[^']*'|:DBLookup\s*\(|[(),]`)

// constantConnections finds each connection string that a look-up's third argument is, without its quotes.
func constantConnections(expression string) (found [][2]int) {
	type call struct {
		isLookup bool
		// argument counts from 1, and starts at start.
		argument, start int
	}
	var open []call
	for _, at := range tokenPattern.FindAllStringIndex(expression, -1) {
		switch token, top := expression[at[0]:at[1]], len(open)-1; {
		case strings.HasSuffix(token, "("):
			open = append(open, call{token != "(", 1, at[1]})
		case top < 0:
		case token == ")":
			open = open[:top]
		case token == ",":
			open[top].argument, open[top].start = open[top].argument+1, at[1]
		case open[top].isLookup && open[top].argument == 3 &&
			strings.TrimSpace(expression[open[top].start:at[0]]) == "" &&
			strings.HasPrefix(strings.TrimSpace(expression[at[1]:]), ","):
			found = append(found, [2]int{at[0] + 1, at[1] - 1})
		}
	}
	return found
}

// nameConnections checks each connection string that is a constant, and puts the connection's name in its place, so
// that no later message can quote a password.
func (m *Map) nameConnections(file string, sheet *xml.Node) error {
	var faults []error
	for n := sheet; n != nil; n = n.NextWithin(sheet) {
		for attribute := range n.Attributes() {
			if !strings.Contains(attribute.Value(), ":DBLookup") {
				continue
			}
			for _, at := range slices.Backward(constantConnections(attribute.Value())) {
				name, err := m.connection(attribute.Value()[at[0]:at[1]])
				if err != nil {
					fault := &Fault{File: file, Line: n.Line(), Message: err.Error()}
					if missing, ok := errors.AsType[*missingConnectionError](err); ok {
						fault.MissingConnection = missing.name
					}
					faults = append(faults, fault)
				}
				xml.Edit(attribute).SetValue(attribute.Value()[:at[0]] + name + attribute.Value()[at[1]:])
			}
		}
	}
	return errors.Join(faults...)
}
