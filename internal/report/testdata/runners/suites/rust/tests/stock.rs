#[test]
fn counts() {
    if my_shop::set("CRASH") {
        std::process::abort();
    }
}
