//! Makes a sorted table of the programs' files.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Result, anyhow, ensure};

pub fn compile(out: &Path) -> Result<()> {
    let (mut places, mut data) = (BTreeMap::new(), Vec::new());
    for path in glob::glob("src/facts/programs/*.toml")?.flatten() {
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let file = crate::format::parse(&name, &fs::read_to_string(&path)?);
        for (keys, program) in file.map_err(|why| anyhow!("{name}.toml: {why}"))?.programs {
            for key in keys {
                let earlier = places.insert(key.clone(), (data.len(), program.may_write()));
                ensure!(earlier.is_none(), "{name}.toml: `{key}` is described twice");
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
    fs::write(out.join("programs.bin"), data)?;
    Ok(fs::write(out.join("programs.rs"), format!("({keys:?}, &{rows:?})"))?)
}
