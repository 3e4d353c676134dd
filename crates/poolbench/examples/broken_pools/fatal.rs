//! Pools that work for a while, and then ruin their trial.

use std::sync::atomic::{AtomicU32, Ordering};

use poolbench::{
    AcquireError, Backend, BuildError, Contestant, Database, NativeKind, Null, Pool, Settings,
    Style,
};

const GOOD_ACQUIRES: u32 = 100;

pub fn contestants() -> Vec<Contestant> {
    let fates = ["hang", "block", "panic", "abort"].map(String::from).into();
    let fatal = Contestant::new::<Fatal<Null>, Fatal<Database>>("fatal", "ruins its trial");
    vec![fatal.native("fate", NativeKind::Choice(fates))]
}

struct Fatal<B> {
    backend: B,
    fate: String,
    acquires: AtomicU32,
}

impl<B: Backend> Pool for Fatal<B> {
    type Backend = B;
    type Lease = B::Connection;

    const STYLE: Style = Style::Tasks;

    async fn build(backend: B, settings: &mut Settings) -> Result<Self, BuildError> {
        let fate = settings.native("fate").ok_or("choose a fate")?;
        Ok(Self { backend, fate, acquires: AtomicU32::new(0) })
    }

    async fn acquire(&'static self) -> Result<B::Connection, AcquireError> {
        if self.acquires.fetch_add(1, Ordering::Relaxed) < GOOD_ACQUIRES {
            return self.backend.connect().await.map_err(AcquireError::Connect);
        }
        match self.fate.as_str() {
            "hang" => std::future::pending().await,
            // Takes a worker thread, and with it the runtime's timers.
            "block" => loop {
                std::thread::park();
            },
            "panic" => panic!("the free list is corrupt"),
            _ => std::process::abort(),
        }
    }
}
