package unit

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"seamwire.local/recursion"
	deep "seamwire.local/recursion/seamwire"
	"seamwire.local/shapes"
	"seamwire.local/shapes/seamwire"
)

func connectShapes(t *testing.T, dial dialer) *shapes.Client {
	c := must(shapes.Connect(ctx, "", seamwire.WithDialer(dial)))
	t.Cleanup(func() { c.Connection.Close() })
	return c
}

func validParams() shapes.ShapesAllParams {
	return shapes.ShapesAllParams{
		Gap: shapes.Gap_Third, Severity: shapes.Severity_Hint, Code: 99,
		Growing: shapes.Growing_Unrecognized{Value: json.RawMessage("{\n\"later\": 1}")},
		Tagged:  &shapes.Tagged_Fixed{}, Open: shapes.OpenTagged_Stop{}, Only: shapes.Only_One{B: true},
		Point:  shapes.Point{Name: seamwire.Ptr("a")},
		Hidden: shapes.Hidden{Password: "hunter2", Token: "hunter2", Pins: []uint32{4711}},
		Choice: shapes.HiddenChoice_Typed{Value: "hunter2"},
	}
}

func TestWhatBreaksTheSchemaIsRefusedWithItsPath(t *testing.T) {
	type params = shapes.ShapesAllParams
	unknown := func(text string) func(*params) {
		return func(p *params) { p.Growing = shapes.Growing_Unrecognized{Value: json.RawMessage(text)} }
	}
	c := connectShapes(t, sessionServer(func(r request) string {
		t.Errorf("%s was sent", r.Params)
		return r.success("{}")
	}))
	for problem, spoil := range map[string]func(*params){
		"`gap` must be one of [first third]":      func(p *params) { p.Gap = "" },
		"`tagged` must be set":                    func(p *params) { p.Tagged = nil },
		"`open` must be set":                      func(p *params) { p.Open = (*shapes.OpenTagged_Stop)(nil) },
		"`only.one` must have at least one of":    func(p *params) { p.Only = shapes.Only_One{} },
		"`point` must have exactly one of (x + y": func(p *params) { p.Point = shapes.Point{X: new(uint8)} },
		"`blob` must have at most 4 bytes":        func(p *params) { p.Blob = make([]byte, 5) },
		"`safe` must be within":                   func(p *params) { p.Safe = -1 << 53 },
		"`pairs[1][0]` must be at least 1":        func(p *params) { p.Pairs = shapes.Pairs{{1, 9}, {0, 9}} },
		"`bounded.ratio` must be below 1":         func(p *params) { p.Bounded.Ratio = seamwire.Ptr[float32](1) },
		"`bounded.text` must have at least 2":     func(p *params) { p.Bounded.Text = seamwire.Set("🦀") },
		"`bounded.ids` must not repeat":           func(p *params) { p.Bounded.Ids = []uint64{1, 1} },
		"`bounded.slugs` must have at least 1":    func(p *params) { p.Bounded.Slugs = shapes.Slugs{} },
		"`bounded.short` must match":              func(p *params) { p.Bounded.Short = seamwire.Ptr("a\n") },
		"`hidden.password` is not UTF-8":          func(p *params) { p.Hidden.Password = "hunter2\xff" },
		"`growing` is not JSON":                   unknown("{"),
		"`growing` has a key twice":               unknown(`{"a":1,"\u0061":2}`),
		"`growing` has half of a surrogate pair":  unknown(`"\\ud83e\udd80"`),
		"`growing` has a number beyond f64":       unknown("[1e999]"),
		"the value nests more than 32 levels":     unknown(strings.Repeat("[", 33) + strings.Repeat("]", 33)),
		"and a whole line may take 4194304":       func(p *params) { p.Hidden.Password = strings.Repeat("a", 4<<20) },
	} {
		p := validParams()
		spoil(&p)
		err := wantError[*seamwire.InvalidParamsError](t, errorOf(c.ShapesAll(ctx, p)), problem)
		if strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%v quotes a secret", err)
		}
	}
}

func TestLiteralsAreWrittenAndDefaultsFillOnlyWhatIsAbsent(t *testing.T) {
	var sent string
	c := connectShapes(t, sessionServer(func(r request) string {
		sent = string(r.Params)
		return r.success(`{"flag":false,"something":null,"unknown":[1]}`)
	}))
	got := must(c.ShapesAll(ctx, validParams()))
	for _, part := range []string{`"tagged":{"kind":"fixed","version":2}`, `"growing":{"later":1}`, `"code":99`, `"pairs":[]`} {
		if !strings.Contains(sent, part) {
			t.Errorf("%s lacks %s", sent, part)
		}
	}
	if *got.Flag || got.Something != seamwire.Null[shapes.Mode]() || *got.Most != 1<<64-1 || *got.Hints.Mode != shapes.Mode_Wall {
		t.Errorf("got %v", got)
	}
}

