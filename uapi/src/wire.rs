//! Little-endian fields, one after another: what every message is made of.

use crate::{Instant, Span};

/// No message is longer.
pub const MAX_MESSAGE_BYTES: usize = 256;

/// One encoded message.
pub type Packet = heapless::Vec<u8, MAX_MESSAGE_BYTES>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    #[error("the message ends early")]
    Short,
    #[error("the message holds a value that is out of range")]
    Value,
    #[error("message kind {0} is unknown")]
    Kind(u16),
}

/// A value with a fixed place in a message.
pub trait Field: Sized {
    fn put(&self, packet: &mut Packet);
    /// Takes the value off the front of `bytes`.
    fn take(bytes: &mut &[u8]) -> Result<Self, DecodeError>;
}

macro_rules! integer_fields {
    ($($int:ty),*) => {$(
        impl Field for $int {
            fn put(&self, packet: &mut Packet) {
                let fitted = packet.extend_from_slice(&self.to_le_bytes());
                debug_assert!(fitted.is_ok(), "a message outgrew MAX_MESSAGE_BYTES");
            }

            fn take(bytes: &mut &[u8]) -> Result<Self, DecodeError> {
                let (value, rest) = bytes.split_first_chunk().ok_or(DecodeError::Short)?;
                *bytes = rest;
                Ok(Self::from_le_bytes(*value))
            }
        }
    )*};
}
integer_fields!(u8, u16, u32, u64, i64);

/// Implements [`Field`] for a type that travels as another, given the way there and back.
macro_rules! field_as {
    ($type:ty, $wire:ty, $there:expr, $back:expr) => {
        impl $crate::wire::Field for $type {
            fn put(&self, packet: &mut $crate::wire::Packet) {
                <$wire as $crate::wire::Field>::put(&$there(*self), packet);
            }

            fn take(bytes: &mut &[u8]) -> Result<Self, $crate::wire::DecodeError> {
                let wire = <$wire as $crate::wire::Field>::take(bytes)?;
                $back(wire).ok_or($crate::wire::DecodeError::Value)
            }
        }
    };
}
pub(crate) use field_as;

field_as!(bool, u8, u8::from, |byte| (byte < 2).then_some(byte == 1));
field_as!(Instant, u64, Instant::as_ns, |ns| Some(Instant::from_ns(
    ns
)));
field_as!(Span, i64, Span::as_ns, |ns| Some(Span::from_ns(ns)));

/// A byte that says whether the value follows.
impl<T: Field> Field for Option<T> {
    fn put(&self, packet: &mut Packet) {
        self.is_some().put(packet);
        if let Some(value) = self {
            value.put(packet);
        }
    }

    fn take(bytes: &mut &[u8]) -> Result<Self, DecodeError> {
        bool::take(bytes)?.then(|| T::take(bytes)).transpose()
    }
}

impl<T: Field + Copy + Default, const N: usize> Field for [T; N] {
    fn put(&self, packet: &mut Packet) {
        self.iter().for_each(|value| value.put(packet));
    }

    fn take(bytes: &mut &[u8]) -> Result<Self, DecodeError> {
        let mut values = [T::default(); N];
        for value in &mut values {
            *value = T::take(bytes)?;
        }
        Ok(values)
    }
}

/// A length byte, then UTF-8.
impl<const N: usize> Field for heapless::String<N> {
    fn put(&self, packet: &mut Packet) {
        const { assert!(N <= u8::MAX as usize) };
        (self.len() as u8).put(packet);
        self.bytes().for_each(|byte| byte.put(packet));
    }

    fn take(bytes: &mut &[u8]) -> Result<Self, DecodeError> {
        let length = u8::take(bytes)?.into();
        let text = bytes.split_off(..length).ok_or(DecodeError::Short)?;
        let text = core::str::from_utf8(text).map_err(|_| DecodeError::Value)?;
        text.try_into().map_err(|_| DecodeError::Value)
    }
}

/// Implements [`Field`] for a struct, as these fields in this order.
macro_rules! struct_field {
    ($type:ty: $($field:ident),* $(,)?) => {
        impl $crate::wire::Field for $type {
            fn put(&self, packet: &mut $crate::wire::Packet) {
                $($crate::wire::Field::put(&self.$field, packet);)*
            }

            fn take(bytes: &mut &[u8]) -> Result<Self, $crate::wire::DecodeError> {
                Ok(Self { $($field: $crate::wire::Field::take(bytes)?),* })
            }
        }
    };
}
pub(crate) use struct_field;

