//! Screenshots, drawn in software from what a frame left behind. Paint callbacks and textures that only
//! the GPU has are left out.

mod texture;
mod triangle;

use std::sync::Arc;

use eframe::egui::epaint::{ClippedShape, Primitive, TessellationOptions, Tessellator};
use eframe::egui::{Context, FullOutput, TextureId};
use seamwire_drive::host::{Picture, Pixels};

pub(super) use self::texture::Textures;
use self::triangle::Canvas;

struct Kept {
    shapes: Vec<ClippedShape>,
    textures: Textures,
    options: TessellationOptions,
    scale: f32,
    background: [u8; 3],
}

pub(super) fn keep(
    context: &Context,
    output: &FullOutput,
    textures: Textures,
    background: [f32; 4],
) -> Arc<dyn Picture> {
    let [red, green, blue, _] = background.map(|channel| (channel * 255.0).round() as u8);
    let (shapes, options) =
        (output.shapes.clone(), context.tessellation_options(|options| *options));
    Arc::new(Kept {
        shapes,
        textures,
        options,
        scale: output.pixels_per_point,
        background: [red, green, blue],
    })
}

impl Picture for Kept {
    fn scale(&self) -> f32 {
        self.scale
    }

    fn draw(&self, pixels: &mut Pixels) {
        pixels.rgb.fill(self.background);
        let fonts = self.textures.get(TextureId::default()).map_or([1, 1], |fonts| fonts.size());
        // egui does not say where its ready-made discs lie in the atlas, so circles become polygons.
        let mut tessellator = Tessellator::new(self.scale, self.options, fonts, Vec::new());
        for clipped in tessellator.tessellate_shapes(self.shapes.clone()) {
            let Primitive::Mesh(mesh) = &clipped.primitive else { continue };
            let Some(texture) = self.textures.get(mesh.texture_id) else { continue };
            let mut canvas = Canvas::new(pixels, clipped.clip_rect, self.scale);
            for corners in mesh.indices.as_chunks::<3>().0 {
                if let [Some(a), Some(b), Some(c)] =
                    corners.map(|corner| mesh.vertices.get(corner as usize))
                {
                    canvas.fill([a, b, c], texture);
                }
            }
        }
    }
}