func TestAnUnfitReplyIsToldApart(t *testing.T) {
	for result, problem := range map[string]string{
		`{"most":"01"}`:                "`most` must be a decimal string",
		`{"most":1}`:                   "`most` must be a decimal string",
		`{"flag":null}`:                "`flag` must be true or false",
		`{"flag":true,"flag":true}`:    "`flag` is given twice",
		`{"precise":1e39}`:             "`precise` is too large",
		`{"blob":"AA"}`:                "`blob` must be padded",
		`{"slug":"\ud83e"}`:            "`slug` has half",
		`{"unit":"other"}`:             "`unit` must be \"unit\"",
		`{"shape":"named"}`:            "`shape.named` must carry",
		`{"shape":{"point":{"x":1}}}`:  "`shape.point.y` is missing",
		`{"table":{"\u001b":[1,256]}}`: "`table.\ufffd[1]` must be a whole number that fits uint8",
		`{"loose":[]}`:                 "`loose` fits no variant",
	} {
		wantError[*seamwire.InvalidReplyError](t, errorOf(connectShapes(t, returning(result)).ShapesAll(ctx, validParams())), problem)
	}
}

func TestAnUntaggedUnionPrefersAnExactFit(t *testing.T) {
	for loose, want := range map[string]shapes.Loose{
		`null`:                shapes.Loose_None{},
		`"auto"`:              shapes.Loose_Auto{},
		`"other"`:             shapes.Loose_Text{Value: "other"},
		`{"a":1,"b":2}`:       shapes.Loose_Large{A: 1, B: 2},
		`{"a":1,"b":2,"c":3}`: shapes.Loose_Small{A: 1},
	} {
		got := must(connectShapes(t, returning(`{"loose":`+loose+`}`)).ShapesAll(ctx, validParams())).Loose
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s gave %#v", loose, got)
		}
	}
}

func TestDigitsInAPatternAreASCII(t *testing.T) {
	must(connectShapes(t, returning(`["123","456"]`)).ShapesBounded(ctx))
	for _, text := range []string{"١٢٣", `123\n`, "1234"} {
		_, err := connectShapes(t, returning(`["123","`+text+`"]`)).ShapesBounded(ctx)
		wantError[*seamwire.InvalidReplyError](t, err, "`[1]` must match")
	}
}

func TestDepthIsBoundedAndNestedUnionsAreQuick(t *testing.T) {
	walk := func(params recursion.WalkParams, levels int, innermost string) error {
		result := strings.Repeat(`{"inner":`, levels) + innermost + strings.Repeat(`,"a":"text","more":1}`, levels)
		c := must(recursion.Connect(ctx, "", deep.WithDialer(returning(result))))
		defer c.Connection.Close()
		return errorOf(c.Walk(ctx, params))
	}
	params := recursion.WalkParams{Tree: recursion.Tree_Leaf{}, Expression: recursion.Expression_Number{}}
	if err := walk(params, 100, "null"); err != nil {
		t.Error(err)
	}
	wantError[*deep.InvalidReplyError](t, walk(params, 100, "1"), "fits no variant")
	wantError[*deep.InvalidReplyError](t, walk(params, 200, "null"), "more than 128 levels")
	params.Chain.Next = new(recursion.Chain)
	params.Chain.Next.Next = params.Chain.Next
	wantError[*deep.InvalidParamsError](t, walk(params, 0, "null"), "more than 128 levels")
}

func TestSecretsStayOutOfWhatIsPrinted(t *testing.T) {
	c := must(shapes.Connect(ctx, "", seamwire.WithDialer(returning("{}")), seamwire.WithToken("hunter2")))
	defer c.Connection.Close()
	p := validParams()
	for _, value := range []any{p, &p, p.Hidden, p.Hidden.Token, p.Choice, []shapes.Hidden{p.Hidden}, c, c.Connection} {
		shown := fmt.Sprintf("%v %+[1]v %#[1]v", value)
		if strings.Contains(shown, "hunter2") || strings.Contains(shown, "[4711") || strings.Contains(shown, "hush") {
			t.Errorf("%s has a secret", shown)
		}
	}
	if welcome := c.Connection.Welcome(); welcome.ResumeCredential != nil || welcome.InstanceId != instance {
		t.Errorf("got %v", welcome)
	}
}
