//! `screenshot`

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use seamwire_protocols::waos::{ProgramId, ScreenshotReply, WindowPicture};

use super::{connect, explain};
use crate::{Outcome, note};

pub(super) async fn save(id: ProgramId, out: Option<PathBuf>) -> Outcome {
    let windows = match connect().await?.screenshot(id.clone()).await? {
        ScreenshotReply::Screenshots(windows) => windows,
        ScreenshotReply::Unreached(unreached) => return Err(explain(unreached, &id).into()),
        ScreenshotReply::Refused(reason) => return Err(reason.into()),
    };
    let folder = out.unwrap_or_else(|| Path::new("target/waos/screenshots").join(&*id));
    let failed = |error: io::Error| format!("cannot write to {}: {error}", folder.display());
    clear(&folder).map_err(failed)?;
    if windows.is_empty() {
        note(&format!("{id} has no window"));
    }
    for WindowPicture { window, title, width, height, in_sight, png } in windows {
        let Some(png) = png else {
            note(&format!("window {window} has shown no picture yet"));
            continue;
        };
        let path = folder.join(format!("window-{window}.png"));
        fs::write(&path, png).map_err(failed)?;
        let title = if title.is_empty() { "(untitled)".to_owned() } else { format!("{title:?}") };
        writeln!(io::stdout(), "{}  window {window} {title} {width}x{height}", path.display())?;
        if !in_sight {
            note(&format!("window {window} is out of sight, so its picture may be old"));
        }
    }
    Ok(())
}

/// Removes the pictures of an earlier screenshot, which could pass for windows that are still open.
fn clear(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    for entry in fs::read_dir(folder)? {
        let (entry, number) = (entry?, |name: &str| {
            name.strip_prefix("window-")?.strip_suffix(".png")?.parse::<u32>().ok()
        });
        if entry.file_name().to_str().and_then(number).is_some() {
            fs::remove_file(entry.path())?;
        }
    }
    Ok(())
}
