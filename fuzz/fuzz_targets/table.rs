#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| intentgate::internals::check_table(input));
