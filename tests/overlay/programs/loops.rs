//! Loops whose heads are all inlined from the standard library.

#[no_mangle]
pub fn over_range(n: u64) -> f64 {
    let mut sum = 0.0;

    for i in 0..n {
        sum = sum * 0.9 + i as f64;
    }
    sum
}

#[no_mangle]
pub fn over_slice(values: &[f64]) -> f64 {
    let mut sum = 1.0;
    for (i, value) in values.iter().enumerate() {
        sum = sum * value - i as f64;
    }
    sum
}

#[no_mangle]
pub fn over_chain(left: &[f64], right: &[f64]) -> f64 {
    left.iter().zip(right).map(|(a, b)| a * b).sum()
}
