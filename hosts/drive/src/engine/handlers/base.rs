//! The handlers of `ldp.seam`.

use seamwire::{Answer, Call, Operation, SchemaError};
use seamwire_protocols::ldp::*;

use crate::engine::input::{Action, Reader, Report};
use crate::engine::shared::{Shared, now};
use crate::engine::stage::Stage;
use crate::engine::{Limits, Outcome};

impl Shared {
    /// Runs the input that `read` makes of a request's parameters.
    async fn input(
        &self,
        operation: &Operation,
        read: impl FnOnce(&Reader, &Stage) -> Outcome<Action>,
    ) -> Outcome<Report> {
        let submitted = {
            let mut stage = self.stage();
            let action = read(&Reader(Limits::of(operation)), &stage)?;
            stage.submit_input(operation, vec![action], false)?
        };
        self.outcome(operation, submitted).await
    }
}

fn pointed<E: SchemaError>(report: Outcome<Report>) -> Answer<Pointed, E> {
    let Report { atoms, device, .. } = report?;
    Ok(Pointed { consumed_atoms: atoms, device })
}

impl LdpHandler for Shared {
    async fn locate_resolve(
        &self,
        call: Call,
        params: Resolve,
    ) -> Answer<Identity, LocateResolveError> {
        Ok(self.resolve(&call, params)?)
    }

    async fn tree_dump(&self, call: Call, params: Dump) -> Answer<TreePage, TreeDumpError> {
        Ok(self.dump(&call, params)?)
    }

    async fn facet_query(&self, call: Call, params: Query) -> Answer<Facet, FacetQueryError> {
        Ok(self.query(&call, params)?)
    }

    async fn cmd_list(&self, call: Call) -> Answer<Commands, CmdListError> {
        Ok(self.cut(&call).commands.clone())
    }

    async fn cmd_execute(
        &self,
        operation: Operation,
        params: Execute,
    ) -> Answer<CmdExecuteResult, CmdExecuteError> {
        let submitted = self.stage().submit_command(&operation, &params)?;
        let execution = self.outcome(&operation, submitted).await?;
        Ok(CmdExecuteResult {
            operation_id: operation.id().into_inner().into(),
            executed: execution.id,
            version: execution.version,
            applied_frame: execution.applied_frame.unwrap_or_default(),
            ready_backend: self.stage().backend().to_owned(),
            owned_jobs: execution.jobs_completed,
            jobs_completed: execution.jobs_completed,
        })
    }

    async fn time_mode(
        &self,
        operation: Operation,
        params: TimeModeParams,
    ) -> Answer<ModeChange, TimeModeError> {
        let TimeModeParams { mode } = params;
        let Some(submitted) = self.stage().submit_mode(&operation, mode)? else {
            self.submitted.notify_one();
            operation.skip_receipt();
            return Ok(ModeChange::Unchanged { mode });
        };
        let Drawn { cut, frame, ready_frame, ready_backend } =
            self.outcome(&operation, submitted).await?;
        Ok(ModeChange::Changed { cut, frame, ready_frame, ready_backend, mode })
    }

    async fn time_advance(
        &self,
        operation: Operation,
        params: TimeAdvanceParams,
    ) -> Answer<TimeAdvanceResult, TimeAdvanceError> {
        let step = std::time::Duration::from_nanos(*params.duration_ns);
        let submitted = self.stage().submit_advance(&operation, step)?;
        let Drawn { cut, frame, ready_frame, ready_backend } =
            self.outcome(&operation, submitted).await?;
        Ok(TimeAdvanceResult { cut, frame, ready_frame, ready_backend })
    }

    async fn own_state(&self, call: Call) -> Answer<Ownership> {
        let stage = self.stage();
        call.stamp_now();
        Ok(stage.ownership(now()))
    }

    async fn input_click(
        &self,
        operation: Operation,
        params: Press,
    ) -> Answer<Pointed, InputClickError> {
        pointed(self.input(&operation, |reader, _| reader.press(params, Action::Click)).await)
    }

    async fn input_press(
        &self,
        operation: Operation,
        params: Press,
    ) -> Answer<InputPressResult, InputPressError> {
        let press = Reader(Limits::of(&operation)).press(params, Action::Press)?;
        let (submitted, gesture_handle) = self.stage().submit_press(&operation, press)?;
        let Report { atoms, device, .. } = self.outcome(&operation, submitted).await?;
        Ok(InputPressResult { consumed_atoms: atoms, device, gesture_handle })
    }

    async fn input_move(
        &self,
        operation: Operation,
        params: Move,
    ) -> Answer<Pointed, InputMoveError> {
        let read = |reader: &Reader, stage: &Stage| {
            let is_held = stage.check_handle(params.gesture_handle.as_deref())?;
            reader.movement(params, is_held)
        };
        pointed(self.input(&operation, read).await)
    }

    async fn input_release(
        &self,
        operation: Operation,
        params: Release,
    ) -> Answer<Pointed, InputReleaseError> {
        let read = |reader: &Reader, stage: &Stage| {
            stage.check_handle(params.gesture_handle.as_deref())?;
            reader.release(params)
        };
        pointed(self.input(&operation, read).await)
    }

    async fn input_drag(
        &self,
        operation: Operation,
        params: Drag,
    ) -> Answer<Pointed, InputDragError> {
        pointed(self.input(&operation, |reader, _| reader.drag(params)).await)
    }

    async fn input_scroll(
        &self,
        operation: Operation,
        params: Scroll,
    ) -> Answer<Consumed, InputScrollError> {
        let report = self.input(&operation, |reader, _| reader.scroll(params)).await?;
        Ok(Consumed { consumed_atoms: report.atoms })
    }

    async fn input_type(
        &self,
        operation: Operation,
        params: Typing,
    ) -> Answer<Consumed, InputTypeError> {
        let report = self.input(&operation, |reader, _| reader.typing(params)).await?;
        Ok(Consumed { consumed_atoms: report.atoms })
    }

    async fn input_focus(
        &self,
        operation: Operation,
        params: Focus,
    ) -> Answer<InputFocusResult, InputFocusError> {
        let report = self.input(&operation, |reader, _| reader.focus(params)).await?;
        Ok(InputFocusResult { focus_hops: report.hops, focused: report.focused })
    }

    async fn frame_run(
        &self,
        operation: Operation,
        params: FrameRunParams,
    ) -> Answer<FrameRunResult, FrameRunError> {
        Ok(self.run_plan(&operation, params).await?)
    }

    fn session_state(&self, call: Call) -> Answer<session::SessionState> {
        Ok(self.session(&call)?)
    }

    fn sub_watch(
        &self,
        call: Call,
        params: session::SubWatchParams,
    ) -> Answer<session::SubWatchResult, session::SubWatchError> {
        Ok(self.watch(&call, &params)?)
    }

    fn store_list(
        &self,
        call: Call,
        params: session::StoreList,
    ) -> Answer<session::StoreListResult, session::StoreListError> {
        Ok(self.list_exports(&call, params)?)
    }

    fn store_read(
        &self,
        call: Call,
        params: session::StoreRead,
    ) -> Answer<session::Reading, session::StoreReadError> {
        Ok(self.read_export(&call, params)?)
    }

    fn derived_read(
        &self,
        call: Call,
        params: session::Address,
    ) -> Answer<session::DerivedReading, session::DerivedReadError> {
        Ok(self.read_derived(&call, params)?)
    }
}
