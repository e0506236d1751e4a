//! The verbs that only look.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use clap::{ArgGroup, Args, Subcommand};
use seamwire::{Connection, Json};
use seamwire_drive::client::drive::*;
use seamwire_drive::client::ldp::session::{Address, StoreList, StoreListResult};
use seamwire_drive::client::ldp::{Dump, Locator};
use seamwire_drive::client::{read_export, read_tree, selector};
use serde_json::json;

use super::protocol::call;
use crate::output::{Failure, Outcome, failed, note, print, print_json};

/// How long a screenshot waits for an animation to end.
const SETTLING_MS: u32 = 1000;

#[derive(Subcommand)]
pub(super) enum Look {
    /// Print an outline of the widgets
    Tree {
        /// Start at this widget
        #[arg(value_name = "SELECTOR", value_parser = selector)]
        from: Option<Selector>,
        /// Leave out what is scrolled out of view
        #[arg(long, conflicts_with = "json")]
        visible: bool,
        /// Print every node of LDP's own tree instead, one to a line
        #[arg(long)]
        json: bool,
    },
    /// Print each widget that matches as a line of JSON, and fail if none does
    Find {
        #[arg(value_name = "SELECTOR", value_parser = selector)]
        target: Selector,
    },
    /// Wait for a widget or for an export's value
    Wait(Box<Wait>),
    /// Print an export, or with no name list them
    Read {
        /// The export's name, or with `--of` the field's
        name: Option<String>,
        /// The widget that exports it, found by its test ID or its key
        #[arg(long, value_name = "SELECTOR", value_parser = selector)]
        of: Option<Selector>,
    },
    /// Save a PNG of the window or of a widget in view, once animations end or after a second
    Screenshot {
        #[arg(value_name = "SELECTOR", value_parser = selector)]
        target: Option<Selector>,
        /// The file to write, or `-` for stdout
        #[arg(long, short, value_name = "FILE", alias = "output")]
        out: PathBuf,
    },
    /// Print what being driven cost the latest frames, one to a line
    Cost {
        /// How many, up to 256
        #[arg(long, value_name = "N", default_value = "1")]
        frames: u32,
    },
}

#[derive(Args)]
#[command(group = ArgGroup::new("subject").required(true).args(["target", "export", "idle"]))]
pub(super) struct Wait {
    /// The widget. With nothing more, wait until it is visible
    #[arg(value_name = "SELECTOR", value_parser = selector)]
    target: Option<Selector>,
    /// Its states: visible, hidden, enabled, disabled, focused, unfocused, checked, unchecked, mixed, expanded, collapsed, editable, secret
    #[arg(long, value_name = "STATES", value_delimiter = ',', value_parser = super::actions::word::<State>, requires = "target")]
    state: Vec<State>,
    /// Its name, which for a label is its text
    #[arg(long, value_name = "TEXT", requires = "target")]
    text: Option<String>,
    /// The text or the number that it holds
    #[arg(long, value_name = "TEXT", requires = "target")]
    value: Option<String>,
    /// Wait until this many match instead. 0 waits for them to go
    #[arg(long, value_name = "N", requires = "target", conflicts_with_all = ["state", "text", "value"])]
    count: Option<u32>,
    /// The export
    #[arg(long, value_name = "NAME", requires = "equals")]
    export: Option<String>,
    /// A part of it, such as `/0/title`
    #[arg(long, value_name = "POINTER", requires = "export")]
    at: Option<String>,
    /// Its value. What is not JSON is taken as text
    #[arg(long, value_name = "JSON", requires = "export", allow_hyphen_values = true)]
    equals: Option<String>,
    /// Wait until nothing is animating and no job is pending
    #[arg(long)]
    idle: bool,
}

impl Wait {
    fn condition(self) -> Outcome<Condition> {
        let Self {
            target, state: mut states, text: name, value, count, export, at, equals, ..
        } = self;
        if states.is_empty() && name.is_none() && value.is_none() {
            states.push(State::Visible);
        }
        Ok(match (target, count, export.zip(equals)) {
            (Some(target), Some(is), _) => Condition::Count { target, is },
            (Some(target), None, _) => Condition::Widget { target, states, name, value },
            (None, _, Some((name, equals))) => {
                let equals = equals.parse().or_else(|_| Json::new(&equals)).map_err(failed)?;
                Condition::Export { name, at: at.unwrap_or_default(), equals }
            }
            (None, _, None) => Condition::Idle,
        })
    }
}

