//! The control socket, which outlives each run of the daemon.

use std::fmt::Display;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use seamwire::jsonrpc::Call;
use seamwire::session::{Fault, ProtocolInvalidParams};
use seamwire::{Answer, Background, Endpoint, Json, StartError};
use seamwire_protocols::hyprune::{Grant, Opaque, RuntimeNoticeEvent};

use super::world::{Change, Installed};
use super::{Daemon, Simulation};
use crate::contract::all_grants;
use crate::hyprune_fake::*;
use crate::lock;

pub(super) struct Control {
    socket: PathBuf,
    outputs: Vec<Opaque>,
    /// While it is stopped, this is already the next run, so that tokens issued meanwhile will work.
    daemon: Mutex<Arc<Daemon>>,
    listening: Mutex<Option<Background>>,
}

fn refused(cause: impl Display) -> Box<Fault> {
    Fault::of(Refused, cause.to_string())
}

/// Reads a parameter as a type of Hyprune IPC.
fn parse<T: FromStr<Err: Display>>(field: &str, text: &str) -> Result<T, Box<Fault>> {
    text.parse()
        .map_err(|invalid| Fault::of(ProtocolInvalidParams, format!("`{field}`: {invalid}")))
}

impl Control {
    pub(super) fn new(socket: PathBuf, outputs: Vec<Opaque>) -> Self {
        let daemon = Mutex::new(Daemon::new(outputs.clone()));
        Self { socket, outputs, daemon, listening: Mutex::default() }
    }

    pub(super) fn daemon(&self) -> Arc<Daemon> {
        Arc::clone(&lock(&self.daemon))
    }

    pub(super) fn start(&self) -> Result<(), StartError> {
        let listening = self.daemon().server().listen(&Endpoint::unix(&self.socket))?.spawn()?;
        *lock(&self.listening) = Some(listening);
        Ok(())
    }

    pub(super) fn stop(&self) {
        *lock(&self.daemon) = Daemon::new(self.outputs.clone());
        lock(&self.listening).take();
    }

    fn try_change(&self, edit: impl FnOnce(&mut Simulation) -> Change) -> Change {
        self.daemon()
            .change(edit)
            .map(drop)
            .map_err(|fault| refused(fault.detail.unwrap_or(fault.code)))
    }

    fn change(&self, edit: impl FnOnce(&mut Simulation)) -> Change {
        self.try_change(|world| {
            edit(world);
            Ok(())
        })
    }
}

impl HypruneFakeHandler for Control {
    async fn daemon_inspect(&self, _: Call) -> Answer<DaemonInspectResult> {
        let (daemon, is_running) = (self.daemon(), lock(&self.listening).is_some());
        let inner = lock(&daemon.inner);
        Ok(DaemonInspectResult {
            is_running,
            is_locked: inner.simulation.is_locked,
            clients: inner.members.values().map(|member| member.client.to_string()).collect(),
            held_keys: inner.simulation.held_keys.iter().cloned().collect(),
            pointer: inner.simulation.pointer.as_ref().map(ToString::to_string),
            snapshot: Json::new(&daemon.on_the_wire(&daemon.latest())?)?,
        })
    }

    async fn daemon_stop(&self, _: Call) -> Answer {
        self.stop();
        Ok(())
    }

    async fn daemon_start(&self, _: Call) -> Answer<(), DaemonStartError> {
        Ok(self.start().map_err(refused)?)
    }

    async fn daemon_delay_commits(&self, _: Call, params: DaemonDelayCommitsParams) -> Answer {
        lock(&self.daemon().inner).commit_delay = Duration::from_millis(params.ms.into());
        Ok(())
    }

    async fn token_issue(
        &self,
        _: Call,
        params: TokenIssueParams,
    ) -> Answer<TokenIssueResult, TokenIssueError> {
        let grants = params.grants.unwrap_or_else(all_grants);
        grants.iter().try_for_each(|grant| parse::<Grant>("grants", grant).map(drop))?;
        let token = self.daemon().issue(
            parse("client", &params.client)?,
            grants,
            Duration::from_secs(params.seconds.into()),
        );
        Ok(TokenIssueResult { token: token.map_err(refused)? })
    }

    async fn session_revoke(
        &self,
        _: Call,
        params: SessionRevokeParams,
    ) -> Answer<SessionRevokeResult, SessionRevokeError> {
        let reason = parse("reason", &params.reason)?;
        Ok(SessionRevokeResult {
            revoked: self.daemon().revoke(params.client.as_deref(), reason).await? as u32,
        })
    }

    async fn session_lock(
        &self,
        _: Call,
        params: SessionLockParams,
    ) -> Answer<(), SessionLockError> {
        Ok(self.change(|world| world.set_locked(params.is_locked))?)
    }

    async fn runtime_escape(&self, _: Call) -> Answer<(), RuntimeEscapeError> {
        Ok(self.change(Simulation::exit)?)
    }

    async fn runtime_notify(
        &self,
        _: Call,
        params: RuntimeNotifyParams,
    ) -> Answer<(), RuntimeNotifyError> {
        let notice = RuntimeNoticeEvent {
            level: parse("level", &params.level)?,
            code: parse("code", &params.code)?,
            message: parse("message", &params.message)?,
        };
        Ok(self.daemon().notify(&notice).await?)
    }

    async fn output_plug(&self, _: Call, params: OutputPlugParams) -> Answer<(), OutputPlugError> {
        let id = parse("id", &params.id)?;
        Ok(self.try_change(|world| world.plug(id))?)
    }

    async fn output_unplug(
        &self,
        _: Call,
        params: OutputUnplugParams,
    ) -> Answer<(), OutputUnplugError> {
        let id = parse("id", &params.id)?;
        Ok(self.try_change(|world| world.unplug(&id))?)
    }

    async fn surface_open(
        &self,
        _: Call,
        params: SurfaceOpenParams,
    ) -> Answer<(), SurfaceOpenError> {
        let id = parse("id", &params.id)?;
        Ok(self.change(|world| world.open_surface(id, params.title, params.is_hidden))?)
    }

    async fn surface_close(
        &self,
        _: Call,
        params: SurfaceCloseParams,
    ) -> Answer<(), SurfaceCloseError> {
        let id = parse("id", &params.id)?;
        Ok(self.try_change(|world| world.close_surface(&id))?)
    }

    async fn world_install(
        &self,
        _: Call,
        params: WorldInstallParams,
    ) -> Answer<(), WorldInstallError> {
        let spawns =
            params.spawns.iter().map(|spawn| parse("spawns", spawn)).collect::<Result<_, _>>()?;
        let (id, installed) =
            (parse("id", &params.id)?, Installed { spawns, has_collision: params.has_collision });
        Ok(self.try_change(|world| world.install(id, installed))?)
    }

    async fn pose_set(&self, _: Call, params: PoseSetParams) -> Answer<(), PoseSetError> {
        Ok(self.change(|world| {
            let movement = &mut world.state.movement;
            (movement.position, movement.orientation) = (params.position, params.orientation);
        })?)
    }

    async fn key_press(&self, _: Call, params: KeyPressParams) -> Answer<Receiver, KeyPressError> {
        self.try_change(|world| world.press(params.key))?;
        Ok(lock(&self.daemon().inner).simulation.receiver())
    }

    async fn key_release(&self, _: Call, params: KeyReleaseParams) -> Answer<(), KeyReleaseError> {
        Ok(self.change(|world| world.held_keys.retain(|key| *key != params.key))?)
    }
}
