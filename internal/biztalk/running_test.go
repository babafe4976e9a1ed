package biztalk_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/waybill/waybill/internal/biztalk/report"
)

func TestFiltersAndGroupsRouteAsInBizTalk(t *testing.T) {
	t.Parallel()
	cases := map[string][]string{
		"a b c d e": {"BTS.ReceivePortName == In"},
		"a b c d":   {"BTS.MessageType == urn:depot#Parcel and BTS.ReceivePortName != Other"},
		"e":         {"BTS.MessageType != urn:depot#Parcel"},
		"a f":       {"Depot.Props.Zone == north"},
		"b c":       {"Depot.Props.Zone != north"},
		"a b c f":   {"Depot.Props.Zone exists"},
		"a":         {"Depot.Props.Kg == 9 and Depot.Props.Fragile == True"},
		"a b":       {"Depot.Props.Kg <= 20"},
		"c":         {"Depot.Props.Kg > 20"},
		"b c f":     {"Depot.Props.Kg >= 20", "BTS.ReceivePortName == Other and Depot.Props.Zone < south"},
		"b":         {"Depot.Props.Fragile != true"},
		"d e":       {`BTS.InboundTransportLocation == D:\Data\two\*.xml`},
		"f g":       {"BTS.ReceivePortName == Other", "BTS.ReceivePortName == Raw"},
		"d":         {`FILE.ReceivedFileName == D:\Data\two\d.xml`},
		"":          {"BTS.ReceivePortName == Raw and BTS.MessageType exists"},
	}
	parts := []string{
		receivePort("In",
			location("One", folder(`one\*.xml`), xmlReceive)+location("Two", folder(`two\*.xml`), xmlReceive)),
		receives("Other", folder("*.xml"), xmlReceive), receives("Raw", folder("*.*"), passReceive),
		keeps("Member1"), keeps("Member2", from("Raw")),
		`<DistributionList Name="Both"><SendPorts>` + named("SendPortRef", "Member1") + named("SendPortRef",
			"Member2") + "</SendPorts>" + filter("Depot.Props.Kg > 20") + "</DistributionList>",
	}
	portOf := func(want string) string { return "To" + strings.ReplaceAll(want, " ", "") }
	for want, alternatives := range cases {
		parts = append(parts, keeps(portOf(want), filter(alternatives...)))
	}
	a := importFolder(t, depot(files{"Bindings.xml": bindings(parts...)}))
	a.lists(report.Group, "Both", report.Converted)
	a.lists(report.SendPort, "Member2", report.Differs, "sent once")
	a.lists(report.SendPort, "To", report.NeedsPerson, "No port here publishes")
	a.enable().drain(files{
		"in/One/a.xml": parcel(1, "Zone=north", "Kg=9.0", "Fragile=1"), "in/One/b.xml": parcel(2, "Zone=south",
			"Kg=20", "Fragile=false"),
		"in/One/c.xml": parcel(3, "Zone=west", "Kg=100"), "in/Two/d.xml": parcel(4), "in/Two/e.xml": label("5", "east"),
		"in/Two/left.txt": "alone",
		"in/Other/f.xml":  parcel(6, "Zone=north"), "in/Raw/g.xml": "<not XML",
	}, 0)
	for want := range cases {
		a.wroteNames(portOf(want), want)
	}
	a.wroteNames("Member1", "c")
	a.wroteNames("Member2", "c g")
	if left := filesIn(t, a.dir+"/in"); len(left) != 1 || left["Two/left.txt"] == "" {
		t.Errorf("taken files are deleted and others stay, but there are %v", left)
	}
}

func TestMapsGoByTypeAndFiltersSeeWhatTheyMake(t *testing.T) {
	t.Parallel()
	a := importFolder(t, depot(files{
		"Schemas/Crate.xsd": xsd("urn:crates", "",
			record("Crate", "", field("No", "string"), field("Side", "string"))),
		"Maps/FromCrate.btm": btm("Depot.Schemas.Crate", "Crate", "Depot.Schemas.Label", "Label", "",
			"No>Code", "Side>Lane"),
		"Bindings.xml": bindings(receives("In", folder("*.xml"), xmlReceive,
			transforms("Depot.Maps.ToLabel", "Depot.Maps.FromCrate")),
			keeps("North", filter("Depot.Props.Lane == north")), keeps("All", from("In")),
			receives("Raw", folder("*.xml"), passReceive),
			keeps("Mapped", from("Raw"), transforms("Depot.Maps.ToLabel"))),
	}))
	a.needsNobody()
	load := `<Load xmlns="urn:loads">` + parcel(4) + `</Load>`
	a.enable().drain(files{
		"in/In/a.xml":  parcel(1, "Zone=north"),
		"in/In/b.xml":  `<Crate xmlns="urn:crates"><No>2</No><Side>south</Side></Crate>`,
		"in/In/c.xml":  "<Note  a='1'/>",
		"in/Raw/d.xml": parcel(3, "Zone=west"), "in/Raw/e.xml": load,
	}, 0)
	a.wrote("North", label("1", "north"))
	a.wrote("All", "<Note  a='1'/>", label("1", "north"), label("2", "south"))
	a.wrote("Mapped", load, label("3", "west"))
}