/// LDP's own methods take only some selectors.
fn locator(selector: &Selector) -> Outcome<Locator> {
    fn named_by_text(selector: &Selector) -> Selector {
        let within = selector.within.as_deref().map(|within| Box::new(named_by_text(within)));
        match selector.role {
            Some(_) => Selector { within, ..selector.clone() },
            None => {
                Selector { within, text: selector.name.clone(), name: None, ..selector.clone() }
            }
        }
    }
    let written = json!(named_by_text(selector));
    let locator = serde_json::from_value(written.clone())
        .ok()
        .filter(|locator: &Locator| json!(locator) == written);
    locator.ok_or_else(|| {
        Failure::Usage(
            "here each part of a selector is just a test ID, a key, a name, or a role and a name"
                .to_owned(),
        )
    })
}

fn print_lines<T: serde::Serialize>(items: &[T]) -> Outcome {
    items.iter().try_for_each(|item| print_json(Json::new(item).map_err(failed)?.as_str()))
}

impl Look {
    pub(super) async fn run(self, connection: &Connection, timeout_ms: Timeout) -> Outcome {
        let drive = connection.client::<DriveClient>();
        match self {
            Self::Tree { from, json: true, .. } => {
                let dump =
                    Dump { from: from.as_ref().map(locator).transpose()?, ..Dump::default() };
                print_lines(&read_tree(&connection.client(), dump).await.map_err(failed)?)
            }
            Self::Tree { from, visible, .. } => {
                let outline = drive
                    .ui_outline(UiOutlineParams { from, visible_only: visible })
                    .await
                    .map_err(failed)?;
                print(outline.text.trim_end())?;
                if outline.truncated {
                    note("drive: the outline is cut short; start at a widget, or give `--visible`");
                }
                Ok(())
            }
            Self::Find { target } => find(&drive, target).await,
            Self::Wait(wait) => drive
                .ui_wait(UiWaitParams { until: wait.condition()?, timeout_ms })
                .await
                .map_err(failed),
            Self::Read { name, of } => {
                read(connection, name, of.as_ref().map(locator).transpose()?).await
            }
            Self::Screenshot { target, out } => {
                // An app that is parked, or never rests, is taken as it is.
                let timeout_ms = Timeout::new((*timeout_ms).min(SETTLING_MS)).map_err(failed)?;
                drop(drive.ui_wait(UiWaitParams { until: Condition::Idle, timeout_ms }).await);
                let shot = drive.ui_screenshot(UiScreenshotParams { target }).await;
                save(&shot.map_err(failed)?, out)
            }
            Self::Cost { frames } => {
                print_lines(&drive.ui_cost(UiCostParams { frames }).await.map_err(failed)?.frames)
            }
        }
    }
}

async fn find(drive: &DriveClient, target: Selector) -> Outcome {
    let found =
        drive.ui_find(UiFindParams { target: target.clone(), limit: 256 }).await.map_err(failed)?;
    if found.total == 0 {
        // Asking for exactly one gets an error that says what there is instead.
        let explained =
            drive.ui_outline(UiOutlineParams { from: Some(target), visible_only: true }).await;
        return Err(explained.map_or_else(failed, |_| failed("nothing matched")));
    }
    print_lines(&found.widgets)?;
    if found.total as usize > found.widgets.len() {
        note(&format!("drive: these are the first {} of {}", found.widgets.len(), found.total));
    }
    Ok(())
}

async fn read(connection: &Connection, name: Option<String>, target: Option<Locator>) -> Outcome {
    if name.is_some() {
        let (name, field) = if target.is_some() { (None, name) } else { (name, None) };
        return print_json(
            read_export(connection, Address { name, target, field })
                .await
                .map_err(failed)?
                .as_str(),
        );
    }
    let (mut params, mut listed) = (StoreList { target, ..Default::default() }, 0);
    loop {
        let mut page: StoreListResult =
            call(connection, "store.list", &json!(params)).await?.to().map_err(failed)?;
        // Those of widgets can be thousands, so they are listed one widget at a time.
        page.exports.retain(|export| export.name.is_some() || params.target.is_some());
        print_lines(&page.exports)?;
        listed += page.exports.len();
        let Some(next) = page.next.filter(|&next| next > params.offset) else { break };
        params.offset = next;
    }
    if listed == 0 {
        note(match params.target {
            Some(_) => "that widget exports nothing",
            None => "the app has no exports of its own; `--of SELECTOR` lists a widget's",
        });
    }
    Ok(())
}

fn save(shot: &UiScreenshotResult, out: PathBuf) -> Outcome {
    if out.as_os_str() == "-" {
        if io::stdout().is_terminal() {
            return Err(Failure::Usage(
                "a PNG would garble the terminal; pipe it, or name a file".to_owned(),
            ));
        }
        return io::stdout()
            .write_all(&shot.png)
            .and_then(|()| io::stdout().flush())
            .map_err(failed);
    }
    crate::files::replace(&out, &shot.png)?;
    print_json(
        &json!({ "path": out.to_string_lossy(), "width": shot.width, "height": shot.height })
            .to_string(),
    )
}
