package xpath

import (
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/waybill/waybill/internal/xml"
)

const order = `<?style plain?><order xmlns:p="urn:p" no="7" xml:lang="en-GB"><!--rush-->` +
	`<line qty="2" xml:id="first"><sku>A</sku><price>1.5</price></line>` +
	`<line qty="10"><sku>B</sku><price>4</price></line>` +
	`<p:note p:by="Zoë">ring <b>twice</b></p:note><div>3</div></order>`

var prefixes = Options{Namespaces: map[string]string{"n": "urn:p"}}

// results hold for xmllint too.
var results = map[string]string{
	`/`: "/", `/order/line[2]/@qty`: "/order/line[2]/@qty", `//line[last()]/sku`: "/order/line[2]/sku",
	`//sku[1]`: "/order/line[1]/sku /order/line[2]/sku", `(//sku)[1]`: "/order/line[1]/sku", `(//sku)[1.5]`: "",
	`//b/ancestor::*[1]`: "/order/note", `(//b/ancestor::*)[1]`: "/order", `//b/ancestor-or-self::*[last()]`: "/order",
	`//b/preceding::*[1]`:                        "/order/line[2]/price",
	`//div/preceding-sibling::*[position() < 3]`: "/order/line[2] /order/note",
	`//sku/following::sku`:                       "/order/line[2]/sku",
	`//line/following-sibling::*[not(@qty)][1]`:  "/order/note",
	`//@qty/following-sibling::node()`:           "", `//@qty/..`: "/order/line[1] /order/line[2]",
	`//line[@qty > 5][1]/self::line`: "/order/line[2]",
	`//n:*/@n:by`:                    "/order/note/@by", `//note`: "",
	`//div | //b | //div`: "/order/note/b /order/div",
	`//comment()`:         "/order/comment()", `count(//processing-instruction('style'))`: "1",
	`count(//processing-instruction('x'))`: "0",
	`count(//text())`:                      "7", `count(//namespace::p)`: "10", `string(/*/namespace::p)`: "urn:p",
	`count(/*/namespace::* | /*/namespace::*)`: "2",
	`id('none first')/sku`:                     "/order/line[1]/sku", `count(//*[lang('EN')])`: "10",
	`count(//*[lang('e')])`: "0",
	`name(//n:note)`:        "p:note", `local-name(//n:note)`: "note", `namespace-uri(//@n:by)`: "urn:p",
	`name(/none)`:     "",
	`//div div //div`: "1", `order/div * 2`: "6", `count(*/*) mod 3`: "1", `2+3*4 - -1`: "15", `--2`: "2",
	`-5 mod 2`: "-1", `8 div 2 div 2`: "2",
	`1 div 0`: "Infinity", `-1 div 0`: "-Infinity", `0 div 0`: "NaN",
	`1 div round(-0.2)`: "-Infinity", `.5 + 5.`: "5.5",
	`round(2.5)`: "3", `round(-2.5)`: "-2", `floor(-1.5)`: "-2", `ceiling(1.2)`: "2", `sum(//price)`: "5.5",
	`sum(//sku)`:        "NaN",
	`number(' -1.50 ')`: "-1.5", `number('')`: "NaN", `number('.')`: "NaN", `number('+1')`: "NaN",
	`number(true())`: "1",
	`//@qty = 10`:    "true", `//@qty != 10`: "true", `//@qty = '10.0'`: "false", `//none != 1`: "false",
	`//none = false()`: "true",
	`//price < //@qty`: "true", `//price > //@qty`: "true", `11 <= //@qty`: "false", `//sku = //price`: "false",
	`//div != //div`: "false",
	`'2' < '10'`:     "true", `'a' = true()`: "true", `1 = '1.0'`: "true", `3 > 2 > 1`: "false", `1 or 0 and 0`: "true",
	`boolean(0 div 0)`:                   "false",
	`//line[price > sum(//price) div 2]`: "/order/line[2]", `//*[@qty < //price]`: "/order/line[1]",
	`string(//n:note)`: "ring twice", `concat(1, 'a', false())`: "1afalse", `string-length(//@n:by)`: "3",
	`normalize-space('  a   b ')`: "a b",
	`substring('Zoë!', 3, 1)`:     "ë", `substring('abcde', 1.5, 2.6)`: "bcd", `substring('abcde', 0, 3)`: "ab",
	`substring('abc', 0 div 0)`:     "",
	`substring('abc', -9, 1 div 0)`: "abc", `substring('abc', -1 div 0, 1 div 0)`: "", `substring('abc', 2)`: "bc",
	`substring-before('a-b-c', '-')`: "a", `substring-before('a', 'x')`: "", `substring-after('a-b-c', '-')`: "b-c",
	`substring-after('ab', '')`:        "ab",
	`translate('aëb-', 'ëaa-', 'eXY')`: "Xeb", `starts-with('ab', '')`: "true", `contains("it's", "'")`: "true",
}

