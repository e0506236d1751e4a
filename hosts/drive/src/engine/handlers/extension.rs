//! The handlers of `drive.seam`.

use seamwire::session::{Fault, InternalPanic};
use seamwire::{Answer, Call, Operation};
use seamwire_protocols::drive::*;
use seamwire_protocols::ldp::TargetUnavailable;

use super::patience::Patience;
use super::wait::unmet;
use super::{size, within};
use crate::engine::input::{Action, Grip, Place, keystrokes, typing};
use crate::engine::observe::Need;
use crate::engine::shared::Shared;
use crate::engine::{Limits, Outcome};
use crate::host::{Atom, Modifiers, Point};
use crate::lock;

impl Shared {
    async fn approach(
        &self,
        operation: &Operation,
        target: &Selector,
        timeout: &Timeout,
        need: Need,
    ) -> Outcome<Place> {
        Patience::of_action(self, operation, timeout)?.approach(target, need).await
    }

    /// A widget that is drawn before the one that takes some input shows its effect only a frame later.
    async fn perform_and_settle(&self, operation: &Operation, mut actions: Vec<Action>) -> Outcome {
        actions.push(Action::Rest);
        self.perform(operation, actions).await
    }
}

impl DriveHandler for Shared {
    async fn ui_find(&self, call: Call, params: UiFindParams) -> Answer<UiFindResult, UiFindError> {
        let (cut, limits) = self.readable_cut(&call)?;
        let found = cut.tree.select(&params.target)?;
        let widgets: Vec<_> =
            found.iter().take(params.limit as usize).map(|&at| cut.tree.widget(at)).collect();
        within(
            size(&widgets),
            limits.tree_page_bytes,
            "the answer takes",
            "bytes",
            "tree_page_bytes",
        )?;
        Ok(UiFindResult { widgets, total: found.len() as u32 })
    }

    async fn ui_outline(
        &self,
        call: Call,
        params: UiOutlineParams,
    ) -> Answer<UiOutlineResult, UiOutlineError> {
        let (cut, limits) = self.readable_cut(&call)?;
        let from = params.from.map(|from| cut.tree.resolve(&from)).transpose()?;
        Ok(match from.or(cut.tree.all().next()) {
            Some(root) => cut.tree.outline(root, params.visible_only, limits.tree_page_bytes),
            None => UiOutlineResult { text: String::new(), truncated: false },
        })
    }

    async fn ui_screenshot(
        &self,
        call: Call,
        params: UiScreenshotParams,
    ) -> Answer<UiScreenshotResult, UiScreenshotError> {
        let (cut, most_pixels) = (self.cut(&call), Limits::of(&call).screenshot_pixels);
        let _easel = self.easel.lock().await;
        let drawn = tokio::task::spawn_blocking(move || {
            cut.screenshot(params.target.as_ref(), most_pixels)
        });
        Ok(drawn
            .await
            .unwrap_or_else(|_| Err(Fault::of(InternalPanic, "drawing the picture panicked")))?)
    }

    async fn ui_wait(&self, operation: Operation, params: UiWaitParams) -> Answer<(), UiWaitError> {
        let mut patience = Patience::of_read(self, &operation, &params.timeout_ms)?;
        while let Some(seen) = unmet(&params.until, &*patience.look()?)? {
            patience.wait(&seen).await?;
        }
        Ok(())
    }

    async fn ui_click(
        &self,
        operation: Operation,
        params: UiClickParams,
    ) -> Answer<(), UiClickError> {
        let UiClickParams { target, timeout_ms, button, modifiers, device, count } = params;
        let grip = Grip::new(button, modifiers, device)?;
        let place = self.approach(&operation, &target, &timeout_ms, Need::Press).await?;
        let clicks = (0..count)
            .map(|at| Action::Click(place.clone(), if at == 0 { grip.first() } else { grip }));
        Ok(self.perform_and_settle(&operation, clicks.collect()).await?)
    }

