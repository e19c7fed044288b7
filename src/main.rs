//! The `intentgate` command.

// glibc's allocator reserves 64 MiB of address space for each thread, which is more than a limit
// such as `ulimit -v 1048576` leaves room for. A program that uses the library keeps its own.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    intentgate::main()
}