// stricterResults are where xmllint departs from the standard.
var stricterResults = map[string]string{
	`0.1 + 0.2`: "0.30000000000000004", `1000000 * 1000000 * 1000000 * 1000`: "1000000000000000000000",
	`1 div 10000000`: "0.0000001",
	`-0`:             "0", `number('1e3')`: "NaN", `number('-')`: "NaN", `number('Infinity')`: "NaN",
	`round(0.49999999999999994)`:     "0",
	`//line[1]/@qty/following::*[1]`: "/order/line[1]/sku",
	`/*/@no | /*/namespace::p | /*`:  "/order /order/namespace::p /order/@no",
}

func mustParse(t testing.TB, text string) *xml.Node {
	t.Helper()
	document, err := xml.ParseString(text)
	if err != nil {
		t.Fatal(err)
	}
	return document
}

func mustCompile(t testing.TB, source string, options Options) *Expr {
	t.Helper()
	expr, err := Compile(source, options)
	if err != nil {
		t.Fatal(err)
	}
	return expr
}

func show(value Value, err error) string {
	if err != nil {
		return err.Error()
	}
	if value.Type() != NodeSetType {
		return value.String()
	}
	var paths []string
	for _, n := range value.Nodes() {
		paths = append(paths, n.Path())
	}
	return strings.Join(paths, " ")
}

func TestResults(t *testing.T) {
	context := Context{Node: mustParse(t, order)}
	for _, table := range []map[string]string{results, stricterResults} {
		for source, want := range table {
			if got := show(mustCompile(t, source, prefixes).Evaluate(context)); got != want {
				t.Errorf("%s: got %q, want %q", source, got, want)
			}
		}
	}
}

var mistakes = map[string]string{
	``:                        "character 1: expected a name or a value but the expression ends",
	`/é/`:                     "character 4: expected a name",
	`a[1`:                     "character 4: expected ]",
	`a b`:                     "character 3: expected an operator or the end of the expression but found b",
	`a[@b = 'c]`:              "character 8: this text has no closing quote",
	`a # b`:                   "character 3: '#' has no meaning",
	`/a/q:b`:                  `character 4: the prefix "q" is not declared`,
	`upper-case(a)`:           "there is no function upper-case()",
	`$total`:                  "there is no variable $total",
	`sideways::a`:             "there is no axis sideways",
	`count()`:                 "count() takes 1 argument but is given 0",
	`concat('a')`:             "2 or more arguments",
	`substring('a')`:          "2 to 3 arguments",
	`count('a')`:              "count() needs a node-set but is given a string",
	`a | 1`:                   "| needs a node-set",
	`'a'/b`:                   "a path needs a node-set",
	`1[1]`:                    "a predicate needs a node-set",
	`.[1]`:                    "character 2",
	strings.Repeat("(", 5000): "nested deeper than the limit",
}

func TestCompileErrors(t *testing.T) {
	for source, want := range mistakes {
		_, err := Compile(source, prefixes)
		if _, ok := errors.AsType[*SyntaxError](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %q", source, err, want)
		}
	}
}

func TestVariablesAndExtensions(t *testing.T) {
	document, other := mustParse(t, order), mustParse(t, `<rates><rate/><rate/></rates>`)
	slots := map[string]int{"two": 0, "both": 1, "unset": 2}
	functions := map[string]Function{
		"current": {Call: func(c Context, _ []Value) (Value, error) { return NodeSet(c.Current), nil }},
		"size":    {Call: func(c Context, _ []Value) (Value, error) { return Number(float64(c.Size)), nil }},
		"refuse": {
			MinArguments: 1,
			MaxArguments: -1,
			Call:         func(_ Context, a []Value) (Value, error) { return Value{}, errors.New(a[0].String()) },
		},
	}
	options := Options{
		Namespaces: prefixes.Namespaces,
		Variables:  func(name xml.Name) (int, bool) { slot, ok := slots[name.Local]; return slot, ok },
		Functions:  func(name xml.Name) (Function, bool) { function, ok := functions[name.Local]; return function, ok },
	}
	context := Context{
		Node:      document.Root(),
		Position:  3,
		Size:      5,
		Variables: slotList{Number(2), NodeSet(other, document, other)},
	}
	for source, want := range map[string]string{
		`line[$two]`:                   "/order/line[2]",
		`(//sku)[$two]`:                "/order/line[2]/sku",
		`$both/*`:                      "/order /rates",
		`($both/*)[/rates]`:            "/rates",
		`count($both//*/preceding::*)`: "9",
		`line[size()]`:                 "/order/line[2]",
		`line[@qty > current()/@no]`:   "/order/line[2]",
		`position() * 10 + last()`:     "35",
		`true() or n:refuse('no')`:     "true",
		`line[n:refuse(sku)]`:          `XPath "line[n:refuse(sku)]": n:refuse(): A`,
		`$two/a`:                       `XPath "$two/a": a path needs a node-set but is given a number`,
		`$unset`:                       `XPath "$unset": $unset: no value was given`,
	} {
		if got := show(mustCompile(t, source, options).Evaluate(context)); got != want {
			t.Errorf("%s: got %q, want %q", source, got, want)
		}
	}
	if _, err := mustCompile(t, "1", options).Select(document); err == nil {
		t.Error("Select took a number for nodes")
	}
}

