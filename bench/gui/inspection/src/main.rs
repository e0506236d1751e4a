//! The same UI under egui_inspection, and its client. The address is a file that holds the port.

#[path = "../../app.rs"]
mod app;

use std::io::BufReader;
use std::net::{TcpListener, TcpStream};

use anyhow::{Result, anyhow, bail, ensure};
use eframe::egui::{Event, PointerButton, accesskit};
use egui_inspection::protocol::{Request, Response, read_handshake, read_message, write_message};

use self::app::{Buttons, TARGET};

fn ask(stream: &mut BufReader<TcpStream>, request: &Request) -> Result<Response> {
    write_message(stream.get_mut(), request)?;
    Ok(read_message(stream)?)
}

fn tree(stream: &mut BufReader<TcpStream>) -> Result<accesskit::TreeUpdate> {
    match ask(stream, &Request::GetTree)? {
        Response::Tree { accesskit: Some(tree), .. } => Ok(tree),
        other => bail!("it answered {other:?}"),
    }
}

fn main() -> Result<()> {
    let (verb, count, file) = app::arguments()?;
    if verb == "show" {
        let address = TcpListener::bind("127.0.0.1:0")?.local_addr()?.to_string();
        std::fs::write(file, &address)?;
        let create: eframe::AppCreator<'_> = Box::new(|creation| {
            creation.egui_ctx.add_plugin(egui_inspection::InspectionPlugin::new(None));
            egui_inspection::serve(&creation.egui_ctx, &address)?;
            Ok(Box::new(Buttons::new(count, false)))
        });
        return eframe::run_native("Buttons", app::options(), create)
            .map_err(|error| anyhow!("{error}"));
    }
    let mut stream = BufReader::new(TcpStream::connect(std::fs::read_to_string(file)?)?);
    stream.get_ref().set_nodelay(true)?;
    read_handshake(&mut stream)?;
    if verb == "read" {
        return app::measure(|| {
            ensure!(tree(&mut stream)?.nodes.len() > count);
            Ok(())
        });
    }
    let pos = TARGET.into();
    let button = |pressed| Event::PointerButton {
        pos,
        button: PointerButton::Primary,
        pressed,
        modifiers: Default::default(),
    };
    let click = Request::ApplyEvents {
        events: vec![Event::PointerMoved(pos), button(true), button(false)],
    };
    app::measure(|| ask(&mut stream, &click).map(drop))?;
    ensure!(tree(&mut stream)?.nodes.iter().any(|(_, node)| {
        node.label().is_some_and(|name| name.starts_with("Clicked ") && name != "Clicked 0")
    }));
    Ok(())
}
