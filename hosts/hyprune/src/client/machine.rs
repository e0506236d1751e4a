//! One connection after another. Nothing of one reaches the next, so nothing can be replayed.

use std::time::{Duration, Instant};

use seamwire_protocols::hyprune::{Id, Level};

use super::calls::Purpose;
use super::notices::Notices;
use super::session::{Ending, Session, USE_THE_COMPOSITOR};
use super::{Action, View};
use crate::contract::seconds;

const FIRST_PAUSE: Duration = Duration::from_millis(250);

/// What the machine needs done.
#[derive(Debug, PartialEq)]
pub(super) enum Output {
    /// Connect, get a new token, and call `handle_connected`, `handle_closed` or `handle_out_of_tokens`.
    Connect,
    Send(String),
    HangUp,
}

enum Link {
    Waiting {
        until: Instant,
    },
    Connecting,
    Open {
        session: Box<Session>,
        since: Instant,
    },
    /// No token will come, so no further attempt could succeed.
    Stranded,
}

/// After each `handle_*`, call `poll_output` until it gives nothing. Call `handle_timeout` at `poll_timeout`.
pub(super) struct Machine {
    client: Id,
    link: Link,
    must_hang_up: bool,
    trouble: Option<String>,
    /// Before the next attempt. It doubles with each failure.
    pause: Duration,
    jitter: fastrand::Rng,
    notices: Notices,
}

impl Machine {
    pub(super) fn new(client: Id, seed: u64, now: Instant) -> Self {
        Self {
            client,
            link: Link::Waiting { until: now },
            must_hang_up: false,
            trouble: None,
            pause: FIRST_PAUSE,
            jitter: fastrand::Rng::with_seed(seed),
            notices: Notices::default(),
        }
    }

    pub(super) fn poll_output(&mut self, now: Instant) -> Option<Output> {
        match &mut self.link {
            _ if std::mem::take(&mut self.must_hang_up) => Some(Output::HangUp),
            Link::Waiting { until } if *until <= now => {
                self.link = Link::Connecting;
                Some(Output::Connect)
            }
            Link::Open { session, .. } => session.calls.unsent.pop_front().map(Output::Send),
            _ => None,
        }
    }

    pub(super) fn poll_timeout(&self) -> Option<Instant> {
        match &self.link {
            Link::Waiting { until } => Some(*until),
            Link::Open { session, .. } => Some(session.poll_timeout()),
            Link::Connecting | Link::Stranded => None,
        }
    }

    pub(super) fn handle_connected(&mut self, token: Option<String>, now: Instant) {
        self.link =
            Link::Open { session: Box::new(Session::new(&self.client, token, now)), since: now };
    }

    pub(super) fn handle_out_of_tokens(&mut self, cause: &str) {
        (self.link, self.trouble) =
            (Link::Stranded, Some(format!("{cause}; start the shell again")));
    }

    pub(super) fn handle_closed(&mut self, cause: String, now: Instant) {
        let longest = seconds("backoff_seconds");
        if let Link::Open { session, since } = &self.link {
            for what in session.calls.purposes().filter_map(Purpose::as_asked_by_the_user) {
                let text = format!(
                    "The request to {what} had no answer, and may have been carried out. It is not sent again."
                );
                self.notices.add(Level::Warning, text);
            }
            // A daemon that takes each connection and then drops it must not be hammered.
            if now.duration_since(*since) >= longest {
                self.pause = FIRST_PAUSE;
            }
        }
        let until = now + self.pause.mul_f64(1.0 - self.jitter.f64() / 4.0);
        self.pause = (self.pause * 2).min(longest);
        (self.link, self.trouble, self.must_hang_up) = (Link::Waiting { until }, Some(cause), true);
    }

    pub(super) fn handle_frame(&mut self, payload: &[u8], now: Instant) {
        self.in_session(now, |session, notices| session.handle_frame(payload, notices, now));
    }

    pub(super) fn handle_timeout(&mut self, now: Instant) {
        self.in_session(now, |session, notices| session.handle_timeout(notices, now));
    }

    fn in_session(
        &mut self,
        now: Instant,
        step: impl FnOnce(&mut Session, &mut Notices) -> Ending,
    ) {
        if let Link::Open { session, .. } = &mut self.link
            && let Err(cause) = step(session, &mut self.notices)
        {
            self.handle_closed(cause, now);
        }
    }

    pub(super) fn handle_action(&mut self, action: Action, now: Instant) {
        let outcome = match (action, &mut self.link) {
            (Action::Dismiss { notice }, _) => {
                return self.notices.shown.retain(|each| each.id != notice);
            }
            (action, Link::Open { session, .. }) => session.handle_action(action, now),
            (Action::CloseOverlay, _) => Ok(()),
            (Action::Exit, _) => Err(format!(
                "This shell is not connected, and holds no input. {USE_THE_COMPOSITOR}"
            )),
            _ => Err("This shell is not connected.".to_owned()),
        };
        outcome.unwrap_or_else(|refusal| self.notices.add(Level::Warning, refusal));
    }

    pub(super) fn view(&self) -> View {
        let live = match &self.link {
            Link::Open { session, .. } => session.view(),
            _ => None,
        };
        View {
            trouble: self.trouble.clone().filter(|_| live.is_none()),
            live,
            notices: self.notices.shown.clone().into(),
        }
    }
}
