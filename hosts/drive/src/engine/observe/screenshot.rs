//! A frame as a PNG.

use seamwire::session::{Fault, ResourceLimit};
use seamwire_protocols::drive::{Selector, UiScreenshotResult};
use seamwire_protocols::ldp::RenderUnavailable;

use super::{Cut, Miss};
use crate::engine::Outcome;
use crate::host::{Pixels, Point};

impl Cut {
    /// It takes milliseconds, so call it where blocking is allowed.
    pub(in crate::engine) fn screenshot(
        &self,
        target: Option<&Selector>,
        most_pixels: usize,
    ) -> Outcome<UiScreenshotResult> {
        let tree = &self.tree;
        let unavailable = |cause: &str| Fault::of(RenderUnavailable, cause);
        let picture =
            self.picture.as_ref().ok_or_else(|| unavailable("the toolkit has drawn no picture"))?;
        let area = match target.map(|target| tree.resolve(target)).transpose()? {
            Some(at) => tree.in_view(at).ok_or_else(|| {
                tree.missed(at, tree[at].bounds.map_or(Miss::NoBounds, |_| Miss::ScrolledOut))
            })?,
            None => tree.window,
        };
        let scale = picture.scale();
        let in_pixels =
            |Point { x, y }, round: fn(f32) -> f32| [x, y].map(|at| round(at * scale) as usize);
        let [width, height] = in_pixels(tree.window.max, f32::round);
        if width.saturating_mul(height) > most_pixels {
            let detail = format!(
                "the window has {width}x{height} pixels, and `screenshot_pixels` is {most_pixels}"
            );
            return Err(Fault::of(ResourceLimit, detail));
        }
        let ([left, top], [right, bottom]) =
            (in_pixels(area.min, f32::floor), in_pixels(area.max, f32::ceil));
        let (columns, rows) = (left..right.min(width), top..bottom.min(height));
        if columns.is_empty() || rows.is_empty() {
            return Err(unavailable("it covers no pixel"));
        }
        let mut pixels = Pixels::new(width, height);
        picture.draw(&mut pixels);
        let kept = pixels.rgb.chunks_exact(width).skip(rows.start).take(rows.len());
        let rgb: Vec<_> = kept.map(|row| row[columns.clone()].as_flattened()).collect();
        let (width, height) = (columns.len() as u32, rows.len() as u32);
        let png = encode(&rgb.concat(), width, height)
            .map_err(|error| unavailable(&error.to_string()))?;
        Ok(UiScreenshotResult { png, width, height, scale })
    }
}

fn encode(rgb: &[u8], width: u32, height: u32) -> Result<Vec<u8>, png::EncodingError> {
    let mut png = Vec::new();
    let mut encoder = png::Encoder::new(&mut png, width, height);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(rgb)?;
    writer.finish()?;
    Ok(png)
}
