package xpath

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/waybill/waybill/internal/xml"
)

// withVariables gives each name its place in the list as its slot. Only the first is constant.
func withVariables(names ...string) Options {
	options := prefixes
	options.Variables = func(name xml.Name) (int, bool) {
		slot := slices.Index(names, name.Local)
		return slot, slot >= 0
	}
	options.IsConstant = func(slot int) bool { return slot == 0 }
	return options
}

// lookUp makes an expression that searches for $v, perhaps in $all.
func (g *generator) lookUp() string {
	key := func() string {
		return g.pick(".", "@v", "@i", "text()", "*/@v", "../@v", "number(@v)", "number(.)", "normalize-space()",
			"count(*)", "boolean(@v)", "preceding-sibling::*[1]/@v", g.path(1))
	}
	test := func() string {
		return g.pick(key()+" = $v", key()+" = $v", "$v = "+key(), key()+" = 1", key()+" != $v", "*["+key()+" = $v]",
			"starts-with("+key()+", $v)", "starts-with($v, "+key()+")", "*["+key()+" = $v or "+key()+"]", "$v = 1",
			key()+" = /*/*/@v", "@v", "$v", "position() = $v", "1", "last()")
	}
	predicates := "[" + test()
	for range g.IntN(4) {
		predicates += g.pick("][", " and ", " or ") + test()
	}
	from := g.pick("", "", "../", "//", "/*/", "$all/", "$all//")
	nodes := g.pick(from+g.path(1), from+g.path(0), "$all", "("+from+g.path(0)+")") + predicates + "]"
	return g.pick(nodes, nodes, nodes+"/"+g.path(0), "sum("+nodes+"/@i)", nodes+"/@v = $v", "$v = "+from+g.path(0))
}

func (g *generator) value(nodes []*xml.Node) Value {
	some := func() *xml.Node { return nodes[g.IntN(len(nodes))] }
	values := []Value{
		String(g.pick("1", "2", "01", " 3 ", "3", "x", "")), Number(float64(g.IntN(4))), Number(math.NaN()),
		Number(math.Copysign(0, -1)), Boolean(g.IntN(2) == 0), TextFragment("1"), NodeSet(), NodeSet(some()),
		NodeSet(some(), some(), some().FirstAttribute()),
	}
	return values[g.IntN(len(values))]
}

func table(t *testing.T, rows int) (document *xml.Node, each []*xml.Node) {
	t.Helper()
	var text strings.Builder
	for i := range rows {
		fmt.Fprintf(&text, `<r id="%d" odd="%d"><id>%[1]d</id><g><x id="%[1]d"/></g></r>`, i/2, i%2)
	}
	document = mustParse(t, "<t><head/>"+text.String()+"<tail/></t>")
	each, _ = mustCompile(t, "/t/r", Options{}).Select(document)
	return document, each
}

func TestSearchesInALoopDoLinearWork(t *testing.T) {
	const rows = 2000
	_, each := table(t, rows)
	// V counts the nodes that are tried. In S it depends only on the node, so that what passes it can be kept.
	for _, source := range []string{
		`//r[V and @id = $id]`, `//r[V][@id = $id][1]`, `/t/r[V and id/text() = $id]/id`, `../r[V and $id = id]`,
		`../*[local-name() = 'r'][V and *[local-name() = 'id'] = $id]`, `$rows[V and @id = $id]`,
		`/t/r/g/x[V and @id = $id]`, `$rows/g/x[V and @id = $id]`, `//r[V and g/x[@id = $id]]`,
		`../r[V and @odd = 1 and @id = $id]`, `//r[V and number(id) = $id]`, `//r[V and @id = number($id)]`,
		`//r[V and normalize-space(id) = $id]`, `//r/@id[V and . = $id]`, `(//r)[V and @id = $id]`,
		`preceding-sibling::r[V and @id = $id]`, `following::x[V and @id = $id]`, `@id = preceding-sibling::r[V]/@id`,
		`id = preceding::id[V]`, `$id = ../r[V]/g/x/@id`, `count(preceding-sibling::r[S])`, `count(following::r[S])`,
		`preceding-sibling::*[S][self::head][1]`, `../*[S and self::tail]`, `sum(../r[S]/id)`, `//r/g[S]/none`,
		`../r[S][number($id)]`, `count($rows[S])`, `$id < ../r[S]/id`,
		`//r[V and (@id = $id or id = $id + 1)]`, `//r[V and ($id = '' or @id = $id or @none)]`,
		`//r[V and g/x[@id = $id or @id = 7]]`, `//r[V and starts-with(concat(@id, '.x'), concat($id, '.'))]`,
		`//r[V and starts-with($id, id)]`,
		`//r[V and @id mod 32 = $id mod 32 and floor(@id div 32) = floor($id div 32)]`,
	} {
		visits := 0
		for name, uses := range map[string]dependence{"v": usesNode | usesVariables, "s": usesNode} {
			coreFunctions[name] = coreFunction{result: BooleanType, uses: uses, call: func(focus, []term) Value {
				visits++
				return Boolean(true)
			}}
		}
		expr := mustCompile(t, strings.NewReplacer("V", "v()", "S", "s()").Replace(source), withVariables("rows", "id"))
		delete(coreFunctions, "v")
		delete(coreFunctions, "s")
		context := Context{Session: &Session{}}
		for _, row := range each {
			context.Node, context.Variables = row, slotList{OrderedNodeSet(each), NodeSet(row.FirstAttribute())}
			if _, err := expr.Evaluate(context); err != nil {
				t.Fatal(err)
			}
		}
		if visits == 0 || visits > 20*rows {
			t.Errorf("%s tries %d nodes in %d rounds", source, visits, rows)
		}
	}
}

