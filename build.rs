//! Compiles the programs' TOML files into a table, so that a hook parses none.

#[path = "src/facts/programs/format.rs"]
#[expect(dead_code, reason = "the crate uses the rest")]
mod format;

use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::fs;
use std::path::PathBuf;

const FOLDER: &str = "src/facts/programs";

#[expect(clippy::disallowed_methods, reason = "cargo names the folder by a variable")]
fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo:rerun-if-changed={FOLDER}\ncargo:rerun-if-changed=recipes");
    let (mut places, mut data) = (BTreeMap::new(), Vec::new());
    let paths: BTreeSet<_> = fs::read_dir(FOLDER)?.flatten().map(|entry| entry.path()).collect();
    for path in paths {
        let Some(name) = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".toml"))
        else {
            continue;
        };
        let file = format::parse(name, &fs::read_to_string(&path)?);
        for (keys, program) in file.map_err(|why| format!("{name}.toml: {why}"))?.programs {
            for key in keys {
                if places.insert(key.clone(), (data.len(), program.may_write())).is_some() {
                    return Err(format!("{name}.toml: `{key}` is described twice").into());
                }
            }
            borsh::to_writer(&mut data, &program)?;
        }
    }
    // Numbers in place of references, which would have to be relocated at each start.
    let (mut keys, mut rows) = (String::new(), Vec::new());
    for (key, (place, may_write)) in places {
        rows.push((keys.len(), key.len(), place, may_write));
        keys += &key;
    }
    let out = PathBuf::from(std::env::var("OUT_DIR")?);
    fs::write(out.join("programs.bin"), data)?;
    Ok(fs::write(out.join("programs.rs"), format!("({keys:?}, &{rows:?})"))?)
}
