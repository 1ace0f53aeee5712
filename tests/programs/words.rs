// Usage: words ROUNDS WORDS. What words.cpp does, in Rust.
use std::collections::BTreeMap;

#[inline(never)]
fn word(seed: &mut u32) -> String {
    let mut text = String::new();
    for _ in 0..20 + *seed % 60 {
        *seed = seed.wrapping_mul(1103515245).wrapping_add(12345);
        text.push((b'a' + (*seed / 65536 % 4) as u8) as char);
    }
    text
}

#[inline(never)]
fn count(words: &[String]) -> usize {
    let mut counts = BTreeMap::new();
    for word in words {
        *counts.entry(word.clone()).or_insert(0) += 1;
    }
    counts.len()
}

#[inline(never)]
fn order(words: &mut [String]) {
    words.sort();
}

fn main() {
    let sizes: Vec<usize> = std::env::args().skip(1).map(|size| size.parse().unwrap()).collect();
    let mut seed = 1;
    for _ in 0..sizes[0] {
        let mut words: Vec<String> = (0..sizes[1]).map(|_| word(&mut seed)).collect();
        let distinct = count(&words);
        order(&mut words);
        println!("{} {}", distinct, words[0]);
    }
}
