//! Rounds, medians and tables.

use std::fmt;

use anyhow::Result;

/// One figure for each round.
#[derive(Clone)]
pub struct Figures(Vec<f64>);

/// `ROUNDS` in the environment replaces `usual`.
pub fn rounds(usual: usize) -> usize {
    std::env::var("ROUNDS").ok().and_then(|rounds| rounds.parse().ok()).unwrap_or(usual).max(1)
}

/// Measures each subject once a round, starting with another each time, so that a slow spell falls on all alike.
pub fn interleave<T>(
    subjects: &[T],
    rounds: usize,
    mut measure: impl FnMut(&T) -> Result<f64>,
) -> Result<Vec<Figures>> {
    let mut all = vec![Figures(Vec::new()); subjects.len()];
    for round in 0..rounds {
        for at in (round..round + subjects.len()).map(|at| at % subjects.len()) {
            all[at].0.push(measure(&subjects[at])?);
        }
    }
    Ok(all)
}

impl Figures {
    fn quantile(&self, part: f64) -> f64 {
        let mut sorted = self.0.clone();
        sorted.sort_by(f64::total_cmp);
        sorted[((sorted.len() - 1) as f64 * part).round() as usize]
    }

    pub fn median(&self) -> f64 {
        self.quantile(0.5)
    }

    /// Round by round.
    pub fn over(&self, other: &Self) -> Self {
        Self(self.0.iter().zip(&other.0).map(|(own, other)| own / other).collect())
    }
}

/// To three digits, or as a whole number.
pub fn short(figure: f64) -> String {
    let decimals = (2.0 - figure.abs().log10().floor()).clamp(0.0, 2.0) as usize;
    format!("{figure:.decimals$}")
}

/// The median, and half the distance between the quartiles.
impl fmt::Display for Figures {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let spread = (self.quantile(0.75) - self.quantile(0.25)) / 2.0 / self.median();
        write!(f, "{} ±{:.0}%", short(self.median()), 100.0 * spread)
    }
}

pub fn row(label: &str, cells: impl IntoIterator<Item = impl ToString>) -> Vec<String> {
    [label.to_owned()].into_iter().chain(cells.into_iter().map(|cell| cell.to_string())).collect()
}

/// The first row is the heading.
pub fn print_table(rows: &[Vec<String>]) {
    for (at, row) in rows.iter().enumerate() {
        println!("| {} |", row.join(" | "));
        if at == 0 {
            println!("|{}", "---|".repeat(row.len()));
        }
    }
    println!();
}
