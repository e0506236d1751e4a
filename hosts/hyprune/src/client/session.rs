//! One connection: negotiate, subscribe, claim, and carry out what the user asks.

use std::time::Instant;

use seamwire::jsonrpc::revisions::Received;
use seamwire_protocols::hyprune::{
    Conflict, Id, Intent, Level, NotFound, Opaque, REGISTRY, Unsupported,
};
use serde_json::{Value, json};

use super::calls::{Calls, Purpose};
use super::leases::Leases;
use super::notices::Notices;
use super::{Action, Layer, Live};
use crate::contract::name::*;
use crate::contract::{Refusal, Reply, Strict, Told, all_grants, overlays, seconds};

pub(super) const USE_THE_COMPOSITOR: &str =
    "If the world is still showing, use the compositor's emergency exit.";

/// Why the connection must end.
pub(super) type Ending = Result<(), String>;

enum Overlay {
    Hidden,
    /// With the ID of the call.
    Asked {
        call: String,
        lease: Opaque,
        layer: Layer,
    },
    /// `since` is the revision of the reply. Older state must not close it.
    Mapped {
        lease: Opaque,
        layer: Layer,
        since: u64,
    },
}

pub(super) struct Session {
    strict: Strict,
    pub(super) calls: Calls,
    leases: Leases,
    overlay: Overlay,
    pointer: Option<Opaque>,
    next_ping: Instant,
    /// When to step in, unless the daemon has answered an exit by then.
    exit_due: Option<Instant>,
}

impl Session {
    pub(super) fn new(client: &Id, token: Option<String>, now: Instant) -> Self {
        let mut session = Self {
            strict: Strict::default(),
            calls: Calls::default(),
            leases: Leases::default(),
            overlay: Overlay::Hidden,
            pointer: None,
            next_ping: now + seconds("ping_seconds"),
            exit_due: None,
        };
        let client = json!({ "id": client, "name": "Seamwire's reference shell" });
        let mut hello = json!({ "protocols": [REGISTRY.version()], "client": client, "capabilities": all_grants() });
        token.into_iter().for_each(|token| hello["token"] = token.into());
        session.send(HELLO, &hello, Purpose::Hello, now);
        session
    }

    fn send(&mut self, method: &str, params: &Value, purpose: Purpose, now: Instant) -> String {
        let (id, request) = self.strict.ask(method, params);
        self.calls.add(id.clone(), request, purpose, now);
        id
    }

    pub(super) fn poll_timeout(&self) -> Instant {
        self.calls
            .first_deadline()
            .into_iter()
            .chain(self.exit_due)
            .fold(self.next_ping, Instant::min)
    }

    pub(super) fn handle_timeout(&mut self, notices: &mut Notices, now: Instant) -> Ending {
        if self.exit_due.take_if(|due| *due <= now).is_some() {
            // Hanging up would drop an exit that is only slow, and give the input to the world, not the desktop.
            if self.calls.has(&Purpose::Exit) {
                notices.add(
                    Level::Warning,
                    format!("The daemon has not answered yet. {USE_THE_COMPOSITOR}"),
                );
            } else if self.calls.has(&Purpose::Hide) {
                return Err(
                    "the shell hung up, to make the daemon let go of the keyboard".to_owned()
                );
            }
        }
        if self.calls.first_deadline().is_some_and(|deadline| deadline <= now) {
            return Err("the daemon has stopped answering".to_owned());
        }
        if self.next_ping <= now {
            self.next_ping = now + seconds("ping_seconds");
            if self.strict.offers(PING) && !self.calls.has(&Purpose::Ping) {
                self.send(PING, &json!({}), Purpose::Ping, now);
            }
        }
        Ok(())
    }

    pub(super) fn handle_frame(
        &mut self,
        payload: &[u8],
        notices: &mut Notices,
        now: Instant,
    ) -> Ending {
        match self
            .strict
            .receive(payload)
            .map_err(|breach| format!("the daemon broke the contract: {breach}"))?
        {
            Told::Reply { id, outcome, .. } => match (self.calls.answered(&id), outcome) {
                (Some(purpose), Ok(reply)) => self.succeeded(&id, purpose, reply, now),
                (Some(purpose), Err(refusal)) => {
                    self.failed(&id, purpose, &refusal, notices, now)?
                }
                (None, _) => {}
            },
            Told::Unaddressed(refusal) => {
                return Err(format!("the daemon refused a message: {}", refusal.message));
            }
            Told::Delta(Received::Gap) if !self.strict.offers(SNAPSHOT) => {
                return Err("a change was missed".to_owned());
            }
            Told::Delta(Received::Gap) => {
                self.send(
                    SNAPSHOT,
                    &json!({ "subscriptionId": self.strict.subscription() }),
                    Purpose::Follow,
                    now,
                );
            }
            Told::Delta(_) | Told::Stray => {}
            Told::Notice(notice) => notices.add(notice.level, notice.message.into_inner()),
            Told::Revoked(reason) => {
                notices.add(Level::Warning, format!("The daemon revoked this shell: {reason}"));
                return Err(format!("revoked: {reason}"));
            }
        }
        self.follow_state(now);
        Ok(())
    }

