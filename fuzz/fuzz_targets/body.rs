#![no_main]

libfuzzer_sys::fuzz_target!(|body: &[u8]| intentgate::internals::check_body(body));
