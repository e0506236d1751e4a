//! Filling triangles as a GPU does for egui: premultiplied, and blended in gamma space.
//!
//! Corners snap to a grid finer than the pixels and edges are tested in integers, so two triangles that
//! share an edge cover each pixel along it exactly once.

use std::ops::Range;

use eframe::egui::Rect;
use eframe::egui::epaint::Vertex;
use seamwire_drive::host::Pixels;

use super::texture::Texture;

/// Grid steps to a pixel.
const GRID: i64 = 256;
/// In pixels. Within it, no product of two coordinates overflows.
const FARTHEST: f32 = 1e6;

pub(super) struct Canvas<'a> {
    pixels: &'a mut Pixels,
    columns: Range<i64>,
    rows: Range<i64>,
    scale: f32,
}

/// Twice the signed area of the triangle that a point makes with an edge.
fn area([from, to]: [[i64; 2]; 2], [x, y]: [i64; 2]) -> i64 {
    (to[0] - from[0]) * (y - from[1]) - (to[1] - from[1]) * (x - from[0])
}

/// Of two triangles that share an edge, the one whose top or left it is gets the pixels on it.
fn owns([from, to]: [[i64; 2]; 2]) -> bool {
    to[1] < from[1] || (to[1] == from[1] && to[0] > from[0])
}

impl<'a> Canvas<'a> {
    pub(super) fn new(pixels: &'a mut Pixels, clip: Rect, scale: f32) -> Self {
        let span = |from: f32, to: f32, side: usize| {
            let [from, to] =
                [from, to].map(|at| ((at * scale).round() as i64).clamp(0, side as i64));
            from..to
        };
        let (columns, rows) = (
            span(clip.min.x, clip.max.x, pixels.width),
            span(clip.min.y, clip.max.y, pixels.height),
        );
        Self { pixels, columns, rows, scale }
    }

    pub(super) fn fill(&mut self, mut corners: [&Vertex; 3], texture: &Texture) {
        let snap =
            |at: f32| ((at * self.scale).clamp(-FARTHEST, FARTHEST) * GRID as f32).round() as i64;
        let mut points = corners.map(|corner| [snap(corner.pos.x), snap(corner.pos.y)]);
        if area([points[0], points[1]], points[2]) < 0 {
            corners.swap(1, 2);
            points.swap(1, 2);
        }
        // Each edge faces the corner of the same index, whose weight it measures.
        let edges = [[points[1], points[2]], [points[2], points[0]], [points[0], points[1]]];
        let (whole, least) = (area(edges[0], points[0]), edges.map(|edge| i64::from(!owns(edge))));
        if whole == 0 {
            return;
        }
        let span = |axis: usize, within: &Range<i64>| {
            let [a, b, c] = points.map(|point| point[axis].div_euclid(GRID));
            a.min(b).min(c).max(within.start)..(a.max(b).max(c) + 1).min(within.end)
        };
        let (sample, tints) =
            (texture.sampler(), corners.map(|corner| corner.color.to_array().map(f32::from)));
        // Most of a window is plain fill, which takes one texel.
        let is_plain = corners.iter().all(|corner| corner.uv == corners[0].uv);
        let plain = is_plain.then(|| sample(corners[0].uv.x, corners[0].uv.y));
        for row in span(1, &self.rows) {
            for column in span(0, &self.columns) {
                let areas =
                    edges.map(|edge| area(edge, [column, row].map(|at| at * GRID + GRID / 2)));
                if (0..3).any(|at| areas[at] < least[at]) {
                    continue;
                }
                let [_, second, third] = areas.map(|area| area as f32 / whole as f32);
                let blend = |[a, b, c]: [f32; 3]| a + (b - a) * second + (c - a) * third;
                let texel = plain.unwrap_or_else(|| {
                    sample(
                        blend(corners.map(|corner| corner.uv.x)),
                        blend(corners.map(|corner| corner.uv.y)),
                    )
                });
                let color: [f32; 4] =
                    std::array::from_fn(|at| texel[at] * blend(tints.map(|tint| tint[at])));
                let pixel =
                    &mut self.pixels.rgb[row as usize * self.pixels.width + column as usize];
                let kept = 1.0 - color[3] / 255.0;
                *pixel =
                    std::array::from_fn(|at| (color[at] + f32::from(pixel[at]) * kept + 0.5) as u8);
            }
        }
    }
}