func TestPipelinesOverridesAndFailedMessageRouting(t *testing.T) {
	t.Parallel()
	const use = "Depot.Pipelines.Checked"
	toFolder := func(name string, more ...string) string {
		return sends(name, folder("%MessageID%.xml"), passTransmit, more...)
	}
	a := importFolder(t, depot(files{
		"Pipelines/Checked.btp": btp("Receive",
			component("XmlDasmComp", "ValidateDocument=true", "RecoverableInterchangeProcessing=false")),
		"Bindings.xml": bindings(receives("Whole", folder("*.xml"), use),
			receivePort("Parts", location("P", folder("*.xml"), use,
				overrides("ReceivePipelineData", disassemble, "XmlDasmComp", "RecoverableInterchangeProcessing=-1")),
				elements("RouteFailedMessage=true")),
			toFolder("Good", filter("BTS.MessageType == urn:depot#Parcel")),
			toFolder("Bad", filter("ErrorReport.ErrorType == FailedMessage and ErrorReport.ReceivePortName == Parts")),
			toFolder("NotItsOwn", filter("ErrorReport.ReceivePortName == Whole")),
			toFolder("Either", filter("ErrorReport.FailureCode exists", "BTS.ReceivePortName == Parts"))),
	}))
	a.needsNobody()
	a.lists(report.Component, "Microsoft.BizTalk.Component.XmlDasmComp in Pipelines/Checked.btp", report.Differs)
	bad := parcel(2, "Kg=heavy")
	a.enable().drain(files{"in/Whole/a.xml": `<Load xmlns="urn:loads">` + parcel(3) + bad + "</Load>",
		"in/Parts/a.xml": `<Load xmlns="urn:loads">` + parcel(1) + bad + "</Load>"}, 1)
	a.wrote("Good", parcel(1))
	a.wrote("Bad", bad)
	a.wrote("NotItsOwn")
	a.wrote("Either", parcel(1), bad)
}

func flatSchema(namespace, root, delimiter string, fields ...string) string {
	var children []string
	for _, name := range fields {
		children = append(children, `<xs:element name="`+name+`" type="xs:string"/>`)
	}
	line := record("Line",
		`<b:recordInfo structure="delimited" child_delimiter_type="char" child_delimiter="`+delimiter+
			`" child_order="infix"/>`, children...)
	return xsd(namespace, `standard="Flat File" root_reference="`+root+`"`,
		record(root,
			`<b:recordInfo structure="delimited" child_delimiter_type="hex" child_delimiter="0xD 0xA" `+
				`child_order="postfix"/>`, line))
}

