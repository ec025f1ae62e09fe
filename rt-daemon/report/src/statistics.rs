//! Sums, means and exact percentiles, without sorting.

pub fn mean(values: &[f32]) -> f64 {
    sum(values) / values.len() as f64
}

pub fn sum(values: &[f32]) -> f64 {
    values.iter().copied().map(f64::from).sum()
}

/// By nearest rank, so always a value that occurred. Reorders `values`, which are not empty.
pub fn percentile(values: &mut [f32], per_mille: u64) -> f32 {
    percentiles(values, [per_mille])[0]
}

/// Takes ascending ranks, so that each search need only look above the last.
pub fn percentiles<const N: usize>(values: &mut [f32], per_mille: [u64; N]) -> [f32; N] {
    let mut from = 0;
    per_mille.map(|per_mille| {
        let index = ((values.len() as u64 * per_mille).div_ceil(1000) as usize).saturating_sub(1);
        values[from..].select_nth_unstable_by(index - from, f32::total_cmp);
        from = index;
        values[index]
    })
}
