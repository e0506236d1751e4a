//! Users' projects, outside the checkout, through the real cargo.

use std::fs;
use std::path::{Path, PathBuf};

use crate::awkward;
use crate::manual::blocks;
use crate::support::process::{Ran, Served, cargo, python, run, seamwire};
use crate::support::repository;

struct Project {
    root: PathBuf,
    _folder: tempfile::TempDir,
}

/// One build folder for all the projects, so that their dependencies are compiled once.
fn target() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("projects")
}

impl Project {
    fn new(name: &str, arguments: &[&str]) -> Self {
        let folder = tempfile::Builder::new().prefix("a projéct ").tempdir().unwrap();
        run(seamwire(["new", name]).args(arguments).current_dir(folder.path())).success();
        let root = folder.path().join(name);
        // The versions that the workspace is tested with, which are on this machine already.
        fs::copy(repository().join("Cargo.lock"), root.join("Cargo.lock")).unwrap();
        Self { root, _folder: folder }
    }

    fn with_schema(name: &str, schema: &str) -> Self {
        Self::new(name, &["--schema", repository().join(schema).to_str().unwrap()])
    }

    fn cargo(&self, arguments: &[&str]) -> Ran {
        run(cargo(&self.root)
            .arg("--offline")
            .args(arguments)
            .env("CARGO_TARGET_DIR", target())
            .env("CARGO_PROFILE_DEV_DEBUG", "0"))
    }

    #[track_caller]
    fn is_clean(&self) {
        self.cargo(&["fmt", "--check"]).success();
        self.cargo(&["clippy", "--all-targets", "--offline", "--", "-D", "warnings"]).success();
    }

    fn write(&self, file: &str, text: &str) {
        let path = self.root.join(file);
        fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, text)).unwrap();
    }

    fn append(&self, file: &str, text: &str) {
        self.write(file, &(fs::read_to_string(self.root.join(file)).unwrap() + text));
    }

    fn serve(&self, variable: &str, grants: &str) -> Served {
        self.cargo(&["build"]).success();
        Served::start(
            &target().join("debug").join(self.root.file_name().unwrap()),
            variable,
            grants,
        )
    }
}

/// Runs each `$ seamwire …` line against `server`, and holds its output against the lines after it.
fn replay(transcript: &str, server: &Served) {
    for step in transcript.split("$ ").skip(1) {
        let (command, expected) = step.split_once('\n').unwrap();
        let (words, json) = command
            .split_once(" '")
            .map_or((command, None), |(words, json)| (words, json.strip_suffix('\'')));
        let words: Vec<_> = words.split(' ').chain(json).collect();
        if let ["seamwire", verb, "--socket", _, arguments @ ..] = &words[..] {
            let ran = run(&mut server.command(verb, arguments));
            assert_eq!(ran.stdout + &ran.stderr, expected, "{command}");
        }
    }
}

#[test]
fn the_readmes_transcript_is_true() {
    let readme = fs::read_to_string(repository().join("README.md")).unwrap();
    replay(&blocks(&readme, "console")[0], &Served::counter("read,write"));
}

#[test]
fn the_tutorial_works_step_by_step() {
    let tutorial = fs::read_to_string(repository().join("docs/tutorial.md")).unwrap();
    let [schema, code, transcripts] =
        ["seam", "rust", "console"].map(|language| blocks(&tutorial, language));
    let project = Project::new("notes", &[]);
    project.is_clean();
    assert!(project.cargo(&["test"]).success().contains("1 passed"));
    replay(&transcripts[0], &project.serve("NOTES_CONTROL", "read"));

    project.append("notes.seam", &schema[0]);
    project.cargo(&["build"]).fails(101, "not all trait items implemented, missing: `note_add`");
    project.write("src/lib.rs", &code[0]);
    let server = project.serve("NOTES_CONTROL", "read,write");
    replay(&transcripts[1], &server);
    project.write("examples/add.rs", &code[1]);
    assert_eq!(
        project.cargo(&["run", "--example", "add", server.socket.to_str().unwrap()]).success(),
        "2 notes\n"
    );

    project.append("notes.seam", "method note.drop(text: strng) requires wirte\n");
    let refused = project.cargo(&["build"]);
    ["--> notes.seam:", "did you mean `string`?", "did you mean `write`?"]
        .iter()
        .for_each(|words| refused.fails(101, words));
    assert!(!refused.stderr.contains("panicked"));
}

