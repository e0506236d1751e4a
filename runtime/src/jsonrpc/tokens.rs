//! Tokens that work once.

use std::sync::Mutex;
use std::time::Duration;
use std::{fmt, io};

use subtle::ConstantTimeEq;
use tokio::time::Instant;

use crate::{hex, lock};

/// How many may be waiting to be spent.
const UNSPENT: usize = 1024;

/// Tokens that a launcher hands to the clients that it starts, and that a hello spends. Each stands for a
/// claim, such as a client's ID and its grants.
pub struct Tokens<T>(Mutex<Vec<Issued<T>>>);

struct Issued<T> {
    token: String,
    at: Instant,
    lifetime: Duration,
    claim: T,
}

impl<T> Issued<T> {
    fn is_fresh(&self) -> bool {
        self.at.elapsed() < self.lifetime
    }
}

impl<T> Tokens<T> {
    /// None yet.
    pub fn new() -> Self {
        Self(Mutex::default())
    }

    /// Makes a token of 256 random bits, as 64 hexadecimal digits. It fails while 1,024 are unspent.
    pub fn issue(&self, claim: T, lifetime: Duration) -> io::Result<String> {
        let mut bits = [0; 32];
        getrandom::fill(&mut bits).map_err(|error| io::Error::other(error.to_string()))?;
        let (token, mut unspent) = (hex(&bits), lock(&self.0));
        unspent.retain(Issued::is_fresh);
        if unspent.len() >= UNSPENT {
            let cause = format!("{UNSPENT} tokens are unspent; wait until some have expired");
            return Err(io::Error::new(io::ErrorKind::QuotaExceeded, cause));
        }
        unspent.push(Issued { token: token.clone(), at: Instant::now(), lifetime, claim });
        Ok(token)
    }

    /// Spends a token, and gives its claim. One whose claim `fits` refuses is not spent.
    pub fn redeem(&self, token: &str, fits: impl FnOnce(&T) -> bool) -> Option<T> {
        let mut unspent = lock(&self.0);
        unspent.retain(Issued::is_fresh);
        let is_it = |issued: &Issued<T>| issued.token.as_bytes().ct_eq(token.as_bytes()).into();
        let place = unspent.iter().position(is_it).filter(|&place| fits(&unspent[place].claim))?;
        Some(unspent.swap_remove(place).claim)
    }
}

impl<T> Default for Tokens<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> fmt::Debug for Tokens<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tokens").finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MINUTE: Duration = Duration::from_secs(60);

    #[tokio::test(start_paused = true)]
    async fn a_token_works_once_for_its_own_client_and_in_time() {
        let tokens = Tokens::new();
        let [first, second] = ["bar", "bar"].map(|client| tokens.issue(client, MINUTE).unwrap());
        let redeem = |token: &str, client| tokens.redeem(token, |claim| *claim == client);
        assert!(first.len() == 64 && first != second);
        assert_eq!([redeem(&first, "dock"), redeem(&first[..63], "bar")], [None, None]);
        assert_eq!([redeem(&first, "bar"), redeem(&first, "bar")], [Some("bar"), None]);

        assert_eq!((0..2000).filter_map(|_| tokens.issue("", MINUTE).ok()).count(), UNSPENT - 1);
        tokio::time::advance(MINUTE).await;
        assert_eq!(redeem(&second, "bar"), None);
        tokens.issue("", Duration::MAX).unwrap();
    }
}
