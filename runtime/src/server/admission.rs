//! Whether a request runs, is answered from the ledger, or is refused.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use super::call::{Call, Caller};
use super::routes::Route;
use super::runner::Work;
use super::screen::Incoming;
use super::service::Job;
use super::session::{Running, State};
use super::shared::count;
use crate::Invalid;
use crate::encoding::View;
use crate::registry::Kind;
use crate::session::{self, Fault};
use crate::state::fingerprint::Fingerprint;
use crate::state::ledger::{Entry, Outcome, Progress, Verdict};
use crate::wire::request::Envelope;

/// A request's route, if it has one, and what came of decoding its parameters.
pub(super) type Prepared<'a> = Option<(&'a Route, Result<Job, Invalid>)>;

impl Caller {
    pub(super) fn prepare(self: &Arc<Self>, envelope: &Envelope<'_>) -> Prepared<'_> {
        let routes = &self.shared.routes;
        let route = routes
            .find(&envelope.method)
            .filter(|route| route.is_notification() == envelope.id.is_none())?;
        Some((route, routes.prepare(route, envelope.params, self.call(envelope))))
    }

    fn call(self: &Arc<Self>, envelope: &Envelope<'_>) -> Call {
        let encoding = envelope.params.map(View::encoding).unwrap_or_default();
        Call { caller: Arc::clone(self), id: envelope.id.unwrap_or(0), encoding }
    }

    /// `Err` is a refusal that uses up no ID.
    pub(super) fn admit(
        self: &Arc<Self>,
        envelope: &Envelope<'_>,
        prepared: Prepared<'_>,
    ) -> Result<(), Box<Fault>> {
        let Some(id) = envelope.id else { return self.admit_notification(envelope, prepared) };
        let fingerprint = Fingerprint::new(&envelope.method, envelope.params);
        let permitted =
            self.screen(envelope, &prepared).and_then(|()| self.permit(&envelope.method, prepared));
        let shared = &self.shared;
        let mut state = self.session.state();
        self.check_current(&state)?;
        let next_id = state.ledger.next_id();
        match state.ledger.judge(id, &fingerprint) {
            Verdict::Fresh => {}
            Verdict::Retry(entry) => return self.replay(entry, next_id),
            Verdict::Conflict => {
                return Err(Fault::of(
                    session::RequestConflict,
                    "this ID was used for a different request",
                ));
            }
            Verdict::Expired => {
                return Err(Fault::of(
                    session::RequestExpired,
                    "this ID was used, and its outcome is no longer kept",
                ));
            }
            Verdict::Gap(expected) => {
                return Err(Fault::of(session::RequestGap, format!("expected id {expected}")));
            }
        }
        let stamp = shared.hub.stamp();
        match permitted {
            Ok((route, job)) => {
                self.check_room(&state, route)?;
                state.ledger.admit(
                    fingerprint,
                    stamp,
                    Running { signal: job.signal.clone(), ..Running::default() },
                );
                count(&shared.tally.admitted);
                Work::new(self.call(envelope), route, job).submit(state);
            }
            Err(busy) if busy.is::<session::CapacityBusy>() => return Err(busy),
            Err(refusal) => {
                state.ledger.admit(fingerprint, stamp.clone(), Running::default());
                count(&shared.tally.admitted);
                let outcome = Outcome { result: Err(refusal), stamp };
                state.ledger.finish(id, outcome, &shared.limits, |_, outcome| {
                    self.link.answer(id, outcome)
                });
            }
        }
        Ok(())
    }

    fn admit_notification(
        self: &Arc<Self>,
        envelope: &Envelope<'_>,
        prepared: Prepared<'_>,
    ) -> Result<(), Box<Fault>> {
        if let Some((_, Err(invalid))) = &prepared {
            return Err(Fault::of(session::ProtocolMalformed, invalid.to_string()));
        }
        let (route, job) = self.permit(&envelope.method, prepared)?;
        let state = self.session.state();
        match self.check_current(&state) {
            // A fenced connection's keepalives and acknowledgements mean nothing, and are no mistake.
            Err(_) if route.is_control => return Ok(()),
            current => current.and_then(|()| self.check_room(&state, route))?,
        }
        Work::new(self.call(envelope), route, job).submit(state);
        Ok(())
    }

    fn screen(
        self: &Arc<Self>,
        envelope: &Envelope<'_>,
        prepared: &Prepared<'_>,
    ) -> Result<(), Box<Fault>> {
        let (Some(screen), Some((route, job))) = (&self.shared.screen, prepared) else {
            return Ok(());
        };
        let call = &self.call(envelope);
        let incoming = Incoming { call, entry: route.entry, invalid: job.as_ref().err() };
        catch_unwind(AssertUnwindSafe(|| screen(&incoming))).unwrap_or_else(|_| {
            Err(Fault::of(session::InternalPanic, "the server's screen panicked"))
        })
    }

    fn permit<'a>(
        &self,
        method: &str,
        prepared: Prepared<'a>,
    ) -> Result<(&'a Route, Job), Box<Fault>> {
        let (routes, held) = (&self.shared.routes, self.session.viewer.grants);
        let Some((route, job)) = prepared else {
            let advice = routes.suggest(method, &[Kind::Method, Kind::Operation]);
            return Err(Fault::of(
                session::ProtocolUnknownMethod,
                format!("there is no method `{method:.128}`; {advice}"),
            ));
        };
        if !held.covers(route.grants) {
            return Err(Fault::of(
                session::GrantDenied,
                routes.missing(held, route.entry.grants).unwrap_or_default(),
            ));
        }
        match job {
            Ok(job) => Ok((route, job)),
            // The wire gives a cursor that is no number the same answer as one outside the log.
            Err(invalid) if method == "sub.watch" && invalid.path().next() == Some("after") => {
                Err(Fault::of(session::StreamInvalidCursor, invalid.to_string()))
            }
            Err(invalid) => Err(Fault::of(session::ProtocolInvalidParams, invalid.to_string())),
        }
    }

    fn check_current(&self, state: &State) -> Result<(), Box<Fault>> {
        if state.has_ended() {
            Err(Fault::of(session::SessionExpired, "the session was closed or revoked"))
        } else if state.generation != self.generation {
            Err(Fault::of(session::SessionFenced, "the session was resumed on another connection"))
        } else {
            Ok(())
        }
    }

    fn check_room(&self, state: &State, route: &Route) -> Result<(), Box<Fault>> {
        let limit = self.shared.limits.requests_in_flight;
        if state.unfinished < limit || route.is_control {
            return Ok(());
        }
        Err(Fault::of(
            session::CapacityBusy,
            format!("{limit} requests are unfinished; send this ID again when one ends"),
        ))
    }

    fn replay(&self, entry: &mut Entry<Running>, next_id: u64) -> Result<(), Box<Fault>> {
        match &mut entry.progress {
            Progress::Finished(outcome) => self.link.answer(entry.id, outcome),
            Progress::Running(running) => {
                running.waiters.retain(|waiter| !waiter.is_closed());
                if running.waiters.len() >= self.shared.limits.duplicate_waiters {
                    return Err(Fault::of(
                        session::CapacityBusy,
                        "too many retries are waiting for this request",
                    ));
                }
                running.waiters.push(self.link.clone());
                if running.accepted {
                    self.send_receipt([&self.link], entry.id, &entry.accepted, next_id);
                }
            }
        }
        count(&self.shared.tally.replayed);
        Ok(())
    }
}
