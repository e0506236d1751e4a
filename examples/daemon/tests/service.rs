//! The daemon as a system would run it.

use std::fs::{self, Permissions};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use jobs::*;
use rustix::process::{Gid, Pid, Signal, Uid, geteuid, kill_process};
use rustix::thread::{set_thread_groups, set_thread_res_gid, set_thread_res_uid};
use seamwire::session::{OpCancelParams, SessionClient};
use seamwire::{CallError, Connector, TypedClient, connect};
use tempfile::TempDir;

seamwire::include_protocol!("jobs");

const JOBD: &str = env!("CARGO_BIN_EXE_jobd");

/// It is killed when this is dropped.
struct Daemon(Child);

impl Daemon {
    /// Both it and `systemd-socket-activate` print a line once the socket is there.
    fn of(command: &mut Command) -> Self {
        let (mut child, mut line) =
            (command.stderr(Stdio::piped()).spawn().unwrap(), String::new());
        BufReader::new(child.stderr.as_mut().unwrap()).read_line(&mut line).unwrap();
        assert!(line.contains("control.sock") && !line.contains("Error"), "{line}");
        Self(child)
    }

    fn at(socket: &Path, flags: &[&str]) -> Self {
        Self::of(Command::new(JOBD).arg("--socket").arg(socket).args(flags))
    }

    fn signal(&mut self, signal: Signal) -> bool {
        kill_process(Pid::from_child(&self.0), signal).unwrap();
        self.0.wait().unwrap().success()
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        drop((self.0.kill(), self.0.wait()));
    }
}

fn place() -> (TempDir, PathBuf) {
    let folder =
        tempfile::Builder::new().permissions(Permissions::from_mode(0o755)).tempdir().unwrap();
    let socket = folder.path().join("control.sock");
    (folder, socket)
}

async fn start(client: &JobsClient, script: &str) -> u32 {
    client
        .job_start(JobStartParams { command: ["sh", "-c", script].map(str::to_owned).into() })
        .await
        .unwrap()
        .id
}

async fn output(client: &JobsClient, id: u32) -> (String, State) {
    let (mut tail, mut text) = (client.job_tail(JobTailParams { id }), String::new());
    while let Some(piece) = tail.next().await {
        text += &match piece {
            Output::Text(text) => text,
            Output::Bytes(bytes) => format!("{bytes:?}"),
        };
    }
    (text, tail.await.unwrap().state)
}

