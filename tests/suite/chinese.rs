//! The commands in Chinese.
