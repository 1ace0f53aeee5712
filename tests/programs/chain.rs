// The shape of chain.cpp, in Rust.

mod geo {
    #[inline(always)]
    fn spin(mut rounds: u64) -> u64 {
        let mut state = 1u64;
        while rounds > 0 {
            state = (state ^ rounds) % 1_000_003 * 1_103_515_245;
            rounds -= 1;
        }
        state
    }

    #[inline(never)]
    pub fn work(rounds: u64) -> u64 {
        spin(rounds) + 1
    }
}

#[inline(always)]
fn drive(rounds: u64) -> u64 {
    geo::work(rounds) / 3
}

fn main() {
    println!("{}", drive(15_000_000 * std::env::args().count() as u64));
}