func TestFlatFilesAndJSON(t *testing.T) {
	t.Parallel()
	a := importFolder(t, depot(files{
		"Schemas/Scan.xsd": flatSchema("urn:scans", "Scan", ";", "Id", "Town"),
		"Schemas/Head.xsd": flatSchema("urn:head", "Head", "|", "Sender", "Day"),
		"Schemas/Note.xsd": strings.Replace(xsd("urn:notes", "",
			record("Note", promotes("Note", "Zone"), field("Id", "int"), field("Zone", "string"))), `"qualified"`,
			`"unqualified"`, 1),
		"Maps/FromNote.btm": btm("Depot.Schemas.Note", "Note", "Depot.Schemas.Label", "Label", "",
			"Id>Code", "Zone>Lane"),
		"Pipelines/FlatIn.btp": btp("Receive",
			component("FFDasmComp", "DocumentSpecName=Depot.Schemas.Scan, Depot, Version=1.0.0.0",
				"HeaderSpecName=Depot.Schemas.Head")),
		"Pipelines/FlatOut.btp": btp("Transmit",
			component("FFAsmComp", "TargetCharset=Western-European (1252)", "TargetCodePage=1252")),
		"Pipelines/JSONIn.btp": btp("Receive",
			component("JsonDecoder", "RootNode=Note", "RootNodeNamespace=urn:notes"), component("XmlDasmComp")),
		"Pipelines/JSONOut.btp": btp("Transmit", component("JsonEncoder", "RemoveOuterEnvelope=false")),
		"Bindings.xml": bindings(receives("Scans", folder("*.txt"), "Depot.Pipelines.FlatIn"),
			receives("Notes", folder("*.json"), "Depot.Pipelines.JSONIn", transforms("Depot.Maps.FromNote")),
			sends("AsXML", folder("%MessageID%.xml"), xmlTransmit, from("Scans")),
			sends("AsText", folder("all.txt", "CopyMode=0"), "Depot.Pipelines.FlatOut",
				filter("BTS.MessageType == urn:scans#Scan"), elements("OrderedDelivery=true")),
			sends("Wrapped", folder("%MessageID%.json"), "Depot.Pipelines.JSONOut",
				filter("Depot.Props.Zone == north")),
			sends("Bare", folder("%MessageID%.json"), "Depot.Pipelines.JSONOut", from("Notes"),
				overrides("SendPipelineData", disassemble, "JsonEncoder", "RemoveOuterEnvelope=-1"))),
	}))
	a.needsNobody()
	a.enable().drain(files{"in/Scans/a.txt": "depot|monday\r\n1;Umeå\r\n2;Oslo\r\n",
		"in/Notes/a.json": `{"Id": 7, "Zone": "north"}`}, 0)
	a.wrote("AsXML", `<Scan xmlns="urn:scans"><Line><Id>1</Id><Town>Umeå</Town></Line></Scan>`,
		`<Scan xmlns="urn:scans"><Line><Id>2</Id><Town>Oslo</Town></Line></Scan>`)
	a.wrote("AsText", "1;Ume\xe5\r\n2;Oslo\r")
	a.wrote("Wrapped", `{"Label":{"Code":"7","Lane":"north"}}`)
	a.wrote("Bare", `{"Code":"7","Lane":"north"}`)
}

func TestAnAssemblerWritesItsHeaderAndTrailerFromPropertiesAndDefaults(t *testing.T) {
	t.Parallel()
	const zone = `<b:properties><b:property name="p:Zone" xpath="/*[local-name()='Head']/*[local-name()='Line']` +
		`/*[local-name()='Zone']"/></b:properties>`
	const lines = `child_order="postfix"/>`
	head := strings.NewReplacer(lines, lines+zone, `name="Kind"`, `name="Kind" default="H"`)
	a := importFolder(t, depot(files{
		"Schemas/Scan.xsd": strings.Replace(flatSchema("urn:scans", "Scan", ";", "Id", "Zone"), lines,
			lines+strings.ReplaceAll(zone, "Head", "Scan"), 1),
		"Schemas/Head.xsd": head.Replace(flatSchema("urn:head", "Head", "|", "Kind", "Zone", "Spare")),
		"Schemas/Tail.xsd": head.Replace(flatSchema("urn:tail", "Tail", "|", "Kind", "Count")),
		"Pipelines/In.btp": btp("Receive", component("FFDasmComp", "DocumentSpecName=Depot.Schemas.Scan")),
		"Pipelines/Out.btp": btp("Transmit", component("FFAsmComp", "DocumentSpecName=Depot.Schemas.Scan",
			"HeaderSpecName=Depot.Schemas.Head", "TrailerSpecName=Depot.Schemas.Tail")),
		"Bindings.xml": bindings(receives("Scans", folder("*.txt"), "Depot.Pipelines.In"),
			sends("Framed", folder("%MessageID%.txt"), "Depot.Pipelines.Out", from("Scans"))),
	}))
	a.needsNobody()
	a.enable().drain(files{"in/Scans/a.txt": "1;north\r\n"}, 0)
	a.wrote("Framed", "H|north|\r\n1;north\r\nH|\r")
}

