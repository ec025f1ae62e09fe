//! The host API as a C library.
