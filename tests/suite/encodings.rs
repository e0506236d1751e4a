//! The preface and the binary frames, byte by byte. What they share with JSON is in `clients`.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::net::UnixStream;

use seamwire::{Connector, Encoding, Json, Wait};
use seamwire_tests::probe::{CONTRACT_DIGEST, ProbeClient, Values};
use serde_json::{Value, json};

use crate::support::PATIENCE;
use crate::support::probe::Probe;
use crate::support::raw::code;

const RESULT: u32 = 1;
const ERROR: u32 = 2;

/// A client of postcard frames, or of protobuf bodies in protobuf frames. Its hello is JSON, and so are its errors.
struct Framed {
    stream: BufReader<UnixStream>,
    is_postcard: bool,
    next_id: u8,
}

/// Sends a preface, and gives the line that answers it.
fn preface(probe: &Probe, words: &str) -> (Framed, String) {
    let mut stream = BufReader::new(UnixStream::connect(&probe.socket).unwrap());
    stream.get_ref().set_read_timeout(Some(PATIENCE)).unwrap();
    writeln!(stream.get_mut(), "seamwire/{words}").unwrap();
    let mut answer = String::new();
    stream.read_line(&mut answer).unwrap();
    (Framed { stream, is_postcard: words.contains("postcard"), next_id: 1 }, answer)
}

fn greeted(probe: &Probe, encoding: &str) -> (Framed, Value) {
    let (mut client, answer) = preface(probe, &format!("1 {encoding} 3 {CONTRACT_DIGEST}"));
    assert_eq!(answer, format!("seamwire/1 {encoding}\n"));
    let (kind, welcome) = client.hello(probe, json!({ "create_session": true }));
    assert_eq!(kind, RESULT);
    (client, welcome)
}

/// A length-delimited protobuf field.
fn field(number: u8, bytes: &[u8]) -> Vec<u8> {
    // Postcard has the same varints.
    [vec![number << 3 | 2], postcard::to_stdvec(bytes).unwrap()].concat()
}

impl Framed {
    fn hello(&mut self, probe: &Probe, mut params: Value) -> (u32, Value) {
        params["token"] = probe.connect().token.into();
        let (kind, body) = self.send(1, "sys.hello", true, params.to_string().as_bytes());
        (kind, serde_json::from_slice(&body).unwrap())
    }

    fn exchange(&mut self, frame: &[u8]) -> (u32, Vec<u8>) {
        self.stream
            .get_mut()
            .write_all(&[&(frame.len() as u32).to_le_bytes(), frame].concat())
            .unwrap();
        self.read()
    }

    fn read(&mut self) -> (u32, Vec<u8>) {
        let mut count = [0; 4];
        self.stream.read_exact(&mut count).unwrap();
        let mut frame = vec![0; u32::from_le_bytes(count) as usize];
        self.stream.read_exact(&mut frame).unwrap();
        if self.is_postcard {
            let (kind, .., body): (u32, u64, &str, u64, &str, bool, Vec<u8>) =
                postcard::from_bytes(&frame).unwrap();
            return (kind, body);
        }
        let (mut kind, mut rest) = (0, &frame[..]);
        while let [key, more @ ..] = rest {
            let number: u32;
            (number, rest) = postcard::take_from_bytes(more).unwrap();
            match key >> 3 {
                1 => kind = number,
                7 => break,
                _ => {}
            }
        }
        (kind, rest.to_vec())
    }

    fn send(&mut self, id: u8, method: &str, is_json: bool, body: &[u8]) -> (u32, Vec<u8>) {
        self.exchange(&match self.is_postcard {
            true => postcard::to_stdvec(&(0_u32, u64::from(id), method, 0_u64, "", is_json, body))
                .unwrap(),
            false => [
                vec![2 << 3, id, 6 << 3, is_json.into()],
                field(3, method.as_bytes()),
                field(7, body),
            ]
            .concat(),
        })
    }

    fn call(&mut self, method: &str, body: &[u8]) -> (u32, Vec<u8>) {
        self.next_id += 1;
        self.send(self.next_id - 1, method, false, body)
    }

    fn is_closed(&mut self) -> bool {
        self.stream.fill_buf().map_or(true, <[u8]>::is_empty)
    }
}

#[track_caller]
fn assert_error((kind, body): (u32, Vec<u8>), code: &str, saying: &str) {
    let body = String::from_utf8_lossy(&body);
    assert!(kind == ERROR && body.contains(code) && body.contains(saying), "{body}");
}

#[test]
fn a_preface_that_does_not_fit_is_refused_in_a_line_that_says_why() {
    let probe = Probe::start();
    for (words, error, saying) in [
        ("1 postcard 3 sha256:00", "protocol.version_mismatch", "another version of the schema"),
        ("1 protobuf 4", "protocol.version_mismatch", "3"),
        ("1 cbor 3", "protocol.malformed", "use JSON or postcard or protobuf"),
        ("2 postcard 3", "protocol.malformed", "seamwire/1 ENCODING VERSION"),
        ("1 postcard", "protocol.malformed", "seamwire/1 ENCODING VERSION"),
    ] {
        let (mut client, answer) = preface(&probe, words);
        assert!(
            code(&serde_json::from_str(&answer).unwrap()) == error && answer.contains(saying),
            "{answer}"
        );
        assert!(client.is_closed());
    }
}