#[tokio::test]
async fn systemd_starts_it_at_the_first_connection() {
    let (_folder, socket) = place();
    let mut daemon =
        Daemon::of(Command::new("systemd-socket-activate").arg("--listen").arg(&socket).arg(JOBD));
    let client: JobsClient = connect(&socket).await.unwrap();
    let id =
        start(&client, "echo ready; test -e /dev/fd/3 || echo and has no socket >&2; exit 3").await;
    assert_eq!(
        output(&client, id).await,
        ("ready\nand has no socket\n".to_owned(), State::Exited(3))
    );

    let list = r#"echo '{"v":1,"id":"1","method":"job.list"}' | socat -t 60 - "UNIX-CONNECT:$0""#;
    let listed = Command::new("sh").args(["-c", list]).arg(&socket).output().unwrap();
    assert!(
        String::from_utf8_lossy(&listed.stdout).contains(r#""state":{"exited":3}"#),
        "{listed:?}"
    );
    assert!(daemon.signal(Signal::TERM) && socket.exists());
}

#[tokio::test]
async fn it_restarts_at_its_path_after_sigkill_and_never_over_a_live_one() {
    let (folder, socket) = place();
    let token = || fs::read(socket.with_added_extension("token")).unwrap();
    let (mut first, first_token) = (Daemon::at(&socket, &[]), token());
    let second = Command::new(JOBD).arg("--socket").arg(&socket).output().unwrap();
    assert!(
        String::from_utf8_lossy(&second.stderr).contains("another server is listening")
            && token() == first_token
    );

    let client: JobsClient = connect(&socket).await.unwrap();
    first.signal(Signal::KILL);
    let mut third = Daemon::at(&socket, &[]);
    assert!(
        client.job_list().await.unwrap_err().to_string().contains("instance.changed")
            && token() != first_token
    );
    assert_eq!(connect::<JobsClient>(&socket).await.unwrap().job_list().await.unwrap(), []);
    assert!(third.signal(Signal::TERM));
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[tokio::test]
async fn a_job_has_a_session_of_its_own_and_leaves_nothing_running() {
    let (folder, socket) = place();
    let (_daemon, lock) = (Daemon::at(&socket, &[]), folder.path().join("lock"));
    let client: JobsClient = connect(&socket).await.unwrap();
    let script = format!(
        "exec 9>{}; flock 9; sleep 600 >/dev/null 2>&1 & [ $(cut -d' ' -f6 /proc/$$/stat) = $$ ]",
        lock.display()
    );
    assert_eq!(output(&client, start(&client, &script).await).await.1, State::Exited(0));
    let is_free = Command::new("flock").args(["--wait", "60"]).arg(lock).arg("true").status();
    assert!(is_free.unwrap().success());
}

#[tokio::test]
async fn a_user_has_so_many_jobs_and_the_oldest_ended_one_gives_way() {
    let (_folder, socket) = place();
    let mut daemon = Daemon::at(&socket, &[]);
    let client: JobsClient = connect(&socket).await.unwrap();
    let job_start = |program: &str| {
        client.job_start(JobStartParams { command: vec![program.to_owned(), "600".to_owned()] })
    };
    assert!(
        job_start("no-such").await.unwrap_err().to_string().starts_with("job.unstartable: no-such")
    );
    assert!(
        job_start(&"x".repeat(4096))
            .await
            .unwrap_err()
            .to_string()
            .contains("put a longer one in a script")
    );
    assert_eq!(output(&client, start(&client, r"printf '\377a'").await).await.0, "[255, 97]");
    for _ in 0..16 {
        job_start("sleep").await.unwrap();
    }
    assert!(matches!(
        job_start("sleep").await,
        Err(CallError::Thrown { error: JobStartError::JobTooMany, .. })
    ));
    assert_eq!(client.job_list().await.unwrap()[0].id, 2);
    assert_eq!(
        client.connection().follow(exports::JOBS_RUNNING).next().await.unwrap().unwrap().value,
        16
    );
    assert!(daemon.signal(Signal::TERM));
}

/// Linux gives each thread its own user, and tells a server that of the thread that connects.
fn as_user(socket: &Path, uid: u32, gid: u32) -> Connector {
    let socket = socket.to_owned();
    Connector::dial(move || {
        let (socket, uid, gid) = (socket.clone(), Uid::from_raw(uid), Gid::from_raw(gid));
        let connect = move || {
            set_thread_groups(&[])?;
            set_thread_res_gid(gid, gid, gid)?;
            set_thread_res_uid(uid, uid, uid)?;
            let stream = UnixStream::connect(socket)?;
            stream.set_nonblocking(true).map(|()| stream)
        };
        std::future::ready(
            std::thread::spawn(connect).join().unwrap().and_then(tokio::net::UnixStream::from_std),
        )
    })
}

#[tokio::test]
async fn real_users_get_their_own_grants_and_cannot_touch_each_others_work() {
    if !geteuid().is_root() {
        return eprintln!(
            "not run: only root can connect as other users; tests/suite/policy.rs has the same in memory"
        );
    }
    let (_folder, socket) = place();
    let _daemon = Daemon::at(&socket, &["--group", "60000", "--admin", "60003"]);
    let user = |uid| as_user(&socket, uid, 60000);
    let client = async |uid| user(uid).connect::<JobsClient>().await.unwrap();
    let (owner, other, admin) = (client(60001).await, client(60002).await, client(60003).await);
    let grants = |client: &JobsClient| client.connection().welcome().grants.join(",");
    assert_eq!([grants(&owner), grants(&admin)], ["read,run", "read,run,admin"]);
    assert!(
        as_user(&socket, 60001, 60001)
            .open()
            .await
            .unwrap_err()
            .to_string()
            .contains("Permission denied")
    );

    let mut others_events = other.connection().watch::<JobChangedEvent>().await.unwrap();
    let id = start(&owner, "echo $(id -u) $(id -G); exec sleep 600").await;
    let mut tail = owner.job_tail(JobTailParams { id });
    assert_eq!(tail.next().await, Some(Output::Text("60001 60000\n".to_owned())));

    let resumed = user(60002).resume(owner.connection().credentials().unwrap()).open().await;
    assert!(resumed.unwrap_err().to_string().starts_with("session.expired"));
    let cancel = other
        .connection()
        .client::<SessionClient>()
        .op_cancel(OpCancelParams { operation_id: tail.id().unwrap() });
    assert!(cancel.await.unwrap_err().to_string().starts_with("session.fenced"));
    assert_eq!(other.job_stop(JobStopParams { id }).await.unwrap_err().to_string(), "job.unknown");
    assert_eq!(other.job_tail(JobTailParams { id }).await.unwrap_err().to_string(), "job.unknown");
    assert_eq!(
        [other.job_list().await.unwrap().len(), admin.job_list().await.unwrap().len()],
        [0, 1]
    );

    admin.job_stop(JobStopParams { id }).await.unwrap();
    assert_eq!(tail.await.unwrap().state, State::Signalled(15));
    let own = start(&other, "true").await;
    assert_eq!(others_events.next().await.unwrap().unwrap().job.id, own);
}

/// `TAIL_MIB=1024 cargo test --release -p jobd tailing -- --nocapture` runs it at full size.
#[tokio::test]
async fn tailing_to_a_slow_reader_takes_no_memory_and_holds_up_no_other_call() {
    let bytes = std::env::var("TAIL_MIB").map_or(48, |mib| mib.parse::<usize>().unwrap()) << 20;
    let (_folder, socket) = place();
    let daemon = Daemon::at(&socket, &[]);
    let client: JobsClient = connect(&socket).await.unwrap();
    let id = start(&client, &format!("yes 'a line of output' | head -c {bytes}")).await;
    let (mut tail, mut received) = (client.job_tail(JobTailParams { id }), 0);
    // It reads nothing until the job has ended, and after that makes a call for every piece.
    while client.job_list().await.unwrap()[0].state == State::Running {}
    while let Some(Output::Text(text)) = tail.next().await {
        received += text.len();
        assert_eq!(client.job_list().await.unwrap().len(), 1);
    }
    assert_eq!((received, tail.await.unwrap().state), (bytes, State::Exited(0)));
    let status = fs::read_to_string(format!("/proc/{}/status", daemon.0.id())).unwrap();
    let peak = status
        .lines()
        .find_map(|line| {
            line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB")?.parse::<usize>().ok()
        })
        .unwrap();
    println!("the daemon's peak was {peak} KiB");
    assert!(peak < 32 << 10, "{peak} KiB");
}
