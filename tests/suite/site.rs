//! The generated sites in a browser, and the grammar in an editor's engine.

use std::fs;
use std::process::Command;

use crate::clients::SCHEMAS;
use crate::support::process::{run, seamwire};
use crate::support::repository;

const HOSTILE: &str = r#"
/// <script>alert('injected')</script> <img src=x onerror="alert('injected')">
///
/// # <a id="injected"></a> injected
protocol hostile 1 { wire session }

/// [injected](javascript:alert(1)) ![injected](x.png) <iframe src="x"></iframe> </pre></main><style>*{color:red}</style>
///
/// ```call-Rust" onclick="alert(1)
/// </code></pre><script>alert('injected')</script>
/// ```
method call @name("<marquee>injected</marquee>") (
  /// </td></table><marquee onclick="alert(1)">injected | `<img src=x>`
  text: string = "</script><img src=x>```" @pattern("<img") @name("\"><img src=x>injected"),
) -> Mode public @deprecated("<img src=x> injected")

/// &lt;script&gt;alert('injected')&lt;/script&gt;
enum Mode { a @name("<script>alert('injected')</script>") }

/// <!-- injected --><script>alert('injected')</script>
export shown: u8 public @label("<img src=x>injected")
"#;

fn node(script: &str) -> Command {
    let mut command = Command::new("node");
    command.arg(repository().join("tests/node").join(script));
    command
}

#[test]
fn the_sites_can_be_searched_their_links_hold_and_docs_inject_nothing() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("hostile.seam"), HOSTILE).unwrap();
    for (schema, out) in [("seamwire:ldp", "ldp é"), ("hostile.seam", "hostile")] {
        run(seamwire(["gen", schema, "--lang", "html", "--out", out]).current_dir(&folder))
            .success();
    }
    // `cargo test --workspace` has built what `scripts/manual` runs.
    let manual = crate::support::process::host("examples").join("manual");
    run(Command::new(manual).arg(folder.path().join("manual")).current_dir(repository())).success();
    let sites = ["ldp é", "hostile", "manual"].map(|site| folder.path().join(site));
    assert_eq!(run(node("site.js").args(sites)).success(), "sound\n");
}

#[test]
fn the_textmate_grammar_reads_every_schema() {
    let schemas = SCHEMAS
        .iter()
        .chain(&["schema/ldp", "schema/session"])
        .map(|path| repository().join(format!("{path}.seam")));
    assert_eq!(run(node("grammar.js").args(schemas)).success(), "read\n");
}

#[test]
fn bash_completes_verbs_flags_and_values() {
    let complete = r#"source <("$0" completions bash); COMP_WORDS=(seamwire "$@"); COMP_CWORD=$#
        _seamwire seamwire "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[*]}""#;
    for (typed, offered) in [
        (&["mo"][..], "mock\n"),
        (&["diff", "--j"], "--json\n"),
        (&["gen", "--lang", "ht"], "html\n"),
    ] {
        let program = crate::support::process::program("seamwire");
        assert_eq!(
            run(Command::new("bash").args(["-c", complete]).arg(program).args(typed)).success(),
            offered
        );
    }
    for shell in ["zsh", "fish"] {
        assert!(run(&mut seamwire(["completions", shell])).success().contains("events-every"));
    }
}
