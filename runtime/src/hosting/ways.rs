//! The ways to run a server, which are the same on every wire.

/// For a `Server` that has `protocol` and `listen`, in a module that has its `Listening`.
macro_rules! ways_to_run {
    () => {
        /// Listens where the protocol's environment variable says, or returns `None` if it is off.
        pub fn listen_from_env(self) -> Result<Option<Listening>, StartError> {
            Endpoint::from_env(self.protocol())?.map(|endpoint| self.listen(&endpoint)).transpose()
        }

        /// Serves on a thread of its own until the result is dropped, if the environment variable says to.
        /// It says on stderr where it listens. The program needs no async runtime.
        pub fn spawn_from_env(self) -> Result<Option<$crate::Background>, StartError> {
            let name = self.protocol().name();
            let Some(listening) = self.listen_from_env()? else { return Ok(None) };
            eprintln!("{name}: {listening}");
            listening.spawn().map(Some)
        }

        /// Serves on this thread until SIGTERM or Ctrl-C, where the protocol's environment variable says. It
        /// says on stderr where it listens, or else how to turn it on.
        pub fn run_from_env(self) -> Result<(), StartError> {
            let endpoint = $crate::hosting::endpoint_or_advice(self.protocol())?;
            endpoint.map_or(Ok(()), |endpoint| self.run(&endpoint))
        }

        /// The same at `endpoint`, whatever the variable says.
        pub fn run(self, endpoint: &Endpoint) -> Result<(), StartError> {
            $crate::hosting::run(async |stop| {
                let (name, listening) = (self.protocol().name(), self.listen(endpoint)?);
                eprintln!("{name}: {listening}");
                listening.serve(stop).await
            })
        }
    };
}

pub(crate) use ways_to_run;
