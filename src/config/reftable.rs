//! Reads `HEAD` from git's reftable format, where the file `HEAD` contains only a placeholder.

use std::path::Path;

use crate::os::files;

/// Names are sorted, so `HEAD` comes before `refs/`, at the start of a table.
const START: u64 = 64 << 10;

/// What the file `HEAD` would contain: `ref: NAME`, or the start of a commit's id.
pub fn head(git_dir: &Path) -> Option<String> {
    let folder = git_dir.join("reftable");
    let list = files::read_regular(&folder.join("tables.list"), 1 << 20).ok()?;
    // The newest table is the last.
    String::from_utf8_lossy(&list)
        .lines()
        .rev()
        .find_map(|name| head_in(&files::read_regular(&folder.join(name), START).ok()?))
}

fn head_in(table: &[u8]) -> Option<String> {
    let (header, id_size) = match table.strip_prefix(b"REFT")?.first()? {
        1 => (24, 20),
        _ => (28, if table.get(24..28)? == b"s256" { 32 } else { 20 }),
    };
    let &[b'r', high, middle, low] = table.get(header..header + 4)? else { return None };
    // The block ends with offsets of three bytes each, and their count.
    let (block, count) =
        table.get(..u32::from_be_bytes([0, high, middle, low]) as usize)?.split_last_chunk()?;
    let end = block.len().checked_sub(3 * usize::from(u16::from_be_bytes(*count)))?;
    let mut rest = block.get(header + 4..end)?;
    let mut name = Vec::new();
    loop {
        name.truncate(number(&mut rest)?);
        let length_and_kind = number(&mut rest)?;
        name.extend_from_slice(rest.split_off(..length_and_kind >> 3)?);
        let (kind, _update) = (length_and_kind & 7, number(&mut rest)?);
        // Nothing, an id, a tag's two ids, or a name.
        let size = if kind == 3 { number(&mut rest)? } else { kind * id_size };
        let value = rest.split_off(..size)?;
        match (name.as_slice(), kind) {
            (b"HEAD", 3) => return Some(format!("ref: {}", String::from_utf8_lossy(value))),
            (b"HEAD", _) => {
                return Some(format!("{:08x}", u32::from_be_bytes(*value.first_chunk()?)));
            }
            _ => {}
        }
    }
}

/// Git's integer of seven bits a byte, in which each further byte also adds one.
fn number(rest: &mut &[u8]) -> Option<usize> {
    let mut value = 0_usize;
    loop {
        let byte = *rest.split_off_first()?;
        value = value.checked_mul(128)? | usize::from(byte & 0x7f);
        if byte < 0x80 {
            return Some(value);
        }
        value = value.checked_add(1)?;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    proptest! {
        #[test]
        fn a_damaged_table_is_no_crash(length in 0_u8..120,
            body in prop::collection::vec(any::<u8>(), 0..90)) {
            let table = [&b"REFT\x01"[..], &[0; 19], &[b'r', 0, 0, length], &body,
                &[0, 0]].concat();
            prop_assert_eq!(super::head_in(&table), None);
        }
    }
}
