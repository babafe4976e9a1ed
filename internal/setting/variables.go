package setting

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/joho/godotenv"
)

// Variables are the values of ${NAME}.
type Variables map[string]string

// LoadVariables returns the process's environment, over the .env file at path if there is one.
func LoadVariables(path string) (Variables, error) {
	variables, err := ReadVariables(path)
	if err != nil {
		return nil, err
	}
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		variables[name] = value
	}
	return variables, nil
}

// ReadVariables returns those of the .env file alone.
func ReadVariables(path string) (Variables, error) {
	text, err := ReadText(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	variables, err := godotenv.Unmarshal(text)
	if _, nameless := variables[""]; err != nil || nameless {
		// The library's own error quotes the file, passwords and all.
		return nil, Problems{{Position{path, firstBadLine(text), 1}, "write each line as NAME=value, and close every quote"}}
	}
	return variables, nil
}

func firstBadLine(text string) int {
	for i, line := range strings.Split(text, "\n") {
		if parsed, err := godotenv.Unmarshal(line + "\n"); err != nil || parsed[""] != "" {
			return i + 1
		}
	}
	return 1
}

var (
	reference     = regexp.MustCompile(`\$?\$\{[^}]*\}?`)
	wellFormedRef = regexp.MustCompile(`^\$\{([A-Za-z_]\w*)(:-[^}]*)?\}$`)
)

func (d *Decoder) expand(text, key string, of reflect.Type) (string, error) {
	if d.Verbatim {
		return text, nil
	}
	expanded, err := d.Variables.expand(text)
	if d.noteUses(text, expanded); err == nil || d.StandIn == nil {
		return expanded, err
	}
	filled := maps.Clone(d.Variables)
	for _, ref := range reference.FindAllString(text, -1) {
		parts := wellFormedRef.FindStringSubmatch(ref)
		if parts == nil || parts[2] != "" {
			continue
		}
		if _, set := filled[parts[1]]; set {
			continue
		}
		value, ok := d.StandIn(parts[1], key, of)
		if !ok {
			return expanded, err
		} else if !strings.HasPrefix(text, ref) {
			value = fmt.Sprint(1 + crc32.ChecksumIEEE([]byte(parts[1]))%65535) // it serves as a host, a port, a password or a folder
		}
		filled[parts[1]] = value
	}
	return filled.expand(text)
}

// expand runs on values that YAML has already parsed, so a variable cannot add a key.
func (v Variables) expand(text string) (string, error) {
	var failure error
	text = reference.ReplaceAllStringFunc(text, func(ref string) string {
		if strings.HasPrefix(ref, "$$") {
			return ref[1:]
		}
		parts := wellFormedRef.FindStringSubmatch(ref)
		if parts == nil {
			failure = errors.New("write a variable as ${NAME} or ${NAME:-default}, and a plain ${ as $${")
			return ""
		}
		value, set := v[parts[1]]
		if fallback, has := strings.CutPrefix(parts[2], ":-"); has && value == "" {
			return fallback
		}
		if !set {
			hint := ""
			if nearest, ok := Nearest(parts[1], slices.Sorted(maps.Keys(v))); ok {
				hint = fmt.Sprintf(" (%s is)", nearest)
			}
			failure = fmt.Errorf("the variable %s is not set%s; set it in the environment or in .env", parts[1], hint)
		}
		return value
	})
	return text, failure
}
