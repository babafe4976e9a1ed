package xml

import (
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func byName(open *Node) Decision {
	switch open.Name().Local {
	case "Item":
		return Emit
	case "Id":
		return Keep
	case "Junk":
		return Skip
	}
	return Descend
}

func TestSplitNestedEnvelope(t *testing.T) {
	const input = `<e:Batch xmlns:e="urn:e" xmlns:t="urn:t"><Head><Id>b</Id></Head><Junk><Item/></Junk><Empty/>
<Group><Id>1</Id><Item kind="t:A">x</Item> <Item/></Group>
<Group xmlns="" n="2"><Id>2</Id><!-- c -->
<Item xmlns="urn:i"><Id/></Item></Group></e:Batch>`
	var envelope *Node
	var got []string
	err := Split(strings.NewReader(input), Options{}, func(open *Node) Decision {
		envelope = open.Document()
		return byName(open)
	}, func(part *Node) error {
		got = append(got, fmt.Sprint(part.Root().Line(), " ", envelope.StringValue(), " ", outcome(part, nil)))
		return nil
	})
	want := []string{
		`2 b1 <Item xmlns:t="urn:t" kind="t:A">x</Item>`, `2 b1 <Item/>`, `4 b2 <Item xmlns="urn:i"><Id/></Item>`,
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
	const left = `<e:Batch xmlns:e="urn:e" xmlns:t="urn:t"><Head>` +
		`<Id>b</Id></Head><Group xmlns="" n="2"><Id>2</Id></Group></e:Batch>`
	if got := outcome(envelope, nil); got != left {
		t.Errorf("the envelope ends as %s", got)
	}
}

func TestSplitFailures(t *testing.T) {
	for input, message := range map[string]string{
		`<a><Item/></a><a/>`:                         "second root",
		`<Item/>x`:                                   "text after the root",
		`<a><Junk><b></Junk>`:                        "does not match",
		`<a><Item/><Item>`:                           "cut short",
		"<a>" + strings.Repeat("<Id>1</Id>", 20):     "limit of 100 bytes",
		"<a><Item>" + strings.Repeat("<b>1</b>", 20): "limit of 100 bytes",
	} {
		wantError(t, Split(strings.NewReader(input), Options{MaxBytes: 100}, byName, func(*Node) error { return nil }),
			message)
	}
	err := Split(strings.NewReader("<Item/>"), Options{}, byName, func(*Node) error { return io.EOF })
	if !errors.Is(err, io.EOF) {
		t.Errorf("the error of emit came back as %v", err)
	}
}

func TestSplitAgreesWithParse(t *testing.T) {
	for seed := range 200 {
		input := outcome(builtTree.Example(seed), nil)
		var got, want []string
		for child := range mustParse(t, input).Root().Elements() {
			want = append(want, outcome(child, nil))
		}
		err := Split(strings.NewReader(input), Options{ReuseParts: seed%2 == 0}, func(open *Node) Decision {
			if open == open.Root() {
				return Descend
			}
			return Emit
		}, func(part *Node) error {
			got = append(got, outcome(part, nil))
			Edit(part.Root()).AppendComment("must not show in the next part")
			return nil
		})
		if err != nil || !slices.Equal(got, want) {
			t.Fatalf("seed %d: got %q, %v; want %q", seed, got, err, want)
		}
	}
}

func TestSplitHoldsNoMemoryForPastParts(t *testing.T) {
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	enough := errors.New("enough")
	var parts, before int64
	input := endless("<Batch><Id/>", "\n <Group n='1'><Id>7</Id> <Item a='b'>text</Item> </Group><Empty/>")
	err := Split(input, Options{MaxBytes: 200}, byName, func(*Node) error {
		switch parts++; parts {
		case 5_000:
			before = heap()
		case 30_000:
			if grown := heap() - before; grown > 256<<10 {
				t.Errorf("the heap grew by %d bytes", grown)
			}
			return enough
		}
		return nil
	})
	if !errors.Is(err, enough) {
		t.Fatal(err)
	}
}

func BenchmarkReading(b *testing.B) {
	const item = "  <Item id=\"10045\" state=\"open\">\r\n    <Customer>Müller &amp; Sons</Customer>\r\n" +
		"    <Total currency=\"EUR\">1249.50</Total>\r\n" +
		"    <Placed>2024-05-17T09:30:00</Placed>\r\n  </Item>\r\n"
	input := `<Batch xmlns="urn:orders">` + strings.Repeat(item, 50_000) + "</Batch>"
	for name, read := range map[string]func(io.Reader) error{
		"Check": func(r io.Reader) error { _, err := Check(r, Options{}); return err },
		"Parse": func(r io.Reader) error { _, err := Parse(r, Options{}); return err },
		"Split": func(r io.Reader) error { return Split(r, Options{}, byName, func(*Node) error { return nil }) },
		"SplitReusingParts": func(r io.Reader) error {
			return Split(r, Options{ReuseParts: true}, byName, func(*Node) error { return nil })
		},
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(input)))
			for b.Loop() {
				if err := read(strings.NewReader(input)); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestEnvelopeKeepsItsOrderAsItsMemoryIsReused(t *testing.T) {
	input := "<a><head/>" + strings.Repeat(`<part n="1"/>`, 20_000) + "</a>"
	err := Split(strings.NewReader(input), Options{}, func(open *Node) Decision {
		switch open.Name().Local {
		case "a":
			return Descend
		case "head":
			return Keep
		}
		if head := open.PrevSibling(); Compare(head, open) >= 0 || Compare(open, open.FirstAttribute()) >= 0 {
			t.Fatalf("the part in column %d is out of order", open.Column())
		}
		return Skip
	}, nil)
	if err != nil {
		t.Fatal(err)
	}
}
