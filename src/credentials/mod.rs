//! Accounts' names and passwords, and the random keys that stand in for them.

use std::ops::RangeInclusive;

use anyhow::{Result, anyhow};
use argon2::{Argon2, PasswordHasher, PasswordVerifier};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use parking_lot::Mutex;
use ring::rand::{SecureRandom, SystemRandom};

use crate::diagnostics::{Message, messages};

const MAX_NAME_CHARS: usize = 64;
const PASSWORD_CHARS: RangeInclusive<usize> = 8..=256;

/// Each hash takes 19 MiB, so only one is computed at a time.
static HASHING: Mutex<()> = Mutex::new(());

/// Validates an account's name, and returns it trimmed.
pub fn check_name(name: &str) -> Result<&str, Message> {
    let name = name.trim();
    if !(1..=MAX_NAME_CHARS).contains(&name.chars().count()) || name.contains(char::is_control) {
        return Err(messages::bad_user_name(MAX_NAME_CHARS));
    }
    Ok(name)
}

pub fn check_password(password: &str) -> Result<(), Message> {
    if !PASSWORD_CHARS.contains(&password.chars().count()) || password.contains(char::is_control) {
        let (least, most) = PASSWORD_CHARS.into_inner();
        return Err(messages::bad_password(least, most));
    }
    Ok(())
}

/// Argon2id, as a PHC string.
pub fn hash_password(password: &str) -> Result<String> {
    let salt = random_bytes::<16>()?;
    let _turn = HASHING.lock();
    let hash = Argon2::default().hash_password_with_salt(password.as_bytes(), &salt);
    Ok(hash.map_err(|error| anyhow!("{error}"))?.to_string())
}

/// Hashes even if there is no account, so that timing doesn't reveal which names exist.
pub fn verify_password(hash: Option<&str>, password: &str) -> bool {
    let Some(hash) = hash else {
        _ = hash_password(password);
        return false;
    };
    let _turn = HASHING.lock();
    Argon2::default()
        .verify_password(password.as_bytes(), hash)
        .is_ok()
}

/// A token that proves that a browser has signed in to this account before. It is derived from the salted hash, so
/// nothing is stored, and a new password revokes it.
pub fn device_token(password_hash: &str) -> String {
    let key = ring::hmac::Key::new(ring::hmac::HMAC_SHA256, password_hash.as_bytes());
    BASE64_URL_SAFE_NO_PAD.encode(ring::hmac::sign(&key, b"device token"))
}

/// Random bytes as URL-safe Base64.
pub fn random_key<const BYTES: usize>() -> Result<String> {
    Ok(BASE64_URL_SAFE_NO_PAD.encode(random_bytes::<BYTES>()?))
}

fn random_bytes<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    SystemRandom::new()
        .fill(&mut bytes)
        .map_err(|_| anyhow!("the system gave no random bytes"))?;
    Ok(bytes)
}
