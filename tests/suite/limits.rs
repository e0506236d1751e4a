//! Input far past each limit is refused by name, with a cap on the process's memory and CPU time.

use std::fs;

use serde_json::json;

use crate::support::private_folder;
use crate::support::process::{Served, limited, run, seamwire};
use crate::support::raw::Raw;

/// 1 GiB of address space, and 20 seconds of an unoptimised build.
const CAPS: [&str; 2] = ["-v 1048576", "-t 20"];

fn many(count: usize, each: impl Fn(usize) -> String) -> String {
    (0..count).map(each).collect()
}

#[test]
fn the_compiler_refuses_a_schema() {
    let folder = private_folder();
    let wide = many(1000, |n| format!("f{n}: u8,\n"));
    let doubling = |next: &dyn Fn(usize) -> String| {
        many(30, |n| format!("struct S{n} {{ {} }}\n", next(n + 1))) + "struct S30 { z: u8 }"
    };
    let cases = [
        ("16 MiB", " ".repeat(64 << 20)),
        ("16 MiB", "import \"/dev/zero\"".to_owned()),
        ("256 files", "import \"0.seam\"".to_owned()),
        ("64", many(20_000, |n| format!("grant g{n}\n"))),
        (
            "500000",
            format!(
                "struct W {{ {wide} }}\n{}",
                many(20_000, |n| format!("struct S{n} {{ ...W }}\n"))
            ),
        ),
        ("128", format!("struct {} {{}}", "A".repeat(1 << 20))),
        ("1024", format!("struct A {{\n{} }}", many(50_000, |n| format!("f{n}: u8,\n")))),
        ("1024", format!("enum A {{\n{} }}", many(50_000, |n| format!("v{n},\n")))),
        ("1024", "type A = [u8; 4000000000]".to_owned()),
        ("1024", many(20_000, |n| format!("struct S{n} {{ next?: S{} }}\n", (n + 1) % 20_000))),
        ("32", format!("type A = {}", "list<".repeat(200_000))),
        ("32", format!("struct A {{ a: json = {} }}", "[".repeat(200_000))),
        ("32", many(20_000, |n| format!("struct S{n} {{ ...S{} }}\n", n + 1)) + "struct S20000 {}"),
        ("32", format!("type A = string @pattern(\"{}{}\")", "(".repeat(500), ")".repeat(500))),
        ("100 levels", many(20_000, |n| format!("type S{n} = S{}\n", n + 1)) + "type S20000 = u8"),
        ("4096", doubling(&|next| format!("a: S{next}, b: S{next}"))),
        ("4096", "type A = [[[[u8; 1024]; 1024]; 1024]; 1024]".to_owned()),
        ("1024", format!("type A = string @pattern(\"{}\")", "a".repeat(1 << 20))),
        ("1000", "type A = string @pattern(\"a{999999999}\")".to_owned()),
        ("pattern", "type A = string @pattern(\"((a{1000}){1000}){1000}\")".to_owned()),
        ("stopped after 100 errors", many(50_000, |n| format!("type A{n} = Nope{n}\n"))),
    ];
    for n in 0..1000 {
        fs::write(folder.path().join(format!("{n}.seam")), format!("import \"{}.seam\"", n + 1))
            .unwrap();
    }
    let talk = "protocol app 1 { wire messages { client: A, server: A } }\nunion A { X, Y }\n";
    let stages = format!("{talk}conversation X -> (X | Y)* then X {}", "then (X | Y) ".repeat(100));
    let cases =
        cases.map(|(limit, text)| (limit, format!("protocol app 1 {{ wire session }}\n{text}")));
    for (limit, text) in cases.into_iter().chain([("256", stages)]) {
        fs::write(folder.path().join("app.seam"), &text).unwrap();
        let ran = run(limited(&CAPS, &seamwire(["check", "app.seam"])).current_dir(folder.path()));
        let names_it = ran
            .stderr
            .lines()
            .any(|line| !line.contains(" | ") && line.replace(',', "").contains(limit));
        assert!(
            ran.status == Some(1) && names_it && ran.stderr.len() < 100_000,
            "{text:.90}\n{:?} {:.2000}",
            ran.status,
            ran.stderr
        );
    }
}

#[test]
fn the_command_refuses_endless_input() {
    let server = Served::counter("read,write");
    let endless =
        |command| run(limited(&CAPS, &command).stdin(fs::File::open("/dev/zero").unwrap()));
    endless(server.command("call", &["counter.add", "-"])).fails(2, "256 MiB");
    endless(seamwire(["fmt", "-"])).fails(1, "16 MiB");
    endless(server.command("call", &["counter.add", "--token-file", "/dev/zero"]))
        .fails(1, "token");
}

#[test]
fn the_server_refuses_a_line_and_serves_on() {
    let server = Served::limited_counter(&CAPS);
    let session = || Raw::connect(&server.socket, 1).greeted();
    let (mut bystander, endless) = (session(), vec![b' '; 64 << 20]);
    let says = |client: &mut Raw, limit: &str| {
        let detail = client.read()["error"]["detail"].to_string();
        assert!(detail.contains(limit), "{detail:.300}");
    };
    for (mut client, limit) in
        [(Raw::connect(&server.socket, 1), "`hello_bytes`"), (session(), "`line_bytes`")]
    {
        client.write(&endless);
        says(&mut client, limit);
    }
    let mut client = session();
    client.line(format!(
        r#"{{"v":1,"id":"1","method":"counter.add","params":{}"#,
        "[".repeat(1 << 20)
    ));
    says(&mut client, "32");
    let ids =
        [(); 100].map(|()| client.send("counter.climb", json!({ "steps": 1, "step_ms": 600_000 })));
    let replies = ids.map(|_| client.read()["error"]["code"].to_string());
    assert_eq!(replies.iter().position(|code| code.contains("capacity.busy")), Some(32));
    assert_eq!(bystander.result("counter.add", json!({}))["value"], "1");
}
