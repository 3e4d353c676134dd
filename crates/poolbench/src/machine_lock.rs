//! One run at a time: two would distort each other's numbers.

use std::fs::{File, TryLockError};

use crate::console;
use crate::error::CommandError;

/// Held until it is dropped, or the process ends in any way.
pub(crate) struct MachineLock {
    _file: File,
}

impl MachineLock {
    pub fn acquire() -> Result<Self, CommandError> {
        let path = std::env::temp_dir().join("poolbench.lock");
        // Another user's file can be opened and locked, but not created again.
        let locked = File::open(&path).or_else(|_| File::create(&path)).and_then(|file| {
            if let Err(TryLockError::WouldBlock) = file.try_lock() {
                console::note(
                    "Another poolbench run is measuring on this machine; waiting for it to end.",
                );
            }
            file.lock().map(|()| Self { _file: file })
        });
        locked.map_err(|error| {
            CommandError::incomplete(format!("cannot lock {}: {error}", path.display()))
        })
    }
}