func TestAnExtensionStillGetsEveryNodeBeforeALookUp(t *testing.T) {
	const rows = 200
	_, each := table(t, rows)
	for _, source := range []string{`//r[see() and @id = $id]`, `//r[see()][@id = $id]`, `//r[see()]/g/x[@id = $id]`,
		`$rows[see() and @id = $id]`, `//r[see()]/@none = $id`} {
		calls, options := 0, withVariables("rows", "id")
		see := Function{IgnoresPosition: true, Typed: true, Result: BooleanType}
		see.Call = func(Context, []Value) (Value, error) {
			calls++
			return Boolean(true), nil
		}
		options.Functions = func(xml.Name) (Function, bool) { return see, true }
		expr := mustCompile(t, source, options)
		context := Context{Node: each[0], Variables: slotList{OrderedNodeSet(each), String("7")}, Session: &Session{}}
		for range 20 {
			if _, err := expr.Evaluate(context); err != nil {
				t.Fatal(err)
			}
		}
		if calls != 20*rows {
			t.Errorf("%s makes %d calls, want %d", source, calls, 20*rows)
		}
	}
}

// pendingVariables fail the test if their first is evaluated, and give a text for any other.
type pendingVariables struct{ *testing.T }

func (pendingVariables) IsPending(slot int) bool { return slot == 0 }

func (v pendingVariables) Variable(slot int) (Value, error) {
	if slot == 0 {
		v.Error("a variable that is never reached is evaluated")
		return Value{}, errors.New("it fails")
	}
	return String("text"), nil
}

func TestWhatIsNeverReachedCannotFailALookUp(t *testing.T) {
	document, _ := table(t, 200)
	for _, source := range []string{`//r[@none = $text and @id = $pending]`, `//r[@none and @id = $text/id]`,
		`/t/r[@id = 0 or $pending][1]/none`, `/t/r[@id = 0 or $pending]`} {
		expr := mustCompile(t, "boolean("+source+")", withVariables("pending", "text"))
		context := Context{Node: document, Variables: pendingVariables{t}, Session: &Session{}}
		for range 20 {
			if _, err := expr.Evaluate(context); err != nil {
				t.Fatal(err)
			}
		}
	}
}

func TestASessionLetsGoOfDocumentsThatAreNoLongerUsed(t *testing.T) {
	lasting, _ := table(t, 200)
	expr, session := mustCompile(t, "count(//x)", Options{}), &Session{}
	use := func(document *xml.Node) {
		for range worthKeeping.asks {
			if count, _ := expr.Text(Context{Node: document, Session: session}); count != "200" {
				t.Fatalf("got %s", count)
			}
		}
	}
	use(lasting)
	kept := session.cache.findings(subject{document: lasting})
	const documents = 1000
	for range documents {
		passing := xml.NewDocument()
		passing.AppendCopy(lasting)
		use(passing.Node)
		use(lasting)
	}
	held := len(session.cache.recent) + len(session.cache.older)
	if still := session.cache.findings(subject{document: lasting}); held > documents/2 || !maps.Equal(kept, still) {
		t.Errorf("it holds %d documents, and %d findings of the one in use", held, len(still))
	}
}
