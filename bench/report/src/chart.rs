//! The workloads as bars, in SVG.

use crate::calls::{NAMES, OURS, Workload};
use crate::figures::{Figures, short};

const PANEL: (usize, usize) = (440, 200);
const LABELS: usize = 150;
const LONGEST_BAR: f64 = 230.0;

/// The bare socket is left out, since it does no RPC and would dwarf the rest.
pub fn draw(all: &[(&Workload, Vec<Figures>)]) -> String {
    let (width, height) = (2 * PANEL.0, all.len().div_ceil(2) * PANEL.1);
    let mut svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {width} {height}\" width=\"{width}\" font-family=\"sans-serif\" font-size=\"13\" fill=\"#1b2028\">\n\
         <rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n"
    );
    for (at, (workload, figures)) in all.iter().enumerate() {
        let (left, top) = (at % 2 * PANEL.0, at / 2 * PANEL.1);
        let medians: Vec<_> = figures[..NAMES.len() - 1].iter().map(Figures::median).collect();
        let most = medians.iter().copied().fold(0.0, f64::max);
        let better = if workload.is_latency { "less" } else { "more" };
        svg += &format!(
            "<text x=\"{}\" y=\"{}\"><tspan font-weight=\"bold\">{}</tspan> ({better} is better)</text>\n",
            left + 12,
            top + 24,
            workload.title
        );
        for (nth, median) in medians.into_iter().enumerate() {
            let (prefix, colour) =
                if nth < OURS { ("Seamwire, ", "#0b5cad") } else { ("", "#9aa5b5") };
            let (x, y, length) = (
                left + LABELS,
                top + 38 + 21 * nth,
                (median / most * LONGEST_BAR).round() as usize,
            );
            svg += &format!(
                "<text x=\"{}\" y=\"{base}\" text-anchor=\"end\">{prefix}{}</text>\
                 <rect x=\"{x}\" y=\"{y}\" width=\"{length}\" height=\"15\" fill=\"{colour}\"/>\
                 <text x=\"{}\" y=\"{base}\">{}</text>\n",
                x - 8,
                NAMES[nth],
                x + length + 6,
                short(median),
                base = y + 12
            );
        }
    }
    svg + "</svg>\n"
}
