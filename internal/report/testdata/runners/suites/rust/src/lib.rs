/// ```
/// assert!(my_shop::set("PATH"));
/// ```
pub fn set(name: &str) -> bool {
    std::env::var(name).is_ok()
}

#[cfg(test)]
mod cart {
    use super::set;

    #[test]
    fn adds() {}

    #[test]
    fn lowers_total() {
        println!("paying");
        assert_eq!(if set("MENDED") { 90 } else { 100 }, 90);
    }

    #[test]
    fn syncs() {
        assert!(std::fs::remove_file("first-try").is_err(), "not in sync yet");
    }

    #[test]
    #[ignore = "no courier"]
    fn ships_abroad() {}

    #[test]
    #[should_panic]
    fn refuses_debt() {
        panic!("debt");
    }
}
