//! The UI under LDP, and its client.

#[path = "../../app.rs"]
mod app;

use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use seamwire::{Connector, TypedClient};
use seamwire_drive::client::drive::{DriveClient, UiCostParams};
use seamwire_drive::client::ldp::{Dump, LdpClient, Press};
use seamwire_drive::client::read_tree;
use seamwire_egui::{Runner, Surface};

use self::app::{Buttons, TARGET};

fn main() -> Result<()> {
    let (verb, count, socket) = app::arguments()?;
    if matches!(&*verb, "show" | "animate") {
        let runner = Runner::new("Buttons", app::options(), Surface::<Buttons>::new());
        return runner
            .run(|_| Ok(Box::new(Buttons::new(count, verb == "animate"))))
            .map_err(|error| anyhow!("{error}"));
    }
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let ldp: LdpClient = runtime.block_on(Connector::new(socket).connect())?;
    let tree = || runtime.block_on(read_tree(&ldp, Dump::default()));
    let click = || {
        let press = Press { x: Some(TARGET[0]), y: Some(TARGET[1]), ..Press::default() };
        Ok(runtime.block_on(async { ldp.input_click(press).await }).map(drop)?)
    };
    match &*verb {
        "read" => app::measure(|| {
            ensure!(tree()?.len() > count);
            Ok(())
        })?,
        "click" => {
            app::measure(click)?;
            ensure!(tree()?.iter().any(|node| {
                node.name
                    .as_deref()
                    .is_some_and(|name| name.starts_with("Clicked ") && name != "Clicked 0")
            }));
        }
        _ => {
            (0..10).try_for_each(|_| click())?;
            let costs = runtime
                .block_on(
                    ldp.connection().client::<DriveClient>().ui_cost(UiCostParams { frames: 15 }),
                )?
                .frames;
            println!(
                "{}",
                app::median_ms(
                    costs
                        .iter()
                        .map(|cost| Duration::from_nanos(cost.observing_ns + cost.commands_ns))
                        .collect()
                )
            );
        }
    }
    runtime.block_on(ldp.connection().close());
    Ok(())
}