    async fn ui_hover(&self, operation: Operation, params: Aim) -> Answer<(), UiHoverError> {
        let place =
            self.approach(&operation, &params.target, &params.timeout_ms, Need::Hover).await?;
        Ok(self.perform_and_settle(&operation, vec![Action::Hover(place, Grip::MOUSE)]).await?)
    }

    async fn ui_reveal(&self, operation: Operation, params: Aim) -> Answer<(), UiRevealError> {
        self.approach(&operation, &params.target, &params.timeout_ms, Need::Sight).await?;
        Ok(())
    }

    async fn ui_fill(&self, operation: Operation, params: UiFillParams) -> Answer<(), UiFillError> {
        let UiFillParams { target, timeout_ms, text } = params;
        let place = self.approach(&operation, &target, &timeout_ms, Need::Press).await?;
        // A click on anything else would do whatever that does.
        let tree = &self.cut(&operation).tree;
        if let Some(at) = tree.resolve(&target).ok().filter(|&at| !tree[at].takes_text()) {
            return Err(Fault::of(
                TargetUnavailable,
                format!("{} takes no text", tree.describe(at)),
            )
            .into());
        }
        let clear = Action::Type(keystrokes(["primary+a", "backspace"].into_iter())?);
        let actions = [Action::Click(place, Grip::MOUSE), Action::Rest, clear]
            .into_iter()
            .chain(typing(&text));
        Ok(self.perform_and_settle(&operation, actions.collect()).await?)
    }

    async fn ui_drag(&self, operation: Operation, params: UiDragParams) -> Answer<(), UiDragError> {
        let UiDragParams { target, timeout_ms, to, move_count } = params;
        let mut patience = Patience::of_action(self, &operation, &timeout_ms)?;
        let to = patience.approach(&to, Need::Hover).await?;
        let from = patience.approach(&target, Need::Press).await?;
        let drag = Action::Drag { from, to, moves: move_count, arrives: true, grip: Grip::MOUSE };
        Ok(self.perform_and_settle(&operation, vec![drag]).await?)
    }

    async fn ui_scroll(
        &self,
        operation: Operation,
        params: UiScrollParams,
    ) -> Answer<(), UiScrollError> {
        let UiScrollParams { target, timeout_ms, delta_x: x, delta_y: y } = params;
        let at = self.approach(&operation, &target, &timeout_ms, Need::Wheel).await?;
        let scroll = Action::Scroll {
            at,
            by: Point { x, y },
            is_precise: true,
            modifiers: Modifiers::default(),
        };
        Ok(self.perform_and_settle(&operation, vec![scroll]).await?)
    }

    async fn ui_type(&self, operation: Operation, params: UiTypeParams) -> Answer<(), UiTypeError> {
        Ok(self.perform_and_settle(&operation, typing(&params.text)).await?)
    }

    async fn ui_keys(&self, operation: Operation, params: UiKeysParams) -> Answer<(), UiKeysError> {
        let atoms = keystrokes(params.chords.iter().map(|chord| chord.as_str()))?;
        Ok(self.perform_and_settle(&operation, vec![Action::Send(atoms)]).await?)
    }

    async fn ui_resize(
        &self,
        operation: Operation,
        params: UiResizeParams,
    ) -> Answer<(), UiResizeError> {
        let wanted = Point { x: params.width as f32, y: params.height as f32 };
        let mut patience = Patience::of_action(self, &operation, &params.timeout_ms)?;
        self.perform_and_settle(&operation, vec![Action::Send(vec![Atom::Resize(wanted)])]).await?;
        loop {
            let Point { x, y } = patience.look()?.tree.window.max;
            // A window has a whole number of pixels, whatever the scale.
            if (x - wanted.x).abs().max((y - wanted.y).abs()) < 1.0 {
                return Ok(());
            }
            patience.wait(&format!("the window is {x}x{y}")).await?;
        }
    }

    async fn ui_cost(&self, _: Call, params: UiCostParams) -> Answer<UiCostResult> {
        Ok(UiCostResult { frames: lock(&self.costs).latest(params.frames as usize) })
    }
}
