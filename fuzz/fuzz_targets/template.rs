#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| intentgate::internals::check_template(text));
