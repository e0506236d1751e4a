//! The socket at a fixed path.

use std::fs;
use std::io::ErrorKind::{
    AddrInUse, AlreadyExists, InvalidInput, NotFound, PermissionDenied, TimedOut, UnexpectedEof,
};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::net::UnixDatagram;
use std::path::Path;
use std::sync::Barrier;

use seamwire::Endpoint;
use seamwire::messages::{Listening, Server, Service, connect};
use seamwire_tests::talk::{Ask, CountReply, TailReply, TalkClient, Tell};
use tokio::sync::oneshot;
use tokio::time::Instant;

use super::{assert_fails, server};
use crate::support::private_folder;

fn listen(server: Server<impl Service>, socket: impl AsRef<Path>) -> std::io::Result<Listening> {
    Ok(server.listen(&Endpoint::fixed(socket.as_ref()))?)
}

async fn client(socket: &Path) -> TalkClient {
    connect(socket).await.unwrap().into()
}

async fn assert_serves(socket: &Path) {
    let mut replies = client(socket).await.count(0).await.unwrap();
    assert_eq!(replies.next().await.unwrap(), Some(CountReply::Done));
}

/// A socket's file that nothing listens at, even in a child that another test is just forking.
fn leave_dead_socket(socket: &Path) {
    let elsewhere = socket.with_extension("bound");
    drop(UnixDatagram::bind(&elsewhere).unwrap());
    crate::support::eventually(|| UnixDatagram::unbound().unwrap().connect(&elsewhere).is_err());
    fs::rename(elsewhere, socket).unwrap();
}

#[test]
fn a_folder_that_anyone_can_write_to_or_that_stays_locked_is_refused() {
    let folder = private_folder();
    let listen_in = |mode| {
        fs::set_permissions(folder.path(), fs::Permissions::from_mode(mode)).unwrap();
        listen(server(), folder.path().join("talk.sock"))
    };
    assert_fails(listen_in(0o777), PermissionDenied, "anyone can write to its folder");
    assert!(listen_in(0o1777).is_ok() && listen_in(0o755).is_ok());
    // Anyone can lock a folder that they can read.
    let held = fs::File::open(folder.path()).unwrap();
    held.lock().unwrap();
    assert!(listen_in(0o755).is_ok());
    let lock = fs::File::create(folder.path().join("talk.sock.lock")).unwrap();
    lock.lock_shared().unwrap();
    assert_fails(listen_in(0o700), TimedOut, "talk.sock.lock locked");
}

#[tokio::test]
async fn the_socket_is_private_and_goes_with_its_server() {
    let folder = private_folder();
    let socket = folder.path().join("a/b/talk.sock");
    let running = listen(server(), &socket).unwrap().spawn().unwrap();
    let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    assert_eq!(socket.ancestors().take(3).map(mode).collect::<Vec<_>>(), [0o600, 0o700, 0o700]);

    assert_fails(listen(server(), &socket), AddrInUse, "another server is listening");
    assert_serves(&socket).await;
    drop(running);
    assert_fails(connect::<Ask, Tell>(&socket).await, NotFound, "talk.sock");
    assert_eq!(fs::read_dir(socket.parent().unwrap()).unwrap().count(), 0);
}

#[tokio::test]
async fn of_servers_that_find_a_dead_socket_at_once_exactly_one_listens() {
    for _ in 0..50 {
        let (folder, start) = (private_folder(), Barrier::new(6));
        let socket = folder.path().join("talk.sock");
        leave_dead_socket(&socket);
        let race = || {
            start.wait();
            listen(server(), &socket)
        };
        let (mut won, lost): (Vec<_>, Vec<_>) = std::thread::scope(|scope| {
            let threads = [(); 6].map(|()| scope.spawn(race));
            threads.into_iter().map(|thread| thread.join().unwrap()).partition(Result::is_ok)
        });
        assert_eq!(won.len(), 1);
        lost.into_iter().for_each(|lost| assert_fails(lost, AddrInUse, "another server"));
        let _running = won.remove(0).unwrap().spawn().unwrap();
        assert_serves(&socket).await;
    }
}

#[test]
fn only_a_socket_is_ever_replaced() {
    let folder = private_folder();
    let [file, link, dead] = ["file", "link", "dead"].map(|name| folder.path().join(name));
    leave_dead_socket(&dead);
    fs::write(&file, "mine").and(symlink(dead, &link)).unwrap();
    assert_fails(listen(server(), &file), AlreadyExists, "is not a socket");
    assert_fails(listen(server(), &link), AlreadyExists, "is not a socket");
    assert!(fs::read(file).unwrap() == b"mine" && link.is_symlink());
    assert_fails(listen(server(), folder.path().join("x".repeat(200))), InvalidInput, "bytes");
    assert_fails(listen(server().limit("conections", 1), &link), InvalidInput, "`connections`");
}

#[tokio::test]
async fn a_full_server_and_a_panic_cost_one_connection_each() {
    let folder = private_folder();
    let socket = folder.path().join("talk.sock");
    let _running = listen(server().limit("connections", 2), &socket).unwrap().spawn().unwrap();
    let first = client(&socket).await;
    let broken = client(&socket).await;
    connect::<Ask, Tell>(&socket).await.unwrap_err();
    assert_fails(broken.clone(Vec::new()).await, UnexpectedEof, "before its last reply");
    assert_eq!(first.count(0).await.unwrap().next().await.unwrap(), Some(CountReply::Done));
}

#[tokio::test]
async fn a_server_that_stops_tells_its_handlers_and_waits_shutdown_seconds() {
    let (folder, (stop, stopped)) = (private_folder(), oneshot::channel::<()>());
    let socket = folder.path().join("talk.sock");
    let serving = tokio::spawn(listen(server(), &socket).unwrap().serve(stopped));
    let mut tail = client(&socket).await.tail().await.unwrap();
    let mut endless = client(&socket).await.type_(String::new(), 1, true).await.unwrap();
    tokio::try_join!(tail.next(), endless.next()).unwrap();

    tokio::time::pause();
    let began = Instant::now();
    drop(stop);
    serving.await.unwrap().unwrap();
    assert_eq!(began.elapsed().as_secs(), 2);
    assert_eq!(tail.next().await.unwrap(), Some(TailReply::Line("stopping".to_owned())));
    assert_eq!((tail.next().await.unwrap(), endless.next().await.unwrap()), (None, None));
}