#[test]
fn postcard_is_never_read_without_the_digest_nor_for_a_built_in() {
    let probe = Probe::start();
    let (mut client, _) = preface(&probe, "1 postcard 3");
    client.hello(&probe, json!({ "create_session": true }));
    assert_error(client.call("probe.bump", &[]), "protocol.invalid_params", "digest");
    assert_eq!(client.send(2, "probe.bump", true, b""), (RESULT, br#"{"count":"1"}"#.to_vec()));
    assert_error(
        greeted(&probe, "postcard").0.call("sys.ping", &[]),
        "protocol.invalid_params",
        "is_json",
    );
}

#[test]
fn a_bad_frame_uses_no_id_and_one_too_large_closes_the_connection() {
    let probe = Probe::start();
    for encoding in ["postcard", "protobuf"] {
        let (mut client, _) = greeted(&probe, encoding);
        for frame in [&[][..], &[0xff; 20], &[9, 1, 0]] {
            assert_error(client.exchange(frame), "protocol.malformed", "the frame is malformed");
        }
        assert_error(
            client.send(1, "probe.echo", true, br#"{"flag":1,"flag":1}"#),
            "protocol.malformed",
            "flag",
        );
        assert_eq!(client.call("probe.bump", &[]).0, RESULT);
        client.stream.get_mut().write_all(&u32::MAX.to_le_bytes()).unwrap();
        assert_error(client.read(), "protocol.line_limit", "");
        assert!(client.is_closed());
    }
}

#[test]
fn binary_parameters_are_held_to_the_schema() {
    let probe = Probe::start();
    let deep = "[".repeat(40) + &"]".repeat(40);
    let (mut client, _) = greeted(&probe, "protobuf");
    for (method, body, saying) in [
        ("probe.text", vec![], "chars"),
        ("probe.text", vec![8, 1, 8, 1], "twice"),
        ("probe.text", vec![8, 1, 16, 1], "no field numbered 2"),
        ("probe.text", vec![8, 0x80, 0x80, 0x80, 0x80, 0x10], "does not fit u32"),
        ("probe.text", field(1, b"1"), "another wire type"),
        ("probe.text", vec![8], "cut short"),
        ("probe.echo", field(2, &field(1, &[0xff])), "UTF-8"),
        ("probe.echo", field(6, b"far too long"), "password"),
        ("probe.echo", field(5, deep.as_bytes()), "deep"),
        ("probe.echo", field(5, b"{"), "any"),
    ] {
        assert_error(client.call(method, &body), "protocol.invalid_params", saying);
    }
    let (mut client, _) = greeted(&probe, "postcard");
    let values = |any: Option<&str>, password: Option<&str>| {
        postcard::to_stdvec(&([0_u8; 3], true, any, password)).unwrap()
    };
    assert_eq!(client.call("probe.echo", &values(Some("[1]"), Some("fits"))).0, RESULT);
    for (method, body, saying) in [
        ("probe.text", vec![], ""),
        ("probe.text", vec![1, 1], ""),
        ("probe.echo", values(None, Some("far too long")), "password"),
        ("probe.echo", values(Some(&deep), None), "deep"),
    ] {
        assert_error(client.call(method, &body), "protocol.invalid_params", saying);
    }
}

#[test]
fn a_session_keeps_its_ledger_and_its_encoding() {
    let probe = Probe::start();
    let (mut client, welcome) = greeted(&probe, "postcard");
    let first = client.call("probe.bump", &[]);
    let keys = ["instance_id", "session_id", "resume_credential"];
    let resume = json!({ "resume": Value::from_iter(keys.map(|key| (key, welcome[key].clone()))) });
    let refused = probe.connect().hello(resume.clone());
    assert!(
        refused["error"]["detail"].as_str().unwrap().contains("resume it with that"),
        "{refused}"
    );

    let (mut client, _) = preface(&probe, &format!("1 postcard 3 {CONTRACT_DIGEST}"));
    assert_eq!(client.hello(&probe, resume).0, RESULT);
    assert_eq!(
        (client.send(1, "probe.bump", false, &[]), first),
        ((RESULT, vec![1]), (RESULT, vec![1]))
    );
    assert_error(client.send(1, "probe.bump", true, b"{}"), "request.conflict", "");
}

#[test]
fn a_binary_client_can_still_call_by_name() {
    let probe = Probe::start();
    for encoding in [Encoding::Postcard, Encoding::Protobuf] {
        let client: ProbeClient =
            Connector::new(&probe.socket).encoding(encoding).connect_blocking().unwrap();
        let any = Some(Json::new(&json!({ "a": [1, null] })).unwrap());
        let values = Values { any, ..Values::default() };
        assert_eq!(client.probe_echo(values.clone()).wait().unwrap(), values);
        let by_name = seamwire::TypedClient::connection(&client)
            .call_json("probe.echo", &Json::new(&values).unwrap());
        assert_eq!(by_name.wait().unwrap().to::<Values>().unwrap(), values);
    }
}
