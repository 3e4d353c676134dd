//! A synchronous driver with no runtime, and what a timeout tells about a leak.

use std::net::{SocketAddr, TcpListener, TcpStream};
use std::time::Duration;
use std::{io, thread};

use bagpool::{Blocking, BlockingManager, Pool, Pooled};

struct Sockets(SocketAddr);

impl BlockingManager for Sockets {
    type Connection = TcpStream;
    type Error = io::Error;

    fn connect(&self) -> io::Result<TcpStream> {
        TcpStream::connect_timeout(&self.0, Duration::from_secs(5))
    }

    fn validate(&self, stream: &mut TcpStream) -> io::Result<()> {
        stream.take_error()?.map_or(Ok(()), Err)
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let server = TcpListener::bind("127.0.0.1:0")?;
    let pool = Pool::builder(Blocking::new(Sockets(server.local_addr()?))?)
        .max_size(1)
        .acquire_timeout(Duration::from_millis(500))
        .build_blocking()?;

    thread::scope(|scope| {
        for worker in 0..3 {
            let pool = &pool;
            scope.spawn(move || match pool.get_blocking() {
                Ok(stream) => println!("worker {worker} got {:?}", stream.local_addr()),
                Err(error) => println!("worker {worker}: {error}"),
            });
        }
    });

    let forgotten = pool.get_blocking()?;
    println!("idle now: {}", pool.try_get_blocking().is_some());
    if let Err(error) = pool.get_blocking() {
        println!("{error}");
    }
    let stream: TcpStream = Pooled::detach(forgotten).into_inner();
    println!("detached {}; {}", stream.local_addr()?, pool.status());
    Ok(())
}
