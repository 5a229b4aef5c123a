#![expect(clippy::unwrap_used, reason = "a test fails by panicking")]

mod causes;
mod cron;
mod json;
mod languages;
mod pieces;
mod yaml;

use proptest::test_runner::{Config, RngSeed};

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