    fn is_asked(&self, id: &str) -> bool {
        matches!(&self.overlay, Overlay::Asked { call, .. } if call == id)
    }

    fn succeeded(&mut self, id: &str, purpose: Purpose, reply: Reply, now: Instant) {
        match (purpose, reply) {
            (Purpose::Hello, _) if self.strict.offers(SUBSCRIBE) => {
                self.send(SUBSCRIBE, &json!({ "topics": ["state"] }), Purpose::Follow, now);
            }
            (Purpose::Claim(outputs), Reply::Claimed(claim)) => {
                self.leases.add(claim.lease_id, outputs, *claim.revision)
            }
            (Purpose::Show { lease, layer }, Reply::Committed(since)) if self.is_asked(id) => {
                self.overlay = Overlay::Mapped { lease, layer, since };
            }
            (Purpose::Point(surface), _) => self.pointer = Some(surface),
            _ => {}
        }
    }

    fn failed(
        &mut self,
        id: &str,
        purpose: Purpose,
        refusal: &Refusal,
        notices: &mut Notices,
        now: Instant,
    ) -> Ending {
        let cause = &refusal.message;
        match purpose {
            Purpose::Hello | Purpose::Ping | Purpose::Follow => {
                return Err(format!("the daemon refused the shell: {cause}"));
            }
            Purpose::Claim(outputs) => {
                // If the free outputs have changed since, that is likely why, and what is left is worth a claim.
                let state = self.strict.state().map(|(state, _)| state);
                if let Some(state) =
                    state.filter(|state| self.leases.wanted(state) == Some(outputs))
                {
                    self.leases.give_up(state);
                }
                notices.add(Level::Warning, format!("Could not claim an output: {cause}"));
            }
            Purpose::Show { .. } if !self.is_asked(id) => {}
            // The original's daemon gives exclusive input to no client of 0.1.
            Purpose::Show { lease, layer } if layer.is_exclusive && refusal.is(Unsupported) => {
                self.show(lease, Layer { is_exclusive: false, ..layer }, now);
            }
            Purpose::Show { .. } => {
                self.overlay = Overlay::Hidden;
                notices.add(Level::Error, format!("Could not open the overlay: {cause}"));
            }
            // The lease or the output has gone, and the overlay with it.
            Purpose::Hide if refusal.is(Conflict) || refusal.is(NotFound) => {}
            Purpose::Hide if self.holds_input() => {
                return Err(format!("the daemon would not take back the keyboard: {cause}"));
            }
            Purpose::Hide => {}
            Purpose::Exit => notices.add(
                Level::Error,
                format!("Could not return to the desktop: {cause}. {USE_THE_COMPOSITOR}"),
            ),
            Purpose::Point(_) | Purpose::Change(_) => {
                let what = purpose.as_asked_by_the_user().unwrap_or_default();
                notices.add(Level::Error, format!("Could not {what}: {cause}"));
            }
        }
        Ok(())
    }

    /// Whether the state shows a grab of this shell's.
    fn holds_input(&self) -> bool {
        let mut all = self.strict.state().into_iter().flat_map(|(state, _)| overlays(state));
        all.any(|(lease, overlay)| {
            overlay.exclusive_input && self.leases.outputs().any(|(id, _)| *id == lease.id)
        })
    }

    fn follow_state(&mut self, now: Instant) {
        let Some((state, revision)) = self.strict.state().filter(|_| !self.strict.is_behind())
        else {
            return;
        };
        self.leases.follow(state, revision);
        let may_claim = self.strict.offers(CLAIM)
            && !self.calls.purposes().any(|purpose| matches!(purpose, Purpose::Claim(_)));
        let wanted = self.leases.wanted(state).filter(|_| may_claim);
        if !state.runtime.active {
            self.pointer = None;
        }
        if let Overlay::Mapped { lease, layer, since } = &self.overlay
            && revision >= *since
        {
            let shown = overlays(state).find(|(held, overlay)| {
                held.id == *lease && overlay.output_id == layer.output && overlay.visible
            });
            match shown {
                None => self.overlay = Overlay::Hidden,
                Some((_, overlay)) if layer.is_exclusive && !overlay.exclusive_input => {
                    self.hide(now);
                }
                Some(_) => {}
            }
        }
        if let Some(outputs) = wanted {
            self.send(CLAIM, &json!({ "outputs": outputs }), Purpose::Claim(outputs), now);
        }
    }

