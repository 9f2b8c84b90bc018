//! An entry that goes into a config comes out again, byte for byte.
#![no_main]

use tenter::connect::formats::json::{self, Syntax};
use tenter::connect::formats::{Leftovers, toml, yaml};

libfuzzer_sys::fuzz_target!(|text: &str| {
    tenter::connect::command::binary_in(text, "claude");
    let (path, mut leftovers) = (["hooks", "Stop"], Leftovers::new());
    if let Ok(edited) =
        json::append(text, Syntax::WithComments, &path, &"ours".into(), &mut leftovers)
    {
        let content = json::read(&edited, Syntax::WithComments).unwrap();
        let last = content["hooks"]["Stop"].as_array().unwrap().len() - 1;
        assert_eq!(
            json::remove(&edited, Syntax::WithComments, &path, last, &leftovers).unwrap(),
            text
        );
    }
    if toml::list(text, "notify") == Ok(None) {
        assert_eq!(
            toml::remove(&toml::set_list(text, "notify", &["ours"]).unwrap(), "notify").unwrap(),
            text
        );
    }
    let (path, mut leftovers) = (["plugins", "enabled"], Leftovers::new());
    if yaml::contains(text, &path, "ours") == Ok(false)
        && let Ok(edited) = yaml::add(text, &path, "ours", &mut leftovers)
    {
        assert_eq!(yaml::remove(&edited, &path, "ours", &leftovers).unwrap(), text);
    }
});
