//! What a schema's author could write to trouble a generator.

/// Keywords and predeclared names of four languages, and what generated code is likely to use itself.
pub(super) const NAMES: &str = "\
    as async await break const continue crate dyn else enum extern fn for gen if impl in let loop match mod move mut pub ref \
    return self static struct super trait try type unsafe use where while yield box macro union abstract final override \
    and assert class def del elif except finally from global import is lambda nonlocal not or pass raise with print case \
    chan defer fallthrough func go goto interface map package range select switch var init main nil iota any error len new make \
    append copy close panic string int bool byte rune float uint8 int64 comparable min max clear \
    arguments catch debugger default delete do eval export extends function implements instanceof private protected public \
    this throw typeof undefined void constructor prototype __proto__ to_string toString valueOf hasOwnProperty then length name \
    number object never unknown symbol bigint readonly keyof infer declare namespace module require \
    str dict list set tuple bytes property cls dataclass field typing annotations builtins args kwargs mro id hash \
    ctx context client connection call params result reply value values item items options signal timeout session request \
    peer handler service event events exports errors registry codec wire runtime seamwire std core serde json fmt io out input \
    err ok some none option vec clone debug drop into eq cmp deref unwrap is_empty next iter from_str as_ref to_owned \
    message detail code cause stack kind tag data unrecognized other reserved open a b x l O _a a_ a__b _1 a1 A1 v2 URL httpURL \
    Self None True False Option Some Ok Err Result Vec String Box Default Clone Copy Debug Send Sync Sized Future From Into Iterator \
    Error Exception ValueError TypeError Any Optional Union Literal Final Callable Enum Generic Protocol List Dict TypeAlias \
    Object Array Map Set Promise Record Partial Symbol Date Number Boolean BigInt Function Uint8Array AbortSignal JSON Readonly \
    Client AsyncClient Connection Call Operation Answer Json Invalid Context Stream Event Export Grant Fault Reply Options T E S";

pub(super) const PROTOCOLS: &str = "\
    match class func delete json errors context client asyncio runtime http Camel_Case x2 async os typing time import test main \
    fmt iter sync types self_ a__b function go package core";

pub(super) const DOCS: [&str; 24] = [
    "Plain.",
    "*/ /* */",
    r#"""" ''' " \"#,
    r#"ends with a quote""#,
    r"\N{x} \x \u12 C:\users",
    "`unclosed ${code} {braces} {{}} %d %s",
    "```\n/// let x: u8 = \"no\";\n/// ```",
    "```rust\n/// unclosed",
    "    indented like code",
    "<script>alert(1)</script> <T> </b>",
    "[link] [a](b) [`Gone`] [x]: y",
    "https://example.com/bare_url",
    "- item\n/// lazy line\n///   1. deeper",
    "> quote\n/// lazy line",
    "# Heading\n///\n/// # Safety",
    "| a | b |\n/// |---|---|\n/// | 1 | 2 |",
    "@deprecated @param x @ts-ignore",
    "Deprecated: it is not.",
    "go:build ignore",
    "type: ignore # noqa: E501 coding: latin-1",
    "é世🦀 \u{a0}nbsp – “quotes”",
    "tab\there, and spaces after   ",
    "",
    "word word word word word word word word word word word word word word word word word word word word word word word word",
];

/// As a schema writes them, between quotes.
pub(super) const TEXTS: [&str; 18] = [
    "",
    "a b",
    "a-b",
    "a/b",
    "$ref",
    "0",
    "__proto__",
    "constructor",
    "é世🦀",
    r#"\""#,
    r"\\",
    "'",
    "`${x}`",
    "{} {0} %s",
    "*/",
    r"\n\t",
    r"\u{2028}\u{0}\u{202e}",
    "a,omitempty",
];