    fn show(&mut self, lease: Opaque, layer: Layer, now: Instant) {
        let params = json!({ "leaseId": lease, "outputId": layer.output, "visible": true, "exclusiveInput": layer.is_exclusive });
        let call = self.send(
            OVERLAY,
            &params,
            Purpose::Show { lease: lease.clone(), layer: layer.clone() },
            now,
        );
        self.overlay = Overlay::Asked { call, lease, layer };
    }

    /// Unmaps at once, and then tells the daemon.
    fn hide(&mut self, now: Instant) {
        let (Overlay::Asked { lease, layer, .. } | Overlay::Mapped { lease, layer, .. }) =
            std::mem::replace(&mut self.overlay, Overlay::Hidden)
        else {
            return;
        };
        let params = json!({ "leaseId": lease, "outputId": layer.output, "visible": false, "exclusiveInput": false });
        self.send(OVERLAY, &params, Purpose::Hide, now);
    }

    /// The error is for the user.
    pub(super) fn handle_action(&mut self, action: Action, now: Instant) -> Result<(), String> {
        let (method, params, purpose) = match action {
            Action::LoadWorld(params) => (LOAD, json!(params), Purpose::Change("load the world")),
            Action::SetMode(mode) => {
                (MOVE, json!({ "modeId": mode }), Purpose::Change("change the movement mode"))
            }
            Action::Focus(params) if params.intent == Intent::Pointer => {
                (FOCUS, json!(params), Purpose::Point(params.surface_id))
            }
            Action::Focus(params) => (FOCUS, json!(params), Purpose::Change("focus the window")),
            Action::OpenOverlay => return self.open_overlay(now),
            Action::Exit => return self.exit(now),
            Action::CloseOverlay => {
                self.hide(now);
                return Ok(());
            }
            Action::Claim => {
                self.leases.try_again();
                self.follow_state(now);
                return Ok(());
            }
            Action::Dismiss { .. } => return Ok(()),
        };
        self.check_callable(method)?;
        self.send(method, &params, purpose, now);
        Ok(())
    }

    fn check_callable(&self, method: &str) -> Result<(), String> {
        match self.strict.offers(method) {
            true if self.calls.has_room_for_the_user() => Ok(()),
            true => {
                Err("The daemon has not answered earlier requests yet. Wait, and try again."
                    .to_owned())
            }
            false => Err(format!("The daemon does not offer {method} to this shell.")),
        }
    }

    fn open_overlay(&mut self, now: Instant) -> Result<(), String> {
        self.check_callable(OVERLAY)?;
        let (lease, output) =
            self.leases.outputs().next().ok_or("This shell holds no output to draw on.")?;
        if matches!(self.overlay, Overlay::Hidden) {
            self.show(lease.clone(), Layer { output: output.clone(), is_exclusive: true }, now);
        }
        Ok(())
    }

    fn exit(&mut self, now: Instant) -> Result<(), String> {
        let is_offered = self.strict.offers(EXIT);
        if is_offered && !self.calls.has(&Purpose::Exit) {
            self.send(EXIT, &json!({}), Purpose::Exit, now);
        }
        self.hide(now);
        self.exit_due.get_or_insert(now + seconds("restore_seconds"));
        let refusal = || {
            format!(
                "This shell has let go of all input, and may not end the world. {USE_THE_COMPOSITOR}"
            )
        };
        is_offered.then_some(()).ok_or_else(refusal)
    }

    /// `None` until the reply to hello.
    pub(super) fn view(&self) -> Option<Live> {
        Some(Live {
            methods: self.strict.welcome()?.methods.clone(),
            state: self.strict.state().map(|(state, _)| state.clone()),
            is_behind: self.strict.is_behind(),
            outputs: self.leases.outputs().map(|(_, output)| output.clone()).collect(),
            can_claim: self.leases.has_given_up(),
            layer: match &self.overlay {
                Overlay::Mapped { layer, .. } => Some(layer.clone()),
                _ => None,
            },
            pointer: self.pointer.clone(),
        })
    }
}
