//! Writing files, with errors that name them.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct WriteError {
    pub path: PathBuf,
    pub cause: io::Error,
}

pub(crate) struct Folder(PathBuf);

impl Folder {
    pub fn create(path: &Path) -> Result<Self, WriteError> {
        at(path.into(), |path| fs::create_dir_all(path))?;
        Ok(Self(path.into()))
    }

    pub fn write(&self, name: impl AsRef<Path>, text: impl AsRef<[u8]>) -> Result<(), WriteError> {
        at(self.0.join(name), |path| fs::write(path, text))
    }

    /// A crash or a full disk leaves no half of a file under `name`.
    pub fn write_atomically(&self, name: &str, text: impl AsRef<[u8]>) -> Result<(), WriteError> {
        at(self.0.join(name), |path| {
            let draft = path.with_added_extension("part");
            let mut file = File::create(&draft)?;
            file.write_all(text.as_ref())?;
            file.sync_all()?;
            fs::rename(draft, path)
        })
    }
}

fn at(path: PathBuf, act: impl FnOnce(&Path) -> io::Result<()>) -> Result<(), WriteError> {
    act(&path).map_err(|cause| WriteError { path, cause })
}
