//! Who may open a file.

use std::io;
use std::os::windows::ffi::OsStrExt;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::path::Path;
use std::ptr::null_mut;

use windows_sys::Win32::Foundation::LocalFree;
use windows_sys::Win32::Security::Authorization::{
    ConvertSecurityDescriptorToStringSecurityDescriptorW, ConvertSidToStringSidW,
    ConvertStringSecurityDescriptorToSecurityDescriptorW, SDDL_REVISION_1,
};
use windows_sys::Win32::Security::{
    DACL_SECURITY_INFORMATION, GetFileSecurityW, GetTokenInformation, SECURITY_ATTRIBUTES,
    SetFileSecurityW, TOKEN_QUERY, TOKEN_USER, TokenUser,
};
use windows_sys::Win32::Storage::FileSystem::CreateDirectoryW;
use windows_sys::Win32::System::Threading::{GetCurrentProcess, OpenProcessToken};

use super::{as_buffer, check};

fn wide(text: impl AsRef<std::ffi::OsStr>) -> Vec<u16> {
    text.as_ref().encode_wide().chain([0]).collect()
}

/// A path of any length, as the system's own calls take it. Its folder must exist.
fn wide_path(path: &Path) -> io::Result<Vec<u16>> {
    let path = std::path::absolute(path)?;
    match path.parent().zip(path.file_name()) {
        Some((folder, name)) => Ok(wide(folder.canonicalize()?.join(name))),
        None => Ok(wide(path)),
    }
}

/// # Safety
///
/// `text` must end in a NUL and come from `LocalAlloc`. It is freed.
unsafe fn take_text(text: *mut u16) -> String {
    // SAFETY: as the caller promises.
    unsafe {
        let length = (0..usize::MAX).take_while(|at| *text.add(*at) != 0).count();
        let copy = String::from_utf16_lossy(std::slice::from_raw_parts(text, length));
        LocalFree(text.cast());
        copy
    }
}

/// The id of this process's user. A file's owner would not do: under elevation that is a group.
fn own_user() -> io::Result<String> {
    let (mut token, mut buffer, mut length, mut text) = (null_mut(), [0_u64; 32], 0, null_mut());
    // SAFETY: each call gets what the one before has filled in, and the buffer has the size given.
    unsafe {
        check(OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &raw mut token))?;
        let token = OwnedHandle::from_raw_handle(token);
        let (user, size) = as_buffer(&mut buffer);
        check(GetTokenInformation(token.as_raw_handle(), TokenUser, user, size, &raw mut length))?;
        check(ConvertSidToStringSidW((*user.cast::<TOKEN_USER>()).User.Sid, &raw mut text))?;
        Ok(take_text(text))
    }
}

/// Creates a folder that only the user and the system may open, as goes for all that is put into
/// it.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    let (path, rules) =
        (wide_path(path)?, wide(format!("D:P(A;OICI;FA;;;{})(A;OICI;FA;;;SY)", own_user()?)));
    let length = u32::try_from(size_of::<SECURITY_ATTRIBUTES>()).unwrap_or_default();
    let mut attributes = SECURITY_ATTRIBUTES { nLength: length, ..Default::default() };
    // SAFETY: both texts end in a NUL, and the descriptor is freed after its last use.
    unsafe {
        check(ConvertStringSecurityDescriptorToSecurityDescriptorW(
            rules.as_ptr(),
            SDDL_REVISION_1,
            &raw mut attributes.lpSecurityDescriptor,
            null_mut(),
        ))?;
        let created = check(CreateDirectoryW(path.as_ptr(), &raw const attributes));
        LocalFree(attributes.lpSecurityDescriptor);
        created
    }
}

/// A file's access list.
pub struct Access(Vec<u32>);

impl Access {
    /// More than a list can take.
    const BYTES: u32 = 66 << 10;

    pub fn of(path: &Path) -> io::Result<Self> {
        let (path, mut buffer, mut length) =
            (wide_path(path)?, vec![0_u32; Self::BYTES as usize / 4], 0);
        let (part, list) = (DACL_SECURITY_INFORMATION, buffer.as_mut_ptr().cast());
        // SAFETY: the path ends in a NUL, and the buffer has the size given.
        check(unsafe {
            GetFileSecurityW(path.as_ptr(), part, list, Self::BYTES, &raw mut length)
        })?;
        Ok(Self(buffer))
    }

    pub fn give_to(mut self, path: &Path) -> io::Result<()> {
        let path = wide_path(path)?;
        // SAFETY: the path ends in a NUL, and the system has filled the buffer.
        check(unsafe {
            SetFileSecurityW(path.as_ptr(), DACL_SECURITY_INFORMATION, self.0.as_mut_ptr().cast())
        })
    }

    /// Whether it grants anything to everyone, to all users, or to all who are logged on.
    pub fn admits_all(mut self) -> io::Result<bool> {
        let mut text = null_mut();
        // SAFETY: the system has filled the buffer, and makes the text.
        let rules = unsafe {
            check(ConvertSecurityDescriptorToStringSecurityDescriptorW(
                self.0.as_mut_ptr().cast(),
                SDDL_REVISION_1,
                DACL_SECURITY_INFORMATION,
                &raw mut text,
                null_mut(),
            ))?;
            take_text(text)
        };
        let is_open = |rule: &str| {
            rule.starts_with("A;") && [";WD)", ";BU)", ";AU)"].iter().any(|all| rule.contains(all))
        };
        Ok(rules.split('(').any(is_open))
    }
}
