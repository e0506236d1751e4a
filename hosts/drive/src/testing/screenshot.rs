//! Holding a screenshot against a stored one.

use std::io::Cursor;
use std::path::Path;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use seamwire::Wait;
use seamwire_protocols::drive::{Condition, Selector, UiScreenshotParams};

use super::{App, must};

const VARIABLE: &str = "SEAMWIRE_SCREENSHOTS";
/// How far a channel may be off, for processors that round differently.
const TOLERANCE: u8 = 2;
const BETWEEN_TRIES: Duration = Duration::from_millis(50);
/// Frames between tries on virtual time, since a screenshot costs far more than a frame.
const FRAMES_BETWEEN_TRIES: usize = 15;

struct Image {
    size: (u32, u32),
    rgb: Vec<[u8; 3]>,
}

impl Image {
    /// An optimiser may have given the stored one a palette or an alpha channel.
    fn decode(png: &[u8]) -> Result<Self, png::DecodingError> {
        let mut decoder = png::Decoder::new(Cursor::new(png));
        decoder.set_transformations(png::Transformations::normalize_to_color8());
        let mut reader = decoder.read_info()?;
        let mut bytes =
            vec![0; reader.output_buffer_size().ok_or(png::DecodingError::LimitsExceeded)?];
        let info = reader.next_frame(&mut bytes)?;
        let rgb = bytes.chunks_exact(info.color_type.samples()).map(|pixel| match *pixel {
            [red, green, blue, ..] => [red, green, blue],
            _ => [pixel[0]; 3],
        });
        Ok(Self { size: (info.width, info.height), rgb: rgb.collect() })
    }

    fn differences<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = bool> + 'a {
        let pixels = self.rgb.iter().zip(&other.rgb);
        pixels.map(|(one, other)| {
            one.iter().zip(other).any(|(one, other)| one.abs_diff(*other) > TOLERANCE)
        })
    }

    fn mismatch(&self, stored: &Self) -> Option<String> {
        if self.size != stored.size {
            return Some(format!(
                "it is {}x{}, not {}x{}",
                self.size.0, self.size.1, stored.size.0, stored.size.1
            ));
        }
        let count = self.differences(stored).filter(|&differs| differs).count();
        (count > 0).then(|| format!("{count} of {} pixels differ", self.rgb.len()))
    }

    /// Dimmed, with the differences in red.
    fn write_differences(&self, stored: &Self, path: &Path) -> Result<(), png::EncodingError> {
        let marked = self.rgb.iter().zip(self.differences(stored));
        let marked =
            marked.flat_map(
                |(pixel, differs)| {
                    if differs { [255, 0, 0] } else { pixel.map(|channel| channel / 3) }
                },
            );
        let mut encoder = png::Encoder::new(fs::File::create(path)?, self.size.0, self.size.1);
        encoder.set_color(png::ColorType::Rgb);
        encoder.write_header()?.write_image_data(&marked.collect::<Vec<_>>())
    }
}

impl App {
    #[track_caller]
    pub(super) fn compare_screenshot(&self, target: Option<Selector>, path: &Path) {
        let (params, shown) = (UiScreenshotParams { target }, path.display());
        let remedy = format!("if that is right, run the test with {VARIABLE}=overwrite");
        if env::var_os(VARIABLE).is_some_and(|value| value == "overwrite") {
            // An app that never rests is taken as it is when the time is up.
            drop(self.wait_for(Condition::Idle));
            let png = must(self.drive().ui_screenshot(params).wait()).png;
            let written = path
                .parent()
                .map_or(Ok(()), fs::create_dir_all)
                .and_then(|()| fs::write(path, png));
            return must(written.map_err(|error| format!("cannot write {shown}: {error}")));
        }
        let stored = fs::read(path).map_err(|error| error.to_string());
        let stored = stored.and_then(|png| Image::decode(&png).map_err(|error| error.to_string()));
        let stored = must(stored.map_err(|cause| {
            format!(
                "cannot read {shown}: {cause}; to make it, run the test with {VARIABLE}=overwrite"
            )
        }));
        let (began, mut passed) = (Instant::now(), Duration::ZERO);
        loop {
            let png = must(self.drive().ui_screenshot(params.clone()).wait()).png;
            let actual = must(Image::decode(&png));
            let Some(mismatch) = actual.mismatch(&stored) else { return };
            if passed >= self.launch.timeout {
                let folder = self.launch.failure_folder();
                must(
                    fs::create_dir_all(&folder)
                        .and_then(|()| fs::write(folder.join("actual.png"), png)),
                );
                if actual.size == stored.size {
                    must(actual.write_differences(&stored, &folder.join("differences.png")));
                }
                panic!("the screenshot is not like {shown}: {mismatch}; {remedy}");
            }
            if self.launch.is_virtual {
                passed += (0..FRAMES_BETWEEN_TRIES).map(|_| self.step()).sum::<Duration>();
            } else {
                thread::sleep(BETWEEN_TRIES);
                passed = began.elapsed();
            }
        }
    }
}