func TestAnyNamespace(t *testing.T) {
	options := Options{Namespaces: map[string]string{"n": "urn:other"}, AnyNamespace: true}
	for source, want := range map[string]string{`/order/note/@by`: "/order/note/@by", `/order/n:note`: ""} {
		if got := show(mustCompile(t, source, options).Evaluate(Context{Node: mustParse(t, order)})); got != want {
			t.Errorf("%s: got %q", source, got)
		}
	}
}

func TestNumbersRoundTripThroughText(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		number := math.Float64frombits(random.Uint64())
		if text := Number(number).String(); String(text).Number() != number && !math.IsNaN(number) {
			t.Fatalf("%g became %s", number, text)
		}
	}
}

func TestManyGoroutinesShareAnExpressionAndABuiltTree(t *testing.T) {
	document := xml.NewDocument()
	document.AppendCopy(mustParse(t, order))
	expr := mustCompile(t, `//sku[../@qty > //price] | //b`, prefixes)
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			if nodes, err := expr.Select(document.Node); len(nodes) != 3 {
				t.Errorf("got %d nodes, %v", len(nodes), err)
			}
		})
	}
	group.Wait()
}

func TestOrdinaryPathsDoLinearWork(t *testing.T) {
	const rows = 500
	document := mustParse(t, "<t>"+strings.Repeat("<r k='1'><c/></r>", rows)+"</t>")
	for _, source := range []string{
		`//r/following-sibling::r[V]`, `//r/preceding-sibling::r[V]`, `//c/following::*[V]`, `//c/preceding::*[V]`,
		`//c/ancestor::*[V]`, `//*//*[V]`,
		`//r/following-sibling::r[V][1]`, `//r/preceding::r[V][position() <= 2]`, `//r[following-sibling::r[V]]`,
		`//r[@k = //r[V]/@k]`,
	} {
		// The counter passes for a core function, because an extension would turn the shortcuts off.
		visits := 0
		coreFunctions["visit"] = coreFunction{result: BooleanType, uses: usesNode, call: func(focus, []term) Value {
			visits++
			return Boolean(true)
		}}
		expr := mustCompile(t, strings.Replace(source, "V", "visit()", 1), Options{})
		delete(coreFunctions, "visit")
		if nodes, err := expr.Select(document); len(nodes) == 0 || visits > 5*rows {
			t.Errorf("%s: %d nodes after %d visits, %v", source, len(nodes), visits, err)
		}
	}
}

func FuzzCompile(f *testing.F) {
	for _, table := range []map[string]string{results, stricterResults, mistakes} {
		for source := range table {
			f.Add(source)
		}
	}
	document := mustParse(f, order)
	f.Fuzz(func(t *testing.T, source string) {
		expr, err := Compile(source, prefixes)
		// Each nested predicate may multiply the work by the size of the document.
		if err != nil || strings.Count(source, "[") > 4 {
			return
		}
		value, err := expr.Evaluate(Context{Node: document})
		truth, _ := expr.Test(Context{Node: document})
		if result, _ := expr.Type(); err != nil || truth != value.Boolean() || result != value.Type() {
			t.Fatalf("got %s as a %s, and %v from Test", show(value, err), result, truth)
		}
		for i, n := range value.Nodes() {
			if i > 0 && xml.Compare(value.Nodes()[i-1], n) >= 0 {
				t.Fatalf("out of order: %s", show(value, nil))
			}
		}
		if path, ok := expr.Streamable(); ok {
			checkStreaming(t, expr, path, order)
		}
	})
}

// A slotList is Variables whose slots are indexes.
type slotList []Value

func (v slotList) Variable(slot int) (Value, error) {
	if slot < 0 || slot >= len(v) {
		return Value{}, errNoValue
	}
	return v[slot], nil
}

func (slotList) IsPending(int) bool { return false }
