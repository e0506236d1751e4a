//! Who is calling, and the host's policy on what they may do.

use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// The process at the other end of a socket, as the system saw it when it connected.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Credentials {
    /// Its effective user.
    pub uid: u32,
    /// Its effective group. Its other groups are not told.
    pub gid: u32,
    /// For logs only, since the number may be another process's by now.
    pub pid: Option<u32>,
}

impl Credentials {
    /// For a host that brings its own streams and knows who is behind them, and for tests of a policy.
    pub fn new(uid: u32, gid: u32) -> Self {
        Self { uid, gid, pid: None }
    }
}

/// What a policy is asked about.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Applicant<'a> {
    /// `None` on a stream that has none, such as a pipe.
    pub credentials: Option<Credentials>,
    /// It gave the token that this server wrote beside its socket.
    pub has_launcher_token: bool,
    pub(crate) token: &'a str,
}

impl Applicant<'_> {
    /// The token in its hello, if there is one. To compare it, use [`has_token`](Self::has_token).
    pub fn token(&self) -> Option<&str> {
        Some(self.token).filter(|token| !token.is_empty())
    }

    /// Whether it gave this token, in constant time. An empty one never matches.
    pub fn has_token(&self, token: &str) -> bool {
        self.token().is_some_and(|given| is_same_secret(given, token))
    }
}

impl fmt::Debug for Applicant<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Applicant").field("credentials", &self.credentials).finish_non_exhaustive()
    }
}

pub(crate) fn is_same_secret(given: &str, known: &str) -> bool {
    subtle::ConstantTimeEq::ct_eq(given.as_bytes(), known.as_bytes()).into()
}

/// A policy's yes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Permit {
    pub(crate) grants: Vec<String>,
    name: Option<String>,
}

impl Permit {
    /// With these grants. One that the schema lacks refuses the peer.
    pub fn new(grants: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { grants: grants.into_iter().map(Into::into).collect(), name: None }
    }

    /// Tells apart peers of one user, such as the holders of two tokens. Each name has limits of its own,
    /// and cannot resume another's sessions.
    #[must_use]
    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    pub(crate) fn identity(&self, credentials: Option<Credentials>) -> Identity {
        Identity { credentials, name: self.name.clone() }
    }
}

/// Who is calling. Two connections are of one peer if their users and their names are the same.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Identity {
    /// `None` on a stream that has none, such as a pipe.
    pub credentials: Option<Credentials>,
    /// What the policy [named](Permit::named) it.
    pub name: Option<String>,
}

impl Identity {
    /// Its user, if the stream tells.
    pub fn uid(&self) -> Option<u32> {
        self.credentials.map(|credentials| credentials.uid)
    }

    pub(crate) fn is_same_peer(&self, other: &Self) -> bool {
        (self.uid(), &self.name) == (other.uid(), &other.name)
    }

    /// What its limits are counted under. Two peers that collided would only share those.
    pub(crate) fn account(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        (self.uid(), &self.name).hash(&mut hasher);
        hasher.finish()
    }
}

type Decide = dyn Fn(&Applicant<'_>) -> Option<Permit> + Send + Sync;

pub(crate) struct Policy(pub(crate) Box<Decide>);

impl Policy {
    /// A panic is a no.
    pub(crate) fn decide(&self, applicant: &Applicant<'_>) -> Option<Permit> {
        let permit = catch_unwind(AssertUnwindSafe(|| self.0(applicant))).ok().flatten();
        if permit.is_none() {
            tracing::warn!(credentials = ?applicant.credentials, "the policy refused a peer");
        }
        permit
    }
}

/// Whether `account` may add one to `held`, in which each of `peers` accounts may have `each`.
pub(crate) fn has_room(
    held: impl Iterator<Item = u64> + Clone,
    account: u64,
    each: usize,
    peers: usize,
) -> bool {
    match held.clone().filter(|holder| *holder == account).count() {
        0 => held.collect::<std::collections::HashSet<_>>().len() < peers,
        own => own < each,
    }
}
