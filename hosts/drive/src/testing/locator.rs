//! A way to find widgets, which is followed anew each time that it is used.

use std::path::Path;

use seamwire::Wait;
use seamwire_protocols::drive::*;
use seamwire_protocols::ldp::Button;

use super::{App, must};
use crate::client::selector;

/// Finds widgets in an [`App`].
///
/// An action waits until exactly one matches, is enabled and holds still, and scrolls to it first. Several
/// matches fail at once: narrow it with [`get`](Self::get) or [`nth`](Self::nth).
#[derive(Clone, Debug)]
#[must_use]
pub struct Locator<'a> {
    app: &'a App,
    target: Selector,
}

impl<'a> Locator<'a> {
    pub(super) fn new(app: &'a App, target: Selector) -> Self {
        Self { app, target }
    }

    /// What a [selector](crate::client::selector) finds within this widget.
    #[track_caller]
    pub fn get(&self, written: &str) -> Self {
        fn nest(inner: Selector, outer: Selector) -> Selector {
            let within = inner.within.map_or(outer.clone(), |middle| nest(*middle, outer));
            Selector { within: Some(Box::new(within)), ..inner }
        }
        Self::new(self.app, nest(must(selector(written)), self.target.clone()))
    }

    /// One of several matches, counting from 0.
    pub fn nth(&self, index: u32) -> Self {
        Self::new(self.app, Selector { nth: Some(index), ..self.target.clone() })
    }

    #[track_caller]
    fn aim(&self) -> Aim {
        Aim { target: self.target.clone(), timeout_ms: self.app.timeout() }
    }

    #[track_caller]
    fn click_with(&self, button: Button, count: u8) {
        let Aim { target, timeout_ms } = self.aim();
        must(
            self.app
                .drive()
                .ui_click(UiClickParams { timeout_ms, button, count, ..UiClickParams::new(target) })
                .wait(),
        );
    }

    /// Clicks it.
    #[track_caller]
    pub fn click(&self) {
        self.click_with(Button::Left, 1);
    }

    /// Clicks it twice.
    #[track_caller]
    pub fn double_click(&self) {
        self.click_with(Button::Left, 2);
    }

    /// Clicks it with the right button.
    #[track_caller]
    pub fn right_click(&self) {
        self.click_with(Button::Right, 1);
    }

    /// Moves the mouse over it.
    #[track_caller]
    pub fn hover(&self) {
        must(self.app.drive().ui_hover(self.aim()).wait());
    }

    /// Scrolls until it is in view.
    #[track_caller]
    pub fn reveal(&self) {
        must(self.app.drive().ui_reveal(self.aim()).wait());
    }

    /// Replaces its text, and leaves it with focus.
    #[track_caller]
    pub fn fill(&self, text: &str) {
        let Aim { target, timeout_ms } = self.aim();
        must(
            self.app
                .drive()
                .ui_fill(UiFillParams { target, timeout_ms, text: text.to_owned() })
                .wait(),
        );
    }

    /// Drags it onto another widget.
    #[track_caller]
    pub fn drag_to(&self, other: &Self) {
        let Aim { target, timeout_ms } = self.aim();
        must(
            self.app
                .drive()
                .ui_drag(UiDragParams {
                    timeout_ms,
                    ..UiDragParams::new(target, other.target.clone())
                })
                .wait(),
        );
    }

    /// Scrolls what lies under it. A positive `delta_y` shows what is further down.
    #[track_caller]
    pub fn scroll(&self, delta_x: f32, delta_y: f32) {
        let Aim { target, timeout_ms } = self.aim();
        must(
            self.app
                .drive()
                .ui_scroll(UiScrollParams { target, timeout_ms, delta_x, delta_y })
                .wait(),
        );
    }

    /// The first 256 matches, now.
    #[track_caller]
    pub fn all(&self) -> Vec<Widget> {
        must(
            self.app
                .drive()
                .ui_find(UiFindParams { target: self.target.clone(), limit: 256 })
                .wait(),
        )
        .widgets
    }

    #[track_caller]
    fn expect_widget(&self, states: &[State], name: Option<&str>, value: Option<&str>) {
        let (name, value) = (name.map(str::to_owned), value.map(str::to_owned));
        self.app.expect(Condition::Widget {
            target: self.target.clone(),
            states: states.to_vec(),
            name,
            value,
        });
    }

    /// Waits until it is in this state.
    #[track_caller]
    pub fn expect(&self, state: State) {
        self.expect_widget(&[state], None, None);
    }

    /// Waits until it is in view.
    #[track_caller]
    pub fn expect_visible(&self) {
        self.expect(State::Visible);
    }

    /// Waits until it has this name, which for a label is its text.
    #[track_caller]
    pub fn expect_text(&self, name: &str) {
        self.expect_widget(&[], Some(name), None);
    }

    /// Waits until it holds this text or number.
    #[track_caller]
    pub fn expect_value(&self, value: &str) {
        self.expect_widget(&[], None, Some(value));
    }

    /// Waits until this many widgets match. 0 waits for them to go.
    #[track_caller]
    pub fn expect_count(&self, count: u32) {
        self.app.expect(Condition::Count { target: self.target.clone(), is: count });
    }

    /// As [`App::expect_screenshot`], for this widget alone.
    #[track_caller]
    pub fn expect_screenshot(&self, path: impl AsRef<Path>) {
        self.expect_visible();
        self.app.compare_screenshot(Some(self.target.clone()), path.as_ref());
    }
}