/// Implements [`Field`] for a struct of options that can grow anywhere: each value travels as its
/// tag, its length and its bytes, and tag 0 ends them. A value that is missing, or that the reader
/// does not know, is `None`; a tag that it does not know is skipped.
macro_rules! tagged_fields {
    ($type:ty: $($field:ident = $tag:literal),* $(,)?) => {
        impl $crate::wire::Field for $type {
            fn put(&self, packet: &mut $crate::wire::Packet) {
                $(if let Some(value) = &self.$field {
                    $crate::wire::put_tagged($tag, value, packet);
                })*
                0u8.put(packet);
            }

            fn take(bytes: &mut &[u8]) -> Result<Self, $crate::wire::DecodeError> {
                let mut value = Self::default();
                while let Some((tag, mut field)) = $crate::wire::take_tagged(bytes)? {
                    match tag {
                        $($tag => value.$field = $crate::wire::Field::take(&mut field).ok(),)*
                        _ => {}
                    }
                }
                Ok(value)
            }
        }
    };
}
pub(crate) use tagged_fields;

pub(crate) fn put_tagged(tag: u8, value: &impl Field, packet: &mut Packet) {
    let mut bytes = Packet::new();
    value.put(&mut bytes);
    [tag, bytes.len() as u8].put(packet);
    bytes.iter().for_each(|byte| byte.put(packet));
}

/// The next tag and its bytes; `None` after the last.
pub(crate) fn take_tagged<'a>(bytes: &mut &'a [u8]) -> Result<Option<(u8, &'a [u8])>, DecodeError> {
    let tag @ 1.. = u8::take(bytes)? else {
        return Ok(None);
    };
    let length = u8::take(bytes)?.into();
    let field = bytes.split_off(..length).ok_or(DecodeError::Short)?;
    Ok(Some((tag, field)))
}

/// Declares an enum whose variants each have a one-byte wire code and a name that users see.
macro_rules! named_codes {
    ($(#[$doc:meta])* pub enum $type:ident {
        $($(#[$variant_doc:meta])* $variant:ident = $code:literal => $name:literal,)*
    }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $type {
            $($(#[$variant_doc])* $variant = $code,)*
        }

        impl $type {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            pub fn from_name(name: &str) -> Option<Self> {
                (Self::ALL.iter().copied()).find(|value| name.trim().eq_ignore_ascii_case(value.name()))
            }

            pub fn code(self) -> u8 {
                self as u8
            }

            pub fn from_code(code: u8) -> Option<Self> {
                Self::ALL.iter().copied().find(|value| value.code() == code)
            }
        }

        impl core::fmt::Display for $type {
            fn fmt(&self, f: &mut core::fmt::Formatter) -> core::fmt::Result {
                f.pad(self.name())
            }
        }

        $crate::wire::field_as!($type, u8, $type::code, $type::from_code);
    };
}
pub(crate) use named_codes;

/// Implements `FromStr` for enums of [`named_codes`] that no user types, and so need no advice.
macro_rules! parsed_by_name {
    ($($type:ty),*) => {$(
        impl core::str::FromStr for $type {
            type Err = $crate::wire::DecodeError;

            fn from_str(name: &str) -> Result<Self, Self::Err> {
                Self::from_name(name).ok_or($crate::wire::DecodeError::Value)
            }
        }
    )*};
}
pub(crate) use parsed_by_name;

/// Declares a set of messages. Each travels as its `u16` kind, then its fields in order. Bytes
/// after the last field are ignored, so a later release can append some.
macro_rules! messages {
    ($(#[$doc:meta])* pub enum $type:ident {
        $($(#[$variant_doc:meta])* $variant:ident $({ $($field:ident: $field_type:ty),* $(,)? })? = $kind:literal,)*
    }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq)]
        #[non_exhaustive]
        pub enum $type {
            $($(#[$variant_doc])* $variant $({ $($field: $field_type),* })?,)*
        }

        impl $type {
            pub fn encode(&self) -> $crate::wire::Packet {
                use $crate::wire::Field;
                let mut packet = $crate::wire::Packet::new();
                match self {
                    $(Self::$variant $({ $($field),* })? => {
                        u16::put(&$kind, &mut packet);
                        $($($field.put(&mut packet);)*)?
                    })*
                }
                packet
            }

            /// With a last field that a sender may leave out.
            pub fn encode_with(&self, tail: &impl $crate::wire::Field) -> $crate::wire::Packet {
                let mut packet = self.encode();
                tail.put(&mut packet);
                packet
            }

            /// That field, in the packet from which this was decoded.
            pub fn tail<T: $crate::wire::Field>(&self, packet: &[u8]) -> Option<T> {
                T::take(&mut packet.get(self.encode().len()..)?).ok()
            }

            pub fn decode(mut bytes: &[u8]) -> Result<Self, $crate::wire::DecodeError> {
                use $crate::wire::Field;
                match u16::take(&mut bytes)? {
                    $($kind => Ok(Self::$variant $({ $($field: Field::take(&mut bytes)?),* })?),)*
                    kind => Err($crate::wire::DecodeError::Kind(kind)),
                }
            }
        }
    };
}
pub(crate) use messages;
