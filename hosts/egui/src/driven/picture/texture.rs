//! A copy of the textures that egui has sent to the GPU.

use std::collections::HashMap;
use std::sync::Arc;

use eframe::egui::epaint::ImageDelta;
use eframe::egui::{
    ColorImage, ImageData, TextureFilter, TextureId, TextureOptions, TextureWrapMode, TexturesDelta,
};

/// A clone is a snapshot: a later change copies what it touches.
#[derive(Clone, Default)]
pub(in crate::driven) struct Textures(Arc<HashMap<TextureId, Texture>>);

#[derive(Clone)]
pub(super) struct Texture {
    image: Arc<ColorImage>,
    options: TextureOptions,
}

impl Textures {
    /// Returns them as this frame is drawn with them: after its changes, and before it frees any.
    pub(in crate::driven) fn update(&mut self, delta: &TexturesDelta) -> Self {
        for (id, changes) in &delta.set {
            changes.iter().for_each(|change| self.apply(*id, change));
        }
        let drawn_with = self.clone();
        for id in &delta.free {
            Arc::make_mut(&mut self.0).remove(id);
        }
        drawn_with
    }

    fn apply(
        &mut self,
        id: TextureId,
        ImageDelta { image: ImageData::Color(image), options, pos }: &ImageDelta,
    ) {
        let all = Arc::make_mut(&mut self.0);
        let Some(([left, top], texture)) = pos.zip(all.get_mut(&id)) else {
            all.insert(id, Texture { image: Arc::clone(image), options: *options });
            return;
        };
        let width = texture.image.width().max(1);
        let rows = Arc::make_mut(&mut texture.image).pixels_mut().chunks_exact_mut(width).skip(top);
        for (row, patch) in rows.zip(image.pixels().chunks_exact(image.width().max(1))) {
            row.iter_mut().skip(left).zip(patch).for_each(|(texel, new)| *texel = *new);
        }
    }

    pub(super) fn get(&self, id: TextureId) -> Option<&Texture> {
        self.0.get(&id).filter(|texture| !texture.image.pixels().is_empty())
    }
}

impl Texture {
    pub(super) fn size(&self) -> [usize; 2] {
        self.image.resolution()
    }

    /// Returns a function from texture coordinates to a premultiplied colour, from 0 to 1.
    pub(super) fn sampler(&self) -> impl Fn(f32, f32) -> [f32; 4] {
        let ([width, height], texels) = (self.size().map(|side| side as i64), self.image.pixels());
        let TextureOptions { magnification, wrap_mode, .. } = self.options;
        let wrap = move |at: i64, side: i64| match wrap_mode {
            TextureWrapMode::ClampToEdge => at.clamp(0, side - 1),
            TextureWrapMode::Repeat => at.rem_euclid(side),
            TextureWrapMode::MirroredRepeat => {
                let at = at.rem_euclid(2 * side);
                at.min(2 * side - 1 - at)
            }
        };
        let texel = move |x: f32, y: f32| {
            let at = wrap(y as i64, height) * width + wrap(x as i64, width);
            texels[at as usize].to_array().map(|channel| f32::from(channel) / 255.0)
        };
        let mix = |a: [f32; 4], b: [f32; 4], share: f32| {
            std::array::from_fn(|at| a[at] + (b[at] - a[at]) * share)
        };
        move |u, v| {
            let (x, y) = (u * width as f32, v * height as f32);
            if magnification == TextureFilter::Nearest {
                return texel(x.floor(), y.floor());
            }
            let (left, top) = ((x - 0.5).floor(), (y - 0.5).floor());
            let row =
                |y_of_row| mix(texel(left, y_of_row), texel(left + 1.0, y_of_row), x - 0.5 - left);
            mix(row(top), row(top + 1.0), y - 0.5 - top)
        }
    }
}