func TestFileNameMacros(t *testing.T) {
	t.Parallel()
	now := time.Now()
	offset := regexp.QuoteMeta(now.Format("-07")[:1] + strings.TrimPrefix(now.Format("-0700")[1:], "0"))
	cases := [][2]string{
		{"%MessageID%.xml", `\w+-\d+-\d+\.xml`}, {"copy of %sourcefilename%", `copy of a b\.dat`},
		{"%datetime%.x", `20\d\d-\d\d-\d\dT\d{6}\.x`}, {"%time%.x", `\d{6}\.x`},
		{"%datetime_bts2000%.x", `20\d{13}\.x`},
		{"%datetime.tz%.x", `20\d\d-\d\d-\d\dT\d{6}` + offset + `\.x`}, {"%time.tz%.x", `\d{6}` + offset + `\.x`},
		{"%Unknown%_%SourceParty%.x", `%Unknown%_%SourceParty%\.x`},
		{"{{ id }}{%SourceFileName%}$%SourceFileName%${HOME}'#.x", `\{\{ id }}\{a b\.dat}\$a b\.dat\$\{HOME}'#\.x`},
		{`..\..\up.x`, `up\.x`},
	}
	parts := []string{receives("In", folder("*.dat"), passReceive)}
	for i, c := range cases {
		parts = append(parts, sends(fmt.Sprint("Out", i), folder("x", "FileName="+c[0]), passTransmit, from("In")))
	}
	a := importPorts(t, append(parts, sends("Same", folder("same.x", "CopyMode=2"), passTransmit, from("In")))...)
	a.lists(report.SendPort, "Out7", report.NeedsPerson, "`%SourceParty%` stays", "`%Unknown%` is no macro")
	a.enable().drain(files{"in/In/a b.dat": "\x00bytes", "out/Same/same.x": "old"}, 0)
	a.wrote("Same", "\x00bytes")
	for i, c := range cases {
		a.wrote(fmt.Sprint("Out", i), "\x00bytes")
		for name := range a.sent(fmt.Sprint("Out", i)) {
			if !regexp.MustCompile("^" + c[1] + "$").MatchString(name) {
				t.Errorf("%s gave %s", c[0], name)
			}
		}
	}
}

func TestCustomCodeThrowsUntilItIsPorted(t *testing.T) {
	t.Parallel()
	a := importFolder(t, depot(files{
		"Maps/Padded.btm": btm("Depot.Schemas.Parcel", "Parcel", "Depot.Schemas.Label", "Label",
			functoid(1, 260,
				csharp("public string Pad(string code)\n{\n  return code.PadLeft(4, '0'); /* \u2028 */\n}"), "link=1"),
			"Id>1", "1>Code", "Zone>Lane"),
		"Bindings.xml": bindings(receives("In", folder("*.xml"), xmlReceive),
			keeps("Out", from("In"), transforms("Depot.Maps.Padded")),
			receives("In2", folder("*.xml"), xmlReceive), keeps("Lost", from("In2"), transforms("Elsewhere.Gone"))),
	}))
	a.lists(report.Map, "Maps/Padded.btm", report.NeedsPerson, "`Pad` in `scripts/Padded.js`")
	a.lists(report.Map, "Elsewhere.Gone", report.NeedsPerson, "not found")
	a.lists(report.SendPort, "Out", report.NeedsPerson, "Maps/Padded.btm")
	a.has("scripts/Padded.js", "// return code.PadLeft(4, '0');", "function Pad(...values) { throw new Error(")
	a.enable().drain(files{"in/In/a.xml": parcel(1, "Zone=north"), "in/In2/a.xml": parcel(1)}, 2)
	a.drain(files{"in/In/b.xml": parcel(2, "Zone=south"),
		"scripts/Padded.js": `function Pad(code) { return code.padStart(4, "0") }`}, 2)
	a.wrote("Out", label("0002", "south"))
	a.wrote("Lost")
}

func TestNothingGoesOutInTheClearOrInTheWrongFormat(t *testing.T) {
	t.Parallel()
	a := importFolder(t, files{
		"Secure.btp": btp("Transmit", component("MIME_SMIME_Encoder", "EnableEncryption=true")),
		"FlatIn.btp": btp("Receive", component("FFDasmComp", "DocumentSpecName=Gone.Scan")),
		"Bindings.xml": bindings(receives("In", folder("*.xml"), xmlReceive),
			sends("Secure", folder("a.xml"), "Depot.Secure", from("In")),
			receives("Scans", folder("*.txt"), "Depot.FlatIn"), keeps("AsXML", from("Scans")),
			receives("Idle", folder("*"), passReceive)),
	})
	a.lists(report.SendPort, "Secure", report.NeedsPerson, "rejects every message")
	a.lists(report.Location, "Idle.Location", report.Differs, "No send port")
	a.enable().drain(files{"in/In/a.xml": "<a/>", "in/Scans/a.txt": "1;2"}, 2)
	a.wrote("Secure")
	a.wrote("AsXML")
}
