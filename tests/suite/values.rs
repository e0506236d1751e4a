//! The generated types: their JSON, their constraints and their `Debug`.

use std::collections::BTreeMap;
use std::fmt::Debug;

use seamwire_tests::{recursion, shapes::*, type_};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Reads `json`, and checks that it is written back the same, in JSON and by way of postcard.
#[track_caller]
fn round_trip<T: Serialize + DeserializeOwned + PartialEq + Debug>(json: &str) -> T {
    let value: T = serde_json::from_str(json).unwrap();
    assert_eq!(serde_json::to_string(&value).unwrap(), json);
    assert_eq!(postcard::from_bytes::<T>(&postcard::to_stdvec(&value).unwrap()).unwrap(), value);
    value
}

#[track_caller]
fn refused<T: DeserializeOwned + Debug>(json: &str, saying: &str) {
    let message = serde_json::from_str::<T>(json).unwrap_err().to_string();
    assert!(message.contains(saying), "{json}: {message}");
}

#[test]
fn wide_numbers_are_exact_canonical_strings() {
    for id in [0, 9_007_199_254_740_993, u64::MAX] {
        assert_eq!(round_trip::<Node>(&format!(r#"{{"id":"{id}","children":[]}}"#)).id, id);
    }
    for id in ["1", "\"01\"", "\"+1\"", "\"-1\"", "\"1.0\"", "\"\"", "\"18446744073709551616\""] {
        refused::<Node>(
            &format!(r#"{{"id":{id},"children":[]}}"#),
            "u64 as a decimal string in quotes",
        );
    }
    assert_eq!(*round_trip::<Safe>("-9007199254740991"), -9_007_199_254_740_991);
    refused::<Safe>("9007199254740992", "within ±(2^53-1)");
}

#[test]
fn absent_null_and_set_are_three_things() {
    let labels = ["", r#""label":null,"#, r#""label":"a","#]
        .map(|label| round_trip::<Node>(&format!(r#"{{"id":"1",{label}"children":[]}}"#)).label);
    assert_eq!(labels, [None, Some(None), Some(Some("a".to_owned()))]);
    refused::<Bounded>(r#"{"count":null}"#, "`count`: expected u8, found null");
    refused::<Hints>(r#"{"mode":null}"#, "`mode`");
}

#[test]
fn a_default_fills_only_what_is_absent() {
    let defaults = Defaults::default();
    assert_eq!(serde_json::from_str::<Defaults>("{}").unwrap(), defaults);
    assert_eq!(
        (defaults.least, defaults.most, &defaults.blob[..], defaults.any.as_str()),
        (i64::MIN, u64::MAX, &[0, 1, 2, 255][..], r#"{"a":[1,"two",null]}"#)
    );
    assert_eq!(
        (&defaults.shape, &defaults.hints),
        (&Shape::Point { x: 1.0, y: 2.0 }, &Hints { scale: 2.0, mode: Mode::Wall, tags: vec![] })
    );
    assert_eq!(round_trip::<Defaults>(&serde_json::to_string(&defaults).unwrap()), defaults);
    let given: Defaults =
        serde_json::from_str(r#"{"flag":false,"most":"0","something":null}"#).unwrap();
    assert_eq!((given.flag, given.most, given.something), (false, 0, None));
}

#[test]
fn every_constraint_holds_on_the_way_in() {
    round_trip::<Bounded>(
        r#"{"count":9,"ratio":0.5,"text":"é世🦀","small":"世","blob":"AAE=","ids":[1,2],"table":{"a":1},"pair":[-1,1],"short":"abc"}"#,
    );
    let cases = [
        (r#""count":0"#, "`count`: must be from 1 to 9"),
        (r#""count":256"#, "expected u8"),
        (r#""ratio":0"#, "must be above 0.0"),
        (r#""ratio":1"#, "must be below 1.0"),
        (r#""ratio":1e39"#, "`ratio`"),
        (r#""text":"🦀""#, "must have from 2 to 3 characters, and has 1"),
        (r#""small":"🦀""#, "at most 3 bytes"),
        (r#""blob":"AAE""#, "padded standard base64"),
        (r#""blob":"AAEC""#, "from 1 to 2 bytes"),
        (r#""ids":[1,1]"#, "item 1 does"),
        (r#""ids":[1,"2"]"#, "`ids[1]`"),
        (r#""table":{"a":1,"b":2}"#, "at most 1 items"),
        (r#""table":{"a":1,"a":2}"#, "`table.a`: is given twice"),
        (r#""pair":[1]"#, "must have 2 items"),
        (r#""short":"abcd""#, "at most 3 characters"),
        (r#""short":"a\n""#, "must match"),
        (r#""slugs":["a","B"]"#, "`slugs[1]`: must match `^[a-z][a-z0-9-]*$`"),
        (r#""percent":51"#, "at most 50.0"),
        (r#""cuont":1"#, "`cuont`: is not a field; did you mean `count`?"),
    ];
    cases.iter().for_each(|(field, saying)| refused::<Bounded>(&format!("{{{field}}}"), saying));
    refused::<Bounded>("[]", "expected an object");
    refused::<Node>(r#"{"id":"1","children":[{"children":[]}]}"#, "`children[0].id`: is missing");
}

#[test]
fn constraints_hold_on_the_way_out_and_in_constructors() {
    let message = serde_json::to_string(&Bounded { count: Some(0), ..Bounded::default() })
        .unwrap_err()
        .to_string();
    assert_eq!(message, "`count`: must be from 1 to 9");
    assert!(
        serde_json::to_string(&Shape::Point { x: f64::NAN, y: 0.0 })
            .unwrap_err()
            .to_string()
            .contains("`point.x`: is not finite")
    );
    assert!(postcard::to_stdvec(&Shape::Point { x: f64::NAN, y: 0.0 }).is_ok());
    assert_eq!("door".parse::<Slug>().unwrap().to_string(), "door");
    assert!(
        "Door".parse::<Slug>().is_err()
            && Percent::new(f32::NAN).is_err()
            && Maybe::new(Some(3)).is_err()
    );
    assert_eq!(
        Pairs::new(vec![[1, 2], [3, 0]]).unwrap_err().to_string(),
        "`[1][1]`: must be from 1 to 9"
    );
}

#[test]
fn rules_and_literals_are_checked() {
    round_trip::<Point>(r#"{"x":1,"y":2}"#);
    for json in ["{}", r#"{"x":1}"#, r#"{"x":1,"name":"a"}"#, r#"{"x":1,"y":2,"name":"a"}"#] {
        refused::<Point>(json, "must have exactly one of (x + y, name)");
    }
    assert!(
        round_trip::<Literals>(
            r#"{"version":2,"kind":"a","topics":["state"],"flag":true,"nothing":null}"#
        )
        .flag
    );
    refused::<Literals>(r#"{"version":3}"#, "`version`: must be 2");
    refused::<Literals>(r#"{"version":2,"kind":"a"}"#, "`topics`: is missing");
}

#[test]
fn each_kind_of_union_has_its_json() {
    assert_eq!(
        [r#""empty""#, r#"{"named":"a"}"#].map(round_trip::<Shape>),
        [Shape::Empty, Shape::Named("a".to_owned())]
    );
    refused::<Shape>(r#""nmed""#, "did you mean `named`?");
    refused::<Shape>(r#""named""#, "carries a value");
    refused::<Shape>(r#"{"empty":null}"#, "carries nothing");
    refused::<Shape>(r#"{"named":"a","empty":null}"#, "must have one key");
    assert_eq!(round_trip::<Severity>("-4"), Severity::Hint);
    refused::<Severity>("2", "must be one of 1, -4");

    assert_eq!(
        [r#"{"kind":"stop"}"#, r#"{"kind":"go","speed":1}"#].map(round_trip::<Tagged>),
        [Tagged::Stop, Tagged::Go { speed: 1 }]
    );
    round_trip::<Tagged>(r#"{"kind":"node","id":"1","children":[{"id":"2","children":[]}]}"#);
    assert_eq!(
        serde_json::from_str::<Tagged>(r#"{"speed":1,"kind":"go"}"#).unwrap(),
        Tagged::Go { speed: 1 }
    );
    refused::<Tagged>(r#"{"speed":1}"#, "`kind`: is missing");
    refused::<Tagged>(r#"{"kind":"stop","kind":"stop"}"#, "`kind`: is given twice");
    refused::<Tagged>(
        r#"{"kind":"node","id":"1","children":[{"kind":"node"}]}"#,
        "`children[0].kind`: is not a field",
    );

    let loose = ["null", r#""auto""#, r#""other""#, r#"{"a":1,"b":2}"#].map(round_trip::<Loose>);
    assert_eq!(
        loose,
        [Loose::None, Loose::Auto, Loose::Text("other".to_owned()), Loose::Large { a: 1, b: 2 }]
    );
    refused::<Loose>(r#"{"a":300}"#, "fits no variant; as `small`, `a`: expected u8");
}

#[test]
fn open_types_keep_or_skip_what_they_do_not_know() {
    assert_eq!(round_trip::<Level>(r#""fatal""#), Level::Unrecognized("fatal".to_owned()));
    assert_eq!(
        (round_trip::<Code>("7"), round_trip::<Code>("8")),
        (Code::Known, Code::Unrecognized(8))
    );
    assert_eq!(round_trip::<Growing>(r#"{"known":1}"#), Growing::Known(1));
    assert!(matches!(
        [r#"{"novel":[1]}"#, r#""novel""#].map(round_trip),
        [Growing::Unrecognized(_), Growing::Unrecognized(_)]
    ));
    assert!(matches!(round_trip(r#"{"x":1,"kind":"novel"}"#), OpenTagged::Unrecognized(_)));
    refused::<Growing>(r#"{"known":"x"}"#, "`known`");
    assert_eq!(serde_json::from_str::<Hints>(r#"{"novel":{"a":1}}"#).unwrap(), Hints::default());
    refused::<Hints>(r#"{"novel":{"a":1,"a":1}}"#, "given twice");
}

#[test]
fn a_reserved_position_stays_taken() {
    assert_eq!(postcard::to_stdvec(&Gap::Third).unwrap(), [2]);
    assert!(postcard::from_bytes::<Gap>(&[1]).is_err());
}

#[test]
fn debug_and_errors_show_no_secret_and_no_bytes() {
    let parts = BTreeMap::from([("k".to_owned(), vec![vec![7; 2]])]);
    let hidden = Hidden {
        password: "hunter2".to_owned(),
        pins: Some(vec![1234]),
        token: Token("hush".to_owned()),
        png: Some(vec![7; 300]),
        parts,
        shown: 5,
    };
    let expected = r#"Hidden { password: <secret>, pins: <secret>, token: Token(<secret>), png: Some(<300 bytes>), parts: {"k": [<2 bytes>]}, shown: 5 }"#;
    assert_eq!(format!("{hidden:?}"), expected);
    let choices = [
        HiddenChoice::Typed("hunter2".to_owned()),
        HiddenChoice::Both { pin: 1234, raw: [vec![7]] },
        HiddenChoice::Nothing,
    ];
    assert_eq!(
        format!("{choices:?}"),
        "[Typed(<secret>), Both { pin: <secret>, raw: [<1 bytes>] }, Nothing]"
    );
    for json in
        [r#"{"password":4321}"#, r#"{"pins":["4321"]}"#, r#"{"pins":"4321"}"#, r#"{"token":4321}"#]
    {
        let message = serde_json::from_str::<Hidden>(json).unwrap_err().to_string();
        assert!(message.starts_with('`') && !message.contains("4321"), "{message}");
    }
}

#[test]
fn escaped_names_keep_their_wire_names() {
    let names = "self type from func crate super async gen _meta value fields index codec rule f out input new foo reserved exactly at camelCase SHOUTING f_value";
    let fields: Vec<_> =
        names.split(' ').zip(0..).map(|(name, n)| format!(r#""{name}":{n}"#)).collect();
    let keywords = round_trip::<type_::Keywords>(&format!("{{{}}}", fields.join(",")));
    assert_eq!(
        (
            keywords.self_,
            keywords.type_,
            keywords.from,
            keywords.func,
            keywords.meta,
            keywords.camel_case
        ),
        (0, 1, 2, 3, 8, 22)
    );
    assert_eq!(
        [r#""Self""#, r#""reserved""#].map(round_trip::<type_::Variants>),
        [type_::Variants::Self_, type_::Variants::Reserved]
    );
    assert_eq!(
        round_trip::<type_::OpenVariants>(r#""unrecognized""#),
        type_::OpenVariants::Unrecognized_
    );
    assert_eq!(round_trip::<type_::Carriers>(r#"{"None":{}}"#), type_::Carriers::None(type_::None));
}

#[test]
fn recursion_works_and_its_depth_is_bounded() {
    round_trip::<recursion::Tree>(r#"{"branch":[{"leaf":1},{"branch":[]}]}"#);
    assert_eq!(round_trip::<recursion::Chain>(r#"{"next":{}}"#).next, Some(Box::default()));
    round_trip::<recursion::Expression>(
        r#"{"add":{"left":{"number":1.0},"right":{"negate":{"number":2.0}}}}"#,
    );
    assert!(
        postcard::from_bytes::<recursion::Chain>(&[[1; 100].as_slice(), &[0]].concat()).is_ok()
    );
    assert!(
        postcard::from_bytes::<recursion::Chain>(&[vec![1; 1_000_000], vec![0]].concat()).is_err()
    );
    refused::<recursion::Chain>(&r#"{"next":"#.repeat(100_000), "recursion limit");
    refused::<recursion::Circular>("true", "takes too long");
    let nested = |ending: &str| format!("{}1{}", r#"{"left":"#.repeat(30), ending.repeat(30));
    round_trip::<recursion::Sum>(&nested(r#","op":"multiply"}"#));
    round_trip::<recursion::Sum>(&nested(r#","op":"multiply","name":"n"}"#));
    // Only the type of `a` tells these variants apart, so trying both at each level would take 2^30 steps.
    refused::<recursion::Loose>(
        &nested(r#","a":"x"}"#).replace("left", "inner").replacen("1", "null", 1),
        "takes too long",
    );
}