#[test]
fn a_server_is_embedded_and_scripted_as_the_page_says() {
    let page = fs::read_to_string(repository().join("docs/embedding.md")).unwrap();
    let [schema, code, script] = ["seam", "rust", "python"].map(|language| blocks(&page, language));
    let project = Project::new("worker", &[]);
    project.write("worker.seam", &schema[0]);
    project.write("build.rs", &code[0]);
    project.write("src/lib.rs", "");
    project.write("src/main.rs", &code[1]);
    project.cargo(&["build"]).success();
    let server = Served::at_argument(&target().join("debug/worker"));

    let generate = ["gen", "worker.seam", "--lang", "python", "--out", "client"];
    run(seamwire(generate).current_dir(&project.root)).success();
    let mut python = python(&project.root.join("client"));
    assert_eq!(
        run(python.args(["-c", &script[0]]).arg(&server.socket)).success(),
        "backup is done\n"
    );
}

#[test]
fn only_a_change_to_a_schema_or_its_imports_rebuilds() {
    let project = Project::with_schema("extended", "tests/schemas/probe_more.seam");
    let rebuilds = || {
        let built = project.cargo(&["build"]);
        built.success();
        built.stderr.contains("Compiling extended")
    };
    assert_eq!([rebuilds(), rebuilds()], [true, false]);
    project.append("README.md", "Unrelated.\n");
    assert!(!rebuilds());
    project.append("probe.seam", "struct Imported {}\n");
    assert_eq!([rebuilds(), rebuilds()], [true, false]);
    assert!(
        project
            .serve("PROBE_CONTROL", "more,write")
            .call(&["more.echo", r#"{"values": {}}"#])
            .success()
            .contains("flag")
    );
}

#[test]
fn a_project_from_an_awkward_schema_is_clean_and_serves_its_samples() {
    let calls = [
        ("names", "TYPE_CONTROL", "clone"),
        ("shapes", "SHAPES_CONTROL", "shapes.bounded"),
        ("bare", "BARE_CONTROL", "sys.ping"),
        ("prose", "PROSE_CONTROL", "sys.ping"),
    ];
    for (name, variable, method) in calls {
        let project = Project::with_schema(name, &format!("tests/schemas/{name}.seam"));
        project.is_clean();
        project.cargo(&["test", "--test", "serve"]).success();
        project.serve(variable, "read").call(&[method]).success();
    }
}

#[test]
fn a_project_on_another_wire_is_clean_and_serves() {
    for name in ["tests/schemas/talk", "schema/waos", "tests/schemas/calc", "schema/hyprune"] {
        let project =
            Project::with_schema(name.rsplit('/').next().unwrap(), &format!("{name}.seam"));
        project.is_clean();
        assert!(project.cargo(&["test", "--test", "serve"]).success().contains("1 passed"));
    }
}

#[test]
fn a_handler_can_send_only_the_declared_replies_in_their_order() {
    let project = Project::with_schema("order", "schema/waos.seam");
    let check = |body: &str| {
        let head = "seamwire::include_protocol!(\"waos\");
            use waos::{OutputStream::Stdout, RunEnd::Stopped, RunResponder};
            pub async fn run(mut reply: RunResponder) -> std::io::Result<seamwire::messages::Done> {
                let _ = &mut reply;";
        project.write("src/lib.rs", &format!("{head} {body} }}"));
        project.cargo(&["check", "--lib"])
    };
    let (start, output) =
        ("let mut reply = reply.started().await?;", "reply.output(Stdout, vec![]).await?;");
    let end = "reply.ended(Stopped).await";
    check(&format!("{start} {output} {output} {end}")).success();
    check(&format!("{output} {start} {end}"))
        .fails(101, "no method named `output` found for struct `RunResponder`");
    check(&format!("{start} {start} {end}")).fails(101, "no method named `started`");
    check(&format!("{start} let done = {end}; {output} done")).fails(101, "moved value: `reply`");
    check(&format!("{start} {output} Ok(reply.into())")).fails(101, "From<RunAfterStarted>");
    check("reply.opened().await").fails(101, "no method named `opened`");

    let manifest = fs::read_to_string(project.root.join("Cargo.toml")).unwrap();
    project.write("Cargo.toml", &manifest.replace("\"messages\"", ""));
    check("todo!()").fails(101, "add `features = [\"messages\"]`");
}

#[test]
fn the_guide_to_each_other_wire_works() {
    for (wire, name) in [("messages", "builder"), ("jsonrpc", "lamp")] {
        let guide = fs::read_to_string(repository().join(format!("docs/{wire}-wire.md"))).unwrap();
        let folder = tempfile::tempdir().unwrap();
        let schema = folder.path().join(format!("{name}.seam"));
        fs::write(&schema, &blocks(&guide, "seam")[0]).unwrap();
        let project = Project::new(name, &["--schema", schema.to_str().unwrap()]);
        let manifest = fs::read_to_string(project.root.join("Cargo.toml")).unwrap();
        let tokio =
            "[dependencies]\ntokio = { version = \"1\", features = [\"macros\", \"rt\"] }\n";
        project.write("Cargo.toml", &manifest.replace("[dependencies]\n", tokio));
        project.write("src/main.rs", &blocks(&guide, "rust").concat());
        let ran = project.cargo(&["run", folder.path().join("a.sock").to_str().unwrap()]);
        assert_eq!(ran.success(), blocks(&guide, "text")[0]);
    }
}

#[test]
fn committed_code_is_clean_as_a_private_module_of_an_older_edition() {
    let project = Project::new("committed", &[]);
    let manifest = fs::read_to_string(project.root.join("Cargo.toml")).unwrap();
    project.write("Cargo.toml", &manifest.replace("edition = \"2024\"", "edition = \"2021\""));
    for name in ["names", "recursion", "prose", "shapes", "probe_more"] {
        let schema = repository().join(format!("tests/schemas/{name}.seam"));
        run(seamwire(["gen", schema.to_str().unwrap(), "--lang", "rust", "--out", "src"])
            .current_dir(&project.root))
        .success();
    }
    project.write("src/main.rs", "mod probe;\nmod probe_more;\nmod prose;\nmod recursion;\nmod shapes;\nmod type_;\n\nfn main() {}\n");
    project.is_clean();
}

#[test]
fn random_schemas_give_clean_rust_and_sample_servers() {
    let (project, mut modules, mut builds) =
        (Project::new("random", &[]), String::new(), String::new());
    let manifest = fs::read_to_string(project.root.join("Cargo.toml")).unwrap();
    let features = "seamwire = { features = [\"jsonrpc\", \"messages\"],";
    project.write("Cargo.toml", &manifest.replace("seamwire = {", features));
    for (name, schema) in awkward::schemas() {
        project.write(&format!("{name}.seam"), &schema[schema.own_layer()].source);
        project.write(&format!("src/{name}.rs"), &seamwire_codegen::sample_server(&schema));
        modules += &format!("pub mod {name};\n");
        builds += &format!("seamwire_codegen::build(\"{name}.seam\");\n");
    }
    project.write("src/lib.rs", &modules);
    project.write("build.rs", &format!("fn main() {{\n{builds}}}\n"));
    project.cargo(&["clippy", "--lib", "--offline", "--", "-D", "warnings"]).success();
}
