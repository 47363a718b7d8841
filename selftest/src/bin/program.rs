fn main() -> std::process::ExitCode {
    native_e2e::__private::program()
}
